//! Each scene shows what it promises, and its truth fits its frames.

use crate::recording;
use depthloom_datasets::scenes::{self, NoisyRecording};
use depthloom_datasets::{Recording, Source};
use depthloom_pipeline::{DepthNoise, Frame, Pose};
use nalgebra::Point3;

struct Scene(Source);

impl Scene {
    fn open(spec: &str) -> Self {
        Self(scenes::open(Some(spec)).unwrap())
    }

    fn frame(&self, index: usize) -> Frame {
        recording(&self.0).read(index, true).unwrap()
    }

    fn count(&self) -> usize {
        recording(&self.0).frame_count()
    }

    fn pose(&self, index: usize) -> Pose {
        self.0.truth.as_ref().unwrap()[index].world_from_camera
    }

    /// Each measured pixel's index and its point in the camera's frame.
    fn points(&self, index: usize) -> Vec<(usize, Point3<f64>)> {
        let (lens, units_per_m) = (self.0.calibration.depth, self.0.calibration.units_per_m);
        let measured = self.frame(index).depth.into_iter().enumerate().filter(|(_, raw)| *raw > 0);
        let ray = |pixel: usize| {
            let (column, row) = (pixel % lens.width as usize, pixel / lens.width as usize);
            Point3::new((column as f64 - lens.cx) / lens.fx, (row as f64 - lens.cy) / lens.fy, 1.0)
        };
        measured.map(|(pixel, raw)| (pixel, ray(pixel) * f64::from(raw) / units_per_m)).collect()
    }

    /// The share of measured points that the noise does not explain as lying on the still surface.
    fn share_off_surface(&self, index: usize) -> f64 {
        let (surface, noise) = (self.0.surface.as_ref().unwrap(), self.0.calibration.noise);
        share(self.points(index).iter().map(|(_, point)| {
            surface.distance_m((self.pose(index) * point).cast().into()) > 5.0 * noise.sigma_m(point.z as f32)
        }))
    }

    fn is_flat(&self, index: usize) -> bool {
        let points: Vec<_> = self.points(index).into_iter().map(|(_, point)| point.coords).collect();
        let centre = points.iter().sum::<nalgebra::Vector3<f64>>() / points.len() as f64;
        let scatter: nalgebra::Matrix3<f64> = points.iter().map(|at| (at - centre) * (at - centre).transpose()).sum();
        (scatter.symmetric_eigenvalues().min() / points.len() as f64).sqrt() < 0.004
    }

    fn colour_count(&self, index: usize) -> usize {
        let bytes = self.frame(index).colour.unwrap().bytes;
        bytes.chunks(3).collect::<std::collections::HashSet<_>>().len()
    }

    fn fastest_turn_deg(&self) -> f64 {
        let turn = |index| self.pose(index).rotation.angle_to(&self.pose(index - 1).rotation).to_degrees();
        (1..self.count()).map(turn).fold(0.0, f64::max)
    }
}

fn share(flags: impl ExactSizeIterator<Item = bool>) -> f64 {
    let count = flags.len().max(1);
    flags.filter(|flag| *flag).count() as f64 / count as f64
}

/// The noise of two independent measurements of each pixel, in standard deviations of their difference.
fn deviations(first: &Frame, second: &Frame, sigma_m: impl Fn(f32) -> f32, units_per_m: f32) -> Vec<f32> {
    let pairs = first.depth.iter().zip(&second.depth).filter(|(a, b)| **a > 0 && **b > 0);
    let metres = pairs.map(|(a, b)| [*a, *b].map(|raw| f32::from(raw) / units_per_m));
    metres.map(|[a, b]| (a - b) / sigma_m((a + b) / 2.0)).filter(|deviation| deviation.abs() < 5.0).collect()
}

fn mean_product(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / b.len() as f32
}

#[test]
fn depth_lies_on_the_true_surface_and_the_camera_keeps_clear_of_it() {
    for name in scenes::ALL.iter().map(|scene| scene.name) {
        let scene = Scene::open(&format!("{name}@41x31"));
        assert!(scene.pose(0).to_matrix().is_identity(1e-12), "{name}");
        for index in (0..scene.count()).step_by(scene.count() / 25) {
            let eye = scene.pose(index).translation.vector.cast().into();
            assert!(scene.0.surface.as_ref().unwrap().distance_m(eye) > 0.3, "{name} {index}");
            let complete = scene.points(index).len() == 41 * 31;
            assert!(complete || ["d435", "covered"].contains(&name), "{name} {index} sees past its walls");
            let allowed = match name {
                "moving-box" if (75..225).contains(&index) => 0.5,
                "tour" => 0.01,
                _ => 0.0,
            };
            assert!(scene.share_off_surface(index) <= allowed, "{name} {index}");
        }
    }
}

#[test]
fn frames_repeat_in_any_order_and_colour_does_not_change_depth() {
    let [first, second] = [(); 2].map(|()| Scene::open("d435@53x30"));
    second.frame(200);
    assert_eq!(first.frame(7), second.frame(7));
    assert_eq!(recording(&first.0).read(7, false).unwrap(), Frame { colour: None, ..second.frame(7) });
    assert!(recording(&first.0).read(300, false).is_err());
}

