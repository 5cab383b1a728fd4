//! The poses of all tracked frames, each carried by a keyframe.

use crate::{Pose, StampedPose};

#[derive(Debug, Clone)]
struct Entry {
    frame: usize,
    time_s: f64,
    world_from_camera: Pose,
    keyframe: usize,
}

#[derive(Debug, Default)]
pub struct Trajectory(Vec<Entry>);

impl Trajectory {
    pub fn push(&mut self, frame: usize, pose: StampedPose, keyframe: usize) {
        self.0.push(Entry { frame, time_s: pose.time_s, world_from_camera: pose.world_from_camera, keyframe });
    }

    pub fn poses(&self) -> impl Iterator<Item = StampedPose> {
        self.0.iter().map(|entry| StampedPose { time_s: entry.time_s, world_from_camera: entry.world_from_camera })
    }

    pub fn nudge(&mut self, frame: usize, new_from_old: &Pose) {
        if let Ok(index) = self.0.binary_search_by_key(&frame, |entry| entry.frame) {
            self.0[index].world_from_camera = new_from_old * self.0[index].world_from_camera;
        }
    }

    /// Moves each frame with its keyframe, by that keyframe's `new_from_old` world frame.
    ///
    /// A keyframe is the mean of a run of frames, so its correction holds at the middle of the run. Between two
    /// middles the corrections are blended, which leaves no step; but not across lost frames, where the camera may jump.
    pub fn correct(&mut self, new_from_old: &[Pose]) {
        for stretch in self.0.chunk_by_mut(|a, b| a.frame + 1 == b.frame) {
            let runs = stretch.chunk_by(|a, b| a.keyframe == b.keyframe);
            let middles: Vec<_> = runs
                .map(|run| (run[0].frame as f64 + (run.len() - 1) as f64 / 2.0, new_from_old[run[0].keyframe]))
                .collect();
            for entry in stretch {
                let (frame, pose) = (entry.frame as f64, entry.world_from_camera);
                let next = middles.partition_point(|(middle, _)| *middle < frame);
                let (before, after) = (middles[next.saturating_sub(1)], middles[next.min(middles.len() - 1)]);
                let share = (frame - before.0) / (after.0 - before.0).max(1.0);
                entry.world_from_camera = (before.1 * pose).lerp_slerp(&(after.1 * pose), share.clamp(0.0, 1.0));
            }
        }
    }
}
