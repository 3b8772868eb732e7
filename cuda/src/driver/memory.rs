//! Memory on the device, and host memory that the device can reach.
//!
//! Both have addresses in one space, so a kernel can take either. Freeing one waits for the device.

use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::sys;
use gpureel_recording::Result;

use super::{Attempt, Context, Handle};

static LIVE: AtomicU64 = AtomicU64::new(0);

/// How many allocations of either kind the driver has made for this process and not freed.
pub fn live_allocations() -> u64 {
    LIVE.load(Ordering::Relaxed)
}

fn free(context: &Context, call: impl FnOnce() -> sys::CUresult) {
    if context.within(call) == sys::CUresult::CUDA_SUCCESS {
        LIVE.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Bytes on the device, which start as anything.
#[derive(Debug)]
pub struct DeviceMemory {
    context: &'static Context,
    address: u64,
    id: u64,
}

impl DeviceMemory {
    /// Allocates it, at a multiple of 256.
    pub fn new(context: &'static Context, size_bytes: u64) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        let allocate = || unsafe { sys::cuMemAlloc_v2(&mut address, size_bytes.max(1) as usize) };
        context.attempt(
            Attempt::DeviceMemory,
            &format!("allocate {size_bytes} bytes"),
            allocate,
        )?;
        LIVE.fetch_add(1, Ordering::Relaxed);
        Ok(Self { context, address, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) })
    }

    /// Where it starts.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Unlike its address, this is never used again.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: it is this value's own. Whoever gave it to a command kept it until that ended.
        free(self.context, || unsafe { sys::cuMemFree_v2(self.address) });
    }
}

/// Bytes on the host that are locked in place. They start as anything.
#[derive(Debug)]
pub struct PinnedMemory {
    context: &'static Context,
    start: Handle<u8>,
    size_bytes: usize,
}

impl PinnedMemory {
    /// Allocates it, at a multiple of 256. It is cached as other memory is, so the host reads it fast.
    pub fn new(context: &'static Context, size_bytes: u64) -> Result<Self> {
        let (mut start, size_bytes) = (std::ptr::null_mut(), size_bytes as usize);
        // SAFETY: the pointer is to a local.
        let allocate = || unsafe {
            sys::cuMemHostAlloc(&mut start, size_bytes.max(1), sys::CU_MEMHOSTALLOC_DEVICEMAP)
        };
        context.attempt(
            Attempt::PinnedMemory,
            &format!("pin {size_bytes} bytes of host memory"),
            allocate,
        )?;
        LIVE.fetch_add(1, Ordering::Relaxed);
        Ok(Self { context, start: Handle(start.cast()), size_bytes })
    }

    /// Where it starts, for the host and the device alike.
    #[inline]
    pub fn address(&self) -> u64 {
        self.start.0 as u64
    }

    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: it is allocated. Whoever gave it to a command that writes does not look until that ends.
        unsafe { std::slice::from_raw_parts(self.start.0, self.size_bytes) }
    }

    /// All of it, to fill.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and it is not shared.
        unsafe { std::slice::from_raw_parts_mut(self.start.0, self.size_bytes) }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: it is this value's own. Whoever gave it to a command kept it until that ended.
        free(self.context, || unsafe { sys::cuMemFreeHost(self.start.0.cast()) });
    }
}
