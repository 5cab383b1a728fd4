//! The options that commands share.

use crate::config::{Config, FrameRange, preset_named};
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use depthloom_pipeline::{Gpu, Preset};
use std::{fmt, path::PathBuf};

pub const SOURCE_HELP: &str = "A sequence's folder or file, demo[:SCENE] or realsense[:SERIAL]";

/// Marks an error as the command line's fault, which has an exit status of its own.
#[derive(Debug)]
pub struct WrongUsage(pub &'static str);

impl fmt::Display for WrongUsage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.0)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Settings (later ones win: preset, config file, options)")]
pub struct Tuning {
    /// The set of values to start from
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = presets())]
    pub preset: Option<Preset>,
    /// A file of settings, such as `depthloom config` prints
    #[arg(long = "config", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// One setting; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
}

fn presets() -> impl TypedValueParser<Value = Preset> {
    PossibleValuesParser::new(Preset::ALL.map(Preset::name)).try_map(|name| preset_named(&name))
}

impl Tuning {
    pub fn config(&self) -> Result<Config> {
        self.over(self.preset.unwrap_or_default().into())
    }

    /// Lays the file and then the single settings over `config`.
    pub fn over(&self, mut config: Config) -> Result<Config> {
        if let Some(file) = &self.file {
            config.load(file)?;
        }
        self.assignments.iter().try_for_each(|assignment| config.set(assignment)).context(WrongUsage("--set"))?;
        Ok(config)
    }
}

// The settings, and what the user states about the source.
#[derive(clap::Args)]
pub struct Setup {
    #[command(flatten)]
    pub tuning: Tuning,
    /// The frames to use, counted from 0, without B
    #[arg(long, value_name = "A..B")]
    frames: Option<FrameRange>,
    /// The depth camera's intrinsics in pixels, in place of the source's own
    #[arg(long, value_name = "FX,FY,CX,CY", allow_hyphen_values = true)]
    intrinsics: Option<String>,
    /// The depth images' scale, in place of the source's own: 1000 for millimetres
    #[arg(long, value_name = "UNITS_PER_METRE", allow_negative_numbers = true)]
    depth_scale: Option<f64>,
}

impl Setup {
    pub fn config(&self) -> Result<Config> {
        let mut config = self.tuning.config()?;
        config.source.frames = self.frames.unwrap_or(config.source.frames);
        if let Some(intrinsics) = &self.intrinsics {
            config.set(&format!("intrinsics={intrinsics}")).context(WrongUsage("--intrinsics"))?;
        }
        if let Some(scale) = self.depth_scale {
            config.set_value("depth_scale", &scale.into()).context(WrongUsage("--depth-scale"))?;
        }
        Ok(config)
    }
}

#[derive(clap::Args)]
pub struct Adapter {
    /// Part of the name of the GPU to use; `depthloom devices` lists them
    #[arg(id = "adapter", long, value_name = "NAME")]
    pub name: Option<String>,
}

impl Adapter {
    /// Opens the GPU while `other` work is done, since starting a driver takes long.
    pub fn open_during<T>(&self, other: impl FnOnce() -> Result<T>) -> Result<(Gpu, T)> {
        let (gpu, other) = std::thread::scope(|scope| {
            let opening = scope.spawn(|| Gpu::open(self.name.as_deref()));
            let other = other();
            (opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), other)
        });
        let (other, gpu) = (other?, gpu?);
        if gpu.is_software() {
            log::warn!("{} is a software adapter: the shaders run on the CPU, far slower than on a GPU", gpu.name());
        }
        Ok((gpu, other))
    }
}
