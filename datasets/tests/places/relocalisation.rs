//! Finding the way back after tracking is lost, and into a saved map.

use crate::scan::{GPU, Scene, coarse};
use depthloom_pipeline::{Pipeline, Preset, Status};

fn lost_frames(pipeline: &mut Pipeline) -> usize {
    pipeline.wait().unwrap();
    let reports = pipeline.take_reports();
    assert!(reports.iter().all(|report| report.status != Status::Lost || !report.fused));
    reports.iter().filter(|report| report.status == Status::Lost).count()
}

fn scan_half_of_the_room(scene: &mut Scene, preset: Preset) -> Pipeline {
    let mut pipeline = scene.pipeline(&coarse(preset));
    scene.show(&mut pipeline, (0..150).step_by(5));
    assert_eq!(lost_frames(&mut pipeline), 0);
    pipeline
}

fn resumes_after_a_jump(mut scene: Scene, preset: Preset) {
    let mut pipeline = scan_half_of_the_room(&mut scene, preset);
    assert_eq!(pipeline.overview().way_back, None);
    scene.cover_lens(&mut pipeline, 3);
    assert_eq!(lost_frames(&mut pipeline), 3);
    let (way_back, _) = pipeline.overview().way_back.unwrap();
    assert!(way_back.inv_mul(&scene.true_pose(145)).rotation.angle() < 0.3);

    scene.show(&mut pipeline, (23..39).step_by(2));
    assert_eq!(lost_frames(&mut pipeline), 1);
    assert_eq!(pipeline.overview().way_back, None);
    pipeline.finish(&mut |_| {}).unwrap();
    assert!(scene.worst_error_m(&pipeline.trajectory()) < 0.015);
}

#[test]
fn tracking_resumes_after_a_jump() {
    resumes_after_a_jump(Scene::open("room@160x120"), Preset::Default);
}

#[test]
fn tracking_resumes_after_a_jump_on_depth_alone() {
    resumes_after_a_jump(Scene::open("room@160x120").without_colour(), Preset::Default);
}

#[test]
fn tracking_resumes_after_a_jump_with_single_frames_as_keyframes() {
    resumes_after_a_jump(Scene::open("room@160x120"), Preset::Fast);
}

#[test]
fn a_saved_map_is_continued_by_another_camera_but_not_in_another_room() {
    let mut first = scan_half_of_the_room(&mut Scene::open("room@160x120"), Preset::Default);
    first.finish(&mut |_| {}).unwrap();
    let saved = first.snapshot().unwrap();
    let resume = |scene: &Scene| Pipeline::resume(&GPU, &scene.calibration, &saved.settings, &saved).unwrap();

    for mut elsewhere in [Scene::open("tour@160x120"), Scene::open("twins@160x120").without_colour()] {
        let mut pipeline = resume(&elsewhere);
        elsewhere.show(&mut pipeline, (0..300).step_by(25));
        assert_eq!(lost_frames(&mut pipeline), 12);
        assert_eq!(pipeline.snapshot().unwrap().keyframes, saved.keyframes);
    }

    let mut scene = Scene::open("room@200x112");
    let mut second = resume(&scene);
    scene.show(&mut second, (117..220).step_by(5));
    assert_eq!(lost_frames(&mut second), 1);
    second.finish(&mut |_| {}).unwrap();
    assert!(scene.worst_error_m(&second.trajectory()) < 0.015);
    let (continued, mesh) = (second.snapshot().unwrap(), second.mesh(&mut |_| {}).unwrap());
    assert!(continued.keyframes.len() > saved.keyframes.len());
    assert!(mesh.triangles.len() > first.mesh(&mut |_| {}).unwrap().triangles.len() * 11 / 10);
    assert!(continued.mesh(&GPU, &mut |_| {}).unwrap() == mesh);
}

#[test]
fn a_live_scan_resumes_without_waiting_for_the_search() {
    let mut scene = Scene::open("room@160x120");
    let mut pipeline = scan_half_of_the_room(&mut scene, Preset::Fast);
    pipeline.set_real_time(true);
    scene.cover_lens(&mut pipeline, 3);
    let resumed = (0..200).any(|_| {
        scene.show(&mut pipeline, [23]);
        lost_frames(&mut pipeline) == 0
    });
    assert!(resumed && scene.worst_error_m(&pipeline.trajectory()) < 0.015);
}
