//! Running the pipeline over chosen frames of a built-in scene.

use depthloom_datasets::{Frames, Recording, TrueSurface, metrics, scenes};
use depthloom_pipeline::{Calibration, Frame, Gpu, Pipeline, Pose, Preset, Settings, StampedPose};
use std::sync::{Arc, LazyLock};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open(None).unwrap());

/// A preset with voxels that suit small images.
pub fn coarse(preset: Preset) -> Settings {
    Settings { voxel_size_m: 0.02, ..preset.settings() }
}

/// Shows a pipeline frames in any order, on a clock that goes steadily on.
pub struct Scene {
    pub calibration: Calibration,
    pub surface: Arc<dyn TrueSurface>,
    /// The true pose of each frame shown so far.
    pub shown: Vec<StampedPose>,
    recording: Arc<dyn Recording>,
    truth: Vec<StampedPose>,
}

impl Scene {
    pub fn open(name: &str) -> Self {
        let source = scenes::open(Some(name)).unwrap();
        let Frames::Recorded(recording) = source.frames else { panic!("scenes are recordings") };
        let (surface, truth) = (source.surface.unwrap(), source.truth.unwrap());
        Self { calibration: source.calibration, surface, shown: Vec::new(), recording, truth }
    }

    pub fn without_colour(self) -> Self {
        Self { calibration: Calibration { colour: None, ..self.calibration }, ..self }
    }

    pub fn pipeline(&self, settings: &Settings) -> Pipeline {
        Pipeline::new(&GPU, &self.calibration, settings).unwrap()
    }

    pub fn true_pose(&self, index: usize) -> Pose {
        self.truth[index].world_from_camera
    }

    pub fn frame(&mut self, index: usize) -> Frame {
        let time_s = self.shown.len() as f64 / 10.0;
        self.shown.push(StampedPose { time_s, ..self.truth[index] });
        let mut frame = Frame { time_s, ..self.recording.read(index, self.calibration.colour.is_some()).unwrap() };
        frame.colour.iter_mut().for_each(|colour| colour.time_s = time_s);
        frame
    }

    pub fn show(&mut self, pipeline: &mut Pipeline, indices: impl IntoIterator<Item = usize>) {
        indices.into_iter().for_each(|index| pipeline.push(Arc::new(self.frame(index))).unwrap());
    }

    pub fn cover_lens(&mut self, pipeline: &mut Pipeline, frames: usize) {
        for _ in 0..frames {
            let mut frame = self.frame(0);
            frame.depth.fill(0);
            pipeline.push(Arc::new(frame)).unwrap();
        }
    }

    pub fn ate_m(&self, trajectory: &[StampedPose]) -> f64 {
        metrics::score_trajectory(trajectory, &self.shown).unwrap().ate_m.rmse
    }

    /// The largest error of position, with no alignment: the scan must be in the world frame of the scene's frame 0.
    pub fn worst_error_m(&self, trajectory: &[StampedPose]) -> f64 {
        let pairs = metrics::pair(trajectory, &self.shown);
        assert!(!pairs.is_empty());
        pairs.iter().map(|pair| pair.truth.inv_mul(&pair.estimate).translation.vector.norm()).fold(0.0, f64::max)
    }
}
