//! Mesh and point cloud files, and the cleaning that comes before writing one.

mod clean;
mod glb;
mod obj;
mod ply;
mod stl;
mod upright;

pub use clean::{Bounds, Cleaning, clean};
pub use upright::up_direction;

use crate::{Error, Result, atomic, error::AtPath, input};
use depthloom_pipeline::{Mesh, Pose};
use nalgebra::Vector3;
use rayon::prelude::*;
use std::{
    io::{self, Write},
    path::Path,
};

const MAX_FILE_MB: u64 = 2048;
/// Farther out, squared distances lose all meaning in single precision.
const MAX_COORDINATE_M: f32 = 1e7;
const RECORDS_PER_CHUNK: usize = 1 << 14;

/// A mesh file's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Binary PLY, with normals and colours.
    Ply,
    /// Wavefront OBJ, with normals, and colours after each position.
    Obj,
    /// Binary STL: triangles only.
    Stl,
    /// Binary glTF, with normals and colours, turned upright.
    Glb,
}

impl Format {
    /// The extension of each format.
    pub const EXTENSIONS: [&str; 4] = ["ply", "obj", "stl", "glb"];

    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let formats = Self::EXTENSIONS.into_iter().zip([Self::Ply, Self::Obj, Self::Stl, Self::Glb]);
        let found = formats.into_iter().find(|(extension, _)| *extension == input::extension(path));
        found.map(|(_, format)| format).ok_or_else(|| Error::file(path, "a mesh must end in .ply, .obj, .stl or .glb"))
    }
}

/// Writes the format that the extension names. Only GLB leaves the world frame: it is turned so that y is up.
pub fn write(path: &Path, mesh: &Mesh, world_from_first_camera: &Pose) -> Result<()> {
    let format = Format::of(path)?;
    atomic::write(path, |out| match format {
        Format::Ply => ply::write(out, mesh, Some(&mesh.triangles)),
        Format::Obj => obj::write(out, mesh),
        Format::Stl => stl::write(out, mesh),
        Format::Glb => glb::write(out, mesh, &upright::upright_from_world(mesh, world_from_first_camera)),
    })
}

/// Writes the vertices alone, as a PLY point cloud.
pub fn write_points(path: &Path, mesh: &Mesh) -> Result<()> {
    if input::extension(path) != "ply" {
        return Err(Error::file(path, "a point cloud must end in .ply"));
    }
    atomic::write(path, |out| ply::write(out, mesh, None))
}

/// Reads a PLY, OBJ or STL file. A point cloud has no triangles; only PLY gives normals and colours.
pub fn read(path: &Path) -> Result<Mesh> {
    let parse = match Format::of(path)? {
        Format::Ply => ply::parse,
        Format::Obj => obj::parse,
        Format::Stl => stl::parse,
        Format::Glb => return Err(Error::file(path, "GLB is only written; give the mesh as .ply, .obj or .stl")),
    };
    parse(&input::read_bytes(path, MAX_FILE_MB)?).and_then(checked).at(path)
}

fn checked(mut mesh: Mesh) -> std::result::Result<Mesh, String> {
    let count = mesh.positions_m.len();
    if let Some(index) = mesh.triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
        return Err(format!("a face uses vertex {index} (counted from 0), but there are {count}"));
    }
    let is_sound: Vec<_> = mesh.positions_m.iter().map(|p| p.iter().all(|x| x.abs() < MAX_COORDINATE_M)).collect();
    if let Some(index) = mesh.triangles.as_flattened().iter().find(|&&index| !is_sound[index as usize]) {
        return Err(format!("vertex {index} (counted from 0) is not finite, or absurdly far out"));
    }
    // Clouds from depth cameras mark their missing pixels with NaN.
    clean::keep_vertices(&mut mesh, &is_sound);
    if mesh.positions_m.is_empty() { Err("holds no vertices".into()) } else { Ok(mesh) }
}

/// A triangle's corners.
pub(crate) fn corners(mesh: &Mesh, triangle: &[u32; 3]) -> [Vector3<f32>; 3] {
    triangle.map(|index| mesh.positions_m[index as usize].into())
}

/// Along a triangle's normal, and as long as its area.
pub(crate) fn area_vector([a, b, c]: [Vector3<f32>; 3]) -> Vector3<f32> {
    (b - a).cross(&(c - a)) / 2.0
}

/// Splits a polygon into a fan.
fn add_polygon(mesh: &mut Mesh, polygon: &[u32]) {
    mesh.triangles.extend(polygon.windows(2).skip(1).map(|edge| [polygon[0], edge[0], edge[1]]));
}

/// Encodes `count` records in parallel, a bounded batch at a time, and writes them in order.
fn write_records(out: &mut dyn Write, count: usize, encode: impl Fn(usize, &mut Vec<u8>) + Sync) -> io::Result<()> {
    let mut chunks = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for batch_start in (0..count).step_by(chunks.len() * RECORDS_PER_CHUNK) {
        chunks.par_iter_mut().enumerate().for_each(|(chunk, slot)| {
            // Taken out, since neighbouring slots share a cache line.
            let mut bytes = std::mem::take(slot);
            bytes.clear();
            let start = batch_start + chunk * RECORDS_PER_CHUNK;
            (start..count.min(start + RECORDS_PER_CHUNK)).for_each(|index| encode(index, &mut bytes));
            *slot = bytes;
        });
        chunks.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}

fn put_floats(bytes: &mut Vec<u8>, values: [f32; 3]) {
    bytes.extend_from_slice(values.map(f32::to_le_bytes).as_flattened());
}

fn put_indices(bytes: &mut Vec<u8>, indices: [u32; 3]) {
    bytes.extend_from_slice(indices.map(u32::to_le_bytes).as_flattened());
}

/// At most `count` items, taken evenly from the whole list.
pub(crate) fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> + Clone {
    items.iter().step_by(items.len().div_ceil(count).max(1))
}
