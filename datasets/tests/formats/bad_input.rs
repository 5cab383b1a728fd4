//! Bad images, stamps and headers give a clear error or a counted skip.

use crate::support::*;
use depthloom_datasets::{Error, atomic, median_depth_m, mesh, trajectory};
use png::{BitDepth, ColorType};

#[test]
fn images_that_are_not_depth_are_refused() {
    let cases = [
        (png(SMALL, ColorType::Grayscale, BitDepth::Eight, &[9]), "8-bit"),
        (rgb_png(SMALL, 9), "a colour image"),
        (include_bytes!("blue.jpg").to_vec(), "a JPEG"),
        (Vec::new(), "corrupt"),
    ];
    for (image, cause) in cases {
        let folder = Folder::new();
        folder.put("0.png", image);
        assert_fails(folder.open(""), &["0.png", cause]);
    }
    let folder = Folder::new();
    assert_fails(folder.open(""), &["holds no depth images"]);
    assert_fails(folder.open("absent"), &["absent"]);
    assert_fails(depthloom_datasets::open(folder.put("notes.txt", "hello"), &stated(1.0)), &["not a source of frames"]);
}

#[test]
fn a_bad_frame_fails_alone_even_if_it_is_the_first() {
    let whole = depth_png(SMALL, 5000);
    let mut flipped = whole.clone();
    flipped[whole.len() - 22] ^= 1;
    let jpeg = include_bytes!("blue.jpg");
    let cases = [
        ("depth/0.png", depth_png([8, 5], 5000), "is 8x5, but the source is 7x5"),
        ("depth/0.png", whole[..whole.len() - 30].to_vec(), "cut short"),
        ("depth/0.png", flipped, "corrupt"),
        ("rgb/0.png", rgb_png([3, 3], 1), "is 3x3"),
        ("rgb/0.png", jpeg[..100].to_vec(), "cut short"),
    ];
    for (name, image, cause) in cases {
        let folder = Folder::tum(SMALL);
        folder.put(name, image);
        let recording = recording(&folder.open_with_intrinsics("").unwrap());
        assert!(matches!(recording.read(0, true), Err(Error::File { .. })));
        assert_fails(recording.read(0, true), &[name, cause]);
        assert!(recording.read(1, true).is_ok());
    }
}

#[test]
fn a_sequence_whose_colour_is_all_damaged_plays_without_it() {
    let folder = Folder::tum(SMALL);
    (0..3).for_each(|n| drop(folder.put(&format!("rgb/{n}.png"), "not an image")));
    let source = folder.open_with_intrinsics("").unwrap();
    assert_eq!((source.calibration.colour, digest(&source)[0]), (None, (1.0, 5000, None)));
    assert_warns(&source.warnings, "rgb/0.png");
}

#[test]
fn empty_depth_opens_and_has_no_median() {
    let folder = Folder::tum(SMALL);
    for (n, missing) in [0, u16::MAX, 0].into_iter().enumerate() {
        folder.put(&format!("depth/{n}.png"), depth_png(SMALL, missing));
    }
    let source = folder.open_with_intrinsics("").unwrap();
    assert!(frames(&source).iter().all(|frame| median_depth_m(frame, &source.calibration).is_none()));
}

#[test]
fn absent_unsorted_and_repeated_entries_are_counted() {
    let folder = Folder::tum(SMALL);
    folder.put("depth.txt", "1.2 depth/2.png\n1.0 depth/0.png\n1.0 depth/1.png\n1.3 depth/3.png\n1.4 depth/4.png\n");
    std::fs::remove_file(folder.path("rgb/2.png")).unwrap();
    let source = folder.open_with_intrinsics("").unwrap();
    assert_eq!(digest(&source), [(1.0, 5000, Some(10)), (1.2, 5002, None)]);
    for part in ["skipped 2 depth and 1 colour images", "not in time order", "skipped 1 of 3 depth images"] {
        assert_warns(&source.warnings, part);
    }
    folder.put("depth.txt", "1.0 elsewhere/0.png\n");
    assert_fails(folder.open(""), &["depth.txt", "elsewhere/0.png"]);
}

#[test]
fn intrinsics_for_another_size_are_noticed() {
    let folder = Folder::tum(SMALL);
    folder.put("camera-intrinsics.txt", "525 0 319.5\n0 525 239.5\n0 0 1");
    assert_fails(folder.open(""), &["319.5,239.5", "outside the 7x5"]);
    folder.put("camera-intrinsics.txt", "5 0 1.25\n0 5 0.75\n0 0 1");
    assert_warns(&folder.open("").unwrap().warnings, "far from the middle");
}

#[test]
fn invalid_poses_are_counted() {
    let folder = Folder::new();
    let text = "2.0 0 0 0 0 0 0 1\n1.0 0 0 0 0 0 0 1\n1.0 9 0 0 0 0 0 1\n3.0 NaN 0 0 0 0 0 1\n4.0 0 0 0 0 0 0 0\n\
                inf 0 0 0 0 0 0 1\n5.0 1e300 0 0 0 0 0 1\n";
    let read = trajectory::read(&folder.put("poses.txt", text)).unwrap();
    assert!(
        read.poses.iter().map(|pose| (pose.time_s, pose.world_from_camera.translation.x)).eq([(1.0, 0.0), (2.0, 0.0)])
    );
    assert_warns(&read.warnings, "skipped 4 of 7 poses");
    assert_warns(&read.warnings, "repeating a stamp");
    assert_fails(trajectory::read(&folder.put("poses.txt", "1.0 nan 0 0 0 0 0 1")), &["none of its poses"]);
}

#[test]
fn headers_that_claim_too_much_are_refused() {
    let folder = Folder::new();
    let mut image = depth_png(SMALL, 1);
    image[16..24].copy_from_slice([60_000u32.to_be_bytes(); 2].as_flattened());
    let checksum = crc32fast::hash(&image[12..29]);
    image[29..33].copy_from_slice(&checksum.to_be_bytes());
    folder.put("huge/0.png", image);
    assert_fails(folder.open("huge"), &["60000x60000", "4096"]);
    folder.put("huge.raw", [0xff; 64]);
    assert_fails(folder.open("huge.raw"), &["4294967295x4294967295", "4096"]);

    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n";
    assert_fails(mesh::read(&folder.put("huge.ply", header)), &["claims 4000000000"]);
    assert_fails(
        mesh::read(&folder.put("huge.stl", [[0; 80].as_slice(), &[0xff; 54]].concat())),
        &["claims 4294967295"],
    );
    std::fs::File::create(folder.path("huge.txt")).unwrap().set_len(65 << 20).unwrap();
    assert_fails(trajectory::read(&folder.path("huge.txt")), &["the limit is 64 MB"]);
    assert_fails(trajectory::read(&folder.put("long.txt", "1\n".repeat(1_000_001))), &["1000000 lines"]);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_whole() {
    let folder = Folder::new();
    let path = folder.put("result.txt", "earlier");
    let fill_disk =
        |out: &mut dyn std::io::Write| out.write_all(&[0; 1 << 17]).and(Err(std::io::ErrorKind::StorageFull.into()));
    assert_fails(atomic::write(&path, fill_disk), &["result.txt"]);
    assert_eq!(
        (std::fs::read(&path).unwrap(), names_in(&folder.path(""))),
        (b"earlier".into(), vec!["result.txt".into()])
    );
    atomic::write_bytes(&path, b"later").unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"later");
    assert_fails(atomic::prepare_folder(&path.join("below")), &["below"]);
}
