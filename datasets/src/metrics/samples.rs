//! Points spread evenly over a surface, and the way it faces at each.

use crate::mesh::{area_vector, corners, spread};
use depthloom_pipeline::Mesh;
use nalgebra::{Matrix3, Vector3};
use std::collections::HashMap;

/// Steps of the R2 sequence, which covers a square evenly.
const R2_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

/// A point with the normal, of either sign, of the plane through its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub point: Vector3<f64>,
    pub normal: Vector3<f64>,
}

/// About `count` points: by area over a mesh, or picked from a cloud.
pub(super) fn even_points(mesh: &Mesh, count: usize) -> Vec<Vector3<f32>> {
    let area_m2 = |triangle| f64::from(area_vector(corners(mesh, triangle)).norm());
    let share_m2 = mesh.triangles.iter().map(area_m2).sum::<f64>() / count as f64;
    if !share_m2.is_normal() {
        return spread(&mesh.positions_m, count).map(|&position| position.into()).collect();
    }
    let (mut points, mut covered_m2) = (Vec::with_capacity(count), 0.0);
    for triangle in &mesh.triangles {
        covered_m2 += area_m2(triangle);
        while (points.len() as f64 + 0.5) * share_m2 < covered_m2 {
            let [a, b, c] = corners(mesh, triangle);
            let [u, v] = R2_STEPS.map(|step| (0.5 + step * points.len() as f64).fract() as f32);
            let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            points.push(a + (b - a) * u + (c - a) * v);
        }
    }
    points
}

/// Gives each point the normal of the points in its cell of a grid. That serves meshes and bare clouds alike.
pub(super) fn with_normals(points: &[Vector3<f64>], cell_m: f64) -> Vec<Sample> {
    let cell_of = |point: &Vector3<f64>| point.map(|coordinate| (coordinate / cell_m).floor() as i64);
    let mut cells: HashMap<_, Vec<_>> = HashMap::new();
    points.iter().for_each(|point| cells.entry(cell_of(point)).or_default().push(*point));
    let normals: HashMap<_, _> = cells.iter().map(|(cell, points)| (*cell, Shape::of(points).axes[0])).collect();
    points.iter().map(|point| Sample { point: *point, normal: normals[&cell_of(point)] }).collect()
}

/// How a set of points is spread.
pub(super) struct Shape {
    pub centre: Vector3<f64>,
    /// The principal axes, right-handed, the thinnest first.
    pub axes: [Vector3<f64>; 3],
    /// The RMS distance from the centre.
    pub radius_m: f64,
}

impl Shape {
    pub fn of(points: &[Vector3<f64>]) -> Self {
        let count = points.len() as f64;
        let centre = points.iter().sum::<Vector3<f64>>() / count;
        let scatter: Matrix3<f64> = points.iter().map(|point| (point - centre) * (point - centre).transpose()).sum();
        let axes = scatter.try_symmetric_eigen(f64::EPSILON, 1000).map_or([Vector3::x(), Vector3::y()], |eigen| {
            let mut order = [0, 1, 2];
            order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
            [0, 1].map(|rank| eigen.eigenvectors.column(order[rank]).into())
        });
        Self { centre, axes: [axes[0], axes[1], axes[0].cross(&axes[1])], radius_m: (scatter.trace() / count).sqrt() }
    }
}
