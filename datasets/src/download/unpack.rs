//! Unpacks a gzipped tar archive, taking only plain files, and only into its own folder.

use super::{MAX_BYTES, Progress, Report};
use crate::{Error, Result, error::AtPath, table::quoted};
use flate2::read::MultiGzDecoder;
use std::{
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Component, Path},
};

/// Unpacks `file`, which lies at `path`, so that `folder` appears whole or not at all.
///
/// A fault of the archive is an [`Error::File`].
pub(super) fn unpack(mut file: &File, path: &Path, folder: &Path, report: Report) -> Result<()> {
    let staging = path.with_file_name("unpacked");
    if staging.exists() {
        fs::remove_dir_all(&staging).at(&staging)?;
    }
    let damaged = |cause: io::Error| Error::file(path, format!("this is not a whole .tar.gz archive ({cause})"));
    let total_bytes = Some(file.metadata().at(path)?.len());
    file.rewind().at(path)?;
    let mut archive = tar::Archive::new(MultiGzDecoder::new(file).take(MAX_BYTES));
    let mut buffer = vec![0; 1 << 16];
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let name = entry.path().map_err(damaged)?.into_owned();
        let refuse =
            |what: &str| Err(Error::file(path, format!("the entry {} {what}", quoted(&name.to_string_lossy()))));
        if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return refuse("would leave its folder");
        }
        if entry.size() > MAX_BYTES {
            return refuse(&format!("is over the limit of {} GB", MAX_BYTES >> 30));
        }
        // A link could lead a later entry outside.
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let target = staging.join(&name);
        let mut out =
            fs::create_dir_all(target.parent().unwrap_or(&staging)).and_then(|()| File::create(&target)).at(&target)?;
        while let count @ 1.. = entry.read(&mut buffer).map_err(damaged)? {
            out.write_all(&buffer[..count]).at(&target)?;
            report(Progress { unpacking: true, done_bytes: file.stream_position().at(path)?, total_bytes })?;
        }
    }
    // gzip's checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;

    let top: Vec<_> = staging.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    match top.as_slice() {
        [] => Err(Error::file(path, "the archive holds no files")),
        [only] if only.is_dir() => fs::rename(only, folder).at(folder),
        _ => fs::rename(&staging, folder).at(folder),
    }
}
