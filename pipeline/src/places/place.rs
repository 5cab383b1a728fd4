//! A keyframe, prepared for recognition and alignment.

use super::KeyframeImage;
use super::level::Level;
use super::thumbnail::Thumbnail;
use crate::Pose;
use nalgebra::Point3;
use std::sync::Arc;

/// The finest level is the first that is no wider than this.
const FINEST_WIDTH: u32 = 512;

/// A level of [`Place`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Fine,
    Medium,
    Coarse,
}

#[derive(Debug)]
pub struct Place {
    pub image: Arc<KeyframeImage>,
    pub thumbnail: Thumbnail,
    /// The mean depth of what it shows.
    pub depth_m: f64,
    levels: [Level; 3],
}

impl Place {
    pub fn new(image: Arc<KeyframeImage>) -> Self {
        let mut fine = Level::of(&image);
        while fine.size()[0] > FINEST_WIDTH {
            fine = fine.halved();
        }
        let noise = &image.camera.noise;
        let medium = fine.halved().with_points(32, noise);
        let coarse = medium.halved().with_points(24, noise);
        let depths_m = medium.surfels.iter().map(|surfel| f64::from(surfel.position_m.z));
        let depth_m = (depths_m.sum::<f64>() + 1.0) / (medium.surfels.len() + 1) as f64;
        let thumbnail = Thumbnail::of(&medium);
        Self { thumbnail, depth_m, levels: [fine.with_points(64, noise), medium, coarse], image }
    }

    pub fn level(&self, detail: Detail) -> &Level {
        &self.levels[detail as usize]
    }

    pub fn has_colour(&self) -> bool {
        self.image.frame.colour.is_some() && self.image.camera.colour_is_calibrated
    }

    /// The share of this place's surface that `other` would see, judged roughly from a few points.
    pub fn overlap(&self, other: &Self, other_from_this: &Pose) -> f32 {
        let motion = other_from_this.cast::<f32>();
        let surfels = self.level(Detail::Coarse).surfels.iter().step_by(5);
        let count = surfels.len().max(1);
        let seen = surfels.filter(|surfel| {
            let point_m = (motion * Point3::from(surfel.position_m)).coords;
            let sighting = other.level(Detail::Coarse).look(&point_m);
            sighting.is_some_and(|seen| (seen.depth_m.value - point_m.z).abs() < 0.25 * point_m.z)
                && (motion * surfel.normal).dot(&point_m) < 0.0
        });
        seen.count() as f32 / count as f32
    }
}
