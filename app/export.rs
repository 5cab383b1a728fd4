//! Writing meshes and trajectories, for the window and the command line alike.

use crate::{config::ExportOptions, feed::SourceInfo};
use anyhow::{Result, ensure};
use depthloom_datasets::{mesh, trajectory};
use depthloom_pipeline::{Mesh, Pose, StampedPose};
use std::path::Path;

/// The size of an exported mesh.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct MeshCounts {
    /// Its vertices.
    pub vertices: usize,
    /// Its triangles.
    pub triangles: usize,
    /// The triangles that were cropped or belonged to small pieces.
    pub removed_triangles: usize,
}

/// Crops a mesh and removes its small pieces.
pub fn clean_mesh(mesh: &mut Mesh, options: &ExportOptions) -> MeshCounts {
    let crop_m = options.crop_m.map(|[x0, y0, z0, x1, y1, z1]| mesh::Bounds { min: [x0, y0, z0], max: [x1, y1, z1] });
    let removed_triangles = mesh::clean(mesh, &mesh::Cleaning { min_piece_m2: options.smallest_piece_m2, crop_m });
    MeshCounts { vertices: mesh.positions_m.len(), triangles: mesh.triangles.len(), removed_triangles }
}

/// Writes a cleaned mesh in the format of the path's extension. The first pose helps to turn a GLB upright.
pub fn write_clean_mesh(path: &Path, mesh: &Mesh, trajectory: &[StampedPose]) -> Result<()> {
    Ok(mesh::write(path, mesh, &trajectory.first().map_or_else(Pose::identity, |pose| pose.world_from_camera))?)
}

/// Cleans a mesh and writes it.
pub fn write_mesh(path: &Path, mut mesh: Mesh, options: &ExportOptions, poses: &[StampedPose]) -> Result<MeshCounts> {
    let counts = clean_mesh(&mut mesh, options);
    write_clean_mesh(path, &mesh, poses)?;
    Ok(counts)
}

/// Writes poses in TUM's format, or in Open3D's if the extension is `.log`.
pub fn write_trajectory(path: &Path, poses: &[StampedPose]) -> Result<()> {
    Ok(trajectory::write(path, poses)?)
}

/// Refuses a file whose writing would destroy part of the source.
pub fn check_output(path: &Path, source: &SourceInfo) -> Result<()> {
    let (Ok(output), Some(Ok(input))) = (path.canonicalize(), source.path.as_deref().map(Path::canonicalize)) else {
        return Ok(());
    };
    // A sequence is the files at the top of its folder and the images below; results may be kept there too.
    let is_image =
        output.extension().is_some_and(|end| ["png", "jpg", "jpeg"].iter().any(|x| end.eq_ignore_ascii_case(x)));
    let at_top = output.parent() == Some(&input) && mesh::Format::of(&output).is_err();
    let in_use = output == input || at_top || is_image && output.starts_with(&input);
    ensure!(!in_use, "{} belongs to the source and would be overwritten: choose another name", path.display());
    Ok(())
}

/// Whether both paths exist and name the same file or folder.
pub fn same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
