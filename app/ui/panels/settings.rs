//! The editor of every setting, made from the pipeline's table of them.

use super::Pass;
use crate::ui::{
    action::{Action, FileJob},
    theme, widgets,
};
use depthloom_datasets::realsense::{CameraOptions, CameraRemote};
use depthloom_pipeline::{
    Preset, Settings,
    settings::{Field, Kind, Value},
};
use eframe::egui::{self, ComboBox, DragValue, Ui};
use std::ops::RangeInclusive;

/// Keys end in their unit, which the editor shows beside the value.
const UNIT_SUFFIXES: [&str; 4] = ["_m", "_mb", "_s", "_rad"];

pub fn restart_offer(ui: &mut Ui, pass: &mut Pass) {
    if pass.scan.needs_restart(pass.config) {
        // At the foot, so that the editor in use does not move when it appears.
        let panel = egui::Panel::bottom("restart offer")
            .frame(theme::tinted(theme::WARNING).inner_margin(8).outer_margin(egui::Margin::symmetric(0, 6)));
        panel.resizable(false).show_separator_line(false).show(ui, |ui| {
            let sides = egui::Sides::new().height(widgets::ROW_HEIGHT);
            if sides.show(ui, |ui| ui.label("This needs a new map."), |ui| ui.button("Restart to apply")).1.clicked() {
                pass.actions.push(Action::Restart);
            }
        });
    }
}

pub fn show(ui: &mut Ui, pass: &mut Pass) {
    let settings = &mut pass.config.settings;
    widgets::section(ui, "Preset");
    let current = Preset::ALL.into_iter().find(|preset| preset.settings() == *settings);
    if let Some(preset) = widgets::segmented(ui, current, &Preset::ALL.map(|preset| (preset, preset.name()))) {
        *settings = preset.settings();
    }
    ui.horizontal(|ui| {
        for (label, job) in [("Load settings…", FileJob::LoadSettings), ("Save settings…", FileJob::SaveSettings)] {
            if ui.button(label).clicked() {
                pass.actions.push(Action::AskForPath(job));
            }
        }
    });
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().button_padding.y = 3.0;
    if let Some(camera) = &pass.scan.opened.camera {
        camera_options(ui, camera, &mut pass.config.camera);
    }
    for group in Settings::FIELDS.chunk_by(|a, b| a.group == b.group) {
        ui.add_space(6.0);
        ui.separator();
        // Voxel size is what most people come for.
        let title = egui::RichText::new(group[0].group).size(15.0);
        let header = egui::CollapsingHeader::new(title).default_open(group[0].group == "Map");
        header.show_unindented(ui, |ui| group.iter().for_each(|field| edit(ui, field, settings)));
    }
}

fn edit(ui: &mut Ui, field: &Field, settings: &mut Settings) {
    let stem = UNIT_SUFFIXES.iter().find_map(|suffix| field.key.strip_suffix(suffix)).unwrap_or(field.key);
    let name = widgets::capitalised(&stem.replace('_', " "));
    let when = if field.live { "Applies at once." } else { "Applies after a restart." };
    let meaning = format!("{}\n{when}\n{}: {}", field.meaning, field.key, field.kind);
    let mut value = field.get(settings);
    widgets::editor_row(ui, &name, &meaning, |ui| match (&mut value, field.kind) {
        (Value::Flag(flag), _) => ui.add(egui::Checkbox::without_text(flag)),
        (Value::Number(value), Kind::Whole { min, max }) => {
            let speed = (*value * 0.01).max(0.05);
            let unit = field.unit.strip_suffix('s').filter(|_| *value == 1.0).unwrap_or(field.unit);
            ui.add(number(value, min..=max, unit).speed(speed).fixed_decimals(0))
        }
        (Value::Number(value), Kind::Real { min, max }) => ui.add(number(value, min..=max, field.unit)),
        (Value::Choice(chosen), Kind::Choice(names)) => choice(ui, field.key, chosen, names.iter().copied()),
        (value, _) => ui.label(value.to_string()),
    });
    if let (Value::Number(number), Kind::Whole { .. }) = (&mut value, field.kind) {
        *number = number.round();
    }
    if let Err(error) = field.set(settings, &value) {
        ui.colored_label(theme::WARNING, error.to_string());
    }
}

/// A number to drag or type, with its unit.
pub fn number<'a, T: egui::emath::Numeric>(value: &'a mut T, range: RangeInclusive<T>, unit: &str) -> DragValue<'a> {
    let speed = value.to_f64().abs().max((range.end().to_f64() - range.start().to_f64()) * 1e-3) * 0.01;
    let suffix = if unit.is_empty() { String::new() } else { format!(" {unit}") };
    let editor = DragValue::new(value).range(range).speed(speed).suffix(suffix).update_while_editing(false);
    let editor = editor.custom_parser(|text| text.trim().replace(',', ".").parse().ok());
    editor.custom_formatter(|value, _| (value as f32).to_string()).min_size(egui::vec2(104.0, 0.0))
}

fn choice<'a>(ui: &mut Ui, id: &str, chosen: &mut String, names: impl Iterator<Item = &'a str>) -> egui::Response {
    let list = ComboBox::from_id_salt(id).width(104.0).selected_text(chosen.clone());
    list.show_ui(ui, |ui| names.for_each(|name| drop(ui.selectable_value(chosen, name.into(), name)))).response
}

fn camera_options(ui: &mut Ui, camera: &CameraRemote, options: &mut CameraOptions) {
    const AS_IS: &str = "auto";
    widgets::section(ui, "Camera");
    let limits = camera.limits();
    let levels = [
        ("Laser power", "mW", "The projector's power", &mut options.laser_power_mw, limits.laser_power_mw, 150.0),
        ("Exposure", "µs", "The depth sensor's exposure", &mut options.exposure_us, limits.exposure_us, 8500.0),
    ];
    for (name, unit, meaning, level, range, first) in levels {
        let Some(range) = range else { continue };
        widgets::editor_row(ui, name, meaning, |ui| {
            let editor = level.as_mut().map(|level| ui.add(number(level, range.clone(), unit)));
            let automatic = ui.checkbox(&mut level.is_none(), AS_IS);
            if automatic.changed() {
                *level = level.is_none().then(|| f32::clamp(first, *range.start(), *range.end()));
            }
            editor.unwrap_or(automatic)
        });
    }
    if !limits.visual_presets.is_empty() {
        let mut chosen = options.visual_preset.clone().unwrap_or_else(|| AS_IS.into());
        let names = [AS_IS].into_iter().chain(limits.visual_presets.iter().map(String::as_str));
        let meaning = "The camera's own tuning of its depth";
        widgets::editor_row(ui, "Visual preset", meaning, |ui| choice(ui, "visual preset", &mut chosen, names));
        options.visual_preset = (chosen != AS_IS).then_some(chosen);
    }
    if let Some(refusal) = camera.refusal() {
        ui.colored_label(theme::WARNING, widgets::capitalised(&refusal));
    }
}
