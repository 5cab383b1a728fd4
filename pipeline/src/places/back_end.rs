//! The back end's share of each frame: it acts on the front end's reports and hands the heavy work to workers.

use super::capture::Capture;
use super::closure::Closure;
use super::correction::Correction;
use super::rebuild::{Needs, Rebuild, rebuild};
use super::refine::refine;
use super::relocaliser::Relocaliser;
use super::selection::{Open, Plan, Selector};
use super::store::{Content, ImageTask, Nudges, Store, typical_depth_m};
use super::tasks::{Clock, Workers};
use super::{Keyframe, KeyframeCamera, Link, LinkKind, Overview, SavedMap};
use crate::front_end::FrontEnd;
use crate::map::Map;
use crate::odometry::{LAG, Odometry};
use crate::{Calibration, Frame, Gpu, Pose, Reason, Result, Settings, StampedPose, Status};
use std::sync::Arc;

pub struct BackEnd {
    gpu: Gpu,
    sensor: Calibration,
    camera: KeyframeCamera,
    /// Without one, keyframes are single frames.
    capture: Option<Capture>,
    /// The frame of the latest report that has been read.
    latest: Option<Arc<Frame>>,
    store: Store,
    selector: Selector,
    relocaliser: Relocaliser,
    closure: Closure,
    correction: Option<Correction>,
    corrections: u32,
    /// Off for good once the caller has given a pose: those are not to be moved.
    pub closes_loops: bool,
    pub real_time: bool,
    /// Last, so that the tasks are dropped, and with that skipped, before the threads are joined.
    workers: Workers,
}

impl BackEnd {
    pub fn new(gpu: &Gpu, sensor: &Calibration, odometry: &Odometry, saved: Option<&SavedMap>) -> Self {
        let workers = Workers::new();
        let camera = KeyframeCamera::of(sensor, odometry.settings());
        let capture =
            || rayon::join(|| Capture::new(gpu, sensor, &camera, odometry), || Rebuild::warm_up(gpu, odometry)).0;
        Self {
            gpu: gpu.clone(),
            sensor: *sensor,
            camera,
            capture: odometry.settings().merges_depth().then(capture),
            latest: None,
            store: saved.map_or_else(Store::default, |saved| Store::restore(&workers, saved)),
            selector: Selector::default(),
            relocaliser: Relocaliser::IDLE,
            closure: Closure::default(),
            correction: None,
            corrections: 0,
            closes_loops: odometry.settings().loop_closure,
            real_time: false,
            workers,
        }
    }

    /// Runs before each frame is submitted.
    pub fn step(&mut self, front: &mut FrontEnd) -> Result<()> {
        let clock = Clock { frame: front.pushed(), real_time: self.real_time };
        // Reports are read a fixed number of frames late, however early they came.
        let unread = if self.selector.anchor.is_none() || self.selector.is_lost() { 0 } else { LAG - 1 };
        self.read_reports(front, unread)?;
        self.camera.widen_range(front.odometry.depth_range_m());
        self.closure.take_links(&mut self.store, clock);
        self.select_keyframe(front)?;
        self.relocalise(front, clock)?;
        self.correct_map(front, front.odometry.settings().rebuild_budget as usize, clock)?;
        self.update_merging(front);
        Ok(())
    }

    /// Waits for all background work and applies it.
    pub fn drain(&mut self, front: &mut FrontEnd) -> Result<()> {
        self.read_reports(front, 0)?;
        self.closure.take_links(&mut self.store, Clock::END);
        loop {
            self.correct_map(front, usize::MAX, Clock::END)?;
            self.closure.take_links(&mut self.store, Clock::END);
            if self.closure.is_idle() {
                return Ok(());
            }
        }
    }

    /// Refines the keyframes' poses, and replaces the map by one made from them.
    pub fn finish(&mut self, front: &mut FrontEnd, progress: &mut dyn FnMut(f32)) -> Result<()> {
        self.read_reports(front, 0)?;
        self.select_keyframe(front)?;
        self.close_keyframe(front)?;
        self.closure.conclude(&mut self.store);
        self.correction = None;
        let settings = front.odometry.settings().clone();
        if self.capture.is_none() || self.store.poses.is_empty() {
            return Ok(());
        }
        // A keyframe that failed to come from the GPU has no place.
        self.closed_keyframes()?;
        let needs = self.needs(front);
        self.release_map(front, needs)?;
        let (mut poses, mut links) = (self.store.poses.clone(), self.store.links.clone());
        if self.closes_loops {
            let places: Vec<_> = self.store.contents.iter().map_while(Content::place).collect();
            refine(&places, &mut poses, &mut links, &mut |share| progress(0.5 * share));
        }
        self.store.remove_moved_things(&self.workers, &poses);
        let new_from_old: Vec<_> = poses.iter().zip(&self.store.poses).map(|(new, old)| new * old.inverse()).collect();
        let mut keyframes = self.closed_keyframes()?;
        for (keyframe, correction) in keyframes.iter_mut().zip(&new_from_old) {
            keyframe.world_from_camera = correction * keyframe.world_from_camera;
        }
        let map = rebuild(&self.gpu, &keyframes, needs, &settings, &mut |share| progress(0.5 + 0.5 * share))?;
        self.store.set_links(links);
        self.store.apply_nudges()?;
        self.swap_map(front, map, &new_from_old)
    }

