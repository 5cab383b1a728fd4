//! Scanning with a camera, which a built-in scene stands in for.

use crate::driver::{SCENE, Window, config, environment, eventually};
use depthloom::{config::Config, feed};
use depthloom_datasets::{Camera, CameraEvent, Frames, Recording, Source};
use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};
use tempfile::tempdir;

/// Whether the camera named `loose` has its cable out.
static UNPLUGGED: AtomicBool = AtomicBool::new(false);

/// Sways over the scene's first frames, for as long as it is asked.
struct SceneCamera {
    scene: Arc<dyn Recording>,
    period: Duration,
    count: usize,
    loose: bool,
    unplugged: bool,
}

impl Camera for SceneCamera {
    fn next_event(&mut self, _: Duration) -> Option<CameraEvent> {
        std::thread::sleep(self.period);
        let unplugged = self.loose && UNPLUGGED.load(Relaxed);
        match (std::mem::replace(&mut self.unplugged, unplugged), unplugged) {
            (false, true) => return Some(CameraEvent::Interrupted("the cable is out".into())),
            (true, true) => return None,
            (true, false) => return Some(CameraEvent::Reconnected),
            (false, false) => self.count += 1,
        }
        let mut frame = self.scene.read((self.count % 8).abs_diff(4), true).unwrap();
        frame.time_s = self.count as f64 * self.period.as_secs_f64();
        frame.colour.iter_mut().for_each(|colour| colour.time_s = frame.time_s);
        Some(CameraEvent::Frame { frame, dropped: if self.period < Duration::from_millis(50) { 3 } else { 0 } })
    }
}

fn open_camera(name: &str, config: &Config) -> anyhow::Result<Source> {
    if Path::new(name).exists() {
        return feed::open_source(name, config);
    }
    let source = feed::open_source(SCENE, config)?;
    let Frames::Recorded(scene) = source.frames else { panic!("a scene is recorded") };
    let period = Duration::from_millis(if name == "hasty" { 40 } else { 80 });
    let camera = SceneCamera { scene, period, count: 0, loose: name == "loose", unplugged: false };
    Ok(Source { name: name.into(), truth: None, frames: Frames::Live(Box::new(camera)), ..source })
}

fn start(camera: Option<&str>, home: &Path) -> Window {
    let mut surroundings = environment(home);
    surroundings.open_source = open_camera;
    Window::open(camera, Config { source: Default::default(), ..config(1) }, surroundings)
}

fn autosave(home: &Path) -> Option<PathBuf> {
    let mut paths = fs::read_dir(home.join("state/autosave")).ok()?.flatten().map(|entry| entry.path());
    paths.find(|path| path.extension().is_some_and(|end| end == "dlmap"))
}

/// Clicks the window's close button, and returns whether the window goes.
fn close(window: &mut Window) -> bool {
    window.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.harness.step();
    !window.harness.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose)
}

#[test]
fn an_unsaved_scan_is_not_lost_without_a_question() {
    let home = tempdir().unwrap();
    let mut window = start(Some("steady"), home.path());
    window.reach(3);
    window.click("Reset");
    window.see("has not been saved");
    window.click("Cancel");
    window.click("Sources");
    window.click("room");
    window.see("has not been saved");
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Back to steady");
    assert!(window.shows("Tracking good"));

    assert!(!close(&mut window));
    window.click("Save map…");
    window.give_path("scan.dlmap");
    window.see("keyframes to");
    eventually(|| autosave(home.path())).unwrap();
    assert!(close(&mut window));
    drop(window);
    assert_eq!(autosave(home.path()), None);
}

#[test]
fn a_scan_that_was_cut_short_is_offered_again() {
    let home = tempdir().unwrap();
    let mut window = start(Some("steady"), home.path());
    window.until("an autosave", |_| autosave(home.path()));
    window.click("Sources");
    assert!(!window.shows("cut short"), "a running scan's autosave is not on offer");
    drop(window);

    let mut window = start(None, home.path());
    window.click("Recover");
    window.see("Saved map");
    assert!(fs::metadata(window.export("Mesh…", "recovered.ply")).unwrap().len() > 10_000);
    window.click("Sources");
    window.click("Delete…");
    window.click("Delete it for good");
    assert_eq!(autosave(home.path()), None);
}

#[test]
fn recording_and_the_map_outlast_an_unplugged_cable() {
    let home = tempdir().unwrap();
    let mut window = start(Some("loose"), home.path());
    window.click("Record");
    let folder = window.give_path("recording");
    window.control("Stop recording");
    window.reach(window.position().unwrap() + 3);
    UNPLUGGED.store(true, Relaxed);
    window.see("The cable is out");
    let taken = window.position().unwrap();
    UNPLUGGED.store(false, Relaxed);
    window.reach(taken + 2);
    assert!(!window.shows("The cable is out") && window.shows("0 lost"));
    window.click("Stop recording");
    let message = window.see("Recorded ");
    let Frames::Recorded(recording) = feed::open_source(folder.to_str().unwrap(), &config(1)).unwrap().frames else {
        panic!("a folder is recorded")
    };
    assert!(recording.frame_count() >= 3 && message.contains(&format!(" {} frames", recording.frame_count())));
    window.click("Finish");
    window.see("Finished");
}

#[test]
fn a_camera_that_outruns_the_adapter_brings_an_offer_of_a_lighter_preset() {
    let home = tempdir().unwrap();
    let mut window = start(Some("hasty"), home.path());
    window.click("Timings");
    window.see("Slower than real time");
    assert_ne!(window.value_of("Dropped"), "0");
    window.click("Restart with kfusion");
    window.click("Discard scan");
    window.click("Settings");
    window.control("Pause");
    assert!(window.control("Voxel size").value().unwrap().starts_with("0.01875"));
    window.until("the new settings", |window| (!window.shows("Restart to apply")).then_some(()));
}
