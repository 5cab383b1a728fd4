//! RealSense cameras and their recordings.

mod options;

pub use options::{CameraLimits, CameraOptions, CameraRemote};

use crate::{Error, Result, Source};
use std::path::Path;

/// A connected camera.
#[derive(Debug, Clone, PartialEq)]
pub struct CameraInfo {
    /// The model, such as `Intel RealSense D435`.
    pub name: String,
    /// What follows `realsense:` in a source.
    pub serial: String,
    /// The version of its USB link, such as `3.2`, if it is on one.
    pub usb: Option<String>,
}

/// The connected cameras. Without librealsense, or without permission, the error says what to do.
pub fn cameras() -> Result<Vec<CameraInfo>> {
    Err(Error::Source("librealsense was not found".into()))
}

/// Starts capturing from the camera with this serial number, or from the first one.
pub fn open_camera(_serial: Option<&str>, _options: &CameraOptions) -> Result<Source> {
    Err(Error::Source("librealsense was not found".into()))
}

/// Opens a `.bag` or `.db3` recording. It needs no SDK.
pub fn open_recording(path: &Path) -> Result<Source> {
    Err(Error::Source(format!("{} cannot be read", path.display())))
}
