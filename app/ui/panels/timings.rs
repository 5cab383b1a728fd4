//! Where a frame's time goes.

use crate::ui::{scan::Scan, theme, widgets};
use depthloom_pipeline::Stage;
use eframe::egui::{self, Align, Color32, Layout, RichText, Ui};
use egui_plot::{Line, PlotPoints};

const COLOURS: [Color32; 7] = [
    theme::GOOD,
    Color32::from_rgb(92, 214, 214),
    theme::MUTED,
    theme::ACCENT,
    theme::VIOLET,
    theme::BAD,
    theme::WARNING,
];

pub fn show(ui: &mut Ui, scan: &Scan) {
    let snapshot = &scan.snapshot;
    ui.spacing_mut().item_spacing.y = 4.0;
    widgets::section(ui, "Frames");
    let rate = snapshot.frame_rate_hz.map_or("–".into(), |rate_hz| format!("{rate_hz:.1} frames/s"));
    widgets::figure(ui, "Rate", rate, "Frames tracked in the last few seconds");
    let meaning = "A camera's frames that newer ones replaced. A file's frames are never dropped.";
    widgets::figure(ui, "Dropped", snapshot.dropped.to_string(), meaning);
    if snapshot.skipped > 0 {
        widgets::figure(ui, "Skipped", snapshot.skipped.to_string(), "Frames that could not be read");
    }

    let timed = snapshot.summary.recent.iter().filter_map(|report| Some((report.index, report.stages_ms?)));
    let timed: Vec<_> = timed.collect();
    widgets::section(ui, "GPU time by stage, ms");
    if timed.is_empty() {
        let absence = scan.latest().map_or("No frame has been timed yet.", |_| "This adapter cannot time its stages.");
        widgets::hint(ui, absence);
        return;
    }
    let times_ms = |stage: Stage| timed.iter().map(move |(index, stages_ms)| (*index, stages_ms[stage as usize]));
    let colour = |stage: Stage| COLOURS[stage as usize % COLOURS.len()];
    let name = |ui: &mut Ui| drop(widgets::hint(ui, format!("last {} frames", timed.len())));
    row(ui, name, ["mean", "p99"].map(|heading| RichText::new(heading).small().weak()));
    for stage in Stage::ALL {
        let name = |ui: &mut Ui| widgets::legend(ui, colour(stage), RichText::new(stage.name()).size(13.0));
        row(ui, name, mean_and_p99(times_ms(stage).map(|(_, time_ms)| time_ms).collect()));
    }
    ui.separator();
    let totals_ms = timed.iter().map(|(_, stages_ms)| stages_ms.iter().sum()).collect();
    row(ui, |ui| drop(ui.label("Whole frame")), mean_and_p99(totals_ms));

    ui.add_space(8.0);
    let plot = super::plain_plot("timings", (ui.available_height() - 12.0).clamp(110.0, 320.0));
    plot.label_formatter(|hover| super::point_label(hover, "ms")).show(ui, |plot| {
        for stage in Stage::ALL {
            let points: PlotPoints = times_ms(stage).map(|(index, time_ms)| [index as f64, time_ms.into()]).collect();
            plot.line(Line::new(stage.name(), points).color(colour(stage)).width(1.2));
        }
    });
}

fn row(ui: &mut Ui, name: impl FnOnce(&mut Ui), figures: [RichText; 2]) {
    egui::Sides::new().shrink_left().wrap_mode(egui::TextWrapMode::Wrap).show(ui, name, |ui| {
        for figure in figures.into_iter().rev() {
            ui.allocate_ui_with_layout(egui::vec2(42.0, 18.0), Layout::right_to_left(Align::Center), |ui| {
                ui.set_min_width(42.0);
                ui.label(figure);
            });
        }
    });
}

fn mean_and_p99(mut times_ms: Vec<f32>) -> [RichText; 2] {
    times_ms.sort_by(f32::total_cmp);
    let mean_ms = times_ms.iter().sum::<f32>() / times_ms.len() as f32;
    [mean_ms, times_ms[(times_ms.len() * 99).div_ceil(100) - 1]].map(|time_ms| {
        let decimals = [1.0, 10.0, 100.0].iter().filter(|limit| time_ms < **limit).count();
        RichText::new(format!("{time_ms:.decimals$}")).size(13.0)
    })
}
