//! Dense alignment of two places, on depth and brightness, in both directions at once.

use super::level::Mark;
use super::motion::{self, Quadratic};
use super::place::{Detail, Place};
use super::residuals::{Residual, likeness, robust_cost};
use crate::Pose;
use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};

/// Even where their errors look independent, this many points count as one measurement.
const SURFELS_PER_MEASUREMENT: f32 = 8.0;
const MARKS_PER_MEASUREMENT: f32 = 15.0;
/// The same for both, on the coarser levels and where there is only depth.
const ROUGH_POINTS_PER_MEASUREMENT: f32 = 400.0;
const LEAST_BRIGHTNESS_ERROR: f32 = 0.1;

/// Carries the points of one place into the other's camera frame.
pub struct Transfer<'a> {
    pub source: &'a Place,
    pub target: &'a Place,
    pub rotation: Matrix3<f32>,
    translation_m: Vector3<f32>,
    pub from_older: bool,
}

impl<'a> Transfer<'a> {
    pub fn both_ways(older: &'a Place, newer: &'a Place, older_from_newer: &Pose) -> [Self; 2] {
        let one_way = |source, target, pose: Pose, from_older| Self {
            source,
            target,
            rotation: pose.rotation.to_rotation_matrix().into_inner().cast(),
            translation_m: pose.translation.vector.cast(),
            from_older,
        };
        [one_way(newer, older, *older_from_newer, false), one_way(older, newer, older_from_newer.inverse(), true)]
    }

    #[inline(always)]
    pub fn carry(&self, position_m: &Vector3<f32>) -> Vector3<f32> {
        self.rotation * position_m + self.translation_m
    }

    /// The noise of the distance between a point as the source and as the target measure it.
    #[inline(always)]
    pub fn sigma_m(&self, source_depth_m: f32, target_depth_m: f32) -> f32 {
        let sigma_m = |place: &Place, depth_m| place.image.camera.noise.sigma_m(depth_m);
        0.7 * (sigma_m(self.source, source_depth_m) + sigma_m(self.target, target_depth_m)) + 1e-4
    }

    /// States a residual in the older place's frame, where moving the newer one is moving the older one back.
    #[inline(always)]
    fn residual(
        &self,
        error: f32,
        direction: Vector3<f32>,
        source_m: Vector3<f32>,
        target_m: Vector3<f32>,
    ) -> Residual {
        match self.from_older {
            true => Residual { error, direction: -self.rotation.tr_mul(&direction), position_m: source_m },
            false => Residual { error, direction, position_m: target_m },
        }
    }

    fn point_to_plane(&self, detail: Detail, residuals: &mut Vec<Residual>) {
        let target = self.target.level(detail);
        for surfel in &self.source.level(detail).surfels {
            let point_m = self.carry(&surfel.position_m);
            let Some(seen) = target.look(&point_m) else { continue };
            let normal = self.rotation * surfel.normal;
            let (gap_m, sigma_m) = (seen.depth_m.value - point_m.z, self.sigma_m(surfel.position_m.z, point_m.z));
            let facing = -normal.dot(&point_m) / point_m.z;
            let seen_normal = target.gradient(&seen.depth_m, &point_m) - Vector3::z();
            // Normals between neighbouring fine pixels are too noisy to judge by.
            let alike = detail == Detail::Fine || normal.dot(&seen_normal) > 0.6 * seen_normal.norm();
            if facing > 0.15 && alike && gap_m.abs() < reach(detail) * point_m.z + 3.0 * sigma_m {
                residuals.push(self.residual(facing * gap_m / sigma_m, normal / sigma_m, surfel.position_m, point_m));
            }
        }
    }

    fn brightness(&self, marks: &[Mark], detail: Detail, residuals: &mut Vec<Residual>) {
        let target = self.target.level(detail);
        let visible = marks.iter().filter_map(|mark| {
            let point_m = self.carry(&mark.position_m);
            let seen = target.look(&point_m)?;
            let gate_m = reach(detail) * point_m.z + 3.0 * self.sigma_m(mark.position_m.z, point_m.z);
            ((seen.depth_m.value - point_m.z).abs() < gate_m).then_some((mark, point_m, seen.luma?))
        });
        let visible: Vec<_> = visible.collect();
        let exposure = Exposure::fit(visible.iter().map(|(mark, _, seen)| (mark.luma, seen.value)));
        residuals.extend(visible.iter().map(|(mark, point_m, seen)| {
            let weight = (2.0 + 0.25 * mark.gradient).recip();
            let error = seen.value - (exposure.gain * mark.luma + exposure.offset);
            self.residual(error * weight, target.gradient(seen, point_m) * weight, mark.position_m, *point_m)
        }));
    }
}

