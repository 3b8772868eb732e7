//! Queues of work, and marks in them.

use std::time::Duration;

use cudarc::driver::sys::{self, CUevent_flags, CUresult};
use gpureel_recording::Result;

use super::{Attempt, Context, DeviceMemory, Handle};

/// Work that runs in order, and beside that of other streams.
#[derive(Debug)]
pub struct Stream {
    pub(super) context: &'static Context,
    pub(super) handle: Handle<sys::CUstream_st>,
}

impl Stream {
    /// One that does not wait for the default stream, which other libraries use.
    pub fn new(context: &'static Context) -> Result<Self> {
        let (mut handle, flags) = (Handle::NULL, sys::CUstream_flags::CU_STREAM_NON_BLOCKING);
        // SAFETY: the pointer is to a local.
        let create = || unsafe { sys::cuStreamCreate(&mut handle.0, flags as u32) };
        context.call("make a stream", create)?;
        Ok(Self { context, handle })
    }

    /// Marks the end of the work so far.
    pub fn mark(&self) -> Result<Event> {
        self.record(CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// [`mark`](Self::mark), with the device's time then.
    pub fn stamp(&self) -> Result<Event> {
        self.record(CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn record(&self, flags: CUevent_flags) -> Result<Event> {
        let (context, mut handle) = (self.context, Handle::NULL);
        // SAFETY: the pointer is to a local.
        let create = || unsafe { sys::cuEventCreate(&mut handle.0, flags as u32) };
        context.attempt(Attempt::Event, "make an event", create)?;
        let event = Event { context, handle };
        // SAFETY: both handles are alive.
        let record = || unsafe { sys::cuEventRecord(event.handle.0, self.handle.0) };
        context.attempt(Attempt::Enqueue, "record an event", record).map(|()| event)
    }

    /// Makes later work wait for `event`.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        let wait = || unsafe { sys::cuStreamWaitEvent(self.handle.0, event.handle.0, 0) };
        self.context.attempt(Attempt::Enqueue, "order two runs", wait)
    }

    /// Blocks until all its work has ended.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        self.context.call("finish its work", || unsafe { sys::cuStreamSynchronize(self.handle.0) })
    }

    /// Allocates zeros. It blocks until they are written, so any stream may use them at once.
    pub fn zeroed(&self, size_bytes: u64) -> Result<DeviceMemory> {
        let memory = DeviceMemory::new(self.context, size_bytes)?;
        // SAFETY: the memory has this size, and is not given out or freed before the end.
        let zero = || unsafe {
            sys::cuMemsetD8Async(memory.address(), 0, size_bytes as usize, self.handle.0)
        };
        self.context
            .attempt(Attempt::Enqueue, "zero a buffer", zero)
            .and_then(|()| self.finish())
            .map(|()| memory)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it is this value's own, and the driver keeps it until its work ends.
        self.context.within(|| unsafe { sys::cuStreamDestroy_v2(self.handle.0) });
    }
}

/// A place in a [`Stream`].
#[derive(Debug)]
pub struct Event {
    context: &'static Context,
    handle: Handle<sys::CUevent_st>,
}

impl Event {
    /// Whether the work before it has finished. An error is that work's failure.
    pub fn has_passed(&self) -> Result<bool> {
        // SAFETY: the handle is alive.
        match self.context.within(|| unsafe { sys::cuEventQuery(self.handle.0) }) {
            CUresult::CUDA_SUCCESS => Ok(true),
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            error => Err(self.context.error("finish a run", error)),
        }
    }

    /// The time between two [stamps](Stream::stamp) that have passed.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both handles are alive, and the pointer is to a local.
        let measure = || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, earlier.handle.0, self.handle.0)
        };
        self.context.call("read a time", measure)?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is this value's own, and the driver keeps it until it has passed.
        self.context.within(|| unsafe { sys::cuEventDestroy_v2(self.handle.0) });
    }
}
