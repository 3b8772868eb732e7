//! Recordings of more passes than a driver takes in one submit.

use gpureel::wgpu::BufferUsages;
use gpureel::{Download, Engine, ErrorKind, Grid, Inputs, Recording};
use gpureel_tests::{Checks, TestEngine, open_device, shader};

use crate::support::{host_buffer, unvalidated};

fn as_written() -> TestEngine {
    TestEngine::on(open_device(Checks::Unvalidated, |_| {}), Engine::builder().optimize(false))
}

/// Counts the dispatches that found their flag cleared, from `start`.
fn count_between_clears(
    start: u32,
    dispatches: u32,
    flag_buffer_len: usize,
) -> (Recording, Download<u32>) {
    let count = shader(
        "count",
        "@group(0) @binding(0) var<storage, read_write> flag: u32;
         @group(0) @binding(1) var<storage, read_write> total: u32;
         @compute @workgroup_size(1) fn main() { total += 1u - flag; flag = 1u; }",
    );
    let mut rec = Recording::new();
    let (flag, total) = (rec.buffer::<u32>(flag_buffer_len).slice(..1), rec.upload(&[start]));
    for _ in 0..dispatches {
        rec.dispatch(&count, Grid::groups(1), (flag, total));
        rec.clear(flag);
    }
    let out = rec.download(total);
    (rec, out)
}

#[test]
fn ten_thousand_dispatches_between_clears_of_a_range_are_one_pass() {
    // The default limits space the clears' inline values furthest apart.
    let device = open_device(Checks::Unvalidated, |wanted| *wanted = Default::default());
    let engine = TestEngine::on(device, Engine::builder());
    let (rec, out) = count_between_clears(0, 10_000, 2);
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [10_000]);
    let done = engine.statistics();
    assert_eq!((done.passes, done.submits), (1, 1));
}

#[test]
fn ten_thousand_dispatches_between_clears_of_a_whole_buffer_are_one_pass() {
    let (engine, (rec, out)) = (unvalidated(), count_between_clears(0, 10_000, 1));
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [10_000]);
    let done = engine.statistics();
    assert_eq!((done.passes, done.submits), (1, 1));
}

#[test]
fn ten_thousand_passes_are_split_into_submits_that_metal_would_take() {
    let (engine, (rec, out)) = (as_written(), count_between_clears(0, 10_000, 1));
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [10_000]);
    let done = engine.statistics();
    assert_eq!((done.runs, done.passes), (1, 10_000));
    // wgpu makes three command buffers for a pass and its clear, and Metal holds 4,096.
    assert!(done.submits > 3 * done.passes / 4096, "{} submits", done.submits);
}

#[test]
fn no_other_run_comes_between_the_parts_of_a_split_one() {
    let engine = as_written();
    std::thread::scope(|scope| {
        let long = scope.spawn(|| {
            let (rec, out) = count_between_clears(0, 3000, 1);
            engine.run_recording(&rec).unwrap().read(out).unwrap()
        });
        // This takes the same pooled buffers.
        let (rec, out) = count_between_clears(500_000, 1, 1);
        while !long.is_finished() {
            assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [500_001]);
        }
        assert_eq!(long.join().unwrap(), [3000]);
    });
}

#[test]
fn a_split_run_that_is_rejected_in_its_last_part_leaves_the_engine_working() {
    let engine = as_written();
    let (mut rec, out) = count_between_clears(0, 1100, 1);
    let port = rec.external::<u32>("port", 1);
    rec.clear(port.buffer());
    let [destroyed, sound] = [(); 2].map(|()| host_buffer(&engine, 4, BufferUsages::COPY_DST));
    destroyed.destroy();
    let attempt = |buffer| engine.run_recording_with(&rec, &Inputs::new().with(port, buffer));
    let error = attempt(&destroyed).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Rejected { .. }), "{error}");
    assert_eq!(attempt(&sound).unwrap().read(out).unwrap(), [1100]);
}
