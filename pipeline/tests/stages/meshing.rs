//! Marching cubes.

use super::rig::*;
use crate::{Mesh, Pose, Preset};
use std::collections::HashSet;

fn mesh_of(rig: &Rig) -> Mesh {
    rig.odometry.map().mesh(&GPU, &mut |_| {}).unwrap()
}

/// The edges that have a triangle on one side only. No edge may run the same way twice.
fn open_edges(mesh: &Mesh) -> Vec<(u32, u32)> {
    let mut edges = HashSet::new();
    for [a, b, c] in &mesh.triangles {
        assert!([(*a, *b), (*b, *c), (*c, *a)].into_iter().all(|edge| edges.insert(edge)), "an edge is doubled");
    }
    edges.iter().copied().filter(|(a, b)| !edges.contains(&(*b, *a))).collect()
}

fn position(mesh: &Mesh, index: u32) -> Vector {
    Vector::from(mesh.positions_m[index as usize].map(f64::from))
}

fn around_the_ball(direction: Vector) -> Pose {
    let eye = BALL_CENTRE + direction.normalize() * 0.8;
    Pose::face_towards(&eye.into(), &BALL_CENTRE.into(), &Vector::new(0.1, 1.0, 0.2))
}

#[test]
fn a_ball_seen_from_all_sides_is_closed_outward_and_round() {
    let mut rig = Rig::plain(&Preset::Fast.settings());
    for (index, side) in (0..27).filter(|side| *side != 13).enumerate() {
        let pose = around_the_ball(Vector::from([side % 3, side / 3 % 3, side / 9].map(|step| f64::from(step - 1))));
        rig.fuse(&frame(&LENS, index * 30, &pose, hit_ball), pose);
    }
    let mesh = mesh_of(&rig);
    assert_eq!(open_edges(&mesh), []);
    assert_eq!(mesh.positions_m.len() - mesh.triangles.len() / 2, 2, "the Euler characteristic of a sphere");
    for (index, normal) in (0..).zip(&mesh.normals) {
        let outward = position(&mesh, index) - BALL_CENTRE;
        assert!((outward.norm() - BALL_RADIUS_M).abs() < 2e-3);
        assert!(outward.normalize().dot(&Vector::from(normal.map(f64::from))) > 0.99);
    }
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|index| position(&mesh, index));
        assert!((b - a).cross(&(c - a)).dot(&(a - BALL_CENTRE)) > 0.0);
    }
}

#[test]
fn nothing_is_meshed_where_nothing_was_seen() {
    let mut rig = Rig::plain(&Preset::Fast.settings());
    assert_eq!(mesh_of(&rig), Mesh::default());
    let pose = around_the_ball(-Vector::z());
    rig.fuse(&frame(&LENS, 0, &pose, hit_ball), pose);
    let mesh = mesh_of(&rig);
    assert!(mesh.triangles.len() > 2000);
    assert!(mesh.positions_m.iter().all(|[_, _, z]| f64::from(*z) < BALL_CENTRE.z - 0.05));
}

#[test]
fn a_random_field_has_no_cracks_between_cells_bricks_or_chunks() {
    let mut rig = Rig::plain(&Preset::Fast.settings());
    rig.fuse(&frame(&LENS, 0, &Pose::identity(), hit_corner), Pose::identity());
    let atlas = rig.odometry.bindings().texture_named("distances");
    let size = wgpu::Extent3d { depth_or_array_layers: 8, ..atlas.texture().size() };
    let weight_one = 0x3c00 << 16;
    let texels: Vec<u32> = (0..512 * 256 * 8)
        .map(|index| weight_one | u32::from(((scramble(index) % 2001) as i16 - 1000) as u16))
        .collect();
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(512 * 4), rows_per_image: Some(256) };
    GPU.queue.write_texture(atlas.texture().as_image_copy(), bytemuck::cast_slice(&texels), layout, size);

    let mesh = mesh_of(&rig);
    assert!(mesh.triangles.len() > 1 << 19, "{} triangles fit in one chunk", mesh.triangles.len());
    let voxels = rig.voxels();
    for (start, end) in open_edges(&mesh) {
        let middle = (position(&mesh, start) + position(&mesh, end)) / 0.02;
        let corner =
            |index: i32| [0, 1, 2].map(|axis| middle[axis].round() as i32 + index / 3i32.pow(axis as u32) % 3 - 1);
        assert!((0..27).any(|index| !voxels.contains_key(&corner(index))), "a crack at {middle}");
    }
}
