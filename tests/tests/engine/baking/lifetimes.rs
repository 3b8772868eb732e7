//! What a bake holds, and when it lets go.

use std::any::Any;
use std::pin::pin;
use std::task::{Context, Waker};

use gpureel::{Engine, Format, Grid, ImageDesc, Inputs, Recording};
use gpureel_tests::{
    Checks, TestEngine, assert_no_validation_errors, increment, next, open_device,
};

use super::{bake, replay};
use crate::images::next_texel;
use crate::slow::until_outlasted;
use crate::support::{MIB, MIB_LEN, add_one, chain, unvalidated};

#[test]
fn nothing_is_freed_while_a_replay_runs_whatever_is_dropped() {
    for first_dropped in 0..4 {
        until_outlasted(|slow| {
            let (device, queue) = open_device(Checks::Validated, |_| {});
            let engine = Engine::with_device(device.clone(), queue.clone());
            let (mut rec, state) = (Recording::new(), engine.persistent::<u32>(2).unwrap());
            let port = rec.external::<u32>("state", 2);
            let between = rec.buffer::<u32>(2);
            let count = slow.record(&mut rec, between);
            rec.copy(between, port.buffer());
            let (out, program) = (rec.download(count), bake(&engine, &rec));
            program.run(&Inputs::new().with(port, &state)).unwrap().wait().unwrap();

            let downloads = program.run(&Inputs::new().with(port, &state)).unwrap();
            let was_running = !downloads.is_ready();
            assert_eq!(engine.statistics().baked_runs, 1);
            engine.trim();
            let mut owners: Vec<Box<dyn Any>> = vec![
                Box::new(program),
                Box::new(engine),
                Box::new(state),
                Box::new((device, queue)),
            ];
            owners.rotate_left(first_dropped);
            drop(owners);
            if first_dropped % 2 == 0 {
                assert_eq!(downloads.read(out).unwrap(), slow.expected);
            }
            was_running
        });
        assert_no_validation_errors();
    }
}

#[cfg(target_os = "linux")]
fn resident_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "measures the whole process's memory: run it alone"]
fn ten_thousand_programs_leave_nothing_behind() {
    let (engine, step) = (unvalidated(), next());
    let (mut marks, mut resident) = (Vec::new(), Vec::new());
    for index in 0..10_000u32 {
        let mut rec = Recording::new();
        let first = rec.upload(&[index]);
        let last = chain(&mut rec, &step, first, 2);
        let (out, program) = (rec.download(last), bake(&engine, &rec));
        if index % 10 == 0 {
            assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [index + 2]);
        }
        drop(program);
        if index % 1000 == 999 {
            let held = engine.statistics();
            resident.push(resident_kib());
            marks.push((
                held.live_bakes,
                held.transient_bytes,
                held.staging_bytes,
                held.buffers_created,
            ));
        }
    }

    assert!(marks.iter().all(|mark| *mark == marks[0] && mark.0 == 0), "{marks:?}");
    assert_eq!(engine.statistics().bakes_made, 10_000);
    // This sees the driver's own objects: 128 bytes for each program would show.
    assert!(resident[9] < resident[1] + 1000, "{resident:?} KiB");
}

#[test]
fn programs_share_the_pool_and_bake_again_when_it_lets_their_memory_go() {
    let engine = TestEngine::with(Engine::builder().memory_budget(3 * MIB));
    let program_of = |len: usize, steps| {
        let mut rec = Recording::new();
        let first = rec.buffer::<u32>(len);
        let last = chain(&mut rec, &next(), first, steps);
        (rec.download(last.slice(..1)), bake(&engine, &rec))
    };
    let run = |(out, program): &(_, _)| {
        let value: Vec<u32> = replay(&engine, program, &Inputs::new()).read(*out).unwrap();
        assert!(engine.statistics().transient_bytes <= 3 * MIB);
        value[0]
    };
    let (three, four) = (program_of(MIB_LEN, 3), program_of(MIB_LEN, 4));
    assert_eq!([&three, &four, &three].map(run), [3, 4, 3]);
    assert_eq!((engine.statistics().bakes_made, engine.statistics().transient_bytes), (2, 2 * MIB));

    let larger = program_of(MIB_LEN * 3 / 2, 5);
    assert_eq!(engine.statistics().live_bakes, 1, "the others held what was evicted");
    assert_eq!([&larger, &three].map(run), [5, 3]);
    engine.trim();
    assert_eq!((engine.statistics().live_bakes, engine.statistics().transient_bytes), (0, 0));
    assert_eq!(run(&four), 4);
}

