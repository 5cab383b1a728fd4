//! Trajectory files, their scores and the lookup of known poses.

use crate::support::*;
use approx::assert_abs_diff_eq;
use depthloom_datasets::{
    metrics::{pair, score_trajectory},
    trajectory::{self, KnownPoses},
};
use depthloom_pipeline::{Pose, StampedPose};

fn changed(poses: &[StampedPose], change: impl Fn(usize, &Pose) -> Pose) -> Vec<StampedPose> {
    let each = |(n, pose): (usize, &StampedPose)| StampedPose {
        world_from_camera: change(n, &pose.world_from_camera),
        ..*pose
    };
    poses.iter().enumerate().map(each).collect()
}

fn at_times(times_s: &[f64]) -> Vec<StampedPose> {
    times_s
        .iter()
        .map(|&time_s| StampedPose { time_s, world_from_camera: Pose::translation(time_s, 0.0, 0.0) })
        .collect()
}

#[test]
fn written_trajectories_read_back() {
    let (folder, poses) = (Folder::new(), helix(40));
    for (name, format) in [("poses.txt", "tum"), ("poses.log", "log")] {
        trajectory::write(&folder.path(name), &poses).unwrap();
        let read = trajectory::read(&folder.path(name)).unwrap();
        assert_eq!((read.format, read.poses.len()), (format, poses.len()));
        for (read, written) in read.poses.iter().zip(&poses) {
            assert_abs_diff_eq!(read.time_s, written.time_s, epsilon = 1e-6);
            assert_abs_diff_eq!(read.world_from_camera, written.world_from_camera, epsilon = 1e-7);
        }
    }
    // Whole seconds must not pass for ICL-NUIM's frame numbers.
    let whole = at_times(&Vec::from_iter((0..40).map(f64::from)));
    trajectory::write(&folder.path("whole.txt"), &whole).unwrap();
    assert_eq!(trajectory::read(&folder.path("whole.txt")).unwrap().poses, whole);
}

#[test]
fn stamps_pair_one_to_one_closest_first() {
    let pairs = pair(&at_times(&[1.012, 1.0, 2.0, 3.0]), &at_times(&[0.985, 1.011, 2.021, 2.99]));
    let stamps: Vec<_> = pairs.iter().map(|pair| (pair.time_s, pair.truth.translation.x)).collect();
    assert_eq!(stamps, [(1.0, 0.985), (1.012, 1.011), (3.0, 2.99)]);
    assert!(score_trajectory(&at_times(&[1.0]), &at_times(&[2.0])).is_none());
}

#[test]
fn the_score_ignores_the_frame_but_not_the_scale() {
    let (truth, offset) = (helix(120), pose([3.0, -1.0, 2.0], [0.3, 2.0, -1.0]));
    let score = score_trajectory(&changed(&truth, |_, pose| offset * pose), &truth).unwrap();
    assert!(score.ate_m.max < 1e-9 && score.rpe.unwrap().translation_m.max < 1e-9 && !score.looks_mirrored);
    assert_abs_diff_eq!(score.truth_from_estimate.to_matrix(), offset.inverse().to_matrix(), epsilon = 1e-9);

    // 10% too long over 0 to 2 m: the errors are 0.1 m at the ends and drift 0.1 m each second.
    let line = at_times(&[0.0, 1.0, 2.0]);
    let stretched = changed(&line, |n, _| offset * Pose::translation(1.1 * n as f64, 0.0, 0.0));
    let score = score_trajectory(&stretched, &line).unwrap();
    assert_abs_diff_eq!(score.errors_m[..], [0.1, 0.0, 0.1][..], epsilon = 1e-9);
    assert_abs_diff_eq!(score.ate_m.rmse, (0.02f64 / 3.0).sqrt(), epsilon = 1e-9);
    assert_abs_diff_eq!(score.rpe.unwrap().translation_m.rmse, 0.1, epsilon = 1e-9);
    assert_abs_diff_eq!(score.map_alignment().rotation.angle_to(&offset.inverse().rotation), 0.0, epsilon = 1e-6);
}

#[test]
fn a_mirrored_estimate_is_noticed() {
    let truth = helix(120);
    let noisy = changed(&truth, |n, pose| Pose::translation(0.01 * (n as f64).sin(), 0.0, 0.0) * pose);
    assert!(!score_trajectory(&noisy, &truth).unwrap().looks_mirrored);
    assert!(score_trajectory(&changed(&noisy, |_, pose| trajectory::mirrored(pose)), &truth).unwrap().looks_mirrored);
}

#[test]
fn known_poses_allow_for_late_stamps_and_gaps() {
    let folder = Folder::tum(VGA);
    folder.put("rgb.txt", "# freiburg1\n");
    let source = folder.open("").unwrap();
    trajectory::write(&folder.path("poses.txt"), &at_times(&[1.0, 1.05, 1.1, 2.0])).unwrap();
    let known = KnownPoses::read(&folder.path("poses.txt"), &source).unwrap();
    let x_at = |time_s| known.at(time_s).map(|pose| (pose.translation.x * 1e6).round() / 1e6);
    assert_eq!([1.06, 1.05, 1.13, 1.5, 0.9].map(x_at), [Some(1.04), Some(1.05), Some(1.1), None, None]);

    let millimetres = folder.put("mm.txt", "1.0 0 0 0 0 0 0 1\n1.1 30 0 0 0 0 0 1\n1.2 60 0 0 0 0 0 1");
    assert_fails(KnownPoses::read(&millimetres, &source), &["in metres"]);

    let y_of =
        |name| KnownPoses::read(&folder.put(name, "30 0 2 0 0 0 0 1"), &source).unwrap().at(1.0).unwrap().translation.y;
    assert_eq!(["numbered.txt", "room.gt.freiburg"].map(y_of), [2.0, -2.0]);
}
