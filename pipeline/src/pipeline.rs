//! The public face of the pipeline.

use crate::front_end::FrontEnd;
use crate::map::Map;
use crate::odometry::{self, Odometry, Placement, Role};
use crate::places::{self, BackEnd, Needs, Overview, SavedMap};
use crate::{
    Calibration, Frame, Gpu, Mesh, PixelProbe, Pose, Report, Result, Settings, StampedPose, View, ViewTexture,
};
use std::sync::Arc;

/// Tracks frames and fuses them into a map.
///
/// A few frames are in flight at once. The results depend only on the frames, the settings and the adapter:
/// waiting, drawing views, meshing or taking a snapshot in between changes nothing.
pub struct Pipeline {
    gpu: Gpu,
    front: FrontEnd,
    /// There is none if the settings keep no keyframes.
    back: Option<BackEnd>,
}

impl Pipeline {
    /// Prepares for frames of one calibration.
    pub fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings) -> Result<Self> {
        odometry::check(calibration, settings)?;
        Self::on_map(gpu, calibration, settings, Map::new(gpu, calibration, settings), None)
    }

    /// Goes on with a saved scan. Frames are lost until one is recognised; poses are in the saved map's world frame.
    pub fn resume(gpu: &Gpu, calibration: &Calibration, settings: &Settings, saved: &SavedMap) -> Result<Self> {
        odometry::check(calibration, settings)?;
        saved.validate()?;
        let settings = Settings { keyframes: true, ..settings.clone() };
        let colour = settings.uses_colour() && calibration.colour.is_some();
        let map = places::rebuild(gpu, &saved.keyframes, Needs { colour, bricks: 0 }, &settings, &mut |_| {})?;
        let mut pipeline = Self::on_map(gpu, calibration, &settings, map, Some(saved))?;
        pipeline.front.odometry.reseed(saved.keyframes[saved.keyframes.len() - 1].world_from_camera)?;
        Ok(pipeline)
    }

    fn on_map(
        gpu: &Gpu,
        calibration: &Calibration,
        settings: &Settings,
        map: Map,
        saved: Option<&SavedMap>,
    ) -> Result<Self> {
        let odometry = Odometry::new(gpu, calibration, settings, map, Role::Tracking)?;
        let back = settings.keeps_keyframes().then(|| BackEnd::new(gpu, calibration, &odometry, saved));
        gpu.check()?;
        Ok(Self { gpu: gpu.clone(), front: FrontEnd::new(odometry), back })
    }

    /// Starts on a frame. Blocks while the oldest frame in flight is unfinished, and for all of them at a new keyframe.
    pub fn push(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.with_back_end(BackEnd::step)?;
        self.front.push(frame, Placement::Tracked)
    }

    /// Fuses a frame at a known pose, without tracking. From then on no loop is closed and no pose refined.
    pub fn push_at(&mut self, frame: Arc<Frame>, world_from_camera: Pose) -> Result<()> {
        self.back.iter_mut().for_each(|back| back.closes_loops = false);
        self.with_back_end(BackEnd::step)?;
        self.front.push(frame, Placement::Known { world_from_camera, weight: 1.0 })
    }

    /// Waits for the frames in flight.
    pub fn wait(&mut self) -> Result<()> {
        self.front.wait_until_in_flight(0)
    }

    /// Waits for the frames in flight and for all background work, and applies its results.
    pub fn drain(&mut self) -> Result<()> {
        self.wait()?;
        self.with_back_end(BackEnd::drain)
    }

    /// The reports that have arrived since the last call, in order.
    pub fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.front.reports)
    }

    /// Drains, then refines the trajectory and the map if the settings ask for it. `progress` goes from 0 to 1.
    /// More frames may follow.
    pub fn finish(&mut self, progress: &mut dyn FnMut(f32)) -> Result<()> {
        self.wait()?;
        self.with_back_end(|back, front| back.finish(front, progress))?;
        progress(1.0);
        Ok(())
    }

    /// The best known pose of each tracked frame that has been reported. Needs no GPU.
    pub fn trajectory(&self) -> Vec<StampedPose> {
        let mut poses: Vec<_> = self.back.iter().flat_map(BackEnd::trajectory).collect();
        poses.extend(&self.front.online[poses.len()..]);
        poses
    }

    /// The pose of each tracked frame as it was first reported. Needs no GPU.
    pub fn online_trajectory(&self) -> Vec<StampedPose> {
        self.front.online.clone()
    }

    /// The keyframes and loops. Needs no GPU.
    pub fn overview(&self) -> Overview {
        self.back.as_ref().map(|back| back.overview(self.front.is_lost)).unwrap_or_default()
    }

    /// The scan so far, for saving on any thread. Waits for the frames in flight and copies one keyframe's pixels.
    pub fn snapshot(&mut self) -> Result<SavedMap> {
        self.wait()?;
        let (keyframes, links) = self.back.as_ref().map(BackEnd::snapshot).transpose()?.unwrap_or_default();
        Ok(SavedMap { settings: self.front.odometry.settings().clone(), keyframes, links })
    }

    /// Extracts the surface. `progress` goes from 0 to 1.
    pub fn mesh(&mut self, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        self.wait()?;
        self.front.odometry.map().mesh(&self.gpu, progress)
    }

    /// Queues the drawing of a view.
    pub fn render(&mut self, view: &View, target: &ViewTexture) -> Result<()> {
        self.front.odometry.render(&self.gpu, view, target)
    }

    /// Reads the values under a point of the frame views, given as fractions of their width and height.
    pub fn probe(&mut self, position: [f32; 2]) -> Result<PixelProbe> {
        self.front.odometry.probe(&self.gpu, position)
    }

    /// The nearest and farthest depth in use.
    pub fn depth_range_m(&self) -> [f32; 2] {
        self.front.odometry.depth_range_m()
    }

    /// Applies the settings that are marked live, from the next frame on. The others need a new pipeline.
    pub fn update_settings(&mut self, settings: &Settings) -> Result<()> {
        self.front.odometry.update_settings(settings)
    }

    /// Turns fusion on or off; tracking goes on.
    pub fn set_fusion(&mut self, on: bool) {
        self.front.odometry.set_fusion(on);
    }

    /// In real time, background results are applied when ready and never waited for, so runs no longer repeat.
    pub fn set_real_time(&mut self, on: bool) {
        self.back.iter_mut().for_each(|back| back.real_time = on);
    }

    /// The lowest and highest corner of a box around the map, unless it is empty. Waits for the GPU.
    pub fn bounds_m(&mut self) -> Result<Option<[[f32; 3]; 2]>> {
        self.front.odometry.map().bounds_m(&self.gpu)
    }

    fn with_back_end(&mut self, work: impl FnOnce(&mut BackEnd, &mut FrontEnd) -> Result<()>) -> Result<()> {
        self.back.as_mut().map_or(Ok(()), |back| work(back, &mut self.front))
    }
}

impl SavedMap {
    /// A pipeline that holds the map, for drawing and meshing it without a source.
    pub fn open(&self, gpu: &Gpu) -> Result<Pipeline> {
        self.validate()?;
        let calibration = Calibration { colour: None, ..self.keyframes[0].image.camera.calibration() };
        Pipeline::resume(gpu, &calibration, &self.settings, self)
    }

    /// Fuses the keyframes and extracts their surface. `progress` goes from 0 to 1.
    pub fn mesh(&self, gpu: &Gpu, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        self.validate()?;
        let map = places::rebuild(gpu, &self.keyframes, Needs::default(), &self.settings, &mut |share| {
            progress(0.5 * share)
        })?;
        map.mesh(gpu, &mut |share| progress(0.5 + 0.5 * share))
    }
}
