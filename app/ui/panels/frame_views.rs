//! The small views of the latest frame, any of which can take the 3D view's place.

use super::Pass;
use crate::ui::{scan::Scan, textures, theme, viewport, widgets, worker::FRAME_VIEWS};
use depthloom_pipeline::{Outcome, PixelProbe, View};
use eframe::egui::{
    self, Align2, FontId, Rect, Response, RichText, Sense, Ui, UiBuilder, Vec2, emath::GuiRounding, pos2, vec2,
};

/// The title and meaning of each of [`FRAME_VIEWS`].
const TITLES: [(&str, &str); FRAME_VIEWS.len()] = [
    ("Camera", "The colour camera's image"),
    ("Depth", "The measured depth"),
    ("Surface", "This frame's surface, after filtering"),
    ("Reference", "The raycast of the map that the next frame is tracked against"),
    ("ICP outcome", "What became of each pixel in tracking"),
];
const GAP: f32 = 8.0;
const TITLE_HEIGHT: f32 = 20.0;
const LEGEND: Vec2 = vec2(152.0, 106.0);

#[derive(Default)]
pub struct FrameViews {
    enlarged: Option<usize>,
}

impl FrameViews {
    /// The height that the strip needs, out of the space that it shares with the 3D view.
    pub fn height(space: Vec2, scan: &Scan) -> f32 {
        (tile_size(space - vec2(24.0, 0.0), scan).y.clamp(LEGEND.y, LEGEND.y.max(space.y * 0.24)) + TITLE_HEIGHT)
            .round()
    }

    pub fn strip(&mut self, ui: &mut Ui, pass: &mut Pass) {
        let area = ui.max_rect();
        let size = tile_size(area.size() - vec2(0.0, TITLE_HEIGHT), pass.scan);
        for (index, (title, meaning)) in TITLES.into_iter().enumerate() {
            let corner = area.min + vec2(index as f32 * (size.x + GAP), 0.0);
            let head = Rect::from_min_size(corner, vec2(size.x, TITLE_HEIGHT - 4.0));
            let text = RichText::new(title).size(13.0).weak();
            ui.new_child(UiBuilder::new().max_rect(head)).label(text).on_hover_text(meaning);
            let rect = Rect::from_min_size(corner + vec2(0.0, TITLE_HEIGHT), size);
            let enlarged = self.enlarged == Some(index);
            if tile(ui, rect, index, format!("{title} view"), pass).clicked() {
                self.enlarged = (!enlarged).then_some(index);
            }
            if enlarged {
                ui.painter().rect_stroke(rect, 1.0, (2.0, theme::ACCENT), egui::StrokeKind::Outside);
            }
        }
        let left = area.left() + FRAME_VIEWS.len() as f32 * (size.x + GAP) + 2.0;
        let legend = Rect::from_min_size(pos2(left, area.top() + TITLE_HEIGHT), LEGEND - vec2(2.0, 0.0));
        outcome_legend(&mut ui.new_child(UiBuilder::new().max_rect(legend)), pass.scan);
    }

    /// Shows the enlarged view, and returns whether there is one.
    pub fn enlarged(&mut self, ui: &mut Ui, pass: &mut Pass) -> bool {
        let Some(index) = self.enlarged else { return false };
        let area = ui.max_rect().shrink(10.0);
        let size = fitted(area.size(), pass.scan);
        let mut back =
            tile(ui, Rect::from_center_size(area.center(), size), index, "Enlarged view".into(), pass).clicked();
        viewport::floating_row(&mut ui.new_child(UiBuilder::new().max_rect(area)), |ui| {
            back |= ui.selectable_label(false, "Back to 3D").clicked();
        });
        self.enlarged.take_if(|_| back);
        true
    }
}

fn tile_size(space: Vec2, scan: &Scan) -> Vec2 {
    fitted(vec2((space.x - LEGEND.x) / FRAME_VIEWS.len() as f32 - GAP, space.y), scan)
}

/// The largest size within `space` that has the depth image's shape.
fn fitted(space: Vec2, scan: &Scan) -> Vec2 {
    let lens = scan.opened.source.as_ref().map(|source| source.calibration.depth);
    let shape = lens.map_or(vec2(4.0, 3.0), |lens| vec2(lens.width as f32, lens.height as f32));
    (shape * (space / shape).min_elem()).floor().max(Vec2::splat(1.0))
}

