//! The shape of the API: its examples, its traits, and what a recording tells of itself.

use gpureel::{
    Backend, BufProxy, CommandKind, Download, DownloadView, Downloads, Engine, Error, Format, Grid,
    ImageDesc, Inputs, Persistent, Program, Recording, Shader,
};
use gpureel_tests::{TestEngine, increment, next, own_gpu};

use crate::support::run;

const WGSL: &str = "
    @group(0) @binding(0) var<storage, read> src: array<f32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = 2.0 * src[id.x]; }
    }";

#[test]
fn the_example_of_running_once() -> gpureel::Result<()> {
    let engine = own_gpu();
    let double = engine.add_shader("double", WGSL)?;

    let mut rec = Recording::new();
    let x = rec.upload(&[1.0f32, 2.0, 3.0]);
    let y = rec.buffer::<f32>(3);
    rec.dispatch(&double, Grid::threads(3), (x, y));
    let out = rec.download(y);

    let downloads = engine.run_recording(&rec)?;
    assert_eq!(downloads.read(out)?, [2.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn the_example_of_compiling() -> gpureel::Result<()> {
    let engine = own_gpu();
    let double = engine.add_shader("double", WGSL)?;

    let mut rec = Recording::new();
    let x = rec.input::<f32>("x", 3);
    let y = rec.buffer::<f32>(3);
    rec.dispatch(&double, Grid::threads(3), (x.buffer(), y));
    let out = rec.download(y);

    let program = engine.compile(&rec)?;
    let downloads = program.run(&Inputs::new().with(x, &[5.0f32, 6.0, 7.0]))?;
    assert_eq!(downloads.read(out)?, [10.0, 12.0, 14.0]);
    Ok(())
}

// The compiler checks these.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Engine, Program, Recording, Error, Downloads)>();
    is_shareable::<(Shader, Persistent<f32>, Inputs<'_>, DownloadView<'_, f32>)>();
    is_shareable::<(BufProxy<f32>, Download<f32>)>();
};

#[test]
fn every_future_can_move_to_another_thread() {
    fn elsewhere<F: Future<Output: Send> + Send>(future: F) -> F::Output {
        std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join().unwrap())
    }
    assert_eq!(elsewhere(gpureel::devices_async()), gpureel::devices());
    let engine = elsewhere(Engine::builder().backend(Backend::Wgpu).build_async()).unwrap();
    assert_eq!(engine.device_info().backend(), Backend::Wgpu);
    let mut rec = Recording::new();
    let x = rec.input::<u32>("x", 2);
    let out = rec.download(x.buffer());
    let inputs = Inputs::new().with(x, &[4, 5]);
    let program = elsewhere(engine.compile_async(&rec)).unwrap();

    let once = elsewhere(engine.run_recording_async(&rec, &inputs)).unwrap();
    let compiled = elsewhere(program.run_async(&inputs)).unwrap();
    elsewhere(once.wait_async()).unwrap();
    for downloads in [once, compiled] {
        assert_eq!(elsewhere(downloads.read_async(out)).unwrap(), [4, 5]);
    }
}

#[test]
fn commands_can_be_read_back() {
    let next = next();
    let mut rec = Recording::new();
    let x = rec.upload(&[0u32; 130]);
    let y = rec.buffer::<u32>(130);
    let line = line!() + 1;
    rec.label("step").dispatch(&next, Grid::threads(130), (x, y));
    rec.clear(x.slice(1..3));
    rec.copy(y.slice(..2), x.slice(4..6));
    rec.download(x);

    let commands: Vec<_> = rec.commands().collect();
    let kinds: Vec<_> = commands.iter().map(|command| command.kind()).collect();
    use CommandKind::{Clear, Copy, Dispatch, Download, Upload};
    assert_eq!(kinds, [Upload, Dispatch, Clear, Copy, Download]);
    let [_, dispatch, clear, copy, download] = commands[..] else { unreachable!() };
    assert_eq!((dispatch.shader(), dispatch.workgroups()), (Some(&next), Some([3, 1, 1])));
    assert_eq!((dispatch.label(), dispatch.location().line()), (Some("step"), Some(line)));
    assert_eq!(dispatch.reads(), [x, y]);
    assert_eq!(dispatch.writes(), [y]);
    assert_eq!((clear.label(), clear.shader()), (None, None));
    assert_eq!(clear.writes()[0].bytes(), 4..12);
    assert_eq!(copy.reads(), [y.slice(..2)]);
    assert!(copy.writes()[0].shares_buffer_with(x) && !copy.writes()[0].shares_buffer_with(y));
    assert!(download.writes().is_empty());
}

#[test]
fn a_printed_program_shows_labels() {
    let mut rec = Recording::new();
    let counts = rec.label("histogram").buffer::<u32>(4);
    rec.label("tally").dispatch(&increment(), Grid::threads(4), counts);
    rec.download(counts);
    let text = TestEngine::start().compile(&rec).unwrap().to_string();
    assert!(text.contains("histogram") && text.contains("tally"), "{text}");
}

#[test]
fn a_cast_shows_the_same_bytes() {
    let mut rec = Recording::new();
    let floats = rec.upload(&[0.5f32, 1.0, 2.0]);
    rec.dispatch(&increment(), Grid::threads(2), floats.slice(1..).cast::<u32>());
    rec.write(floats.cast::<u8>().slice(3..4), &[0xbf]);
    let values = run(&TestEngine::start(), rec, floats.cast::<[f32; 3]>());
    assert_eq!(values, [[-0.5, 1.0f32.next_up(), 2.0f32.next_up()]]);
}

#[test]
fn a_description_takes_another_format_and_keeps_the_rest() {
    let of = |format| ImageDesc::new(format, [8, 4]).with_mips(2).with_layers(3);
    assert_eq!(of(Format::Bgra8Unorm).with_format(Format::Rgba16Float), of(Format::Rgba16Float));
}

#[test]
fn an_empty_recording_runs() {
    let engine = TestEngine::start();
    engine.run_recording(&Recording::new()).unwrap().wait().unwrap();
    assert_eq!(engine.statistics().runs, 1);
}
