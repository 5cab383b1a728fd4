//! Accuracy and completeness of a mesh.

use super::{
    Statistics,
    nearest::Nearest,
    register::{Fit, NEGLIGIBLE_MISFIT, Registration},
    samples::even_points,
};
use crate::TrueSurface;
use depthloom_pipeline::{Mesh, Pose};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

/// True surface counts as reconstructed if the mesh comes this close.
pub const COMPLETE_WITHIN_M: f32 = 0.01;
const SAMPLES: usize = 200_000;
/// How much of the misfit another alignment may leave to be preferred, so that symmetry alone never wins.
const CLEARLY_BETTER: f64 = 0.7;

/// How close a mesh is to the truth.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct SurfaceScore {
    /// The distances from its vertices to the true surface.
    pub accuracy_m: Statistics,
    /// The share of the true surface within [`COMPLETE_WITHIN_M`] of it.
    pub completeness: f64,
}

/// A score against a reference, and the alignment that it was taken at.
#[derive(Debug, Clone, Copy)]
pub struct ReferenceScore {
    /// The score.
    pub surface: SurfaceScore,
    /// The rigid alignment, applied after the mirroring if there is one.
    pub reference_from_mesh: Pose,
    /// Whether the mesh's y was reversed, since the reference has the other handedness.
    pub mirrored: bool,
}

/// Scores a mesh against an exact surface, as far as `frames` saw it. `None` if either is empty.
pub fn score_against_surface(
    mesh: &Mesh,
    surface: &dyn TrueSurface,
    frames: &[usize],
    truth_from_mesh: &Pose,
) -> Option<SurfaceScore> {
    let seen: Vec<_> = surface.seen_points_m(frames).into_iter().map(Vector3::from).collect();
    score(mesh, &seen, |point| surface.distance_m(point.into()), truth_from_mesh, false)
}

/// Aligns a mesh with a reference mesh or point cloud, and scores it. `None` if either is empty.
///
/// It starts from `guess`, or else from where both stand, and also searches for a clearly better alignment.
pub fn score_against_reference(mesh: &Mesh, reference: &Mesh, guess: Option<Pose>) -> Option<ReferenceScore> {
    mesh.positions_m.first().and(reference.positions_m.first())?;
    let (nearest, reference_points) = rayon::join(|| Nearest::new(reference), || even_points(reference, SAMPLES));
    let (scan_points, wide_reference) = (even_points(mesh, SAMPLES), widened(&reference_points, false));
    let registrations = [false, true].map(|mirrored| Registration::new(&widened(&scan_points, mirrored), &nearest));

    let (mut best, mut mirrored) = (registrations[0].refine(guess.unwrap_or_default(), 4000), false);
    for (registration, is_mirrored) in registrations.iter().zip([false, true]) {
        let is_better = |fit: &Fit| fit.beats(&best, CLEARLY_BETTER);
        if best.misfit > NEGLIGIBLE_MISFIT
            && let Some(fit) = registration.search(&wide_reference).filter(is_better)
        {
            (best, mirrored) = (fit, is_mirrored);
        }
    }
    let reference_from_mesh = registrations[usize::from(mirrored)].polish(best.reference_from_scan);
    let distance_m = |point| nearest.distance_m(point, 1e9);
    let surface = score(mesh, &reference_points, distance_m, &reference_from_mesh, mirrored)?;
    Some(ReferenceScore { surface, reference_from_mesh, mirrored })
}

fn score(
    mesh: &Mesh,
    true_points: &[Vector3<f32>],
    true_distance_m: impl Fn(Vector3<f32>) -> f32 + Sync,
    truth_from_mesh: &Pose,
    mirrored: bool,
) -> Option<SurfaceScore> {
    true_points.first()?;
    let error_m = |&position: &[f32; 3]| {
        let point = truth_from_mesh * Point3::from(mirror(Vector3::from(position).cast(), mirrored));
        f64::from(true_distance_m(point.coords.cast()))
    };
    let accuracy_m = Statistics::of(mesh.positions_m.par_iter().map(error_m).collect())?;
    let nearest = Nearest::new(mesh);
    let is_covered = |point: &&Vector3<f32>| {
        let point = truth_from_mesh.inverse_transform_point(&point.cast().into());
        nearest.within(mirror(point.coords, mirrored).cast(), COMPLETE_WITHIN_M).is_some()
    };
    let completeness = true_points.par_iter().filter(is_covered).count() as f64 / true_points.len() as f64;
    Some(SurfaceScore { accuracy_m, completeness })
}

fn widened(points: &[Vector3<f32>], mirrored: bool) -> Vec<Vector3<f64>> {
    points.iter().map(|point| mirror(point.cast(), mirrored)).collect()
}

fn mirror(point: Vector3<f64>, mirrored: bool) -> Vector3<f64> {
    Vector3::new(point.x, if mirrored { -point.y } else { point.y }, point.z)
}
