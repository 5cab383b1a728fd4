//! Each layout is recognised from its path, with the right calibration, stamps and truth.

use crate::support::*;
use approx::assert_abs_diff_eq;
use depthloom_datasets::{Error, OpenOptions, median_depth_m, open};
use nalgebra::Vector3;

pub const ICL_POSE: &str = "cam_pos = [1, 2, 3]';\ncam_dir = [0, 0.6, 0.8]';\ncam_up = [0, 0.8, -0.6]';\n\
                            cam_right = [1.33, 0, 0]';\ncam_angle = 90;\n";
pub const OPEN3D_JSON: &str = r#"{"width": 7, "height": 5, "intrinsic_matrix": [10, 0, 0, 0, 11, 0, 3, 2, 1]}"#;
pub const SHIFT_MATRIX: &str = "1 0 0 0.5\n0 1 0 0.25\n0 0 1 0\n0 0 0 1\n";

#[test]
fn tum_camera_is_named_by_the_comments_and_its_late_clock_is_allowed_for() {
    let folder = Folder::tum(VGA);
    folder
        .put("rgb.txt", "# file: 'rgbd_dataset_freiburg1_desk.bag'\n0.975 rgb/0.png\n1.005 rgb/1.png\n1.19 rgb/2.png");
    folder.put("groundtruth.txt", "1.0 1 2 3 0 0 0 1\n");
    let source = folder.open("").unwrap();
    assert_eq!((source.format, intrinsics(&source)), ("tum", [517.3, 516.5, 318.6, 255.3]));
    assert_eq!((source.calibration.units_per_m, source.stamp_delay_s()), (5000.0, 0.02));
    assert_eq!(source.calibration.colour.unwrap().lens.distortion, source.calibration.depth.distortion);
    assert_eq!(digest(&source), [(1.0, 5000, Some(10)), (1.1, 5001, None), (1.2, 5002, Some(12))]);
    assert_abs_diff_eq!(frames(&source)[0].colour.as_ref().unwrap().time_s, 0.995, epsilon = 1e-12);
    assert_eq!(source.truth.unwrap()[0].world_from_camera.translation.vector, Vector3::new(1.0, 2.0, 3.0));
    assert_eq!(source.warnings, [""; 0]);
}

#[test]
fn tum_camera_is_named_by_the_folder_or_asked_for() {
    let (folder, parent) = (Folder::tum(VGA), Folder::new());
    assert!(matches!(folder.open(""), Err(Error::Unstated { intrinsics: true, depth_scale: false, size: VGA, .. })));
    assert_fails(folder.open(""), &["--intrinsics"]);
    let source = folder.open_with_intrinsics("").unwrap();
    assert_eq!(source.calibration.colour.unwrap().lens, source.calibration.depth);
    assert_warns(&source.warnings, "--depth-scale 5000 is assumed");

    std::fs::rename(folder.path(""), parent.path("fr3_office")).unwrap();
    for path in ["fr3_office", "", "fr3_office/depth.txt", "fr3_office/rgb.txt"] {
        let source = parent.open(path).unwrap();
        assert_eq!((source.name.as_str(), intrinsics(&source)[0], digest(&source).len()), ("fr3_office", 535.4, 3));
    }
    parent.put("other/depth.txt", "");
    assert_fails(parent.open(""), &["2 sequences", "fr3_office", "other"]);
}

#[test]
fn icl_png_pairs_by_number_and_is_mirrored() {
    let folder = Folder::new();
    let index = [0, 10, 2].map(|n| {
        folder.put(&format!("depth/{n}.png"), depth_png(VGA, 9000 + n));
        folder.put(&format!("rgb/{n}.png"), rgb_png(VGA, n as u8));
        format!("{n} depth/{n}.png {n} rgb/{n}.png\n")
    });
    let index_file = folder.put("associations.txt", index.concat());
    folder.put("room.gt.freiburg", "2 1 2 3 0.5 0.5 0.5 0.5\n");
    let check = || {
        let source = folder.open("").unwrap();
        assert_eq!((source.format, intrinsics(&source)), ("icl-png", [481.2, 480.0, 319.5, 239.5]));
        assert_eq!(digest(&source), [0, 2, 10].map(|n| (f64::from(n) / 30.0, 9000 + n, Some(n as u8))));
        let truth = source.truth.unwrap()[0];
        assert_eq!(truth.time_s, 2.0 / 30.0);
        assert_eq!(truth.world_from_camera.translation.vector, Vector3::new(1.0, -2.0, 3.0));
        assert_eq!(truth.world_from_camera.rotation.coords.as_slice(), [-0.5, 0.5, -0.5, 0.5]);
    };
    check();
    std::fs::remove_file(index_file).unwrap();
    check();
}

