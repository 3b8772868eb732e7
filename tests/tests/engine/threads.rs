//! One engine, or one recording, shared by threads.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use gpureel::{Engine, Grid, Inputs, Recording};
use gpureel_tests::{TestEngine, increment, next, shader};

use crate::slow::until_outlasted;
use crate::support::{add_one, chain, run, unvalidated};

fn on_threads(count: u32, work: impl Fn(u32) + Sync) {
    let (work, start) = (&work, &Barrier::new(count as usize));
    thread::scope(|scope| {
        for index in 0..count {
            scope.spawn(move || {
                start.wait();
                work(index);
            });
        }
    });
}

#[test]
fn eight_threads_each_get_their_own_results() {
    let (engine, next) = (TestEngine::start(), next());
    on_threads(8, |thread| {
        for round in 0..100 {
            let (seed, len, steps) = (thread * 1000 + round, 1 + round as usize * 7, thread % 3);
            let mut rec = Recording::new();
            let first = rec.upload(vec![seed; len]);
            let last = chain(&mut rec, &next, first, steps as usize);
            let out = rec.download(last);
            let downloads = engine.run_recording(&rec).unwrap();
            let values = match thread % 2 {
                0 => downloads.read(out),
                _ => pollster::block_on(downloads.read_async(out)),
            };
            assert_eq!(values.unwrap(), vec![seed + steps; len]);
        }
    });
    assert_eq!(engine.statistics().pipelines_created, 1);
}

#[test]
fn threads_share_a_program_while_another_trims() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let x = rec.input::<u32>("x", 100);
    let last = chain(&mut rec, &next(), x.buffer(), 3);
    let out = rec.download(last);
    let program = engine.compile(&rec).unwrap();
    on_threads(4, |thread| {
        for seed in (thread * 1000..).take(50) {
            let downloads = program.run(&Inputs::new().with(x, &[seed; 100])).unwrap();
            if thread == 0 {
                engine.trim();
            }
            assert_eq!(downloads.read(out).unwrap(), [seed + 3; 100]);
        }
    });
}

#[test]
fn one_thread_s_wait_blocks_no_other() {
    let engine = TestEngine::start();
    let (rec, out) = add_one(&[1]);
    until_outlasted(|slow| {
        let earlier = engine.run_recording(&rec).unwrap();
        let (downloads, waiting) = (slow.start(&engine), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| {
                waiting.wait();
                slow.finish(&downloads);
            });
            waiting.wait();
            thread::sleep(Duration::from_millis(10));
            assert_eq!(earlier.read(out).unwrap(), [2]);
            engine.trim();
            engine.persistent::<u32>(4).unwrap();
            let program = engine.compile(&rec).unwrap();
            let was_pending = !downloads.is_ready();
            assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [2]);
            was_pending
        })
    });
}

/// Whether a whole run fits between the start and the end of another thread's pipeline build.
fn runs_during_a_build(engine: &Engine, statements: usize) -> bool {
    // Drivers keep compiled shaders on disk, so each attempt needs new code.
    let salt = fastrand::u32(..);
    let body = format!("x = (x ^ (x >> 7u)) * 31u + {salt}u;").repeat(statements);
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> x_out: u32;
         @compute @workgroup_size(1) fn main() {{ var x = x_out; {body} x_out = x; }}"
    );
    let mut large = Recording::new();
    let x = large.buffer::<u32>(1);
    large.dispatch(&shader("large", &wgsl), Grid::groups(1), x);
    large.download(x);

    let (rec, out) = add_one(&[1]);
    engine.run_recording(&rec).unwrap().wait().unwrap();
    let before = engine.statistics();
    thread::scope(|scope| {
        let builder = scope.spawn(|| engine.compile(&large).unwrap());
        while engine.statistics().cached_pipelines == before.cached_pipelines {
            assert!(!builder.is_finished() || engine.statistics() != before);
            thread::yield_now();
        }
        assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [2]);
        engine.statistics().pipelines_created == before.pipelines_created
    })
}

#[test]
fn one_thread_s_shader_compile_blocks_no_other() {
    let engine = unvalidated();
    let mut sizes = (0..6).map(|doublings| 500 << doublings);
    assert!(sizes.any(|statements| runs_during_a_build(&engine, statements)));
}

#[test]
fn recordings_from_several_threads_join_in_order() {
    let mut rec = Recording::new();
    let totals = rec.buffer::<u32>(4);
    let part = |index: usize| {
        let mut part = Recording::new();
        let own = part.upload(&[10 * index as u32]);
        part.dispatch(&increment(), Grid::threads(1), own);
        part.copy(own, totals.slice(index..=index));
        let so_far = part.download(totals);
        (part, so_far)
    };
    let parts = thread::scope(|scope| {
        [0, 1, 2, 3].map(|index| scope.spawn(move || part(index))).map(|t| t.join().unwrap())
    });
    let outs = parts.map(|(part, so_far)| {
        rec.join(part);
        so_far
    });
    let engine = TestEngine::start();
    let downloads = engine.run_recording(&rec).unwrap();
    let seen = outs.map(|out| downloads.read(out).unwrap());
    assert_eq!(seen, [[1, 0, 0, 0], [1, 11, 0, 0], [1, 11, 21, 0], [1, 11, 21, 31]]);

    let after = chain(&mut rec, &next(), totals, 1);
    assert_eq!(run(&engine, rec, after), [2, 12, 22, 32]);
}
