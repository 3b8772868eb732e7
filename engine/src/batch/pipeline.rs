//! A batch from start to end.
//!
//! Each worker reads a chunk, runs it on the device and hands it on, so that reads, transfers and
//! kernels of several chunks overlap. The caller's thread takes the chunks in order,
//! writes their rows and folds their totals. One more thread syncs behind it.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gpureel_recording::job::Totals;

use super::checkpoints::Checkpoints;
use super::chunks::{Chunk, ChunkInput, ChunkRunner};
use super::journal::State;
use super::ledger::Ledger;
use super::sizing::{Footprint, Sizing, check_whole_inputs, stages_in_place};
use super::task::Task;
use super::{Batch, BatchOutcome, BatchProgress, threads};
use crate::{Engine, ErrorKind, Result, Staging};

/// How often a caller that waits gets a report, and so the chance to stop.
const TICK: Duration = Duration::from_millis(100);
/// More than this of fixed data is worth clearing from the pools that carried it to the device.
const TRIMMED_BYTES: u64 = 1 << 20;

type Report<'a> = &'a mut dyn FnMut(&BatchProgress) -> ControlFlow<()>;

pub(super) fn run(batch: &Batch, engine: &Engine, report: Report) -> Result<BatchOutcome> {
    let task = Task::new(batch)?;
    let mut ledger = Ledger::claim(task.destinations.clone(), task.facts(batch, engine)?)?;
    let (pipeline, state) =
        Pipeline::new(batch, &task, engine, &mut ledger).inspect_err(|_| ledger.release())?;
    let durable_rows = AtomicU64::new(state.done_rows);
    let result = ledger.start(pipeline.sizing.chunk_rows, &state).and_then(|()| {
        let mut writer = Writer::new(&pipeline, &ledger, state, &durable_rows, report)?;
        writer.write_all(batch.checkpoint_interval)?;
        pipeline.finish(&ledger, &writer.totals, &writer.rounded)
    });
    if result.is_err() && durable_rows.into_inner() == 0 {
        ledger.abandon();
    }
    result
}

/// What all the threads share.
struct Pipeline<'a> {
    task: &'a Task,
    engine: &'a Engine,
    runner: ChunkRunner,
    sizing: Sizing,
    warnings: Vec<String>,
}

/// With how many values were rounded in each input that is cut.
type Computed = Result<(Chunk, Vec<u64>)>;

