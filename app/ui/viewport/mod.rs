//! The large 3D view.

pub mod orbit;
mod overlay;

use super::{
    action,
    panels::Pass,
    scan::Scan,
    textures, theme, widgets,
    worker::{Eye, Opened, VolumeRequest},
};
use depthloom_pipeline::{Pose, Shading, View};
use eframe::egui::{
    self, Align, Color32, Key, Layout, PointerButton, Rect, Response, Sense, Ui, UiBuilder, emath::GuiRounding, vec2,
};
use nalgebra::Vector3;
use orbit::Orbit;
use overlay::{Overlay, position};

const SHADINGS: [(Shading, &str); 3] =
    [(Shading::Colour, "Colour"), (Shading::Shaded, "Shaded"), (Shading::Normals, "Normals")];
const FOLLOW_BEHIND_M: f64 = 0.8;
/// How far ahead of the camera the view turns about when following ends, against how far it was behind.
const PIVOT_AHEAD: f64 = 2.0;
const TURN_RAD_PER_POINT: f64 = 0.006;

#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Estimate,
    Truth,
    Keyframes,
    Loops,
}

const LAYERS: [(Layer, &str, Color32); 4] = [
    (Layer::Estimate, "Estimated path", theme::ACCENT),
    (Layer::Truth, "True path", theme::GOOD),
    (Layer::Keyframes, "Keyframes", theme::WARNING),
    (Layer::Loops, "Loops", theme::VIOLET),
];

pub struct Viewport {
    /// `None` while the view follows the camera.
    free: Option<Orbit>,
    behind_m: f64,
    shading: Shading,
    hidden: [bool; LAYERS.len()],
    /// Waiting for the map's bounds.
    framing: bool,
}

impl Default for Viewport {
    fn default() -> Self {
        let hidden = [false; LAYERS.len()];
        Self { free: None, behind_m: FOLLOW_BEHIND_M, shading: Shading::Colour, hidden, framing: false }
    }
}

impl Viewport {
    pub fn start_over(&mut self, opened: &Opened) {
        // A short-range camera is followed more closely.
        let far_m = opened.source.as_ref().map_or(4.0, |source| source.calibration.range_m[1]);
        self.behind_m = FOLLOW_BEHIND_M.min(f64::from(far_m) / 5.0);
        (self.free, self.framing) = (None, opened.source.is_none());
    }

    pub fn toggle_follow(&mut self, scan: &Scan) {
        self.free = self.free.is_none().then(|| self.orbit(scan));
    }

    pub fn frame_all(&mut self) {
        self.framing = true;
    }

    pub fn next_shading(&mut self) {
        let current = SHADINGS.iter().position(|(shading, _)| *shading == self.shading).unwrap_or(0);
        self.shading = SHADINGS[(current + 1) % SHADINGS.len()].0;
    }

