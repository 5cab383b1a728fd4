//! The one loop that joins a source to the pipeline. The window, `replay`, `regress` and `bench` all step it.

use crate::feed::{Feed, Input};
use anyhow::Result;
use depthloom_datasets::trajectory::{self, KnownPoses};
use depthloom_pipeline::{Frame, Gpu, Pipeline, Report, Settings, Status, places::SavedMap};
use std::sync::Arc;

/// A scan in progress. It prints nothing.
pub struct Run {
    /// Where the frames come from.
    pub feed: Feed,
    /// Where they go; views and meshes are asked of it directly.
    pub pipeline: Pipeline,
    /// What became of each frame, but for the few in flight.
    pub reports: Vec<Report>,
    /// With these, [`Run::step`] fuses without tracking, and skips the frames that have no pose.
    pub known_poses: Option<KnownPoses>,
}

impl Run {
    /// Starts with an empty map.
    pub fn new(gpu: &Gpu, feed: Feed, settings: &Settings) -> Result<Self> {
        Ok(Self::joining(Pipeline::new(gpu, &feed.info.calibration, settings)?, feed))
    }

    /// Goes on with a saved scan. Frames are lost until one is recognised.
    pub fn resume(gpu: &Gpu, feed: Feed, settings: &Settings, saved: &SavedMap) -> Result<Self> {
        Ok(Self::joining(Pipeline::resume(gpu, &feed.info.calibration, settings, saved)?, feed))
    }

    fn joining(mut pipeline: Pipeline, feed: Feed) -> Self {
        pipeline.set_real_time(feed.info.live);
        Self { feed, pipeline, reports: Vec::new(), known_poses: None }
    }

    /// Forgets the map and the reports; the feed goes on from where it is.
    pub fn reset(&mut self, gpu: &Gpu, settings: &Settings) -> Result<()> {
        self.pipeline = Pipeline::new(gpu, &self.feed.info.calibration, settings)?;
        self.pipeline.set_real_time(self.feed.info.live);
        self.reports.clear();
        Ok(())
    }

    /// Takes the feed's next input and, if it is a frame, starts on it.
    pub fn step(&mut self) -> Result<Input> {
        let input = self.feed.next()?;
        let Input::Frame(frame) = &input else {
            // A camera that has stopped must not hold back the reports of its last frames.
            if matches!(input, Input::Waiting | Input::Interrupted(_)) {
                self.wait()?;
            }
            return Ok(input);
        };
        match self.known_poses.as_ref().map(|poses| poses.at(frame.time_s)) {
            None => self.push(frame.clone())?,
            Some(Some(pose)) => self.collecting(|pipeline| pipeline.push_at(frame.clone(), pose))?,
            Some(None) => {
                self.feed.skipped += 1;
                let (number, poses) =
                    (self.feed.frame_number(), self.known_poses.as_ref().map_or(&[][..], KnownPoses::poses));
                return Ok(Input::Skipped(format!(
                    "frame {number} has no pose: it is at {:.2} s, and the poses are {}",
                    frame.time_s,
                    trajectory::span(poses)
                )));
            }
        }
        Ok(input)
    }

    /// Starts on a frame that was taken from the feed.
    pub fn push(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.collecting(|pipeline| pipeline.push(frame))
    }

    /// Waits for the frames in flight.
    pub fn wait(&mut self) -> Result<()> {
        self.collecting(Pipeline::wait)
    }

    /// Waits for the frames in flight and for all background work.
    pub fn drain(&mut self) -> Result<()> {
        self.collecting(Pipeline::drain)
    }

    /// Drains, then refines if the settings ask for it. `progress` goes from 0 to 1.
    pub fn finish(&mut self, progress: &mut dyn FnMut(f32)) -> Result<()> {
        self.collecting(|pipeline| pipeline.finish(progress))
    }

    /// The number of reported frames that have this status.
    pub fn count(&self, status: Status) -> usize {
        self.reports.iter().filter(|report| report.status == status).count()
    }

    /// Keeps the reports that arrived even if the work fails.
    fn collecting(&mut self, work: impl FnOnce(&mut Pipeline) -> depthloom_pipeline::Result<()>) -> Result<()> {
        let outcome = work(&mut self.pipeline);
        self.reports.extend(self.pipeline.take_reports());
        Ok(outcome?)
    }
}
