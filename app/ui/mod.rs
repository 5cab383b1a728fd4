//! The desktop window.
//!
//! A worker thread owns the pipeline and draws the views into textures on the device that the window paints with.
//! Panels show its latest snapshot and ask for actions, which the app carries out once they are laid out.

mod action;
mod app;
mod dialogs;
mod native;
mod notices;
mod panels;
mod perform;
mod recent;
mod scan;
mod start;
mod textures;
mod theme;
mod viewport;
mod widgets;
mod worker;

pub use app::App;
pub use worker::Target;

use crate::{config::Config, feed};
use anyhow::Result;
use depthloom_datasets::{Source, download};
use std::{path::PathBuf, time::Duration};

/// Opens the window on a source, a saved map or both; on the built-in scene with neither.
pub fn run(source: Option<String>, config: Config, adapter: Option<String>, map: Option<PathBuf>) -> Result<()> {
    let target = (source.is_some() || map.is_some()).then(|| Target { source, map, stated: config.source.clone() });
    native::open(Launch { target, config, environment: Environment::of_user() }, adapter)
}

/// What the window starts with.
pub struct Launch {
    /// Without one: the built-in scene, or the start screen if a scan is waiting to be recovered.
    pub target: Option<Target>,
    /// The settings.
    pub config: Config,
    /// Its surroundings.
    pub environment: Environment,
}

/// Where the window keeps things, and where it gets them.
#[derive(Clone)]
pub struct Environment {
    /// Holds the list of recent sources, and autosaves.
    pub state_dir: PathBuf,
    /// Holds downloaded sequences.
    pub cache_dir: PathBuf,
    /// Where exports go unless the user says otherwise.
    pub output_dir: PathBuf,
    /// The longest that a live scan's frames stay out of its autosave.
    pub autosave_period: Duration,
    /// The sequences on offer.
    pub catalogue: Vec<download::Sequence>,
    /// Turns what the user names into a source.
    pub open_source: fn(&str, &Config) -> Result<Source>,
}

impl Environment {
    /// The user's own folders, and every source that depthloom knows.
    pub fn of_user() -> Self {
        Self {
            state_dir: dirs::state_dir().or_else(dirs::data_local_dir).unwrap_or_default().join("depthloom"),
            cache_dir: feed::sequence_cache(),
            output_dir: dirs::document_dir().or_else(dirs::home_dir).unwrap_or_default(),
            autosave_period: Duration::from_secs(30),
            catalogue: download::catalogue(),
            open_source: feed::open_source,
        }
    }

    fn autosave_dir(&self) -> PathBuf {
        self.state_dir.join("autosave")
    }
}
