//! The viewpoint of the 3D view, and how the pointer and keys move it.

use depthloom_pipeline::{Lens, Pose};
use nalgebra::{Matrix3, Point3, Translation3, Unit, UnitQuaternion, Vector3};

/// The tangent of half the vertical field of view, which is 48°.
const HALF_HEIGHT: f64 = 0.445;
/// How near the view may come to straight up or down, where orbiting would flip it.
const POLE_MARGIN_RAD: f64 = 0.05;
const DISTANCES_M: (f64, f64) = (0.05, 200.0);

/// A viewpoint that turns about a point ahead of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Orbit {
    pub world_from_eye: Pose,
    /// From the eye to the point that it turns about.
    pub distance_m: f64,
    pub up: Unit<Vector3<f64>>,
}

/// The lens of a 3D view of this size.
pub fn lens([width, height]: [u32; 2]) -> Lens {
    let focal = f64::from(height) / (2.0 * HALF_HEIGHT);
    Lens::pinhole(width, height, [focal, focal, (f64::from(width) - 1.0) / 2.0, (f64::from(height) - 1.0) / 2.0])
}

/// Which way is up, given that people pitch and pan a camera but seldom roll it.
pub fn up_direction(cameras: &[Pose]) -> Unit<Vector3<f64>> {
    let (mut across, mut overhead) = (Matrix3::zeros(), -1e-6 * Vector3::y());
    for camera in cameras {
        let right = camera * Vector3::x();
        across += right * right.transpose() / cameras.len() as f64;
        overhead -= camera * Vector3::y();
    }
    // The cameras' mean up, less its parts along the directions in which their right-hand sides have pointed.
    let levelled = (Matrix3::identity() + 400.0 * across).try_inverse().unwrap_or_else(Matrix3::identity) * overhead;
    Unit::try_new(levelled, 0.0).unwrap_or(-Vector3::y_axis())
}

impl Orbit {
    /// Looks at a box from above and from the side that `self` is on, so that all of it shows.
    pub fn framing(&self, corners_m: &[Point3<f64>; 8], aspect: f64) -> Self {
        let centre = nalgebra::center(&corners_m[0], &corners_m[7]);
        let level = self.up.cross(&(self.world_from_eye * Vector3::x())).try_normalize(1e-6).unwrap_or(Vector3::z());
        let rotation = self.facing(level - 0.6 * *self.up);
        let distance_to_fit = |corner: &Point3<f64>| {
            let seen = rotation.inverse() * (corner - centre);
            (seen.x.abs() / aspect).max(seen.y.abs()) / HALF_HEIGHT - seen.z
        };
        self.around(centre, rotation, corners_m.iter().map(distance_to_fit).fold(0.0, f64::max))
    }

    /// Turns to the right and downwards.
    pub fn turned(&self, yaw_rad: f64, pitch_rad: f64) -> Self {
        let from_up_rad = self.forward().angle(&self.up);
        let limited_rad = (from_up_rad + pitch_rad).clamp(POLE_MARGIN_RAD, std::f64::consts::PI - POLE_MARGIN_RAD);
        let rotation = UnitQuaternion::from_axis_angle(&self.up, -yaw_rad)
            * self.facing(self.forward())
            * UnitQuaternion::from_axis_angle(&Vector3::x_axis(), from_up_rad - limited_rad);
        self.around(self.pivot(), rotation, self.distance_m)
    }

    /// Moves along the eye's own axes, in heights of the view at the pivot.
    pub fn moved(&self, heights: Vector3<f64>) -> Self {
        let step_m = Translation3::from(heights * 2.0 * HALF_HEIGHT * self.distance_m);
        Self { world_from_eye: self.world_from_eye * step_m, ..*self }
    }

    pub fn zoomed(&self, factor: f64) -> Self {
        self.around(self.pivot(), self.world_from_eye.rotation, self.distance_m / factor)
    }

    fn forward(&self) -> Vector3<f64> {
        self.world_from_eye * Vector3::z()
    }

    fn pivot(&self) -> Point3<f64> {
        self.world_from_eye * Point3::new(0.0, 0.0, self.distance_m)
    }

    fn facing(&self, direction: Vector3<f64>) -> UnitQuaternion<f64> {
        if direction.cross(&self.up).norm() < 1e-6 {
            return self.world_from_eye.rotation;
        }
        UnitQuaternion::face_towards(&direction, &-self.up.into_inner())
    }

    fn around(&self, pivot: Point3<f64>, rotation: UnitQuaternion<f64>, distance_m: f64) -> Self {
        let distance_m = distance_m.clamp(DISTANCES_M.0, DISTANCES_M.1);
        let eye = pivot - rotation * Vector3::z() * distance_m;
        Self { world_from_eye: Pose::from_parts(eye.into(), rotation), distance_m, up: self.up }
    }
}

/// A box's corners; bit `k` of the index chooses the side along axis `k`.
pub fn corners(bounds_m: [[f32; 3]; 2]) -> [Point3<f64>; 8] {
    std::array::from_fn(|corner| std::array::from_fn(|axis| f64::from(bounds_m[corner >> axis & 1][axis])).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start() -> Orbit {
        Orbit { world_from_eye: Pose::identity(), distance_m: 2.0, up: -Vector3::y_axis() }
    }

    #[test]
    fn turning_keeps_the_pivot_and_never_flips() {
        let turned = start().turned(0.3, 0.2);
        assert!(turned.forward().x > 0.0 && turned.forward().y > 0.0);
        let overturned = turned.turned(0.0, 10.0);
        assert!((overturned.pivot() - start().pivot()).norm() < 1e-9);
        assert!((overturned.world_from_eye * Vector3::y()).y > 0.0);
    }

    #[test]
    fn framing_shows_every_corner_from_above() {
        let corners = corners([[-4.0, -1.0, 0.0], [3.0, 1.5, 9.0]]);
        let framed = start().turned(1.0, -0.4).framing(&corners, 0.8);
        assert!(framed.forward().y > 0.0);
        for corner in corners {
            let seen = framed.world_from_eye.inverse() * corner;
            assert!((seen.x.abs() / 0.8).max(seen.y.abs()) <= HALF_HEIGHT * seen.z + 1e-9);
        }
    }

    #[test]
    fn up_is_found_although_the_camera_looks_down() {
        let looking_down = Pose::rotation(Vector3::x() * -0.6);
        let pan = (0..20).map(|step| Pose::rotation(Vector3::y() * 0.08 * f64::from(step)) * looking_down);
        assert!(up_direction(&pan.collect::<Vec<_>>()).angle(&-Vector3::y()) < 0.03);
    }
}
