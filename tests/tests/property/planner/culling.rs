//! Which commands are dropped.

use gpureel::{Grid, Recording};
use gpureel_tests::{increment, next};
use insta::assert_snapshot;

use super::{chain, plan, plan_as_written};

#[test]
fn work_that_reaches_no_result_goes_only_when_optimizing() {
    let mut rec = Recording::new();
    let x = rec.upload(&[1u32, 2]);
    chain(&mut rec, &next(), x, 3);
    let wanted = chain(&mut rec, &next(), x, 1);
    rec.download(wanted);
    rec.dispatch(&increment(), Grid::groups(1), wanted);

    let [optimized, as_written] = [plan(&rec).summary(), plan_as_written(&rec).summary()];
    assert_eq!((optimized.dispatches, optimized.culled), (1, 4));
    assert_eq!((as_written.dispatches, as_written.culled), (5, 0));
}

#[test]
fn a_whole_overwrite_kills_earlier_work_but_a_partial_one_does_not() {
    let dispatches_before_writing = |len: usize| {
        let mut rec = Recording::new();
        let x = rec.buffer::<u32>(4);
        rec.dispatch(&increment(), Grid::groups(1), x);
        rec.write(x.slice(..len), vec![7; len]);
        rec.download(x);
        plan(&rec).summary().dispatches
    };
    assert_eq!([4, 3].map(dispatches_before_writing), [0, 1]);
}

#[test]
fn work_on_an_external_buffer_stays_without_a_download() {
    let mut rec = Recording::new();
    let state = rec.external::<u32>("state", 4).buffer();
    let x = rec.label("x").upload(&[1u32, 2, 3, 4]);
    rec.dispatch(&next(), Grid::threads(4), (x, state));
    assert_snapshot!(plan(&rec), @"
    dispatches: 1, waves: 1, passes: 1, culled: 0, fused: 0
    memory: 16 bytes, or 16 without reuse
      slot 0: 16 bytes
    transfers
      - #0 (x) upload: to `x`@0
    pass
      - #1 dispatch `next` 1x1x1: reads `x`@0, writes `state`@port
    ");
}

#[test]
fn the_maker_of_indirect_counts_stays() {
    let mut rec = Recording::new();
    let (counts, x) = (rec.label("counts").buffer::<u32>(3), rec.label("x").buffer::<u32>(4));
    rec.dispatch(&increment(), Grid::threads(3), counts);
    rec.dispatch(&increment(), Grid::indirect(counts), x);
    rec.download(x);
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 28 bytes, or 28 without reuse
      slot 0: 16 bytes
      slot 1: 12 bytes
    transfers
      - zero `counts`@1
        zero `x`@0
    pass
      - #0 dispatch `increment` 1x1x1: writes `counts`@1
      - #1 dispatch `increment`: writes `x`@0, grid from `counts`@1
    transfers
      - #2 download: from `x`@0
    ");
}

#[test]
fn empty_commands_go_even_as_written() {
    let mut rec = Recording::new();
    let (empty, x) = (rec.buffer::<u32>(0), rec.buffer::<u32>(4));
    rec.dispatch(&next(), Grid::groups([2, 0]), (empty, x));
    rec.copy(empty, x.slice(2..2));
    rec.clear(empty);
    rec.download(empty);
    let summary = plan_as_written(&rec).summary();
    assert_eq!((summary.culled, summary.passes, summary.peak_bytes), (3, 0, 0));
}
