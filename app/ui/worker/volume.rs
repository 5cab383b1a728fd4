//! Drawing the 3D view in pieces of bounded time, so that the window's own painting never waits long behind it.

use super::pictures::{Picture, Scene};
use crate::ui::viewport::orbit;
use anyhow::Result;
use depthloom_pipeline::{Gpu, Lens, Pipeline, Pose, Shading, View, ViewTexture};
use nalgebra::Vector3;
use std::time::{Duration, Instant};

/// What one piece may take. A slow adapter draws a changing view with fewer pixels, and a resting one band by band.
const BUDGET_S: f64 = 0.08;
const COARSEST: f64 = 4.0;
/// How long the view must stand still to be drawn with every pixel.
const REST: Duration = Duration::from_millis(200);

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

/// The sharp form of the picture on show, as far as it has come.
struct Sharpening {
    due: Instant,
    texture: Option<ViewTexture>,
    rows: u32,
}

pub struct VolumeStudio {
    gpu: Gpu,
    shown: Option<Picture>,
    /// Two textures alternate, so that the lines drawn over one always match what it shows.
    spare: Option<Picture>,
    s_per_pixel: f64,
    sharpening: Option<Sharpening>,
}

impl VolumeStudio {
    pub fn new(gpu: &Gpu) -> Self {
        let s_per_pixel = if gpu.is_software() { 1e-6 } else { 0.0 };
        Self { gpu: gpu.clone(), shown: None, spare: None, s_per_pixel, sharpening: None }
    }

    pub fn draw(&mut self, request: Option<VolumeRequest>, scene: &mut Scene) -> Result<Option<Picture>> {
        let Some(VolumeRequest { eye, shading, size }) = request else { return Ok(self.shown.clone()) };
        let world_from_camera = match eye {
            Eye::At(pose) => pose,
            Eye::Following { behind_m } => {
                scene.followed * Pose::new(Vector3::new(0.0, -0.22, -1.0) * behind_m, Vector3::x() * -0.09)
            }
        };
        let view = View::Volume { world_from_camera, lens: orbit::lens(size), shading };
        if self.shown.as_ref().is_none_or(|shown| (shown.view, shown.revision) != (view, scene.revision)) {
            let sharp_s = self.s_per_pixel * f64::from(size[0] * size[1]);
            // In half steps, so that textures are seldom made anew.
            let divisor = ((sharp_s / BUDGET_S).sqrt() * 2.0).round().clamp(2.0, 2.0 * COARSEST) / 2.0;
            let [width, height] = size.map(|side| (f64::from(side) / divisor).ceil() as u32);
            let start = Instant::now();
            let drawn = scene.draw(&self.gpu, self.spare.take(), Some((view, [width, height])))?;
            self.spare = std::mem::replace(&mut self.shown, drawn);
            self.gpu.wait(self.gpu.submit(self.gpu.encoder().finish()))?;
            self.s_per_pixel = start.elapsed().as_secs_f64() / f64::from(width * height);
            self.sharpening =
                (divisor > 1.0).then(|| Sharpening { due: Instant::now() + REST, texture: None, rows: 0 });
        }
        Ok(self.shown.clone())
    }

    /// When [`Self::sharpen`] has work.
    pub fn sharpen_at(&self) -> Option<Instant> {
        self.sharpening.as_ref().map(|sharpening| sharpening.due)
    }

    /// Draws one more band, and returns whether that completed the picture.
    pub fn sharpen(&mut self, pipeline: &mut Pipeline) -> Result<bool> {
        let (Some(Sharpening { due, texture, rows }), Some(shown)) = (self.sharpening.take(), &mut self.shown) else {
            return Ok(false);
        };
        let View::Volume { world_from_camera, lens, shading } = shown.view else { return Ok(false) };
        let whole = texture.unwrap_or_else(|| ViewTexture::new(&self.gpu, lens.width, lens.height));
        let [width, all_rows] = whole.size();
        let height = ((BUDGET_S / self.s_per_pixel) as u32 / width).max(8).min(all_rows - rows);
        let band = ViewTexture::new(&self.gpu, width, height);
        let lens = Lens { height, cy: lens.cy - f64::from(rows), ..lens };
        pipeline.render(&View::Volume { world_from_camera, lens, shading }, &band)?;

        let (mut encoder, mut place) = (self.gpu.encoder(), whole.view().texture().as_image_copy());
        place.origin.y = rows;
        encoder.copy_texture_to_texture(band.view().texture().as_image_copy(), place, band.view().texture().size());
        self.gpu.wait(self.gpu.submit(encoder.finish()))?;
        if rows + height < all_rows {
            self.sharpening = Some(Sharpening { due, texture: Some(whole), rows: rows + height });
        } else {
            shown.texture = whole;
        }
        Ok(self.sharpening.is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{config::Config, feed::Feed, run::Run};

    #[test]
    fn a_slow_adapter_draws_coarsely_and_its_bands_add_up_to_the_sharp_picture() {
        let (gpu, config) = (Gpu::open(None).unwrap(), Config::default());
        let mut run = Run::new(&gpu, Feed::open("demo:room@160x120", &config).unwrap(), &config.settings).unwrap();
        run.step().unwrap();
        let pipeline = &mut run.pipeline;
        let mut studio = VolumeStudio { s_per_pixel: 1.0, ..VolumeStudio::new(&gpu) };
        let request = VolumeRequest { eye: Eye::At(Pose::identity()), shading: Shading::Shaded, size: [64, 45] };
        let mut scene = Scene { pipeline, revision: 0, followed: Pose::identity(), has_frame: true, way_back: None };
        assert_eq!(studio.draw(Some(request), &mut scene).unwrap().unwrap().texture.size(), [16, 12]);

        studio.s_per_pixel = 1.0;
        assert_eq!((1..10).find(|_| studio.sharpen(scene.pipeline).unwrap()), Some(6));
        let sharp = studio.draw(Some(request), &mut scene).unwrap().unwrap();
        let at_once = scene.draw(&gpu, None, Some((sharp.view, request.size))).unwrap().unwrap();
        let pixels = sharp.texture.read(&gpu).unwrap();
        assert!(pixels.chunks(4).filter(|pixel| pixel[3] > 0).count() > 1000);
        assert_eq!(pixels, at_once.texture.read(&gpu).unwrap());
    }
}
