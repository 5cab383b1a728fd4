//! Drawing the views that the window shows, and only when they have changed.

use crate::ui::viewport::orbit;
use anyhow::Result;
use depthloom_pipeline::{Gpu, Lens, Pipeline, Pose, Shading, View, ViewTexture};
use nalgebra::Vector3;
use std::time::{Duration, Instant};

/// The views of the latest frame, in the order shown.
pub const FRAME_VIEWS: [View; 5] = [View::Colour, View::Depth, View::Surface, View::Reference, View::Track];

/// What the 3D view may take while it changes; a slow adapter draws fewer pixels to stay within it.
const MOVING_BUDGET_S: f64 = 0.06;
const COARSEST: f64 = 4.0;
/// How long the 3D view must stand still to be drawn with every pixel.
const REST: Duration = Duration::from_millis(200);
const WAY_BACK_WIDTH: u32 = 480;

/// Where the 3D view is seen from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Eye {
    /// Above and behind the camera.
    Following {
        behind_m: f64,
    },
    At(Pose),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct VolumeRequest {
    pub eye: Eye,
    pub shading: Shading,
    pub size: [u32; 2],
}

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
    revision: u64,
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
    /// The 3D view alternates between two textures, so that lines drawn over one always match what it shows.
    spare: Option<Picture>,
    volume_s_per_pixel: f64,
    sharpen_at: Option<Instant>,
}

impl Studio {
    pub fn new(gpu: &Gpu) -> Self {
        let volume_s_per_pixel = if gpu.is_software() { 1e-6 } else { 0.0 };
        Self { gpu: gpu.clone(), pictures: Pictures::default(), spare: None, volume_s_per_pixel, sharpen_at: None }
    }

    /// When to draw again although nothing has changed.
    pub fn sharpen_at(&self) -> Option<Instant> {
        self.sharpen_at
    }

    pub fn draw(&mut self, wanted: &Wanted, mut scene: Scene) -> Result<Pictures> {
        let sharpen_at = self.sharpen_at.take();
        if let Some(request) = &wanted.volume {
            self.draw_volume(request, &mut scene, sharpen_at)?;
        }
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
        self.wait()?;
        Ok(self.pictures.clone())
    }

    fn draw_volume(&mut self, request: &VolumeRequest, scene: &mut Scene, sharpen_at: Option<Instant>) -> Result<()> {
        let world_from_camera = match request.eye {
            Eye::At(pose) => pose,
            Eye::Following { behind_m } => {
                scene.followed * Pose::new(Vector3::new(0.0, -0.3, -1.0) * behind_m, Vector3::x() * -0.12)
            }
        };
        let view = View::Volume { world_from_camera, lens: orbit::lens(request.size), shading: request.shading };
        let mut size = request.size;
        let start = Instant::now();
        if self.pictures.volume.as_ref().is_none_or(|shown| (shown.view, shown.revision) != (view, scene.revision)) {
            let sharp_s = self.volume_s_per_pixel * f64::from(size[0] * size[1]);
            let divisor = ((sharp_s / MOVING_BUDGET_S).sqrt() * 2.0).round().clamp(2.0, 2.0 * COARSEST) / 2.0;
            size = size.map(|side| (f64::from(side) / divisor).ceil() as u32);
        } else if self.pictures.volume.as_ref().is_some_and(|shown| shown.texture.size() == size) {
            return Ok(());
        } else if sharpen_at.is_some_and(|rested| start < rested) {
            self.sharpen_at = sharpen_at;
            return Ok(());
        }
        let drawn = scene.draw(&self.gpu, self.spare.take(), Some((view, size)))?;
        self.spare = std::mem::replace(&mut self.pictures.volume, drawn);
        self.wait()?;
        self.volume_s_per_pixel = start.elapsed().as_secs_f64() / f64::from(size[0] * size[1]);
        self.sharpen_at = (size != request.size).then(|| Instant::now() + REST);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        let nothing = self.gpu.device.create_command_encoder(&Default::default()).finish();
        Ok(self.gpu.wait(self.gpu.submit(nothing))?)
    }
}

impl Scene<'_> {
    /// Brings a picture up to date, in its own texture if that has the size.
    fn draw(&mut self, gpu: &Gpu, old: Option<Picture>, request: Option<(View, [u32; 2])>) -> Result<Option<Picture>> {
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
