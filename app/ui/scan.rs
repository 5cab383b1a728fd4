//! An open source or map, as the window holds it.

use super::worker::{Command, Opened, Snapshot, Wanted, Worker};
use crate::config::Config;
use anyhow::Result;
use depthloom_pipeline::{Report, Settings};

pub struct Scan {
    pub worker: Worker,
    pub opened: Opened,
    pub snapshot: Snapshot,
    /// The settings last sent to the worker.
    settings: Settings,
    /// The views last asked of it.
    wanted: Wanted,
}

impl Scan {
    pub fn new(worker: Worker, opened: Opened, settings: &Settings) -> Self {
        let snapshot = Snapshot { settings: settings.clone(), ..Snapshot::default() };
        Self { worker, opened, snapshot, settings: settings.clone(), wanted: Wanted::default() }
    }

    pub fn refresh(&mut self) -> Result<()> {
        if let Some(snapshot) = self.worker.take_snapshot()? {
            self.snapshot = snapshot;
        }
        Ok(())
    }

    /// Tells the worker and the camera what has changed.
    pub fn sync(&mut self, wanted: Wanted, config: &Config) {
        if std::mem::replace(&mut self.wanted, wanted) != wanted {
            self.worker.send(Command::Show(wanted));
        }
        if self.settings != config.settings {
            self.settings = config.settings.clone();
            self.worker.send(Command::Configure(self.settings.clone()));
        }
        if let Some(camera) = self.opened.camera.as_ref().filter(|camera| camera.options() != config.camera) {
            camera.set(config.camera.clone());
        }
    }

    pub fn is_live(&self) -> bool {
        self.opened.source.as_ref().is_some_and(|source| source.live)
    }

    pub fn latest(&self) -> Option<&Report> {
        self.snapshot.summary.recent.last()
    }

    /// Whether `config` holds values that only a fresh start can apply.
    pub fn needs_restart(&self, config: &Config) -> bool {
        let applied = self.snapshot.settings.with_live_values(&config.settings);
        let differs = applied.is_ok_and(|applied| applied != config.settings);
        self.opened.source.is_some() && (differs || self.worker.target.stated != config.source)
    }
}
