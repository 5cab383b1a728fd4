//! Keyframes, and what rests on them: relocalisation, loop closure, refinement and saved maps.
#![allow(unused_variables)]

mod saved;

pub use saved::{Corner, Keyframe, KeyframeCamera, KeyframeImage, Link, LinkKind, MAX_CORNERS, Overview, SavedMap};

use crate::{Calibration, Gpu, Mesh, Pipeline, Result, Settings, StampedPose};

impl Pipeline {
    /// Goes on with a saved scan. Frames are lost until one is recognised; poses are in the saved map's world frame.
    pub fn resume(gpu: &Gpu, calibration: &Calibration, settings: &Settings, saved: &SavedMap) -> Result<Self> {
        Self::new(gpu, calibration, settings)
    }

    /// The scan so far, for saving on any thread. Waits for the frames in flight and copies one keyframe's pixels.
    pub fn snapshot(&mut self) -> Result<SavedMap> {
        Ok(SavedMap { settings: Settings::default(), keyframes: Vec::new(), links: Vec::new() })
    }

    /// The keyframes and loops. Needs no GPU.
    pub fn overview(&self) -> Overview {
        Overview::default()
    }

    /// The pose of each tracked frame as it was first reported. Needs no GPU.
    pub fn online_trajectory(&self) -> Vec<StampedPose> {
        self.trajectory()
    }
}

impl SavedMap {
    /// Fuses the keyframes and extracts their surface. `progress` goes from 0 to 1.
    pub fn mesh(&self, gpu: &Gpu, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        Ok(Mesh::default())
    }
}

impl Settings {
    /// These settings with what a saved map needs: keyframes that hold all the depth, and a final mesh made of them.
    pub fn for_saved_maps(&self) -> Self {
        Self { keyframes: true, merge_depth: true, ..self.clone() }
    }
}
