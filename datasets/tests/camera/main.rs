//! Built-in scenes, RealSense recordings, pixel formats and films. Needs ffmpeg, but no RealSense SDK.

mod pixel_formats;
mod recordings;
mod scenes;

use depthloom_datasets::{Frames, Recording, Source};
use std::sync::Arc;

fn recording(source: &Source) -> Arc<dyn Recording> {
    let Frames::Recorded(recording) = &source.frames else { panic!("{} is live", source.name) };
    recording.clone()
}
