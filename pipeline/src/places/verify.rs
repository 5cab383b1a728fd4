//! Deciding whether two aligned places really show the same surface.

use super::align::{Exposure, Transfer, align};
use super::graph::{LEVER_M, SETTLED_WIDTH_M};
use super::motion;
use super::place::{Detail, Place};
use crate::Pose;
use nalgebra::{Matrix6, Vector3, Vector6};

/// How two places compare, point by point.
#[derive(Debug, Clone, Copy)]
pub struct Agreement {
    /// The share of their surface that coincides.
    pub shared: f32,
    /// The surface that one has where the other sees free space, as a share of what could be compared.
    pub contradicted: f32,
    /// The correlation of brightness on the shared surface, if it has a pattern.
    pub correlation: Option<f32>,
}

impl Agreement {
    pub fn measure(older: &Place, newer: &Place, older_from_newer: &Pose) -> Self {
        let (mut total, mut shared, mut contradicted) = (0, 0, 0);
        let mut lumas = Vec::new();
        for transfer in Transfer::both_ways(older, newer, older_from_newer) {
            let (source, target) = (transfer.source.level(Detail::Medium), transfer.target.level(Detail::Medium));
            let tolerance_m = |from_m: f32, to_m: f32| 2.0 * transfer.sigma_m(from_m, to_m) + 0.004 * to_m;
            total += source.surfels.len();
            for surfel in &source.surfels {
                let point_m = transfer.carry(&surfel.position_m);
                let Some(seen) = target.look(&point_m) else { continue };
                let facing = -(transfer.rotation * surfel.normal).dot(&point_m) / point_m.z;
                let gap =
                    (seen.depth_m.value - point_m.z) * facing.max(0.3) / tolerance_m(surfel.position_m.z, point_m.z);
                shared += usize::from(gap.abs() <= 1.0 && facing > 0.0);
                contradicted += usize::from(gap > 1.5);
            }
            lumas.extend(source.marks.iter().filter_map(|mark| {
                let point_m = transfer.carry(&mark.position_m);
                let seen = target.look(&point_m)?;
                let pair =
                    if transfer.from_older { (mark.luma, seen.luma?.value) } else { (seen.luma?.value, mark.luma) };
                ((seen.depth_m.value - point_m.z).abs() < 2.0 * tolerance_m(mark.position_m.z, point_m.z))
                    .then_some(pair)
            }));
        }
        let patterned = older.has_colour() && newer.has_colour() && lumas.len() >= 40;
        Self {
            shared: shared as f32 / total.max(200) as f32,
            contradicted: contradicted as f32 / (shared + contradicted).max(1) as f32,
            correlation: patterned.then(|| Exposure::fit(lumas.into_iter()).correlation),
        }
    }

    /// Enough for two views that tracking has already put together.
    pub fn is_plausible(&self) -> bool {
        self.shared > 0.15 && self.contradicted < 0.15
    }

    /// Enough to believe in a pose that nothing else vouches for. Depth alone must agree better than depth and colour.
    pub fn is_convincing(&self) -> bool {
        match self.correlation {
            Some(correlation) => correlation > 0.8 && self.shared > 0.25 && self.contradicted < 0.05,
            None => self.shared > 0.5 && self.contradicted < 0.005,
        }
    }

    /// Higher is better.
    pub fn score(&self) -> f32 {
        self.shared * (1.0 - 10.0 * self.contradicted) * self.correlation.unwrap_or(1.0)
    }
}

/// A pose between two places that has been checked.
#[derive(Debug, Clone, Copy)]
pub struct Verified {
    pub older_from_newer: Pose,
    pub information: Matrix6<f64>,
    pub agreement: Agreement,
}

fn settle(older: &Place, newer: &Place, guess: Pose, details: &[Detail]) -> Option<(Pose, Matrix6<f64>)> {
    details.iter().try_fold((guess, Matrix6::zeros()), |(pose, _), &detail| align(older, newer, pose, detail))
}

/// Aligns two places from the pose that tracking gave them. A result far from that needs proof: flat views can slide.
pub fn confirm(older: &Place, newer: &Place, tracked: Pose) -> Option<Verified> {
    let (older_from_newer, information) = settle(older, newer, tracked, &[Detail::Medium, Detail::Fine])?;
    let agreement = Agreement::measure(older, newer, &older_from_newer);
    let is_near = motion::distance_m(&tracked, &older_from_newer, LEVER_M) < SETTLED_WIDTH_M;
    match is_near && agreement.is_plausible() {
        true => Some(Verified { older_from_newer, information, agreement }),
        false => prove(older, newer, tracked),
    }
}

/// Aligns two places from a rough guess, and accepts only a convincing result that the views fix in every direction.
pub fn prove(older: &Place, newer: &Place, guess: Pose) -> Option<Verified> {
    let (rough, _) = settle(older, newer, guess, &[Detail::Coarse, Detail::Medium])?;
    Agreement::measure(older, newer, &rough).is_plausible().then_some(())?;
    let (older_from_newer, information) = align(older, newer, rough, Detail::Fine)?;
    let agreement = Agreement::measure(older, newer, &older_from_newer);
    let verified = Verified { older_from_newer, information, agreement };
    let is_proved = agreement.is_convincing() && is_rigid(older, newer, &verified);
    log::debug!("{agreement:.3?}: {}", if is_proved { "accepted" } else { "refused" });
    is_proved.then_some(verified)
}

/// Whether alignment comes back after a push along its weakest direction. Noisy normals make the Hessian alone too hopeful.
fn is_rigid(older: &Place, newer: &Place, verified: &Verified) -> bool {
    let depth_m = older.depth_m;
    let about_surface = motion::adjoint(&Pose::from(Vector3::z() * depth_m));
    let basis = about_surface * Matrix6::from_diagonal(&Vector6::new(depth_m, depth_m, depth_m, 2.0, 2.0, 2.0));
    let Some(eigen) = (basis.transpose() * verified.information * basis).try_symmetric_eigen(1e-9, 200) else {
        return false;
    };
    let push = basis * eigen.eigenvectors.column(eigen.eigenvalues.imin()) * 0.02;
    [push, -push].iter().all(|push| {
        let pushed = motion::to_pose(push) * verified.older_from_newer;
        settle(older, newer, pushed, &[Detail::Coarse, Detail::Medium])
            .is_some_and(|(back, _)| motion::distance_m(&back, &verified.older_from_newer, depth_m) < 0.008 * depth_m)
    })
}
