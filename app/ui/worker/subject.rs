//! Opening what a worker works on.

use super::{Opened, Target, tap::Recorder};
use crate::{config::Config, feed::Feed, run::Run, ui::Environment};
use anyhow::{Context, Result};
use depthloom_datasets::{Frames, map_file};
use depthloom_pipeline::{Gpu, Pipeline, Settings, places::SavedMap};
use std::path::{Path, PathBuf};

pub enum Subject {
    /// A source, and the saved map that it goes on in.
    Scan { run: Box<Run>, base: Option<SavedMap> },
    /// A saved map, to look at and export.
    Map(Box<Pipeline>),
}

impl Subject {
    pub fn open(
        gpu: &Gpu,
        target: &Target,
        config: &Config,
        environment: &Environment,
        recorder: &Recorder,
    ) -> Result<(Self, Opened)> {
        let (source, map) = match target.source.as_deref() {
            Some(path) if map_file::is_map(Path::new(path)) => (None, Some(PathBuf::from(path))),
            source => (source, target.map.clone()),
        };
        let base = map.as_deref().map(map_file::read).transpose()?;
        let Some(source) = source else {
            let pipeline = base.context("there is nothing to open")?.open(gpu)?;
            let name = map.as_deref().and_then(Path::file_name).unwrap_or_default().display().to_string();
            return Ok((Self::Map(Box::new(pipeline)), Opened { name, source: None, map, camera: None }));
        };
        let mut source = (environment.open_source)(source, config)?;
        let mut remote = None;
        if let Frames::Live(camera) = source.frames {
            remote = camera.remote();
            source.frames = Frames::Live(recorder.tap(camera));
        }
        let feed = Feed::new(source, config.source.frames, true)?;
        let opened = Opened { name: feed.info.name.clone(), source: Some(feed.info.clone()), map, camera: remote };
        let settings = with_keyframes(&config.settings, &feed, base.as_ref());
        let run = match &base {
            Some(base) => Run::resume(gpu, feed, &settings, base),
            None => Run::new(gpu, feed, &settings),
        }?;
        Ok((Self::Scan { run: Box::new(run), base }, opened))
    }

    /// With `rewind`, goes back to how it was opened; without, goes on from here with an empty map.
    pub fn reset(&mut self, gpu: &Gpu, settings: &Settings, rewind: bool) -> Result<()> {
        let Self::Scan { run, base } = self else { return Ok(()) };
        let base = base.as_ref().filter(|_| rewind);
        let settings = with_keyframes(settings, &run.feed, base);
        run.reset(gpu, &settings)?;
        if let Some(base) = base {
            run.pipeline = Pipeline::resume(gpu, &run.feed.info.calibration, &settings, base)?;
            run.pipeline.set_real_time(run.feed.info.live);
        }
        if rewind {
            run.feed.rewind();
        }
        Ok(())
    }

    pub fn run(&mut self) -> Option<&mut Run> {
        if let Self::Scan { run, .. } = self { Some(run) } else { None }
    }

    pub fn pipeline(&mut self) -> &mut Pipeline {
        match self {
            Self::Scan { run, .. } => &mut run.pipeline,
            Self::Map(pipeline) => pipeline,
        }
    }
}

/// A saved map rests on keyframes, and so does a live scan's autosave, whatever the preset.
fn with_keyframes(settings: &Settings, feed: &Feed, base: Option<&SavedMap>) -> Settings {
    match base {
        Some(_) => settings.for_saved_maps(),
        None => Settings { keyframes: settings.keyframes || feed.info.live, ..settings.clone() },
    }
}
