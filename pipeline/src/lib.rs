//! Dense SLAM on wgpu: depth frames in; poses, views and meshes out. No files, no windows.
//!
//! Cameras look along +z, with x to the right and y down. The world frame is the first camera's.
//! [`Pipeline`] is the entry point; `examples/minimal.rs` shows it in use.

mod calibration;
pub mod compute;
mod error;
mod frame;
mod front_end;
mod gpu;
mod map;
mod mesh;
mod odometry;
mod pipeline;
pub mod places;
mod render;
mod report;
pub mod settings;
#[cfg(test)]
#[path = "../tests/stages/mod.rs"]
mod stage_tests;
mod view;
mod yuv;

pub use calibration::{Calibration, ColourCamera, DepthNoise, Lens, MAX_IMAGE_SIDE, PixelFormat};
pub use error::{Error, Result};
pub use frame::{ColourImage, Frame, Pose, StampedPose};
pub use gpu::Gpu;
pub use mesh::Mesh;
pub use pipeline::Pipeline;
pub use report::{MapUsage, Outcome, Reason, Report, Stage, Status};
pub use settings::{DepthFilter, Preset, Settings};
pub use view::{PixelProbe, Shading, View, ViewTexture};
pub use yuv::YuvConverter;
