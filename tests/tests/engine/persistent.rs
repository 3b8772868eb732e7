//! Buffers that keep their contents between runs.

use bytemuck::Pod;
use gpureel::{Engine, ErrorKind, Grid, Inputs, Persistent, Recording};
use gpureel_tests::{TestEngine, increment, next};

use crate::slow::until_outlasted;
use crate::support::{MIB, MIB_LEN, chain};

pub fn store<T: Pod + Send + Sync>(engine: &Engine, buffer: &Persistent<T>, values: &[T]) {
    let mut rec = Recording::new();
    let port = rec.external::<T>("port", buffer.len());
    rec.write(port.buffer(), values);
    engine.run_recording_with(&rec, &Inputs::new().with(port, buffer)).unwrap();
}

pub fn load<T: Pod>(engine: &Engine, buffer: &Persistent<T>) -> Vec<T> {
    let mut rec = Recording::new();
    let port = rec.external::<T>("port", buffer.len());
    let out = rec.download(port.buffer());
    engine.run_recording_with(&rec, &Inputs::new().with(port, buffer)).unwrap().read(out).unwrap()
}

fn count_up(engine: &Engine, buffer: &Persistent<u32>) {
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", buffer.len());
    rec.dispatch(&increment(), Grid::threads(buffer.len()), port.buffer());
    engine.run_recording_with(&rec, &Inputs::new().with(port, buffer)).unwrap();
}

#[test]
fn it_starts_as_zeros_and_keeps_what_runs_without_downloads_wrote() {
    let engine = TestEngine::start();
    store(&engine, &engine.persistent::<u32>(3).unwrap(), &[7; 3]);
    let counter = engine.persistent::<u32>(3).unwrap();
    count_up(&engine, &counter);
    engine.trim();
    count_up(&engine, &counter);
    assert_eq!(load(&engine, &counter), [2; 3]);
}

#[test]
fn it_can_be_empty_or_of_an_odd_size() {
    let engine = TestEngine::start();
    for values in [&[][..], &[1u8, 2, 3, 4, 5]] {
        let buffer = engine.persistent::<u8>(values.len()).unwrap();
        assert_eq!((buffer.len(), buffer.is_empty()), (values.len(), values.is_empty()));
        store(&engine, &buffer, values);
        assert_eq!(load(&engine, &buffer), values);
    }
}

#[test]
fn dropping_it_leaves_nothing_that_would_keep_it_alive() {
    let engine = TestEngine::start();
    let held = || (engine.statistics().persistent_bytes, engine.statistics().cached_bind_groups);
    let buffer = engine.persistent::<u32>(100).unwrap();
    count_up(&engine, &buffer);
    assert_eq!(held(), (400, 1));
    drop(buffer);
    assert_eq!(held(), (0, 0));
}

#[test]
fn dropping_it_harms_no_run_that_still_needs_it() {
    let engine = TestEngine::start();
    until_outlasted(|slow| {
        let (state, mut rec) = (engine.persistent::<u32>(2).unwrap(), Recording::new());
        let port = rec.external::<u32>("state", 2);
        let count = slow.record(&mut rec, port.buffer());
        let out = rec.download(count);
        let downloads = engine.run_recording_with(&rec, &Inputs::new().with(port, &state)).unwrap();
        drop(state);
        let was_pending = !downloads.is_ready();
        assert_eq!(downloads.read(out).unwrap(), slow.expected);
        was_pending
    });
}

#[test]
fn it_takes_budget_from_the_pool_and_gives_it_back() {
    let engine = TestEngine::with(Engine::builder().memory_budget(4 * MIB));
    let mut rec = Recording::new();
    let large = rec.buffer::<u32>(3 * MIB_LEN);
    rec.dispatch(&increment(), Grid::threads(1), large);
    let out = rec.download(large.slice(..2));
    engine.run_recording(&rec).unwrap();
    assert_eq!(engine.statistics().transient_bytes, 3 * MIB);

    let buffer = engine.persistent::<u32>(2 * MIB_LEN).unwrap();
    let refused = ErrorKind::OverBudget {
        needed_bytes: 3 * MIB,
        budget_bytes: 4 * MIB,
        persistent_bytes: 2 * MIB,
    };
    assert_eq!(*engine.run_recording(&rec).unwrap_err().kind(), refused);
    assert_eq!(*engine.persistent::<u32>(3 * MIB_LEN).unwrap_err().kind(), refused);
    let held = engine.statistics();
    assert_eq!((held.transient_bytes, held.persistent_bytes), (0, 2 * MIB));

    drop(buffer);
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [1, 1]);
}

#[test]
fn a_program_narrows_when_one_takes_the_budget_that_it_counted_on() {
    let engine = TestEngine::with(Engine::builder().memory_budget(32 * MIB));
    let (mut rec, next) = (Recording::new(), next());
    let outs = [0, 1, 2, 3, 4, 5].map(|steps| {
        let first = rec.buffer::<u32>(MIB_LEN / 2);
        let last = chain(&mut rec, &next, first, steps + 1);
        rec.download(last.slice(..1))
    });
    let program = engine.compile(&rec).unwrap();
    let held_after_a_run = || {
        let downloads = program.run(&Inputs::new()).unwrap();
        assert_eq!(outs.map(|out| downloads.read(out).unwrap()[0]), [1, 2, 3, 4, 5, 6]);
        engine.statistics().transient_bytes
    };
    assert!(held_after_a_run() > 2 * MIB);

    let _most = engine.persistent::<u32>(30 * MIB_LEN).unwrap();
    assert!(held_after_a_run() <= 2 * MIB);

    let rest = engine.persistent::<u32>(2 * MIB_LEN).unwrap();
    let error = program.run(&Inputs::new()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OverBudget { .. }), "{error}");
    drop(rest);
    assert!(held_after_a_run() <= 2 * MIB);
}

#[test]
fn a_refused_recording_does_not_touch_it() {
    let engine = TestEngine::start();
    let buffer = engine.persistent::<u32>(2).unwrap();
    store(&engine, &buffer, &[1, 2]);
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", 2);
    rec.clear(port.buffer());
    rec.download(port.buffer().slice(..3));
    engine.run_recording_with(&rec, &Inputs::new().with(port, &buffer)).unwrap_err();
    assert_eq!(load(&engine, &buffer), [1, 2]);
}
