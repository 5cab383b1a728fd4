//! Binary glTF 2.0.

use super::{Bounds, put_floats, put_indices, write_records};
use depthloom_pipeline::Mesh;
use nalgebra::{Rotation3, Vector3};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::io::{self, Write};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// Every list in the buffer holds triples of four bytes each.
const TRIPLE_BYTES: usize = 12;

pub(super) fn write(out: &mut dyn Write, mesh: &Mesh, upright_from_world: &Rotation3<f32>) -> io::Result<()> {
    let turn = |vector: [f32; 3]| <[f32; 3]>::from(upright_from_world * Vector3::from(vector));
    let corners = mesh.positions_m.par_iter().map(|&position| turn(position));
    let bounds = corners.map(|corner| Bounds { min: corner, max: corner }).reduce_with(Bounds::joined);
    let (document, buffer_bytes) = describe(mesh, bounds.filter(|_| !mesh.triangles.is_empty()));
    let mut document = document.to_string().into_bytes();
    document.resize(document.len().next_multiple_of(4), b' ');

    let length = |bytes: usize| u32::try_from(bytes).map_err(|_| io::Error::other("a GLB file holds at most 4 GB"));
    let total_bytes = 20 + document.len() + if buffer_bytes > 0 { 8 + buffer_bytes } else { 0 };
    let header = [*b"glTF", 2u32.to_le_bytes(), length(total_bytes)?.to_le_bytes()];
    out.write_all(header.as_flattened())?;
    out.write_all([length(document.len())?.to_le_bytes(), *b"JSON"].as_flattened())?;
    out.write_all(&document)?;
    if buffer_bytes == 0 {
        return Ok(());
    }
    out.write_all([length(buffer_bytes)?.to_le_bytes(), *b"BIN\0"].as_flattened())?;
    write_records(out, mesh.triangles.len(), |index, bytes| put_indices(bytes, mesh.triangles[index]))?;
    for vectors in [&mesh.positions_m, &mesh.normals] {
        write_records(out, vectors.len(), |index, bytes| put_floats(bytes, turn(vectors[index])))?;
    }
    let linear: Vec<_> = (0..=255).map(linear_from_srgb).collect();
    write_records(out, mesh.colours.len(), |index, bytes| {
        put_floats(bytes, mesh.colours[index].map(|level| linear[level as usize]));
    })
}

/// The JSON chunk and the length of the buffer. glTF forbids empty lists, so without `bounds` the scene is bare.
fn describe(mesh: &Mesh, bounds: Option<Bounds>) -> (Value, usize) {
    let asset = json!({ "version": "2.0", "generator": "depthloom" });
    let Some(bounds) = bounds else { return (json!({ "asset": asset, "scene": 0, "scenes": [{}] }), 0) };
    let mut offset = mesh.triangles.len() * TRIPLE_BYTES;
    let mut views = vec![json!({ "buffer": 0, "byteLength": offset, "target": ELEMENT_ARRAY_BUFFER })];
    let mut accessors = vec![
        json!({ "bufferView": 0, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": mesh.triangles.len() * 3 }),
    ];
    let mut attributes = json!({});
    let lists = [("POSITION", mesh.positions_m.len()), ("NORMAL", mesh.normals.len()), ("COLOR_0", mesh.colours.len())];
    for (name, count) in lists.into_iter().filter(|&(_, count)| count > 0) {
        attributes[name] = accessors.len().into();
        accessors.push(json!({ "bufferView": views.len(), "componentType": FLOAT, "type": "VEC3", "count": count }));
        let bytes = count * TRIPLE_BYTES;
        views.push(json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes, "target": ARRAY_BUFFER }));
        offset += bytes;
    }
    (accessors[1]["min"], accessors[1]["max"]) = (json!(bounds.min), json!(bounds.max));
    let document = json!({
        "asset": asset,
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "name": "scan", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "indices": 0, "material": 0 }] }],
        // The default material is metal, which viewers draw dark.
        "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0.0 } }],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{ "byteLength": offset }],
    });
    (document, offset)
}

/// glTF's vertex colours are linear.
fn linear_from_srgb(level: u8) -> f32 {
    let value = f32::from(level) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4).min(1.0) }
}
