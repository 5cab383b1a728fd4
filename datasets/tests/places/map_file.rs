//! The map file: what it keeps, and what it refuses.

use crate::scan::{GPU, Scene, coarse};
use depthloom_datasets::map_file;
use depthloom_pipeline::places::SavedMap;
use depthloom_pipeline::{Pipeline, Preset, Status};
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};
use std::time::{Duration, Instant};
use std::{fs, path::Path};

/// Written by `depthloom replay demo:room@96x72 --frames 0..45 --set voxel_size_m=0.04 --save-map FILE`.
const VERSION_1: &[u8] = include_bytes!("version_1.dlmap");
const KEYFRAME_RECORDS: usize = 1;
const LINK_RECORDS: usize = 2;

fn read(bytes: &[u8]) -> Result<SavedMap, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    map_file::read(file.path()).map_err(|error| error.to_string())
}

/// The fixture with its sections edited and their checksums made right again, as `docs/maps.md` lays them out.
fn edited(edit: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
    let (header, mut rest) = VERSION_1.split_at(12);
    let mut sections = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let (section, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        sections.push(section.to_vec());
        rest = &after[4..];
    }
    edit(&mut sections);
    let framed = sections
        .iter()
        .map(|bytes| [&(bytes.len() as u32).to_le_bytes(), &bytes[..], &crc32fast::hash(bytes).to_le_bytes()].concat());
    header.iter().copied().chain(framed.flatten()).collect()
}

fn patched(section: usize, offset: usize, bytes: &[u8]) -> Vec<u8> {
    edited(|sections| sections[section][offset..][..bytes.len()].copy_from_slice(bytes))
}

#[test]
fn a_saved_and_reloaded_map_is_the_same_and_gives_the_same_mesh() {
    for preset in Preset::ALL {
        let mut scene = Scene::open("room@161x121");
        let mut pipeline = scene.pipeline(&coarse(preset).for_saved_maps());
        scene.show(&mut pipeline, (0..48).step_by(3));
        pipeline.finish(&mut |_| {}).unwrap();
        let (saved, mesh) = (pipeline.snapshot().unwrap(), pipeline.mesh(&mut |_| {}).unwrap());
        assert!(saved.keyframes.len() > 1 && mesh.triangles.len() > 10_000);

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("room");
        map_file::write(&path, &saved).unwrap();
        let reloaded = map_file::read(&path).unwrap();
        assert!(map_file::is_map(&path) && reloaded == saved);
        assert!(reloaded.mesh(&GPU, &mut |_| {}).unwrap() == mesh);
        assert!(reloaded.open(&GPU).unwrap().mesh(&mut |_| {}).unwrap() == mesh);
    }
}

#[test]
fn a_version_1_file_can_be_meshed_and_continued() {
    let (saved, mut scene) = (read(VERSION_1).unwrap(), Scene::open("room@96x72"));
    assert_eq!((saved.keyframes.len(), saved.settings.voxel_size_m), (2, 0.04));
    let mesh = saved.mesh(&GPU, &mut |_| {}).unwrap();
    let errors_m = mesh.positions_m.iter().map(|at| scene.surface.distance_m(*at));
    assert!(mesh.colours.len() > 2000 && errors_m.sum::<f32>() / (mesh.colours.len() as f32) < 0.01);

    let mut pipeline = Pipeline::resume(&GPU, &scene.calibration, &saved.settings, &saved).unwrap();
    scene.show(&mut pipeline, 15..18);
    pipeline.wait().unwrap();
    assert_eq!(pipeline.take_reports()[2].status, Status::Good);
    assert!(scene.worst_error_m(&pipeline.trajectory()) < 0.02);
}

#[test]
fn a_refused_map_leaves_the_earlier_file_whole() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, VERSION_1).unwrap();
    let empty = SavedMap { keyframes: Vec::new(), ..read(VERSION_1).unwrap() };
    assert!(map_file::write(file.path(), &empty).unwrap_err().to_string().contains("no keyframes"));
    assert!(fs::read(&file).unwrap() == VERSION_1);
    assert!(!map_file::is_map(Path::new(".")));
}

#[test]
fn each_kind_of_bad_file_is_named() {
    let huge_keyframes = |sections: &mut Vec<Vec<u8>>| {
        let records = &mut sections[KEYFRAME_RECORDS];
        records[104..112].copy_from_slice(bytemuck::cast_slice(&[4096u32; 2]));
        *records = records.repeat(200);
    };
    let cases = [
        (Vec::new(), "not a depthloom map"),
        (b"ply\nformat ascii 1.0\n".to_vec(), "not a depthloom map"),
        ([&VERSION_1[..8], &[2, 0, 0, 0], &VERSION_1[12..]].concat(), "format version 2"),
        ([&VERSION_1[..12], &[255; 4]].concat(), "over the limit"),
        (VERSION_1[..VERSION_1.len() - 1].to_vec(), "cut short"),
        ([VERSION_1, b"\n"].concat(), "after its last keyframe"),
        (edited(|sections| sections[0] = b"voxel_size_m = 0".to_vec()), "voxel_size_m"),
        (edited(|sections| sections[KEYFRAME_RECORDS].push(0)), "inside a record"),
        (edited(|sections| sections[KEYFRAME_RECORDS] = sections[KEYFRAME_RECORDS].repeat(9000)), "18000 keyframes"),
        (edited(huge_keyframes), "pixels; the limit"),
        (patched(KEYFRAME_RECORDS, 104, &70_000u32.to_le_bytes()), "70000x"),
        (patched(KEYFRAME_RECORDS, 104, &64u32.to_le_bytes()), "does not suit"),
        (patched(KEYFRAME_RECORDS, 8, &f64::NAN.to_le_bytes()), "impossible keyframe pose"),
        (patched(LINK_RECORDS, 4, &2u32.to_le_bytes()), "links keyframes that it lacks"),
        (patched(LINK_RECORDS, 8, &[3]), "unknown kind"),
    ];
    for (bytes, cause) in cases {
        let message = read(&bytes).err().unwrap_or_default();
        assert!(message.contains(cause), "`{message}` does not say `{cause}`");
    }
    assert!(read(&edited(|sections| sections[0].extend(b"retired_setting = 1\n"))).is_ok());
}

#[test]
fn any_changed_byte_is_noticed() {
    for at in (0..40).chain((40..VERSION_1.len()).step_by(211)) {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert!(read(&bytes).is_err(), "at {at}");
    }
}

/// `DEPTHLOOM_FUZZ_SECONDS` makes it go on for that long.
#[test]
fn mutations_behind_right_checksums_give_an_error_or_a_map_that_can_be_written_again() {
    let seconds = std::env::var("DEPTHLOOM_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let edits = vec((any::<Index>(), any::<Index>(), vec(any::<u8>(), 1..9), any::<bool>()), 1..4);
    let copy = tempfile::NamedTempFile::new().unwrap();
    for seed in (0..).take_while(|seed| *seed == 0 || Instant::now() < deadline) {
        let config = Config { failure_persistence: None, rng_seed: RngSeed::Fixed(seed), ..Config::with_cases(200) };
        let outcome = TestRunner::new(config).run(&edits, |edits| {
            let bytes = edited(|sections| {
                for (section, at, piece, replaces) in edits {
                    let section = section.get_mut(sections);
                    let start = at.index(section.len());
                    section.splice(start..section.len().min(start + piece.len() * usize::from(replaces)), piece);
                }
            });
            if let Ok(map) = read(&bytes) {
                map_file::write(copy.path(), &map).unwrap();
            }
            Ok(())
        });
        outcome.unwrap();
    }
}
