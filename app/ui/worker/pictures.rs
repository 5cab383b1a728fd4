//! Drawing the views that the window shows, and only when they have changed.

use super::volume::{VolumeRequest, VolumeStudio};
use anyhow::Result;
use depthloom_pipeline::{Gpu, Lens, Pipeline, Pose, Shading, View, ViewTexture};

/// The views of the latest frame, in the order shown.
pub const FRAME_VIEWS: [View; 5] = [View::Colour, View::Depth, View::Surface, View::Reference, View::Track];

const WAY_BACK_WIDTH: u32 = 480;

/// What is on show. Sizes are in physical pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Wanted {
    pub volume: Option<VolumeRequest>,
    pub frame_views: [Option<[u32; 2]>; FRAME_VIEWS.len()],
    /// The point of the frame views under the pointer.
    pub probe: Option<[f32; 2]>,
    pub bounds: bool,
}

/// A texture and what it shows.
#[derive(Clone)]
pub struct Picture {
    pub texture: ViewTexture,
    pub view: View,
    pub revision: u64,
}

#[derive(Clone, Default)]
pub struct Pictures {
    pub volume: Option<Picture>,
    pub frame_views: [Option<Picture>; FRAME_VIEWS.len()],
    pub way_back: Option<Picture>,
}

/// What there is to draw.
pub struct Scene<'a> {
    pub pipeline: &'a mut Pipeline,
    /// Changes whenever the map or the latest frame does.
    pub revision: u64,
    pub followed: Pose,
    pub has_frame: bool,
    pub way_back: Option<(Pose, Lens)>,
}

pub struct Studio {
    gpu: Gpu,
    pictures: Pictures,
    pub volume: VolumeStudio,
}

impl Studio {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), pictures: Pictures::default(), volume: VolumeStudio::new(gpu) }
    }

    /// Returns once the pictures are drawn, so that the caller knows what they cost.
    pub fn draw(&mut self, wanted: &Wanted, mut scene: Scene) -> Result<Pictures> {
        self.pictures.volume = self.volume.draw(wanted.volume, &mut scene)?;
        for ((picture, view), size) in self.pictures.frame_views.iter_mut().zip(FRAME_VIEWS).zip(wanted.frame_views) {
            let request = size.filter(|_| scene.has_frame).map(|size| (view, size));
            *picture = scene.draw(&self.gpu, picture.take(), request)?;
        }
        let way_back = scene.way_back.filter(|_| wanted.volume.is_some()).map(|(world_from_camera, lens)| {
            let size = [WAY_BACK_WIDTH, WAY_BACK_WIDTH * lens.height / lens.width];
            (View::Volume { world_from_camera, lens, shading: Shading::Colour }, size)
        });
        // Nothing is fused while lost, so the same view stays the same picture.
        if self.pictures.way_back.as_ref().map(|picture| picture.view) != way_back.map(|(view, _)| view) {
            self.pictures.way_back = scene.draw(&self.gpu, None, way_back)?;
        }
        self.gpu.wait(self.gpu.submit(self.gpu.encoder().finish()))?;
        Ok(self.pictures.clone())
    }
}

impl Scene<'_> {
    /// Brings a picture up to date, in its own texture if that has the size.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        old: Option<Picture>,
        request: Option<(View, [u32; 2])>,
    ) -> Result<Option<Picture>> {
        let Some((view, size)) = request else { return Ok(None) };
        let texture = match old.filter(|old| old.texture.size() == size) {
            Some(old) if (old.view, old.revision) == (view, self.revision) => return Ok(Some(old)),
            Some(old) => old.texture,
            None => ViewTexture::new(gpu, size[0], size[1]),
        };
        self.pipeline.render(&view, &texture)?;
        Ok(Some(Picture { texture, view, revision: self.revision }))
    }
}
