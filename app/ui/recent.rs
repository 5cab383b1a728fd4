//! The sources opened last, with what the user stated about them.

use super::{Environment, Target};
use crate::config::SourceOptions;
use anyhow::Result;
use depthloom_datasets::atomic;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const KEPT: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Recent {
    pub path: PathBuf,
    intrinsics: Option<[f64; 4]>,
    depth_scale: Option<f64>,
}

impl Recent {
    pub fn target(&self) -> Target {
        let stated = SourceOptions { intrinsics: self.intrinsics, depth_scale: self.depth_scale, ..Default::default() };
        Target { stated, ..Target::source(self.path.display().to_string()) }
    }
}

/// Newest first, without those that are gone.
pub fn read(environment: &Environment) -> Vec<Recent> {
    let bytes = std::fs::read(list_path(environment)).unwrap_or_default();
    let mut list: Vec<Recent> = serde_json::from_slice(&bytes).unwrap_or_default();
    list.retain(|recent| recent.path.exists());
    list
}

/// Puts a file or folder first in the list; scenes and cameras have their own places on the start screen.
pub fn remember(environment: &Environment, target: &Target) -> Result<()> {
    let Ok(path) = Path::new(&target.text()).canonicalize() else { return Ok(()) };
    let mut list = read(environment);
    list.retain(|recent| recent.path != path);
    list.insert(0, Recent { path, intrinsics: target.stated.intrinsics, depth_scale: target.stated.depth_scale });
    list.truncate(KEPT);
    atomic::prepare_folder(&environment.state_dir)?;
    Ok(atomic::write_bytes(&list_path(environment), &serde_json::to_vec_pretty(&list)?)?)
}

fn list_path(environment: &Environment) -> PathBuf {
    environment.state_dir.join("recent.json")
}
