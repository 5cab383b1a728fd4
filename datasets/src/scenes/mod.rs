//! Built-in analytic scenes, with true poses and surfaces.
//!
//! Frames are drawn on demand, at 30 Hz, and depend only on the scene, the image size and their index.
//! The world frame of the truth is the first camera's.

mod catalogue;
mod furniture;
mod path;
mod pattern;
mod random;
mod render;
mod sensor;
mod solid;
mod stage;
mod texture;

pub use catalogue::{ALL, Scene};
pub use sensor::NoisyRecording;

use crate::{Error, Frames, Origins, Result, Source};
use std::sync::Arc;

/// Opens a scene given as `NAME` or `NAME@WIDTHxHEIGHT`, such as `room@320x240`. Without a name it is `room`.
///
/// Another size keeps the horizontal field of view.
pub fn open(spec: Option<&str>) -> Result<Source> {
    let spec = spec.unwrap_or_default();
    let (name, size) = match spec.split_once('@') {
        Some((name, size)) => (name, Some(parse_size(size)?)),
        None => (spec, None),
    };
    let scene = ALL.iter().find(|scene| name.is_empty() || scene.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|scene| scene.name).collect();
        Error::Source(format!("there is no built-in scene `{name}`; the scenes are {}", names.join(", ")))
    })?;
    let stage = Arc::new(stage::Stage::new((scene.script)(), size)?);
    Ok(Source {
        name: format!("demo:{}", scene.name),
        path: None,
        format: "demo",
        calibration: stage.calibration,
        origins: Origins { intrinsics: "the built-in scene".into(), depth_scale: "the built-in scene".into() },
        truth: Some(stage.truth()),
        surface: Some(stage.clone()),
        warnings: Vec::new(),
        frames: Frames::Recorded(stage),
    })
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    text.split_once(['x', 'X'])
        .and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]))
        .ok_or_else(|| Error::Source(format!("`{text}` is not an image size; write it as in `demo:room@320x240`")))
}
