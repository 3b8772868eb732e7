//! How much memory a plan needs.

use gpureel::internals::{self, Settings};
use gpureel::{ErrorKind, Grid, Recording};
use gpureel_tests::next;
use insta::assert_snapshot;

use super::{chains, plan, plan_as_written};

const MIB: u64 = 1 << 20;

fn within(budget_bytes: u64) -> Settings {
    Settings { memory_budget_bytes: Some(budget_bytes), ..Settings::default() }
}

#[test]
fn a_chain_of_large_temporaries_holds_two() {
    let rec = chains(1, 99, 64 << 20);
    let summary = plan(&rec).summary();
    assert_eq!((summary.peak_bytes, summary.unaliased_bytes), (128 * MIB, 6400 * MIB));
    assert_eq!(plan_as_written(&rec).summary().peak_bytes, 6400 * MIB);
}

#[test]
fn large_chains_recorded_in_step_run_one_after_the_other() {
    let (mut rec, next) = (Recording::new(), next());
    let mut heads: Vec<_> = (0..32).map(|_| rec.scratch::<u32>(16 << 20)).collect();
    for _ in 0..4 {
        heads.iter_mut().for_each(|head| *head = super::chain(&mut rec, &next, *head, 1));
    }
    heads.iter().for_each(|head| _ = rec.download(head.slice(..1)));
    assert_eq!(plan(&rec).summary().peak_bytes, 128 * MIB);
}

#[test]
fn a_budget_is_met_by_giving_up_width() {
    let rec = chains(8, 3, 512 << 10);
    let [wide, narrow] = [64 * MIB, MIB].map(|bytes| internals::plan(&rec, within(bytes)).unwrap());
    assert_eq!((wide.summary().waves, wide.summary().peak_bytes), (3, 8 * MIB));
    assert_eq!((narrow.summary().waves, narrow.summary().peak_bytes), (24, MIB));
}

#[test]
fn a_budget_too_low_for_any_order_names_the_least_that_would_do() {
    let error = internals::plan(&chains(8, 3, 512 << 10), within(MIB - 1)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OverBudget { needed_bytes: MIB, .. }), "{error}");
}

#[test]
fn a_reused_slot_is_zeroed_within_the_pass() {
    let mut rec = Recording::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| rec.label(name).buffer::<u32>(1 << 20));
    rec.dispatch(&next(), Grid::groups(1), (a, b));
    rec.dispatch(&next(), Grid::groups(1), (b, c));
    rec.download(c);
    assert_snapshot!(plan(&rec), @"
    dispatches: 2, waves: 2, passes: 1, culled: 0, fused: 0
    memory: 8388608 bytes, or 12582912 without reuse
      slot 0: 4194304 bytes
      slot 1: 4194304 bytes
    transfers
      - zero `a`@0
        zero `b`@1
    pass
      - #0 dispatch `next` 1x1x1: reads `a`@0, writes `b`@1
      - zero `c`@0
      - #1 dispatch `next` 1x1x1: reads `b`@1, writes `c`@0
    transfers
      - #2 download: from `c`@0
    ");
}

#[test]
fn small_zeroed_buffers_are_not_worth_sharing() {
    let peak_in_buffers = |size_bytes: usize| {
        let mut rec = Recording::new();
        let buffers = [(); 5].map(|()| rec.buffer::<u32>(size_bytes / 4));
        for pair in buffers.windows(2) {
            rec.dispatch(&next(), Grid::groups(1), (pair[0], pair[1]));
        }
        rec.download(buffers[4]);
        plan(&rec).summary().peak_bytes / size_bytes as u64
    };
    assert_eq!([256 << 10, (256 << 10) + 4].map(peak_in_buffers), [5, 2]);
}
