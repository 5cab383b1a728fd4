//! The capture thread: it reads a link to a camera, notices when that fails, and connects again.

mod mailbox;
#[cfg(test)]
mod tests;

use super::{CameraLimits, CameraOptions, CameraRemote, model};
use crate::{Camera, CameraEvent, Error, Frames, Result, Source};
use depthloom_pipeline::{Calibration, Frame};
use mailbox::Mailbox;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A camera that is streaming.
pub(super) trait Link {
    /// The next frame, if one comes in time.
    fn wait(&mut self, timeout: Duration) -> std::result::Result<Option<Captured>, String>;
    fn apply(&mut self, options: &CameraOptions) -> std::result::Result<(), String>;
    /// Whether silence is the end, as with a file, and not a stall.
    fn is_finite(&self) -> bool;
}

/// A frame, with the camera's own count and clock.
pub(super) struct Captured {
    pub number: u64,
    pub frame: Frame,
}

/// What a link streams.
#[derive(Clone)]
pub(super) struct Setup {
    pub name: String,
    pub calibration: Calibration,
    pub warnings: Vec<String>,
    pub limits: CameraLimits,
}

/// Opens a link, each time to the same camera.
pub(super) trait Connect: FnMut() -> Result<(Box<dyn Link>, Setup)> + Send + 'static {}
impl<F: FnMut() -> Result<(Box<dyn Link>, Setup)> + Send + 'static> Connect for F {}

/// How long things may take.
#[derive(Debug, Clone, Copy)]
pub(super) struct Patience {
    /// To connect.
    pub start: Duration,
    /// From one frame to the next; three times this for a link's first.
    pub stall: Duration,
    /// Between attempts to reconnect.
    pub retry: Duration,
    /// For the thread to stop, after which it is left behind.
    pub stop: Duration,
}

impl Patience {
    pub const USUAL: Self = Self {
        start: Duration::from_secs(15),
        stall: Duration::from_secs(2),
        retry: Duration::from_millis(500),
        stop: Duration::from_secs(3),
    };
}

const POLL: Duration = Duration::from_millis(50);

struct LiveCamera {
    mailbox: Arc<Mailbox>,
    remote: CameraRemote,
    patience: Patience,
}

impl Camera for LiveCamera {
    fn next_event(&mut self, timeout: Duration) -> Option<CameraEvent> {
        // The thread reports stalls itself, unless it is stuck inside the driver.
        if self.mailbox.is_silent_for(self.patience.start) {
            self.mailbox
                .interrupt("the camera's driver does not answer; unplug the camera and plug it in again".into());
        }
        self.mailbox.take(timeout)
    }

    fn remote(&self) -> Option<CameraRemote> {
        Some(self.remote.clone())
    }
}

impl Drop for LiveCamera {
    fn drop(&mut self) {
        self.mailbox.stop(self.patience.stop);
    }
}

/// Connects on a new thread, which then captures until the source is dropped.
pub(super) fn start(mut connect: impl Connect, options: &CameraOptions, patience: Patience) -> Result<Source> {
    let camera = LiveCamera { mailbox: Arc::new(Mailbox::new()), remote: CameraRemote::default(), patience };
    camera.remote.set(options.clone());
    let mut capture = Capture { mailbox: camera.mailbox.clone(), remote: camera.remote.clone(), patience, clock: None };
    let (opened, opening) = crossbeam_channel::bounded(1);
    let work = move || {
        let options = capture.remote.options();
        let first = connect().and_then(|(mut link, setup)| {
            link.apply(&options).map_err(Error::Source)?;
            Ok((link, setup))
        });
        match first {
            Ok((link, setup)) if opened.send(Ok(setup.clone())).is_ok() => {
                capture.run(link, &setup.calibration, connect)
            }
            Ok(_) => {}
            Err(error) => drop(opened.send(Err(error))),
        }
    };
    std::thread::Builder::new().name("camera".into()).spawn(work).map_err(|error| Error::Source(error.to_string()))?;
    let Setup { name, calibration, warnings, limits } = opening
        .recv_timeout(patience.start)
        .map_err(|_| Error::Source("the camera does not answer; unplug it and plug it in again".into()))??;
    camera.remote.state().limits = limits;
    let (origins, frames) = (model::origins("the camera"), Frames::Live(Box::new(camera)));
    Ok(Source {
        name,
        format: "realsense",
        path: None,
        calibration,
        origins,
        truth: None,
        surface: None,
        warnings,
        frames,
    })
}

