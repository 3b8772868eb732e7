//! The calls to wgpu that can fail, made so that each failure is an error and never a panic.
//!
//! How a failure comes to light depends on the platform, whose module has the rest of [`Gpu`].

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, Waker};

use wgpu::ErrorFilter;

use super::platform::Platform;
use crate::backend::injection::{Injector, Point};
use crate::{Error, ErrorKind, Result, Statistics};

/// A place in the queue, if the device can name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Submission(pub(super) Option<u64>);

#[derive(Clone)]
pub(super) struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) platform: Platform,
    pub(super) injector: Injector,
    counts: Arc<[AtomicU64; 5]>,
}

/// A kind of object whose creations are counted, or the calls that raised an error.
#[derive(Clone, Copy)]
pub(super) enum Counter {
    Buffers,
    Images,
    Views,
    Samplers,
    Refusals,
}

impl Gpu {
    pub(super) fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let platform = Platform::new(&device);
        Self { platform, device, queue, injector: Injector::default(), counts: Arc::default() }
    }

    /// The error for a failure that wgpu gave no more detail of.
    pub(super) fn failure(&self, message: impl ToString) -> Error {
        match self.is_lost() {
            true => ErrorKind::DeviceLost.into(),
            false => ErrorKind::Rejected { message: message.to_string() }.into(),
        }
    }

    /// Runs `calls`, and fails if wgpu raised any error on this thread meanwhile. A browser raises
    /// its errors later, and they go to [`on_verdict`](Self::on_verdict).
    pub(super) fn guarded<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let validation = self.device.push_error_scope(ErrorFilter::Validation);
        let internal = self.device.push_error_scope(ErrorFilter::Internal);
        let memory = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        let result = calls();
        // Running out of memory comes first, since it causes the errors after it.
        let raised = self.first_raised([memory, internal, validation]);
        if self.is_lost() {
            return Err(ErrorKind::DeviceLost.into());
        }
        raised.inspect(|_| self.count(Counter::Refusals)).map_or(result, Err)
    }

    /// Changes once the device is known to have refused a call. What that call made is invalid.
    pub(super) fn refusals(&self) -> u64 {
        self.counted(Counter::Refusals) + self.late_refusals()
    }

    /// Makes one object, [`guarded`](Self::guarded).
    pub(super) fn create<T>(&self, point: Point, create: impl FnOnce() -> T) -> Result<T> {
        self.guarded(|| {
            self.runs_out(point);
            Ok(create())
        })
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
        let is_staging = mapped_at_creation || usage.contains(wgpu::BufferUsages::MAP_READ);
        let point = if is_staging { Point::Staging } else { Point::Buffer };
        let created = self.create(point, || self.device.create_buffer(&descriptor));
        let buffer = created.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory { message } => {
                ErrorKind::OutOfMemory { message: format!("no room for {size} bytes: {message}") }
                    .into()
            }
            _ => error,
        })?;
        self.count(Counter::Buffers);
        Ok(buffer)
    }

    pub(super) fn count(&self, counter: Counter) {
        self.counts[counter as usize].fetch_add(1, Ordering::Relaxed);
    }

    fn counted(&self, counter: Counter) -> u64 {
        self.counts[counter as usize].load(Ordering::Relaxed)
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.buffers_created = self.counted(Counter::Buffers);
        statistics.images_created = self.counted(Counter::Images);
        statistics.views_created = self.counted(Counter::Views);
        statistics.samplers_created = self.counted(Counter::Samplers);
    }
}

/// The error for one that a scope caught, which `message` describes.
pub(super) fn caught(error: &wgpu::Error, message: String) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => ErrorKind::OutOfMemory { message }.into(),
        // wgpu does not tell which device a buffer is of, so a port cannot check that.
        _ if message.contains("doesn't match Device") => {
            let hint = "to use your own buffers and textures, call `Engine::with_device`";
            ErrorKind::Rejected { message: format!("{}; {hint}", message.trim_end()) }.into()
        }
        _ => ErrorKind::Rejected { message }.into(),
    }
}

/// The result of a future of wgpu's, which has it at once everywhere but in a browser.
pub(super) fn if_ready<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}
