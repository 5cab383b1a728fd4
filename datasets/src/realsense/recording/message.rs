//! The fields of ROS messages, and the images in them.

use super::{MAX_BLOCK_BYTES, Parsed};
use crate::realsense::model::Rows;
use crate::{folder::stored_colour, image};
use depthloom_pipeline::{ColourCamera, Lens};
use std::io::Read;

pub(super) const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Reads little-endian fields in turn.
pub(super) struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
    /// ROS 2's CDR aligns numbers to their size; ROS 1 packs them.
    aligned: bool,
}

impl<'a> Fields<'a> {
    pub fn ros1(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, aligned: false }
    }

    pub fn cdr(message: &'a [u8]) -> Parsed<Self> {
        let bytes = message.strip_prefix(&[0, 1, 0, 0]).ok_or("a message is not little-endian CDR")?;
        Ok(Self { bytes, at: 0, aligned: true })
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn is_empty(&self) -> bool {
        self.at >= self.bytes.len()
    }

    fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        let taken = self.bytes.get(self.at..).and_then(|rest| rest.get(..length)).ok_or("a message ends early")?;
        self.at += length;
        Ok(taken)
    }

    pub fn number<T: bytemuck::Pod>(&mut self) -> Parsed<T> {
        if self.aligned {
            self.at = self.at.next_multiple_of(align_of::<T>());
        }
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Bytes that follow their count.
    pub fn block(&mut self) -> Parsed<&'a [u8]> {
        let length = self.number::<u32>()?;
        self.take(length as usize)
    }

    pub fn text(&mut self) -> Parsed<&'a str> {
        str::from_utf8(self.block()?).map(|text| text.trim_end_matches('\0')).map_err(|error| error.to_string())
    }

    pub fn time_s(&mut self) -> Parsed<f64> {
        self.number().map(|[seconds, nanoseconds]: [u32; 2]| f64::from(seconds) + f64::from(nanoseconds) * 1e-9)
    }

    /// The stamp in a `std_msgs/Header`.
    pub fn header(&mut self) -> Parsed<f64> {
        if !self.aligned {
            let _sequence: u32 = self.number()?;
        }
        let (time_s, _frame_id) = (self.time_s()?, self.block()?);
        Ok(time_s)
    }

    /// A `sensor_msgs/Image`.
    pub fn image(mut self) -> Parsed<Image> {
        let (time_s, [height, width]) = (self.header()?, self.number::<[u32; 2]>()?);
        let (_encoding, big_endian, stride) = (self.block()?, self.number::<u8>()?, self.number::<u32>()?);
        if big_endian != 0 {
            return Err("big-endian images are not supported".into());
        }
        let layout = Layout::Rows { size: [width as usize, height as usize], stride: stride as usize };
        Ok(Image { time_s, layout, bytes: self.block()?.to_vec() })
    }

    /// A `sensor_msgs/CompressedImage`, whose format reads `rgb8; png compressed bgr8`, `16UC1; compressedDepth png`
    /// or `YUYV; zstd; 640x480 step=1280`.
    pub fn compressed_image(mut self) -> Parsed<Image> {
        let (time_s, format, bytes) = (self.header()?, self.text()?, self.block()?);
        let unknown = || format!("images compressed as `{format}` are not supported");
        let (layout, bytes) = match format.split_once("; zstd; ") {
            Some((_, shape)) => {
                let numbers: Vec<_> = shape.split(['x', ' ', '=']).filter_map(|part| part.parse().ok()).collect();
                let [width, height, stride] = numbers.try_into().map_err(|_| unknown())?;
                (Layout::Zstd { size: [width, height], stride }, bytes)
            }
            None if format.contains("compressedDepth png") => (Layout::Png, bytes.get(12..).unwrap_or_default()),
            None if format.contains("png") => (Layout::Png, bytes),
            None => return Err(unknown()),
        };
        Ok(Image { time_s, layout, bytes: bytes.to_vec() })
    }
}

/// An image whose pixels are not decoded yet.
pub(super) struct Image {
    pub time_s: f64,
    layout: Layout,
    bytes: Vec<u8>,
}

enum Layout {
    Rows { size: [usize; 2], stride: usize },
    Zstd { size: [usize; 2], stride: usize },
    Png,
}

impl Image {
    pub fn depth(&self, lens: &Lens) -> Parsed<Vec<u16>> {
        self.decode(|rows| rows.depth(lens), |png| image::decode_depth(png, lens))
    }

    pub fn colour(&self, camera: &ColourCamera) -> Parsed<Vec<u8>> {
        self.decode(|rows| rows.colour(camera), |png| stored_colour::decode(png, camera))
    }

    fn decode<T>(&self, rows: impl Fn(Rows) -> Parsed<T>, png: impl Fn(&[u8]) -> Parsed<T>) -> Parsed<T> {
        match self.layout {
            Layout::Rows { size, stride } => rows(Rows { bytes: &self.bytes, size, stride }),
            Layout::Zstd { size, stride } => rows(Rows { bytes: &unzstd(&self.bytes)?, size, stride }),
            Layout::Png => png(&self.bytes),
        }
    }
}

pub(super) fn unzstd(packed: &[u8]) -> Parsed<Vec<u8>> {
    let damaged = |cause: &dyn std::fmt::Display| format!("a message is damaged ({cause})");
    let decoder = ruzstd::decoding::StreamingDecoder::new_with_max_window_size(packed, MAX_BLOCK_BYTES);
    let mut bytes = Vec::new();
    decoder
        .map_err(|error| damaged(&error))?
        .take(MAX_BLOCK_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|error| damaged(&error))?;
    Ok(bytes)
}

/// Refuses what claims to be over the size limit, before any of it is read.
pub(super) fn within_limit(what: &str, bytes: u64) -> Parsed<()> {
    match bytes <= MAX_BLOCK_BYTES {
        true => Ok(()),
        false => Err(format!("a {what} claims {} MB; the limit is {} MB", bytes >> 20, MAX_BLOCK_BYTES >> 20)),
    }
}
