//! A job that is cut into chunks, each of which Dask runs as a task.

use std::ops::Range;

use gpureel::ErrorKind;
use gpureel::internals::{self, ChunkInput, ChunkRunner, Merge, Promises, SplitOutput};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::engine::Engine;
use crate::error::{self, Result};
use crate::job::{Job, Shapes, Sizes};
use crate::memory::{Borrowed, Fresh, Typed, dtype, to_numpy};
use crate::process::{Local, detached};
use crate::program::wait;

/// `along`, `halo` and `combine`.
pub type Given = (Option<String>, Option<u64>, Vec<(String, String)>);

pub fn promises((along, halo, combine): Given) -> Result<Promises> {
    let combine = combine.into_iter().map(|(name, how)| Ok((name, Promises::combination(&how)?)));
    Ok(Promises { along, halo, combine: combine.collect::<Result<_>>()? })
}

#[pyclass(frozen, module = "gpureel._native")]
pub struct Split(internals::Split);

#[pymethods]
impl Split {
    #[new]
    fn new(py: Python<'_>, job: &Job, sizes: Sizes, shapes: Shapes, given: Given) -> Result<Self> {
        let (arguments, promises) = (job.arguments(&sizes, &shapes), promises(given)?);
        detached(py, || Ok(Self(internals::split_job(&job.job, &arguments, &promises)?)))
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }

    /// The rows that a chunk with these own rows reads.
    fn window(&self, start: u64, stop: u64) -> (u64, u64) {
        let window = self.0.window(&(start..stop));
        (window.start, window.end)
    }

    /// Each with the shape of its buffer, and whether it is cut.
    fn inputs(&self) -> Vec<(&str, &[u64], bool)> {
        let inputs = self.0.inputs().iter();
        inputs.map(|input| (&*input.name, &*input.shape, input.row_bytes.is_some())).collect()
    }

    /// Each with its type, its whole shape, and whether chunks give its rows.
    fn outputs(&self) -> Vec<(&str, String, &[u64], bool)> {
        let outputs = self.0.outputs().iter();
        (outputs
            .map(|each| (&*each.name, dtype(each.scalar), &*each.shape, row_bytes(each).is_some())))
        .collect()
    }

