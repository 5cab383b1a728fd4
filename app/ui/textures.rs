//! Lets egui sample the worker's textures where they are.

use super::worker::Picture;
use eframe::{
    egui::{Color32, Painter, Rect, TextureId, mutex::RwLock, pos2},
    egui_wgpu::Renderer,
};
use std::sync::Arc;

pub struct Textures {
    device: wgpu::Device,
    renderer: Arc<RwLock<Renderer>>,
    painted: Vec<(wgpu::TextureView, TextureId)>,
    /// Painted in the last pass, and not yet in this one.
    earlier: Vec<(wgpu::TextureView, TextureId)>,
}

impl Textures {
    pub fn new(device: wgpu::Device, renderer: Arc<RwLock<Renderer>>) -> Self {
        Self { device, renderer, painted: Vec::new(), earlier: Vec::new() }
    }

    pub fn paint(&mut self, painter: &Painter, picture: &Picture, rect: Rect) {
        let view = picture.texture.view();
        let entry = self.earlier.extract_if(.., |(known, _)| known == view).next().unwrap_or_else(|| {
            (view.clone(), self.renderer.write().register_native_texture(&self.device, view, wgpu::FilterMode::Linear))
        });
        painter.image(entry.1, rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        self.painted.push(entry);
    }

    /// Lets go of the textures that this pass did not paint.
    pub fn end_pass(&mut self) {
        for (_, id) in std::mem::replace(&mut self.earlier, std::mem::take(&mut self.painted)) {
            self.renderer.write().free_texture(&id);
        }
    }
}

/// The physical pixels that `rect` covers.
pub fn pixels(rect: Rect, pixels_per_point: f32) -> [u32; 2] {
    [rect.width(), rect.height()].map(|points| (points * pixels_per_point).round().max(1.0) as u32)
}
