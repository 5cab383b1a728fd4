//! Correcting the map after a loop: a second map is made at the new poses, a few keyframes with each frame.

use super::Keyframe;
use super::rebuild::Rebuild;
use super::store::Store;
use super::tasks::{Clock, Task, Workers};
use crate::map::Map;
use crate::{Pose, Result};
use std::sync::{Mutex, PoisonError};

/// A replay gives a worker this many frames to allocate the second map.
const ALLOCATION_LAG_FRAMES: usize = 16;

pub struct Correction {
    /// For each keyframe that was optimised, and each later one that has been fused.
    pub new_from_old: Vec<Pose>,
    /// A worker makes it; it is taken out while a keyframe is fused.
    rebuild: Task<Mutex<Option<Result<Rebuild>>>>,
    due_frame: usize,
    fused: usize,
}

impl Correction {
    pub fn start(
        workers: &Workers,
        allocate: impl FnOnce() -> Result<Rebuild> + Send + 'static,
        new_from_old: Vec<Pose>,
        frame: usize,
    ) -> Self {
        let rebuild = workers.start(move || Mutex::new(Some(allocate())));
        Self { new_from_old, rebuild, due_frame: frame.saturating_add(ALLOCATION_LAG_FRAMES), fused: 0 }
    }

    /// Fuses up to `budget` closed keyframes. Returns whether it had budget left, with none of them to spend it on.
    pub fn advance(&mut self, store: &Store, budget: usize, clock: Clock) -> Result<bool> {
        if !clock.is_due(&self.rebuild, self.due_frame) {
            return Ok(false);
        }
        let mut slot = self.rebuild.wait().lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..budget {
            if self.fused == store.contents.len() {
                return Ok(true);
            }
            if self.fused == self.new_from_old.len() {
                self.new_from_old.push(store.next_correction(&self.new_from_old));
            }
            let Keyframe { world_from_camera, image } = store.keyframe(self.fused)?;
            let moved = Keyframe { world_from_camera: self.new_from_old[self.fused] * world_from_camera, image };
            *slot = slot.take().map(|rebuild| rebuild?.fuse(&moved));
            self.fused += 1;
        }
        Ok(false)
    }

    /// Fuses the remaining keyframes, which must all be closed, and returns the map.
    pub fn complete(&mut self, store: &Store) -> Result<Map> {
        self.advance(store, usize::MAX, Clock::END)?;
        let rebuild = self.rebuild.wait().lock().unwrap_or_else(PoisonError::into_inner).take();
        rebuild.expect("a correction is completed once")?.into_map()
    }
}
