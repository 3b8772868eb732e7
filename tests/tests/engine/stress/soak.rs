//! Long runs of one engine, whose memory must stay flat.
//!
//! The long ones take their count from `GPUREEL_TEST_RUNS`, and their backend from `GPUREEL_TEST_BACKEND`.

use std::collections::VecDeque;
use std::time::Instant;
use std::{env, fs, thread};

use fastrand::Rng;
use gpureel::{Backend, Engine, ErrorKind, Recording, Statistics};
use gpureel_tests::{build_on, chosen_backend, shader};

use super::workloads::{Pending, Way, Work, Worker};
use super::{PATIENCE, alone, soon};
use crate::allocations;
use crate::shaders::{constant_source, output};
use crate::support::MIB;

const THREADS: u64 = 8;
const ROUNDS: u64 = 10;
/// These fill the pools and caches.
const WARM_ROUNDS: u64 = 3;

const LENGTHS: [usize; 4] = [1, 7, 64, 130];
/// Past the size at which each backend treats a transfer as large.
const LARGE_LEN: usize = 70_000;

/// What a process holds while its engine is idle.
#[derive(Clone, Copy)]
struct Held {
    resident_bytes: u64,
    /// But for the engine's pools, where they are on the heap.
    heap_bytes: u64,
    pooled_bytes: u64,
    statistics: Statistics,
}

impl Held {
    fn by(engine: &Engine) -> Self {
        assert!(soon(|| engine.statistics().runs_in_flight == 0), "a run never ends");
        let (statistics, status) = (engine.statistics(), fs::read_to_string("/proc/self/status"));
        let status = status.expect("the resident set is read from Linux");
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        let pooled_bytes = statistics.transient_bytes + statistics.staging_bytes;
        let is_on_heap = engine.device_info().backend() == Backend::Cpu;
        Self {
            resident_bytes: resident.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10,
            heap_bytes: allocations::held_bytes() - if is_on_heap { pooled_bytes } else { 0 },
            pooled_bytes,
            statistics,
        }
    }
}

/// Calls `round` again and again. After the first few, memory may wander but not grow.
fn assert_flat(engine: &Engine, heap_slack_bytes: u64, mut round: impl FnMut()) {
    println!("on {}", engine.device_info().name());
    println!("seconds     runs  replays  resident KiB  heap KiB  pools KiB  groups  plans  bakes");
    let start = Instant::now();
    let held = Vec::from_iter((0..ROUNDS).map(|_| {
        round();
        let held = Held::by(engine);
        let [resident, heap, pools] =
            [held.resident_bytes, held.heap_bytes, held.pooled_bytes].map(|bytes| bytes >> 10);
        let (now, seconds) = (held.statistics, start.elapsed().as_secs_f64());
        println!(
            "{seconds:7.1} {:8} {:8} {resident:13} {heap:9} {pools:10} {:7} {:6} {:6}",
            now.runs, now.baked_runs, now.cached_bind_groups, now.cached_plans, now.live_bakes
        );
        held
    }));
    let (warm, end) = (held[WARM_ROUNDS as usize - 1], held[ROUNDS as usize - 1]);
    // A thread of the CPU backend keeps an L2 cache's worth from its first product on, whenever that is.
    let is_cpu = engine.device_info().backend() == Backend::Cpu;
    let threads = if is_cpu { thread::available_parallelism().unwrap().get() as u64 } else { 0 };
    let most_bytes = warm.heap_bytes + heap_slack_bytes + threads * 2 * MIB;
    assert!(end.heap_bytes <= most_bytes, "the heap has grown");
    let later = &held[WARM_ROUNDS as usize - 1..];
    let grows = |pair: &[Held]| pair[1].heap_bytes > pair[0].heap_bytes + heap_slack_bytes / ROUNDS;
    assert!(!later.windows(2).all(grows), "the heap grows in every round");
    assert!(end.pooled_bytes <= warm.pooled_bytes + 16 * MIB, "the pools have grown");
    let slack_bytes = (warm.resident_bytes / 10).max(32 * MIB);
    assert!(end.resident_bytes <= warm.resident_bytes + slack_bytes, "the resident set has grown");
}

/// One thread's use of the engine.
struct User<'a> {
    engine: &'a Engine,
    worker: Worker<'a>,
    rng: Rng,
}

