//! Carrying out actions.

use super::{
    App, Target,
    action::{Action, FileJob},
    dialogs::{Answer, Dialog},
    panels::FrameViews,
    recent,
    scan::Scan,
    worker::{Command, Opened, Worker},
};
use crate::{config::Config, export};
use anyhow::Result;
use depthloom_datasets::image;
use eframe::egui::{self, ViewportCommand};
use std::path::{Path, PathBuf};

impl App {
    /// Performs an action, but asks first if it would lose a live scan.
    pub(super) fn request(&mut self, ctx: &egui::Context, action: Action) {
        if action.ends_the_scan() && self.scan.as_ref().is_some_and(|scan| scan.worker.has_unsaved_scan()) {
            self.send(Command::Play(false));
            self.dialog = Some(Dialog::Unsaved(action));
            ctx.request_repaint();
        } else {
            self.perform(ctx, action);
        }
    }

    pub(super) fn show_dialog(&mut self, ctx: &egui::Context) {
        let Some(answer) = self.dialog.as_mut().and_then(|dialog| dialog.show(ctx)) else { return };
        self.dialog = None;
        match answer {
            Answer::Cancel => ctx.request_repaint(),
            Answer::Do(action) => self.perform(ctx, action),
        }
    }

    fn perform(&mut self, ctx: &egui::Context, action: Action) {
        ctx.request_repaint();
        match action {
            Action::ToggleSources if self.opening.take().is_some() => self.show_start_screen(),
            Action::ToggleSources if self.on_start_screen => self.on_start_screen = self.scan.is_none(),
            Action::ToggleSources => self.show_start_screen(),
            Action::GoOnInMap => {
                self.show_start_screen();
                self.start.go_on_in_map();
            }
            Action::Open(target) => {
                self.notices.clear_messages();
                self.open(target);
            }
            Action::TogglePlay => self.send(Command::TogglePlay),
            Action::Step => self.send(Command::Step),
            Action::Finish => self.send(Command::Finish),
            Action::Restart => self.restart(),
            Action::RestartWith(preset) => {
                self.config.settings = preset.settings();
                self.restart();
                self.send(Command::Play(true));
            }
            Action::Reset => self.send(Command::Reset { rewind: false, settings: self.config.settings.clone() }),
            Action::ToggleRealTime => {
                self.playback.real_time ^= true;
                self.send(Command::RealTime(self.playback.real_time));
            }
            Action::ToggleFusion => {
                self.playback.fusion ^= true;
                self.send(Command::Fusion(self.playback.fusion));
            }
            Action::ToggleRecording => match &self.scan {
                Some(scan) if scan.snapshot.recorded_frames.is_some() => self.send(Command::StopRecording),
                Some(scan) if scan.is_live() => self.ask_for_path(FileJob::Recording),
                _ => {}
            },
            Action::ToggleFollow => self.scan.iter().for_each(|scan| self.viewport.toggle_follow(scan)),
            Action::FrameAll => self.viewport.frame_all(),
            Action::NextShading => self.viewport.next_shading(),
            Action::AskForPath(job) => self.ask_for_path(job),
            Action::UsePath(job, path) => self.use_path(job, path).unwrap_or_else(|error| self.notifier.error(&error)),
            Action::Quit => {
                self.send(Command::Discard);
                self.quitting = true;
                ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn send(&self, command: Command) {
        if let Some(scan) = &self.scan {
            scan.worker.send(command);
        }
    }

    pub(super) fn show_start_screen(&mut self) {
        self.start.refresh();
        self.on_start_screen = true;
    }

    pub(super) fn open(&mut self, target: Target) {
        // A camera can be opened only once, so one must be let go before another is tried.
        let is_camera = target.source.as_ref().is_some_and(|source| source.split(':').next() == Some("realsense"));
        if is_camera && self.scan.as_ref().is_some_and(Scan::is_live) {
            self.send(Command::Discard);
            self.scan = None;
        }
        self.opening = None;
        let after = if self.scan.is_none() && is_camera { std::mem::take(&mut self.threads) } else { Vec::new() };
        let config = Config { source: target.stated.clone(), ..self.config.clone() };
        let surroundings = (self.gpu.clone(), self.notifier.clone(), self.environment.clone());
        let (worker, thread) = Worker::spawn(target, config, surroundings, after);
        self.opening = Some((worker, self.config.settings.clone()));
        self.threads.push(thread);
    }

    /// Puts what has been opened on show, or says why it could not be.
    pub(super) fn adopt(&mut self, ctx: &egui::Context, opened: Result<Opened>) {
        let Some((worker, settings)) = self.opening.take() else { return };
        let opened = match opened {
            Ok(opened) => opened,
            Err(error) => {
                self.dialog = Dialog::for_unstated(&worker.target, &error);
                if self.dialog.is_none() {
                    self.notifier.error(&error);
                }
                if self.scan.is_none() {
                    self.show_start_screen();
                }
                return;
            }
        };
        if let Err(error) = recent::remember(&self.environment, &worker.target) {
            log::warn!("the list of recent sources was not saved: {error:#}");
        }
        opened.source.iter().flat_map(|source| source.warnings.clone()).for_each(|text| self.notifier.warning(text));
        ctx.send_viewport_cmd(ViewportCommand::Title(format!("{} – depthloom", opened.name)));
        if self.scan.as_ref().is_some_and(|old| old.worker.target.source != worker.target.source) {
            // The box was in the other scan's world frame.
            self.config.export.crop_m = None;
        }
        self.send(Command::Discard);
        self.config.source = worker.target.stated.clone();
        self.playback.fusion = true;
        self.viewport.start_over(&opened);
        (self.frame_views, self.on_start_screen) = (FrameViews::default(), false);
        self.scan = Some(Scan::new(worker, opened, &settings));
        self.send(Command::RealTime(self.playback.real_time));
        self.send(Command::Play(true));
    }

    fn restart(&mut self) {
        match self.scan.as_ref().map(|scan| scan.worker.target.clone()) {
            Some(target) if target.stated != self.config.source => {
                self.open(Target { stated: self.config.source.clone(), ..target });
            }
            _ => self.send(Command::Reset { rewind: true, settings: self.config.settings.clone() }),
        }
    }

    fn ask_for_path(&mut self, job: FileJob) {
        let name = self.scan.as_ref().map_or("scan", |scan| &scan.opened.name);
        self.dialog = Some(Dialog::for_path(job, &self.environment.output_dir, name));
    }

    fn use_path(&mut self, job: FileJob, path: PathBuf) -> Result<()> {
        if job == FileJob::LoadSettings {
            self.config.load(&path)?;
            self.notifier.outcome(Ok(format!("Loaded the settings in {}", path.display())));
            return Ok(());
        }
        if let Some(source) = self.scan.as_ref().and_then(|scan| scan.opened.source.as_ref()) {
            export::check_output(&path, source)?;
        }
        if let Some(folder) = path.parent().filter(|folder| *folder != Path::new("")) {
            depthloom_datasets::atomic::prepare_folder(folder)?;
            self.environment.output_dir = folder.to_owned();
        }
        match job {
            FileJob::SaveSettings => {
                self.config.save(&path)?;
                self.notifier.outcome(Ok(format!("Wrote the settings to {}", path.display())));
            }
            FileJob::Screenshot => self.screenshot = Some(path),
            _ => self.send(Command::Export(job, path, self.config.export.clone())),
        }
        Ok(())
    }

    pub(super) fn take_screenshot(&mut self, ctx: &egui::Context, path: PathBuf) {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        ctx.request_screenshot(move |picture| drop(sender.send(picture)));
        let notifier = self.notifier.clone();
        self.threads.push(std::thread::spawn(move || {
            let Ok(picture) = receiver.recv_timeout(std::time::Duration::from_secs(30)) else {
                return notifier.error(&anyhow::anyhow!("the window could not be captured"));
            };
            let job = notifier.job("Writing the screenshot");
            let [width, height] = picture.resolution().map(|side| side as u32);
            let written = image::write_png(&path, width, height, picture.as_raw());
            job.end(written.map(|()| format!("Wrote the screenshot to {}", path.display())).map_err(Into::into));
        }));
    }
}
