//! Waiting for a run to end.
//!
//! CUDA's own wait has no timeout, and its callbacks never come after a fault. So a thread that blocks
//! asks again and again, and for a future a helper thread does.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use super::completion::Completion;
use crate::backend::poller::{Interest, Poller};
use crate::{ErrorKind, Result};

/// A sleep oversleeps by some 50 µs, which a run this short would feel.
const SPIN: Duration = Duration::from_millis(10);
const MAX_SLEEP: Duration = Duration::from_millis(1);

/// Pauses for about a hundredth of what has been `waited` already.
fn pause(waited: Duration) {
    if waited < SPIN { thread::yield_now() } else { thread::sleep(MAX_SLEEP.min(waited / 100)) }
}

/// Whether it ended within `timeout`.
pub(super) fn poll(completion: &Completion, timeout: Option<Duration>) -> bool {
    let start = Instant::now();
    while !completion.check() {
        let waited = start.elapsed();
        if timeout.is_some_and(|timeout| waited >= timeout) {
            return false;
        }
        pause(waited);
    }
    true
}

pub(super) struct Waiter {
    /// The timeout of a wait that has none of its own.
    patience: Option<Duration>,
    poller: Poller<Completion>,
}

impl Waiter {
    pub(super) fn new(patience: Option<Duration>) -> Self {
        Self { patience, poller: Poller::new() }
    }

    pub(super) fn wait(&self, completion: &Completion, timeout: Option<Duration>) -> Result<()> {
        let timeout = timeout.or(self.patience);
        match (poll(completion, timeout), timeout) {
            (false, Some(timeout)) => Err(ErrorKind::Timeout { timeout }.into()),
            _ => Ok(()),
        }
    }

    pub(super) async fn ended(&self, completion: &Arc<Completion>) {
        if completion.check() {
            return;
        }
        let interest = self.poller.watch(completion, poll_while_wanted);
        if let Err(error) = &interest {
            tracing::warn!(%error, "no thread to poll the device, so this future blocks");
            poll(completion, None);
        }
        completion.seen_to_end().await;
    }
}

fn poll_while_wanted(receiver: &Receiver<Interest<Completion>>) {
    while let Ok(first) = receiver.recv() {
        let (mut interests, start) = (vec![first], Instant::now());
        while !interests.is_empty() {
            pause(start.elapsed());
            interests.extend(receiver.try_iter());
            interests.retain(|interest| interest.upgrade().is_some_and(|run| !run.check()));
        }
    }
}
