//! Asking for a path. It can always be typed, since a machine may have no file chooser.

use super::Answer;
use crate::ui::{
    action::{Action, FileJob},
    theme, widgets,
};
use crossbeam_channel::Receiver;
use depthloom_datasets::{map_file, mesh};
use eframe::egui::{self, Key, Response, Ui};
use std::path::{Path, PathBuf};

/// A line of text that the system's file chooser can fill.
#[derive(Default)]
pub struct PathField {
    text: String,
    chooser: Option<Receiver<PathBuf>>,
}

impl PathField {
    /// Without the quotes that file managers add, and with `~` as in a shell.
    pub fn path(&self) -> Option<PathBuf> {
        let typed = Path::new(self.text.trim().trim_matches(['"', '\'']));
        let at_home = typed.strip_prefix("~").ok().zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
        (typed != Path::new("")).then(|| at_home.unwrap_or_else(|| typed.to_owned()))
    }

    pub fn show(&mut self, ui: &mut Ui, name: &str, hint: &str) -> Response {
        let edit = egui::TextEdit::singleline(&mut self.text).hint_text(hint).margin(egui::Margin::symmetric(8, 5));
        ui.add(edit.desired_width(ui.available_width())).accessible_name(name)
    }

    /// Whether Enter was pressed in the field.
    pub fn entered(field: &Response) -> bool {
        field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
    }

    /// Runs a chooser off the window's thread.
    pub fn browse(&mut self, ctx: &egui::Context, choose: impl FnOnce() -> Option<PathBuf> + Send + 'static) {
        let (ctx, (sender, receiver)) = (ctx.clone(), crossbeam_channel::bounded(1));
        self.chooser = Some(receiver);
        std::thread::spawn(move || {
            drop(choose().map(|path| sender.send(path)));
            ctx.request_repaint();
        });
    }

    /// Takes the chooser's answer, and returns whether there was one.
    pub fn take_choice(&mut self) -> bool {
        let chosen = self.chooser.as_ref().and_then(|chooser| chooser.try_recv().ok());
        chosen.map(|path| self.set(&path)).is_some()
    }

    fn set(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }
}

struct Wording {
    title: &'static str,
    verb: &'static str,
    about: &'static str,
    suffix: &'static str,
    /// The first is the default; a folder has none.
    extensions: &'static [&'static str],
}

fn wording(job: FileJob) -> Wording {
    let (title, verb, suffix, extensions, about): (_, _, _, &[&str], _) = match job {
        FileJob::Mesh => {
            ("Export the mesh", "Write", "", &mesh::Format::EXTENSIONS, "Cropped and cleaned as the Mesh tab says.")
        }
        FileJob::Points => ("Export a point cloud", "Write", "-points", &["ply"], "The mesh's vertices."),
        FileJob::Trajectory => {
            ("Export the trajectory", "Write", "-trajectory", &["txt", "log"], "TXT is TUM's format; LOG is Open3D's.")
        }
        FileJob::Map => ("Save the map", "Save", "", &[map_file::EXTENSION], "To open again, and go on scanning."),
        FileJob::Screenshot => ("Take a screenshot", "Write", "", &["png"], "The whole window."),
        FileJob::Recording => {
            ("Record the camera", "Start recording", "-recording", &[], "Into a new folder, which opens as a source.")
        }
        FileJob::SaveSettings => ("Save the settings", "Save", "-config", &["toml"], "Also for --config FILE."),
        FileJob::LoadSettings => ("Load settings", "Load", "", &["toml"], "Settings that the file omits are kept."),
    };
    Wording { title, verb, about, suffix, extensions }
}

pub struct PathDialog {
    job: FileJob,
    wording: Wording,
    field: PathField,
    focused: bool,
}

impl PathDialog {
    /// Suggests a name in `folder` that is not taken.
    pub fn new(job: FileJob, folder: &Path, scan_name: &str) -> Self {
        let wording = wording(job);
        let stem = scan_name.trim_end_matches(map_file::EXTENSION).trim_end_matches('.');
        let stem = stem.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-") + wording.suffix;
        let names = std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}-{count}")));
        let mut paths = names.map(|name| folder.join(name).with_extension(wording.extensions.first().unwrap_or(&"")));
        let suggestion = paths.find(|path| !path.exists()).filter(|_| job != FileJob::LoadSettings);
        let mut field = PathField::default();
        field.set(&suggestion.unwrap_or_else(|| folder.join("config.toml")));
        Self { job, wording, field, focused: false }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Answer> {
        let Wording { title, verb, about, extensions, .. } = self.wording;
        ui.heading(title);
        ui.weak(about);
        self.format_choice(ui);
        let chosen = self.field.take_choice();
        let field = widgets::from_right(ui, |ui| {
            if ui.button("Browse…").clicked() {
                self.browse(ui.ctx());
            }
            self.field.show(ui, "Path", "")
        });
        if !std::mem::replace(&mut self.focused, !ui.is_sizing_pass()) {
            field.request_focus();
        }
        let path = self.path();
        let loading = self.job == FileJob::LoadSettings;
        let misnamed = path.is_some() && !loading && !extensions.is_empty() && self.extension().is_none();
        let replacing = !loading && path.as_deref().is_some_and(Path::is_file);
        if misnamed {
            ui.colored_label(theme::WARNING, format!("The name must end in .{}", extensions.join(" or .")));
        } else if replacing {
            ui.colored_label(theme::WARNING, "This file exists, and will be replaced.");
        }
        let path = path.filter(|_| !misnamed);
        super::buttons(ui, |ui| {
            let button = ui.add_enabled(path.is_some(), widgets::primary(if replacing { "Replace" } else { verb }));
            let accepted = button.clicked() || !replacing && (chosen || PathField::entered(&field));
            path.filter(|_| accepted).map(|path| Action::UsePath(self.job, path))
        })
    }

    fn format_choice(&mut self, ui: &mut Ui) {
        let extensions = self.wording.extensions;
        let names: Vec<_> = extensions.iter().map(|extension| extension.to_uppercase()).collect();
        let choices: Vec<_> = extensions.iter().copied().zip(names.iter().map(String::as_str)).collect();
        if choices.len() > 1
            && let Some((extension, path)) = widgets::segmented(ui, self.extension(), &choices).zip(self.path())
        {
            self.field.set(&path.with_extension(extension));
        }
    }

    /// What was typed, with the default extension if it has none.
    fn path(&self) -> Option<PathBuf> {
        let path = self.field.path()?;
        let missing = path.extension().is_none() && !path.exists();
        Some(self.wording.extensions.first().filter(|_| missing).map_or(path.clone(), |end| path.with_extension(end)))
    }

    fn extension(&self) -> Option<&'static str> {
        let path = self.path()?;
        self.wording
            .extensions
            .iter()
            .copied()
            .find(|known| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(known)))
    }

    fn browse(&mut self, ctx: &egui::Context) {
        let (job, path) = (self.job, self.path().unwrap_or_default());
        let Wording { title, extensions, .. } = self.wording;
        self.field.browse(ctx, move || {
            let chooser = rfd::FileDialog::new().set_title(title).set_directory(path.parent().unwrap_or(&path));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            match job {
                FileJob::LoadSettings => chooser.add_filter("Settings", extensions).pick_file(),
                FileJob::Recording => chooser.set_file_name(name).save_file(),
                _ => chooser.add_filter(extensions.join(", "), extensions).set_file_name(name).save_file(),
            }
        });
    }
}
