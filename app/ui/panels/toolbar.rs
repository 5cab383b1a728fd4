//! The row of controls along the top.

use super::Pass;
use crate::ui::{
    action, theme,
    widgets::{self, Icon},
};
use eframe::egui::{self, Button, RichText, Ui, containers::menu::MenuButton};

/// The switches that outlast a restart.
#[derive(Clone, Copy)]
pub struct Playback {
    pub real_time: bool,
    pub fusion: bool,
}

pub fn toolbar(ui: &mut Ui, pass: &mut Pass, playback: Playback) {
    ui.spacing_mut().interact_size.y = widgets::ROW_HEIGHT;
    ui.horizontal(|ui| {
        pass.actions.button(ui, &action::SOURCES);
        ui.scope(|ui| {
            ui.set_max_width(ui.available_width() * 0.16);
            ui.add(egui::Label::new(RichText::new(&pass.scan.opened.name).size(15.0)).truncate());
        });
        let has_source = pass.scan.opened.source.is_some();
        if has_source {
            ui.add_space(8.0);
            transport(ui, pass);
        }
        widgets::from_right(ui, |ui| {
            export_menu(ui, pass);
            if has_source {
                scan_controls(ui, pass, playback);
                ui.add_space(8.0);
                progress(ui, pass);
            }
        });
    });
}

fn transport(ui: &mut Ui, Pass { scan, actions, .. }: &mut Pass) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        if !scan.is_live() {
            actions.icon(ui, &action::RESTART, Icon::Restart, action::RESTART.label);
        }
        if scan.snapshot.ended {
            ui.disable();
        }
        let (icon, name) = if scan.snapshot.playing { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
        let button = Button::new(icon.atom()).fill(theme::ACCENT_FILL).min_size(egui::vec2(46.0, 0.0));
        actions.custom(ui, &action::PLAY, button).accessible_name(name);
        actions.icon(ui, &action::STEP, Icon::Step, action::STEP.label);
    });
}

fn export_menu(ui: &mut Ui, Pass { scan, actions, .. }: &mut Pass) {
    MenuButton::from_button(widgets::primary("Export")).ui(ui, |ui| {
        ui.set_min_width(200.0);
        ui.spacing_mut().button_padding = egui::vec2(8.0, 5.0);
        actions.menu_entry(ui, &action::MESH);
        actions.menu_entry(ui, &action::POINTS);
        ui.add_enabled_ui(scan.opened.source.is_some(), |ui| actions.menu_entry(ui, &action::TRAJECTORY));
        actions.menu_entry(ui, &action::MAP);
        actions.menu_entry(ui, &action::SCREENSHOT);
    });
}

/// From the right.
fn scan_controls(ui: &mut Ui, Pass { scan, actions, .. }: &mut Pass, playback: Playback) {
    ui.add_enabled_ui(!scan.snapshot.finished && scan.latest().is_some(), |ui| actions.button(ui, &action::FINISH));
    actions.button(ui, &action::RESET);
    if scan.is_live() {
        let label = scan.snapshot.recorded_frames.map_or(action::RECORD.label, |_| "Stop recording");
        actions.custom(ui, &action::RECORD, Button::new((Icon::Record.atom(), label)));
    }
    ui.add_space(8.0);
    actions.switch(ui, &action::FUSION, playback.fusion);
    if !scan.is_live() {
        actions.switch(ui, &action::REAL_TIME, playback.real_time);
    }
}

/// From the right, in the space that is left.
fn progress(ui: &mut Ui, Pass { scan, .. }: &Pass) {
    let position = scan.snapshot.position;
    let Some(count) = scan.opened.source.as_ref().and_then(|source| source.frame_count) else {
        let recorded = scan.snapshot.recorded_frames.map(|frames| format!(", {frames} recorded")).unwrap_or_default();
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.weak(format!("Frame {position}{recorded}"))
        });
        return;
    };
    // As wide as its last value, so that the bar stands still.
    let width = 16.0 * count.to_string().len() as f32 + 14.0;
    ui.add_sized([width, widgets::ROW_HEIGHT], egui::Label::new(RichText::new(format!("{position} / {count}")).weak()));
    widgets::progress_bar(ui, position as f32 / count as f32);
}
