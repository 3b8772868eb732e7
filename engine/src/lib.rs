//! A GPU command engine. Record uploads, dispatches, clears and downloads as plain data; the
//! [`Engine`] plans them, reuses memory and barriers where it can, and submits them at once.
//!
//! ```
//! use gpureel::{Engine, Grid, Recording};
//!
//! const WGSL: &str = "
//!     @group(0) @binding(0) var<storage, read> src: array<f32>;
//!     @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(global_invocation_id) id: vec3u) {
//!         if id.x < arrayLength(&dst) { dst[id.x] = 2.0 * src[id.x]; }
//!     }";
//!
//! let engine = Engine::new()?;
//! let double = engine.add_shader("double", WGSL)?;
//!
//! let mut rec = Recording::new();
//! let x = rec.upload(&[1.0f32, 2.0, 3.0]);
//! let y = rec.buffer::<f32>(3);
//! rec.dispatch(&double, Grid::threads(3), (x, y));
//! let out = rec.download(y);
//!
//! let downloads = engine.run_recording(&rec)?;
//! assert_eq!(downloads.read(out)?, [2.0, 4.0, 6.0]);
//! # Ok::<(), gpureel::Error>(())
//! ```
//!
//! To plan once and run many times, see [`Engine::compile`].

mod backend;
mod blocking;
mod builder;
mod downloads;
mod engine;
mod inputs;
mod parallel;
mod persistent;
mod plan;
mod program;
mod statistics;

#[cfg(feature = "files")]
pub use gpureel_recording::job::*;
pub use gpureel_recording::{
    Binding, Bindings, BufProxy, Command, CommandKind, Download, Error, ErrorKind, Extent,
    External, Grid, Input, IntoData, Location, Order, Param, Recording, Reduction, Region, Result,
    Scalar, Shader, ShaderBuilder,
};
/// The version of wgpu that the engine runs on.
pub use wgpu;

#[cfg(not(target_family = "wasm"))]
pub use builder::devices;
pub use builder::{DeviceInfo, EngineBuilder, devices_async};
pub use downloads::{Downloads, View};
pub use engine::Engine;
pub use inputs::{Inputs, Supplies};
pub use persistent::Persistent;
pub use program::Program;
pub use statistics::Statistics;

/// For the `gpureel` command, tests and benchmarks. Nothing here is promised to last.
#[doc(hidden)]
pub mod internals {
    pub use crate::plan::{Plan, Settings, Summary, plan};
}
