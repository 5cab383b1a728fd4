//! The thread that owns the pipeline, as the window sees it: commands go in, and the latest snapshot comes out.

mod autosave;
mod engine;
mod exports;
mod journal;
mod pacing;
mod pictures;
mod subject;
mod tap;
mod volume;

pub use autosave::{abandoned_autosaves, delete_autosave};
pub use journal::{Course, Summary};
pub use pictures::{FRAME_VIEWS, Picture, Pictures, Wanted};
pub use volume::{Eye, VolumeRequest};

use super::{Environment, action::FileJob, notices::Notifier};
use crate::{
    config::{Config, ExportOptions, SourceOptions},
    feed::SourceInfo,
};
use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, TryRecvError};
use depthloom_datasets::realsense::CameraRemote;
use depthloom_pipeline::{Gpu, PixelProbe, Settings, places::Overview};
use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

/// What to open: a source, a saved map, or a source that goes on in a saved map.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Target {
    /// A path, `demo[:SCENE]` or `realsense[:SERIAL]`. The path may be a map's.
    pub source: Option<String>,
    /// The saved map.
    pub map: Option<PathBuf>,
    /// What the user states about the source.
    pub stated: SourceOptions,
}

impl Target {
    /// A source with nothing stated about it.
    pub fn source(source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..Self::default() }
    }

    /// As the user would type it.
    pub fn text(&self) -> String {
        let map = || self.map.as_ref().map(|map| map.display().to_string());
        self.source.clone().or_else(map).unwrap_or_default()
    }
}

pub enum Command {
    TogglePlay,
    Play(bool),
    Step,
    /// Starts over with new settings; from the first frame if `rewind`.
    Reset {
        rewind: bool,
        settings: Settings,
    },
    /// Applies what can change during a scan.
    Configure(Settings),
    RealTime(bool),
    Fusion(bool),
    Finish,
    Export(FileJob, PathBuf, ExportOptions),
    StopRecording,
    Show(Wanted),
    /// The last snapshot has been taken.
    Seen,
    /// The user is working the window.
    Busy,
    /// The user is done with the scan, so its autosave can go.
    Discard,
}

/// What was opened.
pub struct Opened {
    pub name: String,
    /// `None` for a saved map on its own.
    pub source: Option<SourceInfo>,
    pub map: Option<PathBuf>,
    pub camera: Option<CameraRemote>,
}

/// The state of the scan at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub playing: bool,
    pub ended: bool,
    /// Nothing has been added since the last refinement.
    pub finished: bool,
    pub position: usize,
    pub dropped: u64,
    pub skipped: usize,
    pub frame_rate_hz: Option<f32>,
    /// Frames come faster than they are tracked.
    pub outrun: bool,
    pub interruption: Option<String>,
    pub recorded_frames: Option<usize>,
    /// The settings in force.
    pub settings: Settings,
    pub depth_range_m: [f32; 2],
    pub summary: Summary,
    pub course: Arc<Course>,
    pub overview: Overview,
    pub pictures: Pictures,
    pub probe: Option<PixelProbe>,
    pub bounds_m: Option<[[f32; 3]; 2]>,
}

/// Counts a live scan's frames, and how many of them a written mesh or map holds.
#[derive(Default)]
struct Ledger {
    scanned: AtomicU64,
    saved: AtomicU64,
}

/// The window's end of a worker. Dropping it stops the worker, after the commands already sent.
pub struct Worker {
    pub target: Target,
    commands: Sender<Command>,
    opened: Receiver<Result<Opened>>,
    snapshots: Receiver<Snapshot>,
    ledger: Arc<Ledger>,
}

/// The worker's end.
struct Link {
    gpu: Gpu,
    notifier: Notifier,
    commands: Receiver<Command>,
    snapshots: Sender<Snapshot>,
    ledger: Arc<Ledger>,
}

impl Worker {
    /// Starts opening `target`, once the threads in `after` have let go of their cameras.
    pub fn spawn(
        target: Target,
        config: Config,
        (gpu, notifier, environment): (Gpu, Notifier, Environment),
        after: Vec<JoinHandle<()>>,
    ) -> (Self, JoinHandle<()>) {
        let (commands, command_receiver) = crossbeam_channel::unbounded();
        let (opened_sender, opened) = crossbeam_channel::bounded(1);
        // With room for one, the worker draws no faster than the window shows.
        let (snapshot_sender, snapshots) = crossbeam_channel::bounded(1);
        let ledger = Arc::<Ledger>::default();
        let worker = Self { target: target.clone(), commands, opened, snapshots, ledger: ledger.clone() };
        let link =
            Link { gpu, notifier: notifier.clone(), commands: command_receiver, snapshots: snapshot_sender, ledger };
        let thread = std::thread::spawn(move || {
            after.into_iter().for_each(|thread| drop(thread.join()));
            let (answer, engine) = match engine::Engine::open(link, &target, &config, &environment) {
                Ok((engine, opened)) => (Ok(opened), Some(engine)),
                Err(error) => (Err(error), None),
            };
            let awaited = opened_sender.send(answer).is_ok();
            notifier.wake();
            if let Some(engine) = engine.filter(|_| awaited) {
                engine.serve();
            }
        });
        (worker, thread)
    }

    pub fn send(&self, command: Command) {
        // A worker that has gone is reported by `take_snapshot`.
        drop(self.commands.send(command));
    }

    pub fn take_opened(&self) -> Option<Result<Opened>> {
        take(&self.opened).transpose().map(Result::flatten)
    }

    pub fn take_snapshot(&self) -> Result<Option<Snapshot>> {
        let snapshot = take(&self.snapshots)?;
        if snapshot.is_some() {
            self.send(Command::Seen);
        }
        Ok(snapshot)
    }

    /// Whether it holds frames of a camera that are in no written mesh or map.
    pub fn has_unsaved_scan(&self) -> bool {
        self.ledger.scanned.load(Relaxed) > self.ledger.saved.load(Relaxed)
    }
}

fn take<T>(receiver: &Receiver<T>) -> Result<Option<T>> {
    match receiver.try_recv() {
        Ok(value) => Ok(Some(value)),
        Err(TryRecvError::Empty) => Ok(None),
        Err(TryRecvError::Disconnected) => Err(anyhow!("the scan stopped on an internal error, shown in the terminal")),
    }
}
