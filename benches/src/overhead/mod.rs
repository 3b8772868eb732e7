//! What it costs to run many small dispatches.

pub mod by_hand;
mod with_gpureel;
pub mod workload;

use crate::Result;
use crate::gpu::Gpu;
use crate::measure::{at_least, at_most, check, median, seconds};
use by_hand::{ByHand, Style};
use with_gpureel::WithGpureel;
use workload::{THREADS, Workload};

/// Contenders take turns in rounds, so that a change in the machine's speed touches them all.
const ROUNDS: usize = 7;
const WARM_UP_RUNS: usize = 3;

trait Contender {
    /// The host's part: all up to and including the submit.
    fn submit(&mut self, seeds: &[u32], run: u32) -> Result;

    fn read(&mut self, results: &mut [u32]) -> Result;

    fn passes_per_run(&self) -> Option<f64> {
        None
    }
}

struct Entry {
    name: &'static str,
    contender: Box<dyn Contender>,
    runs_per_round: usize,
    host: Vec<f64>,
    end_to_end: Vec<f64>,
}

/// Medians, in seconds.
#[derive(Clone, Copy)]
struct Times {
    host: f64,
    end_to_end: f64,
}

pub fn run() -> Result {
    let runs_per_round = if Gpu::open()?.is_software() { 3 } else { 25 };
    for (chains, depth, is_varied) in
        [(1, 16, false), (1, 1024, false), (32, 32, false), (1, 1024, true), (32, 32, true)]
    {
        compare(Workload { chains, depth, is_varied }, runs_per_round)?;
    }
    Ok(())
}

fn compare(workload: Workload, runs_per_round: usize) -> Result {
    let Workload { chains, depth, is_varied } = workload;
    let entry = |name, contender, runs_per_round| Entry {
        name,
        contender,
        runs_per_round,
        host: Vec::new(),
        end_to_end: Vec::new(),
    };
    let slow_runs = runs_per_round.div_ceil(5);
    let mut entries = vec![
        entry("direct", Box::new(ByHand::new(workload, Style::Direct)?), slow_runs),
        entry("eager", Box::new(ByHand::new(workload, Style::Eager)?), slow_runs),
        entry("tuned", Box::new(ByHand::new(workload, Style::Tuned)?), runs_per_round),
        entry("run_recording", Box::new(WithGpureel::recording(workload)?), runs_per_round),
    ];
    if !is_varied {
        entries.push(entry(
            "Program::run",
            Box::new(WithGpureel::program(workload)?),
            runs_per_round,
        ));
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROUNDS {
        entries.iter_mut().try_for_each(|entry| take_turn(entry, workload, &mut random))?;
    }

    let kind =
        if is_varied { "zeroed buffers, 8 shaders, inline values" } else { "scratch buffers" };
    println!("\n{chains} x {depth} dispatches, {kind}");
    println!("  {:<16} {:>10} {:>16} {:>8}", "", "host us", "end to end us", "passes");
    let mut times = Vec::new();
    for entry in entries {
        let (host, end_to_end) = (median(entry.host), median(entry.end_to_end));
        let passes =
            entry.contender.passes_per_run().map_or(String::new(), |passes| passes.to_string());
        println!(
            "  {:<16} {:>10.0} {:>16.0} {passes:>8}",
            entry.name,
            host * 1e6,
            end_to_end * 1e6
        );
        times.push(Times { host, end_to_end });
    }
    if workload.dispatches() == 1024 {
        judge(workload, &times);
    }
    Ok(())
}

fn take_turn(entry: &mut Entry, workload: Workload, random: &mut fastrand::Rng) -> Result {
    let mut results = vec![0; workload.chains * THREADS];
    for index in 0..WARM_UP_RUNS + entry.runs_per_round {
        let seeds: Vec<u32> = results.iter().map(|_| random.u32(..)).collect();
        let run = random.u32(..1 << 30);
        let ((), host) = seconds(|| entry.contender.submit(&seeds, run))?;
        let ((), rest) = seconds(|| entry.contender.read(&mut results))?;
        check(entry.name, results == workload.expected(&seeds, run))?;
        if index >= WARM_UP_RUNS {
            entry.host.push(host);
            entry.end_to_end.push(host + rest);
        }
    }
    Ok(())
}

fn judge(workload: Workload, times: &[Times]) {
    let (direct, tuned, recording) = (times[0], times[2], times[3]);
    let host_target = if workload.is_varied { 1.5 } else { 1.3 };
    at_most("run_recording / tuned, host", recording.host / tuned.host, host_target);
    let Some(program) = times.get(4) else { return };
    at_least("direct / run_recording, end to end", direct.end_to_end / recording.end_to_end, 4.0);
    if workload.chains == 1 {
        at_most("Program::run / tuned, end to end", program.end_to_end / tuned.end_to_end, 1.05);
    } else {
        at_least("tuned / Program::run, end to end", tuned.end_to_end / program.end_to_end, 1.8);
    }
}
