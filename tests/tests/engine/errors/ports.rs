//! Ports that are declared or supplied wrongly.

use gpureel::wgpu::BufferUsages;
use gpureel::{External, Grid, Inputs, Recording};
use gpureel_tests::{TestEngine, next};
use insta::assert_snapshot;

use super::{failure, next_line, refusal};
use crate::support::host_buffer;

/// Reads the first port and writes the second.
fn two_ports() -> (Recording, External<u32>, External<u32>) {
    let mut rec = Recording::new();
    let (from, to) = (rec.external::<u32>("from", 4), rec.external::<u32>("to", 4));
    rec.dispatch(&next(), Grid::threads(4), (from.buffer(), to.buffer()));
    (rec, from, to)
}

#[test]
fn two_ports_with_one_name() {
    let mut rec = Recording::new();
    rec.input::<u32>("x", 4);
    let line = next_line();
    rec.param::<f32>("x");
    let message = message!(DuplicatePort, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"two ports are named `x`");
}

#[test]
fn a_port_left_out() {
    let (engine, (rec, from, _)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();

    let result = engine.run_recording_with(&rec, &Inputs::new().with(from, &sound));
    assert_snapshot!(message!(MissingInput, failure(&engine, result)), @"nothing was supplied for the port `to`");
}

#[test]
fn a_port_of_another_recording() {
    let (engine, (rec, from, _)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();
    let (_, _, foreign) = two_ports();
    let result =
        engine.run_recording_with(&rec, &Inputs::new().with(from, &sound).with(foreign, &sound));
    assert_snapshot!(message!(ForeignProxy, failure(&engine, result)), @"this port is from another recording; each has its own, unless they are joined");
}

#[test]
fn a_persistent_buffer_of_the_wrong_length() {
    let (engine, (rec, from, to)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();
    let faulty = engine.persistent::<u32>(5).unwrap();
    let result =
        engine.run_recording_with(&rec, &Inputs::new().with(from, &sound).with(to, &faulty));
    assert_snapshot!(message!(LengthMismatch, failure(&engine, result)), @"the persistent buffer has 5 elements, but `to` needs 4");
}

#[test]
fn an_import_that_is_too_small() {
    let (engine, (rec, from, to)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();
    let faulty = host_buffer(&engine, 12, BufferUsages::STORAGE);
    let result =
        engine.run_recording_with(&rec, &Inputs::new().with(from, &sound).with(to, &faulty));
    assert_snapshot!(message!(ImportTooSmall, failure(&engine, result)), @"the buffer supplied for `to` has 12 bytes, but 16 are needed");
}

#[test]
fn an_import_that_cannot_be_bound() {
    let (engine, (rec, from, to)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();
    let faulty = host_buffer(&engine, 16, BufferUsages::COPY_DST);
    let result =
        engine.run_recording_with(&rec, &Inputs::new().with(from, &sound).with(to, &faulty));
    assert_snapshot!(message!(MissingUsage, failure(&engine, result)), @"what was supplied for `to` lacks the usage STORAGE");
}

#[test]
fn a_persistent_buffer_of_another_engine() {
    let (engine, (rec, from, to)) = (TestEngine::start(), two_ports());
    let sound = engine.persistent::<u32>(4).unwrap();
    let faulty = TestEngine::start().persistent::<u32>(4).unwrap();
    let result =
        engine.run_recording_with(&rec, &Inputs::new().with(from, &sound).with(to, &faulty));
    assert_snapshot!(message!(ForeignPersistent, failure(&engine, result)), @"the persistent buffer or image supplied for `to` belongs to another engine");
}

#[test]
fn one_buffer_for_two_ports_of_which_one_is_written() {
    let (engine, (rec, from, to)) = (TestEngine::start(), two_ports());
    let persistent = engine.persistent::<u32>(4).unwrap();
    let import = host_buffer(&engine, 16, BufferUsages::STORAGE);
    let same_import = import.clone();
    let [first, second] = [
        Inputs::new().with(from, &persistent).with(to, &persistent),
        Inputs::new().with(from, &import).with(to, &same_import),
    ]
    .map(|inputs| {
        message!(AliasedPorts, failure(&engine, engine.run_recording_with(&rec, &inputs)))
    });
    assert_eq!(first, second);
    assert_snapshot!(first, @"one buffer or image is supplied for both `to`, which is written, and `from`");
}

#[test]
fn an_input_of_the_wrong_length() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let x = rec.input::<u32>("x", 4);
    let result = engine.run_recording_with(&rec, &Inputs::new().with(x, &[1, 2, 3]));
    assert_snapshot!(message!(LengthMismatch, failure(&engine, result)), @"the data supplied has 3 elements, but `x` needs 4");
}
