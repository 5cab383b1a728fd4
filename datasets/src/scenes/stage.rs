//! Filming a scene: its frames, true poses and true surface.

use super::path::{Stance, hand_held};
use super::random::Random;
use super::render::Sight;
use super::sensor;
use super::solid::Solid;
use crate::{Error, Recording, Result, TrueSurface};
use depthloom_pipeline::{Calibration, ColourCamera, ColourImage, DepthNoise, Frame, Lens, Pose, StampedPose};
use nalgebra::{Matrix3, Point3, Translation3, Vector3};
use std::{collections::HashSet, ops::Range};

const FRAME_RATE_HZ: f64 = 30.0;
/// The spacing of the points that stand for the seen surface, and the width of the images that find them.
const SEEN_SPACING_M: f32 = 0.02;
const SEEN_WIDTH: u32 = 160;

#[derive(Debug, Clone, Copy)]
pub(super) enum Sensor {
    Kinect,
    D435,
}

impl Sensor {
    fn calibration(self) -> Calibration {
        match self {
            Self::Kinect => {
                let lens = Lens::pinhole(640, 480, [525.0, 525.0, 319.5, 239.5]);
                Calibration { colour: Some(ColourCamera::registered(lens)), ..Calibration::new(lens, 5000.0) }
            }
            Self::D435 => Calibration {
                noise: DepthNoise::STEREO,
                colour: Some(ColourCamera {
                    colour_from_depth: Pose::new(Vector3::new(0.015, 3e-4, 4e-4), Vector3::new(0.004, -0.006, 0.009)),
                    ..ColourCamera::registered(Lens::pinhole(640, 360, [462.0, 461.5, 322.0, 181.0]))
                }),
                ..Calibration::new(Lens::pinhole(848, 480, [425.0, 425.0, 422.0, 238.0]), 4000.0)
            },
        }
    }
}

/// How far a moving solid is from where it was built, at a time; `None` while it is absent.
type Motion = fn(f64) -> Option<[f32; 3]>;

/// What happens in a scene.
pub(super) struct Script {
    pub solids: Vec<Solid>,
    pub frames: usize,
    pub path: Box<dyn Fn(f64) -> Stance + Send + Sync>,
    pub sensor: Sensor,
    pub mover: Option<(Solid, Motion)>,
    /// The frames in which the lens is covered.
    pub covered: Range<usize>,
    /// An error of calibration: each row of the image is shifted this many pixels from the one above.
    pub skew: f64,
}

impl Script {
    pub fn new(solids: Vec<Solid>, frames: usize, path: impl Fn(f64) -> Stance + Send + Sync + 'static) -> Self {
        let path = Box::new(path);
        Self { solids, frames, path, sensor: Sensor::Kinect, mover: None, covered: 0..0, skew: 0.0 }
    }

    fn scene_from_camera(&self, index: usize) -> Pose {
        hand_held((self.path)(time_s(index)), time_s(index))
    }
}

fn time_s(index: usize) -> f64 {
    index as f64 / FRAME_RATE_HZ
}

/// The same horizontal field of view and pixel shape in an image of another size.
fn resized(lens: &Lens, [width, height]: [u32; 2]) -> Lens {
    crate::open::resized(&Lens::pinhole(width.max(1), height.max(1), [1.0; 4]), lens)
}

/// A script in front of a camera. Its world frame is the first camera's.
pub(super) struct Stage {
    script: Script,
    pub calibration: Calibration,
    scene_from_world: Pose,
}

impl Stage {
    pub fn new(script: Script, size: Option<[u32; 2]>) -> Result<Self> {
        let mut calibration = script.sensor.calibration();
        if let Some([width, height]) = size {
            let native = std::mem::replace(&mut calibration.depth, Lens::pinhole(width, height, [1.0; 4]));
            calibration.validate()?;
            calibration.depth = resized(&native, [width, height]);
            calibration.colour = calibration.colour.map(|colour| {
                let size = [colour.lens.width * width / native.width, colour.lens.height * height / native.height];
                let resized = ColourCamera::registered(resized(&colour.lens, size));
                ColourCamera { colour_from_depth: colour.colour_from_depth, ..resized }
            });
            calibration.validate()?;
        }
        Ok(Self { scene_from_world: script.scene_from_camera(0), script, calibration })
    }

