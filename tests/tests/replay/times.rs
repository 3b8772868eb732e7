//! The time of each command.

use std::time::Duration;

use gpureel::CommandTime::{Culled, Fused, Ran};
use gpureel::wgpu::Features;
use gpureel::{
    Binding, CallbackPass, Download, Draw, DrawState, Engine, ErrorKind, Format, Grid, ImageDesc,
    Inputs, Order, Recording, Reduction, Shader, Times,
};
use gpureel_tests::{Checks, TestEngine, increment, open_device, own_gpu, shader};

const AT_PASSES: Features = Features::TIMESTAMP_QUERY;
const ANYWHERE: Features = AT_PASSES
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);

fn gpu(checks: Checks, features: Features) -> TestEngine {
    let device = open_device(checks, |device| device.required_features |= features);
    TestEngine::on(device, Engine::builder())
}

fn gpus() -> [TestEngine; 2] {
    [ANYWHERE, AT_PASSES].map(|features| gpu(Checks::Validated, features))
}

fn engines() -> impl Iterator<Item = TestEngine> {
    gpus().into_iter().chain([TestEngine::cpu()])
}

fn timed() -> Inputs<'static> {
    Inputs::new().timed()
}

fn time(engine: &Engine, rec: &Recording) -> Times {
    let times = engine.run_recording_with(rec, &timed()).unwrap().times().unwrap();
    assert_eq!(times.commands().len(), rec.commands().len());
    let own = |time: &_| if let Ran(duration) = *time { duration } else { Duration::ZERO };
    let sum = times.commands().iter().map(own).sum::<Duration>() + times.overhead();
    assert_eq!(sum, times.total(), "{times:?}");
    times
}

#[track_caller]
fn ran(times: &Times, command: usize) -> Duration {
    let Ran(duration) = times.commands()[command] else { panic!("{command} of {times:?}") };
    duration
}

/// Any run may be interrupted, which lengthens a time or moves some of it to a neighbour. So `heavy`
/// commands get their most of a few runs, and `light` ones their least.
#[track_caller]
fn assert_slower(engine: &Engine, rec: &Recording, heavy: &[usize], light: &[usize]) {
    // The first run compiles.
    let [_, runs @ ..] = [(); 4].map(|()| time(engine, rec));
    let of = |&command: &usize| runs.iter().map(move |times| ran(times, command));
    let heavy = heavy.iter().filter_map(|command| of(command).max()).min().unwrap();
    let light = light.iter().filter_map(|command| of(command).min()).max().unwrap();
    assert!(light < heavy, "{runs:#?} on {engine:?}");
}

fn chain(len: usize) -> (Recording, Download<u32>) {
    let (mut rec, increment) = (Recording::new(), increment());
    let count = rec.buffer::<u32>(1);
    (0..len).for_each(|_| rec.dispatch(&increment, Grid::threads(1), count));
    let out = rec.download(count);
    (rec, out)
}

const CHURN: &str = "
    fn churn(seed: u32, rounds: u32) -> u32 {
        var x = seed;
        for (var round = 0u; round < rounds; round++) { x = (x ^ (x >> 7u)) * 747796405u + round; }
        return x;
    }";

#[test]
fn far_more_work_takes_longer_wherever_the_plan_puts_it() {
    let main = "
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @group(0) @binding(1) var<uniform> rounds: u32;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] = churn(data[id.x], rounds); }";
    let churn = shader("churn", &format!("{CHURN}{main}"));
    let mut rec = Recording::new();
    let (x, y) = (rec.buffer::<u32>(64), rec.buffer::<u32>(64));
    // The last of these moves to the first wave, where no barrier comes before it.
    for (data, rounds) in [(x, 1u32), (x, 10_000), (x, 1), (y, 10_000)] {
        rec.dispatch(&churn, Grid::threads(64), (data, Binding::inline(rounds)));
    }
    rec.download(x);
    rec.download(y);
    for engine in engines() {
        assert_slower(&engine, &rec, &[1, 3], &[0, 2, 4, 5]);
    }
}

