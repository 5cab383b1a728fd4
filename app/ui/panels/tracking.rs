//! How tracking is going: at a glance, and in figures.

use crate::ui::{scan::Scan, theme, widgets};
use depthloom_pipeline::{Report, Status};
use eframe::egui::{self, Rect, RichText, Sense, Ui, vec2};
use egui_plot::{Line, PlotPoints};

pub fn status(ui: &mut Ui, scan: &Scan) {
    let (title, colour, cause) = match scan.latest() {
        None => ("Ready".into(), theme::MUTED, "No frame has been tracked yet.".into()),
        Some(report) => {
            let cause = report.reason.map_or("the camera's position is well determined", |reason| reason.cause());
            let title = format!("Tracking {}", report.status.name());
            (title, theme::status_colour(report.status), widgets::capitalised(cause) + ".")
        }
    };
    theme::tinted(colour).show(ui, |ui| {
        let title = |ui: &mut Ui| widgets::legend(ui, colour, RichText::new(title).heading().color(colour));
        egui::Sides::new().height(22.0).show(ui, title, |ui| widgets::hint(ui, activity(scan)));
        // On one line, so that the tabs below stand still.
        ui.add(egui::Label::new(RichText::new(cause).size(12.5)).truncate());
        status_history(ui, &scan.snapshot.summary.recent);
    });
}

fn activity(scan: &Scan) -> String {
    match scan.snapshot.frame_rate_hz {
        Some(rate_hz) => format!("{rate_hz:.0$} frames/s", usize::from(rate_hz < 10.0)),
        None if scan.snapshot.playing => "Playing".into(),
        None if scan.snapshot.finished => "Finished".into(),
        None => "Paused".into(),
    }
}

pub fn figures(ui: &mut Ui, scan: &Scan) {
    let Some(report) = scan.latest() else { return };
    let snapshot = &scan.snapshot;
    ui.spacing_mut().item_spacing.y = 4.0;

    widgets::section(ui, "This frame");
    let residual = residual_mm(report).map_or("–".into(), |residual_mm| format!("{residual_mm:.1} mm"));
    widgets::figure(ui, "Residual", residual, "RMS distance from the matched pixels to the map's surface");
    let inliers = format!("{:.0} %", report.inlier_fraction() * 100.0);
    widgets::figure(ui, "Inliers", inliers, "The share of all pixels that matched the map");
    widgets::figure(ui, "Iterations", report.iterations.to_string(), "Steps of the solver, over all levels");
    let fused = if report.fused { "yes" } else { "no" };
    widgets::figure(ui, "Fused", fused, "Whether the frame was added to the map");

    widgets::section(ui, "Trajectory");
    if let Some(ate_m) = snapshot.course.ate_m {
        let meaning = "Absolute trajectory error: RMS distance from the true positions, after alignment";
        widgets::figure(ui, "Error (ATE)", format!("{:.2} cm", ate_m * 100.0), meaning);
    }
    let [good, poor, lost] = snapshot.summary.counts;
    widgets::figure(ui, "Frames", format!("{good} good · {poor} poor · {lost} lost"), "Since the map was started");

    widgets::section(ui, "Map");
    let bricks = format!("{} bricks", indicatif::HumanCount(report.map.bricks.into()));
    widgets::figure(ui, "Size", bricks, "Blocks of 8 × 8 × 8 voxels, kept only near surfaces");
    let memory = format!("{} of {} MB", report.map.gpu_bytes / 1_000_000, snapshot.settings.map_memory_mb);
    widgets::figure(ui, "GPU memory", memory, "What the map holds, and the most that it may take");
    let places = format!("{} · {}", snapshot.overview.keyframes.len(), snapshot.overview.loops.len());
    widgets::figure(ui, "Keyframes · loops", places, "Views kept for finding the way back, and places seen again");

    widgets::section(ui, "Residual by frame, mm");
    ui.add_space(4.0);
    let points = snapshot.summary.recent.iter().filter_map(|report| Some([report.index as f64, residual_mm(report)?]));
    let line = Line::new("Residual", points.collect::<PlotPoints>()).color(theme::ACCENT).fill(0.0).fill_alpha(0.1);
    let plot = super::plain_plot("residuals", (ui.available_height() - 12.0).clamp(90.0, 220.0));
    plot.label_formatter(|hover| super::point_label(hover, "mm")).show(ui, |plot| plot.line(line));
}

/// A frame without matches has none.
fn residual_mm(report: &Report) -> Option<f64> {
    (report.inlier_fraction() > 0.0).then(|| f64::from(report.residual_m) * 1e3)
}

/// A band with the status of each recent frame.
fn status_history(ui: &mut Ui, recent: &[Report]) {
    let (band, response) = ui.allocate_exact_size(vec2(ui.available_width(), 5.0), Sense::hover());
    response.on_hover_text(format!("The status of the last {} frames", recent.len()));
    ui.painter().rect_filled(band, 1.0, theme::BACKDROP);
    let mut left = band.left();
    for run in recent.chunk_by(|a, b| a.status == b.status) {
        let right = left + band.width() * run.len() as f32 / recent.len() as f32;
        let colour = theme::status_colour(run[0].status);
        let colour = if run[0].status == Status::Good { colour.gamma_multiply(0.55) } else { colour };
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right, band.y_range()), 1.0, colour);
        left = right;
    }
}
