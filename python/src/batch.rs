//! `Job.batch`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use gpureel::internals::Promises;
use gpureel::{BatchProgress, JobArguments};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::chunks::{Given, promises};
use crate::engine::Engine;
use crate::error::Result;
use crate::job::{Job, Sizes};
use crate::memory::{Typed, to_numpy};
use crate::process::detached;

#[derive(FromPyObject)]
enum Source {
    File(PathBuf),
    Array(Typed),
}

/// It has passed the checks that need no device. Its budget is that of the engine.
#[pyclass(frozen, module = "gpureel._native")]
pub struct Batch {
    job: Py<Job>,
    arguments: JobArguments,
    outputs: Vec<(String, PathBuf)>,
    promises: Promises,
    chunk_rows: Option<u64>,
    resumes: bool,
}

#[pymethods]
impl Batch {
    /// `options` has `chunk_rows` and `resume`.
    #[new]
    fn new(
        job: Bound<'_, Job>,
        sizes: Sizes,
        inputs: Vec<(String, Source)>,
        outputs: Vec<(String, PathBuf)>,
        given: Given,
        options: (Option<u64>, bool),
    ) -> Result<Self> {
        let (py, job, (chunk_rows, resumes)) = (job.py(), job.unbind(), options);
        let (mut arguments, promises) =
            (job.get().arguments(&sizes, &Vec::new()), promises(given)?);
        detached(py, || {
            for (name, source) in &inputs {
                arguments = match source {
                    Source::File(path) => arguments.input_file(name, path),
                    Source::Array(data) => arguments.input(name, data.to_array()?),
                };
            }
            let batch = Self { job, arguments, outputs, promises, chunk_rows, resumes };
            batch.build().validate()?;
            Ok(batch)
        })
    }

    /// Gives the downloads that went to no file, and the warnings.
    fn run<'py>(
        &self,
        py: Python<'py>,
        engine: &Engine,
        report: Py<PyAny>,
    ) -> Result<(Bound<'py, PyDict>, Vec<String>)> {
        // Python's signal handlers run in this call too, so it is where Ctrl-C shows.
        let call = |progress: &BatchProgress| {
            let seconds_left = progress.time_left().map(|time| time.as_secs_f64());
            let fields =
                (progress.rows(), progress.done_rows(), progress.bytes_per_second(), seconds_left);
            Python::try_attach(|py| report.call1(py, fields).err()).flatten()
        };
        let outcome = detached(py, || {
            let mut raised = None;
            let outcome = self.build().run_with_progress(&engine.0, |progress| {
                raised = raised.take().or_else(|| call(progress));
                if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            raised.map_or(Ok(()), Err)?;
            Ok(outcome?)
        })?;
        let arrays = PyDict::new(py);
        for (name, array) in outcome.outputs() {
            arrays.set_item(name, to_numpy(py, array)?)?;
        }
        Ok((arrays, outcome.warnings().map(str::to_owned).collect()))
    }
}

impl Batch {
    fn build(&self) -> gpureel::Batch<'_> {
        let Promises { along, halo, combine } = &self.promises;
        let mut batch = gpureel::Batch::new(&self.job.get().job, self.arguments.clone());
        batch = self.outputs.iter().fold(batch, |batch, (name, path)| batch.output(name, path));
        batch = combine.iter().fold(batch, |batch, (name, how)| batch.combine(name, *how));
        batch = along.iter().fold(batch, |batch, size| batch.along(size));
        batch = halo.iter().fold(batch, |batch, &rows| batch.halo(rows));
        batch = self.chunk_rows.into_iter().fold(batch, gpureel::Batch::chunk_rows);
        batch.resume(self.resumes)
    }
}