#[test]
fn culled_and_fused_commands_are_told_apart_from_those_that_ran() {
    let mut rec = Recording::new();
    let x = rec.upload(&[3u32, 1, 2]);
    let [a, b, c, unread] = [(); 4].map(|()| rec.scratch::<u32>(3));
    rec.map("v + 1", ("v", x), a);
    rec.map("v * 2", ("v", a), b);
    rec.map("v", ("v", x), unread);
    rec.map("v * v", ("v", b), c);
    rec.sort(Order::Ascending, c);
    let out = rec.download(c);
    for engine in engines() {
        let times = time(&engine, &rec);
        assert_eq!(times.commands()[1..4], [Fused(4), Fused(4), Culled]);
        assert!(!ran(&times, 4).is_zero() && !ran(&times, 5).is_zero(), "{times:?}");
        let downloads = engine.run_recording_with(&rec, &timed()).unwrap();
        assert_eq!(downloads.read(out).unwrap(), [16, 36, 64]);
    }
}

#[test]
fn an_operation_has_the_time_of_all_its_dispatches() {
    let mut rec = Recording::new();
    let x = rec.upload(vec![1u32; 20_000]);
    rec.scan(Reduction::Sum, x, x);
    rec.download(x);
    let times = time(&gpu(Checks::Validated, ANYWHERE), &rec);
    assert!(times.plan().summary().dispatches > 1);
    let steps: u64 = times.step_spans().iter().map(|span| span.end - span.start).sum();
    let others = ran(&times, 0) + ran(&times, 2) + times.overhead();
    assert_eq!(ran(&times, 1), Duration::from_nanos(steps) - others);
    assert!(!ran(&times, 1).is_zero());
}

#[test]
fn a_clear_has_its_own_time_and_zeroing_a_new_buffer_is_overhead() {
    let engine = TestEngine::cpu();
    let zeroing = |clears: bool| {
        let mut rec = Recording::new();
        let x = rec.buffer::<u32>(1 << 16);
        if clears {
            rec.clear(x);
        }
        rec.download(x);
        time(&engine, &rec)
    };
    assert!(!zeroing(false).overhead().is_zero());
    let cleared = zeroing(true);
    assert!(cleared.overhead().is_zero() && !ran(&cleared, 0).is_zero(), "{cleared:?}");
}

#[test]
fn draws_are_timed_apart_where_the_device_can_and_else_with_their_pass() {
    let main = "
        @group(0) @binding(0) var<uniform> rounds: u32;
        @vertex fn place(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i >> 1u) * 4.0 - 1.0, 0.0, 1.0);
        }
        @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return unpack4x8unorm(churn(u32(at.x), rounds));
        }";
    let churn =
        Shader::wgsl("churn", &format!("{CHURN}{main}")).build_draw(&DrawState::new()).unwrap();
    let mut rec = Recording::new();
    let desc = ImageDesc::new(Format::Rgba8Unorm, [16, 16]);
    let (samples, picture) = (rec.image(desc.with_samples(4)), rec.image(desc));
    rec.clear_image(samples, [1.0; 4]);
    for rounds in [1u32, 1, 5000, 1] {
        rec.label("draw").draw(&churn, [samples], Draw::vertices(0..3), Binding::inline(rounds));
    }
    rec.resolve(samples, picture);
    rec.label("picture").download_image::<u8>(picture);

    let [anywhere, at_passes] = gpus();
    let times = time(&anywhere, &rec);
    assert_eq!([times.commands()[0], times.commands()[5]], [Fused(1); 2]);
    assert_slower(&anywhere, &rec, &[3], &[2, 4]);
    assert_eq!(anywhere.statistics().render_passes, 5);

    assert_eq!(time(&at_passes, &rec).commands()[2..6], [Fused(1); 4]);
    assert_slower(&at_passes, &rec, &[1], &[6]);
}

#[test]
fn a_callback_is_timed_as_a_whole() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(vec![7u32; 1 << 16]);
    let wipe = rec.callback("wipe", (), x);
    let out = rec.download(x.slice(..1));
    let function = |pass: &mut CallbackPass<'_>| {
        let slice = pass.buffer(x)?;
        pass.encoder().clear_buffer(slice.buffer(), 0, Some(4 << 16));
        Ok(())
    };
    for engine in gpus() {
        let inputs = Inputs::new().with(wipe, &function).timed();
        let downloads = engine.run_recording_with(&rec, &inputs).unwrap();
        assert!(!ran(&downloads.times().unwrap(), 1).is_zero());
        assert_eq!(downloads.read(out).unwrap(), [0]);
    }
}

