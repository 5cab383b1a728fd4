//! The start screen: everything that can be opened.

mod downloads;

use super::{
    Environment, Target,
    action::{self, Action, Actions},
    dialogs::PathField,
    notices::Notifier,
    panels,
    recent::{self, Recent},
    theme, widgets,
    worker::{Opened, abandoned_autosaves, delete_autosave},
};
use crossbeam_channel::Receiver;
use depthloom_datasets::{
    realsense::{self, CameraInfo},
    scenes,
};
use depthloom_pipeline::Gpu;
use downloads::Downloads;
use eframe::egui::{self, Response, RichText, Sense, Ui, UiBuilder, vec2};
use std::{path::PathBuf, time::Duration};

const WIDEST: f32 = 1240.0;

enum Cameras {
    Unknown,
    Searching(Receiver<depthloom_datasets::Result<Vec<CameraInfo>>>),
    Found(depthloom_datasets::Result<Vec<CameraInfo>>),
}

pub struct StartScreen {
    environment: Environment,
    notifier: Notifier,
    cameras: Cameras,
    path: PathField,
    recent: Vec<Recent>,
    recovered: Vec<(PathBuf, Duration)>,
    downloads: Downloads,
    /// Whether the next source goes on in the map that is open.
    continuing: bool,
}

impl StartScreen {
    pub fn new(environment: &Environment, notifier: &Notifier) -> Self {
        Self {
            environment: environment.clone(),
            notifier: notifier.clone(),
            cameras: Cameras::Unknown,
            path: PathField::default(),
            recent: recent::read(environment),
            recovered: abandoned_autosaves(environment),
            downloads: Downloads::new(environment, notifier),
            continuing: false,
        }
    }

    /// Looks again at what there is.
    pub fn refresh(&mut self) {
        self.recent = recent::read(&self.environment);
        self.recovered = abandoned_autosaves(&self.environment);
        (self.cameras, self.continuing) = (Cameras::Unknown, false);
    }

    pub fn go_on_in_map(&mut self) {
        self.continuing = true;
    }

    pub fn has_recovered_scans(&self) -> bool {
        !self.recovered.is_empty()
    }

