//! From many points' errors to one cost on a pose.

use super::motion::Quadratic;
use nalgebra::{Matrix6, Vector3, Vector6};

/// The width of Cauchy's loss in σ, and σ in median errors.
const CAUCHY_WIDTH: f32 = 2.385;
const SIGMA_PER_MEDIAN: f32 = 1.483;
const FEWEST_POINTS: usize = 20;
/// About half a row of points.
const RUN: usize = 32;
/// Errors well under this share of their expected size do no harm, however smooth.
pub const HARMLESS_ERROR: f32 = 0.1;

/// An error, in units of its expected size, that grows as `position_m` moves along `direction`.
pub struct Residual {
    pub error: f32,
    pub direction: Vector3<f32>,
    pub position_m: Vector3<f32>,
}

/// The median size of a few hundred of the errors, if there are enough to say.
pub fn median(errors: impl ExactSizeIterator<Item = f32>) -> Option<f32> {
    let step = errors.len() / 512 + 1;
    let mut sizes: Vec<_> = errors.step_by(step).map(f32::abs).collect();
    let middle = sizes.len() / 2;
    (sizes.len() >= FEWEST_POINTS).then(|| *sizes.select_nth_unstable_by(middle, f32::total_cmp).1)
}

/// How many neighbouring errors act as one: 1 for white noise, and up to [`RUN`] for a smooth error.
pub fn likeness(residuals: &[Residual]) -> f32 {
    let Some(limit) = median(residuals.iter().map(|residual| residual.error)).map(|median| 2.0 * median) else {
        return 1.0;
    };
    let (mut together, mut apart) = (0.0, residuals.len() as f32 * HARMLESS_ERROR.powi(2));
    for run in residuals.chunks(RUN) {
        let errors = run.iter().map(|residual| residual.error.min(limit).max(-limit));
        together += errors.clone().sum::<f32>().powi(2);
        apart += errors.map(|error| error * error).sum::<f32>();
    }
    (together / apart).max(1.0)
}

/// The cost under Cauchy's loss. Its scale is the errors' own median, so that they are trusted as far as they fit.
pub fn robust_cost(residuals: &[Residual], least_median: f32, points_per_measurement: f32) -> Quadratic {
    let mut cost = Quadratic::default();
    let Some(median) = median(residuals.iter().map(|residual| residual.error)) else { return cost };
    let width_squared = (CAUCHY_WIDTH * SIGMA_PER_MEDIAN * median.max(least_median)).powi(2);
    let scale = CAUCHY_WIDTH.powi(2) / points_per_measurement;
    // Short sums in f32 are fast, and exact enough.
    for chunk in residuals.chunks(256) {
        let mut sums = [[0f32; 8]; 6];
        for Residual { error, direction, position_m } in chunk {
            let turn = position_m.cross(direction);
            let row = [direction.x, direction.y, direction.z, turn.x, turn.y, turn.z, *error, 0.0];
            let weighted = row.map(|value| value * (scale / (width_squared + error * error)));
            for (sum, factor) in sums.iter_mut().zip(row) {
                *sum = std::array::from_fn(|index| sum[index] + factor * weighted[index]);
            }
        }
        cost.hessian += Matrix6::from_fn(|row, column| f64::from(sums[row.min(column)][row.max(column)]));
        cost.gradient += Vector6::from_fn(|row, _| f64::from(sums[row][6]));
    }
    cost
}
