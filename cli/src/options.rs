//! The options that several subcommands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use gpureel::internals::{self, Settings};
use gpureel::{Engine, Job, JobArguments, JobInstance, Recording, Tolerance};

use crate::console;
use crate::target::Target;

/// What every subcommand takes that runs a file on a device of the user's choice.
#[derive(Args)]
pub struct Setup {
    #[command(flatten)]
    pub given: Given,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub target: Target,
}

impl Setup {
    pub fn arguments(&self) -> JobArguments {
        self.given.add_to(self.target.safeguards.arguments())
    }

    /// With every check that needs no device.
    pub fn record(&self, file: &Path) -> gpureel::Result<JobInstance> {
        self.target.place()?;
        let instance = self.given.record(file, self.target.safeguards.arguments())?;
        self.planning.check(instance.recording())?;
        Ok(instance)
    }

    pub fn engine(&self) -> gpureel::Result<Engine> {
        self.target.engine_at(&self.target.place()?, &self.planning)
    }
}

/// How recordings are planned.
#[derive(Args)]
pub struct Planning {
    /// Run the commands as written: no culling, reordering or reuse of memory
    #[arg(long)]
    no_optimize: bool,
    /// The most device memory to use, such as 512MiB
    #[arg(long, value_name = "BYTES")]
    budget: Option<ByteSize>,
}

impl Planning {
    pub fn as_written(&self) -> Self {
        Self { no_optimize: true, ..*self }
    }

    pub fn is_as_written(&self) -> bool {
        self.no_optimize
    }

    pub fn budget_bytes(&self) -> Option<u64> {
        self.budget.map(|budget| budget.as_u64())
    }

    pub fn plan(&self, recording: &Recording) -> gpureel::Result<internals::Plan> {
        let memory_budget_bytes = self.budget_bytes();
        internals::plan(recording, Settings { optimize: !self.no_optimize, memory_budget_bytes })
    }

    /// Finds the mistakes that need no device, so that they come first on a machine with none.
    /// Whether the work fits is for the real device to say.
    pub fn check(&self, recording: &Recording) -> gpureel::Result<()> {
        match self.plan(recording) {
            Err(error) if !error.is_device_error() => Err(error),
            _ => Ok(()),
        }
    }
}

/// What a file is given.
#[derive(Args)]
pub struct Given {
    /// Take the data of the upload NAME from a .npy, .bin or .png file
    #[arg(long = "in", value_name = "NAME=PATH", value_parser = named_path)]
    inputs: Vec<(String, PathBuf)>,
    /// Give a named size its value
    #[arg(long = "size", value_name = "NAME=N", value_parser = named_size)]
    sizes: Vec<(String, u64)>,
}

impl Given {
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.sizes.is_empty()
    }

    /// Whether any input is one that `gpureel batch` can cut into chunks.
    pub fn has_arrays(&self) -> bool {
        let is_picture =
            |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
        self.inputs.iter().any(|(_, path)| !is_picture(path))
    }

    pub fn add_to(&self, mut arguments: JobArguments) -> JobArguments {
        for (name, path) in &self.inputs {
            arguments = arguments.input_file(name, path);
        }
        for (name, value) in &self.sizes {
            arguments = arguments.size(name, *value);
        }
        arguments
    }

    pub fn record(&self, file: &Path, arguments: JobArguments) -> gpureel::Result<JobInstance> {
        let instance = Job::load(file)?.record(&self.add_to(arguments))?;
        instance.warnings().for_each(console::warning);
        Ok(instance)
    }
}

/// How far results may differ. Each option goes for the downloads whose type it suits.
#[derive(Args)]
#[command(next_help_heading = "Tolerance")]
pub struct Leeway {
    /// Allow numbers to differ by this much
    #[arg(long, value_name = "X")]
    atol: Option<f64>,
    /// Allow floats to differ by this fraction of the expected value, on top of --atol
    #[arg(long, value_name = "X")]
    rtol: Option<f64>,
    /// Allow floats to lie this many values of their type apart
    #[arg(long, value_name = "N")]
    ulps: Option<u64>,
    /// Allow each texel of a colour image this FLIP error, such as 0.1
    #[arg(long, value_name = "X")]
    perceptual: Option<f64>,
}

impl Leeway {
    pub fn tolerance(&self) -> gpureel::Result<Tolerance> {
        let mut tolerance = Tolerance::new();
        tolerance = self.atol.into_iter().fold(tolerance, Tolerance::atol);
        tolerance = self.rtol.into_iter().fold(tolerance, Tolerance::rtol);
        tolerance = self.ulps.into_iter().fold(tolerance, Tolerance::ulps);
        tolerance = self.perceptual.into_iter().fold(tolerance, Tolerance::perceptual);
        tolerance.check().map(|()| tolerance)
    }
}

pub fn named_path(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = split_name(text).ok_or("expected NAME=PATH, such as x=data.npy")?;
    Ok((name, path.into()))
}

fn named_size(text: &str) -> Result<(String, u64), String> {
    let (name, value) = split_name(text).ok_or("expected NAME=N, such as n=100")?;
    Ok((name, value.parse().map_err(|_| format!("`{value}` is not an integer from 0 up"))?))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let expected = "expected a number of seconds above 0, such as 2.5";
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| expected.to_owned())
}

pub fn split_name(text: &str) -> Option<(String, &str)> {
    let (name, value) = text.split_once('=')?;
    (!name.is_empty() && !value.is_empty()).then(|| (name.to_owned(), value))
}
