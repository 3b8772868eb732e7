//! What it costs to run many small dispatches.

pub mod by_hand;
#[cfg(any(windows, target_os = "linux"))]
mod hand_baked;
mod with_gpureel;
pub mod workload;

use std::collections::HashMap;
use std::time::Duration;

use crate::Result;
use crate::gpu::Gpu;
use crate::measure::{at_least, at_most, check, median, seconds};
use by_hand::{ByHand, Style};
use with_gpureel::{CompileTimes, WithGpureel};
use workload::{THREADS, Workload};

/// Contenders take turns in rounds, so that a change in the machine's speed touches them all.
const ROUNDS: usize = 7;
const WARM_UP_RUNS: usize = 3;

const PORTABLE: &str = "Program, portable";
const BAKED: &str = "Program, baked";
const HAND_BAKED: &str = "baked by hand";
/// A submit costs more the longer ago the last one was, so this row gives every workload a like gap.
const PACED: &str = "baked, after 2 ms";
const PAUSE: Duration = Duration::from_millis(2);

trait Contender {
    /// The host's part: all up to and including the submit.
    fn submit(&mut self, seeds: &[u32], run: u32) -> Result;

    fn read(&mut self, results: &mut [u32]) -> Result;

    /// Whether every run has the inline values of run 0.
    fn fixes_inline_values(&self) -> bool {
        false
    }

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

type Results = HashMap<&'static str, Times>;

pub fn run() -> Result {
    let gpu = Gpu::open()?;
    let runs_per_round = if gpu.is_software() { 3 } else { 25 };
    let bakes = gpu.device.adapter_info().backend == gpureel::wgpu::Backend::Vulkan;
    if !bakes {
        println!("Only Vulkan can bake, so the baked rows are left out.");
    }
    let mut shortest_host = None;
    for (chains, depth, is_varied) in
        [(1, 16, false), (1, 1024, false), (32, 32, false), (1, 1024, true), (32, 32, true)]
    {
        let workload = Workload { chains, depth, is_varied };
        let results = compare(workload, runs_per_round, bakes)?;
        if workload.dispatches() == 1024 {
            judge(workload, &results);
        }
        if let Some(baked) = results.get(BAKED) {
            judge_baking(workload, &results, *shortest_host.get_or_insert(baked.host))?;
        }
    }
    Ok(())
}

fn compare(workload: Workload, runs_per_round: usize, bakes: bool) -> Result<Results> {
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
        entry(PORTABLE, Box::new(WithGpureel::program(workload, false)?), runs_per_round),
    ];
    if bakes {
        entries.push(entry(BAKED, Box::new(WithGpureel::program(workload, true)?), runs_per_round));
        entries.push(entry(PACED, Box::new(WithGpureel::program(workload, true)?), runs_per_round));
    }
    #[cfg(any(windows, target_os = "linux"))]
    if bakes && !is_varied {
        entries.push(entry(
            HAND_BAKED,
            Box::new(hand_baked::HandBaked::new(workload)?),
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
    println!("  {:<18} {:>10} {:>16} {:>8}", "", "host us", "end to end us", "passes");
    let mut results = Results::new();
    for entry in entries {
        let (host, end_to_end) = (median(entry.host), median(entry.end_to_end));
        let passes =
            entry.contender.passes_per_run().map_or(String::new(), |passes| passes.to_string());
        println!(
            "  {:<18} {:>10.0} {:>16.0} {passes:>8}",
            entry.name,
            host * 1e6,
            end_to_end * 1e6
        );
        results.insert(entry.name, Times { host, end_to_end });
    }
    Ok(results)
}

fn take_turn(entry: &mut Entry, workload: Workload, random: &mut fastrand::Rng) -> Result {
    let mut results = vec![0; workload.chains * THREADS];
    for index in 0..WARM_UP_RUNS + entry.runs_per_round {
        let seeds: Vec<u32> = results.iter().map(|_| random.u32(..)).collect();
        let run = if entry.contender.fixes_inline_values() { 0 } else { random.u32(..1 << 30) };
        if entry.name == PACED {
            std::thread::sleep(PAUSE);
        }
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

fn judge(workload: Workload, results: &Results) {
    let [direct, tuned, recording, program] =
        ["direct", "tuned", "run_recording", PORTABLE].map(|name| results[name]);
    let host_target = if workload.is_varied { 1.5 } else { 1.3 };
    at_most("run_recording / tuned, host", recording.host / tuned.host, host_target);
    if workload.is_varied {
        return;
    }
    at_least("direct / run_recording, end to end", direct.end_to_end / recording.end_to_end, 4.0);
    if workload.chains == 1 {
        at_most("portable / tuned, end to end", program.end_to_end / tuned.end_to_end, 1.05);
    } else {
        at_least("tuned / portable, end to end", tuned.end_to_end / program.end_to_end, 1.8);
    }
}

/// `shortest_host` is the baked host time of the shortest workload.
fn judge_baking(workload: Workload, results: &Results, shortest_host: f64) -> Result {
    let (portable, baked) = (results[PORTABLE], results[BAKED]);
    if workload.dispatches() == 1024 {
        at_least("portable / baked, host", portable.host / baked.host, 15.0);
        at_most("baked / baked with 16 dispatches, host", baked.host / shortest_host, 3.0);
    }
    let is_wide = workload.chains > 1 && !workload.is_varied;
    let speed_up = portable.end_to_end / baked.end_to_end;
    at_least("portable / baked, end to end", speed_up, if is_wide { 2.5 } else { 1.0 });
    if let Some(by_hand) = results.get(HAND_BAKED).filter(|_| is_wide) {
        at_most("baked / baked by hand, end to end", baked.end_to_end / by_hand.end_to_end, 1.15);
    }

    let (without, with) = (CompileTimes::of(workload, false)?, CompileTimes::of(workload, true)?);
    let saved = portable.end_to_end - baked.end_to_end;
    for (what, cost) in [
        ("with new pipelines", with.first - without.first),
        ("with known ones", with.later - without.later),
    ] {
        let replays = if saved > 0.0 {
            format!("{:.0}", (cost / saved).ceil().max(1.0))
        } else {
            "no".to_owned()
        };
        println!(
            "  baking {what} adds {:.0} us to compile, which {replays} replays repay",
            cost * 1e6
        );
    }
    Ok(())
}
