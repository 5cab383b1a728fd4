//! Keeping a live scan on disk, so that a crash does not lose it.
//!
//! A scan holds a lock beside its autosave. The system frees the lock when the process dies, which is how an
//! abandoned autosave is told from that of another open window.

use crate::ui::{Environment, notices::Notifier};
use anyhow::{Context, Result};
use depthloom_datasets::map_file;
use depthloom_pipeline::Pipeline;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread::JoinHandle,
    time::{Duration, Instant, SystemTime},
};

/// The autosaves of scans that were not closed on purpose, newest first, each with its age.
pub fn abandoned_autosaves(environment: &Environment) -> Vec<(PathBuf, Duration)> {
    let in_use = |map: &Path| File::open(lock_path(map)).is_ok_and(|lock| lock.try_lock().is_err());
    let mut found: Vec<_> = (fs::read_dir(environment.autosave_dir()).into_iter().flatten().flatten())
        .filter(|entry| entry.path().extension().is_some_and(|end| end == map_file::EXTENSION))
        .filter(|entry| !in_use(&entry.path()))
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())))
        .collect();
    found.sort_by_key(|(_, age)| *age);
    found
}

pub fn delete_autosave(map: &Path) -> Result<()> {
    drop(fs::remove_file(lock_path(map)));
    fs::remove_file(map).with_context(|| map.display().to_string())
}

fn lock_path(map: &Path) -> PathBuf {
    map.with_extension("lock")
}

pub struct Autosave {
    path: PathBuf,
    period: Duration,
    lock: Option<File>,
    due: Option<Instant>,
    writer: Option<JoinHandle<()>>,
}

impl Autosave {
    pub fn new(environment: &Environment) -> Self {
        let now_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let path = environment.autosave_dir().join(format!("scan-{now_ms}.{}", map_file::EXTENSION));
        Self { path, period: environment.autosave_period, lock: None, due: None, writer: None }
    }

    pub fn note_change(&mut self) {
        self.due.get_or_insert_with(|| Instant::now() + self.period);
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn save_if_due(&mut self, pipeline: &mut Pipeline, notifier: &Notifier) {
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return;
        }
        if self.writer.as_ref().is_some_and(|writer| !writer.is_finished()) {
            return self.note_change();
        }
        let report = |notifier: &Notifier, outcome: Result<()>| {
            outcome.context("the scan could not be autosaved").unwrap_or_else(|error| notifier.error(&error));
        };
        match self.take_lock().and_then(|()| Ok(pipeline.snapshot()?)) {
            Ok(map) if map.keyframes.is_empty() => {}
            Ok(map) => {
                let (path, notifier) = (self.path.clone(), notifier.clone());
                let write = move || report(&notifier, map_file::write(&path, &map).map_err(Into::into));
                self.writer = Some(std::thread::spawn(write));
            }
            Err(error) => report(notifier, Err(error)),
        }
    }

    pub fn discard(&mut self) {
        self.due = None;
        drop(self.writer.take().map(JoinHandle::join));
        if self.lock.take().is_some() {
            drop(delete_autosave(&self.path));
        }
    }

    fn take_lock(&mut self) -> Result<()> {
        if self.lock.is_none() {
            let path = lock_path(&self.path);
            path.parent().map(depthloom_datasets::atomic::prepare_folder).transpose()?;
            let lock = File::create(&path).with_context(|| path.display().to_string())?;
            lock.lock()?;
            self.lock = Some(lock);
        }
        Ok(())
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        drop(self.writer.take().map(JoinHandle::join));
    }
}
