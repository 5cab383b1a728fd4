//! Recognising a place from its depth alone, by a tiny image of it.

use super::level::Level;
use crate::Pose;
use nalgebra::Vector3;

const COLUMNS: usize = 18;
const ROWS: usize = 14;
/// The width of a cell, in the tangent of the viewing angle, so that different cameras can be compared.
const CELL: f32 = 0.07;
/// A cell that differs by more than this in log depth is simply different.
const LARGEST_DIFFERENCE: f32 = 0.12;

/// The logarithm of depth over a coarse grid of directions; NaN where there is none.
#[derive(Debug)]
pub struct Thumbnail([[f32; COLUMNS]; ROWS]);

impl Thumbnail {
    pub fn of(level: &Level) -> Self {
        let tangent = |index: usize, count: usize| (index as f32 - (count - 1) as f32 / 2.0) * CELL;
        Self(std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                let centre = Vector3::new(tangent(column, COLUMNS), tangent(row, ROWS), 1.0);
                let offsets = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)];
                let seen =
                    offsets.iter().filter_map(|&(x, y)| level.look(&(centre + Vector3::new(x, y, 0.0) * CELL / 4.0)));
                let (sum_m, count) =
                    seen.fold((0.0, 0.0), |(sum_m, count), seen| (sum_m + seen.depth_m.value, count + 1.0));
                (sum_m / count).ln()
            })
        }))
    }

    /// How alike two views are, from 0 to 1, after the turn and approach that suit them best; and that motion.
    pub fn compare(&self, query: &Self, depth_m: f64) -> (f32, Pose) {
        let cells = query.0.as_flattened().iter().filter(|cell| cell.is_finite()).count().max(1) as f32;
        let mut best = (0.0, Pose::identity());
        let mut differences = Vec::with_capacity(COLUMNS * ROWS);
        for (across, down) in (-4..=4).flat_map(|across| (-3..=3).map(move |down| (across, down))) {
            let skips = |shift: i32| (shift.max(0) as usize, (-shift).max(0) as usize);
            let ((own_left, query_left), (own_top, query_top)) = (skips(across), skips(down));
            differences.clear();
            for (own, asked) in self.0[own_top..].iter().zip(&query.0[query_top..]) {
                let row = own[own_left..].iter().zip(&asked[query_left..]).map(|(own, asked)| own - asked);
                differences.extend(row.filter(|difference| difference.is_finite()));
            }
            let count = differences.len().max(1) as f32;
            let approach = (differences.iter().sum::<f32>() / count).clamp(-0.3, 0.3);
            let alike = differences.iter().map(|difference| 1.0 - (difference - approach).abs() / LARGEST_DIFFERENCE);
            // The root makes a small overlap count for less, but not in proportion.
            let score = alike.map(|alike| alike.max(0.0)).sum::<f32>() / (count * cells).sqrt();
            if score > best.0 {
                let turn = Vector3::new(-down as f64, across as f64, 0.0) * f64::from(CELL) * 0.9;
                let forward_m = depth_m * (1.0 - f64::from(-approach).exp());
                best = (score, Pose::new(Vector3::z() * forward_m, turn));
            }
        }
        best
    }
}
