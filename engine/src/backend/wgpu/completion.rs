//! How far a run has come: encoded, submitted, ended.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use futures_intrusive::sync::ManualResetEvent;

use super::device::{Gpu, Submission};
use crate::{Error, ErrorKind, Result};

pub(super) struct Completion {
    submission: OnceLock<Submission>,
    /// The callbacks still expected, and one more until the run is submitted.
    pending: AtomicUsize,
    /// A known cause, which explains any map that failed too.
    cause: OnceLock<Error>,
    has_failed: AtomicBool,
    submitted_or_ended: ManualResetEvent,
    ended: ManualResetEvent,
}

impl Completion {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            submission: OnceLock::new(),
            pending: AtomicUsize::new(1),
            cause: OnceLock::new(),
            has_failed: AtomicBool::new(false),
            submitted_or_ended: ManualResetEvent::new(false),
            ended: ManualResetEvent::new(false),
        })
    }

    /// The run will not end before the result is told whether one more thing succeeded.
    pub(super) fn expect(self: &Arc<Self>) -> impl FnOnce(bool) + Send + use<> {
        self.pending.fetch_add(1, Ordering::AcqRel);
        let completion = self.clone();
        move |succeeded| completion.count(succeeded)
    }

    /// Makes the run fail if the device turns out to refuse a call made since the last verdict.
    /// Call it before giving the run out. No callback of a browser's can have come by then.
    pub(super) fn expect_verdict(self: &Arc<Self>, gpu: &Gpu) {
        let (completion, done) = (self.clone(), self.expect());
        gpu.on_verdict(move |verdict| {
            if let Err(error) = verdict {
                completion.cause.get_or_init(|| error);
            }
            done(true);
        });
    }

    /// Call it once, after asking for the callbacks that tell of the end.
    pub(super) fn set_submitted(&self, submission: Submission) {
        self.submission.get_or_init(|| submission);
        self.submitted_or_ended.set();
        self.count(true);
    }

    /// Ends the run now.
    pub(super) fn fail(&self, cause: Error) {
        self.cause.get_or_init(|| cause);
        self.ended.set();
        self.submitted_or_ended.set();
    }

    fn count(&self, succeeded: bool) {
        if !succeeded {
            self.has_failed.store(true, Ordering::Release);
        }
        if self.pending.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.ended.set();
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.is_set()
    }

    /// Whether it has ended, which it does at once if the device is lost.
    pub(super) fn check(&self, gpu: &Gpu) -> bool {
        if !self.has_ended() && gpu.is_lost() {
            self.fail(ErrorKind::DeviceLost.into());
        }
        self.has_ended()
    }

    pub(super) async fn ended(&self) {
        self.ended.wait().await;
    }

    /// What the callbacks of a run that has ended said.
    pub(super) fn outcome(&self, gpu: &Gpu) -> Result<()> {
        match (self.cause.get(), self.has_failed.load(Ordering::Acquire)) {
            (Some(cause), _) => Err(cause.clone()),
            (None, true) => Err(gpu.failure("the run's staging memory could not be mapped")),
            (None, false) => Ok(()),
        }
    }
}

/// For those who poll the device.
#[cfg(not(target_family = "wasm"))]
impl Completion {
    pub(super) fn submission(&self) -> Option<Submission> {
        self.submission.get().copied()
    }

    pub(super) async fn submitted_or_ended(&self) {
        self.submitted_or_ended.wait().await;
    }
}
