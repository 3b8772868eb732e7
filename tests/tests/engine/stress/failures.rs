//! Each allocation, submit and map of some work fails in turn, on a new engine each time.

use std::collections::BTreeMap;
use std::sync::Arc;

use gpureel::internals::{Injection, Injector, Point};
use gpureel::{Backend, Engine, EngineBuilder, ErrorKind, Grid, Inputs, Recording, Result, wgpu};
use gpureel_tests::{
    Checks, TestEngine, assert_no_validation_errors, build_on, increment, open_device,
};

use super::workloads::{Way, Work, Worker};
use super::{PATIENCE, alone, soon};
use crate::allocations;
use crate::persistent::load;
use crate::slow::until_outlasted;
use crate::support::{MIB, assert_works};

/// Some work, a way to run it, and whether a program is baked.
type Trial = (Work, Way, bool);

const TRIALS: [Trial; 11] = [
    (Work::Dispatches, Way::Recording, true),
    (Work::Dispatches, Way::Program, true),
    (Work::Dispatches, Way::Program, false),
    (Work::Persistent, Way::Program, true),
    (Work::Persistent, Way::Timed, true),
    (Work::Persistent, Way::Encoded, true),
    (Work::Images, Way::Program, true),
    (Work::Draw, Way::Recording, true),
    (Work::Operations, Way::Recording, true),
    (Work::Transfers, Way::Staged, true),
    (Work::Transfers, Way::Program, true),
];

/// Makes engines, and measures what they hold without asking them.
struct Bench {
    backend: Backend,
    /// For wgpu: it serves engine after engine until it is lost.
    device: Option<(wgpu::Device, wgpu::Queue)>,
}

impl Bench {
    fn engine(&mut self, settings: EngineBuilder) -> Engine {
        if self.backend != Backend::Wgpu {
            return build_on(self.backend, settings);
        }
        let (device, queue) = self.device.get_or_insert_with(|| {
            open_device(Checks::Validated, |wanted| {
                wanted.required_features |= wgpu::Features::TIMESTAMP_QUERY;
                // Large transfers then need several staging buffers.
                wanted.required_limits.max_buffer_size = MIB;
                wanted.required_limits.max_storage_buffer_binding_size = MIB;
            })
        });
        settings.build_with_device(device.clone(), queue.clone())
    }

    /// Lets wgpu free what is dropped. Its own `poll` would panic on a lost device.
    fn settle(&self) {
        if let Some((device, queue)) = &self.device {
            queue.submit([]);
            _ = device.as_core().unwrap().poll(wgpu::wgt::PollType::wait_indefinitely());
        }
    }

    /// A number that grows with each buffer or image.
    fn held(&self) -> u64 {
        self.settle();
        match (&self.device, self.backend) {
            (Some((device, _)), _) => {
                // A frame's tripwire stays: it is a word, and as large as the device's alignment.
                let allocations = device.generate_allocator_report().unwrap().allocations;
                allocations.iter().filter(|block| block.size > 256).count() as u64
            }
            (None, Backend::Cuda) => gpureel::internals::live_cuda_allocations(),
            (None, _) => allocations::held_data_bytes(),
        }
    }

    /// Every object of wgpu's holds its device, and the layer reports any of Vulkan's that outlive it.
    fn close_device(&mut self) {
        if let Some((device, queue)) = self.device.take() {
            let core = Arc::downgrade(&device.as_core().unwrap());
            drop((device, queue));
            assert_eq!(core.strong_count(), 0, "objects of the device are left");
            assert_no_validation_errors();
        }
    }

    /// Three runs, of which the last two overlap. A program is baked by then.
    fn attempt(&self, worker: &mut Worker<'_>, (work, way, _): Trial, seed: u32) -> Result<()> {
        // All are long enough for `held` to see their buffers.
        let len = match (work, self.backend) {
            (Work::Transfers, _) => 150_000,
            (_, Backend::Cpu) => 17_000,
            _ => 100,
        };
        worker.start(work, way, len, seed)?.check()?;
        let later = [10, 20].map(|more| worker.start(work, way, len, seed + more));
        later.map(|run| run?.check()).into_iter().collect()
    }

