//! Recorded frames, decoded in parallel and delivered in order.

use crate::{Error, Recording, Result};
use crossbeam_channel::{Receiver, Select};
use depthloom_pipeline::{Calibration, Frame};
use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

/// The most memory that decoded frames may take while they wait.
const READ_AHEAD_BYTES: usize = 128 << 20;
const MAX_THREADS: usize = 16;
/// Each thread may hold this many frames in its queue, and one more in its hands.
const QUEUE_FRAMES: usize = 2;

/// Which frames of a recording to play.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Selection {
    /// The first frame, counted from 0.
    pub start: usize,
    /// The frame after the last; beyond the recording's end or `None` for all the rest.
    pub end: Option<usize>,
    /// Take every n-th frame from `start` on.
    pub stride: usize,
    /// Play them backwards.
    pub reversed: bool,
}

impl Default for Selection {
    fn default() -> Self {
        Self { start: 0, end: None, stride: 1, reversed: false }
    }
}

impl Selection {
    /// The frames in playing order. Selecting none is an error.
    pub fn indices(&self, frame_count: usize) -> Result<Vec<usize>> {
        let range = self.start..self.end.unwrap_or(frame_count).min(frame_count);
        if self.stride == 0 {
            return Err(Error::Source("the stride must be at least 1".into()));
        }
        if range.is_empty() {
            let (start, end) = (self.start, self.end.map(|end| end.to_string()).unwrap_or_default());
            return Err(Error::Source(format!("frames {start}..{end} select nothing: the source has {frame_count}")));
        }
        let indices = range.step_by(self.stride);
        Ok(if self.reversed { indices.rev().collect() } else { indices.collect() })
    }
}

/// Yields each index with its frame, decoding ahead in bounded memory. Dropping it stops the decoding.
///
/// A frame that cannot be read yields its error, and the stream goes on.
pub struct FrameStream {
    indices: Arc<[usize]>,
    delivered: usize,
    /// Thread k decodes every n-th frame from the k-th on, so taking turns restores the order.
    queues: Vec<Receiver<Result<Frame>>>,
    threads: Vec<JoinHandle<()>>,
}

impl FrameStream {
    /// Starts decoding the frames at `indices`.
    pub fn new(
        recording: Arc<dyn Recording>,
        calibration: &Calibration,
        indices: Vec<usize>,
        with_colour: bool,
    ) -> Self {
        let colour_bytes = calibration.colour.filter(|_| with_colour).map_or(0, |colour| colour.image_bytes());
        let bytes_per_thread = (calibration.depth.pixels() * 2 + colour_bytes).max(1) * (QUEUE_FRAMES + 1);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let count = cores.min(READ_AHEAD_BYTES / bytes_per_thread).min(indices.len()).clamp(1, MAX_THREADS);
        let indices: Arc<[usize]> = indices.into();
        let spawn = |first| {
            let (sender, queue) = crossbeam_channel::bounded(QUEUE_FRAMES);
            let (recording, indices) = (recording.clone(), indices.clone());
            let decode = move || {
                for &index in indices.iter().skip(first).step_by(count) {
                    if sender.send(recording.read(index, with_colour)).is_err() {
                        break;
                    }
                }
            };
            (queue, thread::spawn(decode))
        };
        let (queues, threads) = (0..count).map(spawn).unzip();
        Self { indices, delivered: 0, queues, threads }
    }

    /// Waits up to `timeout` until `next` would return at once.
    pub fn ready(&self, timeout: Duration) -> bool {
        let mut select = Select::new();
        select.recv(self.next_queue());
        select.ready_timeout(timeout).is_ok()
    }

    fn next_queue(&self) -> &Receiver<Result<Frame>> {
        &self.queues[self.delivered % self.queues.len()]
    }
}

impl Iterator for FrameStream {
    type Item = (usize, Result<Frame>);

    fn next(&mut self) -> Option<Self::Item> {
        let index = *self.indices.get(self.delivered)?;
        let frame = self.next_queue().recv();
        self.delivered += 1;
        Some((index, frame.unwrap_or_else(|_| Err(Error::Source(format!("the decoder of frame {index} crashed"))))))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.indices.len() - self.delivered;
        (left, Some(left))
    }
}

impl ExactSizeIterator for FrameStream {}

impl Drop for FrameStream {
    fn drop(&mut self) {
        self.queues.clear();
        for thread in self.threads.drain(..) {
            // `next` reports a crashed thread.
            let _ = thread.join();
        }
    }
}