impl User<'_> {
    fn choose(&mut self) -> (Work, Way, usize) {
        use {Way::*, Work::*};
        let (rng, backend) = (&mut self.rng, self.engine.device_info().backend());
        loop {
            let (work, len) = match (rng.u32(..100), LENGTHS[rng.usize(..LENGTHS.len())]) {
                (0, _) => (Transfers, LARGE_LEN),
                (1..20, len) => (Transfers, len),
                (20..25, len) => (Operations, len),
                (25..30, len) => (Draw, len),
                (30..40, len) => (Images, len),
                (40..60, len) => (Dispatches, len),
                (_, len) => (Persistent, len),
            };
            let way = match rng.u32(..100) {
                0..3 => Timed,
                3..6 => Encoded,
                6..12 => Staged,
                12..40 => Recording,
                _ => Program,
            };
            if work.runs_on(backend) && way.runs_on(backend) {
                return (work, way, len);
            }
        }
    }

    /// Makes every program, so that the heap does not grow by them later.
    fn compile_all(&mut self) {
        let backend = self.engine.device_info().backend();
        for work in Work::ALL.into_iter().filter(|work| work.runs_on(backend)) {
            for len in LENGTHS.into_iter().chain((work == Work::Transfers).then_some(LARGE_LEN)) {
                self.worker.start(work, Way::Program, len, 0).unwrap().check().unwrap();
            }
        }
    }

    fn be_refused(&self) {
        let mut rec = Recording::new();
        let x = rec.upload(&[0u32; 100]);
        rec.download(x.slice(..101));
        let error = self.engine.run_recording(&rec).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::RangeOutOfBounds { .. }), "{error}");
    }

    fn run(&mut self, runs: u64) {
        let mut late = VecDeque::<Pending>::new();
        for _ in 0..runs {
            let (work, way, len) = self.choose();
            let run = self.worker.start(work, way, len, self.rng.u32(..1 << 30)).unwrap();
            match self.rng.u32(..200) {
                0 => self.worker.forget(work, len),
                1..10 => self.be_refused(),
                _ => {}
            }
            match self.rng.u32(..10) {
                0 => drop(run),
                1 => pollster::block_on(run.check_async()).unwrap(),
                2..5 => run.check().unwrap(),
                _ => late.push_back(run),
            }
            if late.len() > 3 {
                late.pop_front().unwrap().check().unwrap();
            }
        }
        late.iter().for_each(|run| run.check().unwrap());
    }
}

fn soak(backend: Backend, runs: u64) {
    let engine = &build_on(backend, Engine::builder().deadline(PATIENCE));
    let user = |seed| User { engine, worker: Worker::new(engine), rng: Rng::with_seed(seed) };
    let mut users = Vec::from_iter((0..THREADS).map(user));
    users.iter_mut().for_each(User::compile_all);
    let (runs_before, share) = (engine.statistics().runs, runs.div_ceil(ROUNDS * THREADS));
    assert_flat(engine, 2 * MIB, || {
        thread::scope(|scope| {
            let threads = users.iter_mut().map(|user| scope.spawn(move || user.run(share)));
            Vec::from_iter(threads).into_iter().for_each(|thread| thread.join().unwrap());
        });
    });
    let done = engine.statistics();
    assert_eq!(done.runs - runs_before, share * ROUNDS * THREADS);
    assert!(backend == Backend::Cpu || done.baked_runs > done.runs / 8, "{done:?}");

    drop(users);
    engine.trim();
    let left = Held::by(engine);
    let now = left.statistics;
    assert_eq!([left.pooled_bytes, now.persistent_bytes, now.live_bakes], [0; 3]);
}

fn runs_or(usual: u64) -> u64 {
    env::var("GPUREEL_TEST_RUNS").map_or(usual, |runs| runs.parse().expect("a number of runs"))
}

#[test]
fn mixed_runs_on_wgpu() {
    alone(|| soak(Backend::Wgpu, 1600));
}

#[test]
fn mixed_runs_on_the_cpu() {
    alone(|| soak(Backend::Cpu, 2400));
}

#[test]
#[ignore = "needs CUDA"]
fn mixed_runs_on_cuda() {
    alone(|| soak(Backend::Cuda, 2400));
}

#[test]
#[ignore = "takes minutes"]
fn a_million_mixed_runs() {
    alone(|| soak(chosen_backend(), runs_or(1_000_000)));
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_generated_shaders() {
    alone(|| {
        let (engine, mut values) = (build_on(chosen_backend(), Engine::builder()), 0..);
        let share = runs_or(100_000).div_ceil(ROUNDS);
        assert_flat(&engine, MIB, || {
            for value in values.by_ref().take(share as usize) {
                assert_eq!(
                    output(&engine, &shader("constant", &constant_source(value)), 1),
                    [value]
                );
            }
        });
        let done = engine.statistics();
        assert_eq!((done.pipelines_created, done.cached_pipelines), (share * ROUNDS, 1024));
    });
}
