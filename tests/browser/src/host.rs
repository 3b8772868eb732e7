//! Sharing a device with a host that submits for itself and has its own handlers.

use std::sync::mpsc;

use gpureel::wgpu::{BufferUsages, DeviceLostReason};
use gpureel::{ErrorKind, Inputs};

use crate::refusals::assert_rejected;
use crate::support::{Host, add_one, assert_works};

pub async fn frames_are_submitted_in_any_order_or_dropped() {
    let host = Host::start().await;
    let mut buffers_created = Vec::new();
    for _ in 0..3 {
        let [(a, one), (b, two), (c, never)] = [0, 1, 2].map(|value| {
            let (rec, out) = add_one(&[value]);
            let (commands, downloads) = host.engine.encode(&rec, &Inputs::new()).unwrap();
            (commands, async move { downloads.read_async(out).await })
        });
        assert_works(&host.engine).await;
        drop(c);
        let own = host.device.create_command_encoder(&Default::default()).finish();
        host.queue.submit([b, own, a]);
        assert_eq!([one.await, two.await], [Ok(vec![1]), Ok(vec![2])]);
        assert_eq!(never.await, Err(ErrorKind::Discarded.into()));
        buffers_created.push(host.engine.statistics().buffers_created);
    }
    assert_eq!(buffers_created, [buffers_created[0]; 3]);
    assert_eq!(host.errors_heard().await, [""; 0]);
}

pub async fn a_submit_that_the_host_spoils_fails_the_frame() {
    let host = Host::start().await;
    assert_works(&host.engine).await;
    let (rec, out) = add_one(&[1]);
    let (commands, downloads) = host.engine.encode(&rec, &Inputs::new()).unwrap();
    let destroyed = host.buffer(BufferUsages::COPY_DST);
    let mut bad = host.device.create_command_encoder(&Default::default());
    bad.clear_buffer(&destroyed, 0, None);
    destroyed.destroy();
    host.queue.submit([commands, bad.finish()]);
    assert_rejected(downloads.read_async(out).await, "the submit that held the run failed");
    let heard = host.errors_heard().await;
    assert!(matches!(&heard[..], [only] if only.contains("the host's")), "{heard:?}");
}

pub async fn a_lost_device_is_told_to_the_host_and_the_runs() {
    let (sender, reasons) = mpsc::channel();
    let host = Host::start_with(|device| {
        device.set_device_lost_callback(move |reason, _| sender.send(reason).unwrap());
    })
    .await;
    let (rec, out) = add_one(&[1]);
    let downloads = host.engine.run_recording(&rec).unwrap();
    host.device.destroy();
    assert_eq!(downloads.read_async(out).await, Err(ErrorKind::DeviceLost.into()));
    assert_eq!(host.engine.run_recording(&rec).err(), Some(ErrorKind::DeviceLost.into()));
    assert_eq!(reasons.try_recv(), Ok(DeviceLostReason::Destroyed));
}
