//! What the caller says of a batch, and what it gets back.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use gpureel_recording::job::Promises;
use gpureel_recording::name_hint;

use super::disk::refusal;
use super::task::Task;
use super::{BatchProgress, pipeline};
use crate::{Array, Engine, Job, JobArguments, Reduction, Result};

/// Runs a [`Job`] in chunks, over `.npy` or `.bin` files that need not fit in memory.
///
/// It gives the answer of the job run whole, or refuses with
/// [`NotSplittable`](crate::ErrorKind::NotSplittable). An output has its name only once it is whole.
///
/// ```no_run
/// use gpureel::{Batch, Engine, Job, JobArguments};
///
/// let job = Job::load("job.toml")?;
/// Batch::new(&job, JobArguments::new().input_file("x", "huge.npy"))
///     .output("y", "result.npy")
///     .memory_budget(2 << 30)
///     .run(&Engine::new()?)?;
/// # Ok::<(), gpureel::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `run` to run the batch"]
pub struct Batch<'a> {
    pub(super) job: &'a Job,
    pub(super) arguments: JobArguments,
    pub(super) outputs: Vec<(String, PathBuf)>,
    pub(super) promises: Promises,
    pub(super) budget_bytes: Option<u64>,
    pub(super) chunk_rows: Option<u64>,
    pub(super) resumes: bool,
    pub(super) checkpoint_interval: Duration,
}

impl<'a> Batch<'a> {
    /// The [files](JobArguments::input_file) among `arguments` are read as they are needed.
    pub fn new(job: &'a Job, arguments: JobArguments) -> Self {
        Self {
            job,
            arguments,
            outputs: Vec::new(),
            promises: Promises::default(),
            budget_bytes: None,
            chunk_rows: None,
            resumes: false,
            checkpoint_interval: Duration::from_secs(1),
        }
    }

    /// Writes the download of this name to a `.npy` or `.bin` file. Each that has rows needs one.
    pub fn output(mut self, name: &str, path: impl Into<PathBuf>) -> Self {
        self.outputs.push((name.to_owned(), path.into()));
        self
    }

    /// The most memory to use, on the device and the host together. By default it is the
    /// [engine's budget](crate::EngineBuilder::memory_budget) or, with none, about 1 GiB.
    pub fn memory_budget(self, size_bytes: u64) -> Self {
        Self { budget_bytes: Some(size_bytes), ..self }
    }

    /// The rows in a chunk. By default they are chosen from the budget and the device's limits.
    pub fn chunk_rows(self, rows: u64) -> Self {
        Self { chunk_rows: Some(rows), ..self }
    }

    /// The named size to cut. By default it is the leading size of the largest input.
    pub fn along(mut self, size: &str) -> Self {
        self.promises.along = Some(size.to_owned());
        self
    }

    /// Promises that a shader reads at most so many rows to either side of its own, for each dispatch
    /// that has no `halo` in the file.
    pub fn halo(mut self, rows: u64) -> Self {
        self.promises.halo = Some(rows);
        self
    }

    /// Promises that shaders accumulate into the buffer of this name, by sum, product, minimum or maximum.
    pub fn combine(mut self, buffer: &str, how: Reduction) -> Self {
        self.promises.combine.push((buffer.to_owned(), how));
        self
    }

    /// With `true`, it goes on from where an earlier run with these outputs stopped, if one did, and
    /// refuses if the job or an input has changed since. With `false`, unfinished work is an error.
    pub fn resume(self, resumes: bool) -> Self {
        Self { resumes, ..self }
    }

    /// How often the rows so far are made durable, if little is written. The default is a second.
    pub fn checkpoint_interval(self, checkpoint_interval: Duration) -> Self {
        Self { checkpoint_interval, ..self }
    }

    /// Finds the mistakes that need no device, as a run does first.
    pub fn validate(&self) -> Result<()> {
        Task::new(self).map(drop)
    }

    /// Runs it to the end. After an error, the chunks so far are kept for [`resume`](Self::resume).
    pub fn run(&self, engine: &Engine) -> Result<BatchOutcome> {
        self.run_with_progress(engine, |_| ControlFlow::Continue(()))
    }

    /// [`run`](Self::run), with a report on this thread: before the first chunk, after each, ten times
    /// a second in between, and last once all that is done is durable, even after an error.
    ///
    /// If `report` breaks, the run ends with [`Stopped`](crate::ErrorKind::Stopped).
    pub fn run_with_progress(
        &self,
        engine: &Engine,
        mut report: impl FnMut(&BatchProgress) -> ControlFlow<()>,
    ) -> Result<BatchOutcome> {
        pipeline::run(self, engine, &mut report)
    }
}

/// What a [`Batch`] gives beside its files.
#[derive(Clone, Debug)]
pub struct BatchOutcome {
    pub(super) arrays: Vec<(String, Array)>,
    pub(super) warnings: Vec<String>,
}

impl BatchOutcome {
    /// The downloads that went to no file, by name, in the order of the job.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.arrays.iter().map(|(name, array)| (name.as_str(), array))
    }

    /// The one of those that has this name.
    pub fn output(&self, name: &str) -> Result<&Array> {
        let found = self.outputs().find(|(own, _)| *own == name);
        found.map(|(_, array)| array).ok_or_else(|| {
            let hint = name_hint(name, self.outputs().map(|(own, _)| own));
            refusal(format!("`{name}` is not among the downloads kept in memory; {hint}"))
        })
    }

    /// What was accepted but changed, such as an input that was rounded. It is logged as well.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }
}
