//! What is done to the mesh before it is written.

use super::{Pass, settings};
use crate::ui::{
    action::{self, Action, FileJob},
    widgets,
};
use eframe::egui::{self, Ui};

const AXES: [&str; 3] = ["x, to the right", "y, downwards", "z, ahead"];
const THINNEST_M: f32 = 0.02;

/// The state of the crop box's editor.
#[derive(Default)]
pub struct Crop {
    /// Waiting for the map's bounds, to fit the box to them.
    fitting: bool,
    /// What the sliders span.
    span_m: Option<[f32; 6]>,
}

pub fn show(ui: &mut Ui, pass: &mut Pass, crop: &mut Crop) {
    let options = &mut pass.config.export;
    widgets::section(ui, "Small pieces");
    let meaning = "Floating pieces with less area are left out of the written mesh; 0 keeps all.";
    widgets::editor_row(ui, "Smallest piece", meaning, |ui| {
        ui.add(settings::number(&mut options.smallest_piece_m2, 0.0..=100.0, "m²").speed(0.001))
    });
    widgets::hint(ui, meaning);

    widgets::section(ui, "Crop box");
    let mut cropping = options.crop_m.is_some() || crop.fitting;
    let sides = egui::Sides::new().height(widgets::ROW_HEIGHT);
    let has_box = options.crop_m.is_some();
    let (switch, fit) =
        sides.show(ui, |ui| ui.checkbox(&mut cropping, "Crop"), |ui| has_box && ui.button("Fit to map").clicked());
    crop.fitting = cropping && (crop.fitting || switch.changed() || fit);
    options.crop_m.take_if(|_| !cropping);
    if let Some([[x0, y0, z0], [x1, y1, z1]]) = pass.scan.snapshot.bounds_m.filter(|_| crop.fitting) {
        options.crop_m = Some([x0, y0, z0, x1, y1, z1]);
        *crop = Crop { fitting: false, span_m: options.crop_m };
    }
    pass.wanted.bounds |= crop.fitting;
    if let Some(box_m) = &mut options.crop_m {
        sliders(ui, box_m, crop.span_m.get_or_insert(*box_m));
    }
    widgets::hint(ui, "Only what lies in the box is written. Its axes are those of the first frame's camera.");

    ui.add_space(10.0);
    if action::MESH.explain(ui.add(widgets::primary("Export mesh…"))).clicked() {
        pass.actions.push(Action::AskForPath(FileJob::Mesh));
    }
}

fn sliders(ui: &mut Ui, box_m: &mut [f32; 6], span_m: &mut [f32; 6]) {
    let (least_m, greatest_m) = box_m.split_at_mut(3);
    for (axis, (low_m, high_m)) in least_m.iter_mut().zip(greatest_m).enumerate() {
        // A box that was loaded from a file may reach beyond the span.
        (span_m[axis], span_m[axis + 3]) = (span_m[axis].min(*low_m), span_m[axis + 3].max(*high_m));
        widgets::figure(ui, AXES[axis], format!("{low_m:.2} to {high_m:.2} m"), "The box's extent along this axis");
        ui.spacing_mut().slider_width = ui.available_width();
        let slider = egui::RangeSlider::new(low_m, high_m, span_m[axis]..=span_m[axis + 3]);
        ui.name_inputs(AXES[axis], |ui| ui.add(slider.min_separation(THINNEST_M).show_value(false)));
    }
}
