//! Mutated files must give an error or finite values, and never a panic.
//!
//! A few hundred seeded cases run with the other tests. `DEPTHLOOM_FUZZ_SECONDS` goes on for that long instead, and a
//! failure prints the file that caused it.

use crate::{layouts, support::*};
use depthloom_datasets::{FolderWriter, Source, mesh, metrics, trajectory};
use depthloom_pipeline::{Mesh, Pose, StampedPose};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

const TOKENS: [&str; 32] = [
    "nan",
    "-inf",
    "1e308",
    "1e-320",
    "1e38",
    "4294967295",
    "18446744073709551615",
    "0",
    "-1",
    "-",
    "+",
    ".",
    ",",
    ";",
    " ",
    "\t",
    "\r",
    "\n",
    "\"",
    "# ",
    "\\",
    "/",
    "é",
    "\u{feff}",
    "\u{2003}",
    ".png",
    "[",
    "]",
    "=",
    "property list uint ",
    "element vertex 1\n",
    "f 1 1 1\n",
];

/// Replaces a few short spans of `seed` with tokens, random bytes or other parts of it, or cuts it short.
fn mutations(seed: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let own = seed.clone();
    let piece = prop_oneof![
        4 => select(&TOKENS[..]).prop_map(|token| Some(token.as_bytes().to_vec())),
        3 => vec(any::<u8>(), 0..5).prop_map(Some),
        2 => (0..seed.len(), 0..80usize).prop_map(move |(at, n)| Some(own[at..own.len().min(at + n)].to_vec())),
        1 => Just(None),
    ];
    vec((any::<Index>(), proptest::option::of(0..8usize), piece), 1..5).prop_map(move |edits| {
        let mut bytes = seed.clone();
        for (at, length, piece) in edits {
            let start = at.index(bytes.len() + 1);
            let length = piece.as_ref().map_or(bytes.len(), |piece| length.unwrap_or(piece.len()));
            bytes.splice(start..bytes.len().min(start + length), piece.unwrap_or_default());
        }
        bytes
    })
}

/// Mutates the file at `path` in place, and runs `check` on each version.
fn fuzz(path: &Path, check: impl Fn()) {
    let seconds = std::env::var("DEPTHLOOM_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (deadline, strategy) = (Instant::now() + Duration::from_secs(seconds), mutations(fs::read(path).unwrap()));
    let file = fs::File::options().append(true).open(path).unwrap();
    for round in 0u64.. {
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &round.to_le_bytes().repeat(4));
        let mut runner = TestRunner::new_with_rng(Config { failure_persistence: None, ..Config::with_cases(250) }, rng);
        let outcome = runner.run(&strategy, |bytes| {
            file.set_len(0).and_then(|()| std::io::Write::write_all(&mut &file, &bytes))?;
            check();
            Ok(())
        });
        if let Err(proptest::test_runner::TestError::Fail(cause, bytes)) = outcome {
            panic!("{cause} on b\"{}\"", bytes.escape_ascii());
        }
        if Instant::now() >= deadline {
            return println!("{} cases", 250 * (round + 1));
        }
    }
}

fn assert_sound(poses: &[StampedPose]) {
    assert!(poses.is_sorted_by(|a, b| a.time_s < b.time_s));
    assert!(poses.iter().all(|pose| pose.time_s.is_finite() && pose.world_from_camera.to_matrix().sum().is_finite()));
}

fn play(source: depthloom_datasets::Result<Source>) {
    let Ok(source) = source else { return };
    assert_sound(source.truth.as_deref().unwrap_or_default());
    let (recording, calibration) = (recording(&source), source.calibration);
    assert!(recording.frame_count() > 0);
    for frame in (0..recording.frame_count()).filter_map(|index| recording.read(index, true).ok()) {
        assert!(frame.time_s.is_finite() && frame.depth.len() == calibration.depth.pixels());
        assert!(frame.colour.is_none_or(|image| image.bytes.len() == calibration.colour.unwrap().image_bytes()));
    }
}

fn fuzz_in(folder: &Folder, name: &str, seed: impl AsRef<[u8]>) {
    fuzz(&folder.put(name, seed), || play(folder.open_with_intrinsics("")));
}

