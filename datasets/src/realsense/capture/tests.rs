//! The capture thread against links that the test feeds, starves and breaks.

use super::*;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use depthloom_pipeline::{ColourImage, Lens};

const LONG: Duration = Duration::from_secs(60);
const SHORT: Duration = Duration::from_millis(20);
const PATIENT: Patience = Patience { start: LONG, stall: LONG, retry: SHORT, stop: LONG };

enum Step {
    Frame(u64),
    Nothing,
    /// Blocks until the sender is dropped.
    Hang(Receiver<()>),
    Panic,
}

struct FakeLink {
    steps: Receiver<Step>,
    applied: Sender<CameraOptions>,
}

impl Link for FakeLink {
    fn wait(&mut self, timeout: Duration) -> std::result::Result<Option<Captured>, String> {
        match self.steps.recv_timeout(timeout) {
            Ok(Step::Frame(number)) => {
                let time_s = number as f64 / 30.0;
                let colour = Some(ColourImage { time_s: time_s + 0.01, bytes: Vec::new() });
                Ok(Some(Captured { number, frame: Frame { time_s, depth: vec![number as u16], colour } }))
            }
            Ok(Step::Hang(release)) => Ok(release.recv().ok().and(None)),
            Ok(Step::Panic) => panic!("an unknown enum value"),
            Ok(Step::Nothing) | Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err("unplugged".into()),
        }
    }

    fn apply(&mut self, options: &CameraOptions) -> std::result::Result<(), String> {
        self.applied.send(options.clone()).ok();
        options.visual_preset.as_ref().map_or(Ok(()), |_| Err("no presets".into()))
    }

    fn is_finite(&self) -> bool {
        false
    }
}

/// A USB port to plug fake cameras into.
struct Port(Sender<(FakeLink, u32)>);

struct Cable {
    steps: Sender<Step>,
    applied: Receiver<CameraOptions>,
}

impl Port {
    fn plug(&self, width: u32) -> Cable {
        let ((steps, link_steps), (link_applied, applied)) = (bounded(0), unbounded());
        self.0.send((FakeLink { steps: link_steps, applied: link_applied }, width)).unwrap();
        Cable { steps, applied }
    }
}

impl Cable {
    /// Returns once the capture has dealt with the frames.
    fn send(&self, numbers: &[u64]) {
        for step in numbers.iter().copied().map(Step::Frame).chain([Step::Nothing]) {
            self.steps.send_timeout(step, LONG).unwrap();
        }
    }
}

fn try_open(options: &CameraOptions, patience: Patience) -> (Port, Cable, Result<Source>) {
    let (port, plugged) = unbounded();
    let port = Port(port);
    let cable = port.plug(1);
    let connect = move || {
        let (link, width) = plugged.try_recv().map_err(|_| Error::Source("no camera".into()))?;
        let calibration = Calibration::new(Lens::pinhole(width, 1, [1.0; 4]), 1000.0);
        Ok((Box::new(link) as _, Setup { name: "fake".into(), calibration, warnings: vec![], limits: <_>::default() }))
    };
    (port, cable, start(connect, options, patience))
}

fn open(patience: Patience) -> (Port, Cable, Box<dyn Camera>) {
    let (port, cable, source) = try_open(&CameraOptions::default(), patience);
    let Frames::Live(camera) = source.unwrap().frames else { panic!("not live") };
    (port, cable, camera)
}

fn next_frame(camera: &mut dyn Camera) -> (Frame, u64) {
    match camera.next_event(LONG) {
        Some(CameraEvent::Frame { frame, dropped }) => (frame, dropped),
        other => panic!("{other:?} is no frame"),
    }
}

fn next_interruption(camera: &mut dyn Camera) -> String {
    match camera.next_event(LONG) {
        Some(CameraEvent::Interrupted(reason)) => reason,
        other => panic!("{other:?} is no interruption"),
    }
}

#[test]
fn the_newest_frame_wins_and_every_drop_is_counted() {
    let (_port, cable, mut camera) = open(PATIENT);
    cable.send(&[1, 2, 2, 5, 6]);
    let (frame, dropped) = next_frame(camera.as_mut());
    assert_eq!((frame.depth[0], dropped), (6, 5));
    cable.send(&[6]);
    assert!(camera.next_event(Duration::ZERO).is_none());
    cable.send(&[7]);
    assert_eq!(next_frame(camera.as_mut()).1, 0);
}

