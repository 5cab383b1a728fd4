//! The window's state and layout.

use super::{
    Environment, Launch, Target,
    action::{Action, Actions},
    dialogs::Dialog,
    notices::{Notices, Notifier},
    panels::{self, FrameViews, Pass, Playback, Sidebar},
    scan::Scan,
    start::StartScreen,
    textures::Textures,
    theme,
    viewport::Viewport,
    worker::{Command, Wanted, Worker},
};
use crate::config::Config;
use depthloom_pipeline::{Gpu, Settings};
use eframe::{
    egui::{self, CentralPanel, Margin, Panel, Ui, ViewportCommand, mutex::RwLock},
    egui_wgpu::Renderer,
};
use std::{path::PathBuf, sync::Arc, thread::JoinHandle};

const SIDEBAR_WIDTH: f32 = 336.0;

/// The whole window. Dropping it waits for the files being written.
pub struct App {
    pub(super) gpu: Gpu,
    pub(super) environment: Environment,
    pub(super) config: Config,
    pub(super) playback: Playback,
    pub(super) scan: Option<Scan>,
    /// Takes the place of `scan` once it is open, so that a bad path costs nothing.
    pub(super) opening: Option<(Worker, Settings)>,
    /// Every worker and writer that may still be running.
    pub(super) threads: Vec<JoinHandle<()>>,
    pub(super) start: StartScreen,
    pub(super) on_start_screen: bool,
    pub(super) viewport: Viewport,
    pub(super) frame_views: FrameViews,
    pub(super) dialog: Option<Dialog>,
    pub(super) notices: Notices,
    pub(super) notifier: Notifier,
    /// Taken in the next pass, when the dialog that named it has gone.
    pub(super) screenshot: Option<PathBuf>,
    pub(super) quitting: bool,
    sidebar: Sidebar,
    textures: Textures,
}

impl App {
    /// `renderer` must paint with `gpu`'s device.
    pub fn new(ctx: &egui::Context, gpu: &Gpu, renderer: Arc<RwLock<Renderer>>, launch: Launch) -> Self {
        theme::install(ctx, !gpu.is_software());
        let Launch { target, config, environment } = launch;
        let (notices, notifier) = Notices::new(ctx);
        let mut app = Self {
            gpu: gpu.clone(),
            start: StartScreen::new(&environment, &notifier),
            environment,
            config,
            playback: Playback { real_time: true, fusion: true },
            scan: None,
            opening: None,
            threads: Vec::new(),
            on_start_screen: true,
            viewport: Viewport::default(),
            frame_views: FrameViews::default(),
            dialog: None,
            notices,
            notifier,
            screenshot: None,
            quitting: false,
            sidebar: Sidebar::default(),
            textures: Textures::new(gpu.device.clone(), renderer),
        };
        let demo = Target { stated: app.config.source.clone(), ..Target::source("demo") };
        match (target, app.start.has_recovered_scans()) {
            (None, true) => {}
            (target, recovered) => {
                if recovered {
                    app.notifier.warning("A scan that was cut short has been kept. Open it from Sources.".into());
                }
                app.open(target.unwrap_or(demo));
            }
        }
        app
    }

    fn receive(&mut self, ctx: &egui::Context) {
        if let Some(opened) = self.opening.as_ref().and_then(|(worker, _)| worker.take_opened()) {
            self.adopt(ctx, opened);
        }
        if let Some(Err(error)) = self.scan.as_mut().map(Scan::refresh) {
            self.notifier.error(&error);
            self.scan = None;
            self.show_start_screen();
        }
        self.notices.collect();
        self.threads.retain(|thread| !thread.is_finished());
    }

    /// Returns the space that notices may cover.
    fn lay_out(&mut self, ui: &mut Ui, actions: &mut Actions, wanted: &mut Wanted) -> egui::Rect {
        let backdrop = CentralPanel::no_frame();
        if let Some((worker, _)) = &self.opening {
            return backdrop.show(ui, |ui| panels::opening(ui, &worker.target, actions)).response.rect;
        }
        let Some(scan) = self.scan.as_ref().filter(|_| !self.on_start_screen) else {
            let open = self.scan.as_ref().map(|scan| &scan.opened);
            return backdrop.show(ui, |ui| self.start.show(ui, open, &self.gpu, actions)).response.rect;
        };
        let (gpu, config, textures) = (&self.gpu, &mut self.config, &mut self.textures);
        let pass = &mut Pass { scan, gpu, config, textures, actions, wanted };
        let fixed = |panel: Panel, margin| panel.resizable(false).frame(theme::panel(margin));
        fixed(Panel::top("toolbar"), Margin::symmetric(12, 9)).show(ui, |ui| panels::toolbar(ui, pass, self.playback));
        let sidebar = fixed(Panel::right("sidebar"), Margin::same(12)).exact_size(SIDEBAR_WIDTH);
        sidebar.show(ui, |ui| self.sidebar.show(ui, pass));
        if scan.opened.source.is_some() {
            let height = FrameViews::height(ui.available_size(), scan) + 20.0;
            let strip = fixed(Panel::bottom("frame views"), Margin::symmetric(12, 10)).exact_size(height);
            strip.show(ui, |ui| self.frame_views.strip(ui, pass));
        }
        let centre = backdrop.show(ui, |ui| {
            let rect = ui.max_rect();
            if !self.frame_views.enlarged(ui, pass) {
                self.viewport.show(ui, pass);
            }
            panels::banners(ui, rect, pass);
        });
        centre.response.rect
    }
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if ctx.input(|input| input.viewport().close_requested()) && !self.quitting {
            self.request(ctx, Action::Quit);
            if !self.quitting {
                ctx.send_viewport_cmd(ViewportCommand::CancelClose);
                ctx.send_viewport_cmd(ViewportCommand::Focus);
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = &ui.ctx().clone();
        self.receive(ctx);
        if let Some(path) = self.screenshot.take() {
            self.take_screenshot(ctx, path);
        }
        let (mut actions, mut wanted) = (Actions::default(), Wanted::default());
        if self.dialog.is_none() && !ctx.text_edit_focused() {
            actions.take_keys(ctx);
            let scan_is_hidden = self.on_start_screen || self.opening.is_some();
            actions.0.retain(|action| !scan_is_hidden || matches!(action, Action::ToggleSources | Action::Quit));
        }
        if let Some(path) = ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            actions.push(Action::for_dropped(path));
        }
        let free_space = self.lay_out(ui, &mut actions, &mut wanted);
        panels::drop_hint(ctx);
        self.notices.show(ctx, free_space);
        self.textures.end_pass();
        self.show_dialog(ctx);
        for action in actions.0 {
            self.request(ctx, action);
        }
        if let Some(scan) = &mut self.scan {
            scan.sync(wanted, &self.config);
            if ctx.input(|input| !input.events.is_empty()) {
                scan.worker.send(Command::Busy);
            }
        }
    }
}

impl Drop for App {
    fn drop(&mut self) {
        (self.scan, self.opening) = (None, None);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
