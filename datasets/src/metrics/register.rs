//! Aligns a scan with a reference in any frame: guesses from both surfaces' main directions, refined by ICP.

use super::{
    nearest::Nearest,
    samples::{Sample, Shape, with_normals},
};
use crate::mesh::spread;
use depthloom_pipeline::Pose;
use nalgebra::{Matrix3, Matrix6, Rotation3, UnitQuaternion, Vector3, Vector6};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Lengths below are in cells, of which this many span the scan's radius: about 10 cm in a room.
const CELLS_PER_RADIUS: f64 = 24.0;
const GUESS_REACH_CELLS: f64 = 2.0;
const ICP_REACHES_CELLS: [f64; 5] = [0.5, 1.0, 2.0, 4.0, 8.0];
const FIT_REACH_CELLS: f64 = 0.5;
pub(super) const NEGLIGIBLE_MISFIT: f64 = 0.002;
const REFINED_GUESSES: usize = 12;
const PARALLEL_COSINE: f64 = 0.97;

type Axes = [Vector3<f64>; 3];

pub(super) struct Registration<'a> {
    scan: Vec<Sample>,
    shape: Shape,
    reference: &'a Nearest<'a>,
    cell_m: f64,
}

/// An alignment and how well it fits.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub reference_from_scan: Pose,
    /// From 0, if all of the scan lies on the reference, to 1 if none lies near it.
    pub misfit: f64,
}

impl Fit {
    /// Whether it leaves at most `share` of the other's misfit or, where the reference holds only a part of the
    /// scan, the other matches at most `share` as much.
    pub fn beats(&self, other: &Self, share: f64) -> bool {
        self.misfit + NEGLIGIBLE_MISFIT < share * other.misfit || 1.0 - other.misfit < share * (1.0 - self.misfit)
    }
}

impl<'a> Registration<'a> {
    pub fn new(scan: &[Vector3<f64>], reference: &'a Nearest<'a>) -> Self {
        let shape = Shape::of(scan);
        let cell_m = (shape.radius_m / CELLS_PER_RADIUS).max(1e-4);
        Self { scan: with_normals(scan, cell_m), shape, reference, cell_m }
    }

    /// ICP on `count` samples. A long reach mends a poor start, but lets what the reference lacks drag a good one
    /// away, so it is tried last and must prove better.
    pub fn refine(&self, start: Pose, count: usize) -> Fit {
        let fits = [0, 2, 4].map(|first| {
            let reaches_cells = ICP_REACHES_CELLS[..=first].iter().rev();
            let pose = reaches_cells.fold(start, |pose, &reach_cells| self.icp(pose, reach_cells, count));
            self.fit(pose, FIT_REACH_CELLS, 4000)
        });
        fits.into_iter().fold(fits[0], |best, fit| if fit.beats(&best, 0.95) { fit } else { best })
    }

    /// The last, exact steps from an alignment that is already close.
    pub fn polish(&self, start: Pose) -> Pose {
        [FIT_REACH_CELLS, FIT_REACH_CELLS / 4.0]
            .into_iter()
            .fold(start, |pose, reach_cells| self.icp(pose, reach_cells, 30_000))
    }

    fn icp(&self, mut reference_from_scan: Pose, reach_cells: f64, count: usize) -> Pose {
        let (samples, reach_m): (Vec<_>, _) = (spread(&self.scan, count).collect(), reach_cells * self.cell_m);
        for _ in 0..12 {
            let Some(step) = self.step(&samples, &reference_from_scan, reach_m) else { break };
            let centre = reference_from_scan.transform_point(&self.shape.centre.into());
            let (shift_m, turn) = (step.fixed_rows::<3>(0).into_owned(), step.fixed_rows::<3>(3) / self.shape.radius_m);
            reference_from_scan.append_rotation_wrt_point_mut(&UnitQuaternion::new(turn), &centre);
            reference_from_scan.append_translation_mut(&shift_m.into());
            if step.norm() < 2e-3 * reach_m {
                break;
            }
        }
        reference_from_scan
    }

    /// The best alignment that is found with no guess.
    pub fn search(&self, reference_points: &[Vector3<f64>]) -> Option<Fit> {
        let reference = with_normals(reference_points, 2.0 * self.cell_m);
        let reference_shape = Shape::of(reference_points);
        // Principal axes match whole objects; walls match also where only a part of a room was scanned.
        let centred = |rotation: UnitQuaternion<f64>| {
            Pose::from_parts((reference_shape.centre - rotation * self.shape.centre).into(), rotation)
        };
        let mut guesses: Vec<_> = turns_between(&self.shape.axes, &reference_shape.axes).map(centred).collect();
        if let Some((scan_axes, axes)) = wall_axes(&self.scan).zip(wall_axes(&reference)) {
            let planes = axes.map(|axis| self.planes(spread(&reference, 50_000).copied(), axis));
            let turns: Vec<_> = turns_between(&scan_axes, &axes).collect();
            guesses.par_extend(turns.into_par_iter().flat_map(|turn| self.plane_matches(turn, &axes, &planes)));
        }
        let mut fits: Vec<_> = guesses.into_par_iter().map(|guess| self.fit(guess, GUESS_REACH_CELLS, 400)).collect();
        fits.sort_by(|a, b| a.misfit.total_cmp(&b.misfit));
        let refined = fits.par_iter().take(REFINED_GUESSES).map(|fit| self.refine(fit.reference_from_scan, 700));
        refined.min_by(|a, b| a.misfit.total_cmp(&b.misfit))
    }

