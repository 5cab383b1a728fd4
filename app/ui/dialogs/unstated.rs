//! Asking for the intrinsics or depth scale that a source does not state.

use super::Answer;
use crate::{
    config::{Config, SourceOptions},
    ui::{Target, action::Action, theme, widgets},
};
use anyhow::Result;
use depthloom_datasets::Error;
use eframe::egui::{self, Ui};

pub struct UnstatedDialog {
    target: Target,
    problem: String,
    /// The text of each value that is asked for.
    intrinsics: Option<[String; 4]>,
    depth_scale: Option<String>,
}

impl UnstatedDialog {
    pub fn new(target: &Target, error: &Error) -> Option<Self> {
        let (problem, intrinsics, depth_scale) = match error {
            Error::Unstated { intrinsics, depth_scale, size: [width, height], suggested_units_per_m, .. } => (
                format!(
                    "{} holds {width} × {height} depth images, but not all that is needed to read them.",
                    target.text()
                ),
                intrinsics.then(Default::default),
                depth_scale.then(|| suggested_units_per_m.map(|scale| scale.to_string()).unwrap_or_default()),
            ),
            Error::DepthScale { suggested_units_per_m, problem } => {
                (widgets::capitalised(problem), None, Some(suggested_units_per_m.to_string()))
            }
            _ => return None,
        };
        Some(Self { target: target.clone(), problem, intrinsics, depth_scale })
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Answer> {
        ui.heading("About the camera");
        ui.weak(&self.problem);
        let field = |ui: &mut Ui, text: &mut String, name: &str| {
            let edit = egui::TextEdit::singleline(text).hint_text(name).margin(egui::Margin::symmetric(8, 5));
            ui.add(edit.desired_width(108.0)).accessible_name(name);
        };
        if let Some(texts) = &mut self.intrinsics {
            ui.label("Focal lengths and principal point, in pixels");
            ui.horizontal(|ui| {
                texts.iter_mut().zip(["fx", "fy", "cx", "cy"]).for_each(|(text, name)| field(ui, text, name))
            });
        }
        if let Some(text) = &mut self.depth_scale {
            ui.label("Depth units in a metre");
            ui.horizontal(|ui| {
                field(ui, text, "depth scale");
                widgets::hint(ui, "1000 for millimetres; 5000 for TUM's images.");
            });
        }
        let filled = self.intrinsics.iter().flatten().chain(&self.depth_scale).all(|text| !text.trim().is_empty());
        let stated = self.stated();
        if let Some(error) = stated.as_ref().err().filter(|_| filled) {
            ui.colored_label(theme::WARNING, widgets::capitalised(&error.to_string()));
        }
        super::buttons(ui, |ui| {
            let button = ui.add_enabled(stated.is_ok(), widgets::primary("Open source"));
            let accepted = button.clicked() || ui.input(|input| input.key_pressed(egui::Key::Enter));
            stated.ok().filter(|_| accepted).map(|stated| Action::Open(Target { stated, ..self.target.clone() }))
        })
    }

    /// Checked as the command line's options are.
    fn stated(&self) -> Result<SourceOptions> {
        let mut config = Config { source: self.target.stated.clone(), ..Config::default() };
        if let Some(texts) = &self.intrinsics {
            config.set(&format!("intrinsics={}", texts.join(",")))?;
        }
        if let Some(text) = &self.depth_scale {
            config.set(&format!("depth_scale={text}"))?;
        }
        Ok(config.source)
    }
}