#[test]
fn numbered_frames_with_other_names_are_not_taken_for_icl() {
    let folder = Folder::new();
    folder.put("depth/000002.png", depth_png(VGA, 9000));
    folder.put("depth.txt", "2 depth/000002.png");
    folder.put("groundtruth.txt", "2 1 2 3 0 0 0 1");
    assert_fails(folder.open(""), &["--intrinsics"]);
    assert_eq!(folder.open_with_intrinsics("").unwrap().truth.unwrap()[0].world_from_camera.translation.y, 2.0);
}

#[test]
fn icl_native_distances_become_planar() {
    let folder = Folder::new();
    folder.put("scene_00_0003.depth", "2.0 ".repeat(640 * 480));
    folder.put("scene_00_0003.png", png(VGA, png::ColorType::Rgb, png::BitDepth::Sixteen, &[9, 0, 8, 0, 7, 0]));
    folder.put("scene_00_0003.txt", ICL_POSE);
    let source = folder.open("").unwrap();
    let frame = &frames(&source)[0];
    let corner_m = 2.0 / Vector3::<f64>::new(319.5 / 481.2, 239.5 / 480.0, 1.0).norm();
    assert_eq!([frame.depth[0], frame.depth[240 * 640 + 320]], [(corner_m * 5000.0).round() as u16, 10000]);
    assert_eq!((frame.time_s, &frame.colour.as_ref().unwrap().bytes[..3]), (0.1, &[9, 8, 7][..]));
    let world_from_camera = source.truth.unwrap()[0].world_from_camera;
    assert_eq!(world_from_camera.translation.vector, Vector3::new(1.0, -2.0, 3.0));
    assert_abs_diff_eq!(world_from_camera * Vector3::z(), Vector3::new(0.0, -0.6, 0.8), epsilon = 1e-9);

    folder.put("scene_00_0003.depth", "2.0 2.0 ");
    assert_fails(recording(&folder.open("").unwrap()).read(0, false), &["scene_00_0003.depth", "2 of 307200"]);
}

#[test]
fn slambench_files_are_full_or_light_and_survive_a_cut() {
    let folder = Folder::new();
    for (count, with_colour) in [(1, true), (1, false), (2, false), (3, true), (5, false)] {
        folder.put("room.raw", raw_file(count, with_colour));
        let expected = |n: u8| (f64::from(n) / 30.0, 1000 + u16::from(n), with_colour.then_some(10 + n));
        assert_eq!(digest(&folder.open_with_intrinsics("room.raw").unwrap()), Vec::from_iter((0..count).map(expected)));
    }
    assert_fails(folder.open("room.raw"), &["--intrinsics"]);
    assert_eq!(folder.open_with_intrinsics("").unwrap().path, Some(folder.path("room.raw")));
    folder.put("room.raw", &raw_file(3, true)[..400]);
    let source = folder.open_with_intrinsics("room.raw").unwrap();
    assert_eq!(digest(&source).len(), 2);
    assert_warns(&source.warnings, "cut short");
}

#[test]
fn open3d_folder_has_json_intrinsics_jpeg_colour_and_a_log() {
    let folder = Folder::new();
    for n in [1, 2] {
        folder.put(&format!("depth/00000{n}.png"), depth_png(SMALL, 1000 + n));
        folder.put(&format!("Color/00000{n}.JPG"), include_bytes!("blue.jpg"));
    }
    folder.put("intrinsic.json", OPEN3D_JSON);
    folder.put("run.log", "started\n");
    folder.put("trajectory.log", format!("0 0 1\n{SHIFT_MATRIX}1 1 2\n{SHIFT_MATRIX}"));
    let source = folder.open("").unwrap();
    assert_eq!((source.format, intrinsics(&source), source.calibration.units_per_m), ("redwood", INTRINSICS, 1000.0));
    let (frames, colour) = (frames(&source), source.calibration.colour.unwrap());
    assert_eq!((colour.lens.width, colour.calibrated), (16, false));
    let pixel = &frames[1].colour.as_ref().unwrap().bytes[..3];
    assert!(
        pixel.iter().zip([0x40, 0x80, 0xc0]).all(|(found, true_level)| found.abs_diff(true_level) <= 3),
        "{pixel:?}"
    );
    assert!(frames.iter().map(|frame| frame.time_s).eq(source.truth.unwrap().iter().map(|pose| pose.time_s)));

    folder.put("intrinsic.json", OPEN3D_JSON.replace("0, 0, 0, 11, 0, 3, 2", "0, 3, 0, 11, 2, 0, 0"));
    assert_fails(folder.open(""), &["intrinsic.json", "column by column"]);
    folder.put("intrinsic.json", OPEN3D_JSON.replace('7', "640"));
    assert_fails(folder.open(""), &["intrinsic.json", "640x5", "7x5"]);
}