fn tile(ui: &mut Ui, rect: Rect, index: usize, name: String, pass: &mut Pass) -> Response {
    let rect = rect.round_to_pixels(ui.pixels_per_point());
    let response = ui.allocate_rect(rect, Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
    ui.painter().rect_filled(rect, 0.0, theme::BACKDROP);
    let (view, snapshot) = (FRAME_VIEWS[index], &pass.scan.snapshot);
    if view == View::Colour && pass.scan.opened.source.as_ref().is_none_or(|source| source.calibration.colour.is_none())
    {
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, "No colour", FontId::proportional(12.0), theme::MUTED);
        return response;
    }
    // One picture serves the small view and the enlarged one.
    let size = &mut pass.wanted.frame_views[index];
    *size = (*size).max(Some(textures::pixels(rect, ui.pixels_per_point())));
    let Some(picture) = &snapshot.pictures.frame_views[index] else { return response };
    pass.textures.paint(ui.painter(), picture, rect);
    if view == View::Depth {
        depth_scale(ui.painter(), rect, snapshot.depth_range_m);
    }
    if let Some(pointer) = response.hover_pos() {
        pass.wanted.probe = Some(((pointer - rect.min) / rect.size()).into());
        if let Some(probe) = &snapshot.probe {
            let tooltip =
                egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, egui::PopupAnchor::Pointer);
            tooltip.gap(14.0).show(|ui| ui.add(egui::Label::new(reading(view, probe)).extend()));
        }
    }
    response.on_hover_cursor(egui::CursorIcon::Crosshair)
}

/// The value under the pointer, in words.
fn reading(view: View, probe: &PixelProbe) -> String {
    let metres = |depth_m: Option<f32>| depth_m.map(|depth_m| format!("{depth_m:.3} m"));
    let value = match view {
        View::Colour => probe.rgb.map(|[red, green, blue]| format!("RGB {red}, {green}, {blue}")),
        View::Depth => metres(probe.depth_m),
        View::Surface => probe.normal.map(|[x, y, z]| format!("Normal {x:.2}, {y:.2}, {z:.2}")),
        View::Reference => metres(probe.reference_depth_m),
        View::Track | View::Volume { .. } => Some(widgets::capitalised(probe.outcome.name())),
    };
    value.unwrap_or_else(|| "Nothing here".into())
}

/// A band along the foot of the depth view, between its nearest and farthest depth.
fn depth_scale(painter: &egui::Painter, over: Rect, [near_m, far_m]: [f32; 2]) {
    let band = over.with_min_y(over.bottom() - 17.0);
    painter.rect_filled(band, 0.0, theme::BACKDROP.gamma_multiply(0.9));
    let band = band.shrink2(vec2(4.0, 5.5));
    let label =
        |anchor, align, text: String| painter.text(anchor, align, text, FontId::proportional(11.0), theme::TEXT);
    let near = label(band.left_center(), Align2::LEFT_CENTER, format!("{near_m}"));
    let far = label(band.right_center(), Align2::RIGHT_CENTER, format!("{far_m} m"));
    let mut ramp = egui::Mesh::default();
    for (stop, rgb) in View::DEPTH_SCALE.into_iter().enumerate() {
        let x = egui::lerp(near.right() + 4.0..=far.left() - 4.0, stop as f32 / (View::DEPTH_SCALE.len() - 1) as f32);
        let first = ramp.vertices.len() as u32;
        ramp.colored_vertex(pos2(x, band.top()), theme::rgb(rgb));
        ramp.colored_vertex(pos2(x, band.bottom()), theme::rgb(rgb));
        if stop > 0 {
            ramp.add_triangle(first - 2, first - 1, first);
            ramp.add_triangle(first - 1, first, first + 1);
        }
    }
    painter.add(ramp);
}

fn outcome_legend(ui: &mut Ui, scan: &Scan) {
    let counts = scan.latest().map(|report| report.outcomes).unwrap_or_default();
    let pixels = counts.iter().sum::<u32>().max(1) as f32;
    ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
    ui.spacing_mut().interact_size.y = 16.0;
    for (outcome, count) in Outcome::ALL.into_iter().zip(counts) {
        let name = |ui: &mut Ui| widgets::legend(ui, theme::rgb(outcome.rgb()), RichText::new(outcome.name()).small());
        let share = RichText::new(format!("{:.0}%", count as f32 / pixels * 100.0)).small().weak();
        egui::Sides::new().show(ui, name, |ui| ui.label(share));
    }
}
