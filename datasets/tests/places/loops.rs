//! Closing true loops, and no others.

use crate::scan::{Scene, coarse};
use depthloom_datasets::metrics;
use depthloom_pipeline::{Pipeline, Preset, Settings};
use nalgebra::Point3;

/// The share of the surface near the start of the tour that is far from any true surface, as a doubled wall is.
fn stray_share(scene: &Scene, pipeline: &mut Pipeline) -> f64 {
    let mesh = pipeline.mesh(&mut |_| {}).unwrap();
    let in_first_view = |&&[x, y, z]: &&[f32; 3]| x.abs() < 0.5 * z && y.abs() < 0.4 * z && z < 3.0;
    let errors_m: Vec<_> =
        mesh.positions_m.iter().filter(in_first_view).map(|at| scene.surface.distance_m(*at)).collect();
    errors_m.iter().filter(|error_m| **error_m > 0.04).count() as f64 / errors_m.len() as f64
}

#[test]
fn closing_the_tour_halves_its_error_and_repeats_whatever_the_caller_does_meanwhile() {
    let settings = Settings { rebuild_budget: 8, ..coarse(Preset::Default) };
    let run = |meanwhile: fn(&mut Pipeline)| {
        let mut scene = Scene::open("tour@128x96");
        let mut pipeline = scene.pipeline(&settings);
        // The end is gone over again, so that frames are still coming when the corrected map is swapped in.
        for index in (0..618).step_by(3).chain((540..618).rev().step_by(2)).chain(540..610) {
            scene.show(&mut pipeline, [index]);
            if index % 21 == 0 {
                meanwhile(&mut pipeline);
            }
        }
        pipeline.wait().unwrap();
        (scene, pipeline)
    };
    let (scene, mut pipeline) = run(|_| {});
    let (online, corrected, overview) = (pipeline.online_trajectory(), pipeline.trajectory(), pipeline.overview());
    assert_eq!(online.len(), scene.shown.len());
    assert!(overview.corrections > 0, "{:?}", overview.loops);
    assert!(overview.loops.iter().any(|[older, newer]| newer - older > 15));
    let lap = ..206;
    let [online_m, corrected_m] = [&online, &corrected].map(|poses| scene.ate_m(&poses[lap]));
    assert!(corrected_m < 0.5 * online_m, "{online_m} m online, {corrected_m} m corrected");
    assert!(scene.worst_error_m(&online[online.len() - 1..]) < 0.02);

    let mut shares = Vec::new();
    pipeline.finish(&mut |share| shares.push(share)).unwrap();
    assert!(shares.is_sorted() && shares.last() == Some(&1.0));
    let refined_m = scene.ate_m(&pipeline.trajectory()[lap]);
    assert!(refined_m < 0.5 * online_m, "{online_m} m online, {refined_m} m refined");
    let strays = stray_share(&scene, &mut pipeline);
    assert!(strays < 0.01, "{strays}");

    let (_, again) = run(|pipeline| drop(pipeline.snapshot().unwrap()));
    assert!(again.online_trajectory() == online && again.trajectory() == corrected);
}

#[test]
fn rooms_that_look_alike_are_not_merged() {
    let mut scene = Scene::open("twins@128x96");
    let mut pipeline = scene.pipeline(&coarse(Preset::Default));
    scene.show(&mut pipeline, (0..390).step_by(4));
    pipeline.finish(&mut |_| {}).unwrap();
    let (trajectory, overview) = (pipeline.trajectory(), pipeline.overview());
    assert_eq!(metrics::pair(&trajectory, &scene.shown).len(), scene.shown.len());
    assert!(scene.worst_error_m(&trajectory) < 0.03);
    let position = |index: usize| overview.keyframes[index] * Point3::origin();
    assert!(overview.loops.iter().all(|&[older, newer]| (position(older) - position(newer)).norm() < 2.5));
}
