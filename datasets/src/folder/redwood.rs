//! Open3D and Redwood folders: `depth/` in millimetres beside the colour images, with a JSON or a `.log` file.

use super::{contents::Contents, draft::Draft, names};
use crate::{
    Result, input,
    open::ASSUMED,
    table::{FRAMES_PER_S, Table},
    trajectory,
};
use std::path::PathBuf;

const INTRINSICS: [f64; 4] = [525.0, 525.0, 319.5, 239.5];

pub(super) fn is_layout(draft: &Draft) -> bool {
    let contents = draft.contents;
    let has_log = logs(contents).next().is_some();
    let has_json = draft.origins.intrinsics.ends_with(".json");
    names::depth_folder(contents).is_some() && (has_json || has_log || contents.subfolder(&["image"]).is_some())
}

pub(super) fn apply(draft: &mut Draft) -> Result<()> {
    draft.format = "redwood";
    draft.default_scale(1000.0, "the millimetres of Open3D and Redwood");
    draft.default_intrinsics(INTRINSICS, &format!("{ASSUMED} from Redwood's camera, as no JSON file gives any"));
    draft.truth = logs(draft.contents).next().map(|file| trajectory::read_as(file, false)).transpose()?;

    // A `.log` counts from 0, also where the images count from 1.
    let listing = &mut draft.listing;
    let counts_from_one = listing.shots[0].depth.time_s == 1.0 / FRAMES_PER_S;
    if counts_from_one && draft.truth.as_ref().is_some_and(|truth| truth.poses.len() == listing.shots.len()) {
        let shots = listing.shots.iter_mut().flat_map(|shot| std::iter::once(&mut shot.depth).chain(&mut shot.colour));
        for file in shots.chain(&mut listing.loose_colour) {
            file.time_s = ((file.time_s * FRAMES_PER_S).round() - 1.0) / FRAMES_PER_S;
        }
    }
    Ok(())
}

/// The `.log` files that start like a trajectory and not like a program's messages.
fn logs(contents: &Contents) -> impl Iterator<Item = &PathBuf> {
    let is_trajectory = |text: String| trajectory::is_log(&Table::numeric(&text));
    contents.with_extension(&["log"]).filter(move |file| input::read_text(file).is_ok_and(is_trajectory))
}
