//! Waiting for a run to end, with nobody else polling the device.
//!
//! wgpu runs callbacks only while someone polls. A thread that blocks polls for itself. For a future
//! a helper thread polls, and only for as long as some future is waiting for submitted work.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use super::WAIT_SLICE;
use crate::backend::poller::{Interest, Poller};
use crate::backend::wgpu::completion::Completion;
use crate::backend::wgpu::device::Gpu;
use crate::{ErrorKind, Result};

/// Whether it ended by the deadline. It polls once even if that has passed.
fn poll_until(gpu: &Gpu, completion: &Completion, deadline: Option<Instant>) -> bool {
    let mut late_callbacks = 0;
    while !completion.check(gpu) {
        let timeout = deadline
            .map_or(WAIT_SLICE, |deadline| deadline.saturating_duration_since(Instant::now()));
        let is_idle = completion.submission().is_none_or(|place| gpu.wait_slice(place, timeout));
        if timeout.is_zero() {
            return completion.check(gpu);
        }
        // Another thread is running the callbacks, they wait behind work of the host's, or the host
        // has yet to submit.
        if is_idle && !completion.has_ended() {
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

pub(in crate::backend::wgpu) struct Waiter {
    /// The timeout of a wait that has none of its own.
    patience: Option<Duration>,
    poller: Poller<Completion>,
}

impl Waiter {
    pub(crate) fn new(patience: Option<Duration>) -> Self {
        Self { patience, poller: Poller::new() }
    }

    pub(crate) fn has_ended(&self, gpu: &Gpu, completion: &Completion) -> bool {
        poll_until(gpu, completion, Some(Instant::now()))
    }

    pub(crate) fn wait(
        &self,
        gpu: &Gpu,
        completion: &Completion,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let deadline = |timeout: Option<Duration>| Instant::now().checked_add(timeout?);
        // The thread that would submit it may be this one.
        if deadline(timeout).is_none()
            && completion.submission().is_none()
            && !completion.check(gpu)
        {
            return Err(ErrorKind::NotSubmitted.into());
        }
        let timeout = timeout.or(self.patience);
        match (poll_until(gpu, completion, deadline(timeout)), timeout) {
            (false, Some(timeout)) => Err(ErrorKind::Timeout { timeout }.into()),
            _ => Ok(()),
        }
    }

    pub(crate) async fn ended(&self, gpu: &Gpu, completion: &Arc<Completion>) {
        if self.has_ended(gpu, completion) {
            return;
        }
        completion.submitted_or_ended().await;
        let own = gpu.clone();
        let interest = self.poller.watch(completion, move |wanted| poll_while_wanted(&own, wanted));
        if let Err(error) = &interest {
            tracing::warn!(%error, "no thread to poll the device, so this future blocks");
            poll_until(gpu, completion, None);
        }
        completion.ended().await;
    }
}

fn poll_while_wanted(gpu: &Gpu, receiver: &Receiver<Interest<Completion>>) {
    while let Ok(first) = receiver.recv() {
        let mut interests = vec![first];
        loop {
            interests.extend(receiver.try_iter());
            interests.retain(|interest| {
                interest.upgrade().is_some_and(|completion| !completion.check(gpu))
            });
            let wanted =
                interests.iter().filter_map(|interest| Some(Arc::clone(&*interest.upgrade()?)));
            let Some(earliest) = wanted.min_by_key(|completion| completion.submission()) else {
                break;
            };
            poll_until(gpu, &earliest, Some(Instant::now() + WAIT_SLICE));
        }
    }
}
