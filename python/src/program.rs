//! A job compiled for inputs of given shapes, and run whole.

use std::collections::HashMap;
use std::time::Duration;

use gpureel::{Downloads, ErrorKind, Inputs, JobInstance};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::engine::Engine;
use crate::error::Result;
use crate::job::{Job, Shapes, Sizes};
use crate::memory::{Borrowed, Fresh, Typed};
use crate::process::{Local, detached};

/// How long Ctrl-C may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[pyclass(frozen, module = "gpureel._native")]
pub struct Program {
    program: Local<gpureel::Program>,
    instance: JobInstance,
}

#[pymethods]
impl Program {
    /// An image has no port, so its data becomes part of the program.
    #[new]
    fn new(
        py: Python<'_>,
        engine: &Engine,
        job: &Job,
        sizes: Sizes,
        shapes: Shapes,
        images: Vec<(String, Typed)>,
    ) -> Result<Self> {
        detached(py, || {
            let mut arguments = job.arguments(&sizes, &shapes);
            for (name, data) in &images {
                arguments = arguments.input(name, data.to_array()?);
            }
            let instance = job.job.record(&arguments)?;
            let program = engine.0.compile(instance.recording());
            let program = Local::new(program.map_err(|error| instance.blame(error))?);
            Ok(Self { program, instance })
        })
    }

    fn warnings(&self) -> Vec<&str> {
        self.instance.warnings().collect()
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: HashMap<String, Borrowed>,
    ) -> Result<Bound<'py, PyDict>> {
        let outputs = self.instance.outputs();
        let arrays = outputs.iter().map(|output| Fresh::new(py, output.scalar(), output.shape()));
        let mut arrays = arrays.collect::<PyResult<Vec<_>>>()?;
        let targets = Vec::from_iter(arrays.iter_mut().map(Fresh::bytes_mut));
        detached(py, || {
            let mut supplied = Inputs::new();
            for port in self.instance.ports() {
                if let Some(data) = inputs.get(&port.name) {
                    supplied = supplied.with(port.input, data.bytes());
                }
            }
            let downloads = self.program.run(&supplied).map_err(|e| self.instance.blame(e))?;
            wait(&downloads)?;
            for (output, target) in outputs.iter().zip(targets) {
                downloads.read_into(output.download(), target)?;
            }
            Ok(())
        })?;
        let results = PyDict::new(py);
        for (output, array) in outputs.iter().zip(arrays) {
            results.set_item(output.name(), array.into_array())?;
        }
        Ok(results)
    }
}

/// Waits without the GIL, but lets Python's signal handlers run.
pub fn wait(downloads: &Downloads) -> Result<()> {
    loop {
        match downloads.wait_timeout(SIGNAL_INTERVAL) {
            Err(error) if matches!(error.kind(), ErrorKind::Timeout { .. }) => check_signals()?,
            outcome => return Ok(outcome?),
        }
    }
}

/// There are none to handle once the interpreter is exiting.
fn check_signals() -> PyResult<()> {
    Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))
}
