//! Runs the chunks of a [`Split`] on an engine.

mod mistakes;
mod probe;

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use gpureel_recording::job::{ChunkRecording, Split, Totals};
use lru::LruCache;
use parking_lot::Mutex;

pub use self::mistakes::split_job;
use crate::plan::{Budget, prepare};
use crate::{
    Array, Download, DownloadView, Downloads, Engine, Error, ErrorKind, Inputs, Persistent,
    Program, Recording, Result, Staging,
};

/// A run has a first, a middle and a last shape, and a few more if chunks are smaller than the halo.
const PROGRAMS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// Runs a job chunk by chunk, in any order and from any thread. It keeps the fixed data on the device,
/// and a program for each shape of chunk.
pub struct ChunkRunner {
    engine: Engine,
    split: Split,
    fixed: Vec<(String, Array)>,
    fixed_bytes: u64,
    /// Empty until it is loaded.
    constants: Vec<Persistent<u8>>,
    /// By the rows before, of and after a chunk's own.
    programs: Mutex<LruCache<[u64; 3], Arc<Compiled>>>,
}

struct Compiled {
    chunk: ChunkRecording,
    program: Program,
}

/// The rows of a chunk's [window](Split::window) in one input, in the type of its buffer.
#[derive(Debug)]
pub enum ChunkInput<'a> {
    /// Borrowed until the chunk has started.
    Bytes(&'a [u8]),
    /// From [`Engine::staging`].
    Staged(Staging<u8>),
}

/// A chunk that has started.
#[derive(Debug)]
pub struct Chunk {
    own: Range<u64>,
    downloads: Downloads,
    outputs: Vec<Option<Download<u8>>>,
    partials: Vec<Download<u8>>,
}

impl ChunkRunner {
    /// Puts the fixed data on the device. `fixed` has, by name, each of the [inputs](Split::inputs) that
    /// is not cut; it is converted as any input is.
    pub fn new(engine: &Engine, split: &Split, fixed: &[(&str, Array)]) -> Result<Self> {
        Self::unloaded(engine, split, fixed)?.load()
    }

    /// One that can say what memory chunks take, but has taken none, and runs nothing until it is loaded.
    pub(super) fn unloaded(
        engine: &Engine,
        split: &Split,
        fixed: &[(&str, Array)],
    ) -> Result<Self> {
        let (_, ports, _) = split.record_setup(fixed)?;
        Ok(Self {
            engine: engine.clone(),
            split: split.clone(),
            fixed: fixed.iter().map(|(name, array)| ((*name).to_owned(), array.clone())).collect(),
            fixed_bytes: ports.iter().map(|port| port.untyped().size_bytes).sum(),
            constants: Vec::new(),
            programs: Mutex::new(LruCache::new(PROGRAMS)),
        })
    }

    pub(super) fn load(self) -> Result<Self> {
        let (engine, split, fixed) = (&self.engine, &self.split, &self.fixed());
        let (setup, ports, origins) = split.record_setup(fixed)?;
        let constants =
            ports.iter().map(|port| engine.persistent(port.untyped().size_bytes as usize));
        let constants = constants.collect::<Result<Vec<_>>>()?;
        if !ports.is_empty() {
            let inputs = (ports.iter().zip(&constants))
                .fold(Inputs::new(), |inputs, (&port, buffer)| inputs.with(port, buffer));
            engine
                .run_recording_with(&setup, &inputs)
                .map_err(|error| split.blame(error, &origins))?
                .wait()?;
        }
        // A mistake in the last commands shows now, and not after all the work.
        let (finish, origins) = split.record_finish(fixed, &split.totals())?;
        engine.plan(finish.recording()).map_err(|error| split.blame(error, &origins))?;
        Ok(Self { constants, ..self })
    }

    fn fixed(&self) -> Vec<(&str, Array)> {
        self.fixed.iter().map(|(name, array)| (&**name, array.clone())).collect()
    }

    /// What it runs.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// The device memory that the fixed data holds for as long as this lives.
    pub fn fixed_bytes(&self) -> u64 {
        self.fixed_bytes
    }

