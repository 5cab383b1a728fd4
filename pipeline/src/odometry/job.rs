//! One frame's order to the GPU, kept until it is done in case it must be run again.

use super::camera::Camera;
use super::params::Params;
use super::stages::Plan;
use crate::{Calibration, Error, Frame, Result};
use std::sync::Arc;

/// Over a longer or shorter time than this, the difference of two poses says nothing about the camera's velocity.
const USEFUL_INTERVALS_S: std::ops::Range<f32> = 0.003..0.25;
/// Colour taken further from its depth than this cannot be placed.
const MAX_COLOUR_DELAY_S: f64 = 0.1;

pub(super) struct Job {
    pub index: usize,
    pub frame: Arc<Frame>,
    pub plan: Plan,
    pub params: Params,
    /// Used if the plan places the camera.
    pub camera: Camera,
}

impl Job {
    /// Checks the frame against the calibration and completes the plan and parameters for it.
    pub fn new(
        previous: Option<&Timing>,
        index: usize,
        frame: Arc<Frame>,
        calibration: &Calibration,
        plan: Plan,
        params: Params,
    ) -> Result<Self> {
        let lens = calibration.depth;
        if frame.depth.len() != lens.pixels() {
            let problem = format!("it has {} depth pixels, not {}x{}", frame.depth.len(), lens.width, lens.height);
            return Err(Error::Frame(problem));
        }
        if !frame.time_s.is_finite() {
            return Err(Error::Frame(format!("its stamp is {}", frame.time_s)));
        }
        let colour = frame.colour.as_ref().zip(calibration.colour).filter(|_| plan.colour);
        if let Some((image, camera)) = colour.filter(|(image, camera)| image.bytes.len() < camera.image_bytes()) {
            return Err(Error::Frame(format!(
                "it has {} bytes of colour, not {}",
                image.bytes.len(),
                camera.image_bytes()
            )));
        }
        let colour_delay_s =
            colour.map(|(image, _)| image.time_s - frame.time_s).filter(|delay| delay.abs() < MAX_COLOUR_DELAY_S);

        let interval_s = previous.map(|previous| (frame.time_s - previous.time_s) as f32);
        let interval_s = interval_s.filter(|interval| USEFUL_INTERVALS_S.contains(&interval.abs())).unwrap_or(0.0);
        // A velocity measured over a short interval is too noisy to carry across a much longer one.
        let reach = previous.map_or(0.0, |previous| (3.0 * previous.interval_s / interval_s).abs().min(1.0));
        let stride = params.allocation_stride;
        // 7 shares no factor with 4, 9 or 16, so this visits every pixel of a block, also when every 2nd frame is fused.
        let turn = (index + index / 16) as u32 % 144 * 7;
        let params = Params {
            interval_s,
            motion_carry: params.motion_carry * reach,
            has_colour: colour_delay_s.is_some().into(),
            colour_delay_s: colour_delay_s.unwrap_or(0.0) as f32,
            allocation_offset: [turn % stride, turn / stride % stride],
            ..params
        };
        Ok(Self {
            index,
            frame,
            plan: Plan { colour: colour_delay_s.is_some(), ..plan },
            params,
            camera: Camera::default(),
        })
    }

    pub fn timing(&self) -> Timing {
        Timing { time_s: self.frame.time_s, interval_s: self.params.interval_s }
    }
}

/// What a frame needs to know of the one before it.
pub(super) struct Timing {
    time_s: f64,
    interval_s: f32,
}
