//! A small analytic scene, and access to what the stages leave on the GPU.

use crate::map::Map;
use crate::odometry::{Odometry, Placement, Role};
use crate::{Calibration, Frame, Gpu, Lens, Pose, Preset, Report, Settings};
use nalgebra::{Point3, Vector3};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

pub type Vector = Vector3<f64>;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open(None).unwrap());
pub const UNITS_PER_M: f64 = 10_000.0;
/// Odd sizes, unequal focal lengths and an off-centre principal point.
pub const LENS: Lens = Lens::pinhole(131, 97, [110.0, 108.0, 66.3, 47.1]);
pub const BALL_CENTRE: Vector = Vector::new(-0.2, 0.1, 1.2);
pub const BALL_RADIUS_M: f64 = 0.25;

/// `kfusion` at full size, fusing every frame.
pub fn textbook() -> Settings {
    Settings { subsample: 1, fuse_every: 1, ..Preset::Kfusion.settings() }
}

pub fn pose(translation: [f64; 3], rotation: [f64; 3]) -> Pose {
    Pose::new(translation.into(), rotation.into())
}

pub fn pixels(lens: &Lens) -> impl Iterator<Item = (i32, i32)> + use<> {
    let (width, height) = (lens.width as i32, lens.height as i32);
    (0..height).flat_map(move |v| (0..width).map(move |u| (u, v)))
}

pub fn ray(lens: &Lens, u: i32, v: i32) -> Vector {
    Vector::new((f64::from(u) - lens.cx) / lens.fx, (f64::from(v) - lens.cy) / lens.fy, 1.0)
}

pub fn project(lens: &Lens, point: &Vector) -> [f64; 2] {
    [point.x / point.z * lens.fx + lens.cx, point.y / point.z * lens.fy + lens.cy]
}

pub fn transform(pose: &Pose, point: &Vector) -> Vector {
    (pose * Point3::from(*point)).coords
}

pub fn hit_ball(origin: &Vector, direction: &Vector) -> f64 {
    let (a, b) = (direction.norm_squared(), direction.dot(&(BALL_CENTRE - origin)));
    (b - (b * b - a * ((BALL_CENTRE - origin).norm_squared() - BALL_RADIUS_M.powi(2))).sqrt()) / a
}

/// A ball in a corner of three planes.
pub fn hit_corner(origin: &Vector, direction: &Vector) -> f64 {
    let walls = (Vector::new(0.6, 0.5, 1.8) - origin).component_div(direction);
    [walls.x, walls.y, walls.z, hit_ball(origin, direction)].into_iter().filter(|t| *t > 0.0).fold(f64::MAX, f64::min)
}

/// A frame of the surface that `hit` gives the ray parameter of. Rays that miss have no depth.
pub fn frame(lens: &Lens, index: usize, world_from_camera: &Pose, hit: impl Fn(&Vector, &Vector) -> f64) -> Frame {
    let depth_m = |(u, v)| hit(&world_from_camera.translation.vector, &(world_from_camera.rotation * ray(lens, u, v)));
    let depth = pixels(lens).map(|pixel| (depth_m(pixel) * UNITS_PER_M).round() as u16).collect();
    Frame { time_s: index as f64 / 30.0, depth, colour: None }
}

/// The same for every call with the same number.
pub fn scramble(number: usize) -> usize {
    let mixed = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize
}

/// Adds up to ±2 mm of noise, and both kinds of missing pixel.
pub fn spoil(mut frame: Frame) -> Frame {
    for (index, depth) in frame.depth.iter_mut().enumerate() {
        *depth = match scramble(index) % 100 {
            0 => 0,
            1 => u16::MAX,
            _ => *depth - 20 + (scramble(index) / 100 % 41) as u16,
        };
    }
    frame
}

#[derive(Debug, Clone)]
pub struct Image<T> {
    pub lens: Lens,
    pub values: Vec<T>,
}

