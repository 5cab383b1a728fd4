//! Playing a recording, changing settings and exporting.

use crate::driver::{SCENE, Window, config, environment, headless_trajectory};
use depthloom::config::Config;
use depthloom_datasets::mesh::{self, Bounds};
use eframe::egui::{Key, Modifiers};
use std::fs;
use tempfile::tempdir;

/// A long scene, paused and back before its first frame.
fn paused_at_start(home: &std::path::Path) -> Window {
    let mut window = Window::open(Some(SCENE), config(300), environment(home));
    window.reach(1);
    window.click("Pause");
    window.click("Restart");
    window.see("No frame has been tracked yet");
    window
}

#[test]
fn pause_step_and_play_move_as_they_say() {
    let home = tempdir().unwrap();
    let mut window = paused_at_start(home.path());
    assert_eq!(window.position(), Some(0));
    window.click("Step");
    window.press(Modifiers::NONE, Key::Period);
    window.see("2 good");
    assert_eq!(window.position(), Some(2));
    assert!(window.shows("Paused") && window.shows("Tracking good"));

    window.click("Fusion");
    window.click("Step");
    window.see("3 good");
    assert_eq!(window.value_of("Fused"), "no");

    window.click("Fusion");
    window.click("Reset");
    window.see("No frame has been tracked yet");
    assert_eq!(window.position(), Some(3));
    window.press(Modifiers::NONE, Key::Space);
    window.reach(6);
    window.control("Pause");
}

#[test]
fn an_interrupted_run_with_views_on_show_equals_the_headless_one() {
    let home = tempdir().unwrap();
    let mut window = Window::open(Some(SCENE), config(30), environment(home.path()));
    window.control("Depth view").hover();
    window.press(Modifiers::NONE, Key::Space);
    window.press(Modifiers::NONE, Key::Period);
    window.press(Modifiers::NONE, Key::F);
    window.press(Modifiers::NONE, Key::T);
    window.press(Modifiers::NONE, Key::Space);
    window.see("Finished");
    let windowed = fs::read_to_string(window.export("Trajectory…", "windowed.txt")).unwrap();
    assert_eq!(windowed.lines().filter(|line| !line.starts_with('#')).count(), 30);
    assert_eq!(windowed, headless_trajectory(&config(30), home.path()));
}

#[test]
fn figures_timings_and_the_value_under_the_pointer_are_shown() {
    let home = tempdir().unwrap();
    let mut window = Window::finished(6, home.path());
    let ate_cm: f32 = window.value_of("Error (ATE)").trim_end_matches(" cm").parse().unwrap();
    assert!(ate_cm < 2.0, "{ate_cm}");
    window.click("Timings");
    assert_eq!(window.value_of("Dropped"), "0");
    assert!(window.shows("track, reduce") || window.shows("cannot time its stages"));

    window.control("Depth view").hover();
    let metres = |text: &String| text.strip_suffix(" m")?.parse::<f32>().ok();
    let depth_m = window.until("a depth", |window| window.texts().iter().find_map(metres));
    assert!((0.5..4.0).contains(&depth_m), "{depth_m}");
    window.click("ICP outcome view");
    window.click("Back to 3D");
    window.control("3D view");
}

#[test]
fn a_live_setting_applies_at_once_and_another_after_a_restart() {
    let home = tempdir().unwrap();
    let mut window = paused_at_start(home.path());
    window.click("Settings");
    window.enter("Map memory", "512");
    assert!(!window.shows("Restart to apply"));
    window.click("Step");
    window.click("Tracking");
    window.see("of 512 MB");
    let bricks = |window: &Window| window.value_of("Size").replace([',', ' '], "").replace("bricks", "").parse::<u32>();
    let fine = bricks(&window).unwrap();

    window.click("Settings");
    window.enter("Voxel size", "0.06");
    window.click("Restart to apply");
    window.see("No frame has been tracked yet");
    assert!(!window.shows("Restart to apply"));
    window.click("Save settings…");
    let path = window.give_path("config.toml");
    let mut saved = Config::default();
    saved.load(&path).unwrap();
    assert_eq!((saved.settings.voxel_size_m, saved.settings.map_memory_mb), (0.06, 512));
    window.click("Step");
    window.click("Tracking");
    window.see("1 good");
    assert!(bricks(&window).unwrap() < fine / 2);

    fs::write(&path, "map_memory_mb = 300\n").unwrap();
    fs::write(home.path().join("bad.toml"), "voxel_sise_m = 1\n").unwrap();
    window.click("Settings");
    for (name, message) in [("bad.toml", "voxel_sise_m"), ("config.toml", "Loaded the settings")] {
        window.click("Load settings…");
        window.give_path(name);
        window.see(message);
    }
    window.click("Tracking");
    window.see("of 300 MB");
}

#[test]
fn meshes_are_exported_cropped_and_never_over_a_file_unasked() {
    let home = tempdir().unwrap();
    let mut window = Window::finished(6, home.path());
    let whole = mesh::read(&window.export("Mesh…", "whole.ply")).unwrap();
    assert!(whole.triangles.len() > 1000);
    let points = mesh::read(&window.export("Point cloud…", "points.ply")).unwrap();
    assert_eq!((points.positions_m.len(), points.triangles.len()), (whole.positions_m.len(), 0));

    window.click("Mesh");
    window.click("Crop");
    window.control("Fit to map");
    let rail = window.control("x, to the right").rect();
    window.harness.drag_at(rail.left_center() + [4.0, 0.0].into());
    window.harness.hover_at(rail.center());
    window.harness.drop_at(rail.center());
    window.harness.run_steps(2);
    let cropped = mesh::read(&window.export("Mesh…", "cropped.obj")).unwrap();
    let least_x = |mesh: &depthloom_pipeline::Mesh| Bounds::of(&mesh.positions_m).unwrap().min[0];
    assert!(least_x(&cropped) > least_x(&whole) + 0.5);

    window.click("Export mesh…");
    window.give_path("whole.xyz");
    window.see("The name must end in");
    let path = window.give_path("whole.ply");
    window.see("will be replaced");
    assert_eq!(mesh::read(&path).unwrap(), whole);
    window.click("Replace");
    window.until("the smaller mesh", |_| {
        (mesh::read(&path).unwrap().triangles.len() < whole.triangles.len()).then_some(())
    });
}
