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
//! | to | start at |
//! |---|---|
//! | Record work | [`Recording`], with [`Shader`], [`Grid`] and [`Binding`] |
//! | Use images, and draw | [`ImageDesc`], [`Recording::draw`] and [`DrawState`] |
//! | Run it and read the results | [`Engine::run_recording`] and [`Downloads`] |
//! | Plan once and run many times | [`Engine::compile`], [`Program`] and [`Inputs`] |
//! | Keep data between runs | [`Persistent`] and [`PersistentImage`] |
//! | Join a frame of your own | [`Engine::with_device`] and [`Engine::encode`] |
//! | Run recording files, on data of any size | `Job` and `Batch`, with the feature `files` |
//! | Save a run, and test against it | `Capture`, `Replay` and `Snapshot`, with the feature `files` |
//! | Find races and overruns in shaders | `Checker`, with the feature `cpu` |
//!
//! The manual is in the repository's `docs` folder.

#![cfg_attr(
    not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")),
    allow(dead_code, reason = "the pool and the staging have parts that only baking uses")
)]

mod backend;
#[cfg(all(feature = "files", not(target_family = "wasm")))]
mod batch;
mod blocking;
mod builder;
#[cfg(feature = "files")]
mod capture;
#[cfg(all(feature = "cpu", not(target_family = "wasm")))]
mod check;
mod devices;
#[cfg(all(feature = "cpu", feature = "files", not(target_family = "wasm")))]
mod diagnose;
mod downloads;
mod engine;
mod inputs;
mod interop;
mod parallel;
mod persistent;
mod plan;
mod program;
#[cfg(feature = "hot-reload")]
mod reload;
#[cfg(all(feature = "files", not(target_family = "wasm")))]
mod replay;
mod staging;
mod statistics;
mod times;
#[cfg(not(all(feature = "files", not(target_family = "wasm"))))]
mod uncaptured;
mod warm_up;

#[cfg(all(feature = "files", not(target_family = "wasm")))]
use capture::automatic as capturing;
#[cfg(not(all(feature = "files", not(target_family = "wasm"))))]
use uncaptured as capturing;

#[cfg(feature = "files")]
pub use gpureel_recording::job::{Array, Job, JobArguments, JobInstance, JobOutput, Tolerance};
pub use gpureel_recording::{
    AddressMode, Binding, Bindings, Blend, BlendFactor, BlendOperation, BufProxy, Callback,
    Command, CommandKind, Compare, Download, Draw, DrawShader, DrawState, Error, ErrorKind, Extent,
    External, ExternalImage, Face, Filter, Format, FrontFace, Grid, ImageDesc, ImageProxy,
    ImageRect, IndexType, Input, IntoData, Location, Order, Param, PtxBuilder, Recording,
    Reduction, Region, Result, Sampler, Scalar, Shader, ShaderBuilder, Stencil, StencilOperation,
    Topology, VertexFormat, VertexLayout,
};
/// The version of wgpu that the engine runs on.
pub use wgpu;

pub use backend::wgpu::CallbackPass;
#[cfg(all(feature = "files", not(target_family = "wasm")))]
pub use batch::{Batch, BatchOutcome, BatchProgress};
pub use builder::EngineBuilder;
#[cfg(feature = "files")]
pub use capture::Capture;
#[cfg(all(feature = "cpu", not(target_family = "wasm")))]
pub use check::{CheckReport, Checker, Finding, FindingKind, Witness};
#[cfg(not(target_family = "wasm"))]
pub use devices::devices;
pub use devices::{Backend, DeviceInfo, devices_async};
pub use downloads::{DownloadView, Downloads};
pub use engine::Engine;
pub use inputs::{Inputs, Supplies};
pub use interop::{describe_texture, format_from_wgpu, format_to_wgpu};
pub use persistent::{Persistent, PersistentImage};
pub use program::Program;
#[cfg(feature = "hot-reload")]
pub use reload::Watched;
#[cfg(all(feature = "files", not(target_family = "wasm")))]
pub use replay::{Replay, Snapshot};
pub use staging::Staging;
pub use statistics::Statistics;
pub use times::{CommandTime, Times};

/// For the `gpureel` command, tests and benchmarks. Nothing here is promised to last.
#[doc(hidden)]
pub mod internals {
    #[cfg(all(feature = "cuda", not(target_family = "wasm")))]
    pub use gpureel_cuda::driver::live_allocations as live_cuda_allocations;
    pub use gpureel_recording::COMPILER_THREAD;
    #[cfg(feature = "files")]
    pub use gpureel_recording::job::{
        Bundle, DataLayout, FailureFolder, JobPort, Merge, Mismatch, Promises, Readers, Split,
        SplitInput, SplitOutput, TestFile, Totals, check_whole_file, discard_drafts, elements,
        write_whole_file,
    };

    pub use crate::backend::injection::{Injection, Injector, Point};
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    pub use crate::batch::chunks::{Chunk, ChunkInput, ChunkRunner, split_job};
    #[cfg(all(feature = "cpu", feature = "files", not(target_family = "wasm")))]
    pub use crate::diagnose::*;
    pub use crate::plan::{
        Outline, OutlineCommand, OutlineResource, Piece, Plan, Settings, Site, Summary, plan,
    };
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    pub use crate::replay::{TestRun, assert_replay, assert_snapshot};
}
