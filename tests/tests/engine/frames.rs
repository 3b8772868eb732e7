//! Runs that the host submits among its own command buffers, or never does.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use gpureel::wgpu::{self, BufferUsages, CommandBuffer};
use gpureel::{Download, Downloads, Engine, Error, ErrorKind, Grid, Inputs, Recording};
use gpureel_tests::{Checks, TestEngine, increment, next, open_device};
use insta::assert_snapshot;

use crate::slow::until_outlasted;
use crate::support::{
    MIB, MIB_LEN, add_one, assert_works, block_on_counting, chain, host_buffer, poll_once,
    unvalidated,
};

/// The results of a frame that adds one to a value.
struct Sum(Downloads, Download<u32>);

impl Sum {
    fn read(&self) -> gpureel::Result<u32> {
        self.0.read(self.1).map(|values| values[0])
    }
}

fn frame(engine: &Engine, value: u32) -> (CommandBuffer, Sum) {
    let (rec, out) = add_one(&[value]);
    let (commands, downloads) = engine.encode(&rec, &Inputs::new()).unwrap();
    (commands, Sum(downloads, out))
}

fn submit<const N: usize>(engine: &Engine, commands: [CommandBuffer; N]) {
    engine.queue().unwrap().submit(commands);
}

fn host_commands(engine: &Engine, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> CommandBuffer {
    let mut encoder = engine.device().unwrap().create_command_encoder(&Default::default());
    record(&mut encoder);
    encoder.finish()
}

fn error<T>(kind: ErrorKind) -> Result<T, Error> {
    Err(kind.into())
}

#[test]
fn frames_share_buffers_in_any_order_and_around_other_runs() {
    let engine = TestEngine::start();
    let [(a, one), (b, two), (c, three), (d, four)] = [0, 1, 2, 3].map(|x| frame(&engine, x));
    let transient_bytes = engine.statistics().transient_bytes;
    assert_works(&engine);
    submit(&engine, [d, b]);
    assert_works(&engine);
    submit(&engine, [c]);
    submit(&engine, [a]);
    assert_eq!([one, two, three, four].map(|sum| sum.read().unwrap()), [1, 2, 3, 4]);
    assert_eq!(engine.statistics().transient_bytes, transient_bytes);
}

#[test]
fn uploads_take_effect_at_the_frame_s_place_among_the_host_s_commands() {
    let engine = TestEngine::start();
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let shared = host_buffer(&engine, 8, usage);
    let mut rec = Recording::new();
    let (port, value) = (rec.external::<u32>("shared", 2), rec.input::<u32>("value", 1));
    let found = rec.download(port.buffer());
    rec.copy(value.buffer(), port.buffer().slice(..1));
    rec.write(port.buffer().slice(1..), &[9]);
    let program = engine.compile(&rec).unwrap();
    let encode = |x: u32| program.encode(&Inputs::new().with(port, &shared).with(value, &[x]));

    let [(a, last), (b, middle), (c, first)] = [1, 2, 3].map(|x| encode(x).unwrap());
    let clear = host_commands(&engine, |encoder| encoder.clear_buffer(&shared, 4, None));
    submit(&engine, [c, clear, b, a]);
    assert_eq!([first, middle, last].map(|run| run.read(found).unwrap()), [[0, 0], [3, 0], [2, 9]]);
}

#[test]
fn before_the_submit_no_read_hangs_and_none_harms_the_run() {
    let engine = TestEngine::start();
    let (commands, sum) = frame(&engine, 1);
    assert_snapshot!(sum.read().unwrap_err(), @"the run's command buffer has not been submitted, so a wait for it might never end");
    assert_eq!(sum.0.wait(), error(ErrorKind::NotSubmitted));
    assert_eq!(sum.0.wait_timeout(Duration::MAX), error(ErrorKind::NotSubmitted));
    let timeout = Duration::from_millis(5);
    assert_eq!(sum.0.wait_timeout(timeout), error(ErrorKind::Timeout { timeout }));
    assert_eq!(sum.0.try_read(sum.1), Ok(None));
    submit(&engine, [commands]);
    assert_eq!(sum.read(), Ok(2));
}

#[test]
fn a_blocking_read_waits_for_a_frame_that_is_submitted_and_unfinished() {
    let engine = TestEngine::start();
    until_outlasted(|slow| {
        let (commands, downloads) = engine.encode(&slow.recording, &Inputs::new()).unwrap();
        submit(&engine, [commands]);
        let outlasted = engine.statistics().runs_in_flight == 1;
        slow.finish(&downloads);
        outlasted
    });
}

#[test]
fn a_future_or_a_deadline_waits_for_another_thread_to_submit_or_drop() {
    let engine = TestEngine::start();
    for expected in [Ok(vec![2]), error(ErrorKind::Discarded)] {
        let (commands, Sum(downloads, out)) = frame(&engine, 1);
        let mut future = pin!(downloads.read_async(out));
        assert!(poll_once(future.as_mut()).is_pending());
        thread::scope(|scope| {
            let awaited = scope.spawn(|| block_on_counting(future).0);
            let timed = scope.spawn(|| downloads.read_timeout(out, Duration::from_secs(600)));
            thread::sleep(Duration::from_millis(20));
            if expected.is_ok() {
                submit(&engine, [commands])
            } else {
                drop(commands)
            }
            assert_eq!(awaited.join().unwrap(), expected);
            assert_eq!(timed.join().unwrap(), expected);
        });
    }
}

#[test]
fn a_dropped_frame_changes_nothing_and_shows_no_old_bytes() {
    let engine = TestEngine::start();
    let state = engine.persistent::<u32>(1).unwrap();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("state", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    let (out, inputs) = (rec.download(port.buffer()), Inputs::new().with(port, &state));
    assert_eq!(engine.run_recording_with(&rec, &inputs).unwrap().read(out).unwrap(), [1]);

    let (_, dropped) = engine.encode(&rec, &inputs).unwrap();
    assert!(dropped.is_ready());
    assert_snapshot!(dropped.read(out).unwrap_err(), @"the run's command buffer was dropped without being submitted");
    assert_eq!(engine.run_recording_with(&rec, &inputs).unwrap().read(out).unwrap(), [2]);
}

#[test]
fn a_submit_that_the_host_spoils_fails_the_frames_and_tells_only_the_host_s_error() {
    let (device, queue) = open_device(Checks::Validated, |_| {});
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    device.on_uncaptured_error(Arc::new(move |error| log.lock().unwrap().push(error.to_string())));
    let engine = TestEngine::on((device, queue), Engine::builder());
    // Leaves bytes in the staging memory that a counter from 1 would take for its own.
    let (rec, out) = add_one(&[[1, u32::MAX]; 64].concat());
    engine.run_recording(&rec).unwrap().read(out).unwrap();

    let (commands, sum) = frame(&engine, 1);
    let (empty, no_downloads) = engine.encode(&Recording::new(), &Inputs::new()).unwrap();
    let destroyed = host_buffer(&engine, 4, BufferUsages::COPY_DST);
    let bad = host_commands(&engine, |encoder| encoder.clear_buffer(&destroyed, 0, None));
    destroyed.destroy();
    submit(&engine, [commands, empty, bad]);

    assert_snapshot!(sum.read().unwrap_err(), @"the device rejected the work: the submit that held the run failed");
    assert_eq!(no_downloads.wait().unwrap_err(), sum.read().unwrap_err());
    assert_works(&engine);
    let heard = heard.lock().unwrap();
    assert!(matches!(&heard[..], [only] if only.contains("'host' label")), "{heard:?}");
}

#[test]
fn a_frame_that_the_device_refuses_never_reaches_the_host() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    let destroyed = host_buffer(&engine, 4, BufferUsages::STORAGE);
    destroyed.destroy();
    let error = engine.encode(&rec, &Inputs::new().with(port, &destroyed)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Rejected { .. }), "{error}");
    assert_works(&engine);
}

