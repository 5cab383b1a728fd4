//! The keyframes of a running scan, their links, and the frames that they carry.

use super::graph::{Adjacency, LEVER_M, SETTLED_WIDTH_M};
use super::moved::without_moved_things;
use super::place::Place;
use super::search::Known;
use super::tasks::{Task, Workers};
use super::trajectory::Trajectory;
use super::{Keyframe, KeyframeImage, Link, LinkKind, SavedMap, motion};
use crate::{Pose, Result};
use rayon::prelude::*;
use std::sync::Arc;

/// A keyframe's pixels, on their way from the GPU.
pub type ImageTask = Task<Result<Arc<KeyframeImage>>>;

/// What a closed keyframe shows.
#[derive(Clone)]
pub struct Content {
    pub image: ImageTask,
    place: Task<Option<Place>>,
}

impl Content {
    pub fn prepare(workers: &Workers, image: ImageTask) -> Self {
        let pixels = image.clone();
        Self { image, place: workers.start(move || pixels.wait().clone().ok().map(Place::new)) }
    }

    /// Waits for it. There is none if the GPU failed, which the frame's path reports.
    pub fn place(&self) -> Option<&Place> {
        self.place.wait().as_ref()
    }
}

/// Small motions, in a keyframe's frame, that the final refinement gives some of its frames.
pub struct Nudges {
    pub keyframe: usize,
    pub frames: Vec<usize>,
    pub motions: Task<Result<Vec<Pose>>>,
}

/// Poses are in the world frame of the map that is being tracked against.
#[derive(Default)]
pub struct Store {
    pub poses: Vec<Pose>,
    /// The typical depth of each keyframe's view.
    pub depths_m: Vec<f64>,
    /// One for each keyframe but the newest while that is open.
    pub contents: Vec<Content>,
    pub links: Vec<Link>,
    pub adjacency: Adjacency,
    pub trajectory: Trajectory,
    pub nudges: Vec<Nudges>,
}

impl Store {
    pub fn restore(workers: &Workers, saved: &SavedMap) -> Self {
        let images = || saved.keyframes.iter().map(|keyframe| &keyframe.image);
        Self {
            poses: saved.keyframes.iter().map(|keyframe| keyframe.world_from_camera).collect(),
            depths_m: images()
                .map(|image| typical_depth_m(&image.frame.depth, image.camera.units_per_m).unwrap_or(1.0))
                .collect(),
            contents: images().map(|image| Content::prepare(workers, Task::done(Ok(image.clone())))).collect(),
            links: saved.links.clone(),
            adjacency: Adjacency::of(&saved.links),
            ..Self::default()
        }
    }

    /// Adds an open keyframe, tracked from `parent` over a way that had `poor_frames`.
    pub fn add(&mut self, world_from_camera: Pose, depth_m: f64, parent: Option<usize>, poor_frames: u32) -> usize {
        let newer = self.poses.len();
        self.poses.push(world_from_camera);
        self.depths_m.push(depth_m);
        if let Some(older) = parent {
            let older_from_newer = self.poses[older].inv_mul(&world_from_camera);
            let way_m = motion::distance_m(&older_from_newer, &Pose::identity(), depth_m);
            let sigma_m = 0.001 + 0.005 * way_m + 0.003 * f64::from(poor_frames.min(100));
            let information = motion::information(sigma_m, depth_m);
            self.link(Link { older, newer, kind: LinkKind::Tracked, older_from_newer, information });
        }
        newer
    }

    pub fn link(&mut self, link: Link) {
        // On meeting an old part of the map the tracker may jump to it. Alignment shows that, and overrules it.
        if let Some(tracked) = self.links.iter_mut().rfind(|old| (old.older, old.newer) == (link.older, link.newer)) {
            let error_m = motion::distance_m(&tracked.older_from_newer, &link.older_from_newer, LEVER_M);
            tracked.information /= 1.0 + (error_m / SETTLED_WIDTH_M).powi(4);
        }
        self.adjacency.add(&link);
        self.links.push(link);
    }

    pub fn set_links(&mut self, links: Vec<Link>) {
        self.adjacency = Adjacency::of(&links);
        self.links = links;
    }

    /// The `new_from_old` world frame of the keyframe after those in the list, by way of its firmest link to them.
    pub fn next_correction(&self, new_from_old: &[Pose]) -> Pose {
        let links = self.links.iter().filter(|link| link.newer == new_from_old.len());
        let firmest = links.max_by(|a, b| a.information.determinant().total_cmp(&b.information.determinant()));
        firmest.map_or(Pose::identity(), |link| {
            new_from_old[link.older] * self.poses[link.older] * link.older_from_newer * self.poses[link.newer].inverse()
        })
    }

    /// Moves each keyframe, and the frames that it carries.
    pub fn correct(&mut self, new_from_old: &[Pose]) {
        self.poses.iter_mut().zip(new_from_old).for_each(|(pose, correction)| *pose = correction * *pose);
        self.trajectory.correct(new_from_old);
    }

    /// Replaces the keyframes that show things that moved, as judged at `poses`.
    pub fn remove_moved_things(&mut self, workers: &Workers, poses: &[Pose]) {
        let keyframes = Searchable(poses.iter().copied().zip(self.contents.iter().cloned()).collect());
        let known = keyframes.known();
        self.contents.par_iter_mut().zip(&known).for_each(|(content, keyframe)| {
            if let Some(image) = without_moved_things(keyframe, &known) {
                *content = Content::prepare(workers, Task::done(Ok(Arc::new(image))));
            }
        });
    }

    pub fn apply_nudges(&mut self) -> Result<()> {
        for Nudges { keyframe, frames, motions } in self.nudges.drain(..) {
            let pose = self.poses[keyframe];
            for (frame, motion) in frames.into_iter().zip(motions.wait().clone()?) {
                self.trajectory.nudge(frame, &(pose * motion * pose.inverse()));
            }
        }
        Ok(())
    }

    /// Waits for the pixels of a closed keyframe.
    pub fn keyframe(&self, index: usize) -> Result<Keyframe> {
        Ok(Keyframe { world_from_camera: self.poses[index], image: self.contents[index].image.wait().clone()? })
    }

    /// The closed keyframes, for a search on another thread.
    pub fn searchable(&self) -> Searchable {
        Searchable(self.poses.iter().copied().zip(self.contents.iter().cloned()).collect())
    }
}

pub struct Searchable(Vec<(Pose, Content)>);

impl Searchable {
    /// Waits until each is prepared.
    pub fn known(&self) -> Vec<Known<'_>> {
        let known = self.0.iter().enumerate().map_while(|(index, (pose, content))| {
            Some(Known { index, world_from_camera: *pose, place: content.place()? })
        });
        known.collect()
    }
}

/// The median of a few pixels' depths, if enough have one.
pub fn typical_depth_m(depth: &[u16], units_per_m: f64) -> Option<f64> {
    const SAMPLES: usize = 101;
    // A prime stride spreads the samples over the columns too.
    let samples = (0..SAMPLES).filter_map(|index| depth.get(index * 1_000_003 % depth.len().max(1)));
    let mut valid: Vec<_> = samples.filter(|&&depth| depth != 0 && depth != u16::MAX).collect();
    valid.sort_unstable();
    (valid.len() > 1).then(|| f64::from(*valid[valid.len() / 2]) / units_per_m)
}
