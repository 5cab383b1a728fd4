//! Camera paths.

use depthloom_pipeline::Pose;
use nalgebra::{SVector, UnitQuaternion, Vector3};
use std::f64::consts::TAU;

/// x, y and z in metres, then heading (anticlockwise from +x), pitch (up) and roll in degrees.
pub(super) type Stance = SVector<f64, 6>;

/// A time in seconds, then a stance without its roll.
pub(super) type Waypoint = [f64; 6];

/// A smooth curve through waypoints that starts and ends at rest.
pub(super) fn through(waypoints: &[Waypoint], time_s: f64) -> Stance {
    let last = waypoints.len() - 1;
    let time = |index: usize| waypoints[index][0];
    let stance = |index: usize| Stance::from_iterator(waypoints[index][1..].iter().copied().chain([0.0]));
    let rate = |index: usize| match index {
        _ if index == 0 || index == last => Stance::zeros(),
        _ => (stance(index + 1) - stance(index - 1)) / (time(index + 1) - time(index - 1)),
    };
    let to = waypoints.partition_point(|waypoint| waypoint[0] <= time_s).clamp(1, last);
    let (from, span_s) = (to - 1, time(to) - time(to - 1));
    let t = ((time_s - time(from)) / span_s).clamp(0.0, 1.0);
    stance(from).lerp(&stance(to), t * t * (3.0 - 2.0 * t))
        + (rate(from) * (1.0 - t) - rate(to) * t) * t * (1.0 - t) * span_s
}

/// A swing of each coordinate at its own frequency.
pub(super) fn swing(amplitudes: [f64; 6], frequencies_hz: [f64; 6], time_s: f64) -> Stance {
    Stance::from_fn(|axis, _| amplitudes[axis] * (TAU * frequencies_hz[axis] * time_s).sin())
}

/// The pose of a camera held by hand at a stance: it sways slowly and trembles a little.
pub(super) fn hand_held(stance: Stance, time_s: f64) -> Pose {
    let sway = swing([0.008, 0.008, 0.01, 0.5, 0.6, 1.2], [0.43, 0.59, 0.83, 0.53, 0.71, 0.23], time_s);
    let tremor = swing([6e-4, 6e-4, 8e-4, 0.06, 0.07, 0.05], [2.3, 2.9, 1.9, 3.1, 2.6, 3.7], time_s);
    let [x, y, z, heading, pitch, roll] = (stance + sway + tremor).into();
    let turn = |axis, degrees: f64| UnitQuaternion::from_axis_angle(&axis, degrees.to_radians());
    let rotation =
        turn(Vector3::z_axis(), heading - 90.0) * turn(Vector3::x_axis(), pitch - 90.0) * turn(Vector3::z_axis(), roll);
    Pose::from_parts(Vector3::new(x, y, z).into(), rotation)
}
