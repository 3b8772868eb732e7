//! The engine, through its public API.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "this is how a test fails"
)]

mod allocations;
mod api;
mod authoring;
mod baking;
mod bindings;
mod bounds;
mod cases;
mod checker;
mod cpu;
mod cuda;
mod devices;
mod draws;
mod errors;
mod frames;
mod grids;
mod host;
mod images;
mod imports;
mod lengths;
mod long_runs;
mod matmul;
mod memory;
mod operations;
mod persistent;
mod ports;
mod ptx;
mod reading;
mod shaders;
mod slow;
mod sort;
mod stress;
mod support;
mod textures;
mod threads;
mod transfers;
mod waiting;
mod wgsl;