    /// The device memory of the commands that run before and after the chunks, with the fixed data.
    pub(super) fn once_bytes(&self) -> Result<u64> {
        let (setup, _, origins) = self.split.record_setup(&self.fixed())?;
        let setup_bytes = self.planned_bytes(&setup, &origins)?;
        let (finish, origins) = self.split.record_finish(&self.fixed(), &self.split.totals())?;
        Ok(self.fixed_bytes + setup_bytes.max(self.planned_bytes(finish.recording(), &origins)?))
    }

    /// The transient device memory of a chunk with so many own rows and all its halo, even if that is
    /// over the engine's budget. Staging and [`fixed_bytes`](Self::fixed_bytes) come on top.
    pub fn peak_bytes(&self, rows: u64) -> Result<u64> {
        let rows = rows.min(self.split.rows());
        let start = self.split.halo().min(self.split.rows() - rows);
        let chunk = self.split.record_chunk(&(start..start + rows))?;
        // A tight budget changes the schedule, and the least budget must not depend on the one tried.
        let (engine, unbounded) =
            (&self.engine.0, Budget { total_bytes: None, persistent_bytes: 0 });
        let work =
            prepare(&chunk.recording, engine.backend.capabilities(), engine.settings.optimize);
        let plan = work.and_then(|work| engine.schedules.plan(work, unbounded));
        Ok(plan.map_err(|error| self.split.blame(error, &chunk.origins))?.peak_bytes())
    }

    fn planned_bytes(&self, recording: &Recording, origins: &[usize]) -> Result<u64> {
        match self.engine.plan(recording) {
            Ok(plan) => Ok(plan.peak_bytes()),
            Err(error) => match *error.kind() {
                ErrorKind::OverBudget { needed_bytes, .. } => Ok(needed_bytes),
                _ => Err(self.split.blame(error, origins)),
            },
        }
    }

    /// The most own rows that the device's limits allow a chunk, whatever the budget. It is at least 1,
    /// and otherwise no more than the job has.
    pub fn max_rows(&self) -> Result<u64> {
        let max_bytes = self.engine.0.backend.capabilities().max_buffer_size;
        // No operation takes more elements than this, and none is smaller than a byte.
        let max_bytes = max_bytes.min(u32::MAX.into());
        let window = max_bytes / self.split.widest_row_bytes().max(1);
        let own = window.saturating_sub(self.split.halo().saturating_mul(2));
        let most = if window < self.split.rows() { own } else { self.split.rows() }.max(1);
        let Err(error) = self.peak_bytes(most) else { return Ok(most) };
        let (mut fits, mut fails) = (0, most);
        while fails - fits > 1 {
            let middle = fits.midpoint(fails);
            *(if self.peak_bytes(middle).is_ok() { &mut fits } else { &mut fails }) = middle;
        }
        // A mistake in the job can be one that a single row hides.
        if fits == 0 || !error.is_device_error() && fits == 1 { Err(error) } else { Ok(fits) }
    }

