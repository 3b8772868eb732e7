//! The caller's own wgpu buffers, supplied to ports.

use gpureel::wgpu::{self, BufferUsages};
use gpureel::{Engine, ErrorKind, Grid, Inputs, Recording, Result};
use gpureel_tests::{TestEngine, increment};

use crate::persistent::load;
use crate::support::{assert_works, host_buffer, run};

const COPIES: BufferUsages = BufferUsages::COPY_SRC.union(BufferUsages::COPY_DST);
const EVERYTHING: BufferUsages = COPIES.union(BufferUsages::STORAGE);

fn filled(engine: &Engine, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    let buffer = host_buffer(engine, bytes.len() as u64, usage);
    engine.queue().unwrap().write_buffer(&buffer, 0, bytes);
    buffer
}

/// Reads a buffer as the host would, without the engine.
fn contents(engine: &Engine, buffer: &wgpu::Buffer) -> Vec<u8> {
    let device = engine.device().unwrap();
    let copy = host_buffer(engine, buffer.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
    encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
    engine.queue().unwrap().submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    copy.get_mapped_range(..).unwrap().to_vec()
}

/// Adds one to the first two `u32`s of `buffer`, and gives them.
fn count_up(engine: &Engine, buffer: &wgpu::Buffer) -> Result<Vec<u32>> {
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", 2);
    rec.dispatch(&increment(), Grid::threads(64), port.buffer());
    let out = rec.download(port.buffer());
    engine.run_recording_with(&rec, &Inputs::new().with(port, buffer))?.read(out)
}

#[track_caller]
fn assert_rejected<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    let is_for_cause =
        matches!(error.kind(), ErrorKind::Rejected { message } if message.contains(cause));
    assert!(is_for_cause, "{error}");
}

#[test]
fn a_run_sees_the_host_s_writes_and_only_as_much_as_its_port() {
    let engine = TestEngine::start();
    let buffer = filled(&engine, bytemuck::cast_slice(&[1u32, 2, 3]), EVERYTHING);
    assert_eq!(count_up(&engine, &buffer).unwrap(), [2, 3]);
    assert_eq!(contents(&engine, &buffer), bytemuck::cast_slice::<u32, u8>(&[2, 3, 3]));
}

#[test]
fn an_odd_port_leaves_the_rest_of_its_last_word_alone() {
    let engine = TestEngine::start();
    let buffer = filled(&engine, &[9; 8], EVERYTHING);
    let mut rec = Recording::new();
    let port = rec.external::<u8>("port", 5);
    rec.write(port.buffer(), &[1, 2, 3, 4, 5]);
    rec.dispatch(&increment(), Grid::threads(2), port.buffer());
    engine.run_recording_with(&rec, &Inputs::new().with(port, &buffer)).unwrap();
    assert_eq!(contents(&engine, &buffer), [2, 2, 3, 4, 6, 9, 9, 9]);
}

#[test]
fn a_buffer_that_allows_only_copies_takes_writes_of_whole_words_and_any_download() {
    let engine = TestEngine::start();
    let buffer = filled(&engine, &[9; 16], COPIES);
    let mut rec = Recording::new();
    let port = rec.external::<u8>("port", 16);
    let (bytes, work) = (port.buffer(), rec.scratch::<u8>(4));
    rec.write(bytes.slice(..4), &[1, 2, 3, 4]);
    rec.copy(bytes.slice(..8), bytes.slice(4..12));
    rec.copy(bytes.slice(..4), work);
    rec.dispatch(&increment(), Grid::threads(1), work);
    rec.copy(work, bytes.slice(12..));
    rec.clear(bytes.slice(..4));
    let out = rec.download(bytes.slice(3..6));
    let inputs = Inputs::new().with(port, &buffer);
    assert_eq!(engine.run_recording_with(&rec, &inputs).unwrap().read(out).unwrap(), [0, 1, 2]);
    assert_eq!(contents(&engine, &buffer), [0, 0, 0, 0, 1, 2, 3, 4, 9, 9, 9, 9, 2, 2, 3, 4]);

    // Part of a word is written by a shader.
    rec.clear(bytes.slice(1..3));
    let error = engine.run_recording_with(&rec, &inputs).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::MissingUsage { .. }), "{error}");
}

#[test]
fn a_buffer_that_allows_only_storage_can_be_dispatched_over() {
    let engine = TestEngine::start();
    let buffer = host_buffer(&engine, 8, BufferUsages::STORAGE);
    let mut rec = Recording::new();
    let (port, seen) = (rec.external::<u32>("port", 2), rec.scratch::<u32>(2));
    rec.dispatch(&increment(), Grid::threads(2), port.buffer());
    rec.dispatch(&gpureel_tests::next(), Grid::threads(2), (port.buffer(), seen));
    let out = rec.download(seen);
    let downloads = engine.run_recording_with(&rec, &Inputs::new().with(port, &buffer)).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [2, 2]);
}

#[test]
fn a_destroyed_buffer_is_rejected_though_an_earlier_run_used_it() {
    let engine = TestEngine::start();
    let buffer = host_buffer(&engine, 8, EVERYTHING);
    assert_eq!(count_up(&engine, &buffer).unwrap(), [1, 1]);
    buffer.destroy();
    assert_rejected(count_up(&engine, &buffer), "destroyed");
    assert_eq!(count_up(&engine, &host_buffer(&engine, 8, EVERYTHING)).unwrap(), [1, 1]);
}

#[test]
fn a_mapped_buffer_is_rejected_until_it_is_unmapped() {
    let engine = TestEngine::start();
    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size: 8,
        usage: EVERYTHING,
        mapped_at_creation: true,
    };
    let buffer = engine.device().unwrap().create_buffer(&descriptor);
    assert_rejected(count_up(&engine, &buffer), "mapped");
    buffer.unmap();
    assert_eq!(count_up(&engine, &buffer).unwrap(), [1, 1]);
}

#[test]
fn a_buffer_of_another_device_is_rejected() {
    let (engine, other) = (TestEngine::start(), TestEngine::start());
    let buffer = host_buffer(&other, 8, EVERYTHING);
    assert_rejected(count_up(&engine, &buffer), "call `Engine::with_device`");
    assert_works(&engine);
    assert_eq!(count_up(&other, &buffer).unwrap(), [1, 1]);
}

#[test]
fn a_rejected_run_shows_nothing_of_the_run_before_and_changes_nothing() {
    let engine = TestEngine::start();
    let kept = engine.persistent::<u32>(4).unwrap();
    let mut rec = Recording::new();
    let (from, to) = (rec.external::<u32>("from", 4), rec.external::<u32>("to", 4));
    let between = rec.scratch::<u32>(4);
    rec.dispatch(&increment(), Grid::threads(4), to.buffer());
    rec.copy(from.buffer(), between);
    let out = rec.download(between);
    let program = engine.compile(&rec).unwrap();
    let sevens = filled(&engine, bytemuck::cast_slice(&[7u32; 4]), COPIES);
    let attempt = || program.run(&Inputs::new().with(from, &sevens).with(to, &kept))?.read(out);
    assert_eq!(attempt().unwrap(), [7; 4]);

    sevens.destroy();
    assert_rejected(attempt(), "destroyed");
    assert_eq!(load(&engine, &kept), [1; 4]);
    let mut rec = Recording::new();
    let new = rec.buffer::<u32>(4);
    assert_eq!(run(&engine, rec, new), [0; 4]);
}
