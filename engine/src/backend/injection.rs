//! Makes one of an engine's calls to its device fail, for tests of what happens then.
//!
//! Each backend asks right at the call, and fails it as its device would. Unarmed, that is one load.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::Engine;

/// A kind of call that can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Point {
    Buffer,
    Image,
    Staging,
    /// What a step of a run on the CPU allocates for itself.
    Temporary,
    View,
    Sampler,
    BindGroup,
    /// With its module and layouts.
    Pipeline,
    /// A query set, or an event of CUDA's.
    Marker,
    /// One of a bake's own Vulkan objects, or a part of a CUDA graph.
    Bake,
    Submit,
    Map,
    /// The map that readies staging memory which no run got to use.
    Remap,
}

/// How a call fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Injection {
    /// It alone does.
    Once,
    /// So does every later call of its kind.
    Lasting,
    /// It loses the device. Only wgpu has that: elsewhere this is `Once`.
    Loss,
}

/// The failures of one engine.
#[derive(Clone, Debug, Default)]
pub struct Injector(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_armed: AtomicBool,
    order: Mutex<Option<Order>>,
}

#[derive(Debug)]
struct Order {
    injection: Injection,
    calls_left: u64,
    struck: Option<Point>,
}

impl Injector {
    /// That of `engine`.
    pub fn of(engine: &Engine) -> Self {
        engine.0.backend.injector().clone()
    }

    /// Lets so many calls pass, and fails the next.
    pub fn arm(&self, calls_left: u64, injection: Injection) {
        *self.0.order.lock() = Some(Order { injection, calls_left, struck: None });
        self.0.is_armed.store(true, Ordering::Relaxed);
    }

    /// Tells which kind of call has failed, if any.
    pub fn disarm(&self) -> Option<Point> {
        self.0.is_armed.store(false, Ordering::Relaxed);
        self.0.order.lock().take()?.struck
    }

    #[inline]
    pub(super) fn is_armed(&self) -> bool {
        self.0.is_armed.load(Ordering::Relaxed)
    }

    /// Counts a call, and tells how it must fail.
    #[inline]
    pub(super) fn at(&self, point: Point) -> Option<Injection> {
        if self.is_armed() { self.0.order.lock().as_mut()?.count(point) } else { None }
    }
}

impl Order {
    #[cold]
    fn count(&mut self, point: Point) -> Option<Injection> {
        let fails = match self.struck {
            Some(first) => self.injection == Injection::Lasting && point == first,
            None if self.calls_left > 0 => {
                self.calls_left -= 1;
                false
            }
            None => {
                self.struck = Some(point);
                true
            }
        };
        fails.then_some(self.injection)
    }
}
