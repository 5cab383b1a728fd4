//! Files that appear whole or not at all.

use crate::{Error, Result, error::AtPath};
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};
use tempfile::NamedTempFile;

/// Writes a file under a temporary name and renames it, so that a failure leaves the earlier file whole.
pub fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, content).at(path)
}

/// [`write()`] for content that is already in memory.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, |out| out.write_all(bytes))
}

/// Creates a folder and proves that it takes files, so that no work is done for nothing.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    if let Some(file) = folder.ancestors().find(|path| path.is_file()) {
        return Err(Error::file(folder, format!("must be a folder, but {} is a file", file.display())));
    }
    fs::create_dir_all(folder).and_then(|()| temporary_in(folder)?.as_file().write_all(b"\n")).at(folder)
}

/// The folder that holds `path`, which may be a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        content(&mut out)?;
        out.flush()
    };
    let earlier = fs::metadata(path).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        // A rename would take the place of a pipe or a device.
        return fill(&File::create(path)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let temporary = temporary_in(folder_of(&target))?;
    fill(temporary.as_file())?;
    if let Some(earlier) = earlier {
        // Waiting for the disk is slow, and only worth it when there is a file to lose.
        temporary.as_file().sync_all()?;
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    temporary.persist(target).map(drop).map_err(io::Error::from)
}

/// Opened by hand, since `tempfile` would make it private and add its random name to errors.
pub(crate) fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".depthloom-").make_in(folder, |path| File::create_new(path))
}
