//! What the device lacks, refuses or fails at.

use std::time::Duration;

use gpureel::wgpu::BufferUsages;
use gpureel::{Engine, Inputs, Recording};
use gpureel_tests::TestEngine;
use insta::assert_snapshot;

use super::{failure, next_line, refusal, unplaced};
use crate::slow::until_outlasted;
use crate::support::{MIB, MIB_LEN, add_one, assert_works, host_buffer, plain, unvalidated};

#[test]
fn a_selector_that_matches_no_device() {
    let message = message!(NoDevice, unplaced(Engine::builder().device("abacus").build()));
    let (start, list) = message.split_once(" 0 ").unwrap();
    assert_snapshot!(start, @"no device matches `abacus`; the devices are");
    assert!(gpureel::devices().iter().all(|device| list.contains(device.name())), "{list}");
}

#[test]
fn a_buffer_over_the_device_s_limit() {
    let (engine, mut rec) = (plain(), Recording::new());
    let x = rec.label("x").buffer::<u32>(256 * MIB_LEN + 1);
    let line = next_line();
    rec.label("fetch").download(x);
    assert_snapshot!(message!(LimitExceeded, refusal(&engine, &rec, line)), @"command 0 (`fetch`): `x` is over the device's limit `max_buffer_size`: it needs 268435460, and the limit is 268435456");
    let result = engine.persistent::<u32>(256 * MIB_LEN + 1);
    assert_snapshot!(message!(LimitExceeded, failure(&engine, result)), @"a persistent buffer is over the device's limit `max_buffer_size`: it needs 268435460, and the limit is 268435456");
    message!(LimitExceeded, failure(&engine, engine.persistent::<u64>(usize::MAX)));
}

#[test]
fn a_buffer_over_the_budget() {
    let (engine, mut rec) =
        (TestEngine::with(Engine::builder().memory_budget(MIB)), Recording::new());
    let _kept = engine.persistent::<u32>(100).unwrap();
    let x = rec.buffer::<u32>(MIB_LEN);
    rec.download(x);
    let checked = failure(&engine, engine.run_recording(&rec));
    assert!(checked.error.is_device_error());
    assert_snapshot!(message!(OverBudget, checked), @"1048576 bytes of device memory are needed, but the memory budget is 1048576 bytes, of which persistent buffers and images hold 400");
}

#[test]
#[ignore = "takes all of the device's memory: run it alone, and with no GPU under `ulimit -v`"]
fn out_of_memory() {
    let engine = unvalidated();
    assert_works(&engine);
    // Nothing writes to these, so a CPU device spends only address space on them.
    let len = 1024 * MIB_LEN;
    let mut hoard = Vec::new();
    let refused =
        (0..1024).find_map(|_| engine.persistent::<u32>(len).map(|b| hoard.push(b)).err());
    let message = message!(OutOfMemory, unplaced(refused.map_or(Ok(()), Err)));
    assert_snapshot!(message, @"out of memory: no room for 1073741824 bytes: In Device::create_buffer, label = 'gpureel persistent': Not enough memory left.");
    assert_eq!(engine.statistics().persistent_bytes, hoard.len() as u64 * 1024 * MIB);

    let mut rec = Recording::new();
    let large = rec.buffer::<u32>(len);
    let out = rec.download(large.slice(..1));
    message!(OutOfMemory, unplaced(engine.run_recording(&rec)));
    hoard.clear();
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [0]);
    assert_works(&engine);
}

#[test]
fn work_that_the_device_rejects() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let port = rec.external::<u32>("port", 1);
    rec.download(port.buffer());
    let buffer = host_buffer(&engine, 4, BufferUsages::COPY_SRC);
    buffer.destroy();
    let result = engine.run_recording_with(&rec, &Inputs::new().with(port, &buffer));
    assert_snapshot!(message!(Rejected, failure(&engine, result)), @"the device rejected the work: In Queue::submit: Buffer with 'host' label has been destroyed");
}

#[test]
fn a_lost_device() {
    let engine = TestEngine::start();
    let (rec, out) = add_one(&[1]);
    let finished = engine.run_recording(&rec).unwrap();
    finished.wait().unwrap();
    engine.device().unwrap().destroy();
    assert_snapshot!(message!(DeviceLost, unplaced(engine.run_recording(&rec))), @"the device was lost");
    message!(DeviceLost, unplaced(finished.read(out)));
}

#[test]
fn a_missed_deadline() {
    let (engine, mut message) = (TestEngine::start(), None);
    until_outlasted(|slow| {
        let result = slow.start(&engine).wait_timeout(Duration::from_millis(2));
        message = result.is_err().then(|| message!(Timeout, failure(&engine, result)));
        message.is_some()
    });
    assert_snapshot!(message.unwrap(), @"the run did not finish within 2ms");
}
