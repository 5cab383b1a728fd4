//! The public face of the pipeline.
#![allow(unused_variables)]

use crate::{
    Calibration, Frame, Gpu, Mesh, PixelProbe, Pose, Report, Result, Settings, StampedPose, View, ViewTexture,
};
use std::sync::Arc;

/// Tracks frames and fuses them into a map.
///
/// A few frames are in flight at once. The results depend only on the frames, the settings and the adapter:
/// waiting, drawing views or meshing in between changes nothing.
pub struct Pipeline {}

impl Pipeline {
    /// Prepares for frames of one calibration.
    pub fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings) -> Result<Self> {
        unimplemented!()
    }

    /// Starts on a frame. Blocks only while the oldest frame in flight is unfinished.
    pub fn push(&mut self, frame: Arc<Frame>) -> Result<()> {
        unimplemented!()
    }

    /// Fuses a frame at a known pose, without tracking.
    pub fn push_at(&mut self, frame: Arc<Frame>, world_from_camera: Pose) -> Result<()> {
        unimplemented!()
    }

    /// Waits for the frames in flight.
    pub fn wait(&mut self) -> Result<()> {
        unimplemented!()
    }

    /// Waits for the frames in flight and for all background work, and applies its results.
    pub fn drain(&mut self) -> Result<()> {
        unimplemented!()
    }

    /// The reports that have arrived since the last call, in order.
    pub fn take_reports(&mut self) -> Vec<Report> {
        unimplemented!()
    }

    /// Drains, then refines the trajectory and the map if the settings ask for it. `progress` goes from 0 to 1.
    pub fn finish(&mut self, progress: &mut dyn FnMut(f32)) -> Result<()> {
        unimplemented!()
    }

    /// The best known pose of each tracked frame that has been reported. Needs no GPU.
    pub fn trajectory(&self) -> Vec<StampedPose> {
        unimplemented!()
    }

    /// Extracts the surface. `progress` goes from 0 to 1.
    pub fn mesh(&mut self, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        unimplemented!()
    }

    /// Queues the drawing of a view.
    pub fn render(&mut self, view: &View, target: &ViewTexture) -> Result<()> {
        unimplemented!()
    }

    /// Reads the values under a point of the frame views, given as fractions of their width and height.
    pub fn probe(&mut self, position: [f32; 2]) -> Result<PixelProbe> {
        unimplemented!()
    }

    /// The nearest and farthest depth in use.
    pub fn depth_range_m(&self) -> [f32; 2] {
        unimplemented!()
    }

    /// Applies the settings that are marked live, from the next frame on. The others need a new pipeline.
    pub fn update_settings(&mut self, settings: &Settings) -> Result<()> {
        unimplemented!()
    }

    /// Turns fusion on or off; tracking goes on.
    pub fn set_fusion(&mut self, on: bool) {
        unimplemented!()
    }

    /// In real time, background results are applied when ready and never waited for, so runs no longer repeat.
    pub fn set_real_time(&mut self, on: bool) {
        unimplemented!()
    }
}
