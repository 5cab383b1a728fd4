//! RealSense cameras and their recordings.
//!
//! Cameras need librealsense 2.56 or newer, which is loaded when one is first asked for. Recordings need nothing.

mod access;
mod capture;
mod controls;
mod library;
mod model;
mod modes;
mod options;
mod recording;
mod sdk;

pub use library::exit;
pub use options::{CameraLimits, CameraOptions, CameraRemote};

use crate::{Result, Source, error::AtPath, input};
use sdk::Target;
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

impl CameraInfo {
    /// Whether its link limits it to smaller or slower modes.
    pub fn is_on_usb_2(&self) -> bool {
        self.usb.as_ref().is_some_and(|version| version.starts_with('2'))
    }
}

/// Loads librealsense now, if it is installed. Call this before opening a GPU.
///
/// A process has one C++ runtime, the first to be loaded. conda's librealsense needs its own, newer one,
/// and fails to load once a GPU driver has brought in the system's.
pub fn preload() {
    // A failure is reported when a camera is asked for.
    library::load().ok();
}

/// The connected cameras. Without librealsense, or without permission, the error says what to do.
pub fn cameras() -> Result<Vec<CameraInfo>> {
    sdk::cameras()
}

/// Starts capturing from the camera with this serial number, or from the first one.
///
/// In place of a serial number, the path of a `.bag` or `.db3` has the SDK play that file as if it were a camera:
/// in real time, dropping frames.
pub fn open_camera(serial: Option<&str>, options: &CameraOptions) -> Result<Source> {
    let mut target = match serial.map(|serial| (serial, Path::new(serial))) {
        None | Some(("", _)) => Target::FirstCamera,
        Some((_, path)) if ["bag", "db3"].contains(&input::extension(path).as_str()) => {
            Target::File(path.canonicalize().at(path)?)
        }
        Some((serial, _)) => Target::Serial(serial.into()),
    };
    capture::start(move || sdk::connect(&mut target), options, capture::Patience::USUAL)
}

/// Opens a `.bag` or `.db3` recording, which gives every frame once and is read from disk as needed.
///
/// One that is cut short gives the frames before the cut, with a warning. A chunk or message may take up to 80 MB.
pub fn open_recording(path: &Path) -> Result<Source> {
    recording::open(path)
}
