//! Frames on their way from a source to the pipeline. Needs no GPU, so it can start before there is one.

use crate::config::{Config, FrameRange};
use anyhow::Result;
use depthloom_datasets::{
    Camera, CameraEvent, Error, FrameStream, Frames, OpenOptions, Origins, Recording, Source, TrueSurface,
    realsense::CameraRemote,
};
use depthloom_pipeline::{Calibration, Frame, StampedPose};
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// The longest that [`Feed::next`] waits for a camera.
const CAMERA_PATIENCE: Duration = Duration::from_millis(50);

/// Opens a path, `demo[:SCENE]` or `realsense[:SERIAL]` with what `config` states about it.
pub fn open_source(source: &str, config: &Config) -> Result<Source> {
    let options = OpenOptions {
        intrinsics: config.source.intrinsics,
        units_per_m: config.source.depth_scale,
        near_m: Some(config.settings.near_m).filter(|near_m| *near_m > 0.0),
        far_m: Some(config.settings.far_m).filter(|far_m| *far_m > 0.0),
        camera: config.camera.clone(),
    };
    Ok(depthloom_datasets::open(source, &options)?)
}

/// The folder that public sequences are downloaded to.
pub fn sequence_cache() -> PathBuf {
    dirs::cache_dir().unwrap_or_default().join("depthloom").join("sequences")
}

/// The host memory that one decoded frame takes.
pub fn frame_bytes(calibration: &Calibration, with_colour: bool) -> usize {
    calibration.depth.pixels() * 2 + calibration.colour.filter(|_| with_colour).map_or(0, |colour| colour.image_bytes())
}

/// What is known of a source, apart from its frames. The fields are those of [`Source`].
#[derive(Clone)]
#[allow(missing_docs)]
pub struct SourceInfo {
    pub name: String,
    pub format: &'static str,
    pub path: Option<PathBuf>,
    pub calibration: Calibration,
    pub origins: Origins,
    pub truth: Option<Vec<StampedPose>>,
    pub surface: Option<Arc<dyn TrueSurface>>,
    pub warnings: Vec<String>,
    /// Whether it is a camera.
    pub live: bool,
    /// The frames that the feed will give, where that is known.
    pub frame_count: Option<usize>,
}

/// What a feed gives next.
#[derive(Debug)]
pub enum Input {
    /// The next frame of a file, or a camera's newest.
    Frame(Arc<Frame>),
    /// A frame that cannot be used, and why. It has been counted.
    Skipped(String),
    /// The camera has nothing new yet.
    Waiting,
    /// The camera stalled or was unplugged, as the text says; it is being reconnected.
    Interrupted(String),
    /// Frames flow again.
    Reconnected,
    /// No more frames will come.
    Ended,
}

/// The frames of a source, in order.
pub struct Feed {
    /// What the frames mean.
    pub info: SourceInfo,
    /// The frames that could not be used.
    pub skipped: usize,
    /// The frames of a camera that newer ones replaced.
    pub dropped: u64,
    /// How long the last input was waited for.
    pub last_wait: Duration,
    position: usize,
    range: FrameRange,
    supply: Supply,
}

enum Supply {
    Files { recording: Arc<dyn Recording>, with_colour: bool, stream: FrameStream },
    Memory(Arc<[Arc<Frame>]>),
    Camera { camera: Box<dyn Camera>, passed_over: usize },
}

impl Feed {
    /// Opens a source and starts decoding or capturing it, with its colour.
    pub fn open(source: &str, config: &Config) -> Result<Self> {
        Self::new(open_source(source, config)?, config.source.frames, true)
    }

    /// Starts decoding or capturing a range of a source.
    pub fn new(source: Source, range: FrameRange, with_colour: bool) -> Result<Self> {
        let Source { name, format, path, calibration, origins, truth, surface, warnings, frames } = source;
        let (supply, frame_count) = match frames {
            Frames::Recorded(recording) => {
                let indices = range.within(recording.frame_count())?;
                let stream = FrameStream::new(recording.clone(), &calibration, indices.clone().collect(), with_colour);
                (Supply::Files { recording, with_colour, stream }, Some(indices.len()))
            }
            Frames::Live(camera) => (Supply::Camera { camera, passed_over: 0 }, range.end.map(|end| end - range.start)),
        };
        let live = matches!(supply, Supply::Camera { .. });
        let info = SourceInfo { name, format, path, calibration, origins, truth, surface, warnings, live, frame_count };
        Ok(Self::at_start(info, range, supply))
    }

    /// Gives frames that are already decoded.
    pub fn from_memory(info: &SourceInfo, frames: Arc<[Arc<Frame>]>) -> Self {
        let info = SourceInfo { live: false, frame_count: Some(frames.len()), ..info.clone() };
        Self::at_start(info, FrameRange::default(), Supply::Memory(frames))
    }

    fn at_start(info: SourceInfo, range: FrameRange, supply: Supply) -> Self {
        Self { info, skipped: 0, dropped: 0, last_wait: Duration::ZERO, position: 0, range, supply }
    }

    /// The frames given or skipped so far.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The source's number for the frame that was last given or skipped.
    pub fn frame_number(&self) -> usize {
        self.range.start + self.position.saturating_sub(1)
    }

    /// A live camera's controls.
    pub fn remote(&self) -> Option<CameraRemote> {
        if let Supply::Camera { camera, .. } = &self.supply { camera.remote() } else { None }
    }

    /// Goes back to the first frame. A camera just goes on.
    pub fn rewind(&mut self) {
        (self.position, self.skipped, self.dropped) = (0, 0, 0);
        if let Supply::Files { recording, with_colour, stream } = &mut self.supply {
            let indices = (self.range.start..).take(self.info.frame_count.unwrap_or(0)).collect();
            *stream = FrameStream::new(recording.clone(), &self.info.calibration, indices, *with_colour);
        }
    }

    /// Waits for a file's next frame, or briefly for a camera's. A bad image is skipped; a read error is an error.
    #[allow(clippy::should_implement_trait)]
    pub fn next(&mut self) -> Result<Input> {
        if self.info.frame_count == Some(self.position) {
            return Ok(Input::Ended);
        }
        let asked = Instant::now();
        let input = match &mut self.supply {
            Supply::Memory(frames) => Input::Frame(frames[self.position].clone()),
            Supply::Files { stream, .. } => match stream.next() {
                Some((_, Ok(frame))) => Input::Frame(Arc::new(frame)),
                Some((_, Err(bad_image @ Error::File { .. }))) => Input::Skipped(bad_image.to_string()),
                Some((_, Err(error))) => return Err(error.into()),
                None => Input::Ended,
            },
            Supply::Camera { camera, passed_over } => match camera.next_event(CAMERA_PATIENCE) {
                Some(CameraEvent::Frame { .. }) if *passed_over < self.range.start => {
                    *passed_over += 1;
                    Input::Waiting
                }
                Some(CameraEvent::Frame { frame, dropped }) => {
                    // What a camera drops before its first frame is taken is no part of the scan.
                    self.dropped += if self.position > 0 { dropped } else { 0 };
                    Input::Frame(Arc::new(frame))
                }
                Some(CameraEvent::Interrupted(cause)) => Input::Interrupted(cause),
                Some(CameraEvent::Reconnected) => Input::Reconnected,
                Some(CameraEvent::Ended) => Input::Ended,
                None => Input::Waiting,
            },
        };
        self.last_wait = asked.elapsed();
        self.position += usize::from(matches!(input, Input::Frame(_) | Input::Skipped(_)));
        self.skipped += usize::from(matches!(input, Input::Skipped(_)));
        Ok(input)
    }
}
