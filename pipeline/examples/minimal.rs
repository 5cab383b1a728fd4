//! Tracks a camera that slides through a corner of a room, and meshes the corner.
//!
//! `cargo run --release -p depthloom-pipeline --example minimal`

use depthloom_pipeline::{Calibration, Frame, Gpu, Lens, Pipeline, Preset, Result};
use std::sync::Arc;

const LENS: Lens = Lens::pinhole(320, 240, [260.0, 260.0, 159.5, 119.5]);

/// Depth in millimetres to a back wall, a right wall and a floor, from `x_m` to the right of the start.
fn depth_mm(x_m: f64) -> Vec<u16> {
    let pixel = |u: u32, v: u32| {
        let (right, down) = ((f64::from(u) - LENS.cx) / LENS.fx, (f64::from(v) - LENS.cy) / LENS.fy);
        let depth_m = [2.0, (0.8 - x_m) / right, 0.5 / down].into_iter().filter(|z| *z > 0.0).fold(f64::MAX, f64::min);
        (depth_m * 1000.0).round() as u16
    };
    (0..LENS.height).flat_map(|v| (0..LENS.width).map(move |u| pixel(u, v))).collect()
}

fn main() -> Result<()> {
    let gpu = Gpu::open(None)?;
    let mut pipeline = Pipeline::new(&gpu, &Calibration::new(LENS, 1000.0), &Preset::Fast.settings())?;
    for index in 0..=20 {
        let time_s = f64::from(index) / 30.0;
        pipeline.push(Arc::new(Frame { time_s, depth: depth_mm(0.3 * time_s), colour: None }))?;
    }
    pipeline.finish(&mut |_| {})?;
    for report in pipeline.take_reports() {
        println!(
            "{:.2} s: {}, x = {:.4} m",
            report.time_s,
            report.status.name(),
            report.world_from_camera.translation.x
        );
    }
    println!("{} triangles on {}", pipeline.mesh(&mut |_| {})?.triangles.len(), gpu.name());
    Ok(())
}
