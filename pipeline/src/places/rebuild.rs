//! Making a map from keyframes.

use super::{Keyframe, KeyframeCamera};
use crate::map::Map;
use crate::odometry::{Odometry, Placement, Role};
use crate::{Gpu, PixelFormat, Result, Settings};

/// The frames of one keyframe share their systematic errors, so it counts as no more than this many.
const MOST_WEIGHT: u32 = 12;

/// What a new map must at least offer, to take the place of one that is in use.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    pub colour: bool,
    /// Room from the start saves growing, which for a moment takes the memory of two maps.
    pub bricks: u32,
}

/// A map that keyframes are being fused into.
pub struct Rebuild {
    gpu: Gpu,
    camera: KeyframeCamera,
    odometry: Odometry,
}

impl Rebuild {
    /// Starts an empty map that suits the noise of `camera`.
    pub fn new(
        gpu: &Gpu,
        camera: KeyframeCamera,
        Needs { colour, bricks }: Needs,
        settings: &Settings,
    ) -> Result<Self> {
        // Keyframes were subsampled and cut to the depth range when they were taken.
        let settings = Settings { subsample: 1, near_m: 0.0, far_m: 0.0, colour, ..settings.clone() };
        let calibration = camera.calibration();
        let map = Map::with_room(gpu, &calibration, &settings, bricks);
        Ok(Self {
            gpu: gpu.clone(),
            camera,
            odometry: Odometry::new(gpu, &calibration, &settings, map, Role::Rebuilding)?,
        })
    }

    /// Compiles the one kernel that tracking does not need, so that a correction does not wait for it.
    pub fn warm_up(gpu: &Gpu, tracking: &Odometry) {
        let mut constants = tracking.constants();
        for (_, value) in constants.iter_mut().filter(|(name, _)| *name == "PIXEL_FORMAT") {
            *value = f64::from(PixelFormat::Yuyv as u8);
        }
        gpu.kernel(&depthloom_shaders::SAMPLE, "sample_frame", &constants);
    }

    /// Submits a keyframe, which may come from another camera than the last one did.
    pub fn fuse(mut self, Keyframe { world_from_camera, image }: &Keyframe) -> Result<Self> {
        if image.camera != self.camera {
            let settings = self.odometry.settings().clone();
            let map = self.odometry.into_map()?;
            self.odometry = Odometry::new(&self.gpu, &image.camera.calibration(), &settings, map, Role::Rebuilding)?;
            self.camera = image.camera;
        }
        let weight = image.merged_frames.clamp(1, MOST_WEIGHT) as f32;
        self.odometry.push(image.frame.clone(), Placement::Known { world_from_camera: *world_from_camera, weight })?;
        Ok(self)
    }

    pub fn into_map(self) -> Result<Map> {
        self.odometry.into_map()
    }
}

/// Fuses all of `keyframes`, of which there must be one. The map has colour if they do.
pub fn rebuild(
    gpu: &Gpu,
    keyframes: &[Keyframe],
    mut needs: Needs,
    settings: &Settings,
    progress: &mut dyn FnMut(f32),
) -> Result<Map> {
    needs.colour |= keyframes.iter().any(|keyframe| keyframe.image.frame.colour.is_some());
    let mut rebuild = Rebuild::new(gpu, keyframes[keyframes.len() - 1].image.camera, needs, settings)?;
    for (index, keyframe) in keyframes.iter().enumerate() {
        rebuild = rebuild.fuse(keyframe)?;
        progress((index + 1) as f32 / keyframes.len() as f32);
    }
    rebuild.into_map()
}