    /// Fails the call with this number, and tells of what kind it was, if there are so many.
    fn fail(&mut self, trial: Trial, injection: Injection, call: u64) -> Option<Point> {
        let engine = self.engine(Engine::builder().bake(trial.2).deadline(PATIENCE));
        let (injector, mut worker, held) =
            (Injector::of(&engine), Worker::new(&engine), self.held());
        injector.arm(call, injection);
        let outcome = self.attempt(&mut worker, trial, 1000);
        let point = injector.disarm();
        let _context = OnPanic(format!("{trial:?}, {injection:?} at call {call}, {point:?}"));
        check_outcome(&outcome, point, injection);

        let is_lost = injection == Injection::Loss && point.is_some_and(|at| at != Point::Remap);
        let again = self.attempt(&mut worker, trial, 2000);
        if is_lost {
            let empty = Recording::new();
            let errors = [
                again.err(),
                engine.run_recording(&empty).err(),
                engine.compile(&empty).err(),
                engine.persistent::<u32>(1).err(),
            ];
            assert_eq!(errors, [(); 4].map(|()| Some(ErrorKind::DeviceLost.into())));
        } else {
            again.unwrap();
        }

        drop(worker);
        self.settle();
        assert!(soon(|| engine.statistics().runs_in_flight == 0), "a run never ends");
        engine.trim();
        let now = engine.statistics();
        let bytes = [now.transient_bytes, now.persistent_bytes, now.staging_bytes];
        assert_eq!((bytes, now.live_bakes, now.cached_bind_groups), ([0; 3], 0, 0));
        // wgpu frees the rest of a lost device only with its queue.
        if !is_lost {
            assert_eq!(self.held(), held, "memory is left after a trim");
        }
        drop(engine);
        if is_lost {
            self.close_device();
        }
        point
    }
}

struct OnPanic(String);

impl Drop for OnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("the failure above is from {}", self.0);
        }
    }
}

fn check_outcome(outcome: &Result<()>, point: Option<Point>, injection: Injection) {
    let Some(point) = point else { return outcome.clone().unwrap() };
    let Err(error) = outcome else {
        let has_way_round = match (point, injection) {
            // The buffer is not reused.
            (Point::Remap, _) => true,
            (_, Injection::Loss) | (Point::Submit | Point::Map | Point::BindGroup, _) => false,
            // The run is portable.
            (Point::Bake, _) => true,
            // The engine frees its pools and tries again, or does without baking.
            _ => injection == Injection::Once,
        };
        return assert!(has_way_round, "nobody was told");
    };
    let is_right = match (point, injection) {
        (_, Injection::Loss) => *error.kind() == ErrorKind::DeviceLost,
        (Point::Submit | Point::Map, _) => matches!(error.kind(), ErrorKind::Rejected { .. }),
        (Point::Buffer | Point::Image, Injection::Once) => false,
        _ => matches!(error.kind(), ErrorKind::OutOfMemory { .. }),
    };
    assert!(is_right, "the error is: {error}");
}

/// Fails every call of `trials` in each of these ways. They must have exactly the `expected` kinds.
fn sweep(backend: Backend, trials: &[Trial], injections: &[Injection], expected: &[Point]) {
    let (mut bench, mut counts) = (Bench { backend, device: None }, BTreeMap::new());
    for &trial in
        trials.iter().filter(|(work, way, _)| work.runs_on(backend) && way.runs_on(backend))
    {
        // This makes what the process keeps for good.
        assert_eq!(bench.fail(trial, Injection::Once, u64::MAX), None);
        bench.close_device();
        let heap_bytes = allocations::held_bytes();
        for &injection in injections {
            for point in (0..).map_while(|call| bench.fail(trial, injection, call)) {
                *counts.entry(point).or_insert(0) += 1;
            }
        }
        bench.close_device();
        let grown_bytes = || allocations::held_bytes().saturating_sub(heap_bytes);
        assert!(soon(|| grown_bytes() < 64 << 10), "{trial:?} left {} bytes", grown_bytes());
    }
    println!("{} failures on {backend}: {counts:?}", counts.values().sum::<u32>());
    assert_eq!(Vec::from_iter(counts.into_keys()), expected);
}

