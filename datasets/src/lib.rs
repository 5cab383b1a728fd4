//! Frame sources (files, cameras, built-in scenes), file formats and trajectory metrics.

mod error;
pub mod realsense;
pub mod scenes;
mod source;
pub mod video;

pub use error::{Error, Result};
pub use source::{Camera, CameraEvent, Frames, OpenOptions, Origins, Recording, Source, TrueSurface};
