//! Questions that must be answered before anything else is done.

mod path;
mod unstated;

pub use path::PathField;

use super::{
    Target,
    action::{Action, FileJob},
    theme, widgets,
};
use eframe::egui::{self, RichText, Ui};
use std::path::Path;

pub enum Dialog {
    /// The action would lose a live scan.
    Unsaved(Action),
    Path(path::PathDialog),
    Unstated(unstated::UnstatedDialog),
}

pub enum Answer {
    Cancel,
    Do(Action),
}

impl Dialog {
    pub fn for_path(job: FileJob, folder: &Path, scan_name: &str) -> Self {
        Self::Path(path::PathDialog::new(job, folder, scan_name))
    }

    /// Asks for intrinsics or a depth scale, if that is what `error` is about.
    pub fn for_unstated(target: &Target, error: &anyhow::Error) -> Option<Self> {
        unstated::UnstatedDialog::new(target, error.downcast_ref()?).map(Self::Unstated)
    }

    pub fn show(&mut self, ctx: &egui::Context) -> Option<Answer> {
        let frame = theme::card().fill(theme::PANEL).stroke((1.0, theme::LINE)).corner_radius(10).inner_margin(20);
        let id = egui::Id::unique(("dialog", std::mem::discriminant(self)));
        let modal = egui::Modal::new(id).frame(frame).backdrop_color(egui::Color32::from_black_alpha(150));
        let shown = modal.show(ctx, |ui| {
            ui.set_width(500.0);
            ui.spacing_mut().item_spacing.y = 10.0;
            match self {
                Self::Unsaved(action) => unsaved(ui, action),
                Self::Path(dialog) => dialog.show(ui),
                Self::Unstated(dialog) => dialog.show(ui),
            }
        });
        let cancelled = shown.should_close().then_some(Answer::Cancel);
        shown.inner.or(cancelled)
    }
}

fn unsaved(ui: &mut Ui, action: &Action) -> Option<Answer> {
    ui.heading("This scan has not been saved");
    ui.weak("A saved map can be opened again, to export it or to go on scanning. The scan is paused meanwhile.");
    buttons(ui, |ui| {
        let choices = [
            (widgets::primary("Save map…"), Action::AskForPath(FileJob::Map)),
            (egui::Button::new("Export mesh…"), Action::AskForPath(FileJob::Mesh)),
            (egui::Button::new(RichText::new("Discard scan").color(theme::BAD)), action.clone()),
        ];
        choices.map(|(button, action)| ui.add(button).clicked().then_some(action)).into_iter().flatten().next()
    })
}

/// A dialog's last row: its own buttons, from the right, and Cancel.
fn buttons(ui: &mut Ui, own: impl FnOnce(&mut Ui) -> Option<Action>) -> Option<Answer> {
    ui.add_space(6.0);
    widgets::from_right(ui, |ui| {
        let chosen = own(ui).map(Answer::Do);
        ui.button("Cancel").clicked().then_some(Answer::Cancel).or(chosen)
    })
}
