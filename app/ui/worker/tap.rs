//! Recording a camera ahead of the pipeline, so that the folder gets the frames that tracking drops too.

use crate::ui::notices::Notifier;
use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use depthloom_datasets::{Camera, CameraEvent, FolderWriter};
use depthloom_pipeline::Calibration;
use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
    time::Duration,
};

/// How soon the tap notices that it is no longer wanted.
const PATIENCE: Duration = Duration::from_millis(100);

struct Recording {
    writer: FolderWriter,
    folder: PathBuf,
    frames: usize,
}

/// Starts and stops the recording of a tapped camera.
#[derive(Clone)]
pub struct Recorder {
    recording: Arc<Mutex<Option<Recording>>>,
    notifier: Notifier,
}

impl Recorder {
    pub fn new(notifier: Notifier) -> Self {
        Self { recording: Arc::default(), notifier }
    }

    /// The same camera, with its frames passing through this recorder.
    pub fn tap(&self, camera: Box<dyn Camera>) -> Box<dyn Camera> {
        let (sender, events) = crossbeam_channel::unbounded();
        let (alive, dropped) = crossbeam_channel::bounded(0);
        let (recorder, untaken) = (self.clone(), events.clone());
        let thread = std::thread::spawn(move || recorder.relay(camera, &sender, &untaken, &dropped));
        Box::new(Tap { events, running: Some((alive, thread)) })
    }

    pub fn start(&self, folder: PathBuf, calibration: &Calibration) -> Result<()> {
        let writer = FolderWriter::create(&folder, calibration)?;
        self.stop();
        *self.lock() = Some(Recording { writer, folder, frames: 0 });
        Ok(())
    }

    pub fn stop(&self) {
        let Some(Recording { writer, folder, .. }) = self.lock().take() else { return };
        let frames = writer.finish().map_err(Into::into);
        self.notifier.outcome(frames.map(|frames| format!("Recorded {frames} frames in {}", folder.display())));
    }

    /// The frames written so far, while it records.
    pub fn frames(&self) -> Option<usize> {
        self.lock().as_ref().map(|recording| recording.frames)
    }

    fn relay(
        &self,
        mut camera: Box<dyn Camera>,
        sender: &Sender<CameraEvent>,
        untaken: &Receiver<CameraEvent>,
        tap: &Receiver<()>,
    ) {
        while tap.try_recv().is_err_and(|error| error.is_empty()) {
            let Some(mut event) = camera.next_event(PATIENCE) else { continue };
            if let CameraEvent::Frame { frame, dropped } = &mut event {
                self.write(frame);
                // The newest frame wins; other events are kept.
                for old in untaken.try_iter().collect::<Vec<_>>() {
                    match old {
                        CameraEvent::Frame { dropped: before, .. } => *dropped += before + 1,
                        other => drop(sender.send(other)),
                    }
                }
            }
            let ended = matches!(event, CameraEvent::Ended);
            if sender.send(event).is_err() || ended {
                return;
            }
        }
    }

    fn write(&self, frame: &depthloom_pipeline::Frame) {
        let written = self.lock().as_mut().map(|recording| {
            recording.frames += 1;
            recording.writer.write(Arc::new(frame.clone()))
        });
        if let Some(Err(error)) = written {
            self.notifier.error(&anyhow::Error::from(error).context("recording stopped"));
            self.stop();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Recording>> {
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Tap {
    events: Receiver<CameraEvent>,
    /// Dropping the sender ends the thread.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Camera for Tap {
    fn next_event(&mut self, timeout: Duration) -> Option<CameraEvent> {
        match self.events.recv_timeout(timeout) {
            Ok(event) => Some(event),
            Err(error) => error.is_disconnected().then_some(CameraEvent::Ended),
        }
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.running.take() {
            drop(alive);
            drop(thread.join());
        }
    }
}
