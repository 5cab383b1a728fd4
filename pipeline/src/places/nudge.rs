//! Correcting single frames against their keyframe's brightness, where that shows that tracking jittered.
//!
//! Depth in coarse steps, as of a far wall, pulls each frame another way. Moving keyframes cannot undo that.

use super::align::brightness_cost;
use super::level::Mark;
use super::motion;
use super::place::{Detail, Place};
use super::residuals::{HARMLESS_ERROR, median};
use crate::Pose;
use crate::compute::layout::gpu_structs;
use nalgebra::{Vector3, Vector6};

/// The grid of `frame_marks.wgsl`, and how many of a keyframe's frames it keeps.
pub const MARK_GRID: [u32; 3] = [40, 30, 1];
pub const MARKS_PER_FRAME: usize = (MARK_GRID[0] * MARK_GRID[1]) as usize;
pub const MARKED_FRAMES: usize = 96;
/// The jitter that is thought possible, as a share of the depth. It holds what a frame's marks leave free.
const JITTER: f64 = 0.004;
/// Chance makes the two halves agree by about 1.4 times their noise over the root of their number.
const CHANCE_MARGIN: f64 = 3.0 * 1.4;
/// Highlights mislead both halves alike, so belief in their agreement grows only over this range.
const DOUBTFUL: std::ops::Range<f64> = 0.5..0.8;

gpu_structs! {
    struct FrameMark in FRAME_MARKS {
        position_m: [f32; 3],
        luma_and_gradient: u32,
    }
}

impl FrameMark {
    fn mark(&self) -> Option<Mark> {
        let [luma, gradient] =
            [0, 16].map(|shift| f32::from((self.luma_and_gradient >> shift) as u16) / 65535.0 * 219.0);
        (gradient > 0.0).then(|| Mark { position_m: self.position_m.into(), luma: luma + 16.0, gradient })
    }
}

/// The motion, in the keyframe's frame, that best fits each of the frames to it.
///
/// Each is measured twice, on alternate marks, and is kept only as far as the two agree over all the frames.
pub fn nudges(keyframe: &Place, marks: &[FrameMark]) -> Vec<Pose> {
    let hold = motion::information(JITTER * keyframe.depth_m, keyframe.depth_m);
    let fit = |marks: Vec<Mark>| {
        (0..2).fold(Vector6::zeros(), |nudge, _| {
            let cost = brightness_cost(keyframe, &marks, &motion::to_pose(&nudge));
            (cost.hessian + hold)
                .cholesky()
                .map_or(nudge, |system| nudge - system.solve(&(cost.gradient + hold * nudge)))
        })
    };
    let [first, second] = [0, 1].map(|half| {
        let of_frame =
            |marks: &[FrameMark]| fit(marks.iter().filter_map(FrameMark::mark).skip(half).step_by(2).collect());
        let nudges: Vec<_> = marks.chunks(MARKS_PER_FRAME).map(of_frame).collect();
        // The keyframe is the frames' mean, so what they all share is an error of the fit.
        let mean = nudges.iter().sum::<Vector6<f64>>() / nudges.len() as f64;
        nudges.into_iter().map(|nudge| nudge - mean).collect::<Vec<_>>()
    });
    let power = |sign: f64| {
        let shifts_m = first.iter().zip(&second).map(|(a, b)| Vector3::from((a + b * sign).fixed_rows::<3>(0)));
        shifts_m.map(|shift_m| shift_m.norm_squared()).sum::<f64>()
    };
    let agreement = 1.0 - power(-1.0) * (1.0 + CHANCE_MARGIN / (first.len() as f64).sqrt()) / power(1.0);
    let belief = ((agreement - DOUBTFUL.start) / (DOUBTFUL.end - DOUBTFUL.start)).clamp(0.0, 1.0);
    let share = if belief > 0.0 { belief * agreement * depth_doubt(keyframe, marks) } else { 0.0 };
    first.iter().zip(&second).map(|(a, b)| motion::to_pose(&((a + b) * share / 2.0))).collect()
}

/// Near 1, unless the frames' depth fits the keyframe so exactly that tracking cannot have been misled.
fn depth_doubt(keyframe: &Place, marks: &[FrameMark]) -> f64 {
    let gaps = marks.iter().step_by(7).filter_map(FrameMark::mark).filter_map(|Mark { position_m, .. }| {
        let seen = keyframe.level(Detail::Fine).look(&position_m)?;
        Some((seen.depth_m.value - position_m.z) / keyframe.image.camera.noise.sigma_m(position_m.z))
    });
    let gap = median(gaps.collect::<Vec<_>>().into_iter()).unwrap_or(0.0);
    f64::from(gap * gap / (gap * gap + HARMLESS_ERROR * HARMLESS_ERROR))
}
