//! The pictures that the pipeline can draw.

use crate::{Gpu, Lens, Outcome, Pose, Result};

/// How the volume is coloured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shading {
    /// Grey, lit from near the viewpoint.
    Shaded,
    /// World normals as colours.
    Normals,
    /// The map's colour; as `Shaded` where it has none.
    Colour,
}

/// What to draw. All but `Volume` show the latest frame, stretched over the texture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum View {
    /// The colour camera's image.
    Colour,
    /// Depth, coloured by [`View::DEPTH_SCALE`] over [`crate::Pipeline::depth_range_m`].
    Depth,
    /// The frame's filtered surface, shaded.
    Surface,
    /// The raycast that the next frame is tracked against, shaded.
    Reference,
    /// Each pixel's [`Outcome`].
    Track,
    /// The map from any viewpoint; transparent where a ray meets nothing. Surfaces are not seen from behind.
    Volume {
        /// The viewpoint.
        world_from_camera: Pose,
        /// An ideal lens, scaled to the texture if their sizes differ.
        lens: Lens,
        /// How the surface is coloured.
        shading: Shading,
    },
}

impl View {
    /// The depth view's colours, evenly spaced from near to far and blended linearly.
    pub const DEPTH_SCALE: [[u8; 3]; 6] =
        [[250, 235, 110], [250, 160, 60], [215, 85, 95], [150, 50, 140], [75, 45, 140], [30, 35, 80]];
}

/// The values behind one pixel of the latest frame's views.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PixelProbe {
    /// The colour image there.
    pub rgb: Option<[u8; 3]>,
    /// The measured depth.
    pub depth_m: Option<f32>,
    /// The filtered surface's normal, in the camera's frame.
    pub normal: Option<[f32; 3]>,
    /// The depth of the raycast.
    pub reference_depth_m: Option<f32>,
    /// What became of the pixel in tracking.
    pub outcome: Outcome,
}

/// A texture to draw views into: `Rgba8Unorm` holding sRGB values, as egui expects.
#[derive(Debug, Clone)]
pub struct ViewTexture {
    view: wgpu::TextureView,
}

impl ViewTexture {
    /// Makes one, with each side clamped to what the device allows.
    pub fn new(gpu: &Gpu, width: u32, height: u32) -> Self {
        let size = [width, height].map(|side| side.clamp(1, gpu.device.limits().max_texture_dimension_2d));
        Self { view: gpu.texture("view", [size[0], size[1], 1], wgpu::TextureFormat::Rgba8Unorm) }
    }

    /// The view to sample it through.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.view.texture().width(), self.view.texture().height()]
    }

    /// Waits for what was drawn and returns it as unpadded RGBA rows.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        gpu.read_texture(&self.view)
    }
}
