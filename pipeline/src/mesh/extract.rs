//! Marching cubes over the map, in chunks of bounded size. The order of the output depends only on the map's content.

use super::{Mesh, cases};
use crate::compute::{Bindings, Readback, layout::gpu_structs};
use crate::{Gpu, Result, map::Map};
use rayon::prelude::*;
use std::ops::Range;

gpu_structs! {
    struct MeshVertex in MESH {
        position_m: [f32; 3],
        colour: [u8; 4],
        normal: [f32; 3],
        _pad: f32,
    }
}

const ROWS: usize = 64;
const CHUNK_BRICKS: usize = 8192;
const CHUNK_VERTICES: usize = 1 << 18;
const CHUNK_TRIANGLES: usize = 1 << 19;

/// What each row of voxels holds, with the bricks in the order of their coordinates.
struct Rows {
    /// The vertex mask, with the triangle count in the top byte.
    contents: Vec<u32>,
    /// The vertices and triangles before each row, and after the last.
    starts: Vec<[u32; 2]>,
}

struct Extractor<'a> {
    gpu: &'a Gpu,
    map: &'a Map,
    bindings: Bindings,
    bricks: Vec<[i32; 4]>,
}

impl Map {
    /// Extracts the surface, after all submitted work.
    pub(crate) fn mesh(&self, gpu: &Gpu, progress: &mut dyn FnMut(f32)) -> Result<Mesh> {
        let mut sorted: Vec<_> = self.read_bricks(gpu)?.into_iter().zip(0..).collect();
        sorted.sort_unstable();
        let mut place_of_slot = vec![0; sorted.len()];
        sorted.iter().enumerate().for_each(|(place, (_, slot))| place_of_slot[*slot] = place);
        let bindings = self
            .bindings()
            .buffer("max_distance", &gpu.buffer_of("max distance", &[0.98 * self.least_truncation()]))
            .buffer("cases", &gpu.buffer_of("cases", &cases::table()));
        let extractor =
            Extractor { gpu, map: self, bindings, bricks: sorted.into_iter().map(|(brick, _)| brick).collect() };

        let rows = extractor.count()?;
        let (vertices, mut triangles) = extractor.emit(&rows, progress)?;
        triangles.par_iter_mut().with_min_len(4096).for_each(|triangle| {
            *triangle = triangle.map(|name| {
                let row = place_of_slot[name as usize >> 11] * ROWS + (name as usize >> 5 & 63);
                rows.starts[row][0] + (rows.contents[row] & ((1 << (name & 31)) - 1)).count_ones()
            });
        });
        Ok(assemble(vertices, triangles, self.is_coloured()))
    }
}

