//! Whole files, read within a size limit.

use crate::{Error, Result, error::AtPath, table};
use std::{fs, path::Path};

/// The largest index, trajectory or calibration file.
const MAX_TEXT_MB: u64 = 64;
const MAX_TEXT_LINES: usize = 1_000_000;

pub(crate) fn read_bytes(path: &Path, limit_mb: u64) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).at(path)?;
    if !metadata.is_file() {
        return Err(Error::file(path, "is not a regular file"));
    }
    if metadata.len() > limit_mb << 20 {
        return Err(Error::file(path, format!("holds {} MB; the limit is {limit_mb} MB", metadata.len() >> 20)));
    }
    fs::read(path).at(path)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_TEXT_MB)?;
    if bytes.contains(&0) {
        return Err(Error::file(path, "is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
    }
    let text = String::from_utf8_lossy(&bytes);
    if table::lines(&text).nth(MAX_TEXT_LINES).is_some() {
        return Err(Error::file(path, format!("is over the limit of {MAX_TEXT_LINES} lines")));
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// In lower case; empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// In lower case.
pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
