//! `gpureel batch`.

mod interrupt;
mod progress;

use std::ops::ControlFlow;
use std::time::Duration;

use clap::Args;
use gpureel::internals::Promises;
use gpureel::{Batch, ErrorKind, Job, Reduction};

use crate::failure::{Failure, Result, in_file};
use crate::options::{seconds, split_name};
use crate::print::{self, Printed};
use crate::run::Run;
use crate::{console, saving};
use interrupt::Interrupt;
use progress::Meter;

#[derive(Args)]
#[command(mut_arg("budget", |budget| budget.help(BUDGET_HELP)))]
#[command(mut_arg("outputs", |outputs| outputs.help(OUT_HELP)))]
pub struct RunInChunks {
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    chunking: Chunking,
}

#[derive(Args)]
#[command(next_help_heading = "Chunks")]
struct Chunking {
    /// Go on from where an earlier run with these outputs stopped, if one did
    #[arg(long)]
    resume: bool,
    /// Make the rows so far durable this often, or sooner if much is written [default: 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    checkpoint_interval: Option<Duration>,
    /// The rows in a chunk [default: as the budget and the device allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    chunk_rows: Option<u64>,
    /// The named size to cut [default: the leading size of the largest input]
    #[arg(long, value_name = "NAME")]
    along: Option<String>,
    /// Promise that each shader reads at most N rows to either side of its own
    #[arg(long, value_name = "N")]
    halo: Option<u64>,
    /// Promise that a shader accumulates into the buffer NAME by sum, product, min or max
    #[arg(long, value_name = "NAME=HOW", value_parser = named_reduction)]
    combine: Vec<(String, Reduction)>,
}

const OUT_HELP: &str = "Save the download NAME as a .npy or .bin file, and do not print it";
const BUDGET_HELP: &str =
    "The most memory to use, on the device and the host together, such as 2GiB";

impl RunInChunks {
    pub fn execute(&self) -> Result {
        let Run { file, outputs, json, setup } = &self.run;
        setup.target.place()?;
        let job = Job::load(file)?;
        let batch = self.chunking.batch(&job, &self.run);
        saving::check_apart(file, outputs.iter().map(|(_, path)| path))?;
        batch.validate().map_err(in_file(file))?;
        let engine = setup.engine()?;

        let mut meter = Meter::new(self.chunking.resume);
        let interrupt = Interrupt::listen(!outputs.is_empty());
        let result = batch.run_with_progress(&engine, |progress| {
            meter.show(progress);
            if interrupt.status().is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let kept = meter.finish();
        let outcome = result.map_err(|error| {
            // Wrong data cannot be mended without changing it, which rules out resuming.
            let is_passing = error.is_device_error()
                || matches!(error.kind(), ErrorKind::Io { .. } | ErrorKind::Stopped);
            let advice = if is_passing { "; go on from there with `--resume`" } else { "" };
            let failure = match interrupt.status() {
                Some(status) => Failure::new(status, "interrupted".to_owned()),
                None => in_file(file)(error),
            };
            failure.report();
            kept.into_iter().for_each(|kept| console::note(&(kept + advice)));
            Failure::reported(failure.status)
        });
        interrupt.stand_down();
        let outcome = outcome?;

        outcome.warnings().for_each(console::warning);
        let printed = outcome.outputs().map(|(name, array)| Printed::array(name, array));
        print::downloads(&Vec::from_iter(printed), *json)
    }
}

impl Chunking {
    fn batch<'a>(&self, job: &'a Job, run: &Run) -> Batch<'a> {
        let mut batch = Batch::new(job, run.setup.arguments()).resume(self.resume);
        batch = run.outputs.iter().fold(batch, |batch, (name, path)| batch.output(name, path));
        batch = self.combine.iter().fold(batch, |batch, (name, how)| batch.combine(name, *how));
        batch = run.setup.planning.budget_bytes().into_iter().fold(batch, Batch::memory_budget);
        batch = self.checkpoint_interval.into_iter().fold(batch, Batch::checkpoint_interval);
        batch = self.chunk_rows.into_iter().fold(batch, Batch::chunk_rows);
        batch = self.along.as_deref().into_iter().fold(batch, Batch::along);
        self.halo.into_iter().fold(batch, Batch::halo)
    }
}

fn named_reduction(text: &str) -> std::result::Result<(String, Reduction), String> {
    let (name, how) = split_name(text).ok_or("expected NAME=HOW, such as total=sum")?;
    Ok((name, Promises::combination(how).map_err(|error| error.to_string())?))
}
