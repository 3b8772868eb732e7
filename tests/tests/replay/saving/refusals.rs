//! What cannot be saved is refused by name, and then nothing has run.

use gpureel::wgpu::{BufferUsages, TextureUsages};
use gpureel::{
    CallbackPass, Capture, Engine, Error, ErrorKind, Format, Grid, ImageDesc, Inputs, Recording,
    Tolerance,
};
use gpureel_tests::{TestEngine, shader};

use super::{import, texture};

/// The message, without the place of the port, which must be in this file.
fn message(error: &Error) -> String {
    assert!(matches!(error.kind(), ErrorKind::CannotCapture { .. }), "{error}");
    assert_eq!(error.location().unwrap().file().to_str(), Some(file!()));
    error.kind().to_string()
}

fn refusal(engine: &Engine, rec: &Recording, inputs: &Inputs<'_>) -> String {
    let runs = engine.statistics().runs;
    let error = engine.capture(rec, inputs).unwrap_err();
    assert_eq!(engine.statistics().runs, runs);
    engine.run_recording_with(rec, inputs).unwrap().wait().unwrap();
    message(&error)
}

#[test]
fn a_port_needs_a_run() {
    let declarations: [fn(&mut Recording); 4] = [
        |rec| _ = rec.input::<u32>("it", 1),
        |rec| _ = rec.param::<u32>("it"),
        |rec| _ = rec.external::<u32>("it", 1),
        |rec| _ = rec.external_image("it", ImageDesc::new(Format::R8Unorm, [1, 1])),
    ];
    for declare in declarations {
        let mut rec = Recording::new();
        declare(&mut rec);
        assert_eq!(
            message(&Capture::from_recording(&rec).unwrap_err()),
            "`it` cannot be saved: each run supplies it, so capture one with `Engine::capture`"
        );
    }
}

#[test]
fn a_mistake_is_the_one_that_a_run_gives() {
    let engine = TestEngine::cpu();
    let mut rec = Recording::new();
    let x = rec.buffer::<u32>(2);
    rec.clear(x.slice(1..3));
    assert_eq!(Capture::from_recording(&rec).unwrap_err(), engine.run_recording(&rec).unwrap_err());

    let (kept, state) = (rec.external::<u32>("kept", 2), engine.persistent(2).unwrap());
    rec.download(kept.buffer());
    let error = engine.capture(&rec, &Inputs::new().with(kept, &state)).unwrap_err();
    assert_eq!((error.command(), &error), (Some(0), &engine.run_recording(&rec).unwrap_err()));
}

#[test]
fn a_tolerance_must_suit_some_download() {
    let mut rec = Recording::new();
    let x = rec.upload(&[1u32]);
    rec.download(x);
    for tolerance in [Tolerance::new().ulps(1), Tolerance::new().atol(-1.0)] {
        let error =
            Capture::from_recording(&rec).unwrap().tolerance(tolerance).bundle().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidTolerance { .. }), "{error}");
    }
}

#[test]
fn callbacks_and_imports_that_cannot_be_read() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let (ui, paint) = (rec.callback("ui", (), ()), |_: &mut CallbackPass<'_>| Ok(()));
    let refused = refusal(&engine, &rec, &Inputs::new().with(ui, &paint));
    assert_eq!(refused, "`ui` cannot be saved: it is a callback, and a file cannot hold code");
    assert_eq!(message(&Capture::from_recording(&rec).unwrap_err()), refused);

    let count = shader(
        "count",
        "@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;
         @compute @workgroup_size(1) fn main() { atomicAdd(&n, 1); }",
    );
    let mut rec = Recording::new();
    let (counts, n) = (rec.external::<u32>("counts", 3), rec.buffer::<u32>(1));
    rec.dispatch(&count, Grid::indirect(counts.buffer()), n);
    rec.download(n);
    let buffer = import(&engine, BufferUsages::INDIRECT, &[2, 1, 1]);
    assert_eq!(
        refusal(&engine, &rec, &Inputs::new().with(counts, &buffer)),
        "`counts` cannot be saved: the run needs what it holds, which cannot be read without the \
         usage COPY_SRC, STORAGE or UNIFORM"
    );

    let desc = ImageDesc::new(Format::R8Uint, [2, 2]);
    let mut rec = Recording::new();
    let atlas = rec.external_image("atlas", desc);
    rec.write_image(atlas.image().rect([0, 0], [1, 1]), &[7u8]);
    let texture = texture(&engine, desc, TextureUsages::COPY_DST);
    assert_eq!(
        refusal(&engine, &rec, &Inputs::new().with(atlas, &texture)),
        "`atlas` cannot be saved: the run needs what it holds, which cannot be read without the \
         usage COPY_SRC or TEXTURE_BINDING"
    );
}
