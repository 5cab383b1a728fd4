//! PNG and JPEG images. Sizes are checked before any pixel is decoded.

use crate::{Result, atomic, input};
use depthloom_pipeline::{Lens, MAX_IMAGE_SIDE};
use png::{BitDepth, ColorType, Transformations};
use std::{
    io::{self, Cursor, Write},
    path::Path,
};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

/// Room for the largest image, stored without compression.
const MAX_FILE_MB: u64 = 160;

type Decoded<T> = std::result::Result<T, String>;
type JpegReader<'a> = JpegDecoder<ZCursor<&'a [u8]>>;
type PngReader<'a> = png::Reader<Cursor<&'a [u8]>>;

/// Saves RGBA pixels as a PNG file.
pub fn write_png(path: &Path, width: u32, height: u32, rgba: &[u8]) -> Result<()> {
    atomic::write(path, |out| {
        encode(out, [width, height], (ColorType::Rgba, BitDepth::Eight), png::Compression::Balanced, rgba)
    })
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    input::read_bytes(path, MAX_FILE_MB)
}

pub(crate) fn encode(
    out: &mut dyn Write,
    [width, height]: [u32; 2],
    (colour, depth): (ColorType, BitDepth),
    compression: png::Compression,
    pixels: &[u8],
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}

/// The width and height of a 16-bit grey PNG.
pub(crate) fn depth_size(bytes: &[u8]) -> Decoded<[u32; 2]> {
    within_limit(open_depth(bytes)?.info().size().into())
}

/// The width and height of a PNG or JPEG.
pub(crate) fn colour_size(bytes: &[u8]) -> Decoded<[u32; 2]> {
    within_limit(match is_jpeg(bytes) {
        true => open_jpeg(bytes)?.1,
        false => open_png(bytes, Transformations::IDENTITY)?.info().size().into(),
    })
}

/// Decodes a 16-bit grey PNG of the lens's size.
pub(crate) fn decode_depth(bytes: &[u8], lens: &Lens) -> Decoded<Vec<u16>> {
    let mut reader = open_depth(bytes)?;
    expect_size(reader.info().size().into(), [lens.width, lens.height])?;
    let mut depth = vec![0; lens.pixels()];
    reader.next_frame(bytemuck::cast_slice_mut(&mut depth)).map_err(damaged)?;
    depth.iter_mut().for_each(|value| *value = u16::from_be(*value));
    Ok(depth)
}

/// Decodes any PNG or JPEG of the lens's size to RGB8.
pub(crate) fn decode_rgb(bytes: &[u8], lens: &Lens) -> Decoded<Vec<u8>> {
    let size = [lens.width, lens.height];
    if is_jpeg(bytes) {
        let (mut decoder, found) = open_jpeg(bytes)?;
        expect_size(found, size)?;
        let rgb = decoder.decode().map_err(damaged)?;
        return if rgb.len() == lens.pixels() * 3 { Ok(rgb) } else { Err("has no RGB form".into()) };
    }
    let (samples, colour) = decode_samples(bytes, size)?;
    Ok(match colour.samples() {
        3 => samples,
        4 => samples.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened(),
        grey => samples.iter().step_by(grey).map(|&value| [value; 3]).collect::<Vec<_>>().into_flattened(),
    })
}

/// Decodes a PNG of the given size to 8-bit samples of its own channels.
pub(crate) fn decode_samples(bytes: &[u8], size: [u32; 2]) -> Decoded<(Vec<u8>, ColorType)> {
    let mut reader = open_png(bytes, Transformations::normalize_to_color8())?;
    expect_size(reader.info().size().into(), size)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut samples).map_err(damaged)?;
    Ok((samples, frame.color_type))
}

pub(crate) fn within_limit([width, height]: [u32; 2]) -> Decoded<[u32; 2]> {
    match [width, height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)) {
        true => Ok([width, height]),
        false => Err(format!("claims {width}x{height} pixels; sides of 1 to {MAX_IMAGE_SIDE} are supported")),
    }
}

pub(crate) fn expect_size(found: [u32; 2], expected: [u32; 2]) -> Decoded<()> {
    match found == expected {
        true => Ok(()),
        false => Err(format!("is {}x{}, but the source is {}x{}", found[0], found[1], expected[0], expected[1])),
    }
}

fn is_jpeg(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0xff, 0xd8])
}

fn open_depth(bytes: &[u8]) -> Decoded<PngReader<'_>> {
    let wrong = |kind: &str| Err(format!("is {kind}; depth must be a 16-bit grey PNG"));
    if is_jpeg(bytes) {
        return wrong("a JPEG");
    }
    let reader = open_png(bytes, Transformations::IDENTITY)?;
    match reader.output_color_type() {
        (ColorType::Grayscale, BitDepth::Sixteen) => Ok(reader),
        (ColorType::Grayscale, bits) => wrong(&format!("a grey image of {}-bit pixels", bits as u8)),
        _ => wrong("a colour image"),
    }
}

fn open_png(bytes: &[u8], transformations: Transformations) -> Decoded<PngReader<'_>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(transformations);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(damaged)
}

fn open_jpeg(bytes: &[u8]) -> Decoded<(JpegReader<'_>, [u32; 2])> {
    // Unless strict, the decoder fills a truncated image with grey.
    let options = DecoderOptions::new_fast().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Ok((decoder, [width as u32, height as u32]))
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the image is corrupt or cut short ({})", cause.to_string().trim())
}
