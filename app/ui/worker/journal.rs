//! What the reports add up to.

use depthloom_datasets::metrics;
use depthloom_pipeline::{Pose, Report, StampedPose, Status};
use nalgebra::Point3;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// The frames that the plots and the timing table cover.
const RECENT_FRAMES: usize = 300;
/// The time over which the following viewpoint evens out the hand's shake.
const STEADYING_S: f64 = 0.25;

/// The latest reports, and counts over all of them.
#[derive(Default, Clone)]
pub struct Summary {
    pub recent: Vec<Report>,
    /// The frames of each [`Status`].
    pub counts: [usize; 3],
}

/// Where the camera has been.
#[derive(Default)]
pub struct Course {
    pub estimate: Vec<Pose>,
    /// The true positions of the same frames, in the map's world frame.
    pub truth_m: Vec<Point3<f64>>,
    pub ate_m: Option<f64>,
}

#[derive(Default)]
pub struct Journal {
    /// The camera's pose, steadied.
    pub followed: Pose,
    counts: [usize; 3],
    course: Arc<Course>,
    course_revision: Option<u64>,
    course_due: Option<Instant>,
}

impl Journal {
    pub fn summary(&mut self, reports: &[Report]) -> Summary {
        for (index, report) in reports.iter().enumerate().skip(self.counts.iter().sum()) {
            self.counts[report.status as usize] += 1;
            let elapsed_s = index.checked_sub(1).map_or(f64::INFINITY, |last| report.time_s - reports[last].time_s);
            if report.status != Status::Lost {
                let share = 1.0 - (-elapsed_s.abs() / STEADYING_S).exp();
                let camera = report.world_from_camera;
                self.followed = self.followed.try_lerp_slerp(&camera, share, 1e-9).unwrap_or(camera);
            }
        }
        Summary { recent: reports[reports.len().saturating_sub(RECENT_FRAMES)..].to_vec(), counts: self.counts }
    }

    /// The course at `revision`. While `hurried`, a long one is renewed only as often as takes a twentieth of the time.
    pub fn course(
        &mut self,
        revision: u64,
        hurried: bool,
        trajectory: impl FnOnce() -> Vec<StampedPose>,
        truth: Option<&[StampedPose]>,
    ) -> Arc<Course> {
        let start = Instant::now();
        if self.course_revision != Some(revision) && !(hurried && self.course_due.is_some_and(|due| start < due)) {
            self.course = Arc::new(Course::of(&trajectory(), truth));
            self.course_revision = Some(revision);
            self.course_due = Some(start + (start.elapsed() * 20).min(Duration::from_secs(2)));
        }
        self.course.clone()
    }
}

impl Course {
    fn of(trajectory: &[StampedPose], truth: Option<&[StampedPose]>) -> Self {
        let estimate = trajectory.iter().map(|pose| pose.world_from_camera).collect();
        let Some(score) = truth.and_then(|truth| metrics::score_trajectory(trajectory, truth)) else {
            return Self { estimate, ..Self::default() };
        };
        let world_from_truth = score.map_alignment().inverse();
        let truth_m = score.pairs.iter().map(|pair| world_from_truth * pair.truth * Point3::origin()).collect();
        Self { estimate, truth_m, ate_m: Some(score.ate_m.rmse) }
    }
}