    /// The scan so far, with a copy of the open keyframe. No frame may be in flight.
    pub fn snapshot(&self) -> Result<(Vec<Keyframe>, Vec<Link>)> {
        let mut keyframes = self.closed_keyframes()?;
        if let Some((capture, open)) = self.capture.as_ref().zip(self.selector.open.as_ref()) {
            let image = capture.export(&self.workers, self.camera, open.time_s, open.merged_frames).wait().clone()?;
            keyframes.push(Keyframe { world_from_camera: self.store.poses[keyframes.len()], image });
        }
        Ok((keyframes, self.store.links.clone()))
    }

    pub fn overview(&self, is_lost: bool) -> Overview {
        let loops = self.store.links.iter().filter(|link| link.kind == LinkKind::Loop);
        let way_back = self.selector.anchor.or(self.store.poses.len().checked_sub(1)).filter(|_| is_lost);
        Overview {
            keyframes: self.store.poses.clone(),
            loops: loops.map(|link| [link.older, link.newer]).collect(),
            corrections: self.corrections,
            way_back: way_back.map(|index| (self.store.poses[index], self.camera.lens)),
        }
    }

    /// The best poses of the tracked frames whose reports have been read.
    pub fn trajectory(&self) -> impl Iterator<Item = StampedPose> {
        self.store.trajectory.poses()
    }

    fn needs(&self, front: &FrontEnd) -> Needs {
        let bricks = self.selector.latest.as_ref().map_or(0, |report| report.map.bricks);
        Needs { colour: front.odometry.map().is_coloured(), bricks }
    }

    /// Frees the map before its successor is made, unless it is so near the memory limit that the successor may not fit.
    fn release_map(&mut self, front: &mut FrontEnd, needs: Needs) -> Result<()> {
        let settings = front.odometry.settings();
        if front.odometry.map().larger(&self.gpu, settings.map_memory_mb).is_none() {
            return Ok(());
        }
        let least = Settings { colour: needs.colour, map_memory_mb: 0, ..settings.clone() };
        self.update_merging(front);
        front.odometry.swap_map(Map::new(&self.gpu, &self.camera.calibration(), &least), Pose::identity())
    }

    fn closed_keyframes(&self) -> Result<Vec<Keyframe>> {
        (0..self.store.contents.len()).map(|index| self.store.keyframe(index)).collect()
    }

    /// Takes in the reports of all but the last `unread` frames.
    fn read_reports(&mut self, front: &mut FrontEnd, unread: usize) -> Result<()> {
        front.wait_until_in_flight(unread)?;
        while let Some((report, frame)) = front.next_report(unread) {
            self.latest = Some(frame);
            let resumed_at = self.relocaliser.observe(report.index, report.status == Status::Lost);
            self.selector.anchor = resumed_at.or(self.selector.anchor);
            self.selector.observe(report, &mut self.store);
        }
        Ok(())
    }

    fn select_keyframe(&mut self, front: &mut FrontEnd) -> Result<()> {
        let plan = |this: &Self, front: &FrontEnd| match this.selector.plan(
            &this.store,
            front.odometry.settings(),
            this.closes_loops,
        ) {
            _ if !front.odometry.is_fusing() => Plan::Stay,
            // Until known drift is corrected, an older keyframe may belong to the other copy of this place.
            Plan::Return(_) if this.correction.is_some() || this.closure.is_optimising() => Plan::Start,
            plan => plan,
        };
        let mut next = plan(self, front);
        if next == Plan::Start && self.capture.is_some() || next != Plan::Stay && self.selector.open.is_some() {
            // Only the very latest frame is on the GPU, so it has the last word.
            self.read_reports(front, 0)?;
            next = plan(self, front);
        }
        match next {
            Plan::Stay => {}
            Plan::Return(keyframe) => {
                self.close_keyframe(front)?;
                self.selector.anchor = Some(keyframe);
            }
            Plan::Start => {
                self.close_keyframe(front)?;
                let depth_m =
                    self.latest.as_ref().and_then(|frame| typical_depth_m(&frame.depth, self.sensor.units_per_m));
                let [near_m, far_m] = front.odometry.depth_range_m().map(f64::from);
                let open = self.selector.start(&mut self.store, depth_m.unwrap_or(far_m / 2.0).clamp(near_m, far_m));
                match &self.capture {
                    Some(capture) => {
                        capture.open();
                        self.selector.open = open;
                    }
                    None => self.store.contents.push(Content::prepare(&self.workers, self.view_latest())),
                }
            }
        }
        Ok(())
    }