impl<'a> Pipeline<'a> {
    /// Does all that can refuse the run, and gives the state that it starts from.
    fn new(
        batch: &Batch,
        task: &'a Task,
        engine: &'a Engine,
        ledger: &mut Ledger,
    ) -> Result<(Self, State)> {
        let earlier = ledger.earlier_work(batch.resumes, task.split.rows())?;
        let chunk_rows =
            match (earlier.as_ref().map(|journal| journal.chunk_rows), batch.chunk_rows) {
                (Some(old), Some(new)) if old != new => {
                    let problem = format!("the rows in a chunk have changed from {old} to {new}");
                    return Err(ledger.cannot_resume(problem));
                }
                (old, new) => old.or(new),
            };

        let budget_bytes = batch.budget_bytes.or(engine.budget().total_bytes);
        budget_bytes.map_or(Ok(()), |budget_bytes| check_whole_inputs(task, budget_bytes))?;
        let (mut fixed, mut warnings) = (Vec::new(), task.split.warnings());
        for source in task.whole_sources() {
            let (array, rounded) = source.read_whole()?;
            source.check_unchanged()?;
            fixed.push((source.input.name.as_str(), array));
            warnings.extend(source.file.warn_of_rounding(rounded));
        }
        let runner = ChunkRunner::unloaded(engine, &task.split, &fixed)?;
        let sizing = Footprint::new(task, &runner, engine).fit(budget_bytes, chunk_rows);
        let sizing = sizing.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory { message } if earlier.is_some() => {
                let message = format!(
                    "{message}; the unfinished run fixed the size of its chunks, so raise the budget \
                     or, {}",
                    ledger.way_to_start_again()
                );
                ErrorKind::OutOfMemory { message }.into()
            }
            _ => error,
        })?;
        let runner = runner.load()?;
        if earlier.is_none() {
            runner.probe(|input, rows, bytes| {
                task.sources[input].read_rows(rows.start, bytes).map(drop)
            })?;
        }
        if runner.fixed_bytes() > TRIMMED_BYTES || task.split.has_promises() {
            engine.trim();
        }
        let fresh = || State {
            done_rows: 0,
            totals: task.split.totals().to_bytes(),
            rounded: vec![0; task.cut_sources().count()],
        };
        let state = earlier.map_or_else(fresh, |journal| journal.state);
        Ok((Self { task, engine, runner, sizing, warnings }, state))
    }

    /// `buffers` are the worker's own, for a device that copies its inputs before they are free again.
    fn compute(&self, own: Range<u64>, buffers: &mut Vec<Staging<u8>>) -> Computed {
        let (window, split) = (self.task.split.window(&own), &self.task.split);
        let is_in_place = stages_in_place(self.engine);
        if is_in_place {
            // A chunk that failed has left its own, which may be of another size.
            buffers.clear();
        }
        let widest = self.sizing.chunk_rows.saturating_add(split.halo().saturating_mul(2));
        let room_rows =
            if is_in_place { window.end - window.start } else { widest.min(split.rows()) };
        let (mut sizes, mut rounded) = (Vec::new(), Vec::new());
        for (index, source) in self.task.cut_sources().enumerate() {
            if index == buffers.len() {
                buffers.push(self.engine.staging((room_rows * source.row_bytes()) as usize)?);
            }
            let size_bytes = ((window.end - window.start) * source.row_bytes()) as usize;
            let target = &mut buffers[index][..size_bytes];
            rounded.push(source.read_window(&window, &own, target, self.sizing.readers)?);
            sizes.push(size_bytes);
        }
        let chunk = if is_in_place {
            self.runner.start(own, buffers.drain(..).map(ChunkInput::Staged))
        } else {
            let filled =
                buffers.iter().zip(sizes).map(|(buffer, size_bytes)| &buffer[..size_bytes]);
            self.runner.start(own, filled.map(ChunkInput::Bytes))
        };
        let chunk = chunk?;
        chunk.downloads().wait().map(|()| (chunk, rounded))
    }

    fn finish(&self, ledger: &Ledger, totals: &Totals, rounded: &[u64]) -> Result<BatchOutcome> {
        let mut finished = self.runner.finish(totals)?;
        for partial in &ledger.partials {
            if let Some(array) = finished[partial.destination.output].take() {
                partial.append(array.bytes())?;
            }
        }
        ledger.publish()?;
        let named = self.task.split.outputs().iter().zip(finished);
        let arrays =
            named.filter_map(|(output, array)| Some((output.name.clone(), array?))).collect();
        let counted = self.task.cut_sources().zip(rounded);
        let rounding = counted.filter_map(|(source, &count)| source.file.warn_of_rounding(count));
        Ok(BatchOutcome {
            arrays,
            warnings: self.warnings.iter().cloned().chain(rounding).collect(),
        })
    }
}

/// The caller's thread.
struct Writer<'a> {
    pipeline: &'a Pipeline<'a>,
    ledger: &'a Ledger,
    totals: Totals,
    rounded: Vec<u64>,
    progress: BatchProgress,
    durable_rows: &'a AtomicU64,
    report: Report<'a>,
    started: Instant,
}

