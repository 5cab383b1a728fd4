//! What the shaders are told about the source and the settings: the twin of `common/params.wgsl`.

use crate::compute::layout::{Rigid, gpu_structs};
use crate::{Calibration, ColourCamera, Lens, Settings};

gpu_structs! {
    struct Level in TRACK {
        focal: [f32; 2],
        centre: [f32; 2],
        size: [u32; 2],
        origin: [u32; 2],
    }
    struct Sensor in TRACK {
        focal: [f32; 2],
        centre: [f32; 2],
        size: [u32; 2],
        tangential: [f32; 2],
        radial: [f32; 3],
        readout_s: f32,
    }
    struct Params in TRACK {
        interval_s: f32,
        has_colour: u32,
        colour_delay_s: f32,
        colour_stride_bytes: u32,
        levels: [Level; 4],
        luma_levels: [Level; 3],
        reference: Level,
        depth_sensor: Sensor,
        colour_sensor: Sensor,
        colour_from_depth: Rigid,
        noise: [f32; 3],
        metres_per_unit: f32,
        depth_range_m: [f32; 2],
        raycast_range_m: [f32; 2],
        allocation_offset: [u32; 2],
        allocation_stride: u32,
        subsample: u32,
        luma_block: u32,
        occlusion_steps: u32,
        match_distance_m: f32,
        min_normal_dot: f32,
        min_match_fraction: f32,
        max_residual_m: f32,
        max_misfit: f32,
        outlier_sigmas: f32,
        colour_weight: f32,
        motion_carry: f32,
        weak_threshold: f32,
        confident_frames: f32,
        truncation_m: f32,
        truncation_sigmas: f32,
        max_weight: f32,
        frame_weight: f32,
        fade: f32,
        colour_rate: f32,
        row_step: u32,
        _pad: f32,
    }
}

impl Params {
    /// The values that do not change from frame to frame.
    pub(super) fn new(calibration: &Calibration, settings: &Settings) -> Self {
        let finest = calibration.depth.subsampled(settings.subsample);
        let levels = pyramid(finest);
        let halve_reference = settings.half_size_raycast && finest.width >= 480;
        let reference = Level { origin: [0, 0], ..levels[usize::from(halve_reference)] };
        let colour = calibration.colour.unwrap_or(ColourCamera::registered(Lens::pinhole(1, 1, [1.0; 4])));
        let luma_block = (colour.lens.fx as f32 / reference.focal[0]).round().clamp(1.0, 8.0) as u32;
        let [near_m, far_m] = settings.depth_range_m(calibration);
        let parallax_px = finest.fx * colour.colour_from_depth.translation.vector.norm() / f64::from(near_m);
        let noise = calibration.noise;
        Self {
            levels,
            luma_levels: pyramid(colour.lens.averaged(luma_block)),
            reference,
            depth_sensor: sensor(&calibration.depth, settings.undistort, settings.rolling_shutter),
            colour_sensor: sensor(&colour.lens, settings.undistort, settings.rolling_shutter),
            colour_from_depth: colour.colour_from_depth.into(),
            noise: [noise.base_m + settings.noise_floor_m, noise.growth_per_m, noise.best_depth_m],
            metres_per_unit: calibration.units_per_m.recip() as f32,
            depth_range_m: [near_m, far_m],
            // KFusion's 0.4 to 4 m, shrunk for a short-range sensor.
            raycast_range_m: if settings.robust {
                [0.5 * near_m, 1.1 * far_m]
            } else {
                [0.1, 1.0].map(|end| end * far_m.min(4.0))
            },
            // Samples at most half a brick apart, at 4 m or the end of the range.
            allocation_stride: (4.0 * settings.voxel_size_m * levels[0].focal[0] / far_m.min(4.0)).clamp(1.0, 4.0)
                as u32,
            subsample: settings.subsample,
            row_step: if settings.undistort && calibration.depth.distortion != [0.0; 5] {
                1
            } else {
                settings.subsample
            },
            colour_stride_bytes: colour.stride_bytes,
            luma_block,
            occlusion_steps: (parallax_px / 2.0).ceil().min(48.0) as u32,
            match_distance_m: settings.match_distance_m,
            min_normal_dot: settings.min_normal_dot,
            min_match_fraction: settings.min_match_fraction,
            max_residual_m: settings.max_residual_m,
            max_misfit: settings.max_misfit,
            outlier_sigmas: settings.outlier_threshold,
            colour_weight: settings.colour_weight,
            motion_carry: if settings.robust { settings.motion_carry } else { 0.0 },
            weak_threshold: settings.weak_threshold,
            confident_frames: settings.confident_frames,
            truncation_m: settings.least_truncation_m(),
            truncation_sigmas: settings.truncation_sigmas,
            max_weight: settings.max_weight,
            frame_weight: 1.0,
            fade: settings.fade,
            colour_rate: settings.colour_rate,
            ..Default::default()
        }
    }
}

/// Lays out a pyramid in one texture: the finest level on the left, the others in a column beside it.
fn pyramid<const N: usize>(mut lens: Lens) -> [Level; N] {
    let mut origin = [0, 0];
    std::array::from_fn(|index| {
        let Sensor { focal, centre, size, .. } = sensor(&lens, false, 0.0);
        let level = Level { focal, centre, size, origin };
        origin = if index == 0 { [size[0], 0] } else { [origin[0], origin[1] + size[1]] };
        lens = lens.averaged(2);
        level
    })
}

/// The size of the texture that holds a pyramid.
pub(super) fn extent(levels: &[Level]) -> [u32; 3] {
    let end = |axis: usize| levels.iter().map(|level| level.origin[axis] + level.size[axis]).max().unwrap_or(1);
    [end(0), end(1), 1]
}

fn sensor(lens: &Lens, distorted: bool, readout_share: f32) -> Sensor {
    let [k1, k2, p1, p2, k3] = lens.distortion.map(|term| if distorted { term as f32 } else { 0.0 });
    Sensor {
        focal: [lens.fx as f32, lens.fy as f32],
        centre: [lens.cx as f32, lens.cy as f32],
        size: [lens.width, lens.height],
        tangential: [p1, p2],
        radial: [k1, k2, k3],
        readout_s: lens.readout_s as f32 * readout_share,
    }
}
