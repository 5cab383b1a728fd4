//! `depthloom convert` and `depthloom record`.

use super::{
    console::{self, FeedProgress},
    options::{SOURCE_HELP, Setup},
};
use crate::feed::{Feed, open_source};
use anyhow::{Result, ensure};
use depthloom_datasets::FolderWriter;
use std::path::{Path, PathBuf};

/// Write any source as a TUM-style folder, without loss, that replays with no options
#[derive(clap::Args)]
#[command(after_help = "Example:\n  depthloom convert scan.bag scan --frames 0..300")]
pub struct Convert {
    #[arg(help = SOURCE_HELP)]
    source: String,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    setup: Setup,
}

/// Record the camera as a TUM-style folder, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = "Example:\n  depthloom record kitchen --set laser_power_mw=300")]
pub struct Record {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The camera: realsense[:SERIAL]
    #[arg(long, default_value = "realsense")]
    camera: String,
    #[command(flatten)]
    setup: Setup,
}

impl Convert {
    pub fn run(self) -> Result<()> {
        write_folder(&self.source, &self.folder, &self.setup)
    }
}

impl Record {
    pub fn run(self) -> Result<()> {
        write_folder(&self.camera, &self.folder, &self.setup)
    }
}

fn write_folder(source: &str, folder: &Path, setup: &Setup) -> Result<()> {
    let config = setup.config()?;
    let source = open_source(source, &config)?;
    if let depthloom_datasets::Frames::Recorded(recording) = &source.frames {
        config.source.frames.within(recording.frame_count())?;
    }
    let mut writer = FolderWriter::for_source(folder, &source)?;
    let mut feed = Feed::new(source, config.source.frames, true)?;
    console::catch_interrupt()?;
    let copied: Result<()> = FeedProgress::new(&feed).frames(&mut feed).try_for_each(|frame| Ok(writer.write(frame?)?));
    let written = writer.finish()?;
    let missed = [(feed.skipped as u64, "skipped"), (feed.dropped, "dropped")];
    let missed: String =
        missed.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!(", {count} {why}")).collect();
    console::print(format!("{written} frames written to {}{missed}", folder.display()))?;
    copied?;
    ensure!(feed.info.live || !console::interrupted(), "interrupted");
    ensure!(written > 0, "the source gave no usable frame");
    Ok(())
}
