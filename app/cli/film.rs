//! `replay --video`: the growing map, seen from a little behind the camera.

use crate::run::Run;
use anyhow::Result;
use depthloom_datasets::video;
use depthloom_pipeline::{Gpu, Lens, Pose, Shading, View, ViewTexture};
use std::path::Path;

const LENS: Lens = Lens::pinhole(1280, 720, [800.0, 800.0, 639.5, 359.5]);
const FRAMES_PER_S: u32 = 30;
/// The share of the way to the camera that the viewpoint goes with each frame; the lag hides the hand's shake.
const FOLLOWING: f64 = 0.15;
/// How far behind the camera the viewpoint is, as a share of the farthest depth.
const BEHIND: f64 = 0.15;

pub struct Film {
    file: video::Film,
    picture: ViewTexture,
    world_from_follower: Option<Pose>,
}

impl Film {
    pub fn create(path: &Path, gpu: &Gpu) -> Result<Self> {
        let file = video::Film::create(path, gpu, [LENS.width, LENS.height], FRAMES_PER_S)?;
        Ok(Self { file, picture: ViewTexture::new(gpu, LENS.width, LENS.height), world_from_follower: None })
    }

    pub fn add_frame(&mut self, run: &mut Run) -> Result<()> {
        run.wait()?;
        let camera = run.reports.last().map_or_else(Pose::identity, |report| report.world_from_camera);
        let moved = self.world_from_follower.and_then(|follower| follower.try_lerp_slerp(&camera, FOLLOWING, 1e-9));
        let follower = *self.world_from_follower.insert(moved.unwrap_or(camera));
        let behind_m = BEHIND * f64::from(run.pipeline.depth_range_m()[1]);
        let world_from_camera = follower * Pose::translation(0.0, 0.0, -behind_m);
        run.pipeline
            .render(&View::Volume { world_from_camera, lens: LENS, shading: Shading::Colour }, &self.picture)?;
        Ok(self.file.write(&self.picture)?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.file.finish()?)
    }
}
