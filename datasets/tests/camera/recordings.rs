//! `samples/` was written by librealsense 2.56.5 (.bag) and 2.59.2 (.db3), with `../realsense_sdk/sdk.py samples`.
//! `zstd.db3` is `packed.db3` as 2.58.4 writes it, compressing whole messages.

use crate::recording;
use depthloom_datasets::{Result, Source, realsense};
use depthloom_pipeline::{Frame, Lens, PixelFormat};
use nalgebra::point;
use std::{fs, path::Path};
use tempfile::NamedTempFile;

const SAMPLES: [(&str, u32, usize); 5] = [
    ("packed.bag", 320, 16),
    ("packed.db3", 320, 16),
    ("plain.bag", 16, 6),
    ("plain.db3", 16, 6),
    ("zstd.db3", 320, 16),
];

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/camera/samples").join(name)).unwrap()
}

fn open(bytes: &[u8]) -> Result<(Source, NamedTempFile)> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Ok((realsense::open_recording(file.path())?, file))
}

fn refusal(bytes: &[u8]) -> String {
    open(bytes).err().expect("a refusal").to_string()
}

fn holds_image(bytes: &[u8], index: usize) -> bool {
    bytes.chunks(16).all(|run| run.iter().copied().eq(index as u8..index as u8 + 16))
}

/// Checks a frame's depth and stamp, and returns which colour image it came with.
fn check(frame: &Frame, index: usize) -> Option<usize> {
    assert!(holds_image(bytemuck::cast_slice(&frame.depth), index), "frame {index}");
    assert!((frame.time_s - 1.0 - index as f64 / 30.0).abs() < 1e-6);
    let colour = frame.colour.as_ref()?;
    let colour_index = ((colour.time_s - 1.0) * 30.0 + 2.0).round() as usize;
    assert!(holds_image(&colour.bytes, colour_index));
    Some(colour_index)
}

fn position(bytes: &[u8], pattern: &[u8], nth: usize) -> usize {
    bytes.windows(pattern.len()).enumerate().filter(|(_, window)| *window == pattern).nth(nth).unwrap().0
}

#[test]
fn calibration_is_as_recorded() {
    for (name, width, _) in SAMPLES {
        let (Source { calibration, warnings, .. }, _) = open(&sample(name)).unwrap();
        let lens = Lens::pinhole(width, width * 3 / 4, [width, width + 1, 4, 3].map(f64::from));
        assert_eq!(calibration.depth, Lens { distortion: [0.125, 0.0, 0.0, 0.0, 0.0], ..lens });
        assert_eq!((calibration.units_per_m, calibration.range_m, warnings), (1e4, [0.07, 0.5], vec![]));
        let colour = calibration.colour.unwrap();
        assert_eq!((colour.format, colour.lens.width, colour.calibrated), (PixelFormat::Yuyv, width / 2, true));
        assert!((colour.colour_from_depth * point![1.0, 0.0, 0.0] - point![0.015625, 1.0, 0.0]).norm() < 1e-6);
    }
}

#[test]
fn every_frame_comes_once_with_the_colour_taken_nearest_to_it() {
    for (name, _, count) in SAMPLES {
        let (source, _file) = open(&sample(name)).unwrap();
        let recording = recording(&source);
        assert_eq!(recording.frame_count(), count);
        for index in (0..count).rev() {
            assert_eq!(check(&recording.read(index, true).unwrap(), index), Some((index + 2).min(count - 1)), "{name}");
            assert_eq!(check(&recording.read(index, false).unwrap(), index), None);
        }
        assert!(recording.read(count, true).is_err());
    }
}

#[test]
fn a_cut_recording_gives_the_frames_before_the_cut() {
    for (name, _, count) in SAMPLES {
        let (bytes, mut counts) = (sample(name), Vec::new());
        for length in (0..bytes.len()).step_by(256) {
            let Ok((source, _file)) = open(&bytes[..length]) else { continue };
            let recording = recording(&source);
            let kept = recording.frame_count();
            assert!(
                kept == count || source.warnings.iter().any(|warning| warning.contains("cut short")),
                "{name} {length}"
            );
            (0..kept).for_each(|index| _ = check(&recording.read(index, true).unwrap(), index));
            counts.push(kept);
        }
        counts.sort();
        counts.dedup();
        assert!(counts.len() >= 3, "{name}: {counts:?}");
    }
}

#[test]
fn a_bag_whose_recorder_was_killed_plays() {
    let mut bytes = sample("plain.bag");
    let (index, size) = (position(&bytes, b"index_pos=", 0) + 10, position(&bytes, b"size=", 0) + 5);
    let chunk_length = u32::from_le_bytes(bytes[size..size + 4].try_into().unwrap()) as usize;
    // These are filled in only when the chunk and the file are closed.
    bytes[index..index + 8].fill(0);
    bytes[size..size + 8].fill(0);
    let (source, _file) = open(&bytes[..size + 8 + chunk_length]).unwrap();
    assert!(source.warnings[0].contains("the 6 frames"));
    check(&recording(&source).read(5, true).unwrap(), 5);
}

#[test]
fn a_damaged_chunk_costs_only_its_own_frames() {
    let mut bytes = sample("packed.bag");
    let inside = position(&bytes, b"compression=lz4", 1) + 400;
    bytes[inside] ^= 1;
    let (source, _file) = open(&bytes).unwrap();
    let frames: Vec<_> = (0..16).map(|index| recording(&source).read(index, false)).collect();
    assert!(frames[0].is_ok() && frames[15].is_ok());
    assert!(frames.iter().any(|frame| frame.as_ref().is_err_and(|error| error.to_string().contains("damaged"))));
}

#[test]
fn what_cannot_be_read_is_named() {
    let bag = sample("packed.bag");
    let patched = |field: &[u8], value: &[u8]| {
        let (mut bytes, at) = (bag.clone(), position(&bag, field, 0) + field.len());
        bytes[at..at + value.len()].copy_from_slice(value);
        refusal(&bytes)
    };
    assert!(patched(b"size=", &[0xff; 4]).contains("claims 4095 MB; the limit is 80 MB"));
    assert!(patched(b"compression=", b"bz2").contains("`bz2`"));
    assert!(refusal(b"").contains("neither") && refusal(&bag[..100]).contains("cut short"));
}

#[test]
fn other_databases_are_refused() {
    let endless = "CREATE TABLE topics(name); CREATE VIEW messages AS WITH RECURSIVE n(i) AS \
                   (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS rowid, 1 AS topic_id, i AS timestamp FROM n";
    for schema in ["CREATE TABLE notes(text)", endless] {
        let file = NamedTempFile::new().unwrap();
        rusqlite::Connection::open(&file).unwrap().execute_batch(schema).unwrap();
        assert!(refusal(&fs::read(&file).unwrap()).contains("not a RealSense recording"));
    }
}
