//! What the person scanning must see without looking away from the 3D view.

use super::Pass;
use crate::ui::{action::Action, theme, widgets};
use depthloom_pipeline::{Preset, Status};
use eframe::egui::{self, Color32, Rect, RichText, Sense, Ui, UiBuilder, vec2};

const WIDTH: f32 = 264.0;

/// Stacks them in the upper right corner of `over`.
pub fn banners(ui: &mut Ui, over: Rect, pass: &mut Pass) {
    let rect = over.shrink(10.0);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect.with_min_x(rect.right() - WIDTH)));
    let snapshot = &pass.scan.snapshot;
    if let Some(cause) = &snapshot.interruption {
        banner(ui, theme::BAD, "The camera has stopped", |ui| {
            ui.label(widgets::capitalised(cause));
            widgets::hint(ui, "The map is kept, and scanning goes on when the camera is back.");
        });
    } else if let Some((status, reason)) = pass.scan.latest().and_then(|report| Some((report.status, report.reason?))) {
        let title = if status == Status::Lost { "Lost" } else { "Tracking is weak" };
        banner(ui, theme::status_colour(status), title, |ui| {
            ui.label(reason.advice());
            if let Some(picture) = &snapshot.pictures.way_back {
                let [width, height] = picture.texture.size();
                let size = ui.available_width() * vec2(1.0, height as f32 / width as f32);
                let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
                ui.painter().rect_filled(rect, 0.0, theme::BACKDROP);
                pass.textures.paint(ui.painter(), picture, rect);
                widgets::hint(ui, "Go back to this view.");
            }
        });
    }
    if snapshot.outrun {
        banner(ui, theme::WARNING, "Slower than real time", |ui| {
            let effect = if pass.scan.is_live() { "some are dropped" } else { "playback is slowed" };
            widgets::hint(ui, format!("Frames come faster than this adapter tracks them, so {effect}."));
            let current = Preset::ALL.iter().position(|preset| preset.settings() == snapshot.settings);
            if let Some(lighter) = current.unwrap_or(1).checked_sub(1).map(|index| Preset::ALL[index]) {
                let button = ui.button(format!("Restart with {}", lighter.name()));
                if button.on_hover_text("A lighter preset. The map starts over.").clicked() {
                    pass.actions.push(Action::RestartWith(lighter));
                }
            }
        });
    }
}

fn banner(ui: &mut Ui, colour: Color32, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.push_id(title, |ui| {
        theme::tinted(colour).inner_margin(egui::Margin::same(10)).show(ui, |ui| {
            ui.take_available_width();
            ui.label(RichText::new(title).size(15.0).color(colour));
            contents(ui);
        });
    });
}
