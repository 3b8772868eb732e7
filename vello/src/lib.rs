//! Renders [Vello](https://crates.io/crates/vello) scenes with gpureel.
//!
//! Vello still packs the scene and lists the commands of a frame, as a `vello::low_level::Recording`.
//! This crate translates that list into a [`gpureel::Recording`], with Vello's own shaders.

mod atlas;
mod check;
mod error;
#[cfg(feature = "_reference")]
#[doc(hidden)]
pub mod reference;
mod renderer;
mod shaders;
mod source;
mod steady;
mod translate;

pub use error::{Error, Result};
pub use renderer::{Frame, Renderer};
/// The version of Vello whose scenes this crate takes.
pub use vello;
pub use vello::low_level::vello_encoding::BumpAllocators;

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
