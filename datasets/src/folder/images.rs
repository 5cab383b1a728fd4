//! Frames read from image files.

use super::{icl::RayLengths, listing::Shot, stored_colour};
use crate::{Error, Recording, Result, error::AtPath, image};
use depthloom_pipeline::{Calibration, ColourImage, Frame};

pub(super) struct ImageFiles {
    pub shots: Vec<Shot>,
    /// Only its sizes and pixel format matter here.
    pub calibration: Calibration,
    /// Present if depth is ICL-NUIM's text.
    pub ray_lengths: Option<RayLengths>,
    pub stamp_delay_s: f64,
}

impl Recording for ImageFiles {
    fn frame_count(&self) -> usize {
        self.shots.len()
    }

    fn read(&self, index: usize, with_colour: bool) -> Result<Frame> {
        let shot = self.shots.get(index).ok_or_else(|| Error::Source(format!("there is no frame {index}")))?;
        let bytes = image::read_file(&shot.depth.path)?;
        let depth = match &self.ray_lengths {
            Some(ray_lengths) => ray_lengths.parse_depth(&bytes),
            None => image::decode_depth(&bytes, &self.calibration.depth),
        };
        let mut frame = Frame { time_s: shot.depth.time_s, depth: depth.at(&shot.depth.path)?, colour: None };
        if let (true, Some(file), Some(camera)) = (with_colour, &shot.colour, &self.calibration.colour) {
            let bytes = stored_colour::decode(&image::read_file(&file.path)?, camera).at(&file.path)?;
            frame.colour = Some(ColourImage { time_s: file.time_s, bytes });
        }
        Ok(frame)
    }

    fn stamp_delay_s(&self) -> f64 {
        self.stamp_delay_s
    }
}
