//! Accuracy and completeness of meshes.

use crate::support::*;
use approx::assert_abs_diff_eq;
use depthloom_datasets::{
    TrueSurface,
    mesh::{self, Bounds, Cleaning},
    metrics::{score_against_reference, score_against_surface},
};
use depthloom_pipeline::{Mesh, Pose};

/// The plane z = 0, seen from x = 0 to 2 m along y = 0.5 m.
struct Plane;

impl TrueSurface for Plane {
    fn distance_m(&self, point_m: [f32; 3]) -> f32 {
        point_m[2].abs()
    }

    fn seen_points_m(&self, _: &[usize]) -> Vec<[f32; 3]> {
        (0..2000).map(|n| [(n as f32 + 0.5) / 1000.0, 0.5, 0.0]).collect()
    }
}

fn furnished_room(cells: u32) -> Mesh {
    let mut room = Mesh::default();
    add_box(&mut room, [0.0; 3], [4.0, 2.5, 5.0], 4 * cells);
    add_box(&mut room, [0.3, 0.1, 0.5], [1.0, 0.8, 1.8], cells);
    add_box(&mut room, [2.2, 0.1, 0.2], [1.3, 1.7, 0.6], cells);
    room
}

#[test]
fn distances_to_an_exact_surface() {
    let mut mesh = Mesh::default();
    add_grid(&mut mesh, [0.0, 0.0, 1.006], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], 7);
    let score = score_against_surface(&mesh, &Plane, &[0], &Pose::translation(0.0, 0.0, -1.0)).unwrap();
    assert_abs_diff_eq!(score.accuracy_m.mean, 0.006, epsilon = 1e-6);
    // 6 mm above the plane, the mesh's edge is within 1 cm of a further 8 mm.
    assert_abs_diff_eq!(score.completeness, 1.008 / 2.0, epsilon = 1e-9);
    assert!(score_against_surface(&Mesh::default(), &Plane, &[0], &Pose::identity()).is_none());
}

#[test]
fn a_partial_scan_in_any_frame_finds_its_place() {
    let (reference, mut part) = (furnished_room(1), furnished_room(10));
    let crop_m = Some(Bounds { min: [-1.0; 3], max: [5.0, 2.0, 3.01] });
    mesh::clean(&mut part, &Cleaning { min_piece_m2: 0.0, crop_m });
    let scan_from_reference = pose([7.0, -3.0, 1.0], [1.0, 2.0, 0.4]);
    let mut scan = moved(&part, &scan_from_reference);
    let score = score_against_reference(&scan, &reference, None).unwrap();
    assert!(score.surface.accuracy_m.max < 1e-4 && !score.mirrored, "{score:?}");
    assert_abs_diff_eq!(
        (score.reference_from_mesh * scan_from_reference).to_matrix(),
        Pose::identity().to_matrix(),
        epsilon = 1e-3
    );
    // Of 101.1 m², the floor's 12, the walls' 20 and the furniture's 16.1.
    assert_abs_diff_eq!(score.surface.completeness, 48.1 / 101.1, epsilon = 0.01);

    scan.positions_m.iter_mut().for_each(|position| position[2] *= -1.0);
    let score = score_against_reference(&scan, &reference, None).unwrap();
    assert!(score.surface.accuracy_m.max < 1e-4 && score.mirrored, "{score:?}");
}

#[test]
fn a_point_cloud_serves_as_reference() {
    let room = furnished_room(20);
    let cloud = Mesh { positions_m: room.positions_m.clone(), ..Mesh::default() };
    let score =
        score_against_reference(&moved(&room, &pose([0.05, 0.0, -0.04], [0.0, 0.03, 0.0])), &cloud, None).unwrap();
    assert!(score.surface.accuracy_m.mean < 1e-3 && score.surface.completeness == 1.0, "{score:?}");
}

#[test]
fn what_the_reference_lacks_does_not_drag_the_scan_away() {
    let (room, mut corner) = (furnished_room(10), furnished_room(10));
    mesh::clean(
        &mut corner,
        &Cleaning { min_piece_m2: 0.0, crop_m: Some(Bounds { min: [-1.0; 3], max: [2.11, 2.0, 2.6] }) },
    );
    for scan_from_reference in
        [Pose::identity(), pose([0.1, 0.0, -0.1], [0.0, 0.02, 0.0]), pose([7.0, -3.0, 1.0], [1.0, 2.0, 0.4])]
    {
        let score = score_against_reference(&moved(&room, &scan_from_reference), &corner, None).unwrap();
        let left_over = (score.reference_from_mesh * scan_from_reference).to_matrix();
        assert_abs_diff_eq!(left_over, Pose::identity().to_matrix(), epsilon = 2e-3);
        assert_eq!(score.surface.completeness, 1.0);
    }
}
