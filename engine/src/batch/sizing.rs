//! How many rows a chunk has, and how many chunks are in flight.

use std::thread;

use super::chunks::ChunkRunner;
use super::source::Source;
use super::task::Task;
use crate::{Backend, Engine, ErrorKind, Result};

/// A chunk of this much input or output hides the cost of starting it. Larger ones are slower on
/// Vulkan, and a little faster on CUDA.
const IDEAL_BYTES: u64 = 8 << 20;
/// A chunk should be this many times what it repeats: its halo, and its partial results.
const REPEAT_FACTOR: u64 = 16;
/// The totals themselves, two states on their way to the journal, and its text.
const TOTALS_COPIES: u64 = 8;
const DEFAULT_BUDGET_BYTES: u64 = 1 << 30;
/// So many threads read from the page cache as fast as a bus uploads.
const MAX_READERS: usize = 16;
/// More would take memory, and only queue for the device.
const MAX_WORKERS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    pub chunk_rows: u64,
    pub workers: usize,
    /// How many threads each worker reads with.
    pub readers: usize,
}

/// What chunks of some size would take.
pub(super) struct Footprint<'a> {
    runner: &'a ChunkRunner,
    fixed_bytes: u64,
    input_row_bytes: u64,
    output_row_bytes: u64,
    is_pinned: bool,
}

/// Whether the device takes an input from where it was read, without a further copy on the host.
pub(super) fn stages_in_place(engine: &Engine) -> bool {
    engine.device_info().backend() == Backend::Cuda
}

/// Refuses, before they are read, inputs that are not cut and cannot fit.
pub(super) fn check_whole_inputs(task: &Task, budget_bytes: u64) -> Result<()> {
    let size_bytes = whole_input_bytes(task);
    match task.whole_sources().max_by_key(|source| source.size_bytes()) {
        Some(largest) if size_bytes > budget_bytes => {
            let (name, along) = (&largest.input.name, task.split.along());
            let message = format!(
                "the input `{name}` does not lead with `{along}`, so it is not cut; such inputs take \
                 {size_bytes} bytes, but the budget is {budget_bytes}"
            );
            Err(ErrorKind::OutOfMemory { message }.into())
        }
        _ => Ok(()),
    }
}

fn whole_input_bytes(task: &Task) -> u64 {
    task.whole_sources().map(Source::size_bytes).fold(0, u64::saturating_add)
}

impl<'a> Footprint<'a> {
    pub fn new(task: &Task, runner: &'a ChunkRunner, engine: &Engine) -> Self {
        // The host keeps the fixed data too, for the commands that run last.
        let held_bytes = whole_input_bytes(task).max(runner.fixed_bytes());
        let totals_bytes = task.split.totals().to_bytes().len() as u64 * TOTALS_COPIES;
        Self {
            runner,
            fixed_bytes: runner.fixed_bytes() + held_bytes + totals_bytes,
            input_row_bytes: task.input_row_bytes().max(task.split.upload_row_bytes()),
            output_row_bytes: task.destinations.iter().map(|output| output.row_bytes).sum(),
            is_pinned: stages_in_place(engine),
        }
    }

    /// Without a budget nothing is refused for its size.
    pub fn fit(&self, budget_bytes: Option<u64>, chunk_rows: Option<u64>) -> Result<Sizing> {
        let limit = budget_bytes.unwrap_or(self.fixed_bytes + DEFAULT_BUDGET_BYTES);
        let readers = thread::available_parallelism().map_or(1, usize::from).clamp(2, MAX_READERS);
        let sizing =
            |chunk_rows, workers| Sizing { chunk_rows, workers, readers: readers / workers };
        let most = chunk_rows.map_or_else(|| self.ideal_rows(), Ok)?;
        for workers in (1..=readers.min(MAX_WORKERS)).rev() {
            // Fewer chunks are better than chunks that are mostly halo.
            let useful = if workers > 1 { self.runner.split().halo().clamp(1, most) } else { 1 };
            let least = chunk_rows.unwrap_or(useful);
            if let Some(rows) = self.most_within(limit, least, most, workers)? {
                return Ok(sizing(rows, workers));
            }
        }
        let rows = chunk_rows.unwrap_or(1);
        if budget_bytes.is_none() {
            return Ok(sizing(rows, 1));
        }
        let (needed, fixed) = (self.size_bytes(rows, 1)?, self.fixed_bytes);
        let mut message = match chunk_rows {
            Some(rows) => format!("chunks of {rows} rows need {needed} bytes"),
            None => format!("even chunks of one row need {needed} bytes"),
        };
        if fixed >= needed / 10 {
            message += &format!(", of which {fixed} are for totals and data that is not cut");
        }
        let once = self.runner.once_bytes()?;
        if once > needed {
            message += &format!(", and the commands that run once need {once}");
        }
        Err(ErrorKind::OutOfMemory { message: format!("{message}, but the budget is {limit}") }
            .into())
    }

    fn ideal_rows(&self) -> Result<u64> {
        let split = self.runner.split();
        let size_bytes = IDEAL_BYTES.max(split.partial_bytes().saturating_mul(REPEAT_FACTOR));
        let rows = size_bytes / self.input_row_bytes.max(self.output_row_bytes).max(1);
        let rows = rows.max(split.halo().saturating_mul(REPEAT_FACTOR)).min(split.rows()).max(1);
        match self.runner.peak_bytes(rows) {
            Ok(_) => Ok(rows),
            Err(_) => Ok(rows.min(self.runner.max_rows()?)),
        }
    }

    fn most_within(
        &self,
        limit: u64,
        least: u64,
        most: u64,
        workers: usize,
    ) -> Result<Option<u64>> {
        let fits = |rows| self.size_bytes(rows, workers).map(|bytes| bytes <= limit);
        if fits(most)? {
            return Ok(Some(most));
        }
        if !fits(least)? {
            return Ok(None);
        }
        let (mut good, mut bad) = (least, most);
        // Each step plans a chunk, and the last few rows are not worth that.
        while bad - good > 1 + good / 64 {
            let middle = good.midpoint(bad);
            *(if fits(middle)? { &mut good } else { &mut bad }) = middle;
        }
        Ok(Some(good))
    }

    /// On the device and the host together.
    fn size_bytes(&self, rows: u64, workers: usize) -> Result<u64> {
        let split = self.runner.split();
        let chunks = u128::from(split.rows().div_ceil(rows));
        let own = u128::from(rows.min(split.rows()));
        let window = (own + 2 * u128::from(split.halo())).min(split.rows().into());
        let input_copies = if self.is_pinned { 1 } else { 2 };
        let staged = input_copies * window * u128::from(self.input_row_bytes)
            + own * u128::from(self.output_row_bytes)
            + u128::from(split.partial_bytes());
        // One chunk is being written, and the last is of a size of its own, which the pools keep apart.
        let in_flight = chunks.min(workers as u128 + 2);
        // CUDA runs chunks in three lanes. Elsewhere they take turns, but the ends may differ in size.
        let plans = chunks.min(if self.is_pinned { 4 } else { 3 });
        let pooled = in_flight * staged + plans * u128::from(self.runner.peak_bytes(rows)?);
        // The pools round a size up by as much as an eighth.
        Ok(u64::try_from(pooled + pooled / 8 + u128::from(self.fixed_bytes)).unwrap_or(u64::MAX))
    }
}
