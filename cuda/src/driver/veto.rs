//! Lets a test fail the driver's calls. A context is the whole process's, so this goes by thread.

use std::cell::RefCell;

use cudarc::driver::sys::CUresult;

/// What a call makes or does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Attempt {
    DeviceMemory,
    PinnedMemory,
    Module,
    Event,
    Graph,
    /// Adds work to a stream.
    Enqueue,
}

type Veto = Box<dyn Fn(Attempt) -> bool>;

thread_local!(static VETO: RefCell<Option<Veto>> = const { RefCell::new(None) });

/// Runs `calls`, in which the driver fails each attempt of this thread's that `veto` says it must.
pub fn with_veto<T>(veto: impl Fn(Attempt) -> bool + 'static, calls: impl FnOnce() -> T) -> T {
    let outer = VETO.replace(Some(Box::new(veto)));
    let result = calls();
    VETO.set(outer);
    result
}

impl Attempt {
    /// What `call` gives, unless it is vetoed.
    #[inline]
    pub(super) fn make(self, call: impl FnOnce() -> CUresult) -> CUresult {
        match VETO.with_borrow(|veto| veto.as_ref().is_some_and(|veto| veto(self))) {
            false => call(),
            true if self == Self::Enqueue => CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            true => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        }
    }
}
