//! `gpureel shrink`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use gpureel::internals::{self, Comparison, Progress, Shrunk, Side};
use gpureel::{Capture, Checker, Inputs, Job, JobInstance, Recording, Tolerance};

use crate::diff::{AGAINST_HELP, Against, agreement, comparison};
use crate::failure::{Failure, Result, Status, in_file};
use crate::options::{Leeway, Setup};
use crate::refusal::{rest_unchecked, runnable_start};
use crate::{console, saving};

/// How often progress is shown while nothing is gained.
const HEARTBEAT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Shrink {
    /// The recording file
    file: PathBuf,
    /// Where to save the result: a .reel, or a .toml with its files beside it
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[arg(long, value_name = "SIDE")]
    #[arg(help = format!("{AGAINST_HELP} [default: keep the checker's first finding]"))]
    against: Option<Against>,
    /// Count the first NaN or infinity as a finding
    #[arg(long, conflicts_with = "against")]
    non_finite: bool,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    leeway: Leeway,
}

impl Shrink {
    pub fn execute(&self) -> Result {
        let instance = self.setup.record(&self.file)?;
        saving::check_ending(&self.output, &["reel", "toml"])?;
        saving::check(&self.file, [&self.output])?;
        let (shrunk, report) = match &self.against {
            Some(against) => self.divergence(&instance, against)?,
            None => self.finding(&instance)?,
        };
        let (path, before) = (self.output.display(), instance.recording().commands().len());
        let origins =
            Vec::from_iter(shrunk.origins.iter().flatten().map(usize::to_string)).join(", ");
        let after = shrunk.origins.len();
        console::print(|out| {
            writeln!(
                out,
                "{path}: shrunk from {before} commands to {after}; those kept from the original: {origins}"
            )?;
            writeln!(out, "{report}")
        })
    }

    fn divergence(&self, instance: &JobInstance, against: &Against) -> Result<(Shrunk, String)> {
        let comparison = comparison(&self.file, instance, &self.leeway)?;
        let sides = against.sides(&self.setup)?;
        let Some(divergence) = comparison.diff(sides.each_ref())? else {
            return Err(
                self.nothing_to_shrink(&format!("there is {}", agreement(&comparison, &sides)))
            );
        };
        console::note(&format!(
            "shrinking around command {}, which is the first to differ",
            divergence.index()
        ));
        let (shrunk, tolerance) = divergence.shrink(&mut progress(instance))?;
        if let Some(error) = &shrunk.stopped {
            // The device can run nothing more, so there are no expectations and no last check.
            Capture::from_recording(&shrunk.recording)?.tolerance(tolerance).save(&self.output)?;
            let mut failure = Failure::from(error.clone());
            failure
                .messages
                .push(format!("`{}` has the smallest recording so far", self.output.display()));
            return Err(failure);
        }
        let reference = divergence.sides()[1].engine();
        reference.trim();
        let capture = reference.capture(&shrunk.recording, &Inputs::new())?;
        capture.tolerance(tolerance).save(&self.output)?;

        let saved = self.saved()?;
        let comparison = Comparison::new(saved.recording(), Tolerance::new(), saved.outputs())?;
        let report =
            comparison.diff(sides.each_ref())?.ok_or_else(|| self.does_not_fail())?.to_string();
        Ok((shrunk, report))
    }

    fn finding(&self, instance: &JobInstance) -> Result<(Shrunk, String)> {
        if self.leeway.tolerance()? != Tolerance::new() {
            let message = "a tolerance is for a divergence, so it needs `--against`".to_owned();
            return Err(Failure::new(Status::Input, message));
        }
        let safeguards = &self.setup.target.safeguards;
        let side = Side::new("cpu", safeguards.cpu_engine()?, safeguards.deadline);
        let shrink = |recording: &Recording| {
            internals::shrink_finding(recording, &side, self.non_finite, &mut progress(instance))
        };
        let found = match shrink(instance.recording()) {
            Err(error) if let Some(start) = runnable_start(instance.recording(), error.error()) => {
                let gap = rest_unchecked(&start, error.error());
                let gap = format!("{gap}, and what comes before has no findings");
                Some(shrink(&start)?.ok_or_else(|| Failure::new(Status::Device, gap))?)
            }
            found => found?,
        };
        let Some((finding, shrunk)) = found else {
            return Err(self.nothing_to_shrink(
                "the checker has no findings; for results that differ between two places, give \
                 `--against`",
            ));
        };
        Capture::from_recording(&shrunk.recording)?.save(&self.output)?;

        let checker = Checker::with_engine(side.engine())?.find_non_finite(self.non_finite);
        let report = checker.check(self.saved()?.recording()).map_err(in_file(&self.output))?;
        match report.findings().first() {
            Some(first) if first.kind() == finding.kind() => Ok((shrunk, report.to_string())),
            _ => Err(self.does_not_fail()),
        }
    }

    fn saved(&self) -> Result<JobInstance> {
        Ok(Job::load(&self.output)?.record(&self.setup.target.safeguards.arguments())?)
    }

    fn nothing_to_shrink(&self, reason: &str) -> Failure {
        Failure::new(
            Status::Input,
            format!(
                "{}: nothing to shrink, since `shrink` ignores `expect` and {reason}",
                self.file.display()
            ),
        )
    }

    fn does_not_fail(&self) -> Failure {
        let problem =
            "was saved, but did not fail when it was run again; the failure may come and go";
        Failure::new(Status::Comparison, format!("`{}` {problem}", self.output.display()))
    }
}

/// A line whenever commands go, and now and then while none do.
fn progress(original: &JobInstance) -> impl FnMut(Progress) {
    let (mut shown, mut shown_at) = (original.recording().commands().len(), Instant::now());
    move |Progress { commands, runs }| {
        if commands < shown || shown_at.elapsed() > HEARTBEAT {
            console::note(&format!("commands left after {runs} runs: {commands}"));
            (shown, shown_at) = (commands, Instant::now());
        }
    }
}