impl<T: Copy> Image<T> {
    pub fn from_fn(lens: Lens, value: impl Fn(i32, i32) -> T) -> Self {
        Self { lens, values: pixels(&lens).map(|(u, v)| value(u, v)).collect() }
    }

    pub fn get(&self, u: i32, v: i32) -> Option<T> {
        let (width, height) = (self.lens.width as i32, self.lens.height as i32);
        ((0..width).contains(&u) && (0..height).contains(&v)).then(|| self.values[(v * width + u) as usize])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Surfel {
    pub depth_m: f64,
    pub normal: Option<Vector>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Voxel {
    pub distance_m: f64,
    pub weight: f64,
}

pub struct Rig {
    pub odometry: Odometry,
}

impl Rig {
    pub fn new(calibration: &Calibration, settings: &Settings) -> Self {
        let map = Map::new(&GPU, calibration, settings);
        Self { odometry: Odometry::new(&GPU, calibration, settings, map, Role::Tracking).unwrap() }
    }

    pub fn plain(settings: &Settings) -> Self {
        Self::new(&Calibration::new(LENS, UNITS_PER_M), settings)
    }

    pub fn track(&mut self, frame: &Frame) -> Report {
        self.run(frame, Placement::Tracked)
    }

    pub fn fuse(&mut self, frame: &Frame, world_from_camera: Pose) -> Report {
        self.run(frame, Placement::Known { world_from_camera, weight: 1.0 })
    }

    fn run(&mut self, frame: &Frame, placement: Placement) -> Report {
        self.odometry.push(Arc::new(frame.clone()), placement).unwrap();
        self.odometry.wait().unwrap();
        self.odometry.take_reports().pop().unwrap()
    }

    /// The part of a surfel texture that starts at `origin`.
    pub fn surfels(&self, name: &str, lens: Lens, origin: [u32; 2]) -> Image<Surfel> {
        let view = self.odometry.bindings().texture_named(name);
        let texels: Vec<[u32; 4]> = GPU.read_texture(&view).unwrap();
        Image::from_fn(lens, |u, v| {
            let [depth, xy, zw, _] =
                texels[((origin[1] + v as u32) * view.texture().width() + origin[0] + u as u32) as usize];
            let normal = Vector::new(snorm(xy), snorm(xy >> 16), snorm(zw));
            Surfel { depth_m: f32::from_bits(depth).into(), normal: (zw >> 16 != 0).then_some(normal) }
        })
    }

    /// Every voxel of every brick.
    pub fn voxels(&self) -> HashMap<[i32; 3], Voxel> {
        let bindings = self.odometry.bindings();
        let max_distance_m = f64::from(GPU.read_buffer::<f32>(&bindings.buffer_named("map_layout"), 2).unwrap()[1]);
        let texels: Vec<u32> = GPU.read_texture(&bindings.texture_named("distances")).unwrap();
        let bricks = self.odometry.map().read_bricks(&GPU).unwrap();
        let voxel = |slot: usize, brick: [i32; 4], index: usize| {
            let [x, y, z] = [index % 8, index / 8 % 8, index / 64];
            let bits = texels[((slot / 2048 * 8 + z) * 256 + slot / 64 % 32 * 8 + y) * 512 + slot % 64 * 8 + x];
            let position = [brick[0] * 8 + x as i32, brick[1] * 8 + y as i32, brick[2] * 8 + z as i32];
            (position, Voxel { distance_m: snorm(bits) * max_distance_m, weight: half(bits >> 16) })
        };
        bricks
            .iter()
            .enumerate()
            .flat_map(|(slot, brick)| (0..512).map(move |index| voxel(slot, *brick, index)))
            .collect()
    }
}

fn snorm(bits: u32) -> f64 {
    f64::from(bits as i16) / 32767.0
}

fn half(bits: u32) -> f64 {
    f64::from(f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13)) * 2f64.powi(112)
}
