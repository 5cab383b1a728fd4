//! What the user can ask for, and the button and key for each.

use super::{widgets::Icon, worker::Target};
use depthloom_pipeline::Preset;
use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers, Response, Ui};
use std::path::PathBuf;

/// A request, made while the panels are laid out and carried out afterwards.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    ToggleSources,
    /// Chooses a source to go on with in the map that is open.
    GoOnInMap,
    Open(Target),
    TogglePlay,
    Step,
    Restart,
    Reset,
    ToggleRealTime,
    ToggleFusion,
    ToggleRecording,
    Finish,
    RestartWith(Preset),
    ToggleFollow,
    FrameAll,
    NextShading,
    AskForPath(FileJob),
    UsePath(FileJob, PathBuf),
    Quit,
}

impl Action {
    /// What dropping a file on the window means.
    pub fn for_dropped(path: PathBuf) -> Self {
        if path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().ends_with("config.toml")) {
            Self::UsePath(FileJob::LoadSettings, path)
        } else {
            Self::Open(Target::source(path.display().to_string()))
        }
    }

    pub fn ends_the_scan(&self) -> bool {
        matches!(self, Self::Open(_) | Self::Restart | Self::RestartWith(_) | Self::Reset | Self::Quit)
    }
}

/// Something that needs a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileJob {
    Mesh,
    Points,
    Trajectory,
    Map,
    Screenshot,
    Recording,
    SaveSettings,
    LoadSettings,
}

/// An action with a button and a key.
pub struct Control {
    pub label: &'static str,
    help: &'static str,
    shortcut: KeyboardShortcut,
    action: Action,
}

macro_rules! controls {
    ($($name:ident: $label:literal, $modifiers:ident $key:ident, $action:expr, $help:literal;)*) => {
        $(pub static $name: Control = Control {
            label: $label,
            help: $help,
            shortcut: KeyboardShortcut::new(Modifiers::$modifiers, Key::$key),
            action: $action,
        };)*
        static ALL: &[&Control] = &[$(&$name),*];
    };
}

controls! {
    SOURCES: "Sources", COMMAND O, Action::ToggleSources, "Open a camera, a recording, a map or a built-in scene";
    PLAY: "Play", NONE Space, Action::TogglePlay, "Play or pause";
    STEP: "Step", NONE Period, Action::Step, "Take one frame";
    RESTART: "Restart", NONE Home, Action::Restart, "Empty the map and go back to the first frame";
    RESET: "Reset", COMMAND N, Action::Reset, "Empty the map and go on from here";
    REAL_TIME: "Real time", NONE T, Action::ToggleRealTime, "Play at the recorded rate; otherwise as fast as possible";
    FUSION: "Fusion", NONE I, Action::ToggleFusion, "Add frames to the map; otherwise only track against it";
    RECORD: "Record", COMMAND R, Action::ToggleRecording, "Write the camera's frames to a folder, or stop writing";
    FINISH: "Finish", COMMAND F, Action::Finish, "Pause, then refine the whole trajectory and the map";
    FOLLOW: "Follow", NONE C, Action::ToggleFollow, "Follow the camera; otherwise fly free with W, A, S, D, Q and E";
    FRAME_ALL: "Frame all", NONE F, Action::FrameAll, "Bring the whole map into view";
    SHADING: "Shading", NONE V, Action::NextShading, "How the surface is coloured";
    MESH: "Mesh…", COMMAND M, Action::AskForPath(FileJob::Mesh), "Write the surface as PLY, OBJ, STL or GLB";
    POINTS: "Point cloud…", COMMAND P, Action::AskForPath(FileJob::Points), "Write the surface's points as PLY";
    TRAJECTORY: "Trajectory…", COMMAND T, Action::AskForPath(FileJob::Trajectory), "Write the poses in TUM format";
    MAP: "Map…", COMMAND S, Action::AskForPath(FileJob::Map), "Save the map, to open it and go on scanning later";
    SCREENSHOT: "Screenshot…", NONE F12, Action::AskForPath(FileJob::Screenshot), "Write the window as PNG";
    QUIT: "Quit", COMMAND Q, Action::Quit, "Close the window";
}

/// The actions asked for in one pass.
#[derive(Default)]
pub struct Actions(pub Vec<Action>);

impl Actions {
    pub fn push(&mut self, action: Action) {
        self.0.push(action);
    }

    pub fn take_keys(&mut self, ctx: &egui::Context) {
        let pressed = |control: &&&Control| ctx.input_mut(|input| input.consume_shortcut(&control.shortcut));
        self.0.extend(ALL.iter().filter(pressed).map(|control| control.action.clone()));
    }

    pub fn button(&mut self, ui: &mut Ui, control: &Control) -> Response {
        self.custom(ui, control, Button::new(control.label))
    }

    pub fn switch(&mut self, ui: &mut Ui, control: &Control, mut on: bool) {
        if control.explain(ui.checkbox(&mut on, control.label)).changed() {
            self.push(control.action.clone());
        }
    }

    pub fn icon(&mut self, ui: &mut Ui, control: &Control, icon: Icon, name: &str) -> Response {
        let button = Button::new(icon.atom()).min_size(egui::vec2(0.0, super::widgets::ROW_HEIGHT));
        self.custom(ui, control, button).accessible_name(name)
    }

    pub fn menu_entry(&mut self, ui: &mut Ui, control: &Control) -> Response {
        self.custom(ui, control, Button::new(control.label).shortcut_text(ui.ctx().format_shortcut(&control.shortcut)))
    }

    pub fn custom(&mut self, ui: &mut Ui, control: &Control, button: Button) -> Response {
        let response = control.explain(ui.add(button));
        if response.clicked() {
            self.push(control.action.clone());
        }
        response
    }
}

impl Control {
    /// Adds the tooltip, with the key.
    pub fn explain(&self, response: Response) -> Response {
        response.on_hover_ui(|ui| {
            ui.label(self.help);
            ui.weak(format!("Key: {}", ui.ctx().format_shortcut(&self.shortcut)));
        })
    }
}
