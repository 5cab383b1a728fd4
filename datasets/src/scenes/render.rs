//! Drawing solids: flat faces are filled span by span, round solids are ray traced within their bounds.

use super::solid::{Face, Shape, Solid};
use super::texture::{blend, pack};
use depthloom_pipeline::{Lens, Pose};
use nalgebra::{Matrix3, Vector3};
use std::ops::Range;

/// A quantity that is linear in the image: its factors of column, row and 1.
type Linear = Vector3<f32>;

/// Faces overlap by this much, so that no pixel falls between two of them.
const SEAM_M: f32 = 2e-5;
/// Pixels that share one choice of mip level.
const FILTER_RUN: usize = 16;
const NOTHING: u32 = u32::MAX;

/// A part of a solid that faces the camera.
enum Patch<'a> {
    Flat { solid: &'a Solid, face: Face, nearness: Linear, texture_by_depth: [Linear; 2] },
    Round { solid: &'a Solid, eye: Vector3<f32>, ray_from_pixel: Matrix3<f32> },
}

/// What each pixel of a pinhole camera sees.
pub(super) struct Sight<'a> {
    width: usize,
    height: usize,
    /// One over the planar depth in metres; 0 where nothing is seen.
    pub nearness: Vec<f32>,
    patch_of_pixel: Vec<u32>,
    patches: Vec<Patch<'a>>,
}

impl<'a> Sight<'a> {
    pub fn new(
        solids: impl Iterator<Item = &'a Solid>,
        lens: &Lens,
        project: Matrix3<f32>,
        scene_from_camera: &Pose,
    ) -> Self {
        let mut sight = Self {
            width: lens.width as usize,
            height: lens.height as usize,
            nearness: vec![0.0; lens.pixels()],
            patch_of_pixel: vec![NOTHING; lens.pixels()],
            patches: Vec::new(),
        };

        let unproject = project.try_inverse().unwrap_or_default();
        let scene_from_camera = scene_from_camera.cast::<f32>();
        for solid in solids {
            let solid_from_camera = solid.scene_from_solid.inv_mul(&scene_from_camera);
            let rotation = solid_from_camera.rotation.to_rotation_matrix().into_inner();
            let eye = solid_from_camera.translation.vector;
            let Some([columns, rows]) = sight.bounds(solid, eye, project * rotation.transpose()) else { continue };
            match solid.shape {
                Shape::Block => (0..3).for_each(|axis| sight.fill(solid, axis, eye, rotation * unproject, &rows)),
                _ => sight.trace(solid, eye, rotation * unproject, columns, rows),
            }
        }
        sight
    }

