//! mm2meters, the depth filters, the pyramid, depth2vertex and vertex2normal.

use super::rig::*;
use crate::{Calibration, DepthFilter, DepthNoise, Frame, Lens, Pose, Preset, Settings};

fn depth_at(image: &Image<f64>, u: i32, v: i32) -> Option<f64> {
    image.get(u, v).filter(|depth_m| *depth_m > 0.0)
}

fn mm2meters(frame: &Frame, lens: &Lens, n: i32) -> Image<f64> {
    Image::from_fn(lens.subsampled(n as u32), |u, v| match frame.depth[(v * n * lens.width as i32 + u * n) as usize] {
        u16::MAX => 0.0,
        raw => f64::from(raw) / UNITS_PER_M,
    })
}

fn bilateral(image: &Image<f64>, range_sigma_m: impl Fn(f64) -> f64) -> Image<f64> {
    Image::from_fn(image.lens, |u, v| {
        let Some(centre_m) = depth_at(image, u, v) else { return 0.0 };
        let (mut sum, mut weights) = (0.0, 0.0);
        for (du, dv) in (0..25).map(|i| (i % 5 - 2, i / 5 - 2)) {
            let Some(depth_m) = depth_at(image, u + du, v + dv) else { continue };
            let range = (depth_m - centre_m).powi(2) / (2.0 * range_sigma_m(centre_m).powi(2));
            let weight = (-f64::from(du * du + dv * dv) / 32.0).exp() * (-range).exp();
            (sum, weights) = (sum + weight * depth_m, weights + weight);
        }
        sum / weights
    })
}

fn sigma_m(depth_m: f64) -> f64 {
    f64::from(DepthNoise::KINECT.sigma_m(depth_m as f32) + Settings::default().noise_floor_m)
}

fn srad_step(image: &Image<f64>) -> Image<f64> {
    let differences = |u, v, centre_m: f64| {
        [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(du, dv)| depth_at(image, u + du, v + dv).map_or(0.0, |z| z - centre_m))
    };
    let conductance = |u, v| {
        let Some(z) = depth_at(image, u, v) else { return 0.0 };
        let gradient2: f64 = differences(u, v, z).iter().map(|d| (d / z).powi(2)).sum();
        let laplacian = differences(u, v, z).iter().sum::<f64>() / z;
        let q2 = (gradient2 / 2.0 - laplacian.powi(2) / 16.0) / (1.0 + laplacian / 4.0).powi(2);
        let speckle2 = 2.75 * (sigma_m(z) / z).powi(2);
        (1.0 / (1.0 + (q2 - speckle2) / (speckle2 * (1.0 + speckle2)))).min(1.0)
    };
    Image::from_fn(image.lens, |u, v| {
        let Some(z) = depth_at(image, u, v) else { return 0.0 };
        let [right, down, left, up] = differences(u, v, z);
        z + 0.8 / 4.0 * (conductance(u + 1, v) * right + conductance(u, v + 1) * down + conductance(u, v) * (left + up))
    })
}

fn halve(image: &Image<f64>) -> Image<f64> {
    Image::from_fn(image.lens.halved(), |u, v| {
        let Some(first_m) = depth_at(image, 2 * u, 2 * v) else { return 0.0 };
        let block = (0..4).filter_map(|i| depth_at(image, 2 * u + i % 2, 2 * v + i / 2));
        let close: Vec<_> = block.filter(|depth_m| (depth_m - first_m).abs() < 0.3).collect();
        close.iter().sum::<f64>() / close.len() as f64
    })
}

fn vertex2normal(image: &Image<f64>, u: i32, v: i32) -> Option<Vector> {
    let vertex = |u: i32, v: i32| {
        let (u, v) = (u.clamp(0, image.lens.width as i32 - 1), v.clamp(0, image.lens.height as i32 - 1));
        Some(depth_at(image, u, v)? * ray(&image.lens, u, v))
    };
    vertex(u, v)?;
    (vertex(u, v + 1)? - vertex(u, v - 1)?).cross(&(vertex(u + 1, v)? - vertex(u - 1, v)?)).try_normalize(0.0)
}

