//! What a depth sensor makes of true depths.

use super::random::Random;
use crate::{Recording, Result};
use depthloom_pipeline::{Calibration, DepthNoise, Frame, Lens};
use std::sync::Arc;

/// The distance between a D435's two imagers.
const STEREO_BASELINE_M: f32 = 0.05;
/// The angles over which a stereo matcher's errors and its failures stay alike: 4 and 8 pixels of a D435.
const NOISE_CELL_RAD: f64 = 0.0094;
const HOLE_CELL_RAD: f64 = 0.0188;
/// Holes open where a normal field exceeds this: in 2% of pixels.
const HOLE_THRESHOLD: f32 = 2.05;

/// Another recording with Gaussian noise added to each depth. A frame gets the same noise whenever it is read.
pub struct NoisyRecording {
    clean: Arc<dyn Recording>,
    units_per_m: f32,
    noise: DepthNoise,
}

impl NoisyRecording {
    /// Adds `noise` to `clean`, whose depths are in units of which `units_per_m` make a metre.
    pub fn new(clean: Arc<dyn Recording>, units_per_m: f64, noise: DepthNoise) -> Self {
        Self { clean, units_per_m: units_per_m as f32, noise }
    }
}

impl Recording for NoisyRecording {
    fn frame_count(&self) -> usize {
        self.clean.frame_count()
    }

    fn read(&self, index: usize, with_colour: bool) -> Result<Frame> {
        let mut frame = self.clean.read(index, with_colour)?;
        // Not the stream of a built-in scene's own noise, which this would merely amplify.
        let mut random = Random::new(!(index as u64));
        for raw in frame.depth.iter_mut().filter(|raw| !matches!(**raw, 0 | u16::MAX)) {
            *raw = measure(f32::from(*raw) / self.units_per_m, random.normal(), &self.noise, self.units_per_m);
        }
        Ok(frame)
    }
}

/// The raw value of a depth that is `deviations` standard deviations off; 0 if it has none.
fn measure(depth_m: f32, deviations: f32, noise: &DepthNoise, units_per_m: f32) -> u16 {
    let raw = (depth_m + deviations * noise.sigma_m(depth_m)) * units_per_m + 0.5;
    if raw < f32::from(u16::MAX) { raw as u16 } else { 0 }
}

/// Independent noise in each pixel. `nearness` is one over the true depth.
pub(super) fn structured_light(nearness: &[f32], calibration: &Calibration, random: &mut Random) -> Vec<u16> {
    let units_per_m = calibration.units_per_m as f32;
    nearness.iter().map(|nearness| measure(1.0 / nearness, random.normal(), &calibration.noise, units_per_m)).collect()
}

/// Correlated noise, holes, nothing past the range, and shadows where the right imager cannot see.
pub(super) fn stereo(nearness: &[f32], calibration: &Calibration, random: &mut Random) -> Vec<u16> {
    let lens = &calibration.depth;
    let [errors, failures] = [NOISE_CELL_RAD, HOLE_CELL_RAD].map(|cell_rad| smooth_field(lens, cell_rad, random));
    let mut depth = vec![0; lens.pixels()];
    for row_start in (0..lens.pixels()).step_by(lens.width as usize) {
        let mut leftmost_match = f32::MAX;
        for column in (0..lens.width).rev() {
            let index = row_start + column as usize;
            let depth_m = 1.0 / nearness[index];
            let matching_column = column as f32 - lens.fx as f32 * STEREO_BASELINE_M * nearness[index];
            let seen_by_both = (0.0..leftmost_match).contains(&matching_column);
            leftmost_match = leftmost_match.min(matching_column);
            if seen_by_both && failures[index] < HOLE_THRESHOLD && depth_m <= calibration.range_m[1] {
                depth[index] = measure(depth_m, errors[index], &calibration.noise, calibration.units_per_m as f32);
            }
        }
    }
    depth
}

/// A standard normal value for each pixel, interpolated from a randomly shifted grid.
fn smooth_field(lens: &Lens, cell_rad: f64, random: &mut Random) -> Vec<f32> {
    let cell = (cell_rad * lens.fx).max(1.0) as f32;
    let [columns, rows] = [lens.width, lens.height].map(|side| {
        let shift = random.between(0.0, 1.0);
        let taps = (0..side).map(|index| {
            let at = index as f32 / cell + shift;
            let weights = [1.0 - at.fract(), at.fract()];
            // Weights of unit length keep the variance at 1 between the grid's nodes.
            (at as usize, weights.map(|weight| weight / weights[0].hypot(weights[1])))
        });
        taps.collect::<Vec<_>>()
    });
    let [across, down] = [&columns, &rows].map(|taps| taps.last().map_or(0, |(node, _)| node + 2));
    let grid_rows: Vec<Vec<f32>> = (0..down)
        .map(|_| {
            let nodes: Vec<_> = (0..across).map(|_| random.normal()).collect();
            columns.iter().map(|(node, [a, b])| a * nodes[*node] + b * nodes[node + 1]).collect()
        })
        .collect();
    let mut field = Vec::with_capacity(lens.pixels());
    for (node, [a, b]) in rows {
        field.extend(grid_rows[node].iter().zip(&grid_rows[node + 1]).map(|(above, below)| a * above + b * below));
    }
    field
}
