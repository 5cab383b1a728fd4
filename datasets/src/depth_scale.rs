//! Whether a depth scale puts the scene where a camera can see it.

use crate::{Error, Frames, Result, Source, open::ASSUMED};
use depthloom_pipeline::{Calibration, Frame};
use rayon::prelude::*;

/// Millimetres, TUM's and ICL-NUIM's units, and those of the D405 and the L515: the most common first.
const COMMON_UNITS_PER_M: [f64; 4] = [1000.0, 5000.0, 10000.0, 4000.0];
const UNUSUALLY_CLOSE_M: f64 = 0.7;
const SAMPLED_FRAMES: usize = 5;

/// The median of a frame's depths; `None` if all are missing.
pub fn median_depth_m(frame: &Frame, calibration: &Calibration) -> Option<f64> {
    median_units(frame.depth.clone()).map(|units| f64::from(units) / calibration.units_per_m)
}

/// Fails if the middle of the scene lies outside the depth range. `own_units_per_m` is what the source stated.
pub(crate) fn check(source: &Source, own_units_per_m: f64) -> Result<()> {
    let Calibration { units_per_m, range_m: [near_m, far_m], .. } = source.calibration;
    let Some(units) = typical_units(source) else { return Ok(()) };
    if fits(source, units / units_per_m) {
        return rule_out_millimetres(source, units);
    }
    let problem = format!(
        "at {units_per_m} depth units a metre the scene lies {:.3} m away, outside the depth range of {near_m} to \
         {far_m} m",
        units / units_per_m
    );
    let own = Some(own_units_per_m).filter(|own| fits(source, units / own));
    Err(Error::DepthScale { suggested_units_per_m: own.unwrap_or_else(|| fitting_scale(source, units)), problem })
}

/// Many folders in TUM's style hold millimetres. Where both readings are plausible, only the user knows.
fn rule_out_millimetres(source: &Source, units: f64) -> Result<()> {
    let units_per_m = source.calibration.units_per_m;
    let (assumed_m, as_millimetres_m) = (units / units_per_m, units / 1000.0);
    if !source.origins.depth_scale.starts_with(ASSUMED) || !fits(source, as_millimetres_m) {
        return Ok(());
    }
    let problem = format!(
        "the depth scale is not stated: the scene lies {assumed_m:.2} m away at this layout's usual --depth-scale \
         {units_per_m}, but {as_millimetres_m:.2} m away if it is in millimetres"
    );
    if assumed_m < UNUSUALLY_CLOSE_M {
        Err(Error::DepthScale { suggested_units_per_m: 1000.0, problem })
    } else {
        Ok(())
    }
}

/// A scale that fits the images, if they hold any depth.
pub(crate) fn suggest(source: &Source) -> Option<f64> {
    typical_units(source).map(|units| fitting_scale(source, units))
}

fn fitting_scale(source: &Source, units: f64) -> f64 {
    let [near_m, far_m] = source.calibration.range_m;
    let power_of_ten = || 10f64.powf((units / f64::from(near_m * far_m).sqrt()).log10().round());
    COMMON_UNITS_PER_M.into_iter().find(|scale| fits(source, units / scale)).unwrap_or_else(power_of_ten)
}

fn fits(source: &Source, depth_m: f64) -> bool {
    let [near_m, far_m] = source.calibration.range_m;
    (near_m..=far_m).contains(&(depth_m as f32))
}

/// The median over frames from the whole recording, so that one close-up does not decide.
fn typical_units(source: &Source) -> Option<f64> {
    let Frames::Recorded(recording) = &source.frames else { return None };
    let count = recording.frame_count();
    let indices = (0..count).into_par_iter().step_by(count.div_ceil(SAMPLED_FRAMES).max(1));
    let medians = indices.filter_map(|index| median_units(recording.read(index, false).ok()?.depth));
    median_units(medians.collect()).map(f64::from)
}

fn median_units(mut depth: Vec<u16>) -> Option<u16> {
    depth.retain(|&units| units != 0 && units != u16::MAX);
    let middle = depth.len().checked_sub(1)? / 2;
    Some(*depth.select_nth_unstable(middle).1)
}
