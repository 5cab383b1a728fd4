//! The terminal: results on stdout, progress and logs on stderr, and Ctrl-C.

use crate::feed::{Feed, Input};
use anyhow::{Context, Result};
use depthloom_pipeline::Frame;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

/// Set by the first Ctrl-C after [`catch_interrupt`].
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Skipped frames beyond this many are only counted.
const SKIPS_NAMED: usize = 5;

/// Logs this program's notes and warnings, or whatever `RUST_LOG` asks for.
pub fn start_logging() {
    let levels = env_logger::Env::default().default_filter_or("off,depthloom=info");
    let mut logger = env_logger::Builder::from_env(levels);
    logger.format(|out, record| match record.level() {
        log::Level::Error => writeln!(out, "error: {}", record.args()),
        log::Level::Warn => writeln!(out, "warning: {}", record.args()),
        _ => writeln!(out, "{}", record.args()),
    });
    logger.init();
}

/// Writes lines of results. A reader that has left, as `head` does, is no failure.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.as_ref().trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Writes labelled values in two columns.
pub fn print_rows(rows: &[(&str, String)]) -> Result<()> {
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    print(rows.iter().map(|(label, value)| format!("{label:width$}  {value}\n")).collect::<String>())
}

pub fn warn_all(warnings: &[String]) {
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
}

/// From now on the first Ctrl-C asks the command to wind up, and the second ends the process.
pub fn catch_interrupt() -> Result<()> {
    let mut first: Option<Instant> = None;
    Ok(ctrlc::set_handler(move || match first {
        None => {
            first = Some(Instant::now());
            INTERRUPTED.store(true, Ordering::Relaxed);
            log::info!("\nstopping and keeping what is done; Ctrl-C again abandons it");
        }
        // `timeout` sends its one signal twice, and so does a key that is held down.
        Some(first) if first.elapsed() < Duration::from_secs(1) => {}
        Some(_) => depthloom_datasets::realsense::exit(1),
    })?)
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// A bar that shows only on a terminal, and leaves no trace.
pub fn bar(label: &str, length: Option<u64>, counts: &str) -> ProgressBar {
    let shape = if length.is_some() { "{wide_bar} {eta} left," } else { "{spinner}" };
    let style =
        ProgressStyle::with_template(&format!("{{prefix}} {shape} {counts} {{msg}}")).expect("a valid template");
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_prefix(label.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// A bar for work that reports its progress from 0 to 1.
pub fn fraction_bar(label: &str) -> impl FnMut(f32) + use<> {
    let bar = bar(label, Some(100), "{percent}%");
    move |fraction| bar.set_position((fraction * 100.0) as u64)
}

/// Shows a feed's progress, and tells of its warnings, skips and interruptions.
pub struct FeedProgress(pub ProgressBar);

impl FeedProgress {
    pub fn new(feed: &Feed) -> Self {
        warn_all(&feed.info.warnings);
        let hint = if feed.info.live { "(Ctrl-C ends the capture)" } else { "" };
        Self(bar(&feed.info.name, feed.info.frame_count.map(|count| count as u64), &format!("{{pos}} frames {hint}")))
    }

    pub fn show(&self, feed: &Feed, input: &Input) {
        self.0.set_position(feed.position() as u64);
        match input {
            Input::Skipped(cause) if feed.skipped <= SKIPS_NAMED => self.0.suspend(|| log::warn!("skipped: {cause}")),
            Input::Interrupted(cause) => self.0.suspend(|| log::warn!("{cause}")),
            Input::Reconnected => self.0.suspend(|| log::info!("the camera is back")),
            Input::Ended if feed.skipped > SKIPS_NAMED => {
                self.0.suspend(|| log::warn!("{} frames were skipped in all", feed.skipped));
            }
            _ => {}
        }
    }

    /// The feed's usable frames, until it ends or the user interrupts.
    pub fn frames(self, feed: &mut Feed) -> impl Iterator<Item = Result<Arc<Frame>>> {
        std::iter::from_fn(move || {
            while !interrupted() {
                match feed.next().inspect(|input| self.show(feed, input)) {
                    Ok(Input::Frame(frame)) => return Some(Ok(frame)),
                    Ok(Input::Ended) => break,
                    Ok(_) => {}
                    Err(error) => return Some(Err(error)),
                }
            }
            None
        })
    }
}
