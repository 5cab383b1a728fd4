//! Every setting, with its default, range and meaning in one table.

mod field;
mod preset;

pub use field::{Field, Kind, Value};
pub use preset::Preset;

use crate::Calibration;
use field::settings;

/// The filter that smooths depth for tracking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DepthFilter {
    /// A 5x5 bilateral filter.
    Bilateral,
    /// Speckle-reducing anisotropic diffusion (Yu and Acton 2002).
    Srad,
}

settings! {
    "Input" {
        /// Use every n-th pixel of the depth image.
        fixed subsample: u32 = 1, "pixels", 1..=8;
        /// Nearest depth to use; 0 takes the source's own.
        live near_m: f32 = 0.0, "m", 0.0..=10.0;
        /// Farthest depth to use; 0 takes the source's own.
        live far_m: f32 = 0.0, "m", 0.0..=50.0;
        /// Filter that smooths depth for tracking.
        fixed depth_filter: DepthFilter = DepthFilter::Bilateral, "";
        /// Remove lens distortion, where the source states it.
        fixed undistort: bool = true, "";
        /// Share of a rolling shutter's stated readout time to allow for; the velocity that this rests on is noisy.
        fixed rolling_shutter: f32 = 0.5, "", 0.0..=1.0;
        /// Use colour, in the map and for tracking.
        fixed colour: bool = true, "";
    }
    "Tracking" {
        /// Weigh pixels by noise, fit and angle, predict motion and find weak directions; false is textbook KFusion.
        fixed robust: bool = true, "";
        /// Most iterations at full size.
        fixed iterations_full: u32 = 2, "iterations", 1..=50;
        /// Most iterations at half size.
        fixed iterations_half: u32 = 3, "iterations", 0..=50;
        /// Most iterations at quarter size.
        fixed iterations_quarter: u32 = 3, "iterations", 0..=50;
        /// Most iterations at one-eighth size.
        fixed iterations_eighth: u32 = 10, "iterations", 0..=50;
        /// Raycast the reference at half size, if that leaves it 240 pixels wide or more.
        fixed half_size_raycast: bool = true, "";
        /// Farthest that a point may be from its match; robust tracking scales it by level and adds the noise.
        live match_distance_m: f32 = 0.15, "m", 0.0..=1.0;
        /// Least dot product of matched normals; robust tracking lowers it by the noise.
        live min_normal_dot: f32 = 0.4, "", -1.0..=1.0;
        /// Lost if fewer pixels match: a share of those with depth, or of all when not robust.
        live min_match_fraction: f32 = 0.15, "", 0.0..=1.0;
        /// Lost above this RMS residual, when not robust.
        live max_residual_m: f32 = 0.02, "m", 0.0..=1.0;
        /// Lost above this mean residual, and poor above two thirds of it, when robust.
        live max_misfit: f32 = 3.0, "sigmas", 0.0..=100.0;
        /// Added to the source's depth noise, for what the map cannot resolve.
        fixed noise_floor_m: f32 = 0.002, "m", 0.0001..=0.1;
        /// Residual, against the frame's mean, at which a pixel counts a quarter.
        live outlier_threshold: f32 = 3.5, "", 0.1..=100.0;
        /// How much colour counts against depth; 0 tracks on depth alone.
        live colour_weight: f32 = 12.0, "", 0.0..=1000.0;
        /// Share of the last frame's motion that is expected to go on.
        live motion_carry: f32 = 0.9, "", 0.0..=1.0;
        /// A direction that gets less than this share of the evidence is weak.
        live weak_threshold: f32 = 0.0005, "", 0.00001..=0.1;
        /// Frames that must agree on a surface before tracking trusts it fully.
        live confident_frames: f32 = 14.0, "frames", 0.01..=100.0;
    }
    "Map" {
        /// Edge of a voxel.
        fixed voxel_size_m: f32 = 0.01, "m", 0.001..=0.2;
        /// Least distance from a surface to which voxels are updated; never under 3 voxels.
        fixed truncation_m: f32 = 0.03, "m", 0.003..=1.0;
        /// The same against the depth noise, up to 5 times the least distance.
        fixed truncation_sigmas: f32 = 3.0, "sigmas", 0.0..=20.0;
        /// Cap on a voxel's weight; a lower one forgets sooner.
        live max_weight: f32 = 100.0, "frames", 1.0..=1000.0;
        /// Share of its weight that a solid voxel loses each time it is seen through, when robust.
        live fade: f32 = 0.3, "", 0.0..=1.0;
        /// Least share of a voxel's colour that a new frame replaces.
        live colour_rate: f32 = 0.02, "", 0.0..=1.0;
        /// Fuse every n-th frame.
        live fuse_every: u32 = 1, "frames", 1..=100;
        /// Most GPU memory that the map may take.
        live map_memory_mb: u32 = 2048, "MB", 16..=2304;
    }
    "Loops" {
        /// Keep keyframes, to relocalise and to save the map.
        fixed keyframes: bool = true, "";
        /// Turn, or shift over the view's depth, that starts a new keyframe.
        live keyframe_spacing: f32 = 0.2, "rad", 0.02..=0.5;
        /// Merge every frame into its keyframe, and make the final map from the keyframes.
        fixed merge_depth: bool = true, "";
        /// Close loops, and refine the trajectory at the end; implies keyframes and merge_depth.
        fixed loop_closure: bool = true, "";
        /// Most drift that a loop may correct, as a share of the way round it.
        live max_drift: f32 = 0.08, "", 0.0..=1.0;
        /// Keyframes fused again with each frame while the map is being corrected.
        live rebuild_budget: u32 = 1, "keyframes", 1..=64;
    }
}

impl Settings {
    /// Whether frames need their colour.
    pub fn uses_colour(&self) -> bool {
        self.colour
    }

    /// The nearest and farthest depth to use from a source.
    pub fn depth_range_m(&self, calibration: &Calibration) -> [f32; 2] {
        let or_source = |set_m: f32, end: usize| if set_m > 0.0 { set_m } else { calibration.range_m[end] };
        [or_source(self.near_m, 0), or_source(self.far_m, 1)]
    }

    /// `truncation_m`, widened to what interpolation between voxels needs.
    pub(crate) fn least_truncation_m(&self) -> f32 {
        self.truncation_m.max(3.0 * self.voxel_size_m)
    }
}