/// How far apart two points may be and still be paired, as a share of their depth.
fn reach(detail: Detail) -> f32 {
    [0.015, 0.05, 0.25][detail as usize]
}

/// The change of exposure that gives one image's brightness the mean and spread of another's.
pub struct Exposure {
    gain: f32,
    offset: f32,
    /// From -1 to 1.
    pub correlation: f32,
}

impl Exposure {
    pub fn fit(pairs: impl Iterator<Item = (f32, f32)>) -> Self {
        let sums = pairs.fold(Vector6::<f64>::zeros(), |sums, (from, to)| {
            sums + Vector6::new(1.0, from, to, from * from, to * to, from * to).cast()
        });
        let [_, from, to, from_square, to_square, product] = (sums / sums[0].max(1.0)).into();
        let [from_spread, to_spread] = [from_square - from * from, to_square - to * to].map(|v| v.max(1.0).sqrt());
        let gain = to_spread / from_spread;
        let correlation = ((product - from * to) / (from_spread * to_spread)) as f32;
        Self { gain: gain as f32, offset: (to - gain * from) as f32, correlation }
    }
}

/// The cost of two places' disagreement, near `older_from_newer`.
pub fn linearise(older: &Place, newer: &Place, older_from_newer: &Pose, detail: Detail) -> Quadratic {
    let transfers = Transfer::both_ways(older, newer, older_from_newer);
    let mut residuals = Vec::with_capacity(2 * newer.level(detail).surfels.len());
    transfers.iter().for_each(|transfer| transfer.point_to_plane(detail, &mut residuals));
    let have_colour = older.has_colour() && newer.has_colour();
    // A real sensor bends what it sees, differently from each viewpoint. Where that shows, brightness is the better guide.
    let [surfels, marks] = match detail {
        Detail::Fine if have_colour => [SURFELS_PER_MEASUREMENT * likeness(&residuals).powi(2), MARKS_PER_MEASUREMENT],
        _ => [ROUGH_POINTS_PER_MEASUREMENT; 2],
    };
    let mut cost = robust_cost(&residuals, [0.02, 0.3, 1.0][detail as usize], surfels);
    if have_colour {
        residuals.clear();
        transfers
            .iter()
            .for_each(|transfer| transfer.brightness(&transfer.source.level(detail).marks, detail, &mut residuals));
        let brightness = robust_cost(&residuals, LEAST_BRIGHTNESS_ERROR, marks);
        cost.hessian += brightness.hessian;
        cost.gradient += brightness.gradient;
    }
    cost
}

/// The cost of the disagreement between a keyframe and the marks of one of its own frames, near `keyframe_from_marks`.
pub fn brightness_cost(keyframe: &Place, marks: &[Mark], keyframe_from_marks: &Pose) -> Quadratic {
    let [transfer, _] = Transfer::both_ways(keyframe, keyframe, keyframe_from_marks);
    let mut residuals = Vec::with_capacity(marks.len());
    transfer.brightness(marks, Detail::Fine, &mut residuals);
    robust_cost(&residuals, LEAST_BRIGHTNESS_ERROR, 1.0)
}

/// Improves `older_from_newer` at one level of detail. Returns it with its information, unless the places part.
pub fn align(older: &Place, newer: &Place, mut older_from_newer: Pose, detail: Detail) -> Option<(Pose, Matrix6<f64>)> {
    let (iterations, settled) = [(3, 1e-4), (5, 4e-4), (16, 1e-3)][detail as usize];
    let mut information = Matrix6::zeros();
    for _ in 0..iterations {
        let cost = linearise(older, newer, &older_from_newer, detail);
        information = cost.hessian;
        // Damping keeps the guess along directions that the views leave free.
        let damped = cost.hessian + Matrix6::identity() * (1e-4 * cost.hessian.trace() / 6.0);
        let step = motion::to_pose(&-damped.cholesky()?.solve(&cost.gradient));
        older_from_newer = step * older_from_newer;
        if motion::distance_m(&step, &Pose::identity(), older.depth_m) < settled * older.depth_m {
            break;
        }
    }
    Some((older_from_newer, information))
}
