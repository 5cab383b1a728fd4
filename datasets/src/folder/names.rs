//! Sequences without an index, whose order and stamps come from the files' names.

use super::{
    contents::Contents,
    icl,
    listing::{ImageFile, Listing, Shot},
};
use crate::{Error, Result, image, input, table::Clock};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

pub(super) const IMAGE_EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];
const COLOUR_NAMES: [&str; 5] = ["color", "colour", "rgb", "image", "images"];

pub(super) fn depth_folder(contents: &Contents) -> Option<&Path> {
    contents.subfolder(&["depth", "depths"])
}

/// Whether depth images lie directly in the folder.
pub(super) fn holds_depth(contents: &Contents) -> bool {
    split_mixed(contents).0.iter().take(8).any(|path| is_depth_image(path))
}

pub(super) fn is_depth_image(path: &Path) -> bool {
    image::read_file(path).is_ok_and(|bytes| image::depth_size(&bytes).is_ok())
}

pub(super) fn list(contents: &Contents) -> Result<Listing> {
    let within = |folder: &Path, extensions: &[&str]| -> Result<Vec<PathBuf>> {
        Ok(Contents::read(folder)?.with_extension(extensions).cloned().collect())
    };
    let (depth, colour) = if icl::is_native(contents) {
        (within(&contents.folder, &["depth"])?, within(&contents.folder, &["png"])?)
    } else if let Some(folder) = depth_folder(contents) {
        let colour = contents.subfolder(&COLOUR_NAMES).map(|folder| within(folder, &IMAGE_EXTENSIONS));
        (within(folder, &["png"])?, colour.transpose()?.unwrap_or_default())
    } else {
        split_mixed(contents)
    };
    if depth.is_empty() {
        return Err(Error::file(
            depth_folder(contents).unwrap_or(&contents.folder),
            "holds no depth images as 16-bit PNG; TIFF, PGM and EXR are not read",
        ));
    }

    let (depth, colour) = (Series::new(depth), Series::new(colour));
    let (clock, mut warnings) = (depth.clock, Vec::new());
    let pairs_up = if depth.is_stamped && colour.is_stamped { true } else { depth.files.len() == colour.files.len() };
    let mut shots: Vec<_> = depth.files.into_iter().map(|depth| Shot { depth, colour: None }).collect();
    let mut loose_colour = Vec::new();
    if !pairs_up && !colour.files.is_empty() {
        warnings.push("colour is ignored: its images match the depth images neither in stamps nor in count".into());
    } else if depth.is_stamped && colour.is_stamped {
        loose_colour = colour.files;
    } else {
        for (shot, file) in shots.iter_mut().zip(colour.files) {
            shot.colour = Some(ImageFile { time_s: shot.depth.time_s, ..file });
        }
    }
    Ok(Listing { shots, loose_colour, clock, heading: String::new(), warnings })
}

/// The depth and colour images of a folder that may hold both, told apart by their names.
fn split_mixed(contents: &Contents) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let named = |extensions: &[&str], words: &[&str]| -> Vec<PathBuf> {
        let has_word = |path: &&PathBuf| words.iter().any(|word| input::file_name(path).contains(word));
        contents.with_extension(extensions).filter(has_word).cloned().collect()
    };
    let depth = named(&["png"], &["depth"]);
    if depth.is_empty() {
        return (contents.with_extension(&["png"]).cloned().collect(), Vec::new());
    }
    let mut colour = named(&IMAGE_EXTENSIONS, &COLOUR_NAMES);
    colour.retain(|path| !input::file_name(path).contains("depth"));
    (depth, colour)
}

/// Files of one kind, in playing order.
struct Series {
    files: Vec<ImageFile>,
    clock: Clock,
    /// Whether each name holds a time or a frame number of its own. If not, the files are counted.
    is_stamped: bool,
}

impl Series {
    fn new(mut paths: Vec<PathBuf>) -> Self {
        paths.sort_by_cached_key(|path| natural_key(path));
        let stems: Vec<_> = paths.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy()).collect();
        let texts: Vec<_> = stems.iter().map(|stem| last_number(stem)).collect();
        let stamps = texts.iter().map(|text| text.parse().ok()).collect::<Option<Vec<f64>>>();
        // Redwood's scans are named `frame-microseconds`, of which the frames' order is all that can be trusted.
        let prefixes: HashSet<_> = stems.iter().zip(&texts).map(|(stem, text)| stem.rsplit_once(text)).collect();
        let stamps = stamps.filter(|stamps| prefixes.len() == 1 && stamps.iter().all(|stamp| *stamp < 1e20));
        let clock = if stamps.is_some() { Clock::of(texts.into_iter()) } else { Clock::FrameNumbers };
        let time_s = |index: usize| clock.time_s(stamps.as_ref().map_or(index as f64, |stamps| stamps[index]));
        let mut files: Vec<_> =
            paths.into_iter().enumerate().map(|(index, path)| ImageFile { time_s: time_s(index), path }).collect();
        files.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        Self { files, clock, is_stamped: stamps.is_some() }
    }
}

/// The last run of digits and points; empty if there is none.
fn last_number(stem: &str) -> &str {
    let head = stem.trim_end_matches(|c: char| !c.is_ascii_digit());
    head[head.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..].trim_start_matches('.')
}

/// Sorts `2.png` before `10.png`.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let part = |run: &[u8]| {
        let significant: Vec<_> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (if run[0].is_ascii_digit() { significant.len() } else { usize::MAX }, significant)
    };
    input::file_name(path).as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(part).collect()
}
