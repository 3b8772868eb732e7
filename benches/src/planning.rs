//! What planning costs with nothing cached, beside what wgpu takes to encode the same dispatches.

use gpureel::Recording;
use gpureel::internals::{Plan, Settings, plan};

use crate::measure::{at_most, check, median_of, seconds};
use crate::overhead::by_hand::{ByHand, Style};
use crate::overhead::workload::{THREADS, Workload};
use crate::{Result, allocations};

pub fn run() -> Result {
    for (chains, is_varied) in [(1, false), (32, false), (32, true)] {
        let kind =
            if is_varied { "zeroed buffers, 8 shaders, inline values" } else { "scratch buffers" };
        println!("\nplanning from cold, {chains} chains, {kind}");
        let workload =
            |dispatches: usize| Workload { chains, depth: dispatches / chains, is_varied };
        let (planning, encoding) = (cost(workload(1024))?.0, encoding_seconds(workload(1024))?);
        println!(
            "  1024 dispatches: {:.0} us to plan, {:.0} us for wgpu to encode",
            planning * 1e6,
            encoding * 1e6
        );
        at_most("planning / encoding", planning / encoding, 1.0);

        let mut previous = None;
        for dispatches in [1_024, 10_240, 102_400, 1_024_000] {
            let (time, bytes) = cost(workload(dispatches))?;
            println!("  {dispatches:>9} dispatches: {:>9.0} us {:>9} KiB", time * 1e6, bytes >> 10);
            if let Some((previous_time, previous_bytes)) = previous.replace((time, bytes)) {
                at_most("  time, over a tenth as many", time / previous_time, 12.0);
                at_most(
                    "  memory, over a tenth as many",
                    bytes as f64 / previous_bytes as f64,
                    12.0,
                );
            }
        }
    }
    Ok(())
}

/// The seconds and the peak heap bytes of planning alone.
fn cost(workload: Workload) -> Result<(f64, u64)> {
    let mut rec = Recording::new();
    let seeds = rec.input("seeds", workload.chains * THREADS);
    workload.record(&mut rec, &workload.shaders()?, seeds.buffer(), 0);
    let from_cold = || -> Result<Plan> { Ok(plan(&rec, Settings::default())?) };
    let (planned, bytes) = allocations::peak_bytes(from_cold);
    check("the planner", planned?.summary().dispatches == workload.dispatches() as u64)?;
    let samples = (200_000 / workload.dispatches()).max(7);
    Ok((median_of(samples, || Ok(seconds(from_cold)?.1))?, bytes))
}

/// From a new encoder to its `finish`, with every bind group made beforehand and no submit.
fn encoding_seconds(workload: Workload) -> Result<f64> {
    let tuned = ByHand::new(workload, Style::Tuned)?;
    median_of(101, || {
        let encode = || {
            let mut encoder = tuned.gpu().encoder();
            tuned.encode_one_pass(&mut encoder);
            Ok(encoder.finish())
        };
        Ok(seconds(encode)?.1)
    })
}
