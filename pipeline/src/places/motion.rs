//! Small rigid motions, as six numbers: a translation, then a rotation vector.

use crate::Pose;
use nalgebra::{Matrix6, Vector6};

pub fn to_pose(motion: &Vector6<f64>) -> Pose {
    Pose::new(motion.fixed_rows::<3>(0).into(), motion.fixed_rows::<3>(3).into())
}

pub fn from_pose(pose: &Pose) -> Vector6<f64> {
    Vector6::from_iterator(pose.translation.vector.iter().chain(&pose.rotation.scaled_axis()).copied())
}

/// Carries a small motion from the frame that `pose` maps from to the one that it maps to.
pub fn adjoint(pose: &Pose) -> Matrix6<f64> {
    let rotation = pose.rotation.to_rotation_matrix().into_inner();
    let mut adjoint = Matrix6::zeros();
    adjoint.fixed_view_mut::<3, 3>(0, 0).copy_from(&rotation);
    adjoint.fixed_view_mut::<3, 3>(3, 3).copy_from(&rotation);
    adjoint.fixed_view_mut::<3, 3>(0, 3).copy_from(&(pose.translation.vector.cross_matrix() * rotation));
    adjoint
}

/// About how far a point `lever_m` from the camera moves between two poses.
pub fn distance_m(from: &Pose, to: &Pose, lever_m: f64) -> f64 {
    let shift_m = (to.translation.vector - from.translation.vector).norm();
    // The chord stands in for the angle: it is as good up to a radian, and far cheaper.
    let chord = 2.0 * (from.rotation.inverse() * to.rotation).imag().norm();
    (shift_m.powi(2) + (chord * lever_m).powi(2)).sqrt()
}

/// The information on a pose that is uncertain by `sigma_m`, in position and in where it puts a point at `depth_m`.
pub fn information(sigma_m: f64, depth_m: f64) -> Matrix6<f64> {
    Matrix6::from_diagonal(
        &(Vector6::new(1.0, 1.0, 1.0, depth_m, depth_m, depth_m) / sigma_m).map(|scale| scale * scale),
    )
}

/// A cost near the present estimate of a relative pose: ½ εᵀ `hessian` ε + `gradient`ᵀ ε for a small motion ε before it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quadratic {
    pub hessian: Matrix6<f64>,
    pub gradient: Vector6<f64>,
}

impl Quadratic {
    /// The cost of the same measurement, if it is at best wrong by `sigma_m` however well two views at `depth_m` fit.
    pub fn humbled(&self, sigma_m: f64, depth_m: f64) -> Self {
        let ceiling = information(sigma_m.max(1e-6), depth_m);
        let share = ceiling * (self.hessian + ceiling).try_inverse().unwrap_or_default();
        Self { hessian: (share * self.hessian).symmetric_part(), gradient: share * self.gradient }
    }

    /// How far its minimum is.
    pub fn misfit_m(&self, depth_m: f64) -> Option<f64> {
        Some(distance_m(&to_pose(&self.hessian.cholesky()?.solve(&self.gradient)), &Pose::identity(), depth_m))
    }
}
