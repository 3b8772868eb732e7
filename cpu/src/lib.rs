//! What the CPU backend computes with: memory, images, an interpreter for compute shaders, a checker
//! for their bugs, and the standard operations in plain Rust.
//!
//! ```text
//! Kernel ─ lower ─▶ ir::Code ─ prune, hoist, fuse ─ assemble ─▶ Executable ─ dispatch ─▶ Machine
//! ```
//!
//! Work is spread over the rayon pool that the caller is in. This crate knows no plan and no device.
//! It is internal to `gpureel`.

mod check;
mod dispatch;
mod executable;
pub mod image;
mod ir;
pub mod limits;
mod lower;
mod machine;
mod memory;
pub mod operations;
mod shape;
mod stop;

pub use check::{CheckedExecutable, Checker, Checks, Fault, FaultKind, Invocation, Witness};
pub use dispatch::Bound;
pub use executable::Executable;
pub use memory::{Memory, Window, no_room, veto_allocations};
pub use stop::{Failure, Stop, Stopped};
