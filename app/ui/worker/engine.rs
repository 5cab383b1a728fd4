//! The worker's loop: obey commands, track the frames that are due, publish what is on show.

use super::{
    Command, Link, Opened, Snapshot, Target, Wanted,
    autosave::Autosave,
    exports::Exports,
    journal::Journal,
    pacing::{Backlog, Clock, Meter},
    pictures::{Scene, Studio},
    subject::Subject,
    tap::Recorder,
};
use crate::{
    config::Config,
    feed::Input,
    ui::{Environment, action::FileJob},
};
use anyhow::Result;
use crossbeam_channel::RecvTimeoutError;
use depthloom_pipeline::{Frame, Settings};
use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

/// While playing, tracking gets this many times as long as drawing took before anything is drawn again.
const TRACKING_SHARE: u32 = 3;
/// On a software adapter, painting the window takes time from tracking too.
const SOFTWARE_PAINT: Duration = Duration::from_millis(50);
/// Stands in for the bounds of an empty map.
const AHEAD_M: [[f32; 3]; 2] = [[-1.0, -1.0, 0.0], [1.0, 1.0, 2.0]];

/// What starts afresh when the map is emptied.
#[derive(Default)]
struct Take {
    journal: Journal,
    clock: Clock,
    meter: Meter,
    ended: bool,
    finished: bool,
}

pub struct Engine {
    link: Link,
    subject: Subject,
    settings: Settings,
    take: Take,
    playing: bool,
    steps: usize,
    real_time: bool,
    fusion: bool,
    /// A frame that has been read but is not due yet.
    early: Option<Arc<Frame>>,
    interruption: Option<String>,
    backlog: Backlog,
    revision: u64,
    wanted: Wanted,
    studio: Studio,
    /// Whether the last snapshot is out of date.
    stale: bool,
    publish_at: Instant,
    recorder: Recorder,
    autosave: Autosave,
    exports: Exports,
}

impl Engine {
    pub fn open(link: Link, target: &Target, config: &Config, environment: &Environment) -> Result<(Self, Opened)> {
        let recorder = Recorder::new(link.notifier.clone());
        let (subject, opened) = Subject::open(&link.gpu, target, config, environment, &recorder)?;
        let engine = Self {
            studio: Studio::new(&link.gpu),
            link,
            subject,
            settings: config.settings.clone(),
            take: Take::default(),
            playing: false,
            steps: 0,
            real_time: true,
            fusion: true,
            early: None,
            interruption: None,
            backlog: Backlog::default(),
            revision: 0,
            wanted: Wanted::default(),
            stale: true,
            publish_at: Instant::now(),
            recorder,
            autosave: Autosave::new(environment),
            exports: Exports::default(),
        };
        Ok((engine, opened))
    }

    pub fn serve(mut self) {
        loop {
            let received = match self.next_work_at() {
                Some(deadline) => self.link.commands.recv_deadline(deadline),
                None => self.link.commands.recv().map_err(Into::into),
            };
            if matches!(received, Err(RecvTimeoutError::Disconnected)) {
                return self.recorder.stop();
            }
            for command in received.into_iter().chain(self.link.commands.try_iter()).collect::<Vec<_>>() {
                self.attempt(|engine| engine.obey(command));
            }
            if self.next_frame_at().is_some_and(|due| due <= Instant::now()) {
                self.attempt(Self::advance);
            }
            self.autosave.save_if_due(self.subject.pipeline(), &self.link.notifier);
            if self.next_snapshot_at().is_some_and(|due| due <= Instant::now()) {
                self.publish();
            } else if self.sharpen_at().is_some_and(|due| due <= Instant::now()) {
                self.attempt(Self::sharpen);
            }
        }
    }

    /// `None` if only a command can bring more work.
    fn next_work_at(&self) -> Option<Instant> {
        [self.next_frame_at(), self.next_snapshot_at(), self.sharpen_at(), self.autosave.due()]
            .into_iter()
            .flatten()
            .min()
    }

    fn next_frame_at(&self) -> Option<Instant> {
        let due = self.early.as_ref().and_then(|frame| self.take.clock.due(frame.time_s));
        let due = due.max(self.backlog.window_turn_ends()).filter(|_| self.playing);
        (self.playing || self.steps > 0).then(|| due.unwrap_or_else(Instant::now))
    }

