//! The images of a sequence, and which colour image goes with which depth image.

use crate::{
    input,
    metrics::PAIRING_TOLERANCE_S,
    table::{self, Clock},
};
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub(super) struct ImageFile {
    pub time_s: f64,
    pub path: PathBuf,
}

/// The files of one frame.
pub(super) struct Shot {
    pub depth: ImageFile,
    pub colour: Option<ImageFile>,
}

pub(super) struct Listing {
    pub shots: Vec<Shot>,
    /// Colour images that are still to be paired by their stamps.
    pub loose_colour: Vec<ImageFile>,
    pub clock: Clock,
    /// The comments at the top of the index files.
    pub heading: String,
    pub warnings: Vec<String>,
}

impl Listing {
    pub fn is_icl_text(&self) -> bool {
        self.shots.first().is_some_and(|shot| input::extension(&shot.depth.path) == "depth")
    }

    pub fn colour_files(&self) -> impl Iterator<Item = &ImageFile> {
        self.shots.iter().filter_map(|shot| shot.colour.as_ref()).chain(&self.loose_colour)
    }

    /// Moves the colour images onto a depth clock that is `delay_s` late, and gives each frame the nearest.
    pub fn pair_colour(&mut self, delay_s: f64) {
        let paired = self.shots.iter_mut().filter_map(|shot| shot.colour.as_mut());
        paired.chain(&mut self.loose_colour).for_each(|file| file.time_s += delay_s);
        self.loose_colour.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        for shot in self.shots.iter_mut().filter(|shot| shot.colour.is_none()) {
            let (files, time_s) = (&self.loose_colour, shot.depth.time_s);
            let nearest = table::nearest_in_time(files, |file| file.time_s, time_s, PAIRING_TOLERANCE_S);
            shot.colour = nearest.map(|index| files[index].clone());
        }
        self.loose_colour.clear();
    }
}
