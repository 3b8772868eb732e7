//! What the planner makes of small recordings. These tests need no device.

mod culling;
mod lowering;
mod memory;
mod rendering;
mod waves;

use gpureel::internals::{self, Plan, Settings};
use gpureel::{BufProxy, Grid, Recording, Shader};

fn plan(recording: &Recording) -> Plan {
    internals::plan(recording, Settings::default()).unwrap()
}

fn plan_as_written(recording: &Recording) -> Plan {
    internals::plan(recording, Settings { optimize: false, ..Settings::default() }).unwrap()
}

/// Dispatches `next` from a buffer into a new scratch one, so many times over.
fn chain(rec: &mut Recording, next: &Shader, from: BufProxy<u32>, length: usize) -> BufProxy<u32> {
    (0..length).fold(from, |from, _| {
        let to = rec.scratch::<u32>(from.len());
        rec.dispatch(next, Grid::groups(1), (from, to));
        to
    })
}

/// Chains that share nothing, recorded one after the other, with one element downloaded from each.
fn chains(count: usize, length: usize, size_bytes: usize) -> Recording {
    let (mut rec, next) = (Recording::new(), gpureel_tests::next());
    for _ in 0..count {
        let first = rec.scratch::<u32>(size_bytes / 4);
        let last = chain(&mut rec, &next, first, length);
        rec.download(last.slice(..1));
    }
    rec
}