impl Extractor<'_> {
    fn record(&self, encoder: &mut wgpu::CommandEncoder, entry: &str, bricks: &[[i32; 4]], outputs: Bindings) {
        let bindings = self.bindings.clone().and(outputs).buffer("chunk_bricks", &self.gpu.buffer_of("chunk", bricks));
        let kernel = self.gpu.kernel(&depthloom_shaders::MESH, entry, &[self.map.constant()]);
        let dispatch = kernel.in_groups(self.gpu, &bindings, [bricks.len() as u32, 1, 1]);
        dispatch.record(&mut encoder.begin_compute_pass(&Default::default()));
    }

    fn count(&self) -> Result<Rows> {
        let output = self.gpu.buffer("row contents", CHUNK_BRICKS * ROWS * 4);
        let mut contents: Vec<u32> = Vec::new();
        for bricks in self.bricks.chunks(CHUNK_BRICKS) {
            let mut encoder = self.gpu.encoder();
            self.record(&mut encoder, "count_rows", bricks, Bindings::default().buffer("row_contents", &output));
            self.gpu.submit(encoder.finish());
            contents.extend(self.gpu.read_buffer::<u32>(&output, bricks.len() * ROWS)?);
        }
        let ends = contents.iter().scan([0, 0], |sum, row| {
            *sum = [sum[0] + (row << 8).count_ones(), sum[1] + (row >> 24)];
            Some(*sum)
        });
        Ok(Rows { starts: std::iter::once([0, 0]).chain(ends).collect(), contents })
    }

    /// The vertices, and the triangles with their corners still named as the shader names them.
    fn emit(&self, rows: &Rows, progress: &mut dyn FnMut(f32)) -> Result<(Vec<MeshVertex>, Vec<[u32; 3]>)> {
        let gpu = self.gpu;
        let sizes = |bricks: Range<usize>| {
            [0, 1].map(|kind| (rows.starts[bricks.end * ROWS][kind] - rows.starts[bricks.start * ROWS][kind]) as usize)
        };
        let [vertex_count, triangle_count] = sizes(0..self.bricks.len());
        let (mut vertices, mut triangles) = (Vec::with_capacity(vertex_count), Vec::with_capacity(triangle_count));
        let vertex_buffer = gpu.buffer("vertices", CHUNK_VERTICES * size_of::<MeshVertex>());
        let corner_buffer = gpu.buffer("corners", CHUNK_TRIANGLES * 12);
        let mut readback = Readback::new(gpu, (vertex_buffer.size() + corner_buffer.size()) as usize);

        let mut first = 0;
        while first < self.bricks.len() {
            let fits =
                |end: &usize| sizes(first..*end)[0] <= CHUNK_VERTICES && sizes(first..*end)[1] <= CHUNK_TRIANGLES;
            let end = (first + 1..=self.bricks.len()).take(CHUNK_BRICKS).take_while(fits).last().unwrap_or(first + 1);
            let base = rows.starts[first * ROWS];
            let starts: Vec<_> =
                rows.starts[first * ROWS..end * ROWS].iter().map(|at| [at[0] - base[0], at[1] - base[1]]).collect();
            let outputs = Bindings::default()
                .buffer("row_starts", &gpu.buffer_of("row starts", &starts))
                .buffer("vertices", &vertex_buffer)
                .buffer("corners", &corner_buffer);
            let [vertex_bytes, corner_bytes] =
                [sizes(first..end)[0] * size_of::<MeshVertex>(), sizes(first..end)[1] * 12];

            let mut encoder = gpu.encoder();
            self.record(&mut encoder, "emit_rows", &self.bricks[first..end], outputs);
            encoder.copy_buffer_to_buffer(&vertex_buffer, 0, readback.buffer(), 0, vertex_bytes as u64);
            encoder.copy_buffer_to_buffer(
                &corner_buffer,
                0,
                readback.buffer(),
                vertex_bytes as u64,
                corner_bytes as u64,
            );
            readback.request(gpu.submit(encoder.finish()));
            readback.read(gpu, |bytes| {
                vertices.extend_from_slice(bytemuck::cast_slice(&bytes[..vertex_bytes]));
                triangles.extend_from_slice(bytemuck::cast_slice(&bytes[vertex_bytes..][..corner_bytes]));
            })?;
            first = end;
            progress(end as f32 / self.bricks.len() as f32);
        }
        Ok((vertices, triangles))
    }
}

/// Drops the vertices that no triangle uses: those on edges whose cells all touch unseen space.
fn assemble(mut vertices: Vec<MeshVertex>, mut triangles: Vec<[u32; 3]>, coloured: bool) -> Mesh {
    let mut used = vec![false; vertices.len()];
    triangles.as_flattened().iter().for_each(|index| used[*index as usize] = true);
    let new_index: Vec<u32> =
        used.iter().scan(0, |count, used| Some(std::mem::replace(count, *count + u32::from(*used)))).collect();
    triangles
        .par_iter_mut()
        .with_min_len(4096)
        .for_each(|triangle| *triangle = triangle.map(|index| new_index[index as usize]));
    let mut keep = used.into_iter();
    vertices.retain(|_| keep.next() == Some(true));
    let coloured_vertices = if coloured { &vertices[..] } else { &[] };
    Mesh {
        positions_m: vertices.par_iter().map(|vertex| vertex.position_m).collect(),
        normals: vertices.par_iter().map(|vertex| vertex.normal).collect(),
        colours: coloured_vertices.par_iter().map(|MeshVertex { colour: [r, g, b, _], .. }| [*r, *g, *b]).collect(),
        triangles,
    }
}
