//! Public sequences, downloaded once into a cache.

mod catalogue;
mod transfer;
mod unpack;

pub use catalogue::catalogue;

use crate::{Error, Result, atomic, error::AtPath};
use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

/// The most that an archive may hold, packed or unpacked.
const MAX_BYTES: u64 = 32 << 30;

/// A sequence in a gzipped tar archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sequence {
    /// What the user calls it, and its folder in the cache.
    pub name: String,
    /// The archive's address.
    pub url: String,
    /// What it shows.
    pub description: String,
}

/// How far a download has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// False while the archive arrives, true while it is unpacked.
    pub unpacking: bool,
    /// Bytes of the archive.
    pub done_bytes: u64,
    /// The archive's size, if the server states it.
    pub total_bytes: Option<u64>,
}

/// Looks a name up in the [`catalogue()`].
pub fn find(name: &str) -> Result<Sequence> {
    let wanted = name.to_lowercase().replace(['-', '/'], "_");
    let mut alike: Vec<_> = catalogue().into_iter().filter(|sequence| sequence.name.contains(&wanted)).collect();
    if let Some(index) = alike.iter().position(|sequence| sequence.name == wanted) {
        return Ok(alike.swap_remove(index));
    }
    let names: Vec<_> = alike.iter().take(6).map(|sequence| sequence.name.as_str()).collect();
    let hint = if names.is_empty() {
        "names are like icl_lr_kt2 and tum_fr1_desk".into()
    } else {
        format!("try {}", names.join(", "))
    };
    Err(Error::Source(format!("there is no sequence `{name}`; {hint}")))
}

impl Sequence {
    /// Its folder, if it is in the cache.
    pub fn cached(&self, cache: &Path) -> Option<PathBuf> {
        Some(cache.join(&self.name))
            .filter(|folder| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()))
    }

    /// Downloads and unpacks it, unless it is cached, and returns its folder.
    ///
    /// After a failure, or [`Error::Cancelled`] once `cancel` is set, the next call resumes.
    pub fn fetch(&self, cache: &Path, cancel: &AtomicBool, progress: &mut dyn FnMut(Progress)) -> Result<PathBuf> {
        if let Some(folder) = self.cached(cache) {
            return Ok(folder);
        }
        let work = cache.join(format!(".{}.partial", self.name));
        atomic::prepare_folder(&work)?;
        let archive = work.join("archive.tgz");
        let file = File::options().create(true).read(true).write(true).truncate(false).open(&archive).at(&archive)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::Source(format!("{} is already being downloaded", self.name)));
        }
        let mut report = |state| {
            progress(state);
            if cancel.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
        };
        transfer::complete(&self.url, &file, &archive, &mut report)?;

        let folder = cache.join(&self.name);
        let outcome = unpack::unpack(&file, &archive, &folder, &mut report);
        drop(file);
        match outcome {
            Ok(()) => fs::remove_dir_all(&work).at(&work).map(|()| folder),
            // Resuming a bad archive would only fail again.
            Err(Error::File { problem, .. }) => {
                fs::remove_dir_all(&work).at(&work)?;
                Err(Error::Download { url: self.url.clone(), problem })
            }
            Err(error) => Err(error),
        }
    }
}

/// Passes progress on, and fails if the work should stop.
type Report<'a> = &'a mut dyn FnMut(Progress) -> Result<()>;
