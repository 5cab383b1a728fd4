//! The front end: tracks each frame against the map and fuses it, with several frames in flight.

mod background;
mod camera;
mod growth;
mod images;
mod job;
mod params;
mod program;
mod recorder;
mod slot;
mod stages;
mod tracker;

use crate::compute::{Bindings, Dispatch};
use crate::map::{Map, MapCounts};
use crate::{Calibration, Error, Frame, Gpu, Pose, Report, Result, Settings};
use camera::Camera;
use growth::Growth;
use images::Images;
use job::{Job, Timing};
pub(crate) use params::Level;
use params::Params;
use program::Program;
use recorder::Recorder;
use slot::{FrameResult, Slot};
use stages::{Plan, Stages};
use std::collections::VecDeque;
use std::sync::Arc;

/// The report of frame n − `LAG` is on the host before frame n is submitted.
pub(crate) const LAG: usize = 3;
const SLOTS: usize = LAG + 1;
const RECORDED_AHEAD: usize = 3;

/// Where a frame's pose comes from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Placement {
    /// Tracking, from the last pose.
    Tracked,
    /// The caller. The frame counts as `weight` frames in the map.
    Known { world_from_camera: Pose, weight: f32 },
}

/// What an [`Odometry`] must be able to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Tracking,
    /// Fusing every frame, at known poses. Nothing is raycast.
    Rebuilding,
}

pub(crate) struct Odometry {
    gpu: Gpu,
    calibration: Calibration,
    settings: Settings,
    role: Role,
    params: Params,
    map: Map,
    growth: Growth,
    recorder: Recorder,
    slots: Vec<Slot>,
    /// The number of submissions; it selects the next slot.
    submitted: usize,
    in_flight: VecDeque<Job>,
    reports: Vec<Report>,
    pushed: usize,
    previous: Option<Timing>,
    /// As of the last report, or the last known pose pushed.
    camera: Camera,
    counts: MapCounts,
    fusion: bool,
    held: bool,
}