#[test]
fn unsubmitted_frames_hold_up_no_run_and_survive_eviction() {
    let engine = TestEngine::with(Engine::builder().max_runs_in_flight(1).memory_budget(MIB));
    let (held, sum) = frame(&engine, 1);
    let (leaked, never) = frame(&engine, 2);
    std::mem::forget(leaked);

    let mut rec = Recording::new();
    let all = rec.upload(vec![7u32; MIB_LEN]);
    let out = rec.download(all.slice(..1));
    for _ in 0..3 {
        assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [7]);
    }
    assert_eq!(engine.statistics().transient_bytes, MIB);
    engine.trim();
    submit(&engine, [held]);
    assert_eq!([sum.read(), never.read()], [Ok(2), error(ErrorKind::NotSubmitted)]);
}

#[test]
fn encoding_waits_for_no_run() {
    let engine = TestEngine::with(Engine::builder().max_runs_in_flight(1));
    assert_works(&engine);
    until_outlasted(|slow| {
        let running = slow.start(&engine);
        let _frames = [0, 1].map(|x| frame(&engine, x));
        let outlasted = !running.is_ready();
        slow.finish(&running);
        outlasted
    });
}

#[test]
fn ten_thousand_dropped_frames_create_nothing_and_hold_no_more() {
    let (engine, (rec, out)) = (unvalidated(), add_one(&[1; 100]));
    let program = engine.compile(&rec).unwrap();
    drop(program.encode(&Inputs::new()).unwrap());
    let warm = engine.statistics();
    for _ in 0..10_000 {
        drop(program.encode(&Inputs::new()).unwrap());
    }
    for _ in 0..100 {
        let (commands, downloads) = program.encode(&Inputs::new()).unwrap();
        submit(&engine, [commands]);
        assert_eq!(downloads.read(out).unwrap(), [2; 100]);
    }
    let held = |now: gpureel::Statistics| {
        [now.buffers_created, now.bind_groups_created, now.staging_bytes, now.transient_bytes]
    };
    assert_eq!(held(engine.statistics()), held(warm));
    drop(program);

    engine.trim();
    assert_eq!(engine.statistics().staging_bytes, 0);
}

