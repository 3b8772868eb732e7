//! How much device memory a run takes, and how it keeps to a budget or a limit.

use std::pin::pin;

use gpureel::{Engine, ErrorKind, Grid, Inputs, Recording, Shader, Statistics};
use gpureel_tests::{TestEngine, increment, shader};

use crate::slow::until_outlasted;
use crate::support::{MIB, MIB_LEN, assert_works, poll_once, run, with_limits};

/// Touches only the last element, so that large buffers cost no time.
fn next_of_last() -> Shader {
    shader(
        "next_of_last",
        "@group(0) @binding(0) var<storage, read> src: array<u32>;
         @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
         @compute @workgroup_size(1)
         fn main() { dst[arrayLength(&dst) - 1u] = src[arrayLength(&src) - 1u] + 1u; }",
    )
}

/// Records the chains a step of each at a time, the order that needs most memory, and checks them.
fn run_chains(engine: &Engine, chains: u32, temporaries: u32, len: usize) {
    let (mut rec, step) = (Recording::new(), next_of_last());
    let mut heads: Vec<_> = (0..chains).map(|chain| rec.upload(&[1000 * chain])).collect();
    for len in (0..temporaries).map(|_| len).chain([1]) {
        for head in &mut heads {
            let from = std::mem::replace(head, rec.scratch::<u32>(len));
            rec.dispatch(&step, Grid::groups(1), (from, *head));
        }
    }
    let outs: Vec<_> = heads.into_iter().map(|head| rec.download(head)).collect();
    let downloads = engine.run_recording(&rec).unwrap();
    for (chain, out) in (0..).zip(outs) {
        assert_eq!(downloads.read(out).unwrap(), [1000 * chain + temporaries + 1]);
    }
}

#[test]
fn a_chain_of_a_hundred_temporaries_holds_two() {
    let engine = TestEngine::start();
    run_chains(&engine, 1, 100, 64 * MIB_LEN);
    assert_eq!(engine.statistics().transient_bytes / MIB, 2 * 64);
}

#[test]
fn thirty_two_chains_of_large_temporaries_keep_to_a_budget() {
    let engine = TestEngine::with(Engine::builder().memory_budget(512 * MIB));
    run_chains(&engine, 32, 4, 64 * MIB_LEN);
    assert!(engine.statistics().transient_bytes <= 512 * MIB);
}

#[test]
fn a_budget_narrows_work_that_would_otherwise_run_wide() {
    let (free, tight) =
        (TestEngine::start(), TestEngine::with(Engine::builder().memory_budget(MIB)));
    for engine in [&free, &tight] {
        run_chains(engine, 32, 4, MIB_LEN / 4);
    }
    assert!(free.statistics().transient_bytes > MIB);
    assert!(tight.statistics().transient_bytes <= MIB);
}

fn touch(len: usize) -> (Recording, gpureel::BufProxy<u32>) {
    let mut rec = Recording::new();
    let data = rec.label("data").buffer::<u32>(len);
    rec.dispatch(&increment(), Grid::threads(len), data);
    (rec, data.slice(len - 1..))
}

#[test]
fn a_pool_filled_at_one_size_makes_room_for_another() {
    // The last fills the budget exactly, so the pool may not round it up.
    let budget_bytes = 4 * MIB + 4;
    let engine = TestEngine::with(Engine::builder().memory_budget(budget_bytes));
    for len in [3 * MIB_LEN, 2 * MIB_LEN, MIB_LEN, 3 * MIB_LEN, 4 * MIB_LEN + 1] {
        let (rec, last) = touch(len);
        assert_eq!(run(&engine, rec, last), [1]);
        assert!((4 * len as u64..=budget_bytes).contains(&engine.statistics().transient_bytes));
    }
}

#[test]
fn a_run_waits_for_an_earlier_one_that_holds_its_budget() {
    let engine = TestEngine::with(Engine::builder().memory_budget(MIB));
    let ((mut whole_budget, last), inputs) = (touch(MIB_LEN), Inputs::new());
    let out = whole_budget.download(last);
    until_outlasted(|slow| {
        let earlier = slow.start(&engine);
        let mut run = pin!(engine.run_recording_async(&whole_budget, &inputs));
        if poll_once(run.as_mut()).is_ready() {
            return false;
        }
        let downloads = pollster::block_on(run).unwrap();
        assert!(earlier.is_ready());
        assert_eq!(downloads.read(out).unwrap(), [1]);
        true
    });
}

#[test]
fn a_binding_of_exactly_the_limit_runs_and_one_word_more_is_refused() {
    // No size that the pool would round to.
    let allowed = MIB + 4;
    for limit in ["max_storage_buffer_binding_size", "max_buffer_size"] {
        let engine = with_limits(|limits| {
            limits.max_storage_buffer_binding_size = allowed;
            if limit == "max_buffer_size" {
                limits.max_buffer_size = allowed;
            }
        });
        let (rec, last) = touch(MIB_LEN + 1);
        assert_eq!(run(&engine, rec, last), [1]);
        let error = engine.run_recording(&touch(MIB_LEN + 2).0).unwrap_err();
        let ErrorKind::LimitExceeded { limit: named, needed, allowed: most, .. } = *error.kind()
        else {
            panic!("{error}");
        };
        assert_eq!((named, needed, most), (limit, allowed + 4, allowed));
    }
}

#[test]
fn trimming_frees_all_that_was_kept_for_reuse() {
    let engine = TestEngine::start();
    let kept = || {
        let Statistics { transient_bytes, staging_bytes, cached_bind_groups, cached_plans, .. } =
            engine.statistics();
        [transient_bytes, staging_bytes, cached_bind_groups, cached_plans]
    };
    assert_works(&engine);
    assert!(!kept().contains(&0));
    engine.trim();
    assert_eq!(kept(), [0; 4]);
    assert_works(&engine);
}