    fn next_snapshot_at(&self) -> Option<Instant> {
        (self.stale && !self.link.snapshots.is_full()).then_some(self.publish_at)
    }

    fn sharpen_at(&self) -> Option<Instant> {
        self.studio.volume.sharpen_at().filter(|_| !self.stale)
    }

    fn sharpen(&mut self) -> Result<()> {
        self.stale = self.studio.volume.sharpen(self.subject.pipeline())?;
        Ok(())
    }

    /// An error pauses the scan and leaves it to be exported.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.link.notifier.error(&error);
            self.set_playing(false);
        }
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        if !matches!(command, Command::Seen | Command::Busy) {
            (self.stale, self.publish_at) = (true, Instant::now());
        }
        match command {
            Command::Seen => {}
            // A camera does not wait, so its frames go first.
            Command::Busy if self.subject.run().is_some_and(|run| run.feed.info.live) => {}
            Command::Busy => self.backlog.give_way(Instant::now()),
            Command::TogglePlay => self.set_playing(!self.playing),
            Command::Play(on) => self.set_playing(on),
            Command::Step => {
                let steps = self.steps + 1;
                self.set_playing(false);
                self.steps = steps;
            }
            Command::Reset { rewind, settings } => self.reset(rewind, settings)?,
            Command::Configure(settings) => {
                self.settings = self.settings.with_live_values(&settings)?;
                self.subject.pipeline().update_settings(&self.settings)?;
            }
            Command::RealTime(on) => {
                self.real_time = on;
                self.set_playing(self.playing);
            }
            Command::Fusion(on) => {
                self.fusion = on;
                self.subject.pipeline().set_fusion(on);
            }
            Command::Finish => self.finish()?,
            Command::Export(FileJob::Recording, path, _) => {
                if let Some(run) = self.subject.run() {
                    self.recorder.start(path, &run.feed.info.calibration)?;
                }
            }
            Command::Export(what, path, options) => {
                // The trajectory can be written even if the GPU has failed.
                self.attempt(Self::settle);
                self.exports.start(&self.link, self.subject.pipeline(), what, path, options);
            }
            Command::StopRecording => self.recorder.stop(),
            Command::Show(wanted) => self.wanted = wanted,
            Command::Discard => {
                self.set_playing(false);
                self.autosave.discard();
            }
        }
        Ok(())
    }

    fn set_playing(&mut self, on: bool) {
        self.playing = on && !self.take.ended && self.subject.run().is_some();
        (self.steps, self.stale, self.take.clock) = (0, true, Clock::default());
        self.take.meter = Meter::default();
    }

    fn reset(&mut self, rewind: bool, settings: Settings) -> Result<()> {
        self.subject.reset(&self.link.gpu, &settings, rewind)?;
        self.subject.pipeline().set_fusion(self.fusion);
        self.early.take_if(|_| rewind);
        self.autosave.discard();
        self.link.ledger.saved.store(self.link.ledger.scanned.load(Relaxed), Relaxed);
        self.playing |= rewind && self.take.ended;
        self.take = Take { ended: self.take.ended && !rewind, ..Take::default() };
        (self.settings, self.backlog) = (settings, Backlog::default());
        self.revision += 1;
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        let Some(run) = self.subject.run() else {
            self.steps = 0;
            return Ok(());
        };
        let dropped = run.feed.dropped;
        let input = self.early.take().map_or_else(|| run.feed.next(), |frame| Ok(Input::Frame(frame)))?;
        if self.take.meter.is_empty() {
            // What a camera delivered during a pause was not wanted.
            run.feed.dropped = dropped;
        }
        let (live, dropped_now, first_skip) = (run.feed.info.live, run.feed.dropped > dropped, run.feed.skipped == 1);
        self.stale |= !matches!(input, Input::Waiting);
        match input {
            Input::Frame(frame) => return self.track(frame, live, dropped_now),
            Input::Skipped(cause) if first_skip => self.link.notifier.warning(format!("A frame was skipped. {cause}")),
            Input::Skipped(_) | Input::Waiting => {}
            Input::Interrupted(cause) => self.interruption = Some(cause),
            Input::Reconnected => (self.interruption, self.take.meter) = (None, Meter::default()),
            Input::Ended => {
                self.take.ended = true;
                self.recorder.stop();
                self.finish()?;
            }
        }
        self.settle()
    }

    fn track(&mut self, frame: Arc<Frame>, live: bool, dropped_now: bool) -> Result<()> {
        let now = Instant::now();
        let paced = self.playing && self.real_time && !live;
        if paced && self.take.clock.due(frame.time_s).is_some_and(|due| now < due) {
            self.early = Some(frame);
            return self.settle();
        }
        let late = dropped_now || paced && self.take.clock.start(frame.time_s, now);
        self.take.meter.count(now, late);
        self.steps = self.steps.saturating_sub(1);
        (self.revision, self.take.finished) = (self.revision + 1, false);
        if live && self.fusion {
            self.link.ledger.scanned.fetch_add(1, Relaxed);
            self.autosave.note_change();
        }
        let full = self.backlog.add(now);
        self.subject.run().map_or(Ok(()), |run| run.push(frame))?;
        if full || live { self.settle() } else { Ok(()) }
    }

    /// Waits for the frames in flight.
    fn settle(&mut self) -> Result<()> {
        self.subject.run().map_or(Ok(()), |run| run.wait())?;
        self.backlog.clear(Instant::now());
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.set_playing(false);
        if self.take.finished {
            return Ok(());
        }
        if !self.link.snapshots.is_full() {
            self.publish();
        }
        let Some(run) = self.subject.run() else { return Ok(()) };
        let job = self.link.notifier.job("Finishing the trajectory and the map");
        run.finish(&mut |done| job.advance(done))?;
        if run.feed.info.live {
            self.autosave.note_change();
        }
        (self.revision, self.take.finished, self.stale) = (self.revision + 1, true, true);
        Ok(())
    }

    fn publish(&mut self) {
        self.attempt(Self::settle);
        let start = Instant::now();
        let mut snapshot = self.describe();
        self.attempt(|engine| engine.illustrate(&mut snapshot));
        snapshot.playing = self.playing;
        drop(self.link.snapshots.try_send(snapshot));
        self.link.notifier.wake();
        let painting = if self.link.gpu.is_software() { SOFTWARE_PAINT } else { Duration::ZERO };
        let pause = if self.playing { (start.elapsed() + painting) * TRACKING_SHARE } else { Duration::ZERO };
        (self.stale, self.publish_at) = (false, Instant::now() + pause);
    }

    fn describe(&mut self) -> Snapshot {
        let Take { journal, meter, ended, finished, .. } = &mut self.take;
        let pipeline = self.subject.pipeline();
        let mut snapshot = Snapshot {
            ended: *ended,
            finished: *finished,
            frame_rate_hz: meter.rate_hz().filter(|_| self.playing),
            outrun: self.playing && meter.is_outrun(),
            interruption: self.interruption.clone(),
            recorded_frames: self.recorder.frames(),
            settings: self.settings.clone(),
            depth_range_m: pipeline.depth_range_m(),
            overview: pipeline.overview(),
            ..Snapshot::default()
        };
        if let Some(run) = self.subject.run() {
            snapshot.position = run.feed.position().saturating_sub(self.early.iter().count());
            (snapshot.dropped, snapshot.skipped) = (run.feed.dropped, run.feed.skipped);
            snapshot.summary = journal.summary(&run.reports);
            let truth = run.feed.info.truth.as_deref();
            snapshot.course = journal.course(self.revision, self.playing, || run.pipeline.trajectory(), truth);
        }
        snapshot
    }

    fn illustrate(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let pipeline = self.subject.pipeline();
        let has_frame = !snapshot.summary.recent.is_empty();
        let (followed, way_back) = (self.take.journal.followed, snapshot.overview.way_back);
        let scene = Scene { pipeline, revision: self.revision, followed, has_frame, way_back };
        snapshot.pictures = self.studio.draw(&self.wanted, scene)?;
        snapshot.probe = self.wanted.probe.filter(|_| has_frame).map(|point| pipeline.probe(point)).transpose()?;
        if self.wanted.bounds {
            snapshot.bounds_m = Some(pipeline.bounds_m()?.unwrap_or(AHEAD_M));
        }
        Ok(())
    }
}
