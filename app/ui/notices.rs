//! Messages and the progress of background jobs, from any thread.

use super::{theme, widgets};
use crossbeam_channel::{Receiver, Sender};
use eframe::egui::{self, Align2, Color32, Ui};
use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

const SUCCESS_SHOWN: Duration = Duration::from_secs(6);
const MOST_MESSAGES: usize = 4;
const PROGRESS_PERIOD: Duration = Duration::from_millis(200);

enum Notice {
    Message { text: String, colour: Color32, until: Option<Instant> },
    Job { title: String, progress: Arc<AtomicU32> },
}

/// Posts notices.
#[derive(Clone)]
pub struct Notifier {
    sender: Sender<Notice>,
    ctx: egui::Context,
}

impl Notifier {
    /// Stays until it is dismissed. It is logged too, since the window may have closed or lost its GPU.
    pub fn error(&self, error: &anyhow::Error) {
        log::error!("{error:#}");
        self.post(Notice::Message { text: format!("{error:#}"), colour: theme::BAD, until: None });
    }

    /// Stays until it is dismissed.
    pub fn warning(&self, text: String) {
        self.post(Notice::Message { text, colour: theme::WARNING, until: None });
    }

    /// Shows a success for a moment, or an error.
    pub fn outcome(&self, outcome: anyhow::Result<String>) {
        match outcome {
            Ok(text) => {
                self.post(Notice::Message { text, colour: theme::GOOD, until: Some(Instant::now() + SUCCESS_SHOWN) });
            }
            Err(error) => self.error(&error),
        }
    }

    /// Shows a progress bar for as long as the job lives.
    pub fn job(&self, title: impl Into<String>) -> Job {
        let progress = Arc::new(AtomicU32::new(0));
        self.post(Notice::Job { title: title.into(), progress: progress.clone() });
        Job { progress, notifier: self.clone() }
    }

    /// Has the window painted again.
    pub fn wake(&self) {
        // Any delay gives one pass; none gives two, which a software adapter feels.
        self.ctx.request_repaint_after(Duration::from_micros(1));
    }

    fn post(&self, notice: Notice) {
        drop(self.sender.send(notice));
        self.wake();
    }
}

/// Work in the background.
pub struct Job {
    progress: Arc<AtomicU32>,
    notifier: Notifier,
}

impl Job {
    pub fn advance(&self, fraction: f32) {
        self.progress.store(fraction.to_bits(), Relaxed);
    }

    pub fn end(self, outcome: anyhow::Result<String>) {
        self.notifier.outcome(outcome);
    }
}

/// The notices on show.
pub struct Notices {
    receiver: Receiver<Notice>,
    shown: Vec<Notice>,
}

impl Notices {
    pub fn new(ctx: &egui::Context) -> (Self, Notifier) {
        let (sender, receiver) = crossbeam_channel::unbounded();
        (Self { receiver, shown: Vec::new() }, Notifier { sender, ctx: ctx.clone() })
    }

    /// Takes down the messages, which were about what was open before.
    pub fn clear_messages(&mut self) {
        self.shown.retain(|notice| notice.text().is_none());
    }

    pub fn collect(&mut self) {
        for notice in self.receiver.try_iter() {
            self.shown.retain(|old| old.text().is_none() || old.text() != notice.text());
            self.shown.push(notice);
        }
        let mut excess = self.shown.iter().filter_map(Notice::text).count().saturating_sub(MOST_MESSAGES);
        self.shown.retain(|notice| match notice {
            Notice::Job { progress, .. } => Arc::strong_count(progress) > 1,
            Notice::Message { .. } if excess > 0 => {
                excess -= 1;
                false
            }
            Notice::Message { until, .. } => until.is_none_or(|until| Instant::now() < until),
        });
    }

    /// Stacks them in the lower right corner of `over`.
    pub fn show(&mut self, ctx: &egui::Context, over: egui::Rect) {
        let area = egui::Area::new(egui::Id::unique("notices")).order(egui::Order::Foreground).fade_in(false);
        area.pivot(Align2::RIGHT_BOTTOM).fixed_pos(over.shrink(12.0).right_bottom()).show(ctx, |ui| {
            ui.set_width(380.0);
            self.shown.retain(|notice| notice.show(ui));
        });
    }
}

impl Notice {
    fn text(&self) -> Option<&str> {
        if let Self::Message { text, .. } = self { Some(text) } else { None }
    }

    /// Returns whether it stays.
    fn show(&self, ui: &mut Ui) -> bool {
        match self {
            Self::Job { title, progress } => {
                ui.ctx().request_repaint_after(PROGRESS_PERIOD);
                theme::tinted(theme::ACCENT).show(ui, |ui| {
                    ui.label(title);
                    widgets::progress_bar(ui, f32::from_bits(progress.load(Relaxed)));
                });
                true
            }
            Self::Message { text, colour, until } => {
                if let Some(until) = until {
                    ui.ctx().request_repaint_after(until.saturating_duration_since(Instant::now()));
                }
                let row = |ui: &mut Ui| {
                    let width = ui.available_width() - 40.0;
                    ui.vertical(|ui| {
                        ui.set_width(width);
                        ui.add(egui::Label::new(text).selectable(true));
                    });
                    !widgets::close_button(ui, "Dismiss").clicked()
                };
                theme::tinted(*colour).show(ui, |ui| ui.horizontal_top(row).inner).inner
            }
        }
    }
}