#[test]
fn every_call_of_a_plain_run_fails_once_on_wgpu() {
    use Point::*;
    let points = [Buffer, Image, Staging, View, Sampler, BindGroup, Pipeline, Submit, Map];
    let trial = (Work::Images, Way::Recording, true);
    alone(|| sweep(Backend::Wgpu, &[trial], &[Injection::Once], &points));
}

#[test]
#[ignore = "too slow for `tests/run`, so `.ci/run` runs it"]
fn every_call_fails_in_every_way_on_wgpu() {
    use Point::*;
    let points = [
        Buffer, Image, Staging, View, Sampler, BindGroup, Pipeline, Marker, Bake, Submit, Map,
        Remap,
    ];
    let injections = [Injection::Once, Injection::Lasting, Injection::Loss];
    alone(|| sweep(Backend::Wgpu, &TRIALS, &injections, &points));
}

#[test]
fn every_allocation_fails_on_the_cpu() {
    use Point::*;
    let points = [Buffer, Image, Staging, Temporary, Pipeline];
    alone(|| sweep(Backend::Cpu, &TRIALS, &[Injection::Once, Injection::Lasting], &points));
}

/// A loss is left out, since it would take CUDA from the whole process.
#[test]
#[ignore = "needs CUDA"]
fn every_call_fails_on_cuda() {
    use Point::*;
    let points = [Buffer, Staging, Pipeline, Marker, Bake, Submit];
    alone(|| sweep(Backend::Cuda, &TRIALS, &[Injection::Once, Injection::Lasting], &points));
}

#[test]
fn no_part_of_a_split_run_follows_one_that_is_refused() {
    let device = open_device(Checks::Unvalidated, |_| {});
    let engine = TestEngine::on(device, Engine::builder().optimize(false));
    let (counter, increment) = (engine.persistent::<u32>(1).unwrap(), increment());
    let mut rec = Recording::new();
    let (port, other) = (rec.external::<u32>("counter", 1), rec.buffer::<u32>(1));
    for _ in 0..1100 {
        rec.dispatch(&increment, Grid::threads(1), port.buffer());
        rec.clear(other);
    }
    let run = || engine.run_recording_with(&rec, &Inputs::new().with(port, &counter))?.wait();
    run().unwrap();
    assert_eq!(engine.statistics().submits, 2);

    let injector = Injector::of(&engine);
    injector.arm(0, Injection::Once);
    run().unwrap_err();
    assert_eq!(injector.disarm(), Some(Point::Submit));
    assert_eq!(load(&engine, &counter), [1100]);
}

#[test]
fn a_refused_submit_behind_the_host_s_work_holds_up_no_later_run() {
    let device = open_device(Checks::Validated, |_| {});
    let host = TestEngine::on(device.clone(), Engine::builder());
    let engine = TestEngine::on(device, Engine::builder().max_runs_in_flight(1).deadline(PATIENCE));
    let injector = Injector::of(&engine);
    until_outlasted(|slow| {
        let earlier = slow.start(&host);
        injector.arm(0, Injection::Once);
        engine.run_recording(&Recording::new()).unwrap_err();
        assert_eq!(injector.disarm(), Some(Point::Submit));
        let was_pending = !earlier.is_ready();
        assert_works(&engine);
        was_pending
    });
}
