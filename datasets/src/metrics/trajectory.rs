//! Absolute and relative trajectory errors, as the TUM RGB-D benchmark defines them (Sturm et al. 2012).

use super::Statistics;
use crate::{table::nearest_in_time, trajectory::mirrored};
use depthloom_pipeline::{Pose, StampedPose};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

/// Stamps further apart than this do not pair.
pub const PAIRING_TOLERANCE_S: f64 = 0.02;
/// Bounds the work on files with absurdly dense stamps.
const MAX_CANDIDATES_EACH_SIDE: usize = 8;
const RPE_INTERVAL_S: f64 = 1.0;
const RPE_TOLERANCE_S: f64 = 0.05;
/// Too short to change the ATE, yet it settles the roll about a straight path.
const TIE_BREAKING_LEVER_M: f64 = 1e-5;
/// About as far from the camera as the surface lies.
const SURFACE_LEVER_M: f64 = 1.5;

/// An estimated and a true pose of one moment.
#[derive(Debug, Clone, Copy)]
pub struct PosePair {
    /// The estimate's stamp.
    pub time_s: f64,
    /// Camera to the estimate's world.
    pub estimate: Pose,
    /// Camera to the true world.
    pub truth: Pose,
}

/// The relative pose error over one second.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Rpe {
    /// Drift in position.
    pub translation_m: Statistics,
    /// Drift in orientation.
    pub rotation_deg: Statistics,
}

/// How far a trajectory is from the truth.
#[derive(Debug, Clone)]
pub struct TrajectoryScore {
    /// The poses that were compared, in time order.
    pub pairs: Vec<PosePair>,
    /// Each pair's distance after alignment.
    pub errors_m: Vec<f64>,
    /// The absolute trajectory error: a summary of `errors_m`.
    pub ate_m: Statistics,
    /// The rigid fit of the positions, without scale.
    pub truth_from_estimate: Pose,
    /// `None` if no two poses are a second apart.
    pub rpe: Option<Rpe>,
    /// Whether the estimate's mirror image fits far better, as when only one of the two is left-handed.
    pub looks_mirrored: bool,
}

impl TrajectoryScore {
    /// The alignment for a mesh. It fits orientations too, since a short path alone leaves the rotation loose.
    pub fn map_alignment(&self) -> Pose {
        fit(&self.pairs, SURFACE_LEVER_M)
    }
}

/// Scores poses in any order against true ones in time order. `None` if no stamps pair.
pub fn score_trajectory(estimate: &[StampedPose], truth: &[StampedPose]) -> Option<TrajectoryScore> {
    let pairs = pair(estimate, truth);
    let (truth_from_estimate, errors_m) = aligned_errors(&pairs)?;
    let ate_m = Statistics::of(errors_m.clone())?;
    let reflected: Vec<_> = pairs.iter().map(|pair| PosePair { estimate: mirrored(&pair.estimate), ..*pair }).collect();
    let mirrored_m = Statistics::of(aligned_errors(&reflected)?.1)?.rmse;
    let looks_mirrored = pairs.len() >= 10 && ate_m.rmse > 2.0 * mirrored_m + 0.001;
    Some(TrajectoryScore { rpe: rpe(&pairs), pairs, errors_m, ate_m, truth_from_estimate, looks_mirrored })
}

/// Pairs poses with true ones in time order: one to one, the closest stamps first.
pub fn pair(estimate: &[StampedPose], truth: &[StampedPose]) -> Vec<PosePair> {
    let mut candidates = Vec::new();
    for (e, pose) in estimate.iter().enumerate() {
        let next = truth.partition_point(|truth| truth.time_s < pose.time_s);
        let near = next.saturating_sub(MAX_CANDIDATES_EACH_SIDE)..truth.len().min(next + MAX_CANDIDATES_EACH_SIDE);
        let gaps = near.map(|t| ((truth[t].time_s - pose.time_s).abs(), e, t));
        candidates.extend(gaps.filter(|&(gap_s, ..)| gap_s < PAIRING_TOLERANCE_S));
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut estimate_taken, mut truth_taken) = (vec![false; estimate.len()], vec![false; truth.len()]);
    let mut pairs = Vec::new();
    for (_, e, t) in candidates {
        if !estimate_taken[e] && !truth_taken[t] {
            (estimate_taken[e], truth_taken[t]) = (true, true);
            let StampedPose { time_s, world_from_camera } = estimate[e];
            pairs.push(PosePair { time_s, estimate: world_from_camera, truth: truth[t].world_from_camera });
        }
    }
    pairs.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
    pairs
}

fn aligned_errors(pairs: &[PosePair]) -> Option<(Pose, Vec<f64>)> {
    pairs.first()?;
    let truth_from_estimate = fit(pairs, TIE_BREAKING_LEVER_M);
    let error_m = |pair: &PosePair| {
        ((truth_from_estimate * pair.estimate).translation.vector - pair.truth.translation.vector).norm()
    };
    Some((truth_from_estimate, pairs.iter().map(error_m).collect()))
}

/// The least-squares fit (Kabsch) of the cameras' positions, and of their axes drawn `lever_m` long.
fn fit(pairs: &[PosePair], lever_m: f64) -> Pose {
    let centre = |pose: fn(&PosePair) -> &Pose| {
        pairs.iter().map(|pair| pose(pair).translation.vector).sum::<Vector3<f64>>() / pairs.len() as f64
    };
    let (estimate_centre, truth_centre) = (centre(|pair| &pair.estimate), centre(|pair| &pair.truth));
    let term = |PosePair { estimate, truth, .. }: &PosePair| {
        (truth.translation.vector - truth_centre) * (estimate.translation.vector - estimate_centre).transpose()
            + (truth.rotation / estimate.rotation).to_rotation_matrix().matrix() * lever_m.powi(2)
    };
    let svd = pairs.iter().map(term).sum::<Matrix3<f64>>().try_svd(true, true, f64::EPSILON, 1000);
    let rotation = svd.and_then(|svd| svd.u.zip(svd.v_t)).map_or(Matrix3::identity(), |(u, v_t)| {
        u * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant().signum())) * v_t
    });
    let rotation = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation));
    Pose::from_parts((truth_centre - rotation * estimate_centre).into(), rotation)
}

fn rpe(pairs: &[PosePair]) -> Option<Rpe> {
    let drift = |from: &PosePair| {
        let to = pairs[nearest_in_time(pairs, |pair| pair.time_s, from.time_s + RPE_INTERVAL_S, RPE_TOLERANCE_S)?];
        let error = from.truth.inv_mul(&to.truth).inv_mul(&from.estimate.inv_mul(&to.estimate));
        Some((error.translation.vector.norm(), error.rotation.angle().to_degrees()))
    };
    let (translations_m, rotations_deg) = pairs.iter().filter_map(drift).unzip();
    Some(Rpe { translation_m: Statistics::of(translations_m)?, rotation_deg: Statistics::of(rotations_deg)? })
}
