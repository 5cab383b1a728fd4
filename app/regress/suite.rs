//! A suite's file: its cases, what each plays, and with which settings.

use super::limits::{Limit, Limits, Metric};
use crate::config::{Config, FrameRange, preset_named, read_toml};
use anyhow::{Context, Result, ensure};
use depthloom_pipeline::Preset;
use serde::Deserialize;
use std::{num::NonZeroUsize, path::Path};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Limits that hold for every case, beside its own.
    #[serde(default)]
    max: Limits,
    #[serde(default)]
    min: Limits,
    #[serde(rename = "case")]
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// A built-in scene, or a path below the data folder.
    pub source: String,
    frames: Option<FrameRange>,
    pub stride: Option<NonZeroUsize>,
    #[serde(default)]
    pub reversed: bool,
    /// Adds a Kinect's noise to the depth.
    #[serde(default)]
    pub noise: bool,
    #[serde(default)]
    pub depth_only: bool,
    pub cut: Option<Cut>,
    preset: Option<String>,
    #[serde(default)]
    set: toml::Table,
    #[serde(default)]
    pub max: Limits,
    #[serde(default)]
    pub min: Limits,
}

/// After `at` frames, `blank` frames with nothing in them, and then on from `back` frames earlier.
#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
pub struct Cut {
    pub at: usize,
    pub back: usize,
    pub blank: u16,
}

impl Suite {
    /// Reads a suite and finds its mistakes before anything is run.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut suite, _) = read_toml::<Self>(path)?;
        ensure!(!suite.cases.is_empty(), "{} has no [[case]]", path.display());
        for case in &mut suite.cases {
            case.max.extend(&suite.max);
            case.min.extend(&suite.min);
        }
        for case in &suite.cases {
            suite.validate(case).with_context(|| format!("{}: case `{}`", path.display(), case.name))?;
        }
        Ok(suite)
    }

    fn validate(&self, case: &Case) -> Result<()> {
        let count_named = |name: &str| self.cases.iter().filter(|case| case.name == name).count();
        ensure!(count_named(&case.name) == 1, "two cases have this name");
        ensure!(case.limits().next().is_some(), "it has no limit, so it could never miss");
        for (other, _) in case.reads() {
            ensure!(count_named(other) > 0, "a limit refers to `{other}`, but no case has that name");
        }
        case.config(None).map(drop)
    }

    /// The cases whose name contains one of `texts`, and all that their limits refer to. No text selects all.
    pub fn select(mut self, texts: &[String]) -> Result<Vec<Case>> {
        if texts.is_empty() {
            return Ok(self.cases);
        }
        let mut wanted: Vec<String> = Vec::new();
        for text in texts {
            let matches: Vec<_> = self.cases.iter().filter(|case| case.name.contains(text)).collect();
            ensure!(!matches.is_empty(), "no case's name contains `{text}`");
            wanted.extend(matches.iter().map(|case| case.name.clone()));
        }
        while let Some((other, _)) = (self.cases.iter().filter(|case| wanted.contains(&case.name)))
            .flat_map(Case::reads)
            .find(|(other, _)| !wanted.iter().any(|name| name == other))
        {
            wanted.push(other.into());
        }
        self.cases.retain(|case| wanted.contains(&case.name));
        Ok(self.cases)
    }
}

impl Case {
    /// Its settings, over `preset` if one is given and over its own otherwise.
    pub fn config(&self, preset: Option<Preset>) -> Result<Config> {
        let own = self.preset.as_deref().map(preset_named).transpose()?;
        let mut config = Config::from(preset.or(own).unwrap_or_default());
        self.set.iter().try_for_each(|(key, value)| config.set_value(key, value))?;
        config.source.frames = self.frames.unwrap_or(config.source.frames);
        Ok(config)
    }

    fn limits(&self) -> impl Iterator<Item = (Metric, &Limit)> {
        self.max.iter().chain(self.min.iter())
    }

    /// The case and metric of every value that its limits read.
    pub fn reads(&self) -> impl Iterator<Item = (&str, Metric)> {
        self.limits().flat_map(|(metric, limit)| [(&*self.name, metric), limit.reference(&self.name, metric)])
    }
}
