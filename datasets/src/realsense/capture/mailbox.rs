//! What passes from the capture thread to its reader. It holds one frame at most: the newest.

use crate::CameraEvent;
use depthloom_pipeline::Frame;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Notices that nobody reads are forgotten past this many.
const MOST_EVENTS: usize = 16;

pub(super) struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    events: VecDeque<CameraEvent>,
    last_frame: Instant,
    interruption: Option<String>,
    stopping: bool,
    ended: bool,
}

impl State {
    fn push(&mut self, event: CameraEvent) {
        if self.events.len() == MOST_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }
}

impl Mailbox {
    pub fn new() -> Self {
        let last_frame = Instant::now();
        let state = State { events: VecDeque::new(), last_frame, interruption: None, stopping: false, ended: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn wait_until(&self, timeout: Duration, done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |state| !done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Replaces an unread frame, and counts it as dropped.
    pub fn deliver(&self, frame: Frame, mut dropped: u64) {
        self.change(|state| {
            state.events.retain(|event| {
                let CameraEvent::Frame { dropped: earlier, .. } = event else { return true };
                dropped += earlier + 1;
                false
            });
            if state.interruption.take().is_some() {
                state.push(CameraEvent::Reconnected);
            }
            state.push(CameraEvent::Frame { frame, dropped });
            state.last_frame = Instant::now();
        });
    }

    /// Reports an interruption, unless it was just reported in the same words.
    pub fn interrupt(&self, reason: String) {
        self.change(|state| {
            if state.interruption.replace(reason.clone()).as_ref() != Some(&reason) {
                state.push(CameraEvent::Interrupted(reason));
            }
        });
    }

    /// Whether frames have been missing for `limit` with no word of why.
    pub fn is_silent_for(&self, limit: Duration) -> bool {
        let state = self.lock();
        !state.ended && state.interruption.is_none() && state.last_frame.elapsed() > limit
    }

    pub fn end(&self) {
        self.change(|state| state.ended = true);
    }

    pub fn take(&self, timeout: Duration) -> Option<CameraEvent> {
        let mut state = self.wait_until(timeout, |state| state.ended || !state.events.is_empty());
        state.events.pop_front().or(state.ended.then_some(CameraEvent::Ended))
    }

    /// Asks the capture to stop, and waits up to `patience` for it.
    pub fn stop(&self, patience: Duration) {
        self.change(|state| state.stopping = true);
        drop(self.wait_until(patience, |state| state.ended));
    }

    /// Whether the capture is asked to stop, now or within `timeout`.
    pub fn stops_within(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, |state| state.stopping).stopping
    }
}
