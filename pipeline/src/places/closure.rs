//! Loop closure: linking each new keyframe, and optimising the graph when a link shows drift. Both run on workers.

use super::graph::{self, optimise};
use super::motion::distance_m;
use super::store::Store;
use super::tasks::{Clock, Task, Workers};
use super::{Link, search};
use crate::{Pose, Settings};
use std::collections::VecDeque;

/// A replay takes a keyframe's links this many frames after it closed: enough for a GPU that does 2000 a second.
const LINK_LAG_FRAMES: usize = 40;
/// The same for an optimisation, plus a frame for every few keyframes.
const OPTIMISATION_LAG_FRAMES: usize = 12;
const KEYFRAMES_PER_LAG_FRAME: usize = 4;
/// The map is corrected when its surfaces are this many voxels astray. Less is left to the final refinement.
const DRIFT_VOXELS: f64 = 5.0;

struct Optimised {
    poses: Vec<Pose>,
    wrong_links: Vec<usize>,
}

#[derive(Default)]
pub struct Closure {
    /// Each with the frame at which it is due.
    searches: VecDeque<(usize, Task<Vec<Link>>)>,
    optimisation: Option<(usize, Task<Optimised>)>,
    /// The links that have come since the last optimisation began.
    new_links: Vec<Link>,
    /// Once drift is seen: the searches that an optimisation still waits for. Without their links, keyframes that the
    /// tracker has already pulled on to the old map would be moved off it.
    awaited_searches: Option<usize>,
}

impl Closure {
    /// Starts looking for the links of the keyframe that has just closed.
    pub fn search(&mut self, workers: &Workers, store: &Store, settings: &Settings, frame: usize) {
        let (keyframes, adjacency, max_drift) =
            (store.searchable(), store.adjacency.clone(), settings.max_drift.into());
        let task = workers.start(move || match keyframes.known().split_last() {
            Some((new, older)) => search::link(older, new, &adjacency, max_drift),
            None => Vec::new(),
        });
        self.searches.push_back((frame + LINK_LAG_FRAMES, task));
    }

    /// Adds the links that are due to the store.
    pub fn take_links(&mut self, store: &mut Store, clock: Clock) {
        while let Some((_, task)) = self.searches.pop_front_if(|(due, task)| clock.is_due(task, *due)) {
            self.awaited_searches = self.awaited_searches.map(|count| count.saturating_sub(1));
            self.new_links.extend(task.wait().iter().cloned());
            task.wait().iter().for_each(|link| store.link(link.clone()));
        }
    }

    pub fn is_optimising(&self) -> bool {
        self.awaited_searches.is_some() || self.optimisation.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.searches.is_empty() && !self.is_optimising() && self.new_links.is_empty()
    }

    /// Takes all links, and abandons all other work, for a refinement that does it better.
    pub fn conclude(&mut self, store: &mut Store) {
        self.take_links(store, Clock::END);
        *self = Self::default();
    }

    /// Returns each keyframe's `new_from_old` world frame, once an optimisation is due that calls for a corrected map.
    pub fn correction(
        &mut self,
        workers: &Workers,
        store: &mut Store,
        settings: &Settings,
        clock: Clock,
    ) -> Option<Vec<Pose>> {
        let drift_m = DRIFT_VOXELS * f64::from(settings.voxel_size_m);
        let shows_drift = |link: Link| link.error_m(&store.poses, store.depths_m[link.newer]) > drift_m;
        if !self.is_optimising() && self.new_links.drain(..).any(shows_drift) {
            self.awaited_searches = Some(self.searches.len());
        }
        if self.awaited_searches.take_if(|count| *count == 0).is_some() {
            self.new_links.clear();
            let (mut poses, links) = (store.poses.clone(), store.links.clone());
            let due = clock.frame.saturating_add(OPTIMISATION_LAG_FRAMES + poses.len() / KEYFRAMES_PER_LAG_FRAME);
            let task = workers.start(move || Optimised { wrong_links: optimise(&mut poses, &links), poses });
            self.optimisation = Some((due, task));
        }
        let (_, task) = self.optimisation.take_if(|(due, task)| clock.is_due(task, *due))?;
        let Optimised { poses, wrong_links } = task.wait();
        log::debug!("{} keyframes were optimised, and {} loops dropped", poses.len(), wrong_links.len());
        let mut links = std::mem::take(&mut store.links);
        graph::remove(&mut links, wrong_links);
        store.set_links(links);
        let moves = || store.poses.iter().zip(poses);
        let has_moved =
            moves().zip(&store.depths_m).any(|((old, new), depth_m)| distance_m(old, new, *depth_m) > drift_m);
        has_moved.then(|| moves().map(|(old, new)| new * old.inverse()).collect())
    }
}
