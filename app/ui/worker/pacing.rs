//! When frames are due, how fast they go, and how many may be queued on the GPU.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// How far playback may fall behind and still catch up. Beyond it, playback slows: a file's frames are never dropped.
const SLACK: Duration = Duration::from_millis(100);
/// Longer gaps in a recording are shortened to this.
const LONGEST_GAP_S: f64 = 1.0;
const METER_SPAN: Duration = Duration::from_secs(3);
/// Half a frame of the display.
const QUEUE_LIMIT: Duration = Duration::from_millis(8);
/// A frame that takes longer holds up the window noticeably.
const SLOW_FRAME: Duration = Duration::from_millis(50);
const LONGEST_TURN: Duration = Duration::from_millis(500);

/// Plays stamps at the recorded rate.
#[derive(Default)]
pub struct Clock {
    last: Option<(Instant, f64)>,
}

impl Clock {
    /// When a frame should start; `None` for the first.
    pub fn due(&self, time_s: f64) -> Option<Instant> {
        let (started, last_s) = self.last?;
        Some(started + Duration::try_from_secs_f64((time_s - last_s).min(LONGEST_GAP_S)).unwrap_or_default())
    }

    /// Notes that a frame starts, and returns whether it is too late to catch up.
    pub fn start(&mut self, time_s: f64, now: Instant) -> bool {
        let due = self.due(time_s).unwrap_or(now);
        let lost = now.saturating_duration_since(due + SLACK);
        self.last = Some((due + lost, time_s));
        !lost.is_zero()
    }
}

/// The frames of the last few seconds, and whether each was late.
#[derive(Default)]
pub struct Meter {
    frames: VecDeque<(Instant, bool)>,
}

impl Meter {
    pub fn count(&mut self, now: Instant, late: bool) {
        self.frames.push_back((now, late));
        while self.frames.get(1).is_some_and(|(second, _)| now - *second > METER_SPAN) {
            self.frames.pop_front();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn rate_hz(&self) -> Option<f32> {
        (!self.span().is_zero()).then(|| (self.frames.len() - 1) as f32 / self.span().as_secs_f32())
    }

    /// Whether lateness is the rule, and no hiccup.
    pub fn is_outrun(&self) -> bool {
        let late = self.frames.iter().filter(|(_, late)| *late).count();
        self.span() >= METER_SPAN && late >= 2 && late * 4 > self.frames.len()
    }

    fn span(&self) -> Duration {
        self.frames.front().zip(self.frames.back()).map_or(Duration::ZERO, |(first, last)| last.0 - first.0)
    }
}

/// Bounds the GPU work that the window's painting may find ahead of it, by time and not by frames.
pub struct Backlog {
    frame_cost: Duration,
    queued: Option<(Instant, u32)>,
    window_turn_ends: Option<Instant>,
}

impl Default for Backlog {
    fn default() -> Self {
        Self { frame_cost: QUEUE_LIMIT, queued: None, window_turn_ends: None }
    }
}

impl Backlog {
    /// Notes a frame that is about to be queued, and returns whether to wait for it.
    pub fn add(&mut self, now: Instant) -> bool {
        let (_, frames) = self.queued.get_or_insert((now, 0));
        *frames += 1;
        self.window_turn_ends = None;
        self.frame_cost * (*frames + 1) > QUEUE_LIMIT
    }

    /// After a slow frame, leaves the adapter to the window for about as long, once.
    pub fn give_way(&mut self, now: Instant) {
        if self.frame_cost > SLOW_FRAME {
            self.window_turn_ends.get_or_insert(now + self.frame_cost.min(LONGEST_TURN));
        }
    }

    pub fn window_turn_ends(&self) -> Option<Instant> {
        self.window_turn_ends
    }

    /// Notes that the queue has been waited for.
    pub fn clear(&mut self, now: Instant) {
        if let Some((since, frames)) = self.queued.take() {
            self.frame_cost = (now - since) / frames;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays 30 Hz for 200 frames that each take `cost_ms`.
    fn play(cost_ms: impl Fn(u32) -> u64) -> Meter {
        let (mut clock, mut meter, mut now) = (Clock::default(), Meter::default(), Instant::now());
        for frame in 0..200 {
            let time_s = f64::from(frame) / 30.0;
            now = now.max(clock.due(time_s).unwrap_or(now));
            meter.count(now, clock.start(time_s, now));
            now += Duration::from_millis(cost_ms(frame));
        }
        meter
    }

    #[test]
    fn a_fast_adapter_plays_at_the_recorded_rate_and_a_slow_one_is_outrun() {
        assert!((play(|_| 5).rate_hz().unwrap() - 30.0).abs() < 0.1);
        assert!(!play(|frame| if frame == 180 { 500 } else { 5 }).is_outrun());
        assert!(play(|_| 50).is_outrun());
    }

    #[test]
    fn the_backlog_holds_many_quick_frames_but_one_slow_one() {
        for (cost_us, expected) in [(500, 16), (100_000, 1)] {
            let (mut backlog, start) = (Backlog::default(), Instant::now());
            assert!(backlog.add(start));
            backlog.clear(start + Duration::from_micros(cost_us));
            assert_eq!((1..).find(|_| backlog.add(start)), Some(expected));
            backlog.give_way(start);
            assert_eq!(backlog.window_turn_ends().is_some(), expected == 1);
        }
    }
}