    /// The columns and rows that a solid may cover.
    fn bounds(&self, solid: &Solid, eye: Vector3<f32>, pixel_from_ray: Matrix3<f32>) -> Option<[Range<usize>; 2]> {
        let corners: [_; 8] = std::array::from_fn(|corner| {
            let signs = Vector3::from_fn(|axis, _| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 });
            pixel_from_ray * (solid.half_size_m.component_mul(&signs) - eye)
        });
        let sides = [self.width, self.height];
        let outside = |axis: usize| {
            corners.iter().all(|corner| corner[axis] < -corner.z)
                || corners.iter().all(|corner| corner[axis] > corner.z * sides[axis] as f32)
        };
        if corners.iter().all(|corner| corner.z <= 0.0) || outside(0) || outside(1) {
            return None;
        }
        if corners.iter().any(|corner| corner.z < 1e-3) {
            return Some(sides.map(|side| 0..side));
        }
        Some([0, 1].map(|axis| {
            let at = corners.map(|corner| corner[axis] / corner.z);
            let (low, high) = (at.into_iter().fold(f32::MAX, f32::min), at.into_iter().fold(0.0, f32::max));
            low as usize..(high as usize + 2).min(sides[axis])
        }))
    }

    /// Draws whichever of a block's two faces across `axis` the eye can see.
    fn fill(&mut self, solid: &'a Solid, axis: usize, eye: Vector3<f32>, rays: Matrix3<f32>, rows: &Range<usize>) {
        let half = solid.half_size_m;
        if eye[axis].abs() <= half[axis] + SEAM_M {
            return;
        }
        let face = Face { axis, positive: eye[axis] > 0.0 };
        let nearness = rays.row(axis).transpose() / (face.sign() * half[axis] - eye[axis]);
        let axes = face.texture_axes();
        let texture_by_depth = axes.map(|along| rays.row(along).transpose() + nearness * (eye[along] + half[along]));
        let edges = [0, 1].map(|side| {
            let at = texture_by_depth[side];
            [at + nearness * SEAM_M, nearness * (2.0 * half[axes[side]] + SEAM_M) - at]
        });
        let patch = self.patches.len() as u32;
        self.patches.push(Patch::Flat { solid, face, nearness, texture_by_depth });
        for row in rows.clone() {
            let columns = span(edges.as_flattened(), row as f32, self.width);
            let pixels = row * self.width + columns.start..row * self.width + columns.end;
            let row_start = nearness.y * row as f32 + nearness.z;
            let seen = self.nearness[pixels.clone()].iter_mut().zip(&mut self.patch_of_pixel[pixels]);
            for (offset, (best, owner)) in seen.enumerate() {
                let here = row_start + nearness.x * (columns.start as i32 + offset as i32) as f32;
                (*best, *owner) = if here > *best { (here, patch) } else { (*best, *owner) };
            }
        }
    }

    fn trace(
        &mut self,
        solid: &'a Solid,
        eye: Vector3<f32>,
        rays: Matrix3<f32>,
        columns: Range<usize>,
        rows: Range<usize>,
    ) {
        let patch = self.patches.len() as u32;
        self.patches.push(Patch::Round { solid, eye, ray_from_pixel: rays });
        for row in rows {
            for column in columns.clone() {
                let index = row * self.width + column;
                let hit = solid.round_hit(eye, rays * pixel(column, row));
                if let Some(depth_m) = hit.filter(|depth_m| depth_m * self.nearness[index] < 1.0) {
                    (self.nearness[index], self.patch_of_pixel[index]) = (1.0 / depth_m, patch);
                }
            }
        }
    }

    /// The colour image, as RGB8.
    pub fn colour(&self) -> Vec<u8> {
        let mut colours = vec![0; self.nearness.len()];
        for (row, owners) in self.patch_of_pixel.chunks(self.width).enumerate() {
            let mut column = 0;
            for run in owners.chunks(FILTER_RUN).flat_map(|owners| owners.chunk_by(|a, b| a == b)) {
                if let Some(patch) = self.patches.get(run[0] as usize) {
                    let pixels = row * self.width + column..row * self.width + column + run.len();
                    patch.shade(column, row, &self.nearness[pixels.clone()], &mut colours[pixels]);
                }
                column += run.len();
            }
        }
        self.soften_outlines(&mut colours);
        let mut bytes = vec![[0; 3]; colours.len()];
        for (rgb, colour) in bytes.iter_mut().zip(colours) {
            rgb.copy_from_slice(&colour.to_le_bytes()[..3]);
        }
        bytes.into_flattened()
    }

    /// Textures are filtered, but the outlines of patches would be jagged.
    fn soften_outlines(&self, colours: &mut [u32]) {
        for step in [1, self.width] {
            let pairs = self.patch_of_pixel.iter().zip(&self.patch_of_pixel[step..]).enumerate();
            for (index, _) in pairs.filter(|(_, (a, b))| a != b) {
                if step > 1 || (index + 1) % self.width > 0 {
                    let (a, b) = (colours[index], colours[index + step]);
                    (colours[index], colours[index + step]) = (blend(a, b, 64), blend(b, a, 64));
                }
            }
        }
    }
}

impl Patch<'_> {
    /// Colours a run of pixels that starts at `column`.
    fn shade(&self, column: usize, row: usize, run_nearness: &[f32], colours: &mut [u32]) {
        let run = colours.iter_mut().zip(run_nearness).enumerate();
        match self {
            Self::Flat { solid, face, nearness, texture_by_depth: [u, v] } => {
                let (start, start_depth_m) = (pixel(column, row), 1.0 / run_nearness[0]);
                let (u_start, v_start) = (u.dot(&start), v.dot(&start));
                let [du, dv] = [(u, u_start), (v, v_start)].map(|(at, value)| at - nearness * value * start_depth_m);
                let footprint_m = (du.x * du.x + dv.x * dv.x).max(du.y * du.y + dv.y * dv.y).sqrt() * start_depth_m;
                let sample = solid.texture(*face).sampler(footprint_m);
                for (offset, (colour, nearness)) in run {
                    let (offset, depth_m) = (offset as i32 as f32, 1.0 / nearness);
                    *colour = sample([(u_start + u.x * offset) * depth_m, (v_start + v.x * offset) * depth_m]);
                }
            }
            Self::Round { solid, eye, ray_from_pixel } => {
                for (offset, (colour, nearness)) in run {
                    let normal = solid.round_normal(eye + ray_from_pixel * pixel(column + offset, row) / *nearness);
                    *colour = blend(0, pack(solid.finish.1), ((solid.light(normal) * 256.0) as u32).min(256));
                }
            }
        }
    }
}

fn pixel(column: usize, row: usize) -> Vector3<f32> {
    Vector3::new(column as i32 as f32, row as i32 as f32, 1.0)
}

/// The columns of a row at which no edge function is negative.
fn span(edges: &[Linear], row: f32, width: usize) -> Range<usize> {
    let (mut start, mut end) = (0, width);
    for edge in edges {
        let at_left = edge.y * row + edge.z;
        let past_crossing = (1.0 - at_left / edge.x) as usize;
        match edge.x {
            slope if slope > 0.0 => start = start.max(past_crossing),
            slope if slope < 0.0 => end = end.min(past_crossing),
            _ if at_left < 0.0 => end = 0,
            _ => {}
        }
    }
    start.min(end)..end
}
