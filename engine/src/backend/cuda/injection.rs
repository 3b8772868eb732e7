//! Has the driver fail a call for a test.

use gpureel_cuda::driver::{Attempt, with_veto};

use crate::backend::injection::{Injector, Point};

/// Runs `calls`, whose attempts on this thread `injector` may fail.
#[inline]
pub(super) fn under<T>(injector: &Injector, calls: impl FnOnce() -> T) -> T {
    if !injector.is_armed() {
        return calls();
    }
    let injector = injector.clone();
    with_veto(move |attempt| injector.at(point(attempt)).is_some(), calls)
}

fn point(attempt: Attempt) -> Point {
    match attempt {
        Attempt::DeviceMemory => Point::Buffer,
        Attempt::PinnedMemory => Point::Staging,
        Attempt::Module => Point::Pipeline,
        Attempt::Event => Point::Marker,
        Attempt::Graph => Point::Bake,
        Attempt::Enqueue => Point::Submit,
    }
}
