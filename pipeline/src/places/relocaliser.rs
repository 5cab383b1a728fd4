//! While tracking is lost: looking frames up among the keyframes, and offering the tracker what is found.

use super::place::Place;
use super::search::{Found, relocalise};
use super::store::{ImageTask, Store};
use super::tasks::{Clock, Task, Workers};
use crate::Pose;

/// After a search that found nothing, the next is this many frames later.
const RETRY_FRAMES: usize = 2;

pub enum Relocaliser {
    Idle {
        until_frame: usize,
    },
    Searching(Task<Option<Found>>),
    /// The tracker was given a guess for this frame, and its verdict has not come yet.
    Offered {
        frame: usize,
        keyframe: usize,
    },
}

impl Relocaliser {
    pub const IDLE: Self = Self::Idle { until_frame: 0 };

    pub fn wants_view(&self, frame: usize) -> bool {
        matches!(self, Self::Idle { until_frame } if frame >= *until_frame)
    }

    pub fn search(&mut self, workers: &Workers, store: &Store, view: ImageTask, last_pose: Option<Pose>) {
        let keyframes = store.searchable();
        let search = move || relocalise(&keyframes.known(), &Place::new(view.wait().clone().ok()?), last_pose);
        *self = Self::Searching(workers.start(search));
    }

    /// The pose to track the next frame from, if a search has found one. A replay waits: the guess ages with each frame.
    pub fn take_guess(&mut self, clock: Clock, store: &Store) -> Option<Pose> {
        let found = match self {
            Self::Searching(task) if clock.is_due(task, 0) => *task.wait(),
            _ => return None,
        };
        *self = match found {
            Some(Found { keyframe, .. }) => Self::Offered { frame: clock.frame, keyframe },
            None => Self::Idle { until_frame: clock.frame + RETRY_FRAMES },
        };
        found.map(|found| store.poses[found.keyframe] * found.keyframe_from_camera)
    }

    /// Takes the tracker's verdict on a frame. Returns the keyframe at which tracking resumed, if that was its doing.
    pub fn observe(&mut self, index: usize, is_lost: bool) -> Option<usize> {
        match *self {
            Self::Offered { frame, keyframe } if frame == index => {
                *self = Self::IDLE;
                return (!is_lost).then_some(keyframe);
            }
            Self::Searching(_) if !is_lost => *self = Self::IDLE,
            _ => {}
        }
        None
    }
}
