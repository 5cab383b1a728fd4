//! One resolution of a keyframe on the host: its depth and brightness, and the points chosen for alignment.

use super::KeyframeImage;
use crate::{DepthNoise, Lens};
use nalgebra::Vector3;

/// Neighbouring pixels lie on one surface unless it is steeper than this, as depth over width.
const STEEPEST_SLOPE: f32 = 6.0;
/// Brightness is kept in 1/256 levels, so that averaging loses nothing.
const LUMA_UNIT: f32 = 1.0 / 256.0;
/// Gradients under this many levels a pixel are mostly noise.
const FAINTEST_GRADIENT: f32 = 2.0;

/// Each is 0 where it is missing.
#[derive(Debug, Clone, Copy, Default)]
struct Texel {
    depth: u16,
    luma: u16,
}

/// A point on smooth surface.
#[derive(Debug, Clone, Copy)]
pub struct Surfel {
    pub position_m: Vector3<f32>,
    /// Points towards the camera.
    pub normal: Vector3<f32>,
}

/// A point where brightness changes quickly.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub position_m: Vector3<f32>,
    pub luma: f32,
    /// In levels a pixel.
    pub gradient: f32,
}

/// An interpolated value with its derivatives along the columns and rows.
#[derive(Debug, Clone, Copy)]
pub struct Slope {
    pub value: f32,
    pub per_column: f32,
    pub per_row: f32,
}

/// What an image shows between four pixels of one surface.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub depth_m: Slope,
    pub luma: Option<Slope>,
}

#[derive(Debug)]
pub struct Level {
    lens: Lens,
    /// fx, fy, cx, cy.
    intrinsics: [f32; 4],
    metres_per_unit: f32,
    texels: Vec<Texel>,
    pub surfels: Vec<Surfel>,
    pub marks: Vec<Mark>,
}

impl Level {
    fn new(lens: Lens, metres_per_unit: f32, texels: Vec<Texel>) -> Self {
        let intrinsics = [lens.fx, lens.fy, lens.cx, lens.cy].map(|value| value as f32);
        Self { lens, intrinsics, metres_per_unit, texels, surfels: Vec::new(), marks: Vec::new() }
    }

    /// The image at its own resolution.
    pub fn of(image: &KeyframeImage) -> Self {
        let depth = image.frame.depth.iter().map(|&depth| if depth == u16::MAX { 0 } else { depth });
        let texels = match &image.frame.colour {
            Some(colour) => {
                let lumas = colour.bytes.as_chunks::<2>().0.iter().map(|[luma, _]| u16::from(*luma) << 8);
                depth.zip(lumas).map(|(depth, luma)| Texel { depth, luma }).collect()
            }
            None => depth.map(|depth| Texel { depth, luma: 0 }).collect(),
        };
        Self::new(image.camera.lens, image.camera.units_per_m.recip() as f32, texels)
    }

    pub fn size(&self) -> [u32; 2] {
        [self.lens.width, self.lens.height]
    }

    /// The largest step in depth between neighbouring pixels of one surface, as a share of their depth.
    fn largest_step(&self) -> f32 {
        0.01 + STEEPEST_SLOPE / self.intrinsics[0]
    }

    /// Averages 2x2 blocks. Only whole diagonals count, since a missing pixel would shift a sloping surface.
    pub fn halved(&self) -> Self {
        let (lens, width) = (self.lens.halved(), self.lens.width as usize);
        let largest_step = (self.largest_step() * 1024.0).min(1023.0) as u32;
        let joined = |a: Texel, b: Texel| {
            u32::from(a.depth.abs_diff(b.depth)) * 1024 < u32::from(a.depth.min(b.depth)) * largest_step
        };
        let mean = |a: Texel, b: Texel| Texel {
            depth: a.depth.midpoint(b.depth),
            luma: if a.luma.min(b.luma) == 0 { 0 } else { a.luma.midpoint(b.luma) },
        };
        // Rounding up here undoes the rounding down of `mean`.
        let mean_up =
            |a: Texel, b: Texel| Texel { depth: a.depth.max(b.depth) - a.depth.abs_diff(b.depth) / 2, ..mean(a, b) };
        let mut texels = Vec::with_capacity(lens.pixels());
        for rows in self.texels.chunks_exact(2 * width) {
            let (upper, lower) = rows.split_at(width);
            texels.extend(upper.as_chunks().0.iter().zip(lower.as_chunks().0).map(|(&[a, b], &[c, d])| {
                match (joined(a, d), joined(b, c)) {
                    (true, true) if joined(a, b) => mean_up(mean(a, d), mean(b, c)),
                    (true, false) => mean(a, d),
                    (false, true) => mean(b, c),
                    _ => Texel::default(),
                }
            }));
        }
        texels.resize(lens.pixels(), Texel::default());
        Self::new(lens, self.metres_per_unit, texels)
    }

