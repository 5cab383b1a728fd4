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
        /// Keep keyframes, to relocalise, close loops and refine at the end.
        fixed loop_closure: bool = true, "";
    }
}
