//! ROS 2 bags: an SQLite table of CDR messages. The SDK describes the camera in texts of `key=value;`.

use super::message::{Fields, Image, ZSTD_MAGIC, unzstd, within_limit};
use super::topic::Topic;
use super::{Container, Contents, Entry, Parsed};
use crate::realsense::model::{self, Optics};
use rusqlite::{Connection, OpenFlags, OptionalExtension, config::DbConfig};
use std::sync::{Mutex, PoisonError};
use std::{collections::HashMap, path::Path, str::FromStr};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";

struct Database {
    connection: Mutex<Connection>,
    topics: HashMap<i64, Topic>,
    /// The row of each image's metadata, by the image's row.
    metadata: HashMap<i64, i64>,
}

fn unreadable(error: rusqlite::Error) -> String {
    format!("is damaged, or not a RealSense recording ({error})")
}

impl Database {
    fn message(&self, row: i64) -> Parsed<Vec<u8>> {
        let bytes: Vec<u8> = {
            let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
            let length = select(&connection, "SELECT octet_length(data) FROM messages WHERE rowid = ?", row)?;
            within_limit("message", i64::unsigned_abs(length))?;
            select(&connection, "SELECT data FROM messages WHERE rowid = ?", row)?
        };
        // SDK 2.58 compresses whole messages.
        if bytes.starts_with(ZSTD_MAGIC) { unzstd(&bytes) } else { Ok(bytes) }
    }

    fn text(&self, row: i64) -> Parsed<Text> {
        Ok(Text(Fields::cdr(&self.message(row)?)?.text()?.into()))
    }

