//! What the user can set on a camera, before and during capture.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Settings of the depth sensor. `None` leaves the camera's own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CameraOptions {
    /// The projector's power; 0 turns it off.
    pub laser_power_mw: Option<f32>,
    /// A fixed exposure in place of the automatic one.
    pub exposure_us: Option<f32>,
    /// One of [`CameraLimits::visual_presets`]; letter case, spaces, `-` and `_` do not matter.
    pub visual_preset: Option<String>,
}

/// What a camera accepts. An option that it lacks is `None` or empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CameraLimits {
    /// The range of [`CameraOptions::laser_power_mw`].
    pub laser_power_mw: Option<RangeInclusive<f32>>,
    /// The range of [`CameraOptions::exposure_us`].
    pub exposure_us: Option<RangeInclusive<f32>>,
    /// The names of its presets, such as `High Accuracy`.
    pub visual_presets: Vec<String>,
}

/// Changes a running camera's options from any thread, without waiting for it. Clones control the same camera.
#[derive(Debug, Clone, Default)]
pub struct CameraRemote(Arc<Mutex<RemoteState>>);

#[derive(Debug, Default)]
pub(super) struct RemoteState {
    pub options: CameraOptions,
    pub limits: CameraLimits,
    pub refusal: Option<String>,
}

impl CameraRemote {
    /// Asks for options. They apply from the next frame on, and again after a reconnection.
    pub fn set(&self, options: CameraOptions) {
        self.state().options = options;
    }

    /// The options last asked for.
    pub fn options(&self) -> CameraOptions {
        self.state().options.clone()
    }

    /// What the camera accepts.
    pub fn limits(&self) -> CameraLimits {
        self.state().limits.clone()
    }

    /// Why the camera refused the latest options, if it did.
    pub fn refusal(&self) -> Option<String> {
        self.state().refusal.clone()
    }

    pub(super) fn state(&self) -> MutexGuard<'_, RemoteState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
