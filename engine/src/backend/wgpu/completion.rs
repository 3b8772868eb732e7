//! Knowing when submitted work has ended, with nobody else polling the device.
//!
//! wgpu runs callbacks only while someone polls. A thread that blocks polls for itself. For a future
//! a helper thread polls, and only for as long as some future is waiting.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use futures_intrusive::sync::ManualResetEvent;
use parking_lot::Mutex;

use super::device::{Gpu, Submission, WAIT_SLICE};

/// The callbacks that one run still expects.
pub(super) struct Completion {
    submission: Submission,
    pending: AtomicUsize,
    has_failed: AtomicBool,
    ended: ManualResetEvent,
}

impl Completion {
    pub(super) fn new(submission: Submission, callbacks: usize) -> Arc<Self> {
        Arc::new(Self {
            submission,
            pending: AtomicUsize::new(callbacks),
            has_failed: AtomicBool::new(false),
            ended: ManualResetEvent::new(false),
        })
    }

    pub(super) fn callback(self: &Arc<Self>) -> impl Fn(bool) + Clone + Send + 'static {
        let completion = self.clone();
        move |succeeded| {
            if !succeeded {
                completion.has_failed.store(true, Ordering::Release);
            }
            if completion.pending.fetch_sub(1, Ordering::AcqRel) == 1 {
                completion.ended.set();
            }
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.is_set()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Acquire)
    }

    /// Whether it has ended, which it does at once if the device is lost.
    pub(super) fn check(&self, gpu: &Gpu) -> bool {
        if !self.has_ended() && gpu.is_lost() {
            self.has_failed.store(true, Ordering::Release);
            self.ended.set();
        }
        self.has_ended()
    }

    /// Whether it ended by the deadline. It polls once even if that has passed.
    pub(super) fn wait(&self, gpu: &Gpu, deadline: Option<Instant>) -> bool {
        let mut late_callbacks = 0;
        while !self.check(gpu) {
            let timeout = deadline
                .map_or(WAIT_SLICE, |deadline| deadline.saturating_duration_since(Instant::now()));
            let is_done = gpu.wait_slice(self.submission, timeout);
            if timeout.is_zero() {
                return self.check(gpu);
            }
            // Another thread is running the callbacks, or they wait behind work of the host's.
            if is_done && !self.has_ended() {
                late_callbacks += 1;
                if late_callbacks < 100 {
                    thread::yield_now()
                } else {
                    thread::sleep(timeout.min(WAIT_SLICE / 10))
                }
            }
        }
        true
    }
}

/// Alive while a future waits.
type Interest = Weak<Arc<Completion>>;

/// The helper thread. It starts with the first future that has to wait.
#[derive(Default)]
pub(super) struct Poller {
    thread: Mutex<Option<(Sender<Interest>, JoinHandle<()>)>>,
}

impl Poller {
    pub(super) async fn ended(&self, gpu: &Gpu, completion: &Arc<Completion>) {
        if completion.wait(gpu, Some(Instant::now())) {
            return;
        }
        let interest = Arc::new(completion.clone());
        if let Err(error) = self.watch(gpu, Arc::downgrade(&interest)) {
            tracing::warn!(%error, "no thread to poll the device, so this future blocks");
            completion.wait(gpu, None);
        }
        interest.ended.wait().await;
    }

    fn watch(&self, gpu: &Gpu, interest: Interest) -> std::io::Result<()> {
        let mut thread = self.thread.lock();
        let (sender, _) = match &mut *thread {
            Some(running) => running,
            None => {
                let (gpu, (sender, receiver)) = (gpu.clone(), channel());
                let builder = thread::Builder::new().name("gpureel poller".to_owned());
                thread.insert((sender, builder.spawn(move || poll_while_wanted(&gpu, &receiver))?))
            }
        };
        sender.send(interest).map_err(|_| std::io::Error::other("the thread has stopped"))
    }
}

fn poll_while_wanted(gpu: &Gpu, receiver: &Receiver<Interest>) {
    while let Ok(first) = receiver.recv() {
        let mut interests = vec![first];
        loop {
            interests.extend(receiver.try_iter());
            interests.retain(|interest| {
                interest.upgrade().is_some_and(|completion| !completion.check(gpu))
            });
            let wanted =
                interests.iter().filter_map(|interest| Some(Arc::clone(&*interest.upgrade()?)));
            let Some(earliest) = wanted.min_by_key(|completion| completion.submission) else {
                break;
            };
            earliest.wait(gpu, Some(Instant::now() + WAIT_SLICE));
        }
    }
}

/// Joins the thread, so that it is never the one tearing the device down while the process exits.
impl Drop for Poller {
    fn drop(&mut self) {
        if let Some((sender, handle)) = self.thread.get_mut().take() {
            drop(sender);
            if handle.thread().id() != thread::current().id() {
                let _ = handle.join();
            }
        }
    }
}