    pub fn show(&mut self, ui: &mut Ui, pass: &mut Pass) {
        let rect = ui.max_rect().round_to_pixels(ui.pixels_per_point());
        let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Canvas, true, "3D view"));
        self.steer(ui, &response, pass.scan);
        if let Some(bounds_m) = pass.scan.snapshot.bounds_m.filter(|_| self.framing) {
            let framed = self.orbit(pass.scan).framing(&orbit::corners(bounds_m), rect.aspect_ratio().into());
            (self.free, self.framing) = (Some(framed), false);
        }
        ui.painter().add(egui::Shape::gradient_rect(rect, egui::Direction::TopDown, theme::SKY));
        if let Some(picture) = &pass.scan.snapshot.pictures.volume
            && let View::Volume { world_from_camera, lens, .. } = &picture.view
        {
            // Until a picture of the new size arrives, a resized view keeps the old one's shape.
            let width = rect.height() * lens.width as f32 / lens.height as f32;
            let (painter, covered) =
                (ui.painter_at(rect), Rect::from_center_size(rect.center(), vec2(width, rect.height())));
            pass.textures.paint(&painter, picture, covered);
            self.draw_lines(&Overlay::new(painter, covered, world_from_camera, lens), pass);
        }
        self.controls(ui, rect.shrink(10.0), pass);
        let eye = self.free.map_or(Eye::Following { behind_m: self.behind_m }, |orbit| Eye::At(orbit.world_from_eye));
        let size = textures::pixels(rect, ui.pixels_per_point());
        pass.wanted.volume = Some(VolumeRequest { eye, shading: self.shading, size });
        pass.wanted.bounds |= self.framing;
    }

    /// The free viewpoint; while following, the one on show.
    fn orbit(&self, scan: &Scan) -> Orbit {
        self.free.unwrap_or_else(|| {
            let world_from_eye = match scan.snapshot.pictures.volume.as_ref().map(|picture| picture.view) {
                Some(View::Volume { world_from_camera, .. }) => world_from_camera,
                _ => Pose::identity(),
            };
            let cameras = [&scan.snapshot.course.estimate[..], &scan.snapshot.overview.keyframes].concat();
            Orbit { world_from_eye, distance_m: self.behind_m * (1.0 + PIVOT_AHEAD), up: orbit::up_direction(&cameras) }
        })
    }

    fn steer(&mut self, ui: &Ui, response: &Response, scan: &Scan) {
        self.framing |= response.double_clicked();
        let drag = response.drag_delta();
        if drag != egui::Vec2::ZERO {
            let (x, y) = (f64::from(drag.x), f64::from(drag.y));
            let turning = response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
            self.free = Some(if turning {
                self.orbit(scan).turned(x * TURN_RAD_PER_POINT, y * TURN_RAD_PER_POINT)
            } else {
                self.orbit(scan).moved(Vector3::new(-x, -y, 0.0) / f64::from(response.rect.height()))
            });
        }
        let zoom = f64::from(ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y * 0.003).exp()));
        if response.hovered() && zoom != 1.0 {
            match &mut self.free {
                Some(orbit) => *orbit = orbit.zoomed(zoom),
                None => self.behind_m = (self.behind_m / zoom).clamp(0.02, 12.0),
            }
        }
        let (flight, step_s) = ui.input(|input| {
            let held = |key| f64::from(u8::from(input.key_down(key) && !input.modifiers.command));
            let axes = [(Key::D, Key::A), (Key::Q, Key::E), (Key::W, Key::S)];
            (Vector3::from(axes.map(|(more, less)| held(more) - held(less))), input.stable_dt.min(0.1))
        });
        let keys_are_free = !ui.ctx().text_edit_focused() && ui.memory(|memory| memory.top_modal_layer().is_none());
        if flight != Vector3::zeros() && keys_are_free {
            self.free = Some(self.orbit(scan).moved(flight * 0.6 * f64::from(step_s)));
            ui.ctx().request_repaint();
        }
    }

    fn draw_lines(&self, overlay: &Overlay, pass: &Pass) {
        let (course, overview) = (&pass.scan.snapshot.course, &pass.scan.snapshot.overview);
        let lens = pass.scan.opened.source.as_ref().map_or(orbit::lens([4, 3]), |source| source.calibration.depth);
        let size_m = f64::from(pass.scan.snapshot.depth_range_m[1]).min(4.0) / 32.0;
        for (layer, _, colour) in LAYERS.into_iter().rev().filter(|(layer, ..)| !self.hidden[*layer as usize]) {
            match layer {
                Layer::Estimate => overlay.path(course.estimate.iter().map(position), 2.0, colour),
                Layer::Truth => overlay.path(course.truth_m.iter().copied(), 3.0, colour),
                Layer::Keyframes => {
                    overview.keyframes.iter().for_each(|pose| overlay.frustum(pose, &lens, size_m / 4.0, 1.0, colour));
                }
                Layer::Loops => {
                    for ends in &overview.loops {
                        overlay.path(
                            ends.iter().filter_map(|end| overview.keyframes.get(*end)).map(position),
                            2.5,
                            colour,
                        );
                    }
                }
            }
        }
        if let Some(report) = pass.scan.latest() {
            let colour = if report.reason.is_some() { theme::status_colour(report.status) } else { Color32::WHITE };
            overlay.frustum(&report.world_from_camera, &lens, size_m, 2.0, colour);
        }
        if let Some([x0, y0, z0, x1, y1, z1]) = pass.config.export.crop_m {
            overlay.cuboid([[x0, y0, z0], [x1, y1, z1]], 1.5, theme::PINK);
        }
    }

    fn controls(&mut self, ui: &mut Ui, rect: Rect, pass: &mut Pass) {
        let top = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::left_to_right(Align::Min)));
        floating_row(top, |ui| {
            if pass.scan.opened.source.is_some() {
                pass.actions.custom(ui, &action::FOLLOW, egui::Button::selectable(self.free.is_none(), "Follow"));
            }
            pass.actions.custom(ui, &action::FRAME_ALL, egui::Button::selectable(false, action::FRAME_ALL.label));
        });
        floating_row(top, |ui| {
            for (shading, name) in SHADINGS {
                action::SHADING.explain(ui.selectable_value(&mut self.shading, shading, name));
            }
        });

        let (course, overview) = (&pass.scan.snapshot.course, &pass.scan.snapshot.overview);
        let counts = [course.estimate.len(), course.truth_m.len(), overview.keyframes.len(), overview.loops.len()];
        if counts != [0; LAYERS.len()] {
            let foot = rect.with_min_y(rect.bottom() - widgets::ROW_HEIGHT - 2.0);
            floating_row(&mut ui.new_child(UiBuilder::new().max_rect(foot)), |ui| {
                for ((_, name, colour), hidden) in
                    LAYERS.into_iter().zip(&mut self.hidden).zip(counts).filter_map(present)
                {
                    let shade = |colour: Color32| if *hidden { theme::MUTED.gamma_multiply(0.5) } else { colour };
                    let name = egui::RichText::new(name).small().color(shade(theme::TEXT));
                    let button = egui::Button::new((widgets::swatch(shade(colour)), name)).frame_when_inactive(false);
                    *hidden ^= ui.add(button.small()).on_hover_text("Show or hide").clicked();
                }
            });
        }
    }
}

fn present<T>((layer, count): (T, usize)) -> Option<T> {
    (count > 0).then_some(layer)
}

pub fn floating_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    theme::floating().show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.horizontal(contents);
    });
}
