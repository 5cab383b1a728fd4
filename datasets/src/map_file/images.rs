//! A keyframe's pixels as PNG: depth as 16-bit grey, and each YUYV pair as one RGBA pixel.

use super::Problem;
use depthloom_pipeline::Lens;
use png::{BitDepth, ColorType};
use std::io::{self, Cursor};

/// The width, height and pixel type of a PNG.
type Layout = (u32, u32, ColorType, BitDepth);

fn depth_layout(lens: &Lens) -> Layout {
    (lens.width, lens.height, ColorType::Grayscale, BitDepth::Sixteen)
}

fn colour_layout(lens: &Lens) -> Layout {
    (lens.width / 2, lens.height, ColorType::Rgba, BitDepth::Eight)
}

pub fn encode_depth(lens: &Lens, depth: &[u16]) -> io::Result<Vec<u8>> {
    encode(depth_layout(lens), &depth.iter().flat_map(|depth| depth.to_be_bytes()).collect::<Vec<_>>())
}

pub fn encode_colour(lens: &Lens, yuyv: &[u8]) -> io::Result<Vec<u8>> {
    encode(colour_layout(lens), yuyv)
}

pub fn decode_depth(lens: &Lens, png: &[u8]) -> Result<Vec<u16>, Problem> {
    let mut depth: Vec<u16> = decode(depth_layout(lens), png)?;
    depth.iter_mut().for_each(|depth| *depth = u16::from_be(*depth));
    Ok(depth)
}

pub fn decode_colour(lens: &Lens, png: &[u8]) -> Result<Vec<u8>, Problem> {
    decode(colour_layout(lens), png)
}

fn encode((width, height, colour, bits): Layout, pixels: &[u8]) -> io::Result<Vec<u8>> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(colour);
    encoder.set_depth(bits);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(png)
}

fn decode<T: bytemuck::Pod>(layout: Layout, png: &[u8]) -> Result<Vec<T>, Problem> {
    let damaged = |cause| format!("the map is damaged: {cause}");
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().map_err(damaged)?;
    let info = reader.info();
    let fits = (info.width, info.height, info.color_type, info.bit_depth) == layout;
    let bytes = reader
        .output_buffer_size()
        .filter(|_| fits)
        .ok_or("the map is damaged: an image does not suit its keyframe")?;
    let mut pixels = bytemuck::try_zeroed_vec(bytes / size_of::<T>()).map_err(|()| "the map does not fit in memory")?;
    reader.next_frame(bytemuck::cast_slice_mut(&mut pixels)).map_err(damaged)?;
    Ok(pixels)
}
