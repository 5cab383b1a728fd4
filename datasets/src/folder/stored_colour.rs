//! Colour of any pixel format in a PNG file, without loss.
//!
//! The RGB and grey formats become ordinary pictures. YUV samples are stored as they are, since converting would round.

use crate::image;
use depthloom_pipeline::{ColourCamera, PixelFormat};
use png::{BitDepth, ColorType};
use std::io::{self, Write};

/// The stride that a stored image is read back with: no padding, but the planar formats need an even one.
pub(super) fn stride_bytes(format: PixelFormat, width: u32) -> u32 {
    format.row_bytes(if is_planar(format) { width.next_multiple_of(2) } else { width })
}

pub(super) fn encode(out: &mut dyn Write, bytes: &[u8], camera: &ColourCamera) -> io::Result<()> {
    let (format, height) = (camera.format, camera.lens.height as usize);
    let (stride, row_bytes) = (camera.stride_bytes as usize, stride_bytes(format, camera.lens.width) as usize);
    let mut samples = Vec::with_capacity(bytes.len());
    let mut copy_plane = |plane: &[u8], rows: usize, stride: usize, row_bytes: usize| {
        for row in plane.chunks(stride).take(rows) {
            samples.extend(&row[..row_bytes.min(stride)]);
            samples.extend(std::iter::repeat_n(0, row_bytes.saturating_sub(stride)));
        }
    };
    copy_plane(bytes, height, stride, row_bytes);
    let (chroma, chroma_rows) = (&bytes[stride * height..], height.div_ceil(2));
    match format {
        PixelFormat::Nv12 => copy_plane(chroma, chroma_rows, stride.next_multiple_of(2), row_bytes),
        PixelFormat::I420 => copy_plane(chroma, 2 * chroma_rows, stride.div_ceil(2), row_bytes / 2),
        _ => {}
    }
    swap_blue_first(&mut samples, format);
    let (size, colour) = layout(camera);
    image::encode(out, size, (colour, BitDepth::Eight), png::Compression::Fast, &samples)
}

pub(crate) fn decode(file: &[u8], camera: &ColourCamera) -> Result<Vec<u8>, String> {
    if camera.format == PixelFormat::Rgb8 {
        return image::decode_rgb(file, &camera.lens);
    }
    let (size, expected) = layout(camera);
    let (mut samples, found) = image::decode_samples(file, size)?;
    if found != expected {
        return Err(format!("does not hold the {:?} pixels that the calibration file states", camera.format));
    }
    swap_blue_first(&mut samples, camera.format);
    Ok(samples)
}

/// The size and channels of the PNG. Chroma planes lie below the luma plane.
fn layout(camera: &ColourCamera) -> ([u32; 2], ColorType) {
    let colour = match camera.format {
        PixelFormat::Rgb8 | PixelFormat::Bgr8 => ColorType::Rgb,
        PixelFormat::Rgba8 | PixelFormat::Bgra8 => ColorType::Rgba,
        PixelFormat::Yuyv | PixelFormat::Uyvy => ColorType::GrayscaleAlpha,
        PixelFormat::Y8 | PixelFormat::Nv12 | PixelFormat::I420 => ColorType::Grayscale,
    };
    let (width, height) =
        (stride_bytes(camera.format, camera.lens.width) / colour.samples() as u32, camera.lens.height);
    ([width, height + if is_planar(camera.format) { height.div_ceil(2) } else { 0 }], colour)
}

fn is_planar(format: PixelFormat) -> bool {
    matches!(format, PixelFormat::Nv12 | PixelFormat::I420)
}

fn swap_blue_first(samples: &mut [u8], format: PixelFormat) {
    if matches!(format, PixelFormat::Bgr8 | PixelFormat::Bgra8) {
        samples.chunks_exact_mut(format.row_bytes(1) as usize).for_each(|pixel| pixel.swap(0, 2));
    }
}
