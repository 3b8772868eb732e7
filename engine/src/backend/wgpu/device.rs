//! The calls to wgpu that can fail, made so that each failure is an error and never a panic.
//!
//! wgpu reports errors to scopes, but reports a lost device only to a callback that may be the
//! host's, and its `poll` panics then. So submitting, polling and asking after the device go
//! through wgpu-core, which returns what happened.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use wgpu::{ErrorFilter, wgc, wgt};

use crate::{Error, ErrorKind, Result};

/// A wait holds a lock that the host's `present` and `destroy` need, so none is longer than this.
pub(super) const WAIT_SLICE: Duration = Duration::from_millis(1);

/// A place in the queue, if the device can name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Submission(Option<u64>);

#[derive(Clone)]
pub(super) struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    core: Option<Arc<wgc::device::Device>>,
    buffers_created: Arc<AtomicU64>,
}

impl Gpu {
    pub(super) fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { core: device.as_core(), device, queue, buffers_created: Arc::default() }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.core.as_ref().is_some_and(|core| !core.is_valid())
    }

    /// The error for a failure that wgpu gave no more detail of.
    pub(super) fn failure(&self, message: impl ToString) -> Error {
        match self.is_lost() {
            true => ErrorKind::DeviceLost.into(),
            false => ErrorKind::Rejected { message: message.to_string() }.into(),
        }
    }

    /// Runs `calls`, and fails if wgpu raised any error on this thread meanwhile.
    pub(super) fn guarded<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let validation = self.device.push_error_scope(ErrorFilter::Validation);
        let internal = self.device.push_error_scope(ErrorFilter::Internal);
        let memory = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        let result = calls();
        // Running out of memory comes first, since it causes the errors after it.
        let raised = [memory, internal, validation].map(|scope| pollster::block_on(scope.pop()));
        if self.is_lost() {
            return Err(ErrorKind::DeviceLost.into());
        }
        match raised.into_iter().flatten().next() {
            Some(error @ wgpu::Error::OutOfMemory { .. }) => {
                Err(ErrorKind::OutOfMemory { message: causes(&error) }.into())
            }
            Some(error) => Err(ErrorKind::Rejected { message: causes(&error) }.into()),
            None => result,
        }
    }

    /// A buffer for writing is created mapped.
    pub(super) fn create_buffer(
        &self,
        label: &str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        let created = self.guarded(|| Ok(self.device.create_buffer(&descriptor)));
        let buffer = created.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory { message } => {
                ErrorKind::OutOfMemory { message: format!("no room for {size} bytes: {message}") }
                    .into()
            }
            _ => error,
        })?;
        self.buffers_created.fetch_add(1, Ordering::Relaxed);
        Ok(buffer)
    }

    pub(super) fn buffers_created(&self) -> u64 {
        self.buffers_created.load(Ordering::Relaxed)
    }

    /// Call it [`guarded`](Self::guarded).
    pub(super) fn submit(&self, commands: wgpu::CommandBuffer) -> Result<Submission> {
        let Some((queue, commands)) = self.queue.as_core().zip(commands.as_core()) else {
            self.queue.submit([commands]);
            return Ok(Submission(None));
        };
        let index =
            queue.submit(&[commands]).ok_or_else(|| self.failure("nothing was submitted"))?;
        Ok(Submission(Some(index)))
    }

    /// Runs the callbacks of finished work.
    pub(super) fn poll(&self) {
        self.poll_with(wgt::PollType::Poll);
    }

    /// [`poll`](Self::poll), after a wait of one slice at most. Tells whether `submission` is done.
    pub(super) fn wait_slice(&self, submission: Submission, timeout: Duration) -> bool {
        let timeout = Some(timeout.min(WAIT_SLICE));
        self.poll_with(wgt::PollType::Wait { submission_index: submission.0, timeout })
    }

    /// Any error but a timeout loses the device, which callers check for themselves.
    fn poll_with(&self, poll: wgt::PollType<u64>) -> bool {
        match &self.core {
            Some(core) => core.poll(poll).is_ok(),
            None => self.device.poll(wgpu::PollType::Poll).is_ok(),
        }
    }
}

fn causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    let causes: Vec<String> = causes.map(ToString::to_string).collect();
    if causes.is_empty() { error.to_string() } else { causes.join(": ") }
}
