//! Wavefront OBJ.

use super::{add_polygon, write_records};
use crate::table::{Row, quoted};
use depthloom_pipeline::Mesh;
use std::io::{self, Write};

pub(super) fn write(out: &mut dyn Write, mesh: &Mesh) -> io::Result<()> {
    // Writing to a vector cannot fail.
    let put = |bytes: &mut Vec<u8>, text: std::fmt::Arguments| _ = bytes.write_fmt(text);
    let levels: Vec<_> = (0..=255u8).map(|level| format!(" {:.4}", f32::from(level) / 255.0)).collect();
    writeln!(out, "# metres")?;
    write_records(out, mesh.positions_m.len(), |index, bytes| {
        let [x, y, z] = mesh.positions_m[index];
        put(bytes, format_args!("v {x} {y} {z}"));
        mesh.colours.get(index).into_iter().flatten().for_each(|&level| bytes.extend(levels[level as usize].bytes()));
        bytes.push(b'\n');
    })?;
    write_records(out, mesh.normals.len(), |index, bytes| {
        let [x, y, z] = mesh.normals[index].map(|component| (component * 1e4).round() / 1e4);
        put(bytes, format_args!("vn {x} {y} {z}\n"));
    })?;
    write_records(out, mesh.triangles.len(), |index, bytes| match mesh.triangles[index].map(|vertex| vertex + 1) {
        [a, b, c] if mesh.normals.is_empty() => put(bytes, format_args!("f {a} {b} {c}\n")),
        [a, b, c] => put(bytes, format_args!("f {a}//{a} {b}//{b} {c}//{c}\n")),
    })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, String> {
    let (mut mesh, mut polygon) = (Mesh::default(), Vec::new());
    for_each_line(bytes, |keyword, words| {
        if keyword.eq_ignore_ascii_case("v") {
            mesh.positions_m.push(position(words)?);
        } else if keyword.eq_ignore_ascii_case("f") {
            polygon.clear();
            for word in words {
                polygon.push(vertex_index(word, mesh.positions_m.len())?);
            }
            add_polygon(&mut mesh, &polygon);
        }
        Ok(())
    })?;
    Ok(mesh)
}

pub(super) type Words<'a> = std::str::SplitAsciiWhitespace<'a>;

/// Hands over each line's first word and the others, and adds the line's number to an error.
pub(super) fn for_each_line(
    bytes: &[u8],
    mut take: impl FnMut(&str, Words) -> Result<(), String>,
) -> Result<(), String> {
    let text = String::from_utf8_lossy(bytes);
    for (index, line) in crate::table::lines(text.trim_start_matches('\u{feff}')).enumerate() {
        let mut words = line.split('#').next().unwrap_or_default().split_ascii_whitespace();
        if let Some(keyword) = words.next() {
            take(keyword, words).map_err(|problem| Row { line: index + 1, text: line }.problem(problem))?;
        }
    }
    Ok(())
}

pub(super) fn position(mut words: Words) -> Result<[f32; 3], String> {
    let mut next = || words.next().and_then(|word| fast_float2::parse(word).ok()).ok_or("expected x, y and z");
    Ok([next()?, next()?, next()?])
}

/// OBJ counts from 1, or back from the newest vertex.
fn vertex_index(word: &str, vertices: usize) -> Result<u32, String> {
    let index = word.split('/').next().and_then(|index| index.parse::<i32>().ok()).map(i64::from);
    let index = index.map(|index| if index < 0 { index + vertices as i64 } else { index - 1 });
    index.and_then(|index| index.try_into().ok()).ok_or_else(|| format!("{} is not a vertex", quoted(word)))
}
