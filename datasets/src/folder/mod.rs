//! Folders of images: TUM RGB-D, ICL-NUIM, Open3D and Redwood, 7-Scenes and 3DMatch, plain ones and our own.
//!
//! A folder is opened in steps: its images are listed, the conventions of its layout are applied, and whatever
//! calibration it carries wins over those.

mod calibration_file;
mod contents;
mod draft;
pub(crate) mod icl;
mod images;
mod index;
mod intrinsics;
mod listing;
mod names;
mod redwood;
mod seven_scenes;
pub(crate) mod stored_colour;
mod tum;
mod writer;

pub use writer::FolderWriter;

use crate::{Error, Result, Source, atomic::folder_of, input, table::Clock};
use contents::Contents;
use draft::Draft;
use std::path::{Path, PathBuf};

/// The format of a folder that carries our calibration file.
pub(crate) const OWN_FORMAT: &str = "depthloom";

const EXPECTED: &str = "expected a TUM RGB-D, ICL-NUIM, Open3D, Redwood, 7-Scenes or 3DMatch folder, a folder of \
                        16-bit PNG depth images, or a .raw, .bag or .db3 file";

/// The folder itself if it is a sequence, or else the only sequence or recording in it.
pub(crate) fn locate(folder: &Path) -> Result<PathBuf> {
    let holds_frames = |contents: &Contents| is_sequence(contents) || names::holds_depth(contents);
    let contents = Contents::read(folder)?;
    if holds_frames(&contents) {
        return Ok(folder.into());
    }
    let sequences = contents.folders().filter(|child| Contents::read(child).is_ok_and(|child| holds_frames(&child)));
    let recordings = contents.with_extension(&["raw", "bag", "db3"]).filter(|path| path.is_file());
    match sequences.chain(recordings).collect::<Vec<_>>().as_slice() {
        [only] => Ok(only.into()),
        // Opening it says what is wrong with the images.
        [] if contents.with_extension(&["png"]).next().is_some() => Ok(folder.into()),
        [] => Err(Error::file(folder, format!("holds no depth images; {EXPECTED}"))),
        several => {
            let shown = String::from_iter(several.iter().take(8).map(|path| format!("\n  {}", path.display())));
            Err(Error::file(folder, format!("holds {} sequences; give the path of one:{shown}", several.len())))
        }
    }
}

pub(crate) fn open(folder: &Path) -> Result<Source> {
    read(&Contents::read(folder)?, None)
}

/// Opens the sequence that a file belongs to. An index file lists its frames.
pub(crate) fn open_member(file: &Path) -> Result<Source> {
    let contents = Contents::read(folder_of(file))?;
    let extension = input::extension(file);
    let is_text = ["txt", "csv", "tsv"].contains(&&*extension);
    if is_text && index::is_own_choice(file) {
        read(&contents, Some(file))
    } else if is_sequence(&contents) && (is_text || ["json", "toml", "log", "freiburg", "depth"].contains(&&*extension))
    {
        read(&contents, None)
    } else {
        Err(Error::file(file, format!("is not a source of frames; {EXPECTED}")))
    }
}

fn is_sequence(contents: &Contents) -> bool {
    index::is_present(contents)
        || names::depth_folder(contents).is_some()
        || icl::is_native(contents)
        || seven_scenes::is_layout(contents)
}

fn read(contents: &Contents, chosen_index: Option<&Path>) -> Result<Source> {
    let is_indexed = chosen_index.is_some() || index::is_present(contents);
    let listing = if is_indexed { index::list(contents, chosen_index)? } else { names::list(contents)? };
    let mut draft = Draft::new(contents, listing)?;
    let is_numbered = draft.listing.clock == Clock::FrameNumbers;
    if let Some(file) = contents.file(&[calibration_file::NAME]) {
        calibration_file::apply(file, &mut draft)?;
    } else {
        intrinsics::apply(contents, &mut draft)?;
        if draft.listing.is_icl_text() || is_numbered && icl::is_png_form(&draft, is_indexed) {
            icl::apply(&mut draft)?;
        } else if seven_scenes::is_layout(contents) {
            seven_scenes::apply(&mut draft)?;
        } else if is_indexed || !is_numbered && tum::camera_of(&draft).is_some() {
            tum::apply(&mut draft);
        } else if redwood::is_layout(&draft) {
            redwood::apply(&mut draft)?;
        }
    }
    draft.finish()
}
