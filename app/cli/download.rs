//! `depthloom download`.

use super::{console, options::WrongUsage};
use anyhow::{Context, Result};
use depthloom_datasets::download;
use std::path::PathBuf;

/// Fetch a public ICL-NUIM or TUM sequence, and print its folder
#[derive(clap::Args)]
#[command(after_help = "An interrupted download resumes where it stopped.

Examples:
  depthloom download --list
  depthloom replay \"$(depthloom download tum_fr1_xyz)\" -o out")]
pub struct Download {
    /// The sequence; without one, they are listed
    name: Option<String>,
    /// List the sequences
    #[arg(long, conflicts_with = "name")]
    list: bool,
    /// The folder that holds the sequences [default: the user's cache]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A server that holds the publishers' archives under their own file names
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

impl Download {
    pub fn run(self) -> Result<()> {
        let cache = self.data.unwrap_or_else(crate::feed::sequence_cache);
        let Some(name) = self.name else {
            let catalogue = download::catalogue();
            let row = |sequence: &download::Sequence| {
                let held = if sequence.cached(&cache).is_some() { " (downloaded)" } else { "" };
                format!("{}{held}", sequence.description)
            };
            return console::print_rows(
                &catalogue.iter().map(|sequence| (&*sequence.name, row(sequence))).collect::<Vec<_>>(),
            );
        };
        let mut sequence = download::find(&name).context(WrongUsage("download"))?;
        if let Some(mirror) = &self.mirror {
            let file = sequence.url.rsplit('/').next().unwrap_or_default();
            sequence.url = format!("{}/{file}", mirror.trim_end_matches('/'));
        }
        console::catch_interrupt()?;
        let mut bars = [None, None];
        let folder = sequence.fetch(&cache, &console::INTERRUPTED, &mut |progress| {
            let (label, phase) = if progress.unpacking { ("unpacking", 1) } else { ("downloading", 0) };
            bars[1 - phase] = None;
            let bar = bars[phase].get_or_insert_with(|| console::bar(label, progress.total_bytes, "{bytes}"));
            bar.set_position(progress.done_bytes);
        })?;
        drop(bars);
        console::print(folder.display().to_string())
    }
}
