//! Which commands run together, and how many passes they take.

use gpureel::{Grid, Recording};
use gpureel_tests::{increment, next};
use insta::assert_snapshot;

use super::{chain, chains, plan, plan_as_written};

#[test]
fn chains_advance_together_in_one_pass() {
    let rec = chains(32, 32, 4096);
    let [optimized, as_written] = [plan(&rec).summary(), plan_as_written(&rec).summary()];
    assert_eq!((optimized.dispatches, optimized.waves, optimized.passes), (1024, 32, 1));
    assert_eq!((as_written.dispatches, as_written.waves, as_written.passes), (1024, 1024, 32));
}

#[test]
fn readers_share_a_wave_and_the_next_writer_waits_for_them() {
    let mut rec = Recording::new();
    let x = rec.external::<u32>("x", 4).buffer();
    for name in ["a", "b"] {
        let reader = rec.external::<u32>(name, 4).buffer();
        rec.dispatch(&next(), Grid::groups(1), (x, reader));
    }
    rec.dispatch(&increment(), Grid::groups(1), x);
    assert_snapshot!(plan(&rec), @"
    dispatches: 3, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 0 bytes, or 0 without reuse
    pass
      - #0 dispatch `next` 1x1x1: reads `x`@port, writes `a`@port
        #1 dispatch `next` 1x1x1: reads `x`@port, writes `b`@port
      - #2 dispatch `increment` 1x1x1: writes `x`@port
    ");
}

#[test]
fn a_whole_overwrite_does_not_wait_for_earlier_readers() {
    let mut rec = Recording::new();
    let x = rec.label("x").scratch::<u32>(2);
    for value in [1, 2] {
        rec.write(x, &[value; 2]);
        let y = chain(&mut rec, &next(), x, 1);
        rec.download(y);
    }
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 1, passes: 1, culled: 0, fused: 0
    memory: 32 bytes, or 32 without reuse
      slot 0: 8 bytes
      slot 1: 8 bytes
      slot 2: 8 bytes
      slot 3: 8 bytes
    transfers
      - #0 upload: to `x`@0
        #3 upload: to `x`@1
    pass
      - #1 dispatch `next` 1x1x1: reads `x`@0, writes b1@2
        #4 dispatch `next` 1x1x1: reads `x`@1, writes b3@3
    transfers
      - #2 download: from b1@2
        #5 download: from b3@3
    ");
}

#[test]
fn small_transfers_between_dispatches_keep_the_pass() {
    let mut rec = Recording::new();
    let (x, y) = (rec.buffer::<u32>(8), rec.buffer::<u32>(8));
    for step in 0..4 {
        rec.dispatch(&increment(), Grid::groups(1), x);
        match step {
            0 => rec.write(x.slice(..1), &[7]),
            1 => rec.clear(x.slice(1..2)),
            2 => rec.copy(x.slice(..4), y.slice(4..)),
            _ => _ = rec.download(x),
        }
        rec.dispatch(&next(), Grid::groups(1), (y, x));
    }
    rec.download(x);
    assert_eq!(plan(&rec).summary().passes, 1);
    assert_eq!(plan_as_written(&rec).summary().passes, 5);
}