    fn close_keyframe(&mut self, front: &mut FrontEnd) -> Result<()> {
        if self.selector.open.is_some() {
            self.read_reports(front, 0)?;
        }
        if let Some((capture, open)) = self.capture.as_ref().zip(self.selector.open.take()) {
            let Open { time_s, merged_frames, marked_frames: frames } = open;
            let content =
                Content::prepare(&self.workers, capture.export(&self.workers, self.camera, time_s, merged_frames));
            let keyframe = self.store.contents.len();
            self.store.contents.push(content.clone());
            if self.closes_loops {
                let motions = capture.nudges(&self.workers, content, frames.len());
                self.store.nudges.extend(motions.map(|motions| Nudges { keyframe, frames, motions }));
                self.closure.search(&self.workers, &self.store, front.odometry.settings(), front.pushed());
            }
        }
        Ok(())
    }

    /// Merges the coming frames if a keyframe is open.
    fn update_merging(&mut self, front: &mut FrontEnd) {
        self.capture
            .iter_mut()
            .for_each(|capture| capture.set_merging(&mut front.odometry, self.selector.open.is_some()));
    }

    /// The latest frame alone, as a keyframe. If that is made on the GPU, none may be open and no frame in flight.
    fn view_latest(&self) -> ImageTask {
        if let Some(capture) = &self.capture {
            capture.open();
            return capture.export(&self.workers, self.camera, 0.0, 1);
        }
        let (camera, sensor, frame) = (self.camera, self.sensor, self.latest.clone().expect("a report has been read"));
        self.workers.start(move || Ok(Arc::new(camera.view(&sensor, &frame))))
    }

    fn relocalise(&mut self, front: &mut FrontEnd, clock: Clock) -> Result<()> {
        if self.selector.is_lost() {
            self.read_reports(front, 0)?;
        }
        if self.selector.is_lost() && !self.store.poses.is_empty() {
            self.close_keyframe(front)?;
            let has_depth = self.selector.latest.as_ref().is_some_and(|report| report.reason != Some(Reason::NoDepth));
            if has_depth && self.relocaliser.wants_view(clock.frame) {
                let last_pose = self.selector.anchor.map(|anchor| self.store.poses[anchor]);
                self.relocaliser.search(&self.workers, &self.store, self.view_latest(), last_pose);
            }
        }
        let guess = self.relocaliser.take_guess(clock, &self.store);
        // In a saved map there is no last pose to go on from: a fit near the origin would be chance.
        front.odometry.hold(guess.is_none() && self.selector.anchor.is_none() && !self.store.poses.is_empty());
        guess.map_or(Ok(()), |pose| front.odometry.reseed(pose))
    }

    fn correct_map(&mut self, front: &mut FrontEnd, budget: usize, clock: Clock) -> Result<()> {
        let settings = front.odometry.settings();
        if self.correction.is_none()
            && let Some(new_from_old) = self.closure.correction(&self.workers, &mut self.store, settings, clock)
        {
            let (gpu, camera, needs, settings) = (self.gpu.clone(), self.camera, self.needs(front), settings.clone());
            let allocate = move || Rebuild::new(&gpu, camera, needs, &settings);
            self.correction = Some(Correction::start(&self.workers, allocate, new_from_old, clock.frame));
        }
        let Some(mut correction) = self.correction.take() else { return Ok(()) };
        if !correction.advance(&self.store, budget, clock)? {
            self.correction = Some(correction);
            return Ok(());
        }
        self.read_reports(front, 0)?;
        self.close_keyframe(front)?;
        let map = correction.complete(&self.store)?;
        self.swap_map(front, map, &correction.new_from_old)
    }

    /// All reports must have been read, and all keyframes closed.
    fn swap_map(&mut self, front: &mut FrontEnd, map: Map, new_from_old: &[Pose]) -> Result<()> {
        let here = self.selector.anchor.map_or(Pose::identity(), |anchor| new_from_old[anchor]);
        self.update_merging(front);
        front.odometry.swap_map(map, here)?;
        self.store.correct(new_from_old);
        self.selector.follow_correction(&here);
        self.corrections += 1;
        log::debug!("the corrected map is in use from frame {}", front.pushed());
        Ok(())
    }
}