impl<'a> Writer<'a> {
    fn new(
        pipeline: &'a Pipeline,
        ledger: &'a Ledger,
        State { done_rows, totals, rounded }: State,
        durable_rows: &'a AtomicU64,
        report: Report<'a>,
    ) -> Result<Self> {
        let split = &pipeline.task.split;
        let progress = BatchProgress {
            rows: split.rows(),
            chunk_rows: pipeline.sizing.chunk_rows,
            resumed_rows: done_rows,
            done_rows,
            durable_rows: done_rows,
            row_bytes: pipeline.task.input_row_bytes(),
            elapsed: Duration::ZERO,
        };
        let (totals, started) = (split.totals_from_bytes(&totals)?, Instant::now());
        Ok(Self { pipeline, ledger, totals, rounded, progress, durable_rows, report, started })
    }

    /// However it ends, all the chunks that were written are durable afterwards, if the disk allows.
    fn write_all(&mut self, interval: Duration) -> Result<()> {
        self.tick()?;
        let (pipeline, ledger, durable_rows) = (self.pipeline, self.ledger, self.durable_rows);
        let BatchProgress { rows, chunk_rows, resumed_rows, .. } = self.progress;
        let count = (rows - resumed_rows).div_ceil(chunk_rows);
        let compute = |buffers: &mut _, index| {
            let first = resumed_rows + index * chunk_rows;
            pipeline.compute(first..first.saturating_add(chunk_rows).min(rows), buffers)
        };
        let workers = count.min(pipeline.sizing.workers as u64) as usize;
        let result = threads::in_turns(count, workers, compute, |channels| {
            let mut turns = channels.iter().cycle().take(count as usize);
            if ledger.partials.is_empty() {
                return turns.try_for_each(|turn| self.write(turn).and_then(|_| self.tick()));
            }
            thread::scope(|scope| {
                let mut checkpoints = Checkpoints::start(scope, ledger, interval, durable_rows)?;
                let written = self.write_durably(turns, &mut checkpoints);
                let is_ahead = self.progress.done_rows > durable_rows.load(Ordering::Relaxed);
                let synced = checkpoints.finish(is_ahead.then(|| self.state()));
                written.and(synced)
            })
        });
        // It is too late to stop.
        let _ = self.tick();
        result
    }

    /// It ends early, with no error of its own, if a checkpoint fails.
    fn write_durably<'c>(
        &mut self,
        turns: impl Iterator<Item = &'c Receiver<Computed>>,
        checkpoints: &mut Checkpoints,
    ) -> Result<()> {
        for turn in turns {
            let written_bytes = self.write(turn)?;
            if !checkpoints.advance(written_bytes, || self.state()) {
                break;
            }
            self.tick()?;
        }
        Ok(())
    }

    /// Takes in the next chunk, and gives how much it wrote.
    fn write(&mut self, turn: &Receiver<Computed>) -> Result<u64> {
        let (chunk, rounded) = loop {
            match turn.recv_timeout(TICK) {
                Ok(computed) => break computed?,
                Err(RecvTimeoutError::Timeout) => self.tick()?,
                // The worker has panicked, and joining it passes that on.
                Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::Stopped.into()),
            }
        };
        self.pipeline.task.cut_sources().try_for_each(|source| source.check_unchanged())?;
        let mut written_bytes = 0;
        for partial in
            self.ledger.partials.iter().filter(|partial| partial.destination.row_bytes > 0)
        {
            let rows = chunk.output(partial.destination.output)?;
            partial.append(&rows)?;
            written_bytes += rows.len() as u64;
        }
        chunk.add_to(&mut self.totals)?;
        self.rounded.iter_mut().zip(rounded).for_each(|(all, more)| *all += more);
        self.progress.done_rows = chunk.rows().end;
        Ok(written_bytes)
    }

    fn state(&self) -> State {
        let (done_rows, totals) = (self.progress.done_rows, self.totals.to_bytes());
        State { done_rows, totals, rounded: self.rounded.clone() }
    }

    fn tick(&mut self) -> Result<()> {
        self.progress.elapsed = self.started.elapsed();
        self.progress.durable_rows = self.durable_rows.load(Ordering::Relaxed);
        match (self.report)(&self.progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(ErrorKind::Stopped.into()),
        }
    }
}
