//! Benchmarks of gpureel beside hand-written wgpu. Every result is checked; `docs/performance.md`
//! gives the method.

#![allow(clippy::print_stdout, reason = "printing figures is the job")]

mod allocations;
mod gpu;
mod measure;
mod memory;
mod ops;
mod overhead;
mod planning;
mod transfer;
#[cfg(feature = "vello")]
mod vello;

use clap::{Parser, ValueEnum};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs benchmarks on the best device, or on the one that GPUREEL_DEVICE names.
#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    benchmarks: Vec<Benchmark>,
    /// Limits `ops` to these operations.
    #[arg(long, value_delimiter = ',')]
    only: Vec<ops::Operation>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Many small dispatches, beside three ways of writing them by hand.
    Overhead,
    /// Large uploads and downloads.
    Transfer,
    /// Planning from cold, up to a million commands.
    Planning,
    /// Memory reuse and the budget.
    Memory,
    /// The standard operations, beside a copy in a shader.
    Ops,
    /// Vello on gpureel, beside its own renderer. It needs `--features vello`.
    Vello,
}

fn main() -> Result {
    let arguments = Arguments::parse();
    let info = gpureel::Engine::new()?.device_info().clone();
    println!("{} ({}, {})", info.name(), info.api(), info.driver());
    for benchmark in arguments.benchmarks {
        match benchmark {
            Benchmark::Overhead => overhead::run()?,
            Benchmark::Transfer => transfer::run()?,
            Benchmark::Planning => planning::run()?,
            Benchmark::Memory => memory::run()?,
            Benchmark::Ops => ops::run(&arguments.only)?,
            #[cfg(feature = "vello")]
            Benchmark::Vello => vello::run()?,
            #[cfg(not(feature = "vello"))]
            Benchmark::Vello => return Err("build with `--features vello` for this one".into()),
        }
    }
    Ok(())
}
