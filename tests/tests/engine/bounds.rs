//! Nothing that an engine keeps grows with the number of runs.

use std::sync::Arc;

use gpureel::wgpu::BufferUsages;
use gpureel::{Grid, Inputs, Recording, Statistics};
use gpureel_tests::{TestEngine, increment, next, shader};

use crate::persistent::load;
use crate::shaders::{constant_source, output};
use crate::support::{MIB, MIB_LEN, add_one, chain, host_buffer, run, unvalidated};

fn created(statistics: Statistics) -> [u64; 3] {
    [statistics.buffers_created, statistics.bind_groups_created, statistics.pipelines_created]
}

#[test]
#[ignore = "too slow for `tests/run`, so `.ci/run` runs it"]
fn a_hundred_thousand_unread_runs_keep_memory_flat() {
    let engine = unvalidated();
    let counter = engine.persistent::<u32>(1).unwrap();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("counter", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    rec.download(port.buffer());
    let (program, inputs) = (engine.compile(&rec).unwrap(), Inputs::new().with(port, &counter));
    for _ in 0..1000 {
        for _ in 0..100 {
            program.run(&inputs).unwrap();
        }
        let now = engine.statistics();
        assert!(now.runs_in_flight <= 8 && now.staging_bytes <= MIB, "{now:?}");
    }
    assert_eq!(load(&engine, &counter), [100_000]);
}

#[test]
fn ten_thousand_refused_recordings_stage_nothing() {
    let engine = TestEngine::start();
    let data = Arc::new(vec![0u32; MIB_LEN]);
    for _ in 0..10_000 {
        let mut rec = Recording::new();
        let buffer = rec.upload(data.clone());
        rec.download(buffer);
        rec.download(buffer.slice(..=MIB_LEN));
        engine.run_recording(&rec).unwrap_err();
    }
    assert_eq!(engine.statistics(), Statistics::default());
    assert_eq!(Arc::strong_count(&data), 1);
}

#[test]
fn a_thousand_runs_of_one_recording_create_nothing_after_the_first() {
    let engine = unvalidated();
    let mut rec = Recording::new();
    let first = rec.upload(&[1u32, 2]);
    let last = chain(&mut rec, &next(), first, 4);
    let out = rec.download(last);
    let created_after_a_run = || {
        assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [5, 6]);
        created(engine.statistics())
    };
    let at_first = created_after_a_run();
    for _ in 1..1000 {
        assert_eq!(created_after_a_run(), at_first);
    }
    let done = engine.statistics();
    assert_eq!((done.plans_made, done.plans_reused, done.submits), (1, 999, 1000));
}

#[test]
fn a_recording_rebuilt_with_other_data_and_sizes_reuses_its_plan_and_buffers() {
    let engine = TestEngine::start();
    let created_after_a_run = |len: u32| {
        let (rec, out) = add_one(&vec![len; len as usize]);
        assert_eq!(
            engine.run_recording(&rec).unwrap().read(out).unwrap(),
            vec![len + 1; len as usize]
        );
        engine.statistics().buffers_created
    };
    let at_first = created_after_a_run(1000);
    assert_eq!([1001, 990, 1020].map(created_after_a_run), [at_first; 3]);
    assert_eq!(engine.statistics().plans_made, 1);
}

#[test]
fn generated_shaders_push_the_oldest_pipelines_out() {
    const KEPT: u32 = 1024;
    let engine = unvalidated();
    let constant = |value| shader("constant", &constant_source(value));
    for value in 0..KEPT + 16 {
        assert_eq!(output(&engine, &constant(value), 1), [value]);
    }
    assert_eq!(engine.statistics().cached_pipelines, u64::from(KEPT));
    assert_eq!(output(&engine, &constant(0), 1), [0]);
    assert_eq!(engine.statistics().pipelines_created, u64::from(KEPT) + 17);
}

#[test]
fn a_window_resized_a_thousand_times_keeps_the_pool_bounded() {
    let (engine, increment) = (unvalidated(), increment());
    let mut most = 0;
    for step in 0..1000 {
        let mut rec = Recording::new();
        let frame = rec.scratch::<u32>([100 + step, 200 + 2 * step]);
        rec.write(frame.slice(..1), &[step]);
        rec.dispatch(&increment, Grid::threads(1), frame);
        assert_eq!(run(&engine, rec, frame.slice(..1)), [step + 1]);
        most = most.max(engine.statistics().transient_bytes);
    }
    // The frames come to over 3 GiB, and the largest is under 10 MiB.
    assert!(most <= 100 * MIB, "{most} bytes");
    assert!(engine.statistics().buffers_created < 100);
}

#[test]
fn memory_that_one_large_run_took_is_let_go_in_time() {
    let engine = unvalidated();
    let (rec, _) = add_one(&vec![0; 2 * MIB_LEN]);
    engine.run_recording(&rec).unwrap().wait().unwrap();
    let held = || [engine.statistics().transient_bytes, engine.statistics().staging_bytes];
    assert!(held().iter().all(|&bytes| bytes >= 4 * MIB));
    let (rec, _) = add_one(&[0]);
    for _ in 0..500 {
        engine.run_recording(&rec).unwrap();
    }
    assert!(held().iter().all(|&bytes| bytes < MIB), "{:?}", held());
}

#[test]
fn ever_new_bindings_and_structures_keep_their_caches_bounded() {
    let (engine, increment) = (unvalidated(), increment());
    let mut len = 0;
    for dispatches in 1..=300 {
        let mut rec = Recording::new();
        let data = rec.buffer::<u32>(50_000);
        for _ in 0..dispatches.min(80) {
            len += 1;
            rec.dispatch(&increment, Grid::threads(1), data.slice(..len));
        }
        for _ in 80..dispatches {
            rec.download(data.slice(..1));
        }
        assert_eq!(run(&engine, rec, data.slice(..1)), [dispatches.min(80)]);
    }
    let kept = engine.statistics();
    assert!(kept.bind_groups_created > 20_000 && kept.cached_bind_groups <= 16_384, "{kept:?}");
    assert!(kept.plans_made == 300 && kept.cached_plans <= 256, "{kept:?}");
}

#[test]
fn a_new_import_for_every_run_is_not_kept_for_ever() {
    let engine = unvalidated();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    let program = engine.compile(&rec).unwrap();
    for _ in 0..1000 {
        let buffer = host_buffer(&engine, 4, BufferUsages::STORAGE);
        program.run(&Inputs::new().with(port, &buffer)).unwrap();
    }
    let kept = engine.statistics();
    assert!(kept.bind_groups_created == 1000 && kept.cached_bind_groups < 300, "{kept:?}");
}