#[test]
fn seven_scenes_takes_intrinsics_from_above_and_skips_invalid_poses() {
    let folder = Folder::new();
    for (n, pose) in [(0, SHIFT_MATRIX), (1, &"-inf -inf -inf -inf\n".repeat(4))] {
        folder.put(&format!("seq-01/frame-00000{n}.depth.png"), depth_png(VGA, 1000 + n));
        folder.put(&format!("seq-01/frame-00000{n}.color.png"), rgb_png(VGA, n as u8));
        folder.put(&format!("seq-01/frame-00000{n}.pose.txt"), pose);
    }
    assert_warns(&folder.open("seq-01").unwrap().warnings, "--intrinsics 585,585,320,240 is assumed");
    folder.put("camera-intrinsics.txt", "5.7e+02\t0\t320\t\n0\t571\t240\t\n0\t0\t1\t\n");
    let source = folder.open("").unwrap();
    assert_eq!((source.format, intrinsics(&source)), ("7-scenes", [570.0, 571.0, 320.0, 240.0]));
    assert_eq!(digest(&source), [(0.0, 1000, Some(0)), (1.0 / 30.0, 1001, Some(1))]);
    assert!(!source.calibration.colour.unwrap().calibrated);
    assert_warns(&source.warnings, "skipped 1 of 2 poses");
    assert_eq!(source.truth.unwrap()[0].world_from_camera.translation.y, 0.25);
}

#[test]
fn plain_folder_asks_for_what_it_lacks_and_sorts_by_number() {
    let folder = Folder::new();
    for n in [10, 9, 100] {
        folder.put(&format!("shot {n}.PNG"), depth_png(SMALL, 9000 + n));
    }
    folder.put("._shot 1.png", "macOS metadata");
    let asked = folder.open("").err().unwrap();
    assert!(matches!(asked, Error::Unstated { depth_scale: true, suggested_units_per_m: Some(5000.0), .. }));
    let source = open(folder.path(""), &stated(5000.0)).unwrap();
    assert_eq!(digest(&source), [9, 10, 100].map(|n| (f64::from(n) / 30.0, 9000 + n, None)));
    assert_eq!(median_depth_m(&frames(&source)[0], &source.calibration), Some(9009.0 / 5000.0));

    folder.put(
        "calibration.toml",
        "units_per_m = 4000\n[depth]\nwidth = 7\nheight = 5\nfx = 10\nfy = 11\ncx = 3\ncy = 2",
    );
    assert_eq!(intrinsics(&folder.open("").unwrap()), INTRINSICS);
}

#[test]
fn names_of_two_numbers_are_played_in_order() {
    let folder = Folder::new();
    for (n, name) in (0..).zip(["1-000000000", "2-000033516", "10-000301644"]) {
        folder.put(&format!("depth/{name}.png"), depth_png(SMALL, 1000 + n));
    }
    let source = open(folder.path(""), &stated(1000.0)).unwrap();
    assert_eq!(digest(&source), [0, 1, 2].map(|n| (f64::from(n) / 30.0, 1000 + n, None)));
}

#[test]
fn a_wrong_scale_is_refused_with_the_right_one() {
    let folder = Folder::tum(SMALL);
    for wrong in [1.0, 1000.0, 1e6] {
        let refusal = open(folder.path(""), &stated(wrong)).err().unwrap();
        assert!(matches!(refusal, Error::DepthScale { suggested_units_per_m: 5000.0, .. }), "{refusal}");
    }
    assert!(open(folder.path(""), &OpenOptions { far_m: Some(6.0), ..stated(1000.0) }).is_ok());
    assert_fails(open(folder.path(""), &stated(-1.0)), &["depth scale"]);
    assert_fails(open("demo:room@32x24", &stated(1.0)), &["try --depth-scale"]);
}

#[test]
fn millimetres_in_a_folder_of_tums_style_are_not_taken_for_its_units() {
    let folder = Folder::tum(SMALL);
    (0..3).for_each(|n| drop(folder.put(&format!("depth/{n}.png"), depth_png(SMALL, 1800))));
    assert_fails(folder.open_with_intrinsics(""), &["0.36 m", "1.80 m", "try --depth-scale 1000"]);
    assert!([1000.0, 5000.0].iter().all(|&scale| open(folder.path(""), &stated(scale)).is_ok()));
}
