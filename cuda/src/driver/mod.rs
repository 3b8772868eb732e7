//! Owned handles over CUDA's driver API.
//!
//! cudarc's raw bindings are used, since its safe layer builds graphs only by capture and tracks an
//! event for every buffer. All is safe here but giving the device a [`Command`], whose addresses only
//! the caller can vouch for.

#![allow(unsafe_code, reason = "the driver is a C library")]

mod blas;
mod card;
mod command;
mod context;
mod function;
mod graph;
mod memory;
mod stream;
mod veto;
mod words;

pub use blas::{Blas, Product};
pub use card::{Card, cards};
pub use command::{Arguments, Command};
pub use context::Context;
pub use function::Function;
pub use graph::{Graph, GraphBuilder};
pub use memory::{DeviceMemory, PinnedMemory, live_allocations};
pub use stream::{Event, Stream};
pub use veto::{Attempt, with_veto};
pub use words::WordMover;

/// One of the driver's opaque pointers.
#[derive(Debug)]
struct Handle<T>(*mut T);

// SAFETY: the driver takes its handles on any thread. Those that need one caller at a time, graphs and
// cuBLAS, are reached only through `&mut`.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    const NULL: Self = Self(std::ptr::null_mut());
}
