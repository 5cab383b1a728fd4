//! What lies in a folder, found whatever the letter case.

use crate::{Result, error::AtPath, input};
use std::path::{Path, PathBuf};

pub(super) struct Contents {
    pub folder: PathBuf,
    /// Sorted by name, without hidden ones such as the `._` files of macOS.
    entries: Vec<PathBuf>,
}

impl Contents {
    pub fn read(folder: &Path) -> Result<Self> {
        let entries = folder.read_dir().at(folder)?.map(|entry| entry.map(|entry| entry.path()));
        let mut entries = entries.collect::<std::io::Result<Vec<_>>>().at(folder)?;
        entries.retain(|path| !input::file_name(path).starts_with('.'));
        entries.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        Ok(Self { folder: folder.into(), entries })
    }

    /// The folder's own name, even if it was given as `.`.
    pub fn name(&self) -> String {
        let resolved = self.folder.canonicalize().unwrap_or_default();
        self.folder.file_name().or(resolved.file_name()).unwrap_or_default().to_string_lossy().into()
    }

    /// The first of `names` that is a file here.
    pub fn file(&self, names: &[&str]) -> Option<&Path> {
        self.find(names, Path::is_file)
    }

    /// The first of `names` that is a folder here.
    pub fn subfolder(&self, names: &[&str]) -> Option<&Path> {
        self.find(names, Path::is_dir)
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.iter().filter(|path| path.is_dir())
    }

    pub fn with_extension<'a>(&'a self, extensions: &[&str]) -> impl Iterator<Item = &'a PathBuf> {
        self.entries.iter().filter(|path| extensions.contains(&input::extension(path).as_str()))
    }

    fn find(&self, names: &[&str], is_kind: fn(&Path) -> bool) -> Option<&Path> {
        let is_named = |path: &Path, name: &str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let paths = || self.entries.iter().map(PathBuf::as_path);
        names.iter().find_map(|name| paths().find(|path| is_named(path, name) && is_kind(path)))
    }
}
