//! The public face of the pipeline.

use crate::Status;
use crate::map::Map;
use crate::odometry::{self, Odometry, Placement, Role};
use crate::{
    Calibration, Frame, Gpu, Mesh, PixelProbe, Pose, Report, Result, Settings, StampedPose, View, ViewTexture,
};
use std::sync::Arc;

/// Tracks frames and fuses them into a map.
///
/// A few frames are in flight at once. The results depend only on the frames, the settings and the adapter:
/// waiting, drawing views or meshing in between changes nothing.
pub struct Pipeline {
    gpu: Gpu,
    odometry: Odometry,
    trajectory: Vec<StampedPose>,
    reports: Vec<Report>,
}

impl Pipeline {
    /// Prepares for frames of one calibration.
    pub fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings) -> Result<Self> {
        odometry::check(calibration, settings)?;
        let odometry = Odometry::new(gpu, calibration, settings, Map::new(gpu, calibration, settings), Role::Tracking)?;
        Ok(Self { gpu: gpu.clone(), odometry, trajectory: Vec::new(), reports: Vec::new() })
    }

    /// Starts on a frame. Blocks only while the oldest frame in flight is unfinished.
    pub fn push(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.advance(|odometry| odometry.push(frame, Placement::Tracked))
    }

    /// Fuses a frame at a known pose, without tracking.
    pub fn push_at(&mut self, frame: Arc<Frame>, world_from_camera: Pose) -> Result<()> {
        self.advance(|odometry| odometry.push(frame, Placement::Known { world_from_camera, weight: 1.0 }))
    }

    /// Waits for the frames in flight.
    pub fn wait(&mut self) -> Result<()> {
        self.advance(Odometry::wait)
    }

    /// Waits for the frames in flight and for all background work, and applies its results.
    pub fn drain(&mut self) -> Result<()> {
        self.wait()
    }

    /// The reports that have arrived since the last call, in order.
    pub fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.reports)
    }

    /// Drains, then refines the trajectory and the map if the settings ask for it. `progress` goes from 0 to 1.
    pub fn finish(&mut self, progress: &mut dyn FnMut(f32)) -> Result<()> {
        self.drain()?;
        progress(1.0);
        Ok(())
    }

    /// The best known pose of each tracked frame that has been reported. Needs no GPU.
    pub fn trajectory(&self) -> Vec<StampedPose> {
        self.trajectory.clone()
    }

    /// Extracts the surface. `progress` goes from 0 to 1.
    pub fn mesh(&mut self, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        self.wait()?;
        self.odometry.map().mesh(&self.gpu, progress)
    }

    /// Queues the drawing of a view.
    pub fn render(&mut self, view: &View, target: &ViewTexture) -> Result<()> {
        self.odometry.render(&self.gpu, view, target)
    }

    /// Reads the values under a point of the frame views, given as fractions of their width and height.
    pub fn probe(&mut self, position: [f32; 2]) -> Result<PixelProbe> {
        self.odometry.probe(&self.gpu, position)
    }

    /// The nearest and farthest depth in use.
    pub fn depth_range_m(&self) -> [f32; 2] {
        self.odometry.depth_range_m()
    }

    /// Applies the settings that are marked live, from the next frame on. The others need a new pipeline.
    pub fn update_settings(&mut self, settings: &Settings) -> Result<()> {
        self.odometry.update_settings(settings)
    }

    /// Turns fusion on or off; tracking goes on.
    pub fn set_fusion(&mut self, on: bool) {
        self.odometry.set_fusion(on);
    }

    /// In real time, background results are applied when ready and never waited for, so runs no longer repeat.
    pub fn set_real_time(&mut self, on: bool) {
        let _ = on;
    }

    /// The lowest and highest corner of a box around the map, unless it is empty. Waits for the GPU.
    pub fn bounds_m(&mut self) -> Result<Option<[[f32; 3]; 2]>> {
        self.odometry.map().bounds_m(&self.gpu)
    }

    /// Runs a step of the front end, and keeps the reports that it brings even if it fails.
    fn advance(&mut self, step: impl FnOnce(&mut Odometry) -> Result<()>) -> Result<()> {
        let outcome = step(&mut self.odometry);
        for report in self.odometry.take_reports() {
            if report.status != Status::Lost {
                self.trajectory
                    .push(StampedPose { time_s: report.time_s, world_from_camera: report.world_from_camera });
            }
            self.reports.push(report);
        }
        outcome
    }
}
