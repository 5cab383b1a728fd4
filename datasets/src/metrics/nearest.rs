//! The nearest point of a mesh or a point cloud, by a hierarchy of boxes.

use crate::mesh::{Bounds, corners};
use depthloom_pipeline::Mesh;
use nalgebra::Vector3;
use rayon::prelude::*;

const LEAF_ITEMS: usize = 6;

type Point = Vector3<f32>;

pub(super) struct Nearest<'a> {
    mesh: &'a Mesh,
    /// The triangles in the tree's order. A cloud's points are triangles of three equal corners.
    items: Vec<[u32; 3]>,
    /// In depth-first order. A node gives the first half of its items, and of the boxes after its own, to its left.
    boxes: Vec<Bounds>,
}

impl<'a> Nearest<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let centred = |item: [u32; 3]| (corners(mesh, &item).iter().sum::<Point>().into(), item);
        let mut items: Vec<_> = match mesh.triangles.is_empty() {
            true => (0..mesh.positions_m.len() as u32).into_par_iter().map(|index| centred([index; 3])).collect(),
            false => mesh.triangles.par_iter().map(|&triangle| centred(triangle)).collect(),
        };
        let leaves = items.len().div_ceil(LEAF_ITEMS).next_power_of_two();
        let mut boxes = vec![EMPTY; 2 * leaves - 1];
        build(mesh, &mut items, &mut boxes);
        Self { mesh, items: items.into_iter().map(|(_, item)| item).collect(), boxes }
    }

    /// The nearest point of the surface, if one lies within `reach_m`.
    pub fn within(&self, point: Point, reach_m: f32) -> Option<Point> {
        let mut best = (reach_m * reach_m, None);
        self.search(&self.items, &self.boxes, &point, &mut best);
        best.1
    }

    /// The distance to the surface, but no more than `reach_m`.
    pub fn distance_m(&self, point: Point, reach_m: f32) -> f32 {
        self.within(point, reach_m).map_or(reach_m, |nearest| nearest.metric_distance(&point))
    }

    fn search(&self, items: &[[u32; 3]], boxes: &[Bounds], point: &Point, best: &mut (f32, Option<Point>)) {
        if boxes.len() == 1 {
            for item in items {
                let nearest = nearest_on_triangle(point, corners(self.mesh, item));
                let squared = (nearest - point).norm_squared();
                if squared < best.0 {
                    *best = (squared, Some(nearest));
                }
            }
            return;
        }
        let (items, boxes) = (items.split_at(items.len() / 2), boxes[1..].split_at(boxes.len() / 2));
        let [left, right] = [(items.0, boxes.0), (items.1, boxes.1)]
            .map(|(items, boxes)| (squared_distance(&boxes[0], point), items, boxes));
        for (squared, items, boxes) in if left.0 <= right.0 { [left, right] } else { [right, left] } {
            if squared < best.0 {
                self.search(items, boxes, point, best);
            }
        }
    }
}

const EMPTY: Bounds = Bounds { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };

fn around(points: impl Iterator<Item = [f32; 3]>) -> Bounds {
    points.map(|point| Bounds { min: point, max: point }).fold(EMPTY, Bounds::joined)
}

fn build(mesh: &Mesh, items: &mut [([f32; 3], [u32; 3])], boxes: &mut [Bounds]) {
    let (own, below) = boxes.split_at_mut(1);
    if below.is_empty() {
        own[0] = around(items.iter().flat_map(|(_, item)| corners(mesh, item)).map(Into::into));
        return;
    }
    let centres = around(items.iter().map(|&(centre, _)| centre));
    let (axis, middle) = ((Point::from(centres.max) - Point::from(centres.min)).imax(), items.len() / 2);
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (items, (left, right)) = (items.split_at_mut(middle), below.split_at_mut(below.len() / 2));
    rayon::join(|| build(mesh, items.0, left), || build(mesh, items.1, right));
    own[0] = left[0].joined(right[0]);
}

fn squared_distance(bounds: &Bounds, point: &Point) -> f32 {
    (0..3).map(|axis| (bounds.min[axis] - point[axis]).max(point[axis] - bounds.max[axis]).max(0.0).powi(2)).sum()
}

fn nearest_on_triangle(point: &Point, [a, b, c]: [Point; 3]) -> Point {
    if a == b && b == c {
        return a;
    }
    let (normal, edges) = ((b - a).cross(&(c - a)), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|(from, to)| (to - from).cross(&(point - from)).dot(&normal) > 0.0) {
        return point - normal * ((point - a).dot(&normal) / normal.norm_squared());
    }
    let on_edges = edges.map(|(from, to)| {
        let along = (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f32::MIN_POSITIVE);
        from + (to - from) * along.clamp(0.0, 1.0)
    });
    let nearer = |p: Point, q: Point| if (p - point).norm_squared() <= (q - point).norm_squared() { p } else { q };
    nearer(nearer(on_edges[0], on_edges[1]), on_edges[2])
}
