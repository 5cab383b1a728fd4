//! What keyframes hold, and how many there are.

use crate::scan::{Scene, coarse};
use depthloom_pipeline::places::{Keyframe, KeyframeImage};
use depthloom_pipeline::{Frame, Lens, Pipeline, Preset, Settings};
use nalgebra::{Matrix2, Point3, Vector2};
use std::sync::Arc;

fn first_keyframe(pipeline: &mut Pipeline) -> Keyframe {
    pipeline.snapshot().unwrap().keyframes.swap_remove(0)
}

/// The distance of each of a keyframe's pixels from the true surface, in rising order.
fn errors_m(scene: &Scene, Keyframe { world_from_camera, image }: &Keyframe) -> Vec<f32> {
    let Lens { width, fx, fy, cx, cy, .. } = image.camera.lens;
    let pixels = (0..).zip(&image.frame.depth).filter(|(_, depth)| **depth != 0);
    let points = pixels.map(|(pixel, depth): (u32, _)| {
        let ray = Point3::new((f64::from(pixel % width) - cx) / fx, (f64::from(pixel / width) - cy) / fy, 1.0);
        world_from_camera * (ray * f64::from(*depth) / image.camera.units_per_m)
    });
    let mut errors_m: Vec<_> = points.map(|point| scene.surface.distance_m(point.cast().into())).collect();
    errors_m.sort_by(f32::total_cmp);
    errors_m
}

#[test]
fn merging_lowers_the_noise_and_widens_the_view() {
    let [single, merged] = [Preset::Fast, Preset::Default].map(|preset| {
        let mut scene = Scene::open("room@161x121");
        let mut pipeline = scene.pipeline(&coarse(preset));
        scene.show(&mut pipeline, (0..24).step_by(2));
        errors_m(&scene, &first_keyframe(&mut pipeline))
    });
    let [single_m, merged_m] = [&single, &merged].map(|errors_m| errors_m[errors_m.len() / 2]);
    assert!(single_m < 0.01 && merged_m < 0.5 * single_m, "{single_m} m, then {merged_m} m");
    assert!(merged.len() > single.len() * 102 / 100, "{} pixels, then {}", single.len(), merged.len());
}

#[test]
fn outliers_in_a_keyframes_first_frame_are_voted_out() {
    let mut scene = Scene::open("room@160x120");
    let mut pipeline = scene.pipeline(&coarse(Preset::Default));
    let mut spoilt = scene.frame(0);
    for (index, depth) in spoilt.depth.iter_mut().step_by(31).enumerate() {
        *depth = *depth / 4 * [3, 5][index % 2];
    }
    pipeline.push(Arc::new(spoilt)).unwrap();
    scene.show(&mut pipeline, 1..12);
    let errors_m = errors_m(&scene, &first_keyframe(&mut pipeline));
    let strays = errors_m.iter().filter(|error_m| **error_m > 0.1).count();
    assert!(strays < 160 * 120 / 31 / 10, "{strays} remain");
}

/// The smaller eigenvalue of the structure tensor of the 2x2 gradients around a pixel, for brightness from 0 to 1.
fn naive_response(image: &KeyframeImage, column: usize, row: usize) -> f64 {
    let yuyv = &image.frame.colour.as_ref().unwrap().bytes;
    let luma =
        |column: usize, row: usize| f64::from(yuyv[2 * (row * image.camera.lens.width as usize + column)]) / 219.0;
    let mut tensor = Matrix2::zeros();
    for (u, v) in (column - 2..column + 2).flat_map(|u| (row - 2..row + 2).map(move |v| (u, v))) {
        let [a, b, c, d] = [luma(u, v), luma(u + 1, v), luma(u, v + 1), luma(u + 1, v + 1)];
        let gradient = Vector2::new(b + d - a - c, c + d - a - b) / 2.0;
        tensor += gradient * gradient.transpose() / 16.0;
    }
    tensor.symmetric_eigenvalues().min()
}

