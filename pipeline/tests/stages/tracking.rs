//! track, reduce, the solve and the check.

use super::rig::*;
use crate::{Calibration, ColourCamera, ColourImage, Frame, Lens, Outcome, Pose, Preset, Reason, Settings, Status};
use nalgebra::{Matrix4, Matrix6, Vector6};

/// The outcome of a pixel at the identity, with its point, and the raycast's point and normal.
pub fn associate(input: &Image<Surfel>, reference: &Image<Surfel>, u: i32, v: i32) -> Result<[Vector; 3], Outcome> {
    let surfel = input.get(u, v).unwrap();
    let (normal, point) = (surfel.normal.ok_or(Outcome::NoInput)?, surfel.depth_m * ray(&input.lens, u, v));
    let [u, v] = project(&reference.lens, &point).map(|at| at.round() as i32);
    let seen = reference.get(u, v).ok_or(Outcome::OutsideImage)?;
    let (seen_normal, seen_point) =
        (seen.normal.ok_or(Outcome::NoReference)?, seen.depth_m * ray(&reference.lens, u, v));
    if (seen_point - point).norm() > 0.1 {
        return Err(Outcome::TooFar);
    }
    if normal.dot(&seen_normal) < 0.8 { Err(Outcome::WrongNormal) } else { Ok([point, seen_point, seen_normal]) }
}

/// The matrix exponential of (linear, angular).
fn exponential(twist: Vector6<f64>) -> Matrix4<f64> {
    let mut generator = Matrix4::zeros();
    generator.fixed_view_mut::<3, 3>(0, 0).copy_from(&twist.fixed_rows::<3>(3).into_owned().cross_matrix());
    generator.fixed_view_mut::<3, 1>(0, 3).copy_from(&twist.fixed_rows::<3>(0));
    generator.exp()
}

/// A rig that has run one textbook iteration on a second frame, and its report.
pub fn one_iteration() -> (Rig, crate::Report) {
    let mut rig = Rig::plain(&Settings { iterations_full: 1, iterations_half: 0, iterations_quarter: 0, ..textbook() });
    rig.track(&spoil(frame(&LENS, 0, &Pose::identity(), hit_corner)));
    let report = rig.track(&spoil(frame(&LENS, 1, &pose([0.01, -0.005, 0.008], [0.004, 0.012, -0.01]), hit_corner)));
    (rig, report)
}

#[test]
fn an_iteration_is_a_gauss_newton_step_with_finite_difference_jacobians() {
    let (rig, report) = one_iteration();
    let (input, reference) = (rig.surfels("surface", LENS, [0, 0]), rig.surfels("reference", LENS, [0, 0]));
    let nudges: [_; 6] = std::array::from_fn(|axis| [1e-6, -1e-6].map(|size| exponential(Vector6::ith(axis, size))));

    let (mut hessian, mut gradient, mut squared_error, mut outcomes) =
        (Matrix6::zeros(), Vector6::zeros(), 0.0, [0; 6]);
    for (u, v) in pixels(&LENS) {
        let pair = associate(&input, &reference, u, v);
        outcomes[pair.err().unwrap_or(Outcome::Matched) as usize] += 1;
        let Ok([point, seen_point, normal]) = pair else { continue };
        let residual = |motion: &Matrix4<f64>| normal.dot(&(seen_point - (motion * point.push(1.0)).xyz()));
        let jacobian = Vector6::from_fn(|axis, _| (residual(&nudges[axis][1]) - residual(&nudges[axis][0])) / 2e-6);
        hessian += jacobian * jacobian.transpose();
        gradient += jacobian * residual(&Matrix4::identity());
        squared_error += residual(&Matrix4::identity()).powi(2);
    }
    assert_eq!(report.outcomes, outcomes);
    assert_eq!(outcomes.iter().filter(|count| **count > 0).count(), 5, "all but `outside` should occur: {outcomes:?}");
    approx::assert_relative_eq!(
        f64::from(report.residual_m),
        (squared_error / f64::from(outcomes[0])).sqrt(),
        max_relative = 1e-4
    );
    let step = exponential(hessian.cholesky().unwrap().solve(&gradient));
    approx::assert_abs_diff_eq!(report.world_from_camera.to_matrix(), step, epsilon = 5e-6);
}