#[test]
fn more_commands_than_a_query_set_holds_are_all_timed() {
    // A pass for each dispatch is past what one submit takes, too.
    let gpus = [(ANYWHERE, 5000), (AT_PASSES, 2100)];
    let gpus = gpus.map(|(features, len)| (gpu(Checks::Unvalidated, features), len));
    for (engine, len) in gpus.into_iter().chain([(TestEngine::cpu(), 5000)]) {
        let (rec, out) = chain(len);
        let downloads = engine.run_recording_with(&rec, &timed()).unwrap();
        assert_eq!(downloads.read(out).unwrap(), [len as u32]);
        let times = downloads.times().unwrap();
        for first in (0..len).step_by(50) {
            let some: Duration = (first..first + 50).map(|command| ran(&times, command)).sum();
            assert!(!some.is_zero(), "from {first} on {engine:?}");
        }
    }
}

#[test]
fn a_program_is_timed_on_the_portable_path_and_stays_baked() {
    let engine = own_gpu();
    let (rec, out) = chain(3);
    let program = engine.compile(&rec).unwrap();
    assert!(program.is_baked());
    let run = |inputs: Inputs<'_>| {
        let downloads = program.run(&inputs).unwrap();
        assert_eq!(downloads.read(out).unwrap(), [3]);
        downloads
    };
    run(Inputs::new());
    let replays = engine.statistics().baked_runs;
    assert!(!ran(&run(timed()).times().unwrap(), 1).is_zero());
    assert_eq!(engine.statistics().baked_runs, replays);
    run(Inputs::new());
    assert_eq!(engine.statistics().baked_runs, replays + 1);

    let created = engine.statistics().buffers_created;
    (0..20).for_each(|_| drop(run(timed())));
    assert_eq!(engine.statistics().buffers_created, created);
}

#[test]
fn frames_have_their_times_once_submitted_in_any_order() {
    for engine in gpus() {
        let encode = |len| engine.encode(&chain(len).0, &timed()).unwrap();
        let ((first, short), (second, long), (dropped, cancelled)) =
            (encode(1), encode(4), encode(2));
        assert!(short.try_times().unwrap().is_none());
        assert!(matches!(short.times().unwrap_err().kind(), ErrorKind::NotSubmitted));
        drop(dropped);
        assert!(matches!(cancelled.times().unwrap_err().kind(), ErrorKind::Discarded));

        engine.queue().unwrap().submit([second, first]);
        let times = pollster::block_on(long.times_async()).unwrap();
        assert!((0..4).all(|command| !ran(&times, command).is_zero()), "{times:?}");
        assert_eq!(long.try_times().unwrap().unwrap().commands(), times.commands());
        assert_eq!(short.times().unwrap().commands().len(), 2);
    }
}

#[test]
fn a_run_with_nothing_to_do_takes_no_time() {
    let mut rec = Recording::new();
    rec.upload(&[1u32]);
    for engine in engines() {
        let times = time(&engine, &rec);
        assert_eq!((times.commands(), times.total()), (&[Culled][..], Duration::ZERO));
    }
}

#[test]
fn times_that_cannot_be_had_are_an_error() {
    let (engine, (rec, out)) = (TestEngine::start(), chain(1));
    let refusals = [
        engine.run_recording_with(&rec, &timed()).unwrap_err(),
        engine.encode(&rec, &timed()).unwrap_err(),
    ];
    for error in refusals {
        assert!(
            error.is_device_error() && error.to_string().contains("TIMESTAMP_QUERY"),
            "{error}"
        );
    }
    let downloads = engine.run_recording(&rec).unwrap();
    assert!(matches!(downloads.try_times().unwrap_err().kind(), ErrorKind::NotTimed));
    assert!(downloads.times().unwrap_err().to_string().contains(".timed()"));
    assert_eq!(downloads.read(out).unwrap(), [1]);
}