#[test]
fn a_point_keeps_its_colour_from_another_viewpoint() {
    let scene = Scene::open("room@320x240");
    let (lens, later_from_first) = (scene.0.calibration.depth, scene.pose(115).inv_mul(&scene.pose(100)));
    let [first, later] = [100, 115].map(|index| scene.frame(index).colour.unwrap().bytes);
    let points = scene.points(100).into_iter().map(|(pixel, point)| (pixel, later_from_first * point));
    let pixels = points.map(|(pixel, at)| (pixel, lens.fx * at.x / at.z + lens.cx, lens.fy * at.y / at.z + lens.cy));
    let agreements: Vec<_> = pixels
        .filter(|(_, x, y)| (0.0..319.0).contains(x) && (0.0..239.0).contains(y))
        .map(|(pixel, x, y)| {
            first[3 * pixel + 1].abs_diff(later[3 * (y.round() * 320.0 + x.round()) as usize + 1]) < 16
        })
        .collect();
    assert!(agreements.len() > 50_000 && share(agreements.into_iter()) > 0.9);
}

#[test]
fn kinect_noise_is_independent_and_stereo_noise_is_correlated() {
    for (name, correlation) in [("room", -0.1..0.2), ("d435", 0.8..1.0)] {
        let scene = Scene::open(name);
        let calibration = scene.0.calibration;
        // The camera has barely moved between these.
        let sigma_m = |depth_m| 2_f32.sqrt() * calibration.noise.sigma_m(depth_m);
        let noise = deviations(&scene.frame(9), &scene.frame(10), sigma_m, calibration.units_per_m as f32);
        let variance = mean_product(&noise, &noise);
        assert!((0.9..1.25).contains(&variance), "{name}: {variance}");
        assert!(correlation.contains(&(mean_product(&noise, &noise[1..]) / variance)), "{name}");
    }
}

#[test]
fn the_stereo_camera_has_holes_and_a_blind_band_on_the_left() {
    let depth = Scene::open("d435").frame(120).depth;
    assert!(depth.chunks(848).all(|row| row[..5] == [0; 5]));
    assert!((0.02..0.08).contains(&share(depth.iter().map(|raw| *raw == 0))));
}

#[test]
fn noise_can_be_added_to_any_recording() {
    let scene = Scene::open("d435@212x120");
    let noisy = NoisyRecording::new(recording(&scene.0), 4000.0, DepthNoise::KINECT);
    let (before, after) = (scene.frame(3), noisy.read(3, true).unwrap());
    assert!(before.depth.iter().zip(&after.depth).all(|(a, b)| (*a == 0) == (*b == 0)));
    assert_eq!((&before.colour, &after), (&after.colour, &noisy.read(3, true).unwrap()));
    let noise = deviations(&before, &after, |depth_m| DepthNoise::KINECT.sigma_m(depth_m), 4000.0);
    assert!((mean_product(&noise, &noise) - 1.0).abs() < 0.05);
}

#[test]
fn the_walls_fill_the_view() {
    let textured = Scene::open("textured-wall@80x60");
    assert!((0..150).step_by(10).all(|index| textured.is_flat(index) && textured.colour_count(index) > 500));
    let bare = Scene::open("bare-wall@80x60");
    assert!((95..=115).all(|index| bare.is_flat(index) && bare.colour_count(index) == 1));
    assert!(!bare.is_flat(0) && !bare.is_flat(209));
}

#[test]
fn the_box_enters_from_outside_the_view_and_leaves_it() {
    let [moving, still] = ["moving-box@80x60", "room@80x60"].map(Scene::open);
    assert!([0, 75, 76, 224, 299].iter().all(|index| moving.frame(*index) == still.frame(*index)));
    assert!(moving.share_off_surface(150) > 0.1);
    let seen = moving.0.surface.as_ref().unwrap().seen_points_m(&[150]);
    assert!(seen.len() > 5000 && seen.iter().all(|point| still.0.surface.as_ref().unwrap().distance_m(*point) < 1e-3));
}

#[test]
fn the_covered_camera_wakes_up_far_back() {
    let scene = Scene::open("covered@40x30");
    assert!((148..182).all(|index| scene.points(index).is_empty() == (150..180).contains(&index)));
    let turn_deg = |index| scene.pose(index).rotation.angle_to(&scene.pose(180).rotation).to_degrees();
    assert!(turn_deg(149) > 60.0 && (0..60).any(|index| turn_deg(index) < 6.0));
}

#[test]
fn only_the_shaken_camera_turns_fast() {
    assert!(Scene::open("room@8x6").fastest_turn_deg() < 1.0 && Scene::open("shake@8x6").fastest_turn_deg() > 3.0);
}

#[test]
fn the_tour_returns_to_its_start() {
    let scene = Scene::open("tour@8x6");
    let distance_m = |index| scene.pose(index).translation.vector.norm();
    assert!((0..scene.count()).any(|index| distance_m(index) > 2.5));
    assert!((scene.count() / 2..scene.count() - 30).any(|index| distance_m(index) < 0.05));
}

#[test]
fn the_hall_has_ten_times_the_rooms_surface() {
    let seen = |spec, step| {
        let scene = Scene::open(spec);
        scene.0.surface.as_ref().unwrap().seen_points_m(&Vec::from_iter((0..scene.count()).step_by(step))).len()
    };
    assert!(seen("hall", 30) > 10 * seen("room", 3));
}

#[test]
fn bad_names_and_sizes_are_refused() {
    let cases =
        [("attic", "room, d435"), ("room@big", "@320x240"), ("room@0x5", "1 to 4096"), ("d435@4294967295x9", "1 to")];
    for (spec, hint) in cases {
        assert!(scenes::open(Some(spec)).is_err_and(|error| error.to_string().contains(hint)), "{spec}");
    }
    assert_eq!(scenes::open(None).unwrap().name, "demo:room");
}
