//! Checks against the real librealsense. `scripts/test-realsense` installs it and runs these.

use depthloom_datasets::realsense::{self, CameraOptions};
use depthloom_datasets::{CameraEvent, Frames, Recording, Source, metrics, scenes};
use depthloom_pipeline::{Calibration, Frame, Gpu, Lens, Mesh, Pipeline, Pose, Settings, Status};
use nalgebra::{Matrix3, Point3};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io::Write, process::Command, time::Duration};

/// The variables that name a Python with each SDK's bindings.
const BAG_SDK: &str = "DEPTHLOOM_BAG_PYTHON";
const DB3_SDK: &str = "DEPTHLOOM_DB3_PYTHON";

fn path_in(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: run scripts/test-realsense")).into()
}

fn sdk(python: &str, command: &str, paths: &[&Path]) -> Vec<u8> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/realsense_sdk/sdk.py");
    let output = Command::new(path_in(python)).arg(script).arg(command).args(paths).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn recording(source: &Source) -> &dyn Recording {
    let Frames::Recorded(recording) = &source.frames else { panic!("{} is live", source.name) };
    recording.as_ref()
}

fn intrinsics(lens: &Lens) -> [f64; 4] {
    [lens.fx, lens.fy, lens.cx, lens.cy]
}

/// BT.601 in limited range, with each pair of pixels sharing its mean chroma.
fn yuyv(rgb: &[u8]) -> Vec<u8> {
    let weights = Matrix3::new(65.481, 128.553, 24.966, -37.797, -74.203, 112.0, 112.0, -93.786, -18.214) / 255.0_f32;
    let pairs = rgb.as_chunks::<3>().0.as_chunks::<2>().0.iter().map(|pair| {
        let [a, b] = pair.map(|rgb| weights * Point3::from(rgb.map(f32::from)));
        [a.x + 16.5, (a.y + b.y) / 2.0 + 128.5, b.x + 16.5, (a.z + b.z) / 2.0 + 128.5].map(|value| value as u8)
    });
    pairs.flatten().collect()
}

/// A scene to be written through the SDK's software device and recorder.
struct Take<'a> {
    scene: &'a Source,
    frames: usize,
    format: &'a str,
    compress: bool,
    usb: &'a str,
}

impl Take<'_> {
    fn colour_bytes(&self, rgb: Vec<u8>) -> Vec<u8> {
        match self.format {
            "yuyv" | "uyvy" => yuyv(&rgb),
            "y8" => rgb.into_iter().step_by(3).collect(),
            "rgba8" | "bgra8" => rgb.chunks(3).flat_map(|rgb| [rgb[0], rgb[1], rgb[2], 255]).collect(),
            _ => rgb,
        }
    }

    fn record(&self, python: &str, path: &Path) {
        let (camera_path, frames_path) = (path.with_extension("json"), path.with_extension("raw"));
        let (mut file, mut colour_length) = (fs::File::create(&frames_path).unwrap(), 0);
        for frame in (0..self.frames).map(|index| recording(self.scene).read(index, true).unwrap()) {
            let colour = self.colour_bytes(frame.colour.unwrap().bytes);
            file.write_all(&[bytemuck::cast_slice(&frame.depth), colour.as_slice()].concat()).unwrap();
            colour_length = colour.len();
        }
        let Calibration { depth, colour: Some(colour), units_per_m, .. } = self.scene.calibration else { panic!() };
        let stream = |lens: Lens, format: &str, length: usize| {
            json!({
                "size": [lens.width, lens.height], "intrinsics": intrinsics(&lens), "distortion": lens.distortion,
                "format": format, "stride": length / lens.height as usize, "lag": 0,
            })
        };
        let pose = colour.colour_from_depth;
        let camera = json!({
            "name": "Intel RealSense D435", "usb": self.usb, "unit_m": 1.0 / units_per_m,
            "frames": self.frames, "compress": self.compress,
            "depth": stream(depth, "z16", 2 * depth.pixels()), "colour": stream(colour.lens, self.format, colour_length),
            "colour_from_depth": {
                "rotation": pose.rotation.to_rotation_matrix().matrix().as_slice(),
                "translation": pose.translation.vector.as_slice(),
            },
        });
        fs::write(&camera_path, camera.to_string()).unwrap();
        sdk(python, "write", &[&camera_path, &frames_path, path]);
        fs::remove_file(frames_path).unwrap();
    }
}

fn assert_close(ours: &[f64], theirs: &Value) {
    let theirs: Vec<f64> = serde_json::from_value(theirs.clone()).unwrap();
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 2e-6 + 2e-7 * b.abs();
    assert!(ours.len() == theirs.len() && ours.iter().zip(&theirs).all(close), "{ours:?} is not {theirs:?}");
}

