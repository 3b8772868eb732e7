//! Running a job in chunks, so that it gives the answer of the same job run whole.
//!
//! The job is cut along one named size. A buffer that leads with that size holds *rows*; any other has
//! a fixed size. One pass over the commands (`analysis`) gives each a phase, or refuses it:
//!
//! | phase | its commands | what it leaves |
//! |---|---|---|
//! | setup | touch no rows | *constants*: what the chunks read of fixed buffers |
//! | chunk | touch rows | rows of the outputs, and *partials* that the host folds into [`Totals`] |
//! | finish | touch no rows, and may read totals | the remaining outputs |
//!
//! A chunk has its *own* rows and a *window*, which adds the halo. Rows near an inner edge of the window
//! come out wrong, and the halo is as wide as that damage spreads, so only own rows are ever used.

mod analysis;
mod chunk;
mod dispatches;
mod form;
mod grids;
mod layout;
mod once;
mod operations;
mod probe;
mod proof;
mod totals;

use std::ops::Range;
use std::sync::Arc;

use analysis::Analysis;
pub use chunk::ChunkRecording;
pub(super) use chunk::Piece;
use layout::Layout;
pub use totals::Totals;

use super::data::Intake;
use super::names::REDUCTIONS;
use super::part::Part;
use super::recorder::{self, Uploads};
use super::settle::{Sizes, Values};
use super::{Job, JobArguments, invalid, or_at};
use crate::{Error, ErrorKind, Reduction, Result, Scalar, suggest};

/// What the caller says of a job, beyond what its file does.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    /// The size to cut along. By default it is the leading size of the largest given input.
    pub along: Option<String>,
    /// The `halo` of each dispatch that has none and is not proved element-wise.
    pub halo: Option<u64>,
    /// A `combine` for every dispatch that writes the buffer of this name.
    pub combine: Vec<(String, Reduction)>,
}

impl Promises {
    /// The way to combine that is called `sum`, `product`, `min` or `max`.
    pub fn combination(name: &str) -> Result<Reduction> {
        let kinds = || REDUCTIONS.into_iter().filter(|(_, kind)| !kind.gives_index());
        kinds().find(|(known, _)| *known == name).map(|(_, kind)| kind).ok_or_else(|| {
            let hint = suggest::choices(name, kinds().map(|(known, _)| known));
            invalid(format!("unknown way to combine `{name}`; {hint}"))
        })
    }
}

/// An input that was given by [shape](JobArguments::input_shape).
#[derive(Clone, Debug)]
pub struct SplitInput {
    /// The upload's name.
    pub name: String,
    /// The type that it takes.
    pub scalar: Scalar,
    /// The whole shape of its buffer, which may group the elements otherwise than the data's does.
    pub shape: Vec<u64>,
    /// The size of one row if it is cut. Otherwise it is given once, whole.
    pub row_bytes: Option<u64>,
}

/// One download.
#[derive(Clone, Debug)]
pub struct SplitOutput {
    /// Its name.
    pub name: String,
    /// The type of its elements.
    pub scalar: Scalar,
    /// Its shape in the whole job.
    pub shape: Vec<u64>,
    /// Where it comes from.
    pub merge: Merge,
}

/// How an output comes from the chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Each chunk gives its own rows.
    Concatenated {
        /// The size of one row.
        row_bytes: u64,
    },
    /// Finishing gives it, from the [`Totals`].
    Combined,
    /// Finishing gives it, and no row has a part in it.
    Fixed,
}

/// A job that is known to give the same answer in chunks as whole. It needs no device, and is cheap to
/// clone.
#[derive(Clone, Debug)]
pub struct Split(Arc<Parts>, Extent);

/// The sizes of the whole job or, in a probe, of its [head](Split::head).
#[derive(Clone, Debug)]
struct Extent {
    rows: u64,
    values: Arc<Values>,
}

#[derive(Debug)]
struct Parts {
    job: Job,
    allows_ptx: bool,
    uploads: Uploads,
    layout: Layout,
    analysis: Analysis,
    inputs: Vec<SplitInput>,
}

