//! Which programs are baked, and what a replay costs.

use gpureel::{Binding, CallbackPass, DrawState, Engine, Format, Grid, Inputs, Recording};
use gpureel_tests::{TestEngine, next, shader};

use super::{bake, replay};
use crate::allocations;
use crate::draws::{RED, cover, flat, paint, row, row_of};
use crate::support::{add_one, chain, unvalidated};

#[test]
fn compile_bakes_unless_told_not_to_and_run_recording_never_does() {
    let (rec, out) = add_one(&[1, 2]);
    for bakes in [true, false] {
        let engine = TestEngine::with(Engine::builder().bake(bakes));
        assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [2, 3]);
        assert_eq!(engine.statistics().bakes_made, 0);

        let program = pollster::block_on(engine.compile_async(&rec)).unwrap();
        assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [2, 3]);
        assert_eq!((program.is_baked(), engine.statistics().baked_runs), (bakes, u64::from(bakes)));
        let path = if bakes { "baked" } else { "portable: baking is turned off" };
        assert_eq!(program.to_string().lines().next(), Some(path));
        assert_eq!((engine.statistics().runs, engine.statistics().submits), (2, 2));
    }
}

#[test]
fn what_cannot_be_baked_says_why_and_runs_all_the_same() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let target = rec.image(row());
    rec.draw(&flat(DrawState::new()), [target], cover(), paint(RED, 0.0));
    let out = rec.download_image::<[u8; 4]>(target);
    let program = engine.compile(&rec).unwrap();
    assert_eq!(program.why_not_baked(), Some("it has draws"));
    assert_eq!(program.run(&Inputs::new()).unwrap().read(out).unwrap(), [RED; 4]);

    let mut rec = Recording::new();
    let port = rec.callback("ui", (), ());
    let program = engine.compile(&rec).unwrap();
    assert_eq!(program.why_not_baked(), Some("it has callbacks"));
    program.run(&Inputs::new().with(port, &|_: &mut CallbackPass<'_>| Ok(()))).unwrap();

    let mut rec = Recording::new();
    let depth = rec.image(row_of(Format::Depth32Float));
    rec.download_image::<f32>(depth);
    assert_eq!(
        engine.compile(&rec).unwrap().why_not_baked(),
        Some("it has a depth, stencil or multisampled image")
    );

    let mut rec = Recording::new();
    let image = rec.image(row());
    rec.clear_image(image.cast(Format::Rgba8UnormSrgb), [0.2; 4]);
    rec.download_image::<u8>(image);
    assert_eq!(
        engine.compile(&rec).unwrap().why_not_baked(),
        Some("it clears an image through a view in another format")
    );
    assert_eq!(engine.statistics().bakes_made, 0);
}

#[test]
fn a_baked_program_can_still_be_encoded_for_the_host() {
    let (engine, (rec, out)) = (TestEngine::start(), add_one(&[5]));
    let program = bake(&engine, &rec);
    let (commands, framed) = program.encode(&Inputs::new()).unwrap();
    let replayed = replay(&engine, &program, &Inputs::new());
    engine.queue().unwrap().submit([commands]);
    assert_eq!([framed, replayed].map(|downloads| downloads.read(out).unwrap()), [[6], [6]]);
}

#[test]
fn an_empty_program_replays() {
    let engine = TestEngine::start();
    replay(&engine, &bake(&engine, &Recording::new()), &Inputs::new()).wait().unwrap();
}

#[test]
fn a_replay_allocates_the_same_at_any_length_whatever_its_inline_values() {
    let add = shader(
        "add",
        "@group(0) @binding(0) var<storage, read_write> total: u32;
         @group(0) @binding(1) var<uniform> fixed: u32;
         var<immediate> given: u32;
         @compute @workgroup_size(1) fn main() { total += fixed * given; }",
    );
    let engine = unvalidated();
    let allocated_bytes = |steps: u32| {
        let mut rec = Recording::new();
        let (first, given) = (rec.upload(vec![0u32; 1024]), rec.param::<u32>("given"));
        let total = chain(&mut rec, &next(), first, steps as usize).slice(..1);
        (0..steps).for_each(|step| {
            rec.dispatch(&add, Grid::groups(1), (total, Binding::inline(step), given))
        });
        let (out, program) = (rec.download(total), bake(&engine, &rec));
        let run = |_| {
            let (downloads, size_bytes) =
                allocations::count(|| program.run(&Inputs::new().with(given, 2)));
            assert_eq!(downloads.unwrap().read(out).unwrap(), [steps * steps]);
            size_bytes
        };
        (0..5).map(run).min().unwrap()
    };
    let (short, long) = (allocated_bytes(4), allocated_bytes(900));
    assert!(long <= short + short / 4, "{short} bytes for a short one, {long} for a long one");
    assert_eq!(engine.statistics().baked_runs, 10);
}
