//! Records the commands of coming frames on other threads: on a fast GPU that takes as long as a whole frame.

use super::background::Background;
use super::program::Program;
use super::slot::SlotHandles;
use super::stages::Plan;
use crossbeam_channel::{Receiver, Sender};
use std::collections::VecDeque;
use std::sync::Arc;

type Order = (Arc<Program>, Plan, SlotHandles, Sender<wgpu::CommandBuffer>);

pub(super) struct Recorder {
    program: Arc<Program>,
    /// For the next frames, in order.
    expected: VecDeque<(Plan, Receiver<wgpu::CommandBuffer>)>,
    /// Dropped before the threads, which ends them.
    orders: Sender<Order>,
    _threads: [Background<()>; 2],
}

impl Recorder {
    pub fn new(program: Program) -> Self {
        let (orders, inbox) = crossbeam_channel::bounded::<Order>(8);
        let record = |inbox: Receiver<Order>| {
            for (program, plan, slot, reply) in inbox {
                // The order may have been withdrawn.
                let _ = reply.send(program.record_frame(plan, &slot));
            }
        };
        let threads = [inbox.clone(), inbox].map(|inbox| Background::start(move || record(inbox)));
        Self { program: Arc::new(program), expected: VecDeque::new(), orders, _threads: threads }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The program, to be changed. What was recorded ahead is dropped.
    pub fn program_mut(&mut self) -> &mut Program {
        self.expected.clear();
        Arc::make_mut(&mut self.program)
    }

    /// The next frame's commands. `slot` must be the one that follows the previous call's.
    pub fn take(&mut self, plan: Plan, slot: &SlotHandles) -> wgpu::CommandBuffer {
        let ahead = self.expected.pop_front().filter(|(expected, _)| *expected == plan);
        ahead.and_then(|(_, reply)| reply.recv().ok()).unwrap_or_else(|| self.program.record_frame(plan, slot))
    }

    /// Orders those of the next frames that are not yet ordered.
    pub fn expect<'a>(&mut self, frames: impl Iterator<Item = (Plan, &'a SlotHandles)>) {
        for (plan, slot) in frames.skip(self.expected.len()) {
            let (reply, commands) = crossbeam_channel::bounded(1);
            // If the threads have died, `take` records the frame itself.
            let _ = self.orders.send((self.program.clone(), plan, slot.clone(), reply));
            self.expected.push_back((plan, commands));
        }
    }
}