    /// Lists each message's row, topic and arrival time. Returns whether it got to the end.
    fn list(&self, rows: &mut Vec<(i64, i64, i64)>) -> rusqlite::Result<bool> {
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut query = connection.prepare("SELECT rowid, topic_id, timestamp FROM messages ORDER BY rowid")?;
        for row in query.query_map([], |row| <(i64, i64, i64)>::try_from(row))? {
            // A damaged table can lead back to earlier rows without end.
            match row.ok().filter(|row| rows.last().is_none_or(|last| last.0 < row.0)) {
                Some(row) => rows.push(row),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// SQLite fills a torn last page with zeros, so the last `doubtful_bytes` that can be read are left out.
    fn survey(&mut self, contents: &mut Contents, mut doubtful_bytes: u64) -> Parsed<()> {
        let mut rows = Vec::new();
        contents.cut |= !self.list(&mut rows).map_err(unreadable)?;
        while let Some((row, ..)) = rows.pop_if(|_| doubtful_bytes > 0) {
            doubtful_bytes = doubtful_bytes.saturating_sub(self.message(row).map_or(0, |bytes| bytes.len() as u64));
        }
        for (row, topic_id, arrival_ns) in rows {
            match self.topics.get(&topic_id).copied() {
                Some(Topic::Images(stream) | Topic::CompressedImages(stream)) => {
                    let entry = Entry { arrival_s: arrival_ns as f64 * 1e-9, place: [row as u64, topic_id as u64] };
                    contents.of(stream).images.push(entry);
                }
                Some(Topic::Metadata(stream)) => {
                    self.metadata.extend(contents.of(stream).images.last().map(|image| (image.place[0] as i64, row)));
                }
                Some(topic) => note_description(contents, topic, &self.text(row)?)?,
                None => {}
            }
        }
        Ok(())
    }
}

fn select<T: rusqlite::types::FromSql>(connection: &Connection, query: &str, row: i64) -> Parsed<T> {
    let value = connection.query_row(query, [row], |found| found.get(0)).optional();
    value.map_err(unreadable)?.ok_or_else(|| "a message is missing".into())
}

impl Container for Database {
    fn image(&self, entry: &Entry) -> Parsed<Image> {
        let [row, topic_id] = entry.place.map(|number| number as i64);
        let message = self.message(row)?;
        let mut image = match self.topics.get(&topic_id) {
            Some(Topic::CompressedImages(_)) => Fields::cdr(&message)?.compressed_image(),
            _ => Fields::cdr(&message)?.image(),
        }?;
        // The message's own stamp is only its arrival.
        let metadata = self.text(*self.metadata.get(&row).ok_or("an image has no metadata")?)?;
        let [stamp_ms] = metadata.numbers::<f64, 1>("timestamp")?;
        image.time_s = Some(stamp_ms / 1000.0).filter(|time_s| time_s.is_finite()).ok_or("a stamp is not a number")?;
        Ok(image)
    }
}

pub(super) fn open(path: &Path) -> Parsed<(Box<dyn Container>, Contents)> {
    let length = path.metadata().map_err(|error| error.to_string())?.len();
    let (mut database, page_bytes) = connect(path).map_err(unreadable)?;
    let torn = !length.is_multiple_of(page_bytes);
    let mut contents = Contents { cut: torn, ..Default::default() };
    match database.survey(&mut contents, if torn { page_bytes } else { 0 }) {
        Err(problem) if contents.depth.images.is_empty() => return Err(problem),
        surveyed => contents.cut |= surveyed.is_err(),
    }
    // The table can list images whose pixels or metadata lie past the cut.
    for images in [&mut contents.depth.images, &mut contents.colour.images] {
        while images.pop_if(|last| database.image(last).is_err()).is_some() {
            contents.cut = true;
        }
    }
    Ok((Box::new(database), contents))
}

/// Also returns the size of its pages.
fn connect(path: &Path) -> rusqlite::Result<(Database, u64)> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // A view could compute for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    // The file stays read-only; this makes SQLite accept one that is shorter than its header says.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    let mut topics = HashMap::new();
    for topic in
        connection.prepare("SELECT rowid, name FROM topics LIMIT 65536")?.query_map([], |row| row.try_into())?
    {
        let (id, name): (i64, String) = topic?;
        topics.extend(Topic::parse(&name).map(|topic| (id, topic)));
    }
    let page_bytes = connection.pragma_query_value(None, "page_size", |row| row.get::<_, u32>(0))?;
    Ok((Database { connection: Mutex::new(connection), topics, metadata: HashMap::new() }, page_bytes.into()))
}

struct Text(String);

impl Text {
    fn value(&self, key: &str) -> Parsed<&str> {
        let value = self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        value.ok_or_else(|| format!("a message lacks its `{key}`"))
    }

    fn numbers<T: FromStr, const COUNT: usize>(&self, key: &str) -> Parsed<[T; COUNT]> {
        let numbers: Option<Vec<T>> = self.value(key)?.split(',').map(|number| number.parse().ok()).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| format!("a message has a bad `{key}`"))
    }
}

fn note_description(contents: &mut Contents, topic: Topic, text: &Text) -> Parsed<()> {
    match topic {
        Topic::Device => contents.model = text.value("Name").unwrap_or_default().into(),
        Topic::DepthUnit if contents.depth.images.is_empty() => contents.unit_m = text.0.parse().ok(),
        Topic::Encoding(stream) if contents.of(stream).images.is_empty() => {
            contents.of(stream).encoding = text.value("encoding")?.into();
        }
        Topic::Intrinsics(stream) if contents.of(stream).images.is_empty() => {
            let ([width], [height]) = (text.numbers("width")?, text.numbers("height")?);
            let ([fx], [fy], [cx], [cy]) =
                (text.numbers("fx")?, text.numbers("fy")?, text.numbers("ppx")?, text.numbers("ppy")?);
            let optics = Optics::new([width, height], [fx, fy, cx, cy], text.value("model")?, text.numbers("coeffs")?);
            contents.of(stream).optics = Some(optics);
        }
        Topic::Extrinsics(stream) => {
            let pose = model::pose(text.numbers("rotation")?, text.numbers("translation")?);
            contents.of(stream).stream_from_reference = Some(pose);
        }
        _ => {}
    }
    Ok(())
}