    /// The rows that a probe may read. There are none if nothing was promised.
    fn samples(&self) -> Vec<(u64, u64)> {
        sampled_windows(&self.0).into_iter().map(|rows| (rows.start, rows.end)).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// Folds totals in their order.
    fn merge(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> Result<Vec<u8>> {
        detached(py, || {
            let mut totals = self.0.totals();
            for part in &parts {
                totals.merge(&self.0.totals_from_bytes(part)?)?;
            }
            Ok(totals.to_bytes())
        })
    }
}

/// A probe that the budget makes take fewer rows stays within these.
fn sampled_windows(split: &internals::Split) -> Vec<Range<u64>> {
    let rows = if split.has_promises() { split.sample_rows() } else { 0 };
    split.samples(rows).iter().map(|(sample, _)| split.window(sample)).collect()
}

fn row_bytes(output: &SplitOutput) -> Option<u64> {
    match output.merge {
        Merge::Concatenated { row_bytes } => Some(row_bytes),
        Merge::Combined | Merge::Fixed => None,
    }
}

#[pyclass(frozen, module = "gpureel._native")]
pub struct Runner {
    runner: Local<ChunkRunner>,
    /// Dask's chunks may be larger than the device or the budget allows, and then run in parts.
    max_rows: u64,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(
        py: Python<'_>,
        engine: &Engine,
        split: &Split,
        fixed: Vec<(String, Typed)>,
        budget_bytes: Option<u64>,
    ) -> Result<Self> {
        detached(py, || {
            let fixed = fixed.iter().map(|(name, data)| Ok((&**name, data.to_array()?)));
            let runner =
                ChunkRunner::new(&engine.0, &split.0, &fixed.collect::<Result<Vec<_>>>()?)?;
            let mut max_rows = runner.max_rows()?;
            if let Some(budget_bytes) = budget_bytes {
                let free_bytes = budget_bytes.saturating_sub(runner.fixed_bytes());
                while max_rows > 1 && runner.peak_bytes(max_rows)? > free_bytes {
                    max_rows = max_rows.div_ceil(2);
                }
            }
            Ok(Self { runner: Local::new(runner), max_rows })
        })
    }

    /// Gives the own rows of each output that has rows, and the totals. `inputs` has the window of each
    /// input that is cut.
    fn run<'py>(
        &self,
        py: Python<'py>,
        start: u64,
        stop: u64,
        inputs: Vec<Borrowed>,
    ) -> Result<(Bound<'py, PyDict>, Vec<u8>)> {
        let split = self.runner.split();
        let whole = split.window(&(start..stop));
        let inputs = with_row_bytes(split, &whole, &inputs)?;
        let (mut arrays, mut strides) = (Vec::new(), Vec::new());
        for (index, output) in split.outputs().iter().enumerate() {
            let Some(row_bytes) = row_bytes(output) else { continue };
            // A shape such as `["n*w"]` has several indices to a row.
            let per_row = output.shape[0].checked_div(split.rows()).unwrap_or(0);
            let shape = [&[(stop - start) * per_row], &output.shape[1..]].concat();
            arrays.push(Fresh::new(py, output.scalar, &shape)?);
            strides.push((index, row_bytes));
        }
        let mut targets = Vec::from_iter(arrays.iter_mut().map(Fresh::bytes_mut));
        let totals = detached(py, || {
            let mut totals = split.totals();
            for from in (start..stop).step_by(self.max_rows as usize) {
                let own = from..stop.min(from + self.max_rows);
                let window = split.window(&own);
                let rows = window.start - whole.start..window.end - whole.start;
                let parts = (inputs.iter()).map(|(bytes, row_bytes)| {
                    ChunkInput::Bytes(&bytes[byte_range(&rows, *row_bytes)])
                });
                let chunk = self.runner.start(own.clone(), parts)?;
                wait(chunk.downloads())?;
                let rows = own.start - start..own.end - start;
                for (target, &(index, row_bytes)) in targets.iter_mut().zip(&strides) {
                    target[byte_range(&rows, row_bytes)].copy_from_slice(&chunk.output(index)?);
                }
                chunk.add_to(&mut totals)?;
            }
            Ok(totals.to_bytes())
        })?;
        let results = PyDict::new(py);
        for (array, (index, _)) in arrays.into_iter().zip(strides) {
            results.set_item(&split.outputs()[index].name, array.into_array())?;
        }
        Ok((results, totals))
    }

    /// Tries the promises. `samples` has, for each of the split's, its rows of each input that is cut.
    fn probe(&self, py: Python<'_>, samples: Vec<Vec<Borrowed>>) -> Result<()> {
        let split = self.runner.split();
        let samples = (sampled_windows(split).into_iter().zip(&samples))
            .map(|(rows, data)| Ok((with_row_bytes(split, &rows, data)?, rows)))
            .collect::<Result<Vec<_>>>()?;
        let read = |input: usize, rows: Range<u64>, target: &mut [u8]| {
            let found =
                samples.iter().find(|(_, held)| held.start <= rows.start && rows.end <= held.end);
            let (inputs, held) = found.ok_or_else(|| ErrorKind::InvalidFile {
                message: format!("the probe asked for the rows {rows:?}, which are in no sample"),
            })?;
            let earlier = split.inputs()[..input].iter().filter(|input| input.row_bytes.is_some());
            let (bytes, row_bytes) = inputs[earlier.count()];
            let rows = rows.start - held.start..rows.end - held.start;
            target.copy_from_slice(&bytes[byte_range(&rows, row_bytes)]);
            Ok(())
        };
        detached(py, || Ok(self.runner.probe(read)?))
    }

    /// Gives the outputs that have no rows.
    fn finish<'py>(&self, py: Python<'py>, totals: &[u8]) -> Result<Bound<'py, PyDict>> {
        let split = self.runner.split();
        let arrays = detached(py, || Ok(self.runner.finish(&split.totals_from_bytes(totals)?)?))?;
        let results = PyDict::new(py);
        for (output, array) in split.outputs().iter().zip(arrays) {
            if let Some(array) = array {
                results.set_item(&output.name, to_numpy(py, &array)?)?;
            }
        }
        Ok(results)
    }
}

fn byte_range(rows: &Range<u64>, row_bytes: u64) -> Range<usize> {
    (rows.start * row_bytes) as usize..(rows.end * row_bytes) as usize
}

/// Checks that `data` has these rows of each input that is cut. Dask does not check its blocks' shapes.
fn with_row_bytes<'a>(
    split: &internals::Split,
    rows: &Range<u64>,
    data: &'a [Borrowed],
) -> Result<Vec<(&'a [u8], u64)>> {
    let cut = split.inputs().iter().filter_map(|input| Some((&input.name, input.row_bytes?)));
    let check = |((name, row_bytes), data): (_, &'a Borrowed)| {
        if data.bytes().len() != byte_range(rows, row_bytes).len() {
            return Err(error::input(format!(
                "the blocks of `{name}` for rows {rows:?} do not have the shape that its `chunks` say"
            )));
        }
        Ok((data.bytes(), row_bytes))
    };
    cut.zip(data).map(check).collect()
}
