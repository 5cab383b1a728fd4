//! The public sequences: download one, then open it.

use crate::ui::{Environment, Target, notices::Notifier, widgets};
use depthloom_datasets::{
    Error,
    download::{Progress, Sequence},
};
use eframe::egui::{Popup, Response, Ui};
use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

struct Entry {
    sequence: Sequence,
    folder: Option<PathBuf>,
    /// The flag that cancels the download, and its thread. One left running at exit resumes next time.
    download: Option<(Arc<AtomicBool>, JoinHandle<()>)>,
}

pub struct Downloads {
    entries: Vec<Entry>,
    cache_dir: PathBuf,
    notifier: Notifier,
}

impl Downloads {
    pub fn new(environment: &Environment, notifier: &Notifier) -> Self {
        let cache_dir = environment.cache_dir.clone();
        let entry = |sequence: &Sequence| Entry {
            folder: sequence.cached(&cache_dir),
            sequence: sequence.clone(),
            download: None,
        };
        Self { entries: environment.catalogue.iter().map(entry).collect(), cache_dir, notifier: notifier.clone() }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Target> {
        widgets::section(ui, "Public sequences");
        let mut chosen = None;
        for Entry { sequence, folder, download } in &mut self.entries {
            if download.take_if(|(_, thread)| thread.is_finished()).is_some() {
                *folder = sequence.cached(&self.cache_dir);
            }
            let state = match (&folder, &download) {
                (Some(_), _) => "Downloaded",
                (None, Some(_)) => "Downloading; click to stop",
                (None, None) => "Not downloaded",
            };
            if download.is_some() {
                ui.ctx().request_repaint_after_secs(0.2);
            }
            let entry = super::entry(ui, &sequence.name, &format!("{state} · {}", sequence.description));
            match (&folder, &download) {
                (Some(folder), _) if entry.clicked() => chosen = Some(Target::source(folder.display().to_string())),
                (None, Some((cancel, _))) if entry.clicked() => cancel.store(true, Relaxed),
                (None, None) if agreed(&entry, sequence, &self.cache_dir) => {
                    *download = Some(start(sequence.clone(), self.cache_dir.clone(), &self.notifier));
                }
                _ => {}
            }
        }
        chosen
    }
}

/// Asks first: an archive is large, and comes from another party's server.
fn agreed(entry: &Response, sequence: &Sequence, cache_dir: &Path) -> bool {
    let question = Popup::from_toggle_button_response(entry).gap(4.0).show(|ui| {
        ui.set_width(entry.rect.width() - 18.0);
        widgets::hint(ui, format!("From {}", sequence.url));
        widgets::hint(ui, format!("Into {}", cache_dir.display()));
        ui.add(widgets::primary("Download")).clicked()
    });
    question.is_some_and(|answer| answer.inner)
}

fn start(sequence: Sequence, cache_dir: PathBuf, notifier: &Notifier) -> (Arc<AtomicBool>, JoinHandle<()>) {
    let cancel = Arc::new(AtomicBool::new(false));
    let (cancelled, job) = (cancel.clone(), notifier.job(format!("Downloading {}", sequence.name)));
    let thread = std::thread::spawn(move || {
        let progress = &mut |Progress { unpacking, done_bytes, total_bytes }| {
            let share = total_bytes.map_or(0.0, |total| done_bytes as f32 / total.max(1) as f32);
            job.advance(if unpacking { 0.8 + 0.2 * share } else { 0.8 * share });
        };
        let outcome = match sequence.fetch(&cache_dir, &cancelled, progress) {
            Ok(_) => Ok(format!("{} is ready to open", sequence.name)),
            Err(Error::Cancelled) => Ok(format!("Stopped; {} will resume where it was", sequence.name)),
            Err(error) => Err(error.into()),
        };
        job.end(outcome);
    });
    (cancel, thread)
}
