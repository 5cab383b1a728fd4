//! `depthloom mesh`.

use super::{
    console,
    options::{Adapter, Tuning, WrongUsage},
    outputs::{prepare_file, require_ply},
    summary::mesh_row,
};
use crate::{config::Config, export};
use anyhow::{Context, Result};
use depthloom_datasets::{map_file, mesh};
use depthloom_pipeline::Pose;
use std::path::PathBuf;

/// Write the surface of a saved map
#[derive(clap::Args)]
#[command(after_help = "The settings start as those that the map was scanned with.

Examples:
  depthloom mesh room.dlmap -o room.glb
  depthloom mesh room.dlmap -o desk.stl --set crop_m=-1,-1,0,1,1,2 --set voxel_size_m=0.005")]
pub struct MeshMap {
    /// A map from `replay --save-map` or from the window
    map: PathBuf,
    /// The mesh: .ply, .obj, .stl or .glb
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write a point cloud, as .ply, in place of triangles
    #[arg(long)]
    points: bool,
    #[command(flatten)]
    adapter: Adapter,
    #[command(flatten)]
    tuning: Tuning,
}

impl MeshMap {
    pub fn run(self) -> Result<()> {
        mesh::Format::of(&self.output).context(WrongUsage("--output"))?;
        if self.points {
            require_ply(&self.output).context(WrongUsage("--points"))?;
        }
        let (gpu, mut saved) = self.adapter.open_during(|| Ok(map_file::read(&self.map)?))?;
        let settings = self.tuning.preset.map_or(saved.settings, |preset| preset.settings());
        let config = self.tuning.over(Config { settings, ..Config::default() })?;
        saved.settings = config.settings;
        prepare_file(&self.output, &[&self.map])?;

        let mut surface = saved.mesh(&gpu, &mut console::fraction_bar("meshing"))?;
        let counts = export::clean_mesh(&mut surface, &config.export);
        if self.points {
            mesh::write_points(&self.output, &surface)?;
        } else {
            let first_pose = saved.keyframes.first().map_or_else(Pose::identity, |first| first.world_from_camera);
            mesh::write(&self.output, &surface, &first_pose)?;
        }
        console::print_rows(&[mesh_row(counts), ("written", self.output.display().to_string())])
    }
}
