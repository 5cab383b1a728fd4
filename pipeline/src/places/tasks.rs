//! Work off the frame's path.

use crossbeam_channel::{Receiver, Sender};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;

const MOST_THREADS: usize = 6;

type Job = Box<dyn FnOnce() + Send>;

/// Threads that start tasks strictly in order, so that a task may wait for any earlier one.
pub struct Workers {
    queue: Sender<Job>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded::<Job>();
        let spawn = |jobs: Receiver<Job>| std::thread::spawn(move || jobs.iter().for_each(|job| job()));
        let count = rayon::current_num_threads().min(MOST_THREADS);
        Self { queue: sender, threads: std::iter::repeat_n(receiver, count).map(spawn).collect() }
    }

    /// Queues `work`. It is skipped if its task has been dropped by the time that its turn comes.
    pub fn start<T: Send + Sync + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let task = Task(Arc::new(OnceLock::new()));
        let wanted: Weak<_> = Arc::downgrade(&task.0);
        let job = move || {
            if let Some(result) = wanted.upgrade() {
                result.get_or_init(|| catch_unwind(AssertUnwindSafe(work)).ok());
            }
        };
        self.queue.send(Box::new(job)).expect("the workers live as long as their queue");
        task
    }
}

/// Joins the threads, so that none is inside the driver when the process ends.
impl Drop for Workers {
    fn drop(&mut self) {
        self.queue = crossbeam_channel::unbounded().0;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// A result that is being computed.
pub struct Task<T>(Arc<OnceLock<Option<T>>>);

impl<T> Clone for Task<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Task<T> {
    pub fn done(result: T) -> Self {
        Self(Arc::new(OnceLock::from(Some(result))))
    }

    pub fn is_done(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn wait(&self) -> &T {
        self.0.wait().as_ref().expect("a background task panicked")
    }
}

/// The moment at which results are asked for.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// The index of the frame about to be pushed.
    pub frame: usize,
    pub real_time: bool,
}

impl Clock {
    /// After the last frame: everything is due.
    pub const END: Self = Self { frame: usize::MAX, real_time: false };

    /// A replay takes a result at a fixed frame, waiting if it must; a live scan takes it when it is ready.
    pub fn is_due<T>(&self, task: &Task<T>, due_frame: usize) -> bool {
        if self.real_time { task.is_done() } else { self.frame >= due_frame }
    }
}
