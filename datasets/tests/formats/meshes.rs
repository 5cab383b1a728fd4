//! Mesh files, cleaning and finding the floor.

use crate::support::*;
use approx::assert_abs_diff_eq;
use depthloom_datasets::mesh::{self, Bounds, Cleaning};
use depthloom_pipeline::{Mesh, Pose};
use nalgebra::Vector3;

fn corners(mesh: &Mesh) -> Vec<[f32; 3]> {
    mesh.triangles.as_flattened().iter().map(|&index| mesh.positions_m[index as usize]).collect()
}

#[test]
fn written_meshes_read_back() {
    let (folder, mut room) = (Folder::new(), Mesh::default());
    add_box(&mut room, [-1.0, -1.1, 0.3], [2.0, 3.0, 4.0], 90);
    let round_trip =
        |name| mesh::write(&folder.path(name), &room, &Pose::identity()).and_then(|()| mesh::read(&folder.path(name)));
    assert!(round_trip("room.PLY").unwrap() == room);
    assert!(corners(&round_trip("room.obj").unwrap()) == corners(&room));
    assert!(corners(&round_trip("room.stl").unwrap()) == corners(&room));
    assert_fails(round_trip("room.fbx"), &["room.fbx", ".glb"]);
    mesh::write_points(&folder.path("cloud.ply"), &room).unwrap();
    assert!(mesh::read(&folder.path("cloud.ply")).unwrap() == Mesh { triangles: Vec::new(), ..room });
}

#[test]
fn other_programs_meshes_are_read() {
    let folder = Folder::new();
    let square = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, -2.0]];
    let header = |encoding| {
        format!(
            "ply\r\nformat {encoding} 1.0\r\ncomment made elsewhere\r\nelement vertex 4\r\nproperty double x\r\n\
             property double y\r\nproperty short z\r\nelement face 1\r\nproperty list uchar uint vertex_index\r\nend_header\r\n"
        )
    };
    let vertex = |[x, y, z]: [f32; 3]| {
        [&f64::from(x).to_be_bytes()[..], &f64::from(y).to_be_bytes(), &(z as i16).to_be_bytes()].concat()
    };
    let big_endian = [
        header("binary_big_endian").into(),
        square.map(vertex).concat(),
        vec![4],
        [0, 1, 2, 3].map(u32::to_be_bytes).concat(),
    ];
    let files = [
        folder.put("big.ply", big_endian.concat()),
        folder.put("text.ply", header("ascii") + "0 0 0\r\n1 0 0\r\n1 1 0\r\n0 1 -2\r\n4 0 1 2 3\r\n"),
        folder.put("quad.obj", "\u{feff}v 0 0 0\nv 1 0 0\nvt 0 0\nv 1 1 0 # corner\nv 0 1 -2\nf 1/1 2/1 -2 -1\n"),
        folder.put(
            "text.stl",
            "solid\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nvertex 0 0 0\nvertex 1 1 0\nvertex 0 1 -2\nendsolid",
        ),
    ];
    for file in files {
        assert_eq!(corners(&mesh::read(&file).unwrap()), [0, 1, 2, 0, 2, 3].map(|index| square[index]), "{file:?}");
    }
    assert_eq!(mesh::read(&folder.put("holes.obj", "v nan 0 0\nv 1 2 3")).unwrap().positions_m, [[1.0, 2.0, 3.0]]);
    assert_fails(mesh::read(&folder.put("bad.obj", "v 0 0 0\nf 1 2 3")), &["vertex 1", "there are 1"]);
    assert_fails(mesh::read(&folder.put("bad.obj", "v 0 0 0\nv 1 2")), &["line 2", "x, y and z"]);
    assert_fails(
        mesh::read(&folder.put("bad.ply", header("ascii") + "0 0 0 1 0 0 1 1 0")),
        &["`vertex` 3", "cut short"],
    );
}

#[test]
fn small_pieces_and_what_is_outside_the_crop_go() {
    let (mut wall, mut scan) = (Mesh::default(), Mesh::default());
    add_grid(&mut scan, [5.0; 3], [0.09, 0.0, 0.0], [0.0, 0.09, 0.0], 30);
    let mut speck = scan.clone();
    for mesh in [&mut wall, &mut scan] {
        add_grid(mesh, [0.0; 3], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0], 200);
        add_grid(mesh, [3.0; 3], [0.11, 0.0, 0.0], [0.0, 0.11, 0.0], 1);
    }
    assert_eq!(mesh::clean(&mut scan, &Cleaning { min_piece_m2: 0.0, crop_m: None }), 0);
    assert_eq!(mesh::clean(&mut scan, &Cleaning::default()), 1800);
    assert!(scan == wall);
    assert_eq!(mesh::clean(&mut speck, &Cleaning::default()), 0, "the largest piece stays");

    let crop = Bounds { min: [0.5, 0.0, 0.0], max: [1.0, 2.0, 0.0] };
    mesh::clean(&mut scan, &Cleaning { crop_m: Some(crop), ..Default::default() });
    assert_eq!(
        (Bounds::of(&scan.positions_m), scan.triangles.len(), scan.colours[0]),
        (Some(crop), 20_000, [50, 0, 200])
    );
}

#[test]
fn glb_stands_on_the_floor_however_the_camera_was_held() {
    let (folder, mut room) = (Folder::new(), Mesh::default());
    add_box(&mut room, [-2.0, -1.0, -1.0], [4.0, 2.5, 5.0], 10);
    for tilt in [[0.0; 3], [0.9, 0.0, 0.0], [-0.3, 0.0, 0.3], [0.5, 0.6, 0.1]] {
        let world_from_room = pose([0.0; 3], tilt);
        let scan = moved(&room, &world_from_room);
        assert_abs_diff_eq!(
            mesh::up_direction(&scan, &Pose::identity()),
            world_from_room * -Vector3::y(),
            epsilon = 1e-4
        );

        mesh::write(&folder.path("room.glb"), &scan, &Pose::identity()).unwrap();
        let bytes = std::fs::read(folder.path("room.glb")).unwrap();
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
        let document: serde_json::Value = serde_json::from_slice(&bytes[20..20 + word(12)]).unwrap();
        assert_eq!(
            (word(8), &document["buffers"][0]["byteLength"]),
            (bytes.len(), &(bytes.len() - 28 - word(12)).into())
        );
        let heights = ["min", "max"].map(|end| document["accessors"][1][end][1].as_f64().unwrap());
        assert_abs_diff_eq!(heights[..], [-1.5, 1.0][..], epsilon = 1e-3);
    }
    let mut wall = Mesh::default();
    add_grid(&mut wall, [0.0, 0.0, 2.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0], 4);
    let camera = pose([0.0; 3], [0.0, 0.0, 0.4]);
    assert_abs_diff_eq!(mesh::up_direction(&wall, &camera), camera * -Vector3::y());
}
