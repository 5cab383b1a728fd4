//! Whole runs: repeatability, growth, limits and bad input.

use super::rig::*;
use crate::{Calibration, Error, Frame, Gpu, Lens, Mesh, Pipeline, Pose, Preset, Settings, StampedPose};
use std::sync::Arc;

fn run(gpu: &Gpu, settings: &Settings, frames: &[Frame], wait: bool) -> (Vec<StampedPose>, Mesh, u64) {
    let mut pipeline = Pipeline::new(gpu, &Calibration::new(LENS, UNITS_PER_M), settings).unwrap();
    for frame in frames {
        pipeline.push(Arc::new(frame.clone())).unwrap();
        if wait {
            pipeline.wait().unwrap();
        }
    }
    pipeline.wait().unwrap();
    let gpu_bytes = pipeline.take_reports().last().unwrap().map.gpu_bytes;
    (pipeline.trajectory(), pipeline.mesh(&mut |_| {}).unwrap(), gpu_bytes)
}

fn sweep(count: usize) -> Vec<Frame> {
    let at = |index: f64| pose([0.004 * index, 0.0, -0.003 * index], [0.0, -0.01 * index, 0.0]);
    (0..count).map(|index| spoil(frame(&LENS, index, &at(index as f64), hit_corner))).collect()
}

#[test]
fn results_repeat_whether_or_not_frames_are_waited_for_and_without_optional_features() {
    let adapter = Gpu::choose_adapter(&Gpu::adapters(), None).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let (settings, frames) = (Preset::Fast.settings(), sweep(8));
    let first = run(&GPU, &settings, &frames, false);
    assert_eq!(first.0.len(), 8);
    assert!(first == run(&Gpu::from_device(device, queue), &settings, &frames, true));
}

/// A wide lens, so that few pixels cover many bricks.
const WIDE: Lens = Lens::pinhole(320, 240, [100.0, 100.0, 159.5, 119.5]);

fn wall_at(index: usize) -> (Arc<Frame>, Pose) {
    // Far from the origin, and on both sides of it.
    (
        Arc::new(frame(&WIDE, index * 30, &Pose::identity(), |_, _| 2.0)),
        pose([index as f64 * 60.0 - 300.0, 0.0, 0.0], [0.0; 3]),
    )
}

#[test]
fn the_map_grows_past_128_mib_and_drops_no_surface() {
    let mut rig = Rig::new(&Calibration::new(WIDE, UNITS_PER_M), &textbook_centimetre());
    // Not waited for, so that the map overflows with later frames in flight.
    for (frame, world_from_camera) in (0..11).map(wall_at) {
        rig.odometry.push(frame, crate::odometry::Placement::Known { world_from_camera, weight: 1.0 }).unwrap();
    }
    rig.odometry.wait().unwrap();
    let reports = rig.odometry.take_reports();
    assert!(reports.iter().map(|report| report.index).eq(0..11) && reports.iter().all(|report| report.fused));
    let each = reports[0].map.bricks;
    assert!(reports.iter().zip(1..).all(|(report, walls)| report.map.bricks.abs_diff(walls * each) < each / 4));
    assert!(reports[10].map.bricks as usize * 512 * 4 > 128 << 20, "{:?}", reports[10].map);

    let mesh = rig.odometry.map().mesh(&GPU, &mut |_| {}).unwrap();
    for index in 0..11 {
        let x_m = wall_at(index).1.translation.x as f32;
        let vertices =
            mesh.positions_m.iter().filter(|[x, _, z]| (x - x_m).abs() < 4.0 && (z - 2.0).abs() < 1e-3).count();
        assert!(vertices > 630 * 470, "wall {index} has {vertices} of its 640 x 480 vertices");
    }
}

fn textbook_centimetre() -> Settings {
    Settings { voxel_size_m: 0.01, truncation_m: 0.04, ..textbook() }
}

#[test]
fn tracking_through_an_overflow_does_not_depend_on_the_frames_in_flight() {
    let (settings, frames) = (Settings { voxel_size_m: 0.0012, ..Preset::Fast.settings() }, sweep(4));
    let first = run(&GPU, &settings, &frames, false);
    assert!(first.0.len() == 4 && first.2 > 120_000_000, "{} poses, {} bytes", first.0.len(), first.2);
    let waited = run(&GPU, &settings, &frames, true);
    assert_eq!(first.0, waited.0);
    assert!(first.1 == waited.1);
}

#[test]
fn a_full_map_is_an_error_and_can_still_be_meshed() {
    let settings = Settings { map_memory_mb: 30, ..textbook_centimetre() };
    let mut pipeline = Pipeline::new(&GPU, &Calibration::new(WIDE, UNITS_PER_M), &settings).unwrap();
    let outcome = (0..11).map(wall_at).try_for_each(|(frame, pose)| pipeline.push_at(frame, pose));
    assert!(matches!(outcome, Err(Error::MapFull { limit_mb: 30 })), "{outcome:?}");
    assert!(pipeline.mesh(&mut |_| {}).unwrap().positions_m.len() > 630 * 470);
}

#[test]
fn bad_frames_and_settings_are_refused() {
    let calibration = Calibration::new(LENS, UNITS_PER_M);
    let mut pipeline = Pipeline::new(&GPU, &calibration, &textbook()).unwrap();
    let good = sweep(1).remove(0);
    assert!(matches!(pipeline.push(Arc::new(Frame { depth: vec![1; 7], ..good.clone() })), Err(Error::Frame(_))));
    assert!(matches!(pipeline.push(Arc::new(Frame { time_s: f64::NAN, ..good.clone() })), Err(Error::Frame(_))));
    assert!(matches!(pipeline.push_at(Arc::new(good.clone()), pose([f64::NAN; 3], [0.0; 3])), Err(Error::Frame(_))));
    assert!(matches!(pipeline.push_at(Arc::new(good), pose([400.0, 0.0, 1e4], [0.0; 3])), Err(Error::Frame(_))));
    for settings in [Settings { voxel_size_m: 0.0, ..textbook() }, Settings { near_m: 5.0, ..textbook() }] {
        assert!(matches!(Pipeline::new(&GPU, &calibration, &settings), Err(Error::Setting { .. })));
    }
}
