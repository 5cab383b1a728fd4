//! The odometry, with its reports kept for both the caller and the back end.

use crate::odometry::{Odometry, Placement};
use crate::{Frame, Report, Result, StampedPose, Status};
use std::collections::VecDeque;
use std::sync::Arc;

/// The oldest frame is that of the oldest report.
#[derive(Default)]
struct Unread {
    frames: VecDeque<Arc<Frame>>,
    reports: VecDeque<Report>,
}

pub(crate) struct FrontEnd {
    pub odometry: Odometry,
    /// For the caller.
    pub reports: Vec<Report>,
    /// The pose of each tracked frame, as it was reported.
    pub online: Vec<StampedPose>,
    pub is_lost: bool,
    /// For the back end, if there is one.
    unread: Option<Unread>,
    pushed: usize,
}

impl FrontEnd {
    pub fn new(odometry: Odometry) -> Self {
        let unread = odometry.settings().keeps_keyframes().then(Unread::default);
        Self { odometry, reports: Vec::new(), online: Vec::new(), is_lost: false, unread, pushed: 0 }
    }

    pub fn push(&mut self, frame: Arc<Frame>, placement: Placement) -> Result<()> {
        self.advance(|odometry| odometry.push(frame.clone(), placement))?;
        self.pushed += 1;
        self.unread.iter_mut().for_each(|unread| unread.frames.push_back(frame.clone()));
        Ok(())
    }

    pub fn wait_until_in_flight(&mut self, frames: usize) -> Result<()> {
        self.advance(|odometry| odometry.wait_until_in_flight(frames))
    }

    pub fn pushed(&self) -> usize {
        self.pushed
    }

    /// The oldest report that the back end has not read, unless it is of one of the last `spared` frames.
    pub fn next_report(&mut self, spared: usize) -> Option<(Report, Arc<Frame>)> {
        let unread = self.unread.as_mut()?;
        let report = unread.reports.pop_front_if(|report| report.index + spared < self.pushed)?;
        Some((report, unread.frames.pop_front()?))
    }

    /// Runs a step of the odometry, and keeps the reports that it brings even if it fails.
    fn advance(&mut self, step: impl FnOnce(&mut Odometry) -> Result<()>) -> Result<()> {
        let outcome = step(&mut self.odometry);
        for report in self.odometry.take_reports() {
            self.is_lost = report.status == Status::Lost;
            if !self.is_lost {
                self.online.push(StampedPose { time_s: report.time_s, world_from_camera: report.world_from_camera });
            }
            self.unread.iter_mut().for_each(|unread| unread.reports.push_back(report.clone()));
            self.reports.push(report);
        }
        outcome
    }
}
