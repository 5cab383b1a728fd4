//! Which way is up in a scan.

use super::spread;
use depthloom_pipeline::{Mesh, Pose};
use nalgebra::{Rotation3, Vector3};

const SAMPLES: usize = 20_000;
const CANDIDATES: usize = 200;
/// People tilt a camera down more often than up, so the floor is sought around this direction in the camera's frame.
const LIKELY_UP: Vector3<f32> = Vector3::new(0.0, -0.94, -0.34);
const SEARCH_DEG: f32 = 50.0;
const PARALLEL_DEG: f32 = 10.0;
/// The share of the surface that level planes must make up to be believed.
const MIN_FLOOR_SHARE: f32 = 0.03;

/// The normal of the floor and of what is level with it; if there is none, the first camera's up.
pub fn up_direction(mesh: &Mesh, world_from_first_camera: &Pose) -> Vector3<f64> {
    let world_from_camera = world_from_first_camera.rotation;
    let floor = floor_normal(&mesh.normals, world_from_camera.cast() * LIKELY_UP);
    floor.map_or(world_from_camera * -Vector3::y(), |normal| normal.cast::<f64>().normalize())
}

/// Into glTF's frame: y is up, and the first camera looks along −z.
pub(super) fn upright_from_world(mesh: &Mesh, world_from_first_camera: &Pose) -> Rotation3<f32> {
    let up = up_direction(mesh, world_from_first_camera);
    let right = world_from_first_camera.rotation * Vector3::x();
    let back = right.cross(&up).normalize();
    Rotation3::from_basis_unchecked(&[up.cross(&back), up, back]).inverse().cast()
}

fn floor_normal(normals: &[[f32; 3]], likely_up: Vector3<f32>) -> Option<Vector3<f32>> {
    let sampled: Vec<Vector3<f32>> = spread(normals, SAMPLES).map(|&normal| normal.into()).collect();
    let upward: Vec<_> = within(&sampled, likely_up, SEARCH_DEG).collect();
    let support = |axis: Vector3<f32>| within(&upward, axis, PARALLEL_DEG).count() as f32;
    let scored = spread(&upward, CANDIDATES).map(|&axis| (axis, support(axis) * axis.dot(&likely_up)));
    let (mut up, _) = scored.max_by(|a, b| a.1.total_cmp(&b.1))?;
    for _ in 0..8 {
        up = within(&sampled, up, PARALLEL_DEG).sum::<Vector3<f32>>().try_normalize(0.0)?;
    }
    (support(up) >= MIN_FLOOR_SHARE * sampled.len() as f32).then_some(up)
}

fn within(normals: &[Vector3<f32>], axis: Vector3<f32>, angle_deg: f32) -> impl Iterator<Item = Vector3<f32>> {
    let least_cosine = angle_deg.to_radians().cos();
    normals.iter().copied().filter(move |normal| normal.dot(&axis) > least_cosine)
}
