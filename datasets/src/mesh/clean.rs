//! Cropping, and the removal of small floating pieces.

use super::{area_vector, corners};
use depthloom_pipeline::Mesh;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// Areas are summed as whole numbers, so that the order of the sum cannot change the result.
const AREA_UNITS_PER_M2: f32 = 1e10;
const TRIANGLES_PER_TASK: usize = 1 << 14;

/// A box along the world's axes, in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// The least x, y and z.
    pub min: [f32; 3],
    /// The greatest x, y and z.
    pub max: [f32; 3],
}

impl Bounds {
    /// The smallest box around the points; `None` if there are none.
    pub fn of(points_m: &[[f32; 3]]) -> Option<Self> {
        points_m.iter().map(|&point| Self { min: point, max: point }).reduce(Self::joined)
    }

    /// Whether a point lies inside or on it.
    pub fn contains(&self, point_m: [f32; 3]) -> bool {
        (0..3).all(|axis| (self.min[axis]..=self.max[axis]).contains(&point_m[axis]))
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        let min = std::array::from_fn(|axis| self.min[axis].min(other.min[axis]));
        let max = std::array::from_fn(|axis| self.max[axis].max(other.max[axis]));
        Self { min, max }
    }
}

/// What to take out of a mesh.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cleaning {
    /// Connected pieces of a smaller area go, except the largest; 0 keeps all.
    pub min_piece_m2: f32,
    /// Triangles that reach outside this box go.
    pub crop_m: Option<Bounds>,
}

impl Default for Cleaning {
    fn default() -> Self {
        Self { min_piece_m2: 0.01, crop_m: None }
    }
}

/// Crops a mesh, then removes its small pieces. What is left keeps its order. Returns how many triangles went.
pub fn clean(mesh: &mut Mesh, cleaning: &Cleaning) -> usize {
    let before = mesh.triangles.len();
    if let Some(crop) = cleaning.crop_m {
        let inside: Vec<_> = mesh.positions_m.par_iter().map(|&position| crop.contains(position)).collect();
        keep_vertices(mesh, &inside);
    }
    if before > 0 && (cleaning.crop_m.is_some() || cleaning.min_piece_m2 > 0.0) {
        let large = in_large_pieces(mesh, cleaning.min_piece_m2);
        keep_vertices(mesh, &large);
    }
    before - mesh.triangles.len()
}

/// Drops the other vertices, and each triangle that uses one.
pub(super) fn keep_vertices(mesh: &mut Mesh, keep: &[bool]) {
    fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
        let mut keep = keep.iter();
        items.retain(|_| keep.next() == Some(&true));
    }
    if !keep.contains(&false) {
        return;
    }
    let Mesh { positions_m, normals, colours, triangles } = mesh;
    rayon::scope(|scope| {
        scope.spawn(|_| retain(positions_m, keep));
        scope.spawn(|_| retain(normals, keep));
        scope.spawn(|_| retain(colours, keep));
        let mut next = 0;
        let renumber = |&keep: &bool| {
            next += u32::from(keep);
            if keep { next - 1 } else { u32::MAX }
        };
        let renumbered: Vec<_> = keep.iter().map(renumber).collect();
        triangles.par_iter_mut().for_each(|triangle| *triangle = triangle.map(|old| renumbered[old as usize]));
        triangles.retain(|triangle| !triangle.contains(&u32::MAX));
    });
}

/// For each vertex, whether it belongs to a piece that stays.
fn in_large_pieces(mesh: &Mesh, min_piece_m2: f32) -> Vec<bool> {
    let vertices = || (0..mesh.positions_m.len() as u32).into_par_iter();
    let pieces = Pieces(vertices().map(AtomicU32::new).collect());
    mesh.triangles.par_iter().with_min_len(TRIANGLES_PER_TASK).for_each(|&[a, b, c]| {
        pieces.join(a, b);
        pieces.join(a, c);
    });
    let roots: Vec<_> = vertices().map(|vertex| pieces.root(vertex)).collect();
    let piece_of = |triangle: &[u32; 3]| roots[triangle[0] as usize] as usize;

    let areas: Vec<_> = vertices().map(|_| AtomicU64::new(0)).collect();
    // At least 1, so that a piece of no area stands out from a vertex that no triangle uses.
    let area = |triangle| ((area_vector(corners(mesh, triangle)).norm() * AREA_UNITS_PER_M2) as u64).clamp(1, 1 << 44);
    mesh.triangles.par_chunks(TRIANGLES_PER_TASK).for_each(|chunk| {
        for run in chunk.chunk_by(|a, b| piece_of(a) == piece_of(b)) {
            areas[piece_of(&run[0])].fetch_add(run.iter().map(area).sum(), Relaxed);
        }
    });
    let largest = areas.par_iter().map(|area| area.load(Relaxed)).max().unwrap_or(0);
    let least = ((min_piece_m2 * AREA_UNITS_PER_M2) as u64).min(largest).max(1);
    roots.par_iter().map(|&root| areas[root as usize].load(Relaxed) >= least).collect()
}

/// A union-find that threads share. Links point to lower vertices, so each piece's root ends up its lowest.
struct Pieces(Vec<AtomicU32>);

impl Pieces {
    fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    fn join(&self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}
