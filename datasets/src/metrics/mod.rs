//! Scores of trajectories and surfaces against the truth.

mod nearest;
mod register;
mod samples;
mod surface;
mod trajectory;

pub use surface::{COMPLETE_WITHIN_M, ReferenceScore, SurfaceScore, score_against_reference, score_against_surface};
pub use trajectory::{PAIRING_TOLERANCE_S, PosePair, Rpe, TrajectoryScore, pair, score_trajectory};

/// A summary of errors.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Statistics {
    /// The root of the mean square.
    pub rmse: f64,
    /// The mean.
    pub mean: f64,
    /// The median.
    pub median: f64,
    /// The largest.
    pub max: f64,
}

impl Statistics {
    /// `None` if there are no errors to summarise.
    pub fn of(mut errors: Vec<f64>) -> Option<Self> {
        let max = errors.iter().copied().reduce(f64::max)?;
        let count = errors.len();
        let mean = errors.iter().sum::<f64>() / count as f64;
        let rmse = (errors.iter().map(|error| error * error).sum::<f64>() / count as f64).sqrt();
        let mut ranked = |rank| *errors.select_nth_unstable_by(rank, f64::total_cmp).1;
        Some(Self { rmse, mean, median: ranked((count - 1) / 2).midpoint(ranked(count / 2)), max })
    }
}
