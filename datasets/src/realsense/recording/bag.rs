//! ROS 1 bags, format 2.0: chunks of messages, each followed by its index.
//!
//! The index at the end of the file is not used, since a recording that was cut short has none.
//! Opening unpacks only the chunks that describe the camera, and the last.

use super::message::{Fields, Image, within_limit};
use super::topic::Topic;
use super::{Container, Contents, Entry, MAX_BLOCK_BYTES, Parsed};
use crate::realsense::model::Optics;
use depthloom_pipeline::Pose;
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use std::io::{Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};
use std::{collections::HashMap, fs::File, path::Path};

pub(super) const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
const MAX_HEADER_BYTES: u32 = 1 << 16;

const MESSAGE: u8 = 2;
const INDEX: u8 = 4;
const CHUNK: u8 = 5;
const CONNECTION: u8 = 7;

/// A record's header: blocks of `name=value`.
struct Header<'a>(&'a [u8]);

impl<'a> Header<'a> {
    fn value(&self, name: &str) -> Parsed<&'a [u8]> {
        let mut fields = Fields::ros1(self.0);
        let mut values = std::iter::from_fn(|| fields.block().ok());
        let value = values.find_map(|field| field.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        value.ok_or_else(|| format!("a record lacks its `{name}`"))
    }

    fn number<T: bytemuck::Pod>(&self, name: &str) -> Parsed<T> {
        Fields::ros1(self.value(name)?).number()
    }
}

/// A record at the top level, whose data is still on disk.
struct Record {
    header: Vec<u8>,
    data_start: u64,
    data_length: u64,
}

impl Record {
    fn header(&self) -> Header<'_> {
        Header(&self.header)
    }

    fn is(&self, kind: u8) -> bool {
        self.header().number("op") == Ok(kind)
    }

    fn end(&self) -> u64 {
        self.data_start + self.data_length
    }
}

struct Bag {
    file: Mutex<File>,
    length: u64,
}

impl Bag {
    /// Up to `length` bytes; fewer at the end of the file.
    fn read(&self, start: u64, length: u64) -> Parsed<Vec<u8>> {
        let mut bytes = vec![0; length.min(self.length.saturating_sub(start)) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|error| error.to_string())?;
        Ok(bytes)
    }

    fn record(&self, start: u64) -> Parsed<Record> {
        let header_length = Fields::ros1(&self.read(start, 4)?).number::<u32>()?.min(MAX_HEADER_BYTES);
        let bytes = self.read(start, u64::from(header_length) + 8)?;
        let mut fields = Fields::ros1(&bytes);
        let (header, data_length) = (fields.block()?.to_vec(), fields.number::<u32>()?.into());
        Ok(Record { header, data_start: start + bytes.len() as u64, data_length })
    }

    /// Whether the file ends inside a chunk. A recorder that was killed leaves the last one's length at 0.
    fn is_cut(&self, chunk: &Record) -> bool {
        chunk.data_length == 0 || chunk.end() > self.length
    }

    /// A chunk's records; of one that is cut, as much as there is.
    fn unpack(&self, chunk: &Record) -> Parsed<Vec<u8>> {
        let size = check_size(chunk)?;
        let cut = self.is_cut(chunk);
        let packed = self.read(chunk.data_start, if cut { MAX_BLOCK_BYTES } else { chunk.data_length })?;
        if is_plain(chunk)? {
            return Ok(packed);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        match lz4_flex::frame::FrameDecoder::new(&*packed).take(MAX_BLOCK_BYTES).read_to_end(&mut bytes) {
            Err(error) if !cut => Err(format!("a chunk is damaged ({error})")),
            _ => Ok(bytes),
        }
    }
}

/// A chunk's unpacked size.
fn check_size(chunk: &Record) -> Parsed<u64> {
    let size = u64::from(chunk.header().number::<u32>("size")?);
    within_limit("chunk", size.max(chunk.data_length)).map(|()| size)
}

fn is_plain(chunk: &Record) -> Parsed<bool> {
    match chunk.header().value("compression")? {
        b"none" => Ok(true),
        b"lz4" => Ok(false),
        other => Err(format!("chunks compressed as `{}` are not supported; LZ4 is", other.escape_ascii())),
    }
}

impl Container for Bag {
    fn image(&self, &Entry { place: [chunk, offset], .. }: &Entry) -> Parsed<Image> {
        let records = self.unpack(&self.record(chunk)?)?;
        let mut fields = Fields::ros1(records.get(offset as usize..).unwrap_or_default());
        // A topic's first message is indexed together with the connection record before it.
        loop {
            let (header, data) = (Header(fields.block()?), fields.block()?);
            if header.number("op") == Ok(MESSAGE) {
                return Fields::ros1(data).image();
            }
        }
    }
}

pub(super) fn open(path: &Path) -> Parsed<(Box<dyn Container>, Contents)> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let bag = Bag { length: file.metadata().map_err(|error| error.to_string())?.len(), file: Mutex::new(file) };
    let mut survey = Survey::default();
    match survey.walk(&bag) {
        Err(problem) if survey.contents.depth.images.is_empty() => return Err(problem),
        walked => survey.contents.cut = walked != Ok(true),
    }
    Ok((Box::new(bag), survey.contents))
}

