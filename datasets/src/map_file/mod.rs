//! Saved maps on disk. `docs/maps.md` describes the format.

mod images;
mod records;
mod sections;

use crate::{Error, Result};
use depthloom_pipeline::places::{Keyframe, KeyframeImage, SavedMap};
use depthloom_pipeline::{ColourImage, Frame};
use rayon::prelude::*;
use records::{KeyframeRecord, LinkRecord};
use sections::{Sections, write_section};
use std::io::{BufReader, Read};
use std::{fs::File, path::Path, sync::Arc};

/// The usual extension of a map file. Files are recognised by their content.
pub const EXTENSION: &str = "dlmap";
/// The most keyframes in a map file.
pub const MAX_KEYFRAMES: usize = 16_384;
/// The most pixels in all of a map file's keyframes; each takes up to 4 bytes of memory.
pub const MAX_PIXELS: u64 = 1 << 31;

const MAGIC: [u8; 8] = *b"DLOOMMAP";
const VERSION: u32 = 1;
/// Keyframes are packed and unpacked this many at a time, in parallel.
const BATCH: usize = 16;

/// What is wrong with a file's content, in words.
type Problem = Box<dyn std::error::Error + Send + Sync>;

/// Whether the file starts as a map file does.
pub fn is_map(path: &Path) -> bool {
    let mut magic = [0; 8];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == MAGIC
}

/// Writes a map. An earlier file of that name stays whole until the new one is.
pub fn write(path: &Path, map: &SavedMap) -> Result<()> {
    let keyframes: Vec<_> = map.keyframes.iter().map(KeyframeRecord::of).collect();
    let links: Vec<_> = map.links.iter().map(LinkRecord::of).collect();
    map.validate().map_err(|problem| Error::file(path, problem.to_string()))?;
    check_size(&keyframes).map_err(|problem| Error::file(path, problem.to_string()))?;
    crate::atomic::write(path, |out| {
        out.write_all(&MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        write_section(out, records::settings_text(&map.settings).as_bytes())?;
        write_section(out, bytemuck::cast_slice(&keyframes))?;
        write_section(out, bytemuck::cast_slice(&links))?;
        for batch in map.keyframes.chunks(BATCH) {
            let packed: Vec<_> =
                batch.par_iter().map(|keyframe| pack(&keyframe.image)).collect::<std::io::Result<_>>()?;
            packed.iter().flatten().try_for_each(|section| write_section(out, section))?;
        }
        Ok(())
    })
}

/// Reads a map, checking all of it.
pub fn read(path: &Path) -> Result<SavedMap> {
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    parse(BufReader::new(file)).map_err(|problem| Error::file(path, problem.to_string()))
}

fn parse(mut input: impl Read) -> std::result::Result<SavedMap, Problem> {
    let (mut magic, mut version) = ([0; 8], [0; 4]);
    if input.read_exact(&mut magic).and_then(|()| input.read_exact(&mut version)).is_err() || magic != MAGIC {
        return Err("this is not a depthloom map; `replay --save-map FILE` writes one".into());
    }
    let version = u32::from_le_bytes(version);
    if version != VERSION {
        return Err(format!("the map has format version {version}; this depthloom reads version {VERSION}").into());
    }
    let mut sections = Sections(input);
    let settings = records::parse_settings(&sections.next()?)?;
    let records: Vec<KeyframeRecord> = records::parse_list(&sections.next()?)?;
    check_size(&records)?;
    let links: Vec<LinkRecord> = records::parse_list(&sections.next()?)?;
    let links = links.iter().map(LinkRecord::link).collect::<std::result::Result<_, _>>()?;
    let mut keyframes = Vec::new();
    for batch in records.chunks(BATCH) {
        let packed = batch.iter().map(|record| Ok((record, [sections.next()?, sections.next()?, sections.next()?])));
        let packed: Vec<_> = packed.collect::<std::result::Result<_, Problem>>()?;
        let unpacked = packed.par_iter().map(|(record, sections)| unpack(record, sections));
        keyframes.extend(unpacked.collect::<std::result::Result<Vec<_>, _>>()?);
    }
    sections.end()?;
    let map = SavedMap { settings, keyframes, links };
    map.validate()?;
    Ok(map)
}

fn check_size(keyframes: &[KeyframeRecord]) -> std::result::Result<(), Problem> {
    if keyframes.len() > MAX_KEYFRAMES {
        return Err(format!("the map has {} keyframes; the limit is {MAX_KEYFRAMES}", keyframes.len()).into());
    }
    keyframes.iter().try_for_each(|record| record.camera().calibration().validate())?;
    let pixels: u64 = keyframes.iter().map(|record| record.camera().lens.pixels() as u64).sum();
    if pixels > MAX_PIXELS {
        return Err(format!("the map's keyframes have {pixels} pixels; the limit is {MAX_PIXELS}").into());
    }
    Ok(())
}

fn pack(image: &KeyframeImage) -> std::io::Result<[Vec<u8>; 3]> {
    let lens = &image.camera.lens;
    let colour = image.frame.colour.as_ref().map(|colour| images::encode_colour(lens, &colour.bytes)).transpose()?;
    let corners = bytemuck::cast_slice(&image.corners).to_vec();
    Ok([corners, images::encode_depth(lens, &image.frame.depth)?, colour.unwrap_or_default()])
}

fn unpack(record: &KeyframeRecord, [corners, depth, colour]: &[Vec<u8>; 3]) -> std::result::Result<Keyframe, Problem> {
    let (camera, time_s) = (record.camera(), record.time_s);
    let colour = (!colour.is_empty()).then(|| images::decode_colour(&camera.lens, colour)).transpose()?;
    let depth = images::decode_depth(&camera.lens, depth)?;
    let frame = Arc::new(Frame { time_s, depth, colour: colour.map(|bytes| ColourImage { time_s, bytes }) });
    let image =
        KeyframeImage { camera, frame, merged_frames: record.merged_frames, corners: records::parse_list(corners)? };
    Ok(Keyframe { world_from_camera: record.pose(), image: Arc::new(image) })
}