#[test]
fn a_program_in_use_keeps_its_memory_and_its_bake() {
    let (engine, (rec, out)) = (unvalidated(), add_one(&[1]));
    let program = bake(&engine, &rec);
    for _ in 0..700 {
        assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [2]);
    }
    assert_eq!((engine.statistics().bakes_made, engine.statistics().baked_runs), (1, 700));
}

#[test]
fn dropping_a_persistent_buffer_drops_the_bakes_that_hold_it() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let port = rec.external::<u32>("state", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    let (program, state) = (bake(&engine, &rec), engine.persistent::<u32>(1).unwrap());
    program.run(&Inputs::new().with(port, &state)).unwrap();
    replay(&engine, &program, &Inputs::new().with(port, &state)).wait().unwrap();
    assert_eq!(engine.statistics().live_bakes, 1);
    drop(state);
    assert_eq!(engine.statistics().live_bakes, 0);
}

#[test]
fn a_baked_program_holds_its_images_once() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let desc = ImageDesc::new(Format::R32Uint, [512, 512]);
    let (from, to) = (rec.image(desc), rec.scratch_image(desc));
    rec.dispatch(&next_texel(), Grid::threads(1), (from, to));
    let (out, program) = (rec.download_image::<u32>(to.rect([0, 0], [1, 1])), bake(&engine, &rec));
    assert_eq!(replay(&engine, &program, &Inputs::new()).read(out).unwrap(), [1]);
    assert_eq!(engine.statistics().transient_bytes / MIB, 2);
}

#[test]
fn threads_replay_one_program_and_trim_its_engine_at_once() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (data, port) = (rec.input::<u32>("data", 1), rec.external::<u32>("own", 1));
    let last = chain(&mut rec, &next(), data.buffer(), 3);
    rec.copy(last, port.buffer());
    let (out, program) = (rec.download(port.buffer()), bake(&engine, &rec));
    let work = |thread: u32| {
        let own = engine.persistent::<u32>(1).unwrap();
        for value in (0..40).map(|run| 100 * thread + run) {
            let downloads =
                program.run(&Inputs::new().with(data, &[value]).with(port, &own)).unwrap();
            assert_eq!(downloads.read(out).unwrap(), [value + 3]);
            if value % 17 == 0 {
                engine.trim();
            }
        }
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
    assert_eq!(engine.statistics().baked_runs, 4 * 39);
}

#[test]
fn a_program_that_keeps_losing_its_bake_seldom_makes_another() {
    let (engine, (rec, out)) = (unvalidated(), add_one(&[1]));
    let program = bake(&engine, &rec);
    for _ in 0..200 {
        engine.trim();
        assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [2]);
    }
    // 64 at first, and one for each 64 runs.
    assert_eq!(engine.statistics().bakes_made, 67);
    for _ in 0..64 {
        program.run(&Inputs::new()).unwrap();
    }
    replay(&engine, &program, &Inputs::new());
}

#[test]
fn under_a_budget_a_replay_does_not_wait_for_memory_that_it_holds() {
    until_outlasted(|slow| {
        let engine = TestEngine::on(
            open_device(Checks::Unvalidated, |_| {}),
            Engine::builder().memory_budget(40 * MIB),
        );
        let mut rec = Recording::new();
        let desc = ImageDesc::new(Format::R32Uint, [2048, 2048]);
        let (from, to) = (rec.image(desc), rec.scratch_image(desc));
        rec.dispatch(&next_texel(), Grid::threads(1), (from, to));
        rec.download_image::<u32>(to.rect([0, 0], [1, 1]));
        let between = rec.buffer::<u32>(2);
        let count = slow.record(&mut rec, between);
        rec.download(count);
        let (program, inputs) = (bake(&engine, &rec), Inputs::new());

        let first = replay(&engine, &program, &inputs);
        let mut second = pin!(program.run_async(&inputs));
        let was_running = !first.is_ready();
        assert!(second.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
        was_running
    });
}
