//! What every source of frames offers.

use crate::Result;
use depthloom_pipeline::{Calibration, Frame, StampedPose};
use std::{path::PathBuf, sync::Arc, time::Duration};

/// An opened recording, camera or built-in scene.
pub struct Source {
    /// A short name to show.
    pub name: String,
    /// The folder or file that its frames are read from.
    pub path: Option<PathBuf>,
    /// The kind of source, such as `tum` or `icl-png`.
    pub format: &'static str,
    /// What its frames mean.
    pub calibration: Calibration,
    /// Where the calibration came from.
    pub origins: Origins,
    /// True poses in time order, on the frames' clock, right-handed.
    pub truth: Option<Vec<StampedPose>>,
    /// The true surface, in the world frame of `truth`.
    pub surface: Option<Arc<dyn TrueSurface>>,
    /// What the user should be told once.
    pub warnings: Vec<String>,
    /// The frames themselves.
    pub frames: Frames,
}

impl Source {
    /// How much later than the clock of the true poses its frames are stamped.
    pub fn stamp_delay_s(&self) -> f64 {
        match &self.frames {
            Frames::Recorded(recording) => recording.stamp_delay_s(),
            Frames::Live(_) => 0.0,
        }
    }
}

/// Where each part of a calibration came from, in words.
#[derive(Debug, Clone, Default)]
pub struct Origins {
    /// The focal lengths and principal point.
    pub intrinsics: String,
    /// The depth units.
    pub depth_scale: String,
}

/// What the user states about a source; it wins over what the source says.
#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    /// fx, fy, cx, cy in pixels.
    pub intrinsics: Option<[f64; 4]>,
    /// Raw depth units in a metre.
    pub units_per_m: Option<f64>,
    /// The nearest depth to use.
    pub near_m: Option<f32>,
    /// The farthest depth to use.
    pub far_m: Option<f32>,
    /// How to set up a live camera.
    pub camera: crate::realsense::CameraOptions,
}

/// How frames arrive.
pub enum Frames {
    /// Every frame, in any order.
    Recorded(Arc<dyn Recording>),
    /// The newest frame.
    Live(Box<dyn Camera>),
}

/// Frames that can be read in any order, from several threads at once.
pub trait Recording: Send + Sync {
    /// The number of frames.
    fn frame_count(&self) -> usize;
    /// Decodes one frame; without its colour, if that is not wanted.
    fn read(&self, index: usize, with_colour: bool) -> Result<Frame>;
    /// How much later than the clock of the true poses its frames are stamped.
    fn stamp_delay_s(&self) -> f64 {
        0.0
    }
}

/// A camera that captures on a thread of its own. Dropping it stops the capture and never hangs.
pub trait Camera: Send {
    /// The next event, or `None` after `timeout`.
    fn next_event(&mut self, timeout: Duration) -> Option<CameraEvent>;
    /// The handle that changes its options while it runs, if it has any.
    fn remote(&self) -> Option<crate::realsense::CameraRemote> {
        None
    }
}

/// What a live camera reports.
#[derive(Debug)]
pub enum CameraEvent {
    /// The newest frame.
    Frame {
        /// Its pixels.
        frame: Frame,
        /// How many frames were dropped since the last one delivered.
        dropped: u64,
    },
    /// The camera stalled or was unplugged, as the text says; it is being reconnected.
    Interrupted(String),
    /// Frames flow again.
    Reconnected,
    /// No more frames will come.
    Ended,
}

/// A surface that is known exactly.
pub trait TrueSurface: Send + Sync {
    /// The distance from a point to the nearest surface that stands still.
    fn distance_m(&self, point_m: [f32; 3]) -> f32;
    /// Points spread evenly over the still surface that the given frames see within the depth range.
    fn seen_points_m(&self, frames: &[usize]) -> Vec<[f32; 3]>;
}