fn assert_depths(found: &Image<Surfel>, expected: &Image<f64>) {
    for (index, (found, expected)) in found.values.iter().zip(&expected.values).enumerate() {
        assert!((found.depth_m - expected).abs() < 1e-5, "pixel {index}: {found:?}, not {expected}");
    }
}

#[test]
fn the_textbook_pyramid_matches_on_any_size() {
    for (width, height, subsample) in [(131, 97, 1), (131, 97, 2), (64, 48, 3), (17, 250, 1), (3, 2, 1), (1, 1, 2)] {
        let lens = Lens { width, height, ..LENS };
        let frame = spoil(frame(&lens, 0, &Pose::identity(), hit_corner));
        let mut rig = Rig::new(&Calibration::new(lens, UNITS_PER_M), &Settings { subsample, ..textbook() });
        rig.track(&frame);

        let mut expected = bilateral(&mm2meters(&frame, &lens, subsample as i32), |_| 0.1);
        let mut origin = [0, 0];
        for level in 0..4 {
            let found = rig.surfels("surface", expected.lens, origin);
            assert_depths(&found, &expected);
            for (u, v) in pixels(&expected.lens) {
                let (found, normal) = (found.get(u, v).unwrap().normal, vertex2normal(&expected, u, v));
                assert_eq!(found.is_some(), normal.is_some(), "level {level} at {u}, {v}");
                assert!(found.zip(normal).is_none_or(|(a, b)| (a - b).norm() < 1e-3), "{found:?}, not {normal:?}");
            }
            origin = if level == 0 { [expected.lens.width, 0] } else { [origin[0], origin[1] + expected.lens.height] };
            expected = halve(&expected);
        }
    }
}

#[test]
fn both_robust_filters_follow_the_noise_model() {
    let frame = spoil(frame(&LENS, 0, &Pose::identity(), hit_corner));
    let raw = mm2meters(&frame, &LENS, 1);
    let diffused = (0..4).fold(raw.clone(), |image, _| srad_step(&image));
    for (depth_filter, expected) in
        [(DepthFilter::Bilateral, bilateral(&raw, |z| 3.0 * sigma_m(z))), (DepthFilter::Srad, diffused)]
    {
        let mut rig = Rig::plain(&Settings { depth_filter, ..Preset::Fast.settings() });
        rig.track(&frame);
        assert_depths(&rig.surfels("surface", LENS, [0, 0]), &expected);
    }
}

#[test]
fn a_distorted_lens_is_straightened() {
    let [k1, k2, p1, p2, k3] = [0.26, -0.4, -0.02, 0.01, 0.3];
    let lens = Lens { distortion: [k1, k2, p1, p2, k3], ..LENS };
    // Each depth names its own pixel.
    let frame = Frame { time_s: 0.0, depth: (10_000..).take(lens.pixels()).collect(), colour: None };
    let mut rig = Rig::new(&Calibration::new(lens, UNITS_PER_M), &Settings { undistort: true, ..textbook() });
    rig.track(&frame);
    let found = rig.surfels("samples", lens, [0, 0]);
    for (u, v) in pixels(&lens) {
        let (x, y) = (ray(&lens, u, v).x, ray(&lens, u, v).y);
        let r2 = x * x + y * y;
        let radial = 1.0 + k1 * r2 + k2 * r2 * r2 + k3 * r2 * r2 * r2;
        let bent_x = x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x);
        let bent_y = y * radial + p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y;
        let [source_u, source_v] = project(&lens, &Vector::new(bent_x, bent_y, 1.0));
        let source = (found.get(u, v).unwrap().depth_m * UNITS_PER_M).round() - 10_000.0;
        if source < 0.0 {
            assert!(!(0.0..130.0).contains(&source_u) || !(0.0..96.0).contains(&source_v));
        } else {
            assert!((source % 131.0 - source_u).abs() < 0.501 && ((source / 131.0).floor() - source_v).abs() < 0.501);
        }
    }
}
