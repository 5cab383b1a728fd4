//! Keyframes and the links between them: all that a saved map holds.

use crate::{Calibration, ColourCamera, DepthNoise, Error, Frame, Lens, PixelFormat, Pose, Result, Settings};
use nalgebra::Matrix6;
use std::sync::Arc;

/// The most corners that a keyframe has.
pub const MAX_CORNERS: usize = 768;

/// A corner of a keyframe's colour image.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Corner {
    /// Where it lies, in the keyframe's camera frame.
    pub position_m: [f32; 3],
    /// The smaller eigenvalue of the structure tensor there.
    pub response: f32,
    /// 256 comparisons of brightness around it.
    pub descriptor: [u32; 8],
}

/// The ideal camera that a keyframe is seen through: no distortion, a global shutter, colour registered to depth.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KeyframeCamera {
    /// A pinhole of even width and height.
    pub lens: Lens,
    /// Depth units in a metre.
    pub units_per_m: f64,
    /// The noise of the sensor that took the frames.
    pub noise: DepthNoise,
    /// The nearest and farthest depth in use.
    pub range_m: [f32; 2],
    /// False if colour was registered only roughly: it then paints the map but is not aligned.
    pub colour_is_calibrated: bool,
}

impl KeyframeCamera {
    /// The calibration under which a keyframe is a frame like any other. Its colour is YUYV, and zero where missing.
    pub fn calibration(&self) -> Calibration {
        let Self { lens, units_per_m, noise, range_m, colour_is_calibrated: calibrated } = *self;
        let format = PixelFormat::Yuyv;
        let stride_bytes = format.row_bytes(lens.width);
        let colour = ColourCamera { format, stride_bytes, calibrated, ..ColourCamera::registered(lens) };
        Calibration { depth: lens, units_per_m, noise, range_m, colour: Some(colour) }
    }
}

/// What a keyframe shows. It never changes once the keyframe is closed.
#[derive(Debug, Clone, PartialEq)]
pub struct KeyframeImage {
    /// What its pixels mean.
    pub camera: KeyframeCamera,
    /// The mean of the frames that were merged into it.
    pub frame: Arc<Frame>,
    /// How many they were.
    pub merged_frames: u32,
    /// Its corners; none without colour.
    pub corners: Vec<Corner>,
}

/// A view that stands for the frames taken near it.
#[derive(Debug, Clone, PartialEq)]
pub struct Keyframe {
    /// Its best known pose.
    pub world_from_camera: Pose,
    /// Its pixels and corners, shared between the pipeline and its snapshots.
    pub image: Arc<KeyframeImage>,
}

/// How a link was measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    /// The camera was tracked from one keyframe to the other.
    Tracked,
    /// Two keyframes that were already close in the graph were aligned.
    Overlap,
    /// A place was seen again after a long way round.
    Loop,
}

/// A measured pose between two keyframes.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    /// The index of the older keyframe.
    pub older: usize,
    /// The index of the newer one.
    pub newer: usize,
    /// How it was measured.
    pub kind: LinkKind,
    /// The measurement.
    pub older_from_newer: Pose,
    /// Its inverse covariance, for a small motion (translation, then rotation) in the older camera's frame.
    pub information: Matrix6<f64>,
}

/// A scan as it is saved. Cloning copies no pixels.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedMap {
    /// The settings that it was scanned with, and is meshed with.
    pub settings: Settings,
    /// The keyframes, oldest first.
    pub keyframes: Vec<Keyframe>,
    /// What is known of their relative poses.
    pub links: Vec<Link>,
}

impl SavedMap {
    /// Checks that the pipeline can use it, as it can use every snapshot that has a keyframe.
    pub fn validate(&self) -> Result<()> {
        let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(Error::SavedMap(problem.into())) };
        require(
            !self.keyframes.is_empty(),
            "has no keyframes: no frame was tracked, or the `keyframes` setting is off",
        )?;
        for Keyframe { world_from_camera, image } in &self.keyframes {
            let KeyframeImage { camera, frame, corners, .. } = &**image;
            camera.calibration().validate()?;
            let pixels = camera.lens.pixels();
            let colour_fits = frame.colour.as_ref().is_none_or(|colour| colour.bytes.len() == 2 * pixels);
            let fits = camera.lens.width % 2 == 0 && frame.depth.len() == pixels && colour_fits;
            require(fits, "has a keyframe whose pixels do not suit its camera")?;
            let is_finite = |corner: &Corner| corner.position_m.iter().all(|value| value.is_finite());
            require(corners.len() <= MAX_CORNERS && corners.iter().all(is_finite), "has impossible corners")?;
            require(
                is_rigid(world_from_camera) && frame.time_s.is_finite(),
                "has an impossible keyframe pose or stamp",
            )?;
        }
        self.links.iter().try_for_each(|link| {
            require(link.older < link.newer && link.newer < self.keyframes.len(), "links keyframes that it lacks")?;
            let is_finite = link.information.iter().all(|value| value.is_finite());
            require(is_rigid(&link.older_from_newer) && is_finite, "has an impossible link")
        })
    }
}

fn is_rigid(pose: &Pose) -> bool {
    pose.translation.vector.norm() < 1e5 && (pose.rotation.coords.norm() - 1.0).abs() < 1e-4
}

/// The keyframes and loops of a running scan, for drawing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overview {
    /// Each keyframe's pose, oldest first.
    pub keyframes: Vec<Pose>,
    /// The two keyframes of each loop.
    pub loops: Vec<[usize; 2]>,
    /// How often the map has been corrected. When it changes, so has [`crate::Pipeline::trajectory`].
    pub corrections: u32,
    /// While tracking is lost: the pose and lens of a view to go back to, for [`crate::View::Volume`].
    pub way_back: Option<(Pose, Lens)>,
}
