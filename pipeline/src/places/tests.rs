//! The parts of the back end that need no images. Whole scans are tested on the built-in scenes, in the datasets crate.

use super::graph::{Adjacency, optimise};
use super::matching::{Query, consensus};
use super::trajectory::Trajectory;
use super::{Corner, Link, LinkKind, motion};
use crate::{DepthNoise, Pose, StampedPose};
use approx::assert_abs_diff_eq;
use nalgebra::{Matrix6, Point3, Vector3, Vector6};
use std::f64::consts::TAU;

fn link(older: usize, newer: usize, kind: LinkKind, older_from_newer: Pose) -> Link {
    Link { older, newer, kind, older_from_newer, information: Matrix6::identity() * 1e6 }
}

/// True poses round a circle; those that tracking gives when each step errs alike; and the links between them.
fn drifting_lap(count: usize) -> (Vec<Pose>, Vec<Pose>, Vec<Link>) {
    let step = Pose::new(Vector3::new(0.3, 0.0, 0.0), Vector3::y() * TAU / count as f64);
    let tracked = step * Pose::new(Vector3::new(0.0, 0.01, 0.0), Vector3::y() * 0.0001);
    let chain = |step: Pose| std::iter::successors(Some(Pose::identity()), move |pose| Some(pose * step)).take(count);
    let information = motion::information(0.01, 100.0);
    let links = (1..count).map(|newer| Link { information, ..link(newer - 1, newer, LinkKind::Overlap, tracked) });
    (chain(step).collect(), chain(tracked).collect(), links.collect())
}

fn worst_m(poses: &[Pose], truth: &[Pose]) -> f64 {
    poses.iter().zip(truth).map(|(pose, truth)| motion::distance_m(pose, truth, 1.0)).fold(0.0, f64::max)
}

#[test]
fn the_adjoint_agrees_with_finite_differences() {
    let pose = Pose::new(Vector3::new(0.4, -1.0, 2.0), Vector3::new(0.7, 0.2, -1.1));
    for axis in 0..6 {
        let small = Vector6::ith(axis, 1e-6);
        let carried = motion::from_pose(&(pose * motion::to_pose(&small) * pose.inverse()));
        assert_abs_diff_eq!(carried, motion::adjoint(&pose) * small, epsilon = 1e-11);
    }
}

#[test]
fn a_loop_spreads_the_drift_and_a_link_that_contradicts_others_is_dropped() {
    let (truth, mut poses, mut links) = drifting_lap(40);
    let measured = |older: usize, newer: usize| link(older, newer, LinkKind::Loop, truth[older].inv_mul(&truth[newer]));
    links.extend([measured(0, 39), measured(1, 39), measured(0, 38)]);
    links.push(Link { older: 3, ..measured(1, 38) });
    assert!(worst_m(&poses, &truth) > 0.35);
    assert_eq!(optimise(&mut poses, &links), [links.len() - 1]);
    assert!(worst_m(&poses, &truth) < 0.02, "{}", worst_m(&poses, &truth));
    assert_eq!(poses[0], Pose::identity());
}

#[test]
fn one_loop_is_kept_against_a_stiff_chain_that_has_drifted() {
    let (truth, mut poses, mut links) = drifting_lap(20);
    let neighbours = (0..20).flat_map(|newer: usize| (newer.saturating_sub(3)..newer).map(move |older| (older, newer)));
    links.extend(
        neighbours.map(|(older, newer)| link(older, newer, LinkKind::Overlap, poses[older].inv_mul(&poses[newer]))),
    );
    links.push(link(0, 19, LinkKind::Loop, truth[19]));
    assert!(worst_m(&poses, &truth) > 0.15);
    assert!(optimise(&mut poses, &links).is_empty());
    assert!(motion::distance_m(&poses[19], &truth[19], 1.0) < 0.01);
}

#[test]
fn a_loop_shortens_the_way() {
    let (truth, _, mut links) = drifting_lap(40);
    let way_m = |links: &[Link], limit_m| Adjacency::of(links).ways_m(0, 40, limit_m)[38];
    assert!(way_m(&links, 100.0) > 38.0 * 0.3 && way_m(&links, 2.0).is_infinite());
    links.push(link(0, 39, LinkKind::Loop, truth[39]));
    assert!(way_m(&links, 2.0) < 0.7);
}

#[test]
fn corrections_blend_between_keyframes_but_not_across_lost_frames() {
    let mut trajectory = Trajectory::default();
    for (frame, keyframe) in [(0, 0), (1, 0), (2, 0), (3, 1), (4, 1), (5, 1), (9, 0)] {
        trajectory.push(frame, StampedPose { time_s: frame as f64, world_from_camera: Pose::identity() }, keyframe);
    }
    trajectory.correct(&[Pose::identity(), Pose::translation(0.003, 0.0, 0.0)]);
    let shifts_mm: Vec<_> = trajectory.poses().map(|pose| pose.world_from_camera.translation.x * 1e3).collect();
    assert_abs_diff_eq!(shifts_mm[..], [0.0, 0.0, 1.0, 2.0, 3.0, 3.0, 0.0], epsilon = 1e-9);
}

#[test]
fn corners_give_the_pose_when_half_of_their_matches_are_wrong() {
    let scatter = |seed: u32| (0..3).fold(seed + 1, |bits, _| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b9));
    let position =
        |index: u32| Point3::from([0, 1, 2].map(|axis| (scatter(3 * index + axis) >> 22) as f32 / 1e3 + 0.5));
    let corner = |index: u32, position: Point3<f32>, noise: u32| Corner {
        position_m: position.into(),
        response: 1.0,
        descriptor: std::array::from_fn(|word| scatter(1000 + 8 * index + word as u32) ^ noise),
    };
    let stored_from_query = Pose::new(Vector3::new(0.3, -0.1, 0.2), Vector3::new(0.1, 0.4, -0.6));
    let query: Vec<_> = (0..60).map(|index| corner(index, position(index), 0)).collect();
    let stored = |wrong_every: u32| -> Vec<_> {
        let place = |index| {
            if index % wrong_every == 0 { position(index + 100) } else { stored_from_query.cast() * position(index) }
        };
        (0..60).rev().map(|index| corner(index, place(index), 0b11111)).collect()
    };
    let find = |stored: &[Corner]| consensus(&Query::new(&query).matches(stored), &DepthNoise::KINECT);
    assert!(motion::distance_m(&find(&stored(2)).unwrap(), &stored_from_query, 1.0) < 1e-4);
    assert_eq!(find(&stored(1)), None);
}
