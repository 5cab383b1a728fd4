//! The GPU memory that a frame passes through.

use super::camera::Camera;
use super::params::{Params, extent};
use crate::compute::Bindings;
use crate::{Gpu, Pose};
use wgpu::TextureFormat::{R32Float, Rgba32Uint};

/// The side of a tile in `common/tiles.wgsl`.
const TILE: u32 = 8;

/// One set serves all frames in flight, since the queue runs them in order.
#[derive(Debug, Clone)]
pub(super) struct Images {
    pub params: wgpu::Buffer,
    pub camera: wgpu::Buffer,
    pub depth_words: wgpu::Buffer,
    pub colour_words: wgpu::Buffer,
    pub visibility: wgpu::Buffer,
    pub unfiltered_depth: wgpu::TextureView,
    pub depth_pyramid: wgpu::TextureView,
    /// The latest raycast.
    pub next_reference: wgpu::TextureView,
    /// The raycast that the latest frame was tracked against, kept for the track view.
    pub reference: wgpu::TextureView,
    pub bindings: Bindings,
}

impl Images {
    pub fn new(gpu: &Gpu, params: &Params, depth_bytes: usize, colour_bytes: usize) -> Self {
        let tiles: u32 = params.reference.size.map(|side| side.div_ceil(TILE)).iter().product();
        let (finest, pyramid, raycast) =
            (extent(&params.levels[..1]), extent(&params.levels), extent(&[params.reference]));
        let mut images = Self {
            params: gpu.buffer_of("params", &[*params]),
            camera: gpu.buffer_of("camera", &[Camera::at(Pose::identity())]),
            depth_words: gpu.buffer("raw depth", depth_bytes),
            colour_words: gpu.buffer("raw colour", colour_bytes + 8),
            visibility: gpu.buffer("visibility", 4 + 8 * tiles as usize),
            unfiltered_depth: gpu.texture("unfiltered depth", finest, R32Float),
            depth_pyramid: gpu.texture("depth pyramid", pyramid, R32Float),
            next_reference: gpu.texture("next reference", raycast, Rgba32Uint),
            reference: gpu.texture("reference", raycast, Rgba32Uint),
            bindings: Bindings::default(),
        };
        images.bindings = Bindings::default()
            .buffer("params", &images.params)
            .buffer("camera", &images.camera)
            .buffer("depth_words", &images.depth_words)
            .buffer("colour_words", &images.colour_words)
            .buffer("visibility", &images.visibility)
            .texture("depth_out", &images.unfiltered_depth)
            .texture("depth_in", &images.unfiltered_depth)
            .texture("depth_pyramid", &images.depth_pyramid)
            .texture("next_reference", &images.next_reference)
            .texture("reference", &images.reference)
            .texture("surface", &gpu.texture("surface", pyramid, Rgba32Uint))
            .texture("samples", &gpu.texture("samples", finest, Rgba32Uint))
            .texture("luma", &gpu.texture("luma", extent(&params.luma_levels), R32Float));
        images
    }
}