#[test]
fn a_frame_counts_as_a_run_once_it_is_submitted() {
    let engine = TestEngine::start();
    let counts = || {
        let now = engine.statistics();
        [now.runs, now.submits, now.passes, now.runs_in_flight]
    };
    let [(kept, sum), (dropped, _)] = [0, 1].map(|x| frame(&engine, x));
    drop(dropped);
    assert_eq!(counts(), [0, 0, 2, 0]);
    submit(&engine, [kept]);
    assert_eq!(sum.read(), Ok(1));
    assert_eq!(counts(), [1, 0, 2, 0]);
}

#[test]
fn frames_outlive_their_engine() {
    let engine = TestEngine::start();
    let queue = engine.queue().unwrap().clone();
    let [(kept, sum), (dropped, never), (unread, _)] = [0, 1, 2].map(|x| frame(&engine, x));
    drop(engine);
    drop(dropped);
    queue.submit([unread, kept]);
    assert_eq!(pollster::block_on(sum.0.read_async(sum.1)).unwrap(), [1]);
    assert_eq!(never.read(), error(ErrorKind::Discarded));
    gpureel_tests::assert_no_validation_errors();
}

#[test]
fn losing_the_device_fails_frames_whatever_becomes_of_them() {
    let engine = TestEngine::start();
    let [(late, a), (_held, b), (dropped, c)] = [0, 1, 2].map(|x| frame(&engine, x));
    engine.device().unwrap().destroy();
    submit(&engine, [late]);
    assert_eq!(a.read(), error(ErrorKind::DeviceLost));
    assert_eq!(pollster::block_on(b.0.wait_async()), error(ErrorKind::DeviceLost));
    drop(dropped);
    assert_eq!(c.read(), error(ErrorKind::Discarded));
    let refused = engine.encode(&Recording::new(), &Inputs::new());
    assert_eq!(refused.map(drop), error(ErrorKind::DeviceLost));
}

/// Unoptimised, it takes a pass for each step.
fn counting(start: u32, steps: usize) -> (Recording, Download<u32>) {
    let (mut rec, step) = (Recording::new(), increment());
    let (count, other) = (rec.upload(&[start]), rec.buffer::<u32>(1));
    for _ in 0..steps {
        rec.dispatch(&step, Grid::threads(1), count);
        rec.clear(other);
    }
    let last = chain(&mut rec, &next(), count, 1);
    let out = rec.download(last);
    (rec, out)
}

fn as_written() -> TestEngine {
    TestEngine::on(open_device(Checks::Unvalidated, |_| {}), Engine::builder().optimize(false))
}

#[test]
fn a_recording_that_would_be_split_cannot_be_a_frame() {
    let engine = as_written();
    let refused = engine.encode(&counting(0, 1024).0, &Inputs::new()).unwrap_err();
    assert_snapshot!(refused, @"the recording is over the device's limit `passes in one command buffer`: it needs 1025, and the limit is 1024");
    let (rec, out) = counting(0, 1023);
    let (commands, downloads) = engine.encode(&rec, &Inputs::new()).unwrap();
    submit(&engine, [commands]);
    assert_eq!(downloads.read(out).unwrap(), [1024]);
}

#[test]
fn a_frame_between_the_parts_of_a_split_run_spoils_neither() {
    let (engine, (short, short_out)) = (as_written(), counting(500_000, 1));
    thread::scope(|scope| {
        let long = scope.spawn(|| {
            let (rec, out) = counting(0, 4000);
            engine.run_recording(&rec).unwrap().read(out).unwrap()
        });
        let mut next_frame = engine.encode(&short, &Inputs::new()).unwrap();
        while !long.is_finished() {
            let encoded = engine.encode(&short, &Inputs::new()).unwrap();
            let (commands, downloads) = std::mem::replace(&mut next_frame, encoded);
            submit(&engine, [commands]);
            assert_eq!(downloads.read(short_out).unwrap(), [500_002]);
        }
        assert_eq!(long.join().unwrap(), [4001]);
    });
}
