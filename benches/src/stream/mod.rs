//! A file streamed through the device, beside each stage alone and beside a plain loop.
//!
//! Every contender reads from the page cache, and every one that writes is timed until its file is on
//! the disk. Each engine has run the job once before, so its pipelines are built.

mod stages;
mod workload;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use gpureel::{Backend, Batch, Engine, Inputs, Job, JobArguments, Recording};

use crate::allocations::peak_bytes;
use crate::measure::{at_least, at_most, check, median, seconds};
use crate::{Result, engines};
use workload::{Data, Workload};

const MIB: usize = 1 << 20;
/// The chunks of the stages and the plain loop. A batch chooses the same for these jobs.
const CHUNK_LEN: usize = 2 * MIB;
const CHUNK_BYTES: usize = 4 * CHUNK_LEN;
/// As in a batch.
const CHUNKS_PER_SYNC: usize = 16;
const ROUNDS: usize = 3;

pub fn run(size_bytes: usize) -> Result {
    let folder = tempfile::tempdir()?;
    let tenth = size_bytes.div_ceil(10 * CHUNK_BYTES);
    let small = Data::write(folder.path().join("small.bin"), tenth)?;
    let large = Data::write(folder.path().join("large.bin"), 10 * tenth)?;
    let out = folder.path().join("y.bin");
    println!("\n{} MiB in {}", large.size_bytes() / MIB, folder.path().display());
    let has_one_writer = stages::write(&out, &large, 1)? <= stages::write(&out, &large, 4)?;
    let writers = if has_one_writer { 1 } else { 4 };
    println!("Threads that write alone: {writers}, the faster of 1 and 4");

    let has_cuda = gpureel::devices().iter().any(|device| device.backend() == Backend::Cuda);
    if !has_cuda {
        println!("There is no CUDA card, so only wgpu is measured.");
    }
    for backend in [Backend::Wgpu].into_iter().chain(has_cuda.then_some(Backend::Cuda)) {
        let engine = engines::open(backend, Engine::builder())?;
        println!("\n{}", engines::describe(&engine));
        for workload in [Workload::Map, Workload::Sum] {
            let rig = Rig { engine: &engine, workload, job: workload.job()?, out: &out, writers };
            rig.compare(&small, &large)?;
        }
    }
    Ok(())
}

fn print_rate(what: &str, data: &Data, time: f64) {
    let rate = data.size_bytes() as f64 / time / 1e9;
    println!("  {what:<40} {:>9.1} ms {rate:>8.2} GB/s", time * 1e3);
}

/// They take turns, because a disk's speed drifts.
fn medians_in_turns(contenders: &[Contender]) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, contender), own) in contenders.iter().zip(&mut times) {
            own.push(contender()?);
        }
    }
    Ok(times.into_iter().map(median).collect())
}

struct Rig<'a> {
    engine: &'a Engine,
    workload: Workload,
    job: Job,
    out: &'a Path,
    writers: usize,
}

type Contender<'a> = (&'static str, &'a dyn Fn() -> Result<f64>);