#[test]
fn an_unplugged_camera_comes_back_with_its_options_and_rising_time() {
    let (port, cable, mut camera) = open(PATIENT);
    let dim = CameraOptions { laser_power_mw: Some(30.0), ..Default::default() };
    camera.remote().unwrap().set(dim.clone());
    cable.send(&[900]);
    assert_eq!(cable.applied.try_iter().last(), Some(dim.clone()));
    drop(cable);
    let (before, _) = next_frame(camera.as_mut());
    assert_eq!([(); 2].map(|()| next_interruption(camera.as_mut())), ["unplugged", "no camera"]);
    assert!(camera.next_event(5 * SHORT).is_none(), "failed attempts are reported once");

    let cable = port.plug(1);
    cable.send(&[1]);
    assert!(matches!(camera.next_event(LONG), Some(CameraEvent::Reconnected)));
    let (after, dropped) = next_frame(camera.as_mut());
    assert!(after.time_s > before.time_s && dropped == 0);
    assert!((after.colour.unwrap().time_s - after.time_s - 0.01).abs() < 1e-9);
    assert_eq!(cable.applied.try_recv(), Ok(dim));
}

#[test]
fn a_stalled_camera_is_restarted() {
    let (port, _silent, mut camera) = open(Patience { stall: 10 * SHORT, ..PATIENT });
    port.plug(1).send(&[1]);
    assert!(next_interruption(camera.as_mut()).contains("stopped sending"));
    assert!(matches!(camera.next_event(LONG), Some(CameraEvent::Reconnected)));
    assert_eq!(next_frame(camera.as_mut()).0.depth, [1]);
}

#[test]
fn a_camera_that_returns_in_another_mode_is_not_used() {
    let (port, cable, mut camera) = open(PATIENT);
    let _smaller = port.plug(2);
    drop(cable);
    assert_eq!(next_interruption(camera.as_mut()), "unplugged");
    assert!(next_interruption(camera.as_mut()).contains("another mode"));
}

#[test]
fn a_stuck_driver_is_reported_and_does_not_hang_the_stop() {
    let (_port, cable, mut camera) = open(Patience { start: 50 * SHORT, stop: SHORT, ..PATIENT });
    let (_release, stuck) = bounded(0);
    cable.steps.send(Step::Hang(stuck)).unwrap();
    let event = std::iter::repeat_with(|| camera.next_event(SHORT)).take(3000).flatten().next();
    assert!(matches!(event, Some(CameraEvent::Interrupted(reason)) if reason.contains("does not answer")));
    drop(camera);
}

#[test]
fn a_driver_stuck_in_connecting_is_an_error() {
    let (_release, stuck) = bounded::<()>(0);
    let connect = move || Err(Error::Source(format!("{:?}", stuck.recv())));
    let opened = start(connect, &CameraOptions::default(), Patience { start: SHORT, stop: SHORT, ..PATIENT });
    assert!(opened.is_err_and(|error| error.to_string().contains("does not answer")));
}

#[test]
fn stopping_releases_the_camera() {
    let (_port, cable, camera) = open(PATIENT);
    drop(camera);
    assert!(cable.steps.try_send(Step::Nothing).is_err_and(|error| error.is_disconnected()));
}

#[test]
fn a_panic_in_the_driver_ends_the_stream() {
    let (_port, cable, mut camera) = open(PATIENT);
    cable.steps.send(Step::Panic).unwrap();
    assert!(matches!(camera.next_event(LONG), Some(CameraEvent::Ended)));
}

#[test]
fn refused_options_fail_the_start_but_not_a_running_scan() {
    let refused = CameraOptions { visual_preset: Some("Hand".into()), ..Default::default() };
    assert!(try_open(&refused, PATIENT).2.is_err_and(|error| error.to_string() == "no presets"));
    let (_port, cable, mut camera) = open(PATIENT);
    camera.remote().unwrap().set(refused);
    cable.send(&[1]);
    assert_eq!(camera.remote().unwrap().refusal().as_deref(), Some("no presets"));
    assert_eq!(next_frame(camera.as_mut()).0.depth, [1]);
}