    fn fit(&self, reference_from_scan: Pose, reach_cells: f64, count: usize) -> Fit {
        let reach_m = (reach_cells * self.cell_m) as f32;
        let points = spread(&self.scan, count).map(|sample| reference_from_scan.transform_point(&sample.point.into()));
        let sum_m: f32 = points.clone().map(|point| self.reference.distance_m(point.coords.cast(), reach_m)).sum();
        Fit { reference_from_scan, misfit: f64::from(sum_m / reach_m) / points.count() as f64 }
    }

    /// A point-to-plane step: a shift, and a turn about the scan's centre times its radius.
    fn step(&self, samples: &[&Sample], reference_from_scan: &Pose, reach_m: f64) -> Option<Vector6<f64>> {
        let row = |sample: &&Sample| {
            let point = reference_from_scan.transform_point(&sample.point.into()).coords;
            let gap = self.reference.within(point.cast(), reach_m as f32)?.cast() - point;
            let normal = reference_from_scan * sample.normal;
            let lever = reference_from_scan * (sample.point - self.shape.centre) / self.shape.radius_m;
            let tukey_weight = (1.0 - gap.norm_squared() / reach_m.powi(2)).powi(2);
            Some((
                tukey_weight,
                normal.dot(&gap),
                Vector6::from_iterator(normal.iter().chain(&lever.cross(&normal)).copied()),
            ))
        };
        let rows: Vec<_> = samples.par_iter().filter_map(row).collect();
        // The damping holds still what the surface leaves free, such as a plane's sliding.
        let (mut hessian, mut gradient) = (Matrix6::identity() * 1e-4 * rows.len() as f64, Vector6::zeros());
        for (weight, residual_m, jacobian) in rows {
            hessian += jacobian * jacobian.transpose() * weight;
            gradient += jacobian * (weight * residual_m);
        }
        Some(hessian.cholesky()?.solve(&gradient))
    }

    /// How much surface faces along `axis` in each cell along it.
    fn planes(&self, samples: impl Iterator<Item = Sample>, axis: Vector3<f64>) -> Vec<(i64, f64)> {
        let mut cells = BTreeMap::new();
        for sample in samples.filter(|sample| sample.normal.dot(&axis).abs() > PARALLEL_COSINE) {
            *cells.entry((sample.point.dot(&axis) / self.cell_m).round() as i64).or_insert(0.0) += 1.0;
        }
        strongest(cells, 64)
    }

    /// With the scan turned, the shifts that lay most of its planes on the reference's: three along each axis.
    fn plane_matches(&self, turn: UnitQuaternion<f64>, axes: &Axes, planes: &[Vec<(i64, f64)>; 3]) -> Vec<Pose> {
        let mut shifts = vec![Vector3::zeros()];
        for (axis, theirs) in axes.iter().zip(planes) {
            let mut votes = BTreeMap::new();
            for (own_cell, own_weight) in self.planes(spread(&self.scan, 10_000).copied(), turn.inverse() * axis) {
                theirs
                    .iter()
                    .for_each(|(cell, weight)| *votes.entry(cell - own_cell).or_insert(0.0) += weight * own_weight);
            }
            let is_peak = |cell: &i64, weight: &f64| votes.range(cell - 1..=cell + 1).all(|(_, other)| other <= weight);
            let peaks =
                votes.iter().filter(|(cell, weight)| is_peak(cell, weight)).map(|(cell, weight)| (*cell, *weight));
            let along =
                |(cell, _): (i64, f64)| shifts.iter().map(move |shift| shift + axis * (cell as f64 * self.cell_m));
            shifts = strongest(peaks, 3).into_iter().flat_map(along).collect();
        }
        shifts.into_iter().map(|shift| Pose::from_parts(shift.into(), turn)).collect()
    }
}

fn strongest(cells: impl IntoIterator<Item = (i64, f64)>, count: usize) -> Vec<(i64, f64)> {
    let mut cells: Vec<_> = cells.into_iter().collect();
    cells.sort_by(|a, b| b.1.total_cmp(&a.1));
    cells.truncate(count);
    cells
}

/// The most common normal, the most common one across it, and the third axis.
fn wall_axes(samples: &[Sample]) -> Option<Axes> {
    let most_common = |normals: &[Vector3<f64>]| {
        let parallel =
            |axis: Vector3<f64>| normals.iter().filter(move |normal| normal.dot(&axis).abs() > PARALLEL_COSINE);
        let axis = *spread(normals, 200).max_by_key(|axis| parallel(**axis).count())?;
        parallel(axis).map(|normal| normal * normal.dot(&axis)).sum::<Vector3<f64>>().try_normalize(0.0)
    };
    let mut normals: Vec<_> = spread(samples, 10_000).map(|sample| sample.normal).collect();
    let first = most_common(&normals)?;
    normals.retain(|normal| normal.dot(&first).abs() < 0.2);
    let third = first.cross(&most_common(&normals)?).normalize();
    Some([first, third.cross(&first), third])
}

/// The 24 rotations that lay one set of axes along another, in any order and sense.
fn turns_between(from: &Axes, to: &Axes) -> impl Iterator<Item = UnitQuaternion<f64>> {
    let directions = [to[0], to[1], to[2], -to[0], -to[1], -to[2]];
    let pairs = directions.into_iter().flat_map(move |x| directions.map(|y| (x, y)));
    pairs.filter(|(x, y)| x.dot(y).abs() < 0.5).map(|(x, y)| {
        let matrix = Matrix3::from_columns(&[x, y, x.cross(&y)]) * Matrix3::from_columns(from).transpose();
        UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix))
    })
}