impl Split {
    /// Finds how to run `job` in chunks, or refuses with [`ErrorKind::NotSplittable`].
    ///
    /// Give large inputs by [shape](JobArguments::input_shape). All other data is read now and kept in
    /// memory, and is cut too if it has rows.
    pub fn new(job: &Job, arguments: &JobArguments, promises: &Promises) -> Result<Self> {
        let in_file = |error| or_at(error, &job.file);
        let (uploads, sizes) = recorder::settle(job, arguments, &mut Intake::default())?;
        let layout = Layout::new(job, &sizes, arguments, promises).map_err(in_file)?;
        let whole = once::recorder(job, sizes, &layout, arguments.allows_ptx)?;
        let analysis = Analysis::new(job, &layout, &whole, promises).map_err(in_file)?;
        let inputs = layout.inputs(job, &whole, &uploads)?;
        let extent = Extent { rows: layout.rows, values: whole.sizes.whole.clone() };
        let (job, allows_ptx) = (job.clone(), arguments.allows_ptx);
        let parts = Parts { job, allows_ptx, uploads, layout, analysis, inputs };
        let split = Self(Arc::new(parts), extent);
        // The last chunk has the largest origin, so this finds a value that outgrows its type.
        let last = split.rows() - split.sample_rows()..split.rows();
        split.record_chunk(&last)?.params(&last)?;
        Ok(split)
    }

    /// The name of the size that is cut.
    pub fn along(&self) -> &str {
        &self.0.layout.along
    }

    /// The value of that size in the whole job.
    pub fn rows(&self) -> u64 {
        self.1.rows
    }

    /// How many rows a chunk needs on each side of its own.
    pub fn halo(&self) -> u64 {
        self.0.analysis.halo
    }

    /// The rows that a chunk with these `own` rows reads: they and their halo, within the data.
    pub fn window(&self, own: &Range<u64>) -> Range<u64> {
        own.start.saturating_sub(self.halo())..own.end.saturating_add(self.halo()).min(self.rows())
    }

    /// The inputs that were given by shape, in the order of the file.
    pub fn inputs(&self) -> &[SplitInput] {
        &self.0.inputs
    }

    /// The downloads, in the order of the file.
    pub fn outputs(&self) -> &[SplitOutput] {
        &self.0.analysis.outputs
    }

    /// Whether its answer rests on a promise, which a probe should try.
    pub fn has_promises(&self) -> bool {
        !self.0.analysis.promised.is_empty()
    }

    /// What was accepted but changed, as in [`JobInstance::warnings`](super::JobInstance::warnings).
    pub fn warnings(&self) -> Vec<String> {
        self.0.uploads.warnings()
    }

    /// The totals of no rows.
    pub fn totals(&self) -> Totals {
        Totals::new(&self.0.analysis.partials)
    }

    /// Reads back what [`Totals::to_bytes`] gave for the same job.
    pub fn totals_from_bytes(&self, bytes: &[u8]) -> Result<Totals> {
        self.totals().with_bytes(bytes)
    }

    /// The size of one row in the buffer where that is largest.
    pub fn widest_row_bytes(&self) -> u64 {
        self.0.layout.row_bytes().max().unwrap_or(0)
    }

    /// The size of one row in all the uploads, whether their data is an input's or the job's own.
    pub fn upload_row_bytes(&self) -> u64 {
        let rows = self.0.job.steps.iter().filter_map(|step| match &step.upload()?.to {
            Part::Buffer(place) => self.0.layout.row(place).ok()?,
            Part::Image(_) => None,
        });
        rows.map(|row| row.size_bytes()).fold(0, u64::saturating_add)
    }

    /// The size of the partial results that each chunk downloads, whatever its rows.
    pub fn partial_bytes(&self) -> u64 {
        self.0
            .analysis
            .partials
            .iter()
            .map(|partial| partial.size_bytes())
            .fold(0, u64::saturating_add)
    }

    fn sizes(&self) -> Sizes<'_> {
        Sizes::of(&self.0.job, self.1.values.clone())
    }
}

fn refusal(problem: impl Into<String>) -> Error {
    ErrorKind::NotSplittable { problem: problem.into() }.into()
}
