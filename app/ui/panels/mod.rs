//! The parts of the window around the 3D view.

mod banners;
mod frame_views;
mod mesh;
mod settings;
mod timings;
mod toolbar;
mod tracking;

pub use banners::banners;
pub use frame_views::FrameViews;
pub use toolbar::{Playback, toolbar};

use super::{
    Target,
    action::{Action, Actions},
    scan::Scan,
    textures::Textures,
    theme, widgets,
    worker::Wanted,
};
use crate::config::Config;
use depthloom_pipeline::Gpu;
use eframe::egui::{self, Align2, FontId, Margin, RichText, Ui};

/// What panels read and write in one pass.
pub struct Pass<'a> {
    pub scan: &'a Scan,
    pub gpu: &'a Gpu,
    pub config: &'a mut Config,
    pub textures: &'a mut Textures,
    pub actions: &'a mut Actions,
    pub wanted: &'a mut Wanted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Hash)]
enum Tab {
    #[default]
    Tracking,
    Timings,
    Settings,
    Mesh,
}

#[derive(Default)]
pub struct Sidebar {
    tab: Tab,
    crop: mesh::Crop,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, pass: &mut Pass) {
        let foot = egui::Panel::bottom("adapter").frame(theme::panel(Margin { top: 8, ..Margin::ZERO }));
        foot.resizable(false).show(ui, |ui| adapter(ui, pass.gpu));
        let tab = if pass.scan.opened.source.is_some() {
            tracking::status(ui, pass.scan);
            ui.add_space(4.0);
            let tabs = [
                (Tab::Tracking, "Tracking"),
                (Tab::Timings, "Timings"),
                (Tab::Settings, "Settings"),
                (Tab::Mesh, "Mesh"),
            ];
            self.tab = widgets::segmented(ui, Some(self.tab), &tabs).unwrap_or(self.tab);
            self.tab
        } else {
            saved_map(ui, pass);
            Tab::Mesh
        };
        if tab == Tab::Settings {
            settings::restart_offer(ui, pass);
        }
        // The scroll bar floats in the panel's margin, beside the figures and not over them.
        let rect = ui.available_rect_before_wrap();
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(rect.with_max_x(rect.right() + 11.0)));
        egui::ScrollArea::vertical().id_salt(tab).auto_shrink(false).show(ui, |ui| {
            ui.set_width(rect.width());
            match tab {
                Tab::Tracking => tracking::figures(ui, pass.scan),
                Tab::Timings => timings::show(ui, pass.scan),
                Tab::Settings => settings::show(ui, pass),
                Tab::Mesh => mesh::show(ui, pass, &mut self.crop),
            }
            ui.add_space(8.0);
        });
    }
}

fn saved_map(ui: &mut Ui, pass: &mut Pass) {
    theme::tinted(theme::ACCENT).show(ui, |ui| {
        ui.take_available_width();
        ui.heading("Saved map");
        let overview = &pass.scan.snapshot.overview;
        ui.weak(format!("{} keyframes, {} loops", overview.keyframes.len(), overview.loops.len()));
        if ui.button("Go on scanning…").on_hover_text("Choose a camera or recording to add to this map").clicked() {
            pass.actions.push(Action::GoOnInMap);
        }
    });
}

pub fn adapter(ui: &mut Ui, gpu: &Gpu) {
    let (kind, colour) =
        if gpu.is_software() { ("No GPU; in software", theme::WARNING) } else { ("GPU", theme::MUTED) };
    ui.add(egui::Label::new(RichText::new(format!("{kind}: {}", gpu.name())).small().color(colour)).truncate());
}

/// Fills the window while a source opens.
pub fn opening(ui: &mut Ui, target: &Target, actions: &mut Actions) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.42);
        ui.heading(format!("Opening {}…", target.text()));
        ui.add_space(8.0);
        if ui.button("Cancel").clicked() {
            actions.push(Action::ToggleSources);
        }
    });
}

/// Covers the window while a file is dragged over it.
pub fn drop_hint(ctx: &egui::Context) {
    if ctx.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = ctx.layer_painter(egui::LayerId::new(egui::Order::Tooltip, egui::Id::unique("drop hint")));
        let rect = ctx.content_rect();
        let stroke = (2.0, theme::ACCENT);
        painter.rect(rect.shrink(8.0), 10, theme::BACKDROP.gamma_multiply(0.85), stroke, egui::StrokeKind::Inside);
        painter.text(rect.center(), Align2::CENTER_CENTER, "Drop to open", FontId::proportional(26.0), theme::TEXT);
    }
}

/// A plot over frames that is only looked at.
fn plain_plot(id: &str, height: f32) -> egui_plot::Plot<'_> {
    egui_plot::Plot::new(id)
        .height(height)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_grid([false, true])
        .x_grid_spacer(frame_marks)
        .grid_color(theme::LINE)
        .set_margin_fraction(egui::vec2(0.0, 0.08))
        .y_axis_min_width(26.0)
        .include_y(0.0)
}

/// Up to four marks, at round frame numbers.
fn frame_marks(input: egui_plot::GridInput) -> Vec<egui_plot::GridMark> {
    let (first, last) = input.bounds;
    let step_size =
        [1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter().find(|step| step * 4.0 > last - first).unwrap_or(100.0);
    let steps = (first / step_size).ceil() as i64..=(last / step_size) as i64;
    steps.map(|step| egui_plot::GridMark { value: step as f64 * step_size, step_size }).collect()
}

/// The label of the plotted point under the pointer.
fn point_label(hover: &egui_plot::HoverPosition, unit: &str) -> Option<String> {
    let egui_plot::HoverPosition::NearDataPoint { plot_name, position, .. } = hover else { return None };
    Some(format!("{plot_name}\n{:.2} {unit} at frame {:.0}", position.y, position.x))
}
