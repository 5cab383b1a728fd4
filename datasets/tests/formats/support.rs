//! Small sequences and meshes to test with.

use depthloom_datasets::{Frames, OpenOptions, Recording, Result, Source, open};
use depthloom_pipeline::{Frame, Mesh, Pose, StampedPose};
use nalgebra::{Point3, Vector3};
use png::{BitDepth, ColorType};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

pub const VGA: [u32; 2] = [640, 480];
pub const SMALL: [u32; 2] = [7, 5];
pub const INTRINSICS: [f64; 4] = [10.0, 11.0, 3.0, 2.0];

/// A temporary folder to fill.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("sequence").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Three frames at 1.0, 1.1 and 1.2 s, whose depth is 5000 + n and whose colour is 10 + n.
    pub fn tum(size: [u32; 2]) -> Self {
        let folder = Self::new();
        for n in 0..3 {
            folder.put(&format!("depth/{n}.png"), depth_png(size, 5000 + n));
            folder.put(&format!("rgb/{n}.png"), rgb_png(size, 10 + n as u8));
        }
        folder.put("depth.txt", "1.0 depth/0.png\n1.1 depth/1.png\n1.2 depth/2.png\n");
        folder.put("rgb.txt", "0.99 rgb/0.png\n1.09 rgb/1.png\n1.19 rgb/2.png\n");
        folder
    }

    pub fn open(&self, name: &str) -> Result<Source> {
        open(self.path(name), &OpenOptions::default())
    }

    pub fn open_with_intrinsics(&self, name: &str) -> Result<Source> {
        open(self.path(name), &OpenOptions { intrinsics: Some(INTRINSICS), ..Default::default() })
    }
}

pub fn stated(units_per_m: f64) -> OpenOptions {
    OpenOptions { intrinsics: Some(INTRINSICS), units_per_m: Some(units_per_m), ..Default::default() }
}

/// An image in which every pixel is `pixel`.
pub fn png([width, height]: [u32; 2], colour: ColorType, bits: BitDepth, pixel: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colour);
    encoder.set_depth(bits);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().unwrap().write_image_data(&pixel.repeat((width * height) as usize)).unwrap();
    bytes
}

pub fn depth_png(size: [u32; 2], units: u16) -> Vec<u8> {
    png(size, ColorType::Grayscale, BitDepth::Sixteen, &units.to_be_bytes())
}

pub fn rgb_png(size: [u32; 2], level: u8) -> Vec<u8> {
    png(size, ColorType::Rgb, BitDepth::Eight, &[level; 3])
}

/// A SLAMBench file whose frame n has a depth of 1000 + n and a colour of 10 + n.
pub fn raw_file(frames: u8, with_colour: bool) -> Vec<u8> {
    let (size, pixels) = (SMALL.map(u32::to_le_bytes).concat(), (SMALL[0] * SMALL[1]) as usize);
    let frame = |n: u8| {
        let parts =
            [size.clone(), (1000 + u16::from(n)).to_le_bytes().repeat(pixels), size.clone(), vec![10 + n; 3 * pixels]];
        parts[..if with_colour { 4 } else { 2 }].concat()
    };
    (0..frames).flat_map(frame).collect()
}

pub fn recording(source: &Source) -> Arc<dyn Recording> {
    let Frames::Recorded(recording) = &source.frames else { panic!("not a recording") };
    recording.clone()
}

pub fn frames(source: &Source) -> Vec<Frame> {
    let recording = recording(source);
    (0..recording.frame_count()).map(|index| recording.read(index, true).unwrap()).collect()
}

/// Each frame's stamp, first depth and first colour byte.
pub fn digest(source: &Source) -> Vec<(f64, u16, Option<u8>)> {
    frames(source).iter().map(|f| (f.time_s, f.depth[0], f.colour.as_ref().map(|colour| colour.bytes[0]))).collect()
}

pub fn intrinsics(source: &Source) -> [f64; 4] {
    let lens = source.calibration.depth;
    [lens.fx, lens.fy, lens.cx, lens.cy]
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[track_caller]
pub fn assert_warns(warnings: &[String], part: &str) {
    assert_eq!(warnings.iter().filter(|warning| warning.contains(part)).count(), 1, "{part:?} in {warnings:?}");
}

pub fn pose(position_m: [f64; 3], axis_angle: [f64; 3]) -> Pose {
    Pose::new(position_m.into(), axis_angle.into())
}

/// A path that lies in no plane, at 30 Hz.
pub fn helix(count: usize) -> Vec<StampedPose> {
    let at = |t: f64| StampedPose {
        time_s: t,
        world_from_camera: pose([(2.0 * t).cos(), (2.0 * t).sin(), 0.3 * t], [0.1 * t, 0.4 * t.sin(), 0.2]),
    };
    (0..count).map(|n| at(n as f64 / 30.0)).collect()
}

/// Adds a parallelogram of `cells` x `cells` that faces along `u` × `v`.
pub fn add_grid(mesh: &mut Mesh, origin: [f32; 3], u: [f32; 3], v: [f32; 3], cells: u32) {
    let (first, [origin, u, v]) = (mesh.positions_m.len() as u32, [origin, u, v].map(Vector3::from));
    for (i, j) in (0..=cells).flat_map(|j| (0..=cells).map(move |i| (i, j))) {
        mesh.positions_m.push((origin + (u * i as f32 + v * j as f32) / cells as f32).into());
        mesh.normals.push(u.cross(&v).normalize().into());
        mesh.colours.push([i as u8, j as u8, 200]);
        let (corner, above) = (first + j * (cells + 1) + i, cells + 1);
        if i < cells && j < cells {
            mesh.triangles
                .extend([[corner, corner + 1, corner + above], [corner + 1, corner + above + 1, corner + above]]);
        }
    }
}

/// Adds the faces of a box, facing inwards.
pub fn add_box(mesh: &mut Mesh, min: [f32; 3], size: [f32; 3], cells: u32) {
    let edge = |axis: usize| <[f32; 3]>::from(Vector3::ith(axis % 3, size[axis % 3]));
    for axis in 0..3 {
        add_grid(mesh, min, edge(axis + 1), edge(axis + 2), cells);
        add_grid(mesh, (Vector3::from(min) + Vector3::from(edge(axis))).into(), edge(axis + 2), edge(axis + 1), cells);
    }
}

pub fn moved(mesh: &Mesh, new_from_old: &Pose) -> Mesh {
    let new_from_old = new_from_old.cast::<f32>();
    Mesh {
        positions_m: mesh.positions_m.iter().map(|&p| (new_from_old * Point3::from(p)).into()).collect(),
        normals: mesh.normals.iter().map(|&n| (new_from_old * Vector3::from(n)).into()).collect(),
        ..mesh.clone()
    }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