impl Odometry {
    /// Starts at the world's origin, on `map`.
    pub(crate) fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings, map: Map, role: Role) -> Result<Self> {
        check(calibration, settings)?;
        let params = Params::new(calibration, settings);
        let depth_bytes = 2 * calibration.depth.pixels();
        let colour_bytes = calibration.colour.map_or(0, |colour| colour.image_bytes());
        let images = Images::new(gpu, &params, depth_bytes, colour_bytes);
        let stages = Stages::new(gpu, calibration, settings, &images, &map, role == Role::Tracking);
        gpu.check()?;
        let program =
            Program { gpu: gpu.clone(), images, stages, map_counts: map.counts().clone(), epilogue: Vec::new() };
        Ok(Self {
            gpu: gpu.clone(),
            calibration: *calibration,
            settings: settings.clone(),
            role,
            params,
            map,
            growth: Growth::default(),
            recorder: Recorder::new(program),
            slots: (0..SLOTS).map(|_| Slot::new(gpu, depth_bytes, colour_bytes)).collect(),
            submitted: 0,
            in_flight: VecDeque::new(),
            reports: Vec::new(),
            pushed: 0,
            previous: None,
            camera: Camera::at(Pose::identity()),
            counts: MapCounts::default(),
            fusion: true,
            held: false,
        })
    }

    /// Submits a frame.
    pub(crate) fn push(&mut self, frame: Arc<Frame>, placement: Placement) -> Result<()> {
        let plan = self.plan(self.pushed, matches!(placement, Placement::Tracked));
        let mut job = Job::new(self.previous.as_ref(), self.pushed, frame, &self.calibration, plan, self.params)?;
        if self.held {
            job.params.min_match_fraction = 2.0;
        }
        // A placed camera would overwrite the tracked one that an overflow has frozen.
        let switching = self.in_flight.back().is_some_and(|last| last.plan.place != plan.place);
        self.wait_until_in_flight(if switching { 0 } else { LAG - 1 })?;
        self.grow_ahead_of_need()?;
        if let Placement::Known { world_from_camera, weight } = placement {
            if !world_from_camera.to_matrix().iter().all(|value| value.is_finite()) {
                return Err(Error::Frame("its pose is not finite".into()));
            }
            let range_m = self.map.range_m() - 2.0 * f64::from(self.params.depth_range_m[1]);
            if world_from_camera.translation.vector.amax() > range_m {
                return Err(Error::Frame(format!("its pose is over {range_m:.0} m from the origin, beyond the map")));
            }
            let previous = self.in_flight.back().map_or(self.camera, |last| last.camera).world_from_camera;
            job.camera = Camera::moving(world_from_camera, previous.into(), job.params.interval_s);
            job.params.frame_weight = weight;
            job.params.fade = 1.0 - (1.0 - job.params.fade).powf(weight);
        }
        self.previous = Some(job.timing());
        self.pushed += 1;
        self.submit(job)
    }

    /// Waits for all frames in flight.
    pub(crate) fn wait(&mut self) -> Result<()> {
        self.wait_until_in_flight(0)
    }

    /// Waits until at most `frames` are in flight.
    pub(crate) fn wait_until_in_flight(&mut self, frames: usize) -> Result<()> {
        while self.in_flight.len() > frames
            || self.in_flight.front().is_some_and(|_| self.slots[self.oldest_slot()].is_done())
        {
            self.collect_oldest()?;
        }
        Ok(())
    }

    /// The reports that have arrived since the last call. How many that is depends on timing.
    pub(crate) fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.reports)
    }

    /// Has the next frame tracked from a guess, as strictly as after any lost frame. Waits for the frames in flight.
    pub(crate) fn reseed(&mut self, world_from_camera: Pose) -> Result<()> {
        self.wait()?;
        self.restart_from(Camera { lost: 1, ..Camera::at(world_from_camera) });
        Ok(())
    }

    /// Goes on in another map, in whose frame the camera is at `new_from_old` times its pose. Waits for the frames in
    /// flight. The epilogue is kept: replace it if it uses the map.
    pub(crate) fn swap_map(&mut self, map: Map, new_from_old: Pose) -> Result<()> {
        self.wait()?;
        let stages = self.binder()(&map);
        self.move_to(map, stages);
        let world_from_camera = (new_from_old * Pose::from(self.camera.world_from_camera)).into();
        self.restart_from(Camera { world_from_camera, ..self.camera });
        Ok(())
    }

    /// Waits for the frames in flight and gives up the map.
    pub(crate) fn into_map(mut self) -> Result<Map> {
        self.wait()?;
        Ok(self.map)
    }

    /// Sets dispatches to follow the stages of each frame that is due to be fused.
    /// A frame that ends with `map_counts.overflowed` set is run again,
    /// so they must then do nothing.
    pub(crate) fn set_epilogue(&mut self, dispatches: Vec<Dispatch>) {
        self.recorder.program_mut().epilogue = dispatches;
    }

    /// The latest frame's images, the camera and the map, under their WGSL names.
    pub(crate) fn bindings(&self) -> Bindings {
        self.recorder.program().images.bindings.clone().and(self.map.bindings())
    }

    /// The values of the shaders' overridable constants.
    pub(crate) fn constants(&self) -> Vec<(&'static str, f64)> {
        stages::constants(&self.gpu, &self.calibration, &self.settings, &self.map)
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn depth_range_m(&self) -> [f32; 2] {
        self.params.depth_range_m
    }

    /// Takes over the live values.
    pub(crate) fn update_settings(&mut self, settings: &Settings) -> Result<()> {
        let settings = self.settings.with_live_values(settings)?;
        check(&self.calibration, &settings)?;
        // The dispatches were sized for the first stride.
        self.params =
            Params { allocation_stride: self.params.allocation_stride, ..Params::new(&self.calibration, &settings) };
        self.settings = settings;
        Ok(())
    }

    pub(crate) fn set_fusion(&mut self, on: bool) {
        self.fusion = on;
    }

    pub(crate) fn is_fusing(&self) -> bool {
        self.fusion
    }

    /// While held, no match is good enough, so every tracked frame is lost.
    pub(crate) fn hold(&mut self, on: bool) {
        self.held = on;
    }

    fn plan(&self, index: usize, track: bool) -> Plan {
        let raycast = self.role == Role::Tracking;
        let fuse = self.fusion && (!raycast || index.is_multiple_of(self.settings.fuse_every as usize));
        Plan { input: true, colour: self.calibration.colour.is_some(), track, place: !track, fuse, raycast }
    }

    fn submit(&mut self, job: Job) -> Result<()> {
        let slot = self.submitted % SLOTS;
        let commands = self.recorder.take(job.plan, &self.slots[slot].handles);
        let colour = job.frame.colour.as_ref().zip(self.calibration.colour).filter(|_| job.plan.colour);
        let colour = colour.map_or(&[][..], |(image, camera)| &image.bytes[..camera.image_bytes()]);
        self.slots[slot].fill(&self.gpu, &job.params, &job.camera, &job.frame.depth, colour)?;
        self.slots[slot].submit(&self.gpu, commands);
        self.submitted += 1;

        let plans: [_; RECORDED_AHEAD] = std::array::from_fn(|ahead| Plan {
            colour: job.plan.colour,
            ..self.plan(job.index + 1 + ahead, !job.plan.place)
        });
        self.recorder.expect(plans.into_iter().zip(self.slots.iter().cycle().skip(slot + 1).map(|slot| &slot.handles)));
        self.in_flight.push_back(job);
        Ok(())
    }

    fn oldest_slot(&self) -> usize {
        (self.submitted - self.in_flight.len()) % SLOTS
    }

    fn collect_oldest(&mut self) -> Result<()> {
        let slot = self.oldest_slot();
        let Some(job) = self.in_flight.pop_front() else { return Ok(()) };
        let FrameResult { camera, counts, stages_ms } = self.slots[slot].result(&self.gpu)?;
        self.counts = counts;
        if counts.overflowed != 0 {
            return self.grow_and_repeat(job);
        }
        self.camera = camera;
        self.reports.push(Report {
            index: job.index,
            time_s: job.frame.time_s,
            status: camera.status(),
            reason: camera.reason(),
            world_from_camera: camera.world_from_camera.into(),
            residual_m: camera.residual_m,
            outcomes: camera.outcome_counts(job.params.levels[0].size.iter().product()),
            iterations: camera.iterations,
            fused: job.plan.fuse && camera.may_fuse(),
            map: self.map.usage(counts),
            stages_ms,
        });
        Ok(())
    }

    fn restart_from(&mut self, camera: Camera) {
        self.camera = camera;
        let program = self.recorder.program();
        self.gpu.queue.write_buffer(&program.images.camera, 0, bytemuck::bytes_of(&camera));
        self.gpu.submit(program.record_raycast());
    }
}

/// Checks what a map and an odometry will be made from.
pub(crate) fn check(calibration: &Calibration, settings: &Settings) -> Result<()> {
    calibration.validate()?;
    settings.validate()?;
    let [near_m, far_m] = settings.depth_range_m(calibration);
    if near_m >= far_m {
        return Err(Error::Setting {
            key: "near_m".into(),
            problem: format!("{near_m} m is not nearer than the far depth, {far_m} m"),
        });
    }
    Ok(())
}