    pub fn show(&mut self, ui: &mut Ui, open: Option<&Opened>, gpu: &Gpu, actions: &mut Actions) {
        let all = ui.max_rect();
        let page = all.shrink2(vec2(((all.width() - WIDEST) / 2.0).max(32.0), (all.height() * 0.07 - 22.0).max(16.0)));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(page));
        let title = |ui: &mut Ui| {
            ui.label(RichText::new("depthloom").size(30.0));
            ui.add_space(6.0);
            ui.weak("Depth frames in; a trajectory and a 3D model out.");
        };
        egui::Sides::new().height(36.0).show(ui, title, |ui| {
            if let Some(open) = open {
                actions.custom(ui, &action::SOURCES, egui::Button::new(format!("Back to {}", open.name)));
            }
        });
        panels::adapter(ui, gpu);
        let map = open.and_then(|open| open.map.clone());
        if let Some(name) = map.as_deref().and_then(|map| map.file_name()) {
            ui.checkbox(
                &mut self.continuing,
                format!("Go on scanning in {} with the source chosen below", name.display()),
            );
        }
        let mut chosen = None;
        ui.add_space(6.0);
        ui.spacing_mut().item_spacing.x = 28.0;
        ui.columns_const(|[own, built_in, public]| {
            column(own, |ui| {
                let choices = [self.recovered_scans(ui), self.camera_list(ui), self.files(ui), self.recent_list(ui)];
                chosen = choices.into_iter().flatten().next();
            });
            column(built_in, |ui| {
                widgets::section(ui, "Built-in scenes");
                for scene in scenes::ALL {
                    if entry(ui, scene.name, scene.description).clicked() {
                        chosen = Some(Target::source(format!("demo:{}", scene.name)));
                    }
                }
            });
            column(public, |ui| chosen = self.downloads.show(ui).or(chosen.take()));
        });
        if let Some(target) = chosen {
            actions.push(Action::Open(Target { map: map.filter(|_| self.continuing), ..target }));
        }
    }

    fn recovered_scans(&mut self, ui: &mut Ui) -> Option<Target> {
        let mut chosen = None;
        if self.has_recovered_scans() {
            widgets::section(ui, "Recovered");
        }
        self.recovered.retain(|(path, age)| {
            let card = theme::tinted(theme::WARNING).show(ui, |ui| {
                ui.take_available_width();
                ui.label("A scan was cut short");
                widgets::hint(ui, format!("Autosaved {} ago.", indicatif::HumanDuration(*age)));
                let row = ui.horizontal(|ui| {
                    if ui.add(widgets::primary("Recover")).clicked() {
                        chosen = Some(Target::source(path.display().to_string()));
                    }
                    ui.menu_button("Delete…", |ui| ui.button("Delete it for good").clicked()).inner == Some(true)
                });
                row.inner
            });
            !(card.inner && delete_autosave(path).inspect_err(|error| self.notifier.error(error)).is_ok())
        });
        chosen
    }

    fn camera_list(&mut self, ui: &mut Ui) -> Option<Target> {
        widgets::section(ui, "Camera");
        match &self.cameras {
            Cameras::Unknown => {
                let (notifier, (sender, receiver)) = (self.notifier.clone(), crossbeam_channel::bounded(1));
                self.cameras = Cameras::Searching(receiver);
                std::thread::spawn(move || sender.send(realsense::cameras()).map(|()| notifier.wake()).is_ok());
            }
            Cameras::Searching(search) => drop(search.try_recv().map(|found| self.cameras = Cameras::Found(found))),
            Cameras::Found(_) => {}
        }
        let absence = match &self.cameras {
            Cameras::Found(Ok(cameras)) if cameras.is_empty() => "No RealSense camera is plugged in.".into(),
            Cameras::Found(Ok(cameras)) => {
                let clicked = |camera: &&CameraInfo| {
                    let link = camera.usb.as_ref().map(|usb| format!(" · USB {usb}")).unwrap_or_default();
                    entry(ui, &camera.name, &format!("Serial {}{link}", camera.serial)).clicked()
                };
                let chosen: Vec<_> = cameras.iter().filter(clicked).collect();
                return chosen.first().map(|camera| Target::source(format!("realsense:{}", camera.serial)));
            }
            Cameras::Found(Err(error)) => error.to_string(),
            _ => "Looking for cameras…".into(),
        };
        theme::card().show(ui, |ui| {
            ui.take_available_width();
            ui.add(egui::Label::new(RichText::new(absence).weak()).selectable(true));
            if ui.button("Look again").clicked() {
                self.cameras = Cameras::Unknown;
            }
        });
        None
    }

    fn files(&mut self, ui: &mut Ui) -> Option<Target> {
        widgets::section(ui, "Recording or saved map");
        let mut accepted = self.path.take_choice();
        theme::card().show(ui, |ui| {
            widgets::from_right(ui, |ui| {
                accepted |= ui.add_enabled(self.path.path().is_some(), widgets::primary("Open")).clicked();
                accepted |= PathField::entered(&self.path.show(ui, "Path to open", "Type a path"));
            });
            ui.horizontal(|ui| {
                if ui.button("Choose folder…").clicked() {
                    self.path.browse(ui.ctx(), || rfd::FileDialog::new().pick_folder());
                }
                if ui.button("Choose file…").clicked() {
                    self.path.browse(ui.ctx(), || rfd::FileDialog::new().pick_file());
                }
            });
            widgets::hint(ui, "Or drop it on the window: a folder of depth images, .bag, .db3, .raw or .dlmap.");
        });
        self.path.path().filter(|_| accepted).map(|path| Target::source(path.display().to_string()))
    }

    fn recent_list(&self, ui: &mut Ui) -> Option<Target> {
        if !self.recent.is_empty() {
            widgets::section(ui, "Recent");
        }
        let mut chosen = None;
        for recent in &self.recent {
            let name = recent.path.file_name().unwrap_or_default().to_string_lossy();
            if entry(ui, &name, &recent.path.parent().unwrap_or(&recent.path).to_string_lossy()).clicked() {
                chosen = Some(recent.target());
            }
        }
        chosen
    }
}

fn column(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.spacing_mut().item_spacing = vec2(8.0, 5.0);
    let scroll = egui::ScrollArea::vertical().id_salt(ui.max_rect().left() as i32).auto_shrink(false);
    scroll.show(ui, |ui| ui.vertical(contents));
}

/// A card that is one large button, named `title`.
fn entry(ui: &mut Ui, title: &str, detail: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 48.0), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, title));
    let fill = if response.hovered() || response.has_focus() { theme::LINE } else { theme::CARD };
    ui.painter().rect_filled(rect, theme::RADIUS, fill);
    let mut elided = false;
    for (text, top) in [(RichText::new(title), 7.0), (RichText::new(detail).small().weak(), 26.0)] {
        let (wrap, width) = (Some(egui::TextWrapMode::Truncate), rect.width() - 24.0);
        let galley = egui::WidgetText::from(text).into_galley(ui, wrap, width, egui::TextStyle::Body);
        elided |= galley.elided;
        ui.painter().galley(rect.min + vec2(12.0, top), galley, theme::TEXT);
    }
    let response = response.on_hover_cursor(egui::CursorIcon::PointingHand);
    if elided { response.on_hover_text(format!("{title}\n{detail}")) } else { response }
}