#[test]
fn corners_are_local_maxima_of_the_naive_response_in_grid_order_and_clear_of_holes() {
    let mut scene = Scene::open("room@213x159");
    let mut pipeline = scene.pipeline(&coarse(Preset::Default));
    for _ in 0..2 {
        let mut frame = scene.frame(0);
        frame.depth[213 * 70..213 * 80].fill(0);
        pipeline.push(Arc::new(frame)).unwrap();
    }
    let image = first_keyframe(&mut pipeline).image;
    let Lens { width, height, fx, fy, cx, cy, .. } = image.camera.lens;
    let (width, height) = (width as usize, height as usize);
    assert!(image.corners.len() > 100, "{} corners", image.corners.len());
    let cells = image.corners.iter().map(|corner| {
        let [x, y, z] = corner.position_m.map(f64::from);
        let [column, row] = [fx * x / z + cx, fy * y / z + cy].map(|at| at.round() as usize);
        let window = || (0..25).map(|index| (column + index % 5 - 2, row + index / 5 - 2));
        assert!(window().all(|(u, v)| image.frame.depth[v * width + u] != 0), "a hole is near {column}, {row}");
        // The keyframe's brightness has been rounded to 8 bits since.
        let (strength, naive) = (f64::from(corner.response).sqrt(), naive_response(&image, column, row).sqrt());
        assert!((strength - naive).abs() < 0.5 / 219.0, "{strength} against {naive}");
        (((row + 1) * 24 - 1) / height, ((column + 1) * 32 - 1) / width, column, row)
    });
    let cells: Vec<_> = cells.collect();
    assert!(cells.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)));
    let touch = |a: &(_, _, usize, usize), b: &(_, _, usize, usize)| a.2.abs_diff(b.2).max(a.3.abs_diff(b.3)) == 1;
    assert!(!cells.iter().any(|a| cells.iter().any(|b| touch(a, b))));
}

#[test]
fn going_over_the_same_ground_adds_no_keyframes() {
    for preset in [Preset::Fast, Preset::Default] {
        let mut scene = Scene::open("room@80x60");
        let mut pipeline = scene.pipeline(&Settings { voxel_size_m: 0.04, ..preset.settings() });
        let counts = [(); 2].map(|()| {
            scene.show(&mut pipeline, (0..90).step_by(6).chain((6..=90).rev().step_by(6)));
            pipeline.overview().keyframes.len()
        });
        assert!(counts[0] >= 3 && counts[0] == counts[1], "{counts:?}");
    }
}

#[test]
fn given_poses_are_never_moved() {
    let mut scene = Scene::open("room@80x60");
    let mut pipeline = scene.pipeline(&coarse(Preset::Default));
    for index in (0..90).step_by(9) {
        pipeline.push_at(Arc::new(scene.frame(index)), scene.true_pose(index)).unwrap();
    }
    pipeline.finish(&mut |_| {}).unwrap();
    assert!(pipeline.overview().keyframes.len() > 1);
    assert!(scene.worst_error_m(&pipeline.trajectory()) < 1e-6);
}

#[test]
fn the_shortest_scans_can_be_finished() {
    let mut scene = Scene::open("room@80x60");
    let mut pipeline = scene.pipeline(&coarse(Preset::Default));
    pipeline.finish(&mut |_| {}).unwrap();
    scene.cover_lens(&mut pipeline, 2);
    pipeline.finish(&mut |_| {}).unwrap();
    assert!(pipeline.snapshot().unwrap().validate().unwrap_err().to_string().contains("no frame was tracked"));

    pipeline.push(Arc::new(Frame { colour: None, ..scene.frame(0) })).unwrap();
    pipeline.finish(&mut |_| {}).unwrap();
    assert_eq!((pipeline.trajectory().len(), pipeline.snapshot().unwrap().keyframes.len()), (1, 1));
    assert!(!pipeline.mesh(&mut |_| {}).unwrap().triangles.is_empty());

    scene.show(&mut pipeline, 1..4);
    pipeline.finish(&mut |_| {}).unwrap();
    assert_eq!(pipeline.trajectory().len(), 4);
}