    /// Submits the chunk with these own rows, without waiting for it. `inputs` has one entry for each of
    /// the [inputs](Split::inputs) that is cut, in their order.
    ///
    /// The first chunk of each shape compiles a program.
    pub fn start<'a>(
        &self,
        own: Range<u64>,
        inputs: impl IntoIterator<Item = ChunkInput<'a>>,
    ) -> Result<Chunk> {
        let compiled = self.compiled(&own)?;
        let downloads =
            self.submit(&compiled.chunk, &own, inputs, |inputs| compiled.program.run(inputs))?;
        Ok(Chunk::new(&compiled.chunk, own, downloads))
    }

    /// Runs the commands that wait for the totals of all the rows. Gives an entry for each of the
    /// [outputs](Split::outputs), which is `None` for those that are concatenated.
    pub fn finish(&self, totals: &Totals) -> Result<Vec<Option<Array>>> {
        let (taken, rows) = (totals.rows(), self.split.rows());
        if taken != rows && self.split.partial_bytes() > 0 {
            return Err(misuse(format!("the totals are of {taken} rows, but the job has {rows}")));
        }
        let (finish, origins) = self.split.record_finish(&self.fixed(), totals)?;
        if finish.outputs().is_empty() {
            return Ok(vec![None; self.split.outputs().len()]);
        }
        let downloads = self.engine.run_recording(finish.recording());
        let downloads = downloads.map_err(|error| self.split.blame(error, &origins))?;
        let read = |name: &str| {
            let output = finish.outputs().iter().find(|output| output.name() == name)?;
            Some(downloads.read(output.download()).and_then(|bytes| output.array(bytes)))
        };
        self.split.outputs().iter().map(|output| read(&output.name).transpose()).collect()
    }

    fn compiled(&self, own: &Range<u64>) -> Result<Arc<Compiled>> {
        self.split.check_rows(own)?;
        let window = self.split.window(own);
        let shape = [own.start - window.start, own.end - own.start, window.end - own.end];
        let compile = || {
            let chunk = self.split.record_chunk(own)?;
            let program = self.engine.compile(&chunk.recording);
            let program = program.map_err(|error| self.split.blame(error, &chunk.origins))?;
            Ok(Arc::new(Compiled { chunk, program }))
        };
        self.programs.lock().try_get_or_insert(shape, compile).cloned()
    }

    fn submit<'a>(
        &self,
        chunk: &ChunkRecording,
        own: &Range<u64>,
        given: impl IntoIterator<Item = ChunkInput<'a>>,
        run: impl FnOnce(&Inputs<'_>) -> Result<Downloads>,
    ) -> Result<Downloads> {
        let given = Vec::from_iter(given);
        if given.len() != chunk.inputs.len() {
            let (given, cut) = (given.len(), chunk.inputs.len());
            return Err(misuse(format!("a chunk was given {given} inputs, but {cut} are cut")));
        }
        let (mut inputs, window) = (Inputs::new(), chunk.window(own));
        for (&port, input) in chunk.inputs.iter().zip(given) {
            inputs = match input {
                ChunkInput::Bytes(bytes) => inputs.with(port, bytes),
                ChunkInput::Staged(staging) => inputs.with(port, staging),
            };
        }
        for (port, bytes, row_bytes) in &chunk.held {
            let [start, end] = [window.start, window.end].map(|row| (row * row_bytes) as usize);
            inputs = inputs.with(*port, &bytes.as_slice()[start..end]);
        }
        for (&port, buffer) in chunk.constants.iter().zip(&self.constants) {
            inputs = inputs.with(port, buffer);
        }
        for (param, bytes) in chunk.params(own)? {
            inputs = inputs.with_bytes(param, bytes);
        }
        run(&inputs).map_err(|error| self.split.blame(error, &chunk.origins))
    }
}

impl Chunk {
    fn new(chunk: &ChunkRecording, own: Range<u64>, downloads: Downloads) -> Self {
        Self { own, downloads, outputs: chunk.outputs.clone(), partials: chunk.partials.clone() }
    }

    /// Its own rows.
    pub fn rows(&self) -> Range<u64> {
        self.own.clone()
    }

    /// Its run, to wait for or to ask whether it is ready.
    pub fn downloads(&self) -> &Downloads {
        &self.downloads
    }

    /// Waits, and lends its own rows of `split.outputs()[output]`, which is concatenated, with no copy.
    pub fn output(&self, output: usize) -> Result<DownloadView<'_, u8>> {
        let download = self.outputs.get(output).copied().flatten();
        self.downloads.view(download.ok_or_else(|| misuse(format!("output {output} has no rows")))?)
    }

    /// Waits, and folds its partial results into `totals`. Do this once for each chunk.
    pub fn add_to(&self, totals: &mut Totals) -> Result<()> {
        self.downloads.wait()?;
        let views = self.partials.iter().map(|&partial| self.downloads.view(partial));
        let views = views.collect::<Result<Vec<_>>>()?;
        totals.add(self.own.end - self.own.start, &Vec::from_iter(views.iter().map(|view| &**view)))
    }
}

fn misuse(message: String) -> Error {
    ErrorKind::InvalidFile { message }.into()
}

impl fmt::Debug for ChunkRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChunkRunner").field("along", &self.split.along()).finish_non_exhaustive()
    }
}
