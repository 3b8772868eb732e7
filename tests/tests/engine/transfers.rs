//! Uploads and downloads: what is copied on the way, and sizes at which they change course.

use std::sync::Arc;

use gpureel::{Inputs, Recording};
use gpureel_tests::TestEngine;

use crate::support::{MIB, run, with_limits};

/// Bytes with no period that a misplaced chunk could hide in.
fn noise(len: u64, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len as usize];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[test]
fn shared_data_is_kept_and_not_copied() {
    let (slice, vec) = (Arc::<[u32]>::from([1, 2]), Arc::new(vec![3u32, 4]));
    let mut rec = Recording::new();
    let buffer = rec.buffer::<u32>(4);
    rec.write(buffer.slice(..2), slice.clone());
    rec.write(buffer.slice(2..), vec.clone());
    let owners = || (Arc::strong_count(&slice), Arc::strong_count(&vec));
    assert_eq!(owners(), (2, 2));

    let engine = TestEngine::start();
    assert_eq!(run(&engine, rec, buffer), [1, 2, 3, 4]);
    assert_eq!(owners(), (1, 1), "the engine's caches must not keep the data");
}

#[test]
fn owned_data_is_not_copied() {
    let (vec, boxed) = (vec![1u32; 1 << 20], Box::<[u32]>::from(vec![2; 1 << 20]));
    let mut rec = Recording::new();
    let (buffers, allocated_bytes) =
        crate::allocations::count(|| [rec.upload(vec), rec.upload(boxed)]);
    assert!(allocated_bytes < 1 << 20, "{allocated_bytes} bytes were allocated");
    rec.copy(buffers[0].slice(..1), buffers[1].slice(..1));
    assert_eq!(run(&TestEngine::start(), rec, buffers[1].slice(..2)), [1, 2]);
}

#[test]
fn large_transfers_of_odd_sizes_arrive_whole() {
    // Around the sizes at which a copy is shared among threads, and staging is no longer shared.
    let sizes = [MIB + 1, 4 * MIB - 1, 3, 8 * MIB + 2, 65 * MIB + 3, 5];
    let data = sizes.map(|size| Arc::new(noise(size, size)));
    let mut rec = Recording::new();
    let outs = data.clone().map(|bytes| {
        let buffer = rec.upload(bytes);
        (rec.download(buffer), rec.download(buffer.slice(1..)))
    });
    let downloads = TestEngine::start().run_recording(&rec).unwrap();
    for (bytes, (whole, tail)) in data.iter().zip(outs) {
        // Not `assert_eq`, which would print them.
        assert!(downloads.read(whole).unwrap() == **bytes);
        assert!(*downloads.view(tail).unwrap() == bytes[1..]);
        let mut into = vec![0; bytes.len() - 1];
        downloads.read_into(tail, &mut into).unwrap();
        assert!(into == bytes[1..]);
    }
}

#[test]
fn reused_staging_shows_nothing_of_an_earlier_run() {
    let engine = TestEngine::start();
    for len in [16_000, 13, 15_999, 1, 16_001] {
        let mut rec = Recording::new();
        let x = rec.input::<u8>("x", len);
        let out = rec.download(x.buffer());
        let bytes = noise(len, len);
        let downloads = engine.run_recording_with(&rec, &Inputs::new().with(x, &bytes)).unwrap();
        assert_eq!(downloads.read(out).unwrap(), bytes);
    }
}

#[test]
fn transfers_that_together_pass_the_largest_buffer_arrive() {
    let limit = MIB + 4;
    let engine = with_limits(|limits| limits.max_buffer_size = limit);
    let data = [limit, limit - 1, 7, limit].map(|size| noise(size, size));
    let mut rec = Recording::new();
    let outs = data.each_ref().map(|bytes| {
        let buffer = rec.upload(bytes);
        rec.download(buffer)
    });
    let downloads = engine.run_recording(&rec).unwrap();
    assert!(outs.map(|out| downloads.read(out).unwrap()) == data);
}

#[test]
fn a_burst_of_large_downloads_reuses_the_staging_of_the_last() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let zeros = rec.buffer::<u8>(24 * MIB);
    rec.download(zeros);
    let created_after_burst = || {
        let burst = [(); 8].map(|()| {
            let downloads = engine.run_recording(&rec).unwrap();
            downloads.wait().unwrap();
            downloads
        });
        drop(burst);
        engine.statistics().buffers_created
    };
    assert_eq!(created_after_burst(), created_after_burst());
}
