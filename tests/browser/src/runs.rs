//! Running and reading, where nothing may block.

use std::time::Duration;

use gpureel::{Binding, Engine, ErrorKind, Grid, Inputs, Job, JobArguments, Recording};

use crate::support::{Host, add_one, engine, next};

pub async fn a_dispatch_is_downloaded() {
    assert_eq!(gpureel::devices_async().await[0].api(), "WebGPU");
    // Large enough for the copies that use threads elsewhere.
    let values: Vec<u32> = (0..3 << 20).collect();
    let (rec, out) = add_one(&values);
    let downloads = engine().await.run_recording(&rec).unwrap();
    assert!(downloads.read_async(out).await.unwrap().into_iter().eq(1..=3 << 20));
}

pub async fn a_program_runs_twice_and_then_creates_nothing() {
    let (engine, mut rec) = (engine().await, Recording::new());
    let (x, y) = (rec.input::<u32>("x", 2), rec.buffer::<u32>(2));
    let total = rec.external::<u32>("total", 2);
    rec.dispatch(&next(), Grid::threads(2), (x.buffer(), y));
    rec.map("t + y", (("t", total.buffer()), ("y", y)), total.buffer());
    let out = rec.download(total.buffer());
    let program = engine.compile_async(&rec).await.unwrap();
    let state = engine.persistent::<u32>(2).unwrap();
    let run = async |values: [u32; 2]| {
        let inputs = Inputs::new().with(x, &values).with(total, &state);
        program.run_async(&inputs).await.unwrap().read_async(out).await.unwrap()
    };
    assert_eq!(run([1, 2]).await, [2, 3]);
    let warm = engine.statistics();
    assert_eq!(run([10, 20]).await, [13, 24]);
    let now = engine.statistics();
    assert_eq!(now.buffers_created, warm.buffers_created);
    assert_eq!(now.bind_groups_created, warm.bind_groups_created);
    assert_eq!(now.pipelines_created, warm.pipelines_created);
}

pub async fn a_call_that_would_block_is_an_error() {
    let engine = Engine::builder().max_runs_in_flight(1).build_async().await.unwrap();
    let (rec, out) = add_one(&[1]);
    let downloads = engine.run_recording(&rec).unwrap();
    for (error, twin) in [
        (Engine::new().err(), "build_async"),
        (engine.run_recording(&rec).err(), "run_recording_async"),
        (downloads.read(out).err(), "read_async"),
        (downloads.view(out).err(), "wait_async"),
        (downloads.wait_timeout(Duration::from_secs(1)).err(), "wait_async"),
    ] {
        let error = error.unwrap();
        assert!(matches!(error.kind(), ErrorKind::WouldBlock { .. }), "{error}");
        assert!(error.to_string().contains(twin), "{error}");
    }
    assert_eq!(downloads.try_read(out), Ok(None));

    let later = engine.run_recording_async(&rec, &Inputs::new()).await.unwrap();
    assert_eq!(downloads.read(out).unwrap(), [2]);
    later.wait_async().await.unwrap();
    assert_eq!(*later.view(out).unwrap(), [2]);
}

pub async fn a_shader_uses_subgroups_and_an_immediate() {
    let wgsl = "
        @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        var<immediate> each: u32;
        @compute @workgroup_size(64) fn main(@builtin(subgroup_invocation_id) lane: u32) {
            let sum = subgroupAdd(each);
            if lane == 0u { atomicAdd(&total, sum); }
        }";
    let (engine, mut rec) = (engine().await, Recording::new());
    let total = rec.buffer::<u32>(1);
    let sum = engine.add_shader("sum", wgsl).unwrap();
    rec.dispatch(&sum, Grid::groups(1), (total, Binding::inline(2u32)));
    let out = rec.download(total);
    assert_eq!(engine.run_recording(&rec).unwrap().read_async(out).await.unwrap(), [128]);
}

pub async fn a_struct_keeps_its_explicit_layout() {
    let wgsl = "
        struct Inner { a: u32, @align(16) b: u32 }
        struct Flags { up: bool, down: bool, by: u32 }
        struct Outer { @size(8) first: u32, @size(8) second: u32, items: array<Inner> }
        @group(0) @binding(0) var<storage, read_write> data: Outer;
        @compute @workgroup_size(1) fn main() {
            var flags = Flags(true, false, u32(modf(f32(data.first) + 1.5).whole));
            data.second = flags.by;
            data.items[1] = Inner(2u, 3u);
        }";
    let (engine, mut rec) = (engine().await, Recording::new());
    let data = rec.buffer::<u32>(20);
    rec.dispatch(&engine.add_shader("layout", wgsl).unwrap(), Grid::groups(1), data);
    let out = rec.download(data);
    let mut expected = [0; 20];
    [expected[2], expected[12], expected[16]] = [1, 2, 3];
    assert_eq!(engine.run_recording(&rec).unwrap().read_async(out).await.unwrap(), expected);
}

pub async fn the_recording_files_give_their_answers() {
    let host = Host::start().await;
    for (name, text) in include!(concat!(env!("OUT_DIR"), "/cases.rs")) {
        crate::say(&format!("  {name}"));
        let instance = Job::parse(text, name).unwrap().record(&JobArguments::new()).unwrap();
        let started = host.engine.run_recording(instance.recording());
        if name == "reduce-f64.toml" {
            assert!(matches!(started.unwrap_err().kind(), ErrorKind::MissingFeature { .. }));
            continue;
        }
        let downloads = started.unwrap();
        downloads.wait_async().await.unwrap_or_else(|error| panic!("{error}"));
        for output in instance.outputs() {
            let expectation = output.expectation().unwrap().unwrap();
            expectation.check(&downloads.view(output.download()).unwrap()).unwrap();
        }
    }
    assert_eq!(host.errors_heard().await, [""; 0]);
}