fn assert_same_calibration(ours: &Calibration, [depth, colour]: &[Value; 2]) {
    let camera = ours.colour.unwrap();
    for (lens, theirs) in [(ours.depth, depth), (camera.lens, colour)] {
        assert_eq!(json!([lens.width, lens.height]), theirs["size"]);
        assert_close(&intrinsics(&lens), &theirs["intrinsics"]);
        assert_close(&lens.distortion, &theirs["distortion"]);
    }
    assert_eq!(ours.units_per_m, depth["unit_m"].as_f64().unwrap().recip().round());
    assert_eq!(json!(camera.format), colour["format"]);
    assert_close(camera.colour_from_depth.rotation.to_rotation_matrix().matrix().as_slice(), &colour["rotation"]);
    assert_close(camera.colour_from_depth.translation.vector.as_slice(), &colour["translation"]);
}

/// Our reader gives the SDK's calibration, and its stamps and pixels in the same order. Returns what the SDK said.
fn assert_read_like_the_sdk(python: &str, path: &Path, frames: usize) -> [Value; 2] {
    let theirs: [Value; 2] = serde_json::from_slice(&sdk(python, "read", &[path])).unwrap();
    let source = realsense::open_recording(path).unwrap();
    assert_eq!((recording(&source).frame_count(), &source.warnings), (frames, &vec![]));
    assert_same_calibration(&source.calibration, &theirs);
    let mut ours = [Vec::new(), Vec::new()];
    for frame in (0..frames).map(|index| recording(&source).read(index, true).unwrap()) {
        ours[0].push((frame.time_s, crc32fast::hash(bytemuck::cast_slice(&frame.depth))));
        ours[1].extend(frame.colour.map(|colour| (colour.time_s, crc32fast::hash(&colour.bytes))));
    }
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let theirs: Vec<(f64, u32)> = serde_json::from_value(theirs["frames"].clone()).unwrap();
        let same = |(a, b): (&(f64, u32), &(f64, u32))| (a.0 - b.0).abs() < 1e-6 && a.1 == b.1;
        assert!(
            ours.len() == theirs.len() && ours.iter().zip(&theirs).all(same),
            "{path:?}: {ours:?} is not {theirs:?}"
        );
    }
    theirs
}

fn open_live(path: &Path, options: &CameraOptions) -> depthloom_datasets::Result<Source> {
    realsense::open_camera(path.to_str(), options)
}

/// Everything that the live capture delivers until the file ends.
fn capture(source: Source) -> Vec<Frame> {
    let (Frames::Live(mut camera), mut frames) = (source.frames, Vec::new()) else { panic!("not live") };
    loop {
        match camera.next_event(Duration::from_secs(30)) {
            Some(CameraEvent::Frame { frame, .. }) => frames.push(frame),
            Some(CameraEvent::Ended) => return frames,
            other => panic!("{other:?}"),
        }
    }
}

/// The mean difference in levels between the mesh's colours and a true image, over the vertices that it sees.
fn colour_error(mesh: &Mesh, camera_from_world: Pose, scene: &Source, index: usize, shift_px: f64) -> f64 {
    let Calibration { depth, colour: Some(colour), units_per_m, .. } = scene.calibration else { panic!() };
    let frame = recording(scene).read(index, true).unwrap();
    let pixel = |lens: &Lens, at: Point3<f64>, shift_px: f64| {
        let [x, y] = [lens.fx * at.x / at.z + lens.cx + shift_px, lens.fy * at.y / at.z + lens.cy].map(f64::round);
        let inside = at.z > 0.0 && (0.0..lens.width.into()).contains(&x) && (0.0..lens.height.into()).contains(&y);
        inside.then_some((y * f64::from(lens.width) + x) as usize)
    };
    let errors = mesh.positions_m.iter().zip(&mesh.colours).filter_map(|(position, rgb)| {
        let point = camera_from_world * Point3::from(*position).cast();
        let measured_m = f64::from(frame.depth[pixel(&depth, point, 0.0)?]) / units_per_m;
        let truth =
            &frame.colour.as_ref()?.bytes[3 * pixel(&colour.lens, colour.colour_from_depth * point, shift_px)?..];
        let error = rgb.iter().zip(truth).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / 3.0;
        ((measured_m - point.z).abs() < 0.05).then_some(error)
    });
    let errors: Vec<_> = errors.collect();
    assert!(errors.len() > 20_000);
    metrics::Statistics::of(errors).unwrap().mean
}

