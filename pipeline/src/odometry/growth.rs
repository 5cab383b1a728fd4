//! Moving to a larger map. No result depends on when that happens, so the memory can be allocated off the frame's path.

use super::background::Background;
use super::job::Job;
use super::stages::Stages;
use super::{Odometry, Role};
use crate::map::{Map, MapCounts};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Growth {
    /// An empty, larger map, and the stages bound to it.
    larger: Option<Background<(Map, Stages)>>,
    /// Frees the map before this one.
    retiring: Option<Background<()>>,
}

impl Odometry {
    /// Starts on a larger map when this one is nearly full, and moves into it once it is ready.
    pub(super) fn grow_ahead_of_need(&mut self) -> Result<()> {
        let is_due = |odometry: &Self| {
            odometry.counts.overflowed != 0 || odometry.growth.larger.as_ref().is_some_and(Background::is_done)
        };
        if is_due(self) {
            self.wait()?;
        }
        if is_due(self) {
            self.grow()?;
        } else if self.growth.larger.is_none() && self.map.is_nearly_full(self.counts) {
            self.growth.larger = self.prepare_larger();
        }
        Ok(())
    }

    /// An overflow freezes the GPU's state just after that frame's tracking. Going on from there in a larger map
    /// gives the result that a map of any size would have given.
    pub(super) fn grow_and_repeat(&mut self, mut overflowed: Job) -> Result<()> {
        let mut later = Vec::new();
        while let (slot, Some(job)) = (self.oldest_slot(), self.in_flight.pop_front()) {
            self.slots[slot].result(&self.gpu)?;
            later.push(job);
        }
        self.grow()?;
        overflowed.plan.track = false;
        std::iter::once(overflowed).chain(later).try_for_each(|job| self.submit(job))
    }

    /// Goes on in `map`, with nothing in flight. The old one is freed on another thread.
    pub(super) fn move_to(&mut self, map: Map, stages: Stages) {
        let program = self.recorder.program_mut();
        program.map_counts = map.counts().clone();
        let old = (std::mem::replace(&mut self.map, map), std::mem::replace(&mut program.stages, stages));
        self.counts = MapCounts::default();
        let gpu = self.gpu.clone();
        let retire = move || {
            // Whoever lets go last frees the memory, and submitted work holds on to it. A failure shows in the next frame.
            let _ = gpu.wait(gpu.submit(gpu.encoder().finish()));
            drop(old);
        };
        self.growth = Growth { larger: None, retiring: Some(Background::start(retire)) };
    }

    /// What binds the stages to a map.
    pub(super) fn binder(&self) -> impl FnOnce(&Map) -> Stages + use<> {
        let (gpu, calibration, settings) = (self.gpu.clone(), self.calibration, self.settings.clone());
        let (images, tracks) = (self.recorder.program().images.clone(), self.role == Role::Tracking);
        move |map| Stages::new(&gpu, &calibration, &settings, &images, map, tracks)
    }

    fn prepare_larger(&mut self) -> Option<Background<(Map, Stages)>> {
        let (allocate, bind) = (self.map.larger(&self.gpu, self.settings.map_memory_mb)?, self.binder());
        let retiring = self.growth.retiring.take();
        Some(Background::start(move || {
            drop(retiring);
            let map = allocate();
            let stages = bind(&map);
            (map, stages)
        }))
    }

    fn grow(&mut self) -> Result<()> {
        let larger = self.growth.larger.take().or_else(|| self.prepare_larger());
        let larger = larger.ok_or(Error::MapFull { limit_mb: self.settings.map_memory_mb.into() })?;
        let (map, stages) = larger.join().ok_or_else(|| Error::Gpu("a larger map could not be made".into()))?;
        self.gpu.check()?;
        self.map.copy_into(&self.gpu, &map, self.counts);
        self.move_to(map, stages);
        Ok(())
    }
}
