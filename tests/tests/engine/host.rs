//! Sharing a device with a host that has its own handlers, and that may destroy things.

use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use gpureel::wgpu::{self, BufferUsages};
use gpureel::{Engine, ErrorKind, Inputs, Recording, Result};
use gpureel_tests::{Checks, TestEngine, open_device};

use crate::slow::{Slow, until_outlasted};
use crate::support::{add_one, assert_works, host_buffer};

fn provoke_rejection(engine: &Engine) {
    let destroyed = host_buffer(engine, 4, BufferUsages::COPY_DST);
    destroyed.destroy();
    let mut rec = Recording::new();
    let port = rec.external::<u32>("port", 1);
    rec.clear(port.buffer());
    let error = engine.run_recording_with(&rec, &Inputs::new().with(port, &destroyed)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Rejected { .. }), "{error}");
}

#[test]
fn the_error_handler_hears_the_host_s_errors_and_not_the_engine_s() {
    let (device, queue) = open_device(Checks::Validated, |_| {});
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    device.on_uncaptured_error(Arc::new(move |error| log.lock().unwrap().push(error.to_string())));
    let engine = Engine::with_device(device, queue);

    provoke_rejection(&engine);
    assert_eq!(*heard.lock().unwrap(), [""; 0]);
    host_buffer(&engine, 4, BufferUsages::empty());
    assert_eq!(heard.lock().unwrap().len(), 1);
    assert_works(&engine);
}

#[test]
fn an_open_error_scope_keeps_the_host_s_error() {
    let engine = TestEngine::start();
    let scope = engine.device().unwrap().push_error_scope(wgpu::ErrorFilter::Validation);
    provoke_rejection(&engine);
    host_buffer(&engine, 4, BufferUsages::empty());
    assert_works(&engine);
    let error = pollster::block_on(scope.pop()).unwrap().to_string();
    assert!(error.contains("create_buffer"), "{error}");
}

#[test]
fn the_lost_callback_stays_the_host_s() {
    let (device, queue) = open_device(Checks::Validated, |_| {});
    let (sender, reasons) = mpsc::channel();
    device.set_device_lost_callback(move |reason, _| sender.send(reason).unwrap());
    let engine = Engine::with_device(device.clone(), queue);
    assert_works(&engine);
    device.destroy();
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(reasons.try_recv(), Ok(wgpu::DeviceLostReason::Destroyed));
}

#[test]
fn the_host_destroys_a_buffer_while_downloads_are_awaited() {
    let engine = TestEngine::start();
    until_outlasted(|slow| {
        let buffer = host_buffer(&engine, 4, BufferUsages::COPY_DST);
        let (downloads, waiting) = (slow.start(&engine), Barrier::new(3));
        thread::scope(|scope| {
            scope.spawn(|| {
                waiting.wait();
                slow.finish(&downloads);
            });
            scope.spawn(|| {
                waiting.wait();
                pollster::block_on(downloads.wait_async()).unwrap();
            });
            waiting.wait();
            thread::sleep(Duration::from_millis(10));
            buffer.destroy();
            !downloads.is_ready()
        })
    });
}

/// Whether the read failed, which it may only by the loss of the device.
#[track_caller]
fn was_lost(slow: &Slow, read: Result<Vec<u32>>) -> bool {
    match &read {
        Ok(values) => assert_eq!(*values, slow.expected),
        Err(error) => assert_eq!(*error.kind(), ErrorKind::DeviceLost),
    }
    read.is_err()
}

#[test]
fn destroying_the_device_ends_a_pending_download_and_every_later_call() {
    until_outlasted(|slow| {
        let engine = TestEngine::start();
        let program = engine.compile(&slow.recording).unwrap();
        let downloads = slow.start(&engine);
        engine.device().unwrap().destroy();
        assert!(downloads.is_ready());
        let later = [
            program.run(&Inputs::new()).err(),
            engine.run_recording(&add_one(&[1]).0).err(),
            engine.run_recording(&Recording::new()).err(),
            engine.compile(&slow.recording).err(),
            engine.persistent::<u32>(1).err(),
        ];
        assert_eq!(later, [(); 5].map(|()| Some(ErrorKind::DeviceLost.into())));
        assert_eq!(engine.statistics().runs_in_flight, 0);
        was_lost(slow, downloads.read(slow.out))
    });
}

#[test]
fn destroying_the_device_tells_those_who_wait_that_it_was_lost() {
    until_outlasted(|slow| {
        let engine = TestEngine::start();
        let downloads = slow.start(&engine);
        thread::scope(|scope| {
            let reads = [
                scope.spawn(|| downloads.read(slow.out)),
                scope.spawn(|| pollster::block_on(downloads.read_async(slow.out))),
            ];
            thread::sleep(Duration::from_millis(10));
            engine.device().unwrap().destroy();
            reads.map(|read| was_lost(slow, read.join().unwrap())) == [true; 2]
        })
    });
}