impl Rig<'_> {
    fn compare(&self, small: &Data, large: &Data) -> Result {
        let (engine, workload) = (self.engine, self.workload);
        println!("{}", workload.name());
        let small_bytes = self.peak_memory(small)?;
        let large_bytes = self.peak_memory(large)?;
        // The others leave the pools in another state. A stage warms up too.
        let warm_batch = |data| {
            self.timed(small, || self.batch(small, || ()))?;
            self.timed(data, || self.batch(data, || ()))
        };
        let contenders: [Contender; _] = [
            ("batch, a tenth of the data", &|| warm_batch(small)),
            ("a plain loop", &|| self.timed(large, || self.plain_loop(large))),
            ("batch", &|| warm_batch(large)),
            ("read alone", &|| stages::read(engine, large)),
            ("upload alone", &|| stages::upload(engine, large)),
            ("compute alone", &|| stages::compute(engine, workload, large)),
            ("download alone", &|| stages::download(engine, large)),
            ("write alone", &|| stages::write(self.out, large, self.writers)),
        ];
        let contenders = &contenders[..if workload == Workload::Map { 8 } else { 6 }];
        let times = medians_in_turns(contenders)?;
        for (index, ((name, _), &time)) in contenders.iter().zip(&times).enumerate() {
            print_rate(name, if index == 0 { small } else { large }, time);
        }
        let &[tenth, plain, batched, ref alone @ ..] = &times[..] else { unreachable!() };
        let [small_mib, large_mib] = [small_bytes, large_bytes].map(|bytes| bytes / MIB as u64);
        println!("  peak memory: {large_mib} MiB, and {small_mib} MiB for a tenth");

        let slowest = alone.iter().copied().fold(0.0, f64::max);
        at_least("batch's rate / the slowest stage's", slowest / batched, 0.8);
        at_least("batch's rate / the plain loop's", plain / batched, 2.0);
        at_most("time, ten times the data", batched / tenth, 11.0);
        at_most("peak memory, ten times the data", large_bytes as f64 / small_bytes as f64, 1.1);
        Ok(())
    }

    /// `contender` gives the sum, or writes the output.
    fn timed(&self, data: &Data, contender: impl FnOnce() -> Result<Option<u32>>) -> Result<f64> {
        let (sum, time) = seconds(contender)?;
        match self.workload {
            Workload::Sum => check("the sum", sum == Some(data.sum))?,
            Workload::Map => {
                data.check_mapped(self.out)?;
                remove(self.out)?;
            }
        }
        Ok(time)
    }

    /// The heap, and the engine's device and staging memory, from empty pools.
    fn peak_memory(&self, data: &Data) -> Result<u64> {
        self.engine.trim();
        let (mut engine_bytes, mut heap_bytes) = (0, 0);
        let sample = || {
            let now = self.engine.statistics();
            let bytes = now.transient_bytes + now.persistent_bytes + now.staging_bytes;
            engine_bytes = bytes.max(engine_bytes);
        };
        self.timed(data, || {
            let sum;
            (sum, heap_bytes) = peak_bytes(|| self.batch(data, sample));
            sum
        })?;
        Ok(engine_bytes + heap_bytes)
    }

    fn batch(&self, data: &Data, mut on_progress: impl FnMut()) -> Result<Option<u32>> {
        let mut batch = Batch::new(&self.job, JobArguments::new().input_file("x", &data.path));
        if self.workload == Workload::Map {
            batch = batch.output("y", self.out);
        }
        let outcome = batch.run_with_progress(self.engine, |_| {
            on_progress();
            ControlFlow::Continue(())
        })?;
        Ok(match self.workload {
            Workload::Map => None,
            Workload::Sum => outcome.output("y")?.to_vec()?.pop(),
        })
    }

    /// Read, upload, run, download and write, one after another. It syncs its output as often as a
    /// batch does, and keeps no journal.
    fn plain_loop(&self, data: &Data) -> Result<Option<u32>> {
        let mut rec = Recording::new();
        let x = rec.input::<u32>("x", CHUNK_LEN);
        let y = rec.scratch::<u32>(self.workload.output_len());
        self.workload.record(&mut rec, x.buffer(), y);
        let y = rec.download(y);
        let program = self.engine.compile(&rec)?;

        let mut input = File::open(&data.path)?;
        let writes = self.workload == Workload::Map;
        let mut output = writes.then(|| File::create(self.out)).transpose()?;
        let (mut values, mut sum) = (vec![0u32; CHUNK_LEN], 0u32);
        for count in 1..=data.chunks {
            input.read_exact(bytemuck::cast_slice_mut(&mut values))?;
            let downloads = program.run(&Inputs::new().with(x, &values[..]))?;
            let result = downloads.view(y)?;
            let Some(output) = &mut output else {
                sum = sum.wrapping_add(result[0]);
                continue;
            };
            output.write_all(bytemuck::cast_slice(&result))?;
            if count.is_multiple_of(CHUNKS_PER_SYNC) || count == data.chunks {
                output.sync_data()?;
            }
        }
        Ok((!writes).then_some(sum))
    }
}

/// With the file system's own work on that done before the next timing.
fn remove(path: &Path) -> Result {
    fs::remove_file(path)?;
    if cfg!(unix) {
        File::open(path.with_file_name(""))?.sync_all()?;
    }
    Ok(())
}
