//! Calling the driver for one card, and what its errors mean.

use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{self, CUresult};
use gpureel_recording::{Error, ErrorKind, Result};

use super::{Attempt, Card, Handle};

/// A card that is open.
pub struct Context {
    pub(super) handle: Handle<sys::CUctx_st>,
    /// What it is of.
    pub card: &'static Card,
    is_lost: AtomicBool,
}

/// The error's name and the driver's words for it.
pub(super) fn describe(error: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: the driver leaves null, or a string that lives as long as it does.
    let text = unsafe {
        sys::cuGetErrorString(error, &mut text);
        if text.is_null() { c"unknown" } else { CStr::from_ptr(text) }
    };
    format!("{} ({error:?})", text.to_string_lossy())
}

impl Context {
    pub(super) fn retain(card: &'static Card) -> Result<Self, String> {
        let mut handle = Handle::NULL;
        // SAFETY: the pointer is to a local.
        match unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle.0, card.device) } {
            CUresult::CUDA_SUCCESS => Ok(Self { handle, card, is_lost: AtomicBool::new(false) }),
            error => Err(describe(error)),
        }
    }

    /// Fails once the driver has given an error that it never recovers from.
    pub fn check_alive(&self) -> Result<()> {
        match self.is_lost.load(Ordering::Relaxed) {
            true => Err(ErrorKind::DeviceLost.into()),
            false => Ok(()),
        }
    }

    /// Runs `calls` with this as the thread's context, and then puts back the one that its host had.
    pub(super) fn within<T>(&self, calls: impl FnOnce() -> T) -> T {
        // SAFETY: the context is never released. If the push fails, so does every call after it.
        let is_pushed =
            unsafe { sys::cuCtxPushCurrent_v2(self.handle.0) } == CUresult::CUDA_SUCCESS;
        let result = calls();
        if is_pushed {
            // SAFETY: it pops what was pushed above, into a local.
            unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        }
        result
    }

    /// Makes one call, whose `purpose` completes "CUDA could not".
    pub(super) fn call(&self, purpose: &str, call: impl FnOnce() -> CUresult) -> Result<()> {
        match self.within(call) {
            CUresult::CUDA_SUCCESS => Ok(()),
            error => Err(self.error(purpose, error)),
        }
    }

    /// [`call`](Self::call), for one that needs resources and so can fail at any time.
    pub(super) fn attempt(
        &self,
        attempt: Attempt,
        purpose: &str,
        call: impl FnOnce() -> CUresult,
    ) -> Result<()> {
        self.call(purpose, || attempt.make(call))
    }

    #[cold]
    pub(super) fn error(&self, purpose: &str, error: CUresult) -> Error {
        use CUresult::*;
        let cause = describe(error);
        let message = format!("CUDA could not {purpose}: {cause}");
        match error {
            CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory { message },
            CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_LAUNCH_FAILED => match self.is_lost.swap(true, Ordering::Relaxed) {
                true => ErrorKind::DeviceLost,
                false => ErrorKind::Rejected {
                    message: format!(
                        "a kernel faulted, and CUDA cannot use the device again in this process: {cause}"
                    ),
                },
            },
            CUDA_ERROR_DEINITIALIZED
            | CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_CONTEXT_IS_DESTROYED => {
                tracing::error!("{message}");
                self.is_lost.store(true, Ordering::Relaxed);
                ErrorKind::DeviceLost
            }
            _ => ErrorKind::Rejected { message },
        }
        .into()
    }

    /// The memory that no process holds.
    pub fn free_bytes(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        self.call("measure its memory", || unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) })?;
        Ok(free as u64)
    }
}

/// A card and its context refer to each other.
impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Context").field(&self.card.name).finish()
    }
}
