//! The files that `replay` writes, and the checks that come before the run.

use super::options::WrongUsage;
use crate::{
    export::{check_output, same_file},
    feed::SourceInfo,
};
use anyhow::{Context, Result, ensure};
use depthloom_datasets::{atomic, mesh};
use std::path::{Path, PathBuf};

pub const TRAJECTORY: &str = "trajectory.txt";
pub const ONLINE_TRAJECTORY: &str = "trajectory_online.txt";
pub const TRUTH: &str = "groundtruth.txt";
pub const MESH: &str = "mesh.ply";
pub const FRAMES: &str = "frames.csv";
pub const SUMMARY: &str = "summary.json";
pub const CONFIG: &str = "config.toml";

#[derive(clap::Args)]
pub struct Outputs {
    /// The folder for the results [default: a new one, depthloom-N]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also write the mesh here, as .ply, .obj, .stl or .glb; may be repeated
    #[arg(long, value_name = "FILE")]
    pub mesh: Vec<PathBuf>,
    /// Also write the surface as a point cloud, as .ply
    #[arg(long, value_name = "FILE")]
    pub points: Option<PathBuf>,
    /// Save the map, to mesh it or to go on scanning later
    #[arg(long, value_name = "FILE")]
    pub save_map: Option<PathBuf>,
    /// Film the reconstruction, as .y4m or, with ffmpeg, as .mp4
    #[arg(long, value_name = "FILE")]
    pub video: Option<PathBuf>,
    /// Write SLAMBench's 14-column log
    #[arg(long, value_name = "FILE")]
    pub slambench_log: Option<PathBuf>,
}

impl Outputs {
    pub fn check_formats(&self) -> Result<()> {
        self.mesh.iter().try_for_each(|path| mesh::Format::of(path).map(drop)).context(WrongUsage("--mesh"))?;
        self.points.as_deref().map_or(Ok(()), require_ply).context(WrongUsage("--points"))
    }

    /// Proves that every file can be written and that none is an input. Returns the results' folder.
    pub fn prepare(&self, source: &SourceInfo, other_inputs: &[&PathBuf]) -> Result<PathBuf> {
        let folder = self.output.clone().unwrap_or_else(unused_folder);
        let is_source = source.path.as_ref().is_some_and(|path| same_file(path, &folder));
        ensure!(
            !is_source,
            "{} is the source itself, whose files would be overwritten: choose another folder",
            folder.display()
        );
        let standard = [TRAJECTORY, ONLINE_TRAJECTORY, TRUTH, FRAMES, SUMMARY, CONFIG].map(|name| folder.join(name));
        let single = [&self.points, &self.save_map, &self.video, &self.slambench_log];
        let meshes = self.mesh.iter().filter(|path| **path != folder.join(MESH)).cloned().chain([folder.join(MESH)]);
        let files: Vec<_> = standard.into_iter().chain(meshes).chain(single.into_iter().flatten().cloned()).collect();
        let mut places = Vec::new();
        for file in &files {
            check_output(file, source)?;
            let place = prepare_file(file, other_inputs)?;
            ensure!(!places.contains(&place), "{} is named for two outputs", file.display());
            places.push(place);
        }
        Ok(folder)
    }
}

/// Makes a file's folder and proves it writable. Returns the file's one true path.
pub fn prepare_file(file: &Path, inputs: &[&PathBuf]) -> Result<PathBuf> {
    let is_input = inputs.iter().any(|input| same_file(input, file));
    ensure!(!is_input, "{} is an input and would be overwritten: write elsewhere", file.display());
    ensure!(!file.is_dir(), "{} is a folder, where a file is to be written", file.display());
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    atomic::prepare_folder(folder)?;
    Ok(folder.canonicalize()?.join(file.file_name().unwrap_or_default()))
}

pub fn require_ply(path: &Path) -> Result<()> {
    let is_ply = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ply"));
    ensure!(is_ply, "{}: a point cloud is written as .ply", path.display());
    Ok(())
}

/// Removes the true poses that an earlier run of another source left, which would be taken for this one's.
pub fn remove_earlier_truth(folder: &Path) -> Result<()> {
    let earlier = std::fs::read(folder.join(SUMMARY))
        .ok()
        .and_then(|json| serde_json::from_slice::<serde_json::Value>(&json).ok());
    let truth = folder.join(TRUTH);
    if earlier.is_some_and(|summary| summary["ate_rmse_m"].is_number()) && truth.exists() {
        std::fs::remove_file(&truth).with_context(|| truth.display().to_string())?;
    }
    Ok(())
}

fn unused_folder() -> PathBuf {
    (1..).map(|number| PathBuf::from(format!("depthloom-{number}"))).find(|path| !path.exists()).unwrap_or_default()
}