    /// Chooses at most one surfel and one mark in each cell of a grid with about `columns` columns.
    pub fn with_points(mut self, columns: u32, noise: &DepthNoise) -> Self {
        let cell = (self.lens.width / columns).max(2) as usize;
        let reach = cell / 2;
        let starts = |side: u32| (reach..(side as usize).saturating_sub(cell + reach)).step_by(cell);
        for row in starts(self.lens.height) {
            for column in starts(self.lens.width) {
                let surfel = self.surfel(column + reach, row + reach, reach, noise);
                let mark = self.steepest_mark(column, row, cell);
                self.surfels.extend(surfel);
                self.marks.extend(mark);
            }
        }
        self
    }

    pub fn point_m(&self, column: usize, row: usize) -> Option<Vector3<f32>> {
        let [fx, fy, cx, cy] = self.intrinsics;
        let depth = self.texels[row * self.lens.width as usize + column].depth;
        let ray = Vector3::new((column as f32 - cx) / fx, (row as f32 - cy) / fy, 1.0);
        (depth != 0).then(|| ray * (f32::from(depth) * self.metres_per_unit))
    }

    fn surfel(&self, column: usize, row: usize, reach: usize, noise: &DepthNoise) -> Option<Surfel> {
        let position_m = self.point_m(column, row)?;
        let (left, right) = (self.point_m(column - reach, row)?, self.point_m(column + reach, row)?);
        let (up, down) = (self.point_m(column, row - reach)?, self.point_m(column, row + reach)?);
        let normal = (down - up).cross(&(right - left)).try_normalize(0.0)?;
        let tolerance_m = noise.sigma_m(position_m.z) + 0.15 * reach as f32 * position_m.z / self.intrinsics[0];
        let flat =
            [left + right, up + down].iter().all(|sum| normal.dot(&(sum / 2.0 - position_m)).abs() < tolerance_m);
        let faces_camera = -normal.dot(&position_m) > position_m.norm() / STEEPEST_SLOPE;
        (flat && faces_camera).then_some(Surfel { position_m, normal })
    }

    fn steepest_mark(&self, left: usize, top: usize, cell: usize) -> Option<Mark> {
        let width = self.lens.width as usize;
        let (mut steepest, mut best) = ((2.0 * FAINTEST_GRADIENT / LUMA_UNIT).powi(2), None);
        for row in top..top + cell {
            for column in left..left + cell {
                let at = row * width + column;
                let around = [at - 1, at + 1, at - width, at + width].map(|index| self.texels[index]);
                let [left, right, up, down] = around.map(|texel| f32::from(texel.luma));
                let square = (right - left).powi(2) + (down - up).powi(2);
                let depth = self.texels[at].depth;
                let step = (f32::from(depth) * self.largest_step()) as u16;
                if square > steepest && around.iter().all(|texel| texel.luma > 0 && texel.depth.abs_diff(depth) < step)
                {
                    (steepest, best) = (square, Some((column, row)));
                }
            }
        }
        let (column, row) = best?;
        let luma = f32::from(self.texels[row * width + column].luma) * LUMA_UNIT;
        Some(Mark { position_m: self.point_m(column, row)?, luma, gradient: steepest.sqrt() * LUMA_UNIT / 2.0 })
    }

    /// What the image shows in the direction of a point; nothing outside it, in a hole or on an edge.
    #[inline(always)]
    pub fn look(&self, point_m: &Vector3<f32>) -> Option<Sighting> {
        let [fx, fy, cx, cy] = self.intrinsics;
        let (u, v) = (fx * point_m.x / point_m.z + cx, fy * point_m.y / point_m.z + cy);
        let inside = |at: f32, side: u32| at >= 0.0 && at < (side - 1) as f32;
        if !(point_m.z > 0.0 && inside(u, self.lens.width) && inside(v, self.lens.height)) {
            return None;
        }
        let (column, row, width) = (u as u32, v as u32, self.lens.width as usize);
        let at = row as usize * width + column as usize;
        let block = [at, at + 1, at + width, at + width + 1].map(|index| self.texels[index]);
        let [a, b, c, d] = block.map(|texel| texel.depth);
        let (nearest, farthest) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
        if f32::from(farthest - nearest) >= f32::from(nearest) * self.largest_step() {
            return None;
        }
        let (across, down) = (u - column as f32, v - row as f32);
        let interpolate = |values: [u16; 4], unit: f32| {
            let [a, b, c, d] = values.map(|value| f32::from(value) * unit);
            let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
            let per_column = (b - a) + (d - c - b + a) * down;
            Slope { value: upper + (lower - upper) * down, per_column, per_row: lower - upper }
        };
        Some(Sighting {
            depth_m: interpolate([a, b, c, d], self.metres_per_unit),
            luma: Some(block.map(|texel| texel.luma))
                .filter(|lumas| !lumas.contains(&0))
                .map(|lumas| interpolate(lumas, LUMA_UNIT)),
        })
    }

    /// How fast the image's value changes as `point_m`, which is seen there, moves along each axis.
    #[inline(always)]
    pub fn gradient(&self, slope: &Slope, point_m: &Vector3<f32>) -> Vector3<f32> {
        let (x, y) = (slope.per_column * self.intrinsics[0], slope.per_row * self.intrinsics[1]);
        Vector3::new(x, y, -(x * point_m.x + y * point_m.y) / point_m.z) / point_m.z
    }
}