struct Capture {
    mailbox: Arc<Mailbox>,
    remote: CameraRemote,
    patience: Patience,
    clock: Option<Tick>,
}

/// The last frame's time: as delivered, by the camera and by the host.
struct Tick {
    time_s: f64,
    camera_s: f64,
    host: Instant,
}

impl Drop for Capture {
    /// Also after a panic inside realsense-rust, so that the reader is not left waiting.
    fn drop(&mut self) {
        self.mailbox.end();
    }
}

impl Capture {
    fn run(&mut self, link: Box<dyn Link>, calibration: &Calibration, mut connect: impl Connect) {
        let mut attempt = Ok(link);
        loop {
            match attempt {
                // Reported before the link is dropped, which can take the driver a while.
                Ok(mut link) => match self.stream(link.as_mut()) {
                    Ok(()) => return,
                    Err(reason) => self.mailbox.interrupt(reason),
                },
                Err(reason) => self.mailbox.interrupt(reason),
            }
            if self.mailbox.stops_within(self.patience.retry) {
                return;
            }
            attempt = connect().map_err(|error| error.to_string()).and_then(|(link, setup)| {
                let same = layout(&setup.calibration) == layout(calibration);
                same.then_some(link)
                    .ok_or_else(|| "the camera is back in another mode; use the port it had before".into())
            });
        }
    }

    /// Delivers frames until asked to stop, or until the link fails.
    fn stream(&mut self, link: &mut dyn Link) -> std::result::Result<(), String> {
        let (mut applied, mut last_number) = (None, None);
        let mut deadline = Instant::now() + 3 * self.patience.stall;
        while !self.mailbox.stops_within(Duration::ZERO) {
            let options = self.remote.options();
            if applied.as_ref() != Some(&options) {
                let refusal = link.apply(applied.insert(options)).err();
                self.remote.state().refusal = refusal;
                deadline = deadline.max(Instant::now() + self.patience.stall);
            }
            // The SDK repeats a depth image when only the colour is new.
            match link.wait(POLL)?.filter(|captured| Some(captured.number) != last_number) {
                Some(Captured { number, mut frame }) => {
                    let skipped = last_number.replace(number).map_or(0, |last| number.saturating_sub(last + 1));
                    self.restamp(&mut frame);
                    self.mailbox.deliver(frame, skipped);
                    deadline = Instant::now() + self.patience.stall;
                }
                None if Instant::now() < deadline => {}
                None if link.is_finite() => break,
                None => return Err("the camera stopped sending frames".into()),
            }
        }
        Ok(())
    }

    /// Keeps time rising evenly when the camera's clock restarts or jumps, by going by the host's for that step.
    fn restamp(&mut self, frame: &mut Frame) {
        let camera_s = frame.time_s;
        if let Some(last) = &self.clock {
            let (step_s, host_step_s) = (camera_s - last.camera_s, last.host.elapsed().as_secs_f64());
            let plausible = 0.0 < step_s && step_s < host_step_s + model::OTHER_CLOCK_S;
            frame.time_s = last.time_s + if plausible { step_s } else { host_step_s.max(1e-3) };
        }
        if let Some(colour) = &mut frame.colour {
            colour.time_s += frame.time_s - camera_s;
        }
        self.clock = Some(Tick { time_s: frame.time_s, camera_s, host: Instant::now() });
    }
}

/// What must not change for frames to fit the running pipeline.
fn layout(calibration: &Calibration) -> impl PartialEq {
    let colour = calibration.colour.map(|colour| (colour.lens.width, colour.lens.height, colour.format));
    (calibration.depth.width, calibration.depth.height, calibration.units_per_m, colour)
}