/// One pass over a bag.
#[derive(Default)]
struct Survey {
    contents: Contents,
    /// Each connection met so far, with its topic if that matters.
    topics: HashMap<u32, Option<Topic>>,
}

impl Survey {
    /// Returns whether it reached the end that the file's header states.
    fn walk(&mut self, bag: &Bag) -> Parsed<bool> {
        let Ok(first) = bag.record(MAGIC.len() as u64) else { return Ok(false) };
        let (mut position, end) = (first.end(), first.header().number::<u64>("index_pos")?);
        while position != end {
            let start = position;
            let Some(chunk) = bag.record(start).ok().filter(|record| record.is(CHUNK)) else { return Ok(false) };
            check_size(&chunk)?;
            position = chunk.end();
            let mut indexes = Vec::new();
            while let Some(index) = bag.record(position).ok().filter(|record| record.is(INDEX)) {
                position = index.end();
                indexes.push(index);
            }
            let more_follow = bag.record(position).is_ok_and(|record| record.is(CHUNK));
            let topics: Option<Vec<_>> = indexes.iter().map(|index| self.routine_topic(index)).collect();
            match topics.filter(|topics| more_follow && !topics.is_empty()) {
                Some(topics) => self.note_indexes(bag, start, indexes.iter().zip(topics))?,
                None => self.note_records(start, &bag.unpack(&chunk)?)?,
            }
            if bag.is_cut(&chunk) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The topic of an index, unless its chunk must be unpacked to learn something.
    fn routine_topic(&self, index: &Record) -> Option<Option<Topic>> {
        let topic = *self.topics.get(&index.header().number("conn").ok()?)?;
        (!topic.is_some_and(Topic::describes)).then_some(topic)
    }

    fn note_indexes<'a>(
        &mut self,
        bag: &Bag,
        chunk: u64,
        indexes: impl Iterator<Item = (&'a Record, Option<Topic>)>,
    ) -> Parsed<()> {
        for (index, topic) in indexes {
            let Some(Topic::Images(stream)) = topic else { continue };
            within_limit("chunk's index", index.data_length)?;
            let bytes = bag.read(index.data_start, index.data_length)?;
            let mut fields = Fields::ros1(&bytes);
            while !fields.is_empty() {
                let (arrival_s, offset) = (fields.time_s()?, fields.number::<u32>()?);
                self.contents.of(stream).images.push(Entry { arrival_s, place: [chunk, offset.into()] });
            }
        }
        Ok(())
    }

    fn note_records(&mut self, chunk: u64, records: &[u8]) -> Parsed<()> {
        let mut fields = Fields::ros1(records);
        while let (offset, Ok(header), Ok(data)) = (fields.position(), fields.block().map(Header), fields.block()) {
            let connection = header.number("conn")?;
            match (header.number("op")?, self.topics.get(&connection).copied().flatten()) {
                (CONNECTION, _) => {
                    self.topics.insert(connection, Topic::parse(&String::from_utf8_lossy(header.value("topic")?)));
                }
                (MESSAGE, Some(Topic::Images(stream))) => {
                    let arrival_s = Fields::ros1(header.value("time")?).time_s()?;
                    self.contents.of(stream).images.push(Entry { arrival_s, place: [chunk, offset as u64] });
                }
                (MESSAGE, Some(topic)) => note_description(&mut self.contents, topic, Fields::ros1(data))?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn note_description(contents: &mut Contents, topic: Topic, mut fields: Fields) -> Parsed<()> {
    match topic {
        Topic::Device if fields.block()? == b"Name" => contents.model = fields.text()?.into(),
        Topic::DepthUnit if contents.depth.images.is_empty() || contents.unit_m.is_none() => {
            contents.unit_m = Some(fields.number()?);
        }
        Topic::Encoding(stream) if contents.of(stream).images.is_empty() => {
            let _rate_hz: u32 = fields.number()?;
            contents.of(stream).encoding = fields.text()?.into();
        }
        Topic::Intrinsics(stream) if contents.of(stream).images.is_empty() => {
            let (_, [height, width], model) = (fields.header()?, fields.number::<[u32; 2]>()?, fields.text()?);
            let (5_u32, distortion) = (fields.number()?, fields.number()?) else {
                return Err("a lens does not have five distortion coefficients".into());
            };
            let [fx, _, cx, _, fy, cy] = fields.number::<[f64; 6]>()?;
            contents.of(stream).optics = Some(Optics::new([width, height], [fx, fy, cx, cy], model, distortion));
        }
        Topic::Extrinsics(stream) => {
            let (translation_m, xyzw) = (fields.number::<[f64; 3]>()?, fields.number::<[f64; 4]>()?);
            let rotation = UnitQuaternion::new_normalize(Quaternion::from(xyzw));
            contents.of(stream).stream_from_reference =
                Some(Pose::from_parts(Vector3::from(translation_m).into(), rotation));
        }
        _ => {}
    }
    Ok(())
}
