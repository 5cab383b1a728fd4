//! Every setting, with its default, range and meaning in one table.

mod field;
mod preset;

pub use field::{Field, Kind, Value};
pub use preset::Preset;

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
        /// Filter that smooths depth for tracking.
        fixed depth_filter: DepthFilter = DepthFilter::Bilateral, "";
    }
    "Map" {
        /// Edge of a voxel.
        fixed voxel_size_m: f32 = 0.01, "m", 0.001..=0.2;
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