fn fuzz_trajectory(name: &str) {
    let (folder, truth) = (Folder::new(), helix(4));
    trajectory::write(&folder.path(name), &truth).unwrap();
    fuzz(&folder.path(name), || {
        let Ok(read) = trajectory::read(&folder.path(name)) else { return };
        assert_sound(&read.poses);
        assert!(metrics::score_trajectory(&read.poses, &truth).is_none_or(|score| score.ate_m.rmse.is_finite()));
    });
}

fn fuzz_mesh(name: &str, text: Option<&str>) {
    let (folder, mut seed) = (Folder::new(), Mesh::default());
    add_grid(&mut seed, [0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.5], 1);
    mesh::write(&folder.path(name), &seed, &Pose::identity()).unwrap();
    text.into_iter().for_each(|text| drop(folder.put(name, text)));
    fuzz(&folder.path(name), || {
        let Ok(mesh) = mesh::read(&folder.path(name)) else { return };
        assert!(mesh.positions_m.as_flattened().iter().all(|coordinate| coordinate.is_finite()));
        assert!(mesh.triangles.as_flattened().iter().all(|&index| (index as usize) < mesh.positions_m.len()));
        assert!([mesh.normals.len(), mesh.colours.len()].iter().all(|&n| n == 0 || n == mesh.positions_m.len()));
    });
}

#[test]
fn index() {
    let folder = Folder::tum(SMALL);
    fuzz_in(
        &folder,
        "depth.txt",
        "# fr1\n1.0 depth/0.png 1.0 rgb/0.png\n1,1;rgb\\1.png;1,1;depth\\1.png\n2 depth/2.png\n",
    );
}

#[test]
fn tum_trajectory() {
    fuzz_trajectory("poses.txt");
}

#[test]
fn log_trajectory() {
    fuzz_trajectory("poses.log");
}

#[test]
fn calibration_file() {
    let (original, copy) = (Folder::tum(SMALL), Folder::new());
    let source = original.open_with_intrinsics("").unwrap();
    let mut writer = FolderWriter::for_source(&copy.path(""), &source).unwrap();
    writer.write(frames(&source).remove(0).into()).and_then(|()| writer.finish()).unwrap();
    fuzz(&copy.path("calibration.toml"), || play(copy.open("")));
}

#[test]
fn open3d_json() {
    fuzz_in(&Folder::tum(SMALL), "camera.json", layouts::OPEN3D_JSON);
}

#[test]
fn pose_matrix() {
    let folder = Folder::new();
    folder.put("frame-0.depth.png", depth_png(SMALL, 1000));
    fuzz_in(&folder, "frame-0.pose.txt", layouts::SHIFT_MATRIX);
}

#[test]
fn icl_pose() {
    let folder = Folder::new();
    folder.put("scene_00_0000.depth", "");
    fuzz_in(&folder, "scene_00_0000.txt", layouts::ICL_POSE);
}

#[test]
fn icl_depth() {
    let folder = Folder::new();
    let path = folder.put("scene_00_0000.depth", "2.13539 2.1e0\n3 ".repeat(8));
    let recording = recording(&folder.open("").unwrap());
    fuzz(&path, || assert!(recording.read(0, false).is_err()));
}

#[test]
fn slambench() {
    let folder = Folder::new();
    fuzz(&folder.put("room.raw", raw_file(2, true)), || play(folder.open_with_intrinsics("room.raw")));
}

#[test]
fn binary_ply() {
    fuzz_mesh("mesh.ply", None);
}

#[test]
fn text_ply() {
    let text = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
                element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    fuzz_mesh("mesh.ply", Some(text));
}

#[test]
fn obj() {
    fuzz_mesh("mesh.obj", None);
}

#[test]
fn stl() {
    fuzz_mesh("mesh.stl", None);
}

fn fuzz_recording(name: &str) {
    let (folder, samples) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/camera/samples"));
    fuzz(&folder.put(name, fs::read(samples.join(name)).unwrap()), || play(folder.open(name)));
}

#[test]
fn realsense_bag() {
    fuzz_recording("plain.bag");
}

#[test]
fn realsense_db3() {
    fuzz_recording("plain.db3");
}

#[test]
fn realsense_compressed() {
    fuzz_recording("packed.bag");
    fuzz_recording("packed.db3");
    fuzz_recording("zstd.db3");
}