fn assert_near(found: &Pose, expected: &Pose, tolerance: f64) {
    let error = found.inv_mul(expected);
    assert!(
        error.translation.vector.norm() < tolerance && error.rotation.angle() < tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn a_lost_frame_keeps_the_pose_and_the_map_and_tracking_resumes() {
    for settings in [textbook(), Preset::Fast.settings()] {
        let mut rig = Rig::plain(&settings);
        let blank = Frame { time_s: 0.0, depth: vec![0; LENS.pixels()], colour: None };
        assert_eq!(rig.track(&blank).reason, Some(Reason::NoDepth));
        assert_eq!(rig.track(&frame(&LENS, 1, &Pose::identity(), hit_corner)).status, Status::Good);
        let voxels = rig.voxels();

        let elsewhere = rig.track(&frame(&LENS, 2, &Pose::identity(), |_, _| 0.6));
        assert_eq!((elsewhere.status, elsewhere.fused), (Status::Lost, false));
        assert_near(&elsewhere.world_from_camera, &Pose::identity(), 1e-6);
        assert!(rig.voxels() == voxels);

        let moved = pose([0.02, 0.01, -0.02], [0.02, -0.02, 0.01]);
        let report = rig.track(&frame(&LENS, 3, &moved, hit_corner));
        assert_eq!(report.status, Status::Good);
        assert_near(&report.world_from_camera, &moved, 0.004);
    }
}

fn hit_wall(origin: &Vector, direction: &Vector) -> f64 {
    (1.0 - origin.z) / direction.z
}

#[test]
fn a_bare_wall_is_poor_holds_the_prior_and_spares_established_surface() {
    let mut rig = Rig::plain(&Preset::Fast.settings());
    rig.track(&spoil(frame(&LENS, 0, &Pose::identity(), hit_wall)));
    let before = rig.voxels();
    let report = rig.track(&frame(&LENS, 1, &pose([0.03, 0.0, 0.01], [0.0, 0.05, 0.0]), hit_wall));
    assert_eq!((report.status, report.reason), (Status::Poor, Some(Reason::WeakGeometry)));
    // The slide cannot be seen; the approach and the turn can.
    assert_near(&report.world_from_camera, &pose([0.0, 0.0, 0.01], [0.0, 0.05, 0.0]), 0.002);
    let after = rig.voxels();
    assert!(before.iter().all(|(position, voxel)| voxel.weight == 0.0 || after[position] == *voxel));
    assert!(after.values().any(|voxel| voxel.weight < 0.0), "the newly seen wall should be added provisionally");
}

#[test]
fn colour_from_its_own_lens_pose_time_and_exposure_fixes_a_slide_along_a_wall() {
    let lens = Lens::pinhole(161, 121, [125.0, 126.0, 78.0, 61.0]);
    let colour_from_depth = pose([0.03, 0.0, 0.0], [0.0, 0.01, 0.0]);
    let calibration = Calibration {
        colour: Some(ColourCamera { colour_from_depth, ..ColourCamera::registered(lens) }),
        ..Calibration::new(LENS, UNITS_PER_M)
    };
    let path = |frames: f64| {
        let moved = (frames - 1.0).max(0.0);
        pose([0.008 * moved, -0.004 * moved, 0.0], [0.0, 0.0, 0.005 * moved])
    };
    let mut rig = Rig::new(&calibration, &Settings::default());
    for index in 0..12 {
        let colour_at = index as f64 - 0.3;
        let world_from_colour = path(colour_at) * colour_from_depth.inverse();
        let exposure = if index < 6 { 1.0 } else { 1.25 };
        let grey = |(u, v)| {
            let direction = world_from_colour.rotation * ray(&lens, u, v);
            let point = world_from_colour.translation.vector
                + direction * hit_wall(&world_from_colour.translation.vector, &direction);
            [(exposure * (100.0 + 40.0 * (point.x * 30.0).sin() + 40.0 * (point.y * 23.0 + point.x * 7.0).sin())) as u8;
                3]
        };
        let colour = Some(ColourImage { time_s: colour_at / 30.0, bytes: pixels(&lens).flat_map(grey).collect() });
        let report = rig.track(&Frame { colour, ..frame(&LENS, index, &path(index as f64), hit_wall) });
        assert_eq!(report.status, Status::Good, "frame {index}");
        assert_near(&report.world_from_camera, &path(index as f64), 0.002);
    }
}
