//! The frames that a case plays: a source's own, thinned, reversed, cut or made noisy.

use super::suite::{Case, Cut};
use crate::{
    config::{Config, FrameRange},
    feed::{Feed, frame_bytes, open_source},
};
use anyhow::{Context, Result, bail, ensure};
use depthloom_datasets::{Frames, Recording, Source, scenes::NoisyRecording};
use depthloom_pipeline::{Calibration, ColourImage, DepthNoise, Frame, StampedPose};
use rayon::prelude::*;
use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering},
};

/// The decoded frames of one source that are kept for its other cases. The rest are decoded again.
const KEPT_BYTES: usize = 2 << 30;
const BLANK_INTERVAL_S: f64 = 1.0 / 30.0;

/// A source that several cases share.
pub struct Decoded {
    source: Source,
    store: Arc<Store>,
}

struct Store {
    recording: Arc<dyn Recording>,
    kept: Vec<OnceLock<Frame>>,
    room: AtomicUsize,
}

impl Store {
    /// Decodes frames in parallel while there is room. A bad one is met again when it is played.
    fn keep(&self, indices: &[usize]) {
        let take_room =
            || self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1)).is_ok();
        indices.par_iter().filter(|index| self.kept[**index].get().is_none() && take_room()).for_each(|index| {
            if let Ok(frame) = self.recording.read(*index, true) {
                self.kept[*index].get_or_init(|| frame);
            }
        });
    }

    fn read(&self, index: usize, with_colour: bool) -> depthloom_datasets::Result<Frame> {
        let Some(Frame { time_s, depth, colour }) = self.kept[index].get() else {
            return self.recording.read(index, with_colour);
        };
        Ok(Frame { time_s: *time_s, depth: depth.clone(), colour: colour.as_ref().filter(|_| with_colour).cloned() })
    }
}

impl Decoded {
    pub fn open(source: &str, config: &Config) -> Result<Self> {
        let source = open_source(source, config)?;
        crate::cli::console::warn_all(&source.warnings);
        let Frames::Recorded(recording) = &source.frames else { bail!("a case needs recorded frames") };
        let kept = (0..recording.frame_count()).map(|_| OnceLock::new()).collect();
        let room = AtomicUsize::new(KEPT_BYTES / frame_bytes(&source.calibration, true));
        Ok(Self { store: Arc::new(Store { recording: recording.clone(), kept, room }), source })
    }

    /// A feed of the case's frames, with the truth on their clock, and the source's frames that it shows.
    pub fn play(&self, case: &Case, config: &Config) -> Result<(Feed, Vec<usize>)> {
        let range = config.source.frames.within(self.store.kept.len())?;
        let mut indices: Vec<_> = range.step_by(case.stride.map_or(1, usize::from)).collect();
        self.store.keep(&indices);
        if case.reversed {
            indices.reverse();
        }
        let Source { name, format, calibration, origins, truth, surface, .. } = &self.source;
        let calibration = Calibration { colour: calibration.colour.filter(|_| !case.depth_only), ..*calibration };
        let mut playlist = Playlist { store: self.store.clone(), calibration, entries: Vec::new(), spans: Vec::new() };
        playlist.lay_out(&indices, case)?;
        let truth = truth.as_ref().map(|truth| playlist.truth(truth));
        let mut recording: Arc<dyn Recording> = Arc::new(playlist);
        if case.noise {
            recording = Arc::new(NoisyRecording::new(recording, calibration.units_per_m, DepthNoise::KINECT));
        }
        let (name, origins, surface, frames) =
            (name.clone(), origins.clone(), surface.clone(), Frames::Recorded(recording));
        let source =
            Source { name, format, path: None, calibration, origins, truth, surface, warnings: Vec::new(), frames };
        let with_colour = config.settings.uses_colour() && !case.depth_only;
        Ok((Feed::new(source, FrameRange::default(), with_colour)?, indices))
    }
}

/// Maps the source's stamps to ones that always rise.
#[derive(Clone, Copy)]
struct Clock {
    direction: f64,
    offset_s: f64,
}

impl Clock {
    fn map(self, time_s: f64) -> f64 {
        self.direction * time_s + self.offset_s
    }
}

enum Entry {
    Frame { index: usize, clock: Clock },
    Blank { time_s: f64 },
}

struct Playlist {
    store: Arc<Store>,
    calibration: Calibration,
    entries: Vec<Entry>,
    /// Each unbroken run of frames: its clock, and when on that clock it gives way to the next.
    spans: Vec<(Clock, f64)>,
}

impl Playlist {
    fn lay_out(&mut self, indices: &[usize], case: &Case) -> Result<()> {
        let stamp_s = |played: &[usize]| {
            let readable = played.iter().find_map(|index| self.store.read(*index, false).ok());
            readable.map(|frame| frame.time_s).context("no frame can be read")
        };
        let frames =
            |played: &[usize], clock| played.iter().map(|&index| Entry::Frame { index, clock }).collect::<Vec<_>>();
        let clock = match case.reversed {
            true => Clock { direction: -1.0, offset_s: stamp_s(indices)? },
            false => Clock { direction: 1.0, offset_s: 0.0 },
        };
        let Some(Cut { at, back, blank }) = case.cut else {
            (self.entries, self.spans) = (frames(indices, clock), vec![(clock, f64::INFINITY)]);
            return Ok(());
        };
        ensure!(
            0 < at && at < indices.len() && back <= at,
            "a cut at {at}, back by {back}, does not fit {} frames",
            indices.len()
        );
        let (before, after) = (&indices[..at], &indices[at - back..]);
        let cut_s = clock.map(stamp_s(&before[at - 1..])?);
        let resumed_s = cut_s + (f64::from(blank) + 1.0) * BLANK_INTERVAL_S;
        let later = Clock { offset_s: resumed_s - clock.direction * stamp_s(after)?, ..clock };
        let blanks = (1..=blank).map(|count| Entry::Blank { time_s: cut_s + f64::from(count) * BLANK_INTERVAL_S });
        self.entries = frames(before, clock).into_iter().chain(blanks).chain(frames(after, later)).collect();
        self.spans = vec![(clock, (cut_s + resumed_s) / 2.0), (later, f64::INFINITY)];
        Ok(())
    }

    fn truth(&self, poses: &[StampedPose]) -> Vec<StampedPose> {
        let (mut truth, mut from_s) = (Vec::new(), f64::NEG_INFINITY);
        for &(clock, until_s) in &self.spans {
            let restamped = poses.iter().map(|pose| StampedPose { time_s: clock.map(pose.time_s), ..*pose });
            truth.extend(restamped.filter(|pose| (from_s..until_s).contains(&pose.time_s)));
            from_s = until_s;
        }
        truth.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        truth
    }
}

impl Recording for Playlist {
    fn frame_count(&self) -> usize {
        self.entries.len()
    }

    fn read(&self, at: usize, with_colour: bool) -> depthloom_datasets::Result<Frame> {
        match self.entries[at] {
            Entry::Frame { index, clock } => {
                let Frame { time_s, depth, colour } = self.store.read(index, with_colour)?;
                let colour = colour.map(|image| ColourImage { time_s: clock.map(image.time_s), ..image });
                Ok(Frame { time_s: clock.map(time_s), depth, colour })
            }
            Entry::Blank { time_s } => {
                let camera = self.calibration.colour.filter(|_| with_colour);
                let colour = camera.map(|camera| ColourImage { time_s, bytes: vec![0; camera.image_bytes()] });
                Ok(Frame { time_s, depth: vec![0; self.calibration.depth.pixels()], colour })
            }
        }
    }
}
