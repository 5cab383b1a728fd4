//! STL: written in binary, read in binary or as text.

use super::{area_vector, corners, obj, put_floats, write_records};
use depthloom_pipeline::Mesh;
use std::io::{self, Write};

const HEADER_BYTES: usize = 80;
/// A normal, three corners and two spare bytes.
const TRIANGLE_BYTES: usize = 50;

pub(super) fn write(out: &mut dyn Write, mesh: &Mesh) -> io::Result<()> {
    write!(out, "{:HEADER_BYTES$}", "depthloom scan, in metres")?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
    write_records(out, mesh.triangles.len(), |index, bytes| {
        let corners = corners(mesh, &mesh.triangles[index]);
        put_floats(bytes, area_vector(corners).try_normalize(0.0).unwrap_or_default().into());
        corners.into_iter().for_each(|corner| put_floats(bytes, corner.into()));
        bytes.extend([0, 0]);
    })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, String> {
    let mut positions_m = Vec::new();
    // Binary files may start with `solid` too, so it is the length that tells.
    let binary = bytes.get(HEADER_BYTES..).and_then(<[u8]>::split_first_chunk);
    match binary.map(|(count, body)| (u32::from_le_bytes(*count) as usize, body)) {
        Some((count, body)) if body.len() / TRIANGLE_BYTES == count => {
            for triangle in body.chunks_exact(TRIANGLE_BYTES) {
                let floats = triangle[12..48].as_chunks().0.as_chunks().0.iter();
                positions_m.extend(floats.map(|corner: &[_; 3]| corner.map(f32::from_le_bytes)));
            }
        }
        Some((count, _)) if bytes.iter().take(1024).any(|&byte| byte == 0) => {
            return Err(format!("claims {count} triangles, which does not match its length"));
        }
        _ => obj::for_each_line(bytes, |keyword, words| {
            positions_m.extend(keyword.eq_ignore_ascii_case("vertex").then(|| obj::position(words)).transpose()?);
            Ok(())
        })?,
    }
    if !positions_m.len().is_multiple_of(3) {
        return Err("is cut short within a triangle".into());
    }
    let triangles = (0..positions_m.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Ok(Mesh { positions_m, triangles, ..Mesh::default() })
}