#[test]
fn the_d435_room_is_tracked_and_coloured_through_the_live_code() {
    let (folder, scene) = (tempfile::tempdir().unwrap(), scenes::open(Some("d435")).unwrap());
    let (path, count) = (folder.path().join("room.bag"), recording(&scene).frame_count());
    Take { scene: &scene, frames: count, format: "yuyv", compress: true, usb: "3.2" }.record(BAG_SDK, &path);
    let stated = assert_read_like_the_sdk(BAG_SDK, &path, count);

    let live = open_live(&path, &CameraOptions::default()).unwrap();
    let calibration = live.calibration;
    assert_same_calibration(&calibration, &stated);
    assert_eq!((calibration.units_per_m, calibration.noise), (4000.0, scene.calibration.noise));
    // Captured first and tracked afterwards, since a software adapter does not keep up with a camera.
    let frames = capture(live);
    assert!(frames.len() > count * 2 / 3, "only {} frames came", frames.len());

    let mut pipeline = Pipeline::new(&Gpu::open(None).unwrap(), &calibration, &Settings::default()).unwrap();
    frames.into_iter().for_each(|frame| pipeline.push(Arc::new(frame)).unwrap());
    pipeline.finish(&mut |_| ()).unwrap();
    assert!(pipeline.take_reports().iter().all(|report| report.status != Status::Lost));
    let mut trajectory = pipeline.trajectory();
    // The recording's clock starts at 1 s.
    trajectory.iter_mut().for_each(|pose| pose.time_s -= 1.0);
    let score = metrics::score_trajectory(&trajectory, scene.truth.as_ref().unwrap()).unwrap();
    println!("{} of {count} frames, ATE {:.2} cm", score.pairs.len(), 100.0 * score.ate_m.rmse);
    assert!(score.pairs.len() == trajectory.len() && score.ate_m.rmse <= 0.015);

    let mesh = pipeline.mesh(&mut |_| ()).unwrap();
    for pose in [1, 2, 3].map(|quarter| trajectory[quarter * trajectory.len() / 4]) {
        let index = (pose.time_s * 30.0).round() as usize;
        let error = |shift_px| colour_error(&mesh, pose.world_from_camera.inverse(), &scene, index, shift_px);
        // Ignoring the colour camera's offset would move colours by more than 3 pixels.
        let [left, aligned, right] = [-3.0, 0.0, 3.0].map(error);
        println!("frame {index}: colours are {aligned:.1} levels off; {left:.1} and {right:.1} if shifted by 3 pixels");
        assert!(aligned < 10.0 && aligned < left.min(right));
    }
}

#[test]
fn a_real_d435_recording_is_read_like_the_sdk_does_and_plays_live() {
    let path = path_in("DEPTHLOOM_D435_BAG");
    let stated = assert_read_like_the_sdk(BAG_SDK, &path, 2);
    assert_same_calibration(&open_live(&path, &CameraOptions::default()).unwrap().calibration, &stated);
}

#[test]
fn every_colour_format_of_both_containers_is_read_like_the_sdk_does() {
    let folder = tempfile::tempdir().unwrap();
    let formats = ["yuyv", "uyvy", "rgb8", "bgr8", "rgba8", "bgra8", "y8"].map(|format| (format, true));
    let check = |(format, compress)| {
        let scene = scenes::open(Some("d435@106x60")).unwrap();
        for (python, extension) in [(BAG_SDK, "bag"), (DB3_SDK, "db3")] {
            let path = folder.path().join(format!("{format}-{compress}.{extension}"));
            Take { scene: &scene, frames: 3, format, compress, usb: "3.2" }.record(python, &path);
            assert_read_like_the_sdk(python, &path, 3);
        }
    };
    // Side by side, since the SDK spends its time waiting.
    std::thread::scope(|scope| {
        for case in formats.into_iter().chain([("rgb8", false)]) {
            scope.spawn(move || check(case));
        }
    });
}

#[test]
fn usb_2_is_mentioned_and_the_devices_limits_are_kept() {
    let (folder, scene) = (tempfile::tempdir().unwrap(), scenes::open(Some("d435@106x60")).unwrap());
    let path = folder.path().join("usb2.bag");
    Take { scene: &scene, frames: 10, format: "rgb8", compress: true, usb: "2.1" }.record(BAG_SDK, &path);
    let source = open_live(&path, &CameraOptions::default()).unwrap();
    assert!(source.warnings[0].contains("USB 2 link, so it runs at 106x60 and 30 Hz"), "{:?}", source.warnings);
    drop(source);
    let refusal = open_live(&path, &CameraOptions { laser_power_mw: Some(900.0), ..Default::default() }).err().unwrap();
    assert!(refusal.to_string().contains("outside this camera's range"), "{refusal}");
}
