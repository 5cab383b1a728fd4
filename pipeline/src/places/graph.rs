//! The pose graph: distances along it, and its robust optimisation.

use super::motion::{self, Quadratic};
use super::{Link, LinkKind};
use crate::Pose;
use nalgebra::{DVector, Matrix6};
use nalgebra_sparse::{CooMatrix, CscMatrix, factorization::CscCholesky};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Turns count as way travelled, and as error, at this distance from the camera.
pub const LEVER_M: f64 = 1.0;
/// The error that a sensor's calibration may give any link, as a share of the view's depth.
/// Were it ignored, the one link that fits worst would take up all of a loop's drift.
pub const CALIBRATION_ERROR: f64 = 0.0008;
/// Drift adds up along a chain of links, so the chain is far less stiff than its links claim one by one.
/// At equal weight it would hold out against a true loop, which would then be dropped.
const LOOP_WEIGHT: f64 = 30.0;
/// The error at which a loop counts as wrong, once optimisation has settled.
const OUTLIER_M: f64 = 0.04;
pub const SETTLED_WIDTH_M: f64 = OUTLIER_M / 2.0;

/// Which keyframes are linked, and how far apart they are.
#[derive(Debug, Clone, Default)]
pub struct Adjacency(Vec<Vec<(usize, u64)>>);

impl Adjacency {
    pub fn of(links: &[Link]) -> Self {
        let mut adjacency = Self::default();
        links.iter().for_each(|link| adjacency.add(link));
        adjacency
    }

    pub fn add(&mut self, link: &Link) {
        self.0.resize(self.0.len().max(link.newer + 1), Vec::new());
        let length_mm = (motion::distance_m(&link.older_from_newer, &Pose::identity(), LEVER_M) * 1e3) as u64;
        self.0[link.older].push((link.newer, length_mm));
        self.0[link.newer].push((link.older, length_mm));
    }

    /// The shortest way from `start` to each of `count` keyframes; infinite beyond `limit_m`.
    pub fn ways_m(&self, start: usize, count: usize, limit_m: f64) -> Vec<f64> {
        let mut ways_m = vec![f64::INFINITY; count];
        let mut frontier = BinaryHeap::from([Reverse((0u64, start))]);
        while let Some(Reverse((way_mm, node))) = frontier.pop() {
            let way_m = way_mm as f64 / 1e3;
            if way_m <= limit_m && ways_m.get(node).is_some_and(|known| known.is_infinite()) {
                ways_m[node] = way_m;
                let onward = self.0.get(node).into_iter().flatten();
                frontier.extend(onward.map(|&(next, length_mm)| Reverse((way_mm.saturating_add(length_mm), next))));
            }
        }
        ways_m
    }
}

/// A cost on the relative pose of two keyframes.
pub struct Factor {
    pub older: usize,
    pub newer: usize,
    pub cost: Quadratic,
}

impl Link {
    /// How far `poses` are from what was measured.
    pub(super) fn error_m(&self, poses: &[Pose], lever_m: f64) -> f64 {
        motion::distance_m(&(poses[self.older] * self.older_from_newer), &poses[self.newer], lever_m)
    }

    /// Its cost, under a loss that gives way at an error of `width_m`: altogether for a loop, which may be false,
    /// and in part for tracking, which may have jumped. Neighbours that align well cannot be far wrong.
    pub(super) fn factor(&self, poses: &[Pose], width_m: f64) -> Factor {
        let cauchy = (1.0 + (self.error_m(poses, LEVER_M) / width_m).powi(2)).recip();
        let weight = match self.kind {
            LinkKind::Overlap => 1.0,
            LinkKind::Tracked => cauchy,
            LinkKind::Loop => LOOP_WEIGHT * cauchy * cauchy,
        };
        let error = poses[self.older].inv_mul(&poses[self.newer]) * self.older_from_newer.inverse();
        let hessian = self.information * weight;
        let cost = Quadratic { hessian, gradient: hessian * motion::from_pose(&error) };
        Factor { older: self.older, newer: self.newer, cost }
    }
}

/// Takes Gauss-Newton steps on all poses but the first.
pub struct Solver {
    /// Each keyframe's block of the system. Ordering by distance along the graph keeps the factor banded.
    blocks: Vec<usize>,
}

impl Solver {
    pub fn new(count: usize, links: &[Link]) -> Self {
        let ways_m = Adjacency::of(links).ways_m(0, count, f64::INFINITY);
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by(|&a, &b| ways_m[b].total_cmp(&ways_m[a]));
        let mut blocks = vec![0; count];
        order.iter().enumerate().for_each(|(block, &node)| blocks[node] = block);
        Self { blocks }
    }

    /// Moves the poses, and returns the largest move; none if the system is singular.
    pub fn step(&self, poses: &mut [Pose], factors: &[Factor]) -> Option<f64> {
        let size = 6 * poses.len();
        let (mut hessian, mut gradient) = (CooMatrix::new(size, size), DVector::zeros(size));
        (0..size).for_each(|index| hessian.push(index, index, 1.0));
        for Factor { older, newer, cost } in factors {
            let carried = motion::adjoint(&poses[*older].inv_mul(&poses[*newer]));
            let ends = [(*older, -Matrix6::identity()), (*newer, carried)];
            let free = || {
                ends.iter().filter(|(node, _)| *node != 0).map(|(node, jacobian)| (6 * self.blocks[*node], jacobian))
            };
            for (row, left) in free() {
                let mut rows = gradient.fixed_rows_mut::<6>(row);
                rows += left.tr_mul(&cost.gradient);
                free().for_each(|(column, right)| {
                    hessian.push_matrix(row, column, &(left.tr_mul(&cost.hessian) * right))
                });
            }
        }
        let steps = -CscCholesky::factor(&CscMatrix::from(&hessian)).ok()?.solve(&gradient);
        steps.iter().all(|value| value.is_finite()).then_some(())?;
        let moves = poses.iter_mut().zip(&self.blocks).map(|(pose, block)| {
            let step = motion::to_pose(&steps.fixed_view::<6, 1>(6 * block, 0).into());
            *pose *= step;
            pose.rotation.renormalize();
            motion::distance_m(&step, &Pose::identity(), LEVER_M)
        });
        Some(moves.fold(0.0, f64::max))
    }
}

/// Moves `poses` to suit the links, and returns the indices of the loops that the others contradict.
///
/// The loss narrows step by step from nearly quadratic, since a true loop starts with as large an error as a false one.
pub fn optimise(poses: &mut [Pose], links: &[Link]) -> Vec<usize> {
    let solver = Solver::new(poses.len(), links);
    for width_m in [f64::INFINITY, 0.3, 0.1, 0.03].into_iter().chain([SETTLED_WIDTH_M; 4]) {
        let factors: Vec<_> = links.iter().map(|link| link.factor(poses, width_m)).collect();
        if solver.step(poses, &factors).is_none_or(|moved_m| moved_m < 1e-4 && width_m < OUTLIER_M) {
            break;
        }
    }
    let wrong = |link: &Link| link.kind == LinkKind::Loop && link.error_m(poses, LEVER_M) > OUTLIER_M;
    (0..links.len()).filter(|&index| wrong(&links[index])).collect()
}

/// Removes the links that [`optimise`] found wrong. Others may have been appended since.
pub fn remove(links: &mut Vec<Link>, wrong: &[usize]) {
    for &index in wrong.iter().rev() {
        links.remove(index);
    }
}