    pub fn truth(&self) -> Vec<StampedPose> {
        let pose = |index| StampedPose { time_s: time_s(index), world_from_camera: self.world_from_camera(index) };
        (0..self.script.frames).map(pose).collect()
    }

    fn world_from_camera(&self, index: usize) -> Pose {
        self.scene_from_world.inv_mul(&self.script.scene_from_camera(index))
    }

    /// The true camera matrix, where `lens` is the stated one.
    fn projection(&self, lens: &Lens) -> Matrix3<f32> {
        Matrix3::new(lens.fx, self.script.skew * lens.fy, lens.cx, 0.0, lens.fy, lens.cy, 0.0, 0.0, 1.0).cast()
    }

    fn mover(&self, index: usize) -> Option<Solid> {
        let (solid, motion) = self.script.mover.as_ref()?;
        let scene_from_solid = Translation3::from(motion(time_s(index))?) * solid.scene_from_solid;
        Some(Solid { scene_from_solid, textures: Default::default(), ..*solid })
    }

    fn look<'a>(&'a self, index: usize, mover: Option<&'a Solid>, lens: &Lens, eye_from_depth: Pose) -> Sight<'a> {
        let uncovered = !self.script.covered.contains(&index);
        let solids = self.script.solids.iter().chain(mover).filter(|_| uncovered);
        Sight::new(
            solids,
            lens,
            self.projection(lens),
            &(self.script.scene_from_camera(index) * eye_from_depth.inverse()),
        )
    }
}

impl Recording for Stage {
    fn frame_count(&self) -> usize {
        self.script.frames
    }

    fn read(&self, index: usize, with_colour: bool) -> Result<Frame> {
        if index >= self.script.frames {
            return Err(Error::Source(format!("the scene has {} frames, so no frame {index}", self.script.frames)));
        }
        let (mover, calibration) = (self.mover(index), &self.calibration);
        let sight = self.look(index, mover.as_ref(), &calibration.depth, Pose::identity());
        let measure = match self.script.sensor {
            Sensor::Kinect => sensor::structured_light,
            Sensor::D435 => sensor::stereo,
        };
        let depth = measure(&sight.nearness, calibration, &mut Random::new(index as u64));
        let colour = calibration.colour.filter(|_| with_colour).map(|camera| {
            let bytes = match self.script.sensor {
                Sensor::Kinect => sight.colour(),
                Sensor::D435 => self.look(index, mover.as_ref(), &camera.lens, camera.colour_from_depth).colour(),
            };
            ColourImage { time_s: time_s(index), bytes }
        });
        Ok(Frame { time_s: time_s(index), depth, colour })
    }
}

impl TrueSurface for Stage {
    fn distance_m(&self, point_m: [f32; 3]) -> f32 {
        let point = self.scene_from_world.cast::<f32>() * Point3::from(point_m);
        self.script.solids.iter().map(|solid| solid.signed_distance_m(&point)).fold(f32::MAX, f32::min).abs()
    }

    fn seen_points_m(&self, frames: &[usize]) -> Vec<[f32; 3]> {
        let Calibration { depth, range_m: [near_m, far_m], .. } = self.calibration;
        let lens = resized(&depth, [SEEN_WIDTH, SEEN_WIDTH * depth.height / depth.width]);
        let unproject = self.projection(&lens).try_inverse().unwrap_or_default();
        let world_from_scene = self.scene_from_world.inverse().cast::<f32>();
        let (mut cells, mut points) = (HashSet::new(), Vec::new());
        for &index in frames.iter().filter(|index| **index < self.script.frames) {
            let (mover, scene_from_camera) = (self.mover(index), self.script.scene_from_camera(index).cast::<f32>());
            for (pixel, nearness) in (0..).zip(self.look(index, mover.as_ref(), &lens, Pose::identity()).nearness) {
                let [column, row] = [pixel % lens.width, pixel / lens.width].map(|at| at as f32);
                let point = scene_from_camera * (unproject * Point3::new(column, row, 1.0) / nearness);
                // Offset from the round numbers at which faces lie, where rounding would fill two layers of cells.
                let cell = point.map(|at| (at / SEEN_SPACING_M + 0.37).floor() as i32);
                let still = mover.as_ref().is_none_or(|mover| mover.signed_distance_m(&point) > 1e-3);
                if (near_m..=far_m).contains(&nearness.recip()) && still && cells.insert(cell) {
                    points.push((world_from_scene * point).into());
                }
            }
        }
        points
    }
}
