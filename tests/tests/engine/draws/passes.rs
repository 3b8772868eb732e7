//! Which draws share a render pass, which are culled, and which targets are stored.

use gpureel::internals::{Settings, Summary, plan};
use gpureel::{CommandKind, DrawState, Engine, Format, Grid, Inputs, Recording};
use gpureel_tests::{TestEngine, increment};

use super::*;

fn summary(rec: &Recording) -> Summary {
    plan(rec, Settings::default()).unwrap().summary()
}

/// Adds one to `counter` for each fragment, and gives what it was.
fn counting() -> DrawShader {
    let wgsl = format!(
        "{COVER} @group(0) @binding(1) var<storage, read_write> counter: atomic<u32>;
        @fragment fn count() -> @location(0) u32 {{ return atomicAdd(&counter, 1u); }}"
    );
    draw_shader(&wgsl, DrawState::new())
}

#[test]
fn uploads_and_unrelated_dispatches_do_not_part_neighbours() {
    let (shader, mut rec) = (flat(DrawState::new()), Recording::new());
    let (target, other, color) = (rec.image(row()), rec.buffer::<u32>(1), rec.scratch::<f32>(8));
    for (column, channel) in [(0, 0), (1, 1), (2, 2)] {
        let mut value = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        value[channel] = 1.0;
        rec.write(color, &value);
        rec.draw(&shader, [target], columns(column, 1), color);
        rec.dispatch(&increment(), Grid::threads(1), other);
    }
    let (out, count) = (rec.download_image::<[u8; 4]>(target), rec.download(other));
    for (optimize, render_passes) in [(true, 1), (false, 4)] {
        let engine = TestEngine::with(Engine::builder().optimize(optimize));
        let downloads = engine.run_recording(&rec).unwrap();
        assert_eq!(downloads.read(out).unwrap(), [RED, GREEN, BLUE, NONE]);
        assert_eq!(downloads.read(count).unwrap(), [3]);
        assert_eq!(engine.statistics().render_passes, render_passes);
    }
}

#[test]
fn a_change_to_what_a_pass_reads_or_draws_to_ends_it() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let (target, color) =
        (rec.image(row()), rec.upload(&[1.0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]));
    rec.draw(&shader, [target], columns(0, 1), color);
    rec.write(color.slice(..2), &[0.0, 1.0]);
    rec.draw(&shader, [target], columns(1, 2), color);
    rec.write_image(target.rect([2], [2]), &[BLUE; 2]);
    rec.draw(&shader, [target], columns(3, 1), color);
    assert_eq!(colors(&engine, rec, target), [RED, GREEN, BLUE, GREEN]);
    assert_eq!(engine.statistics().render_passes, 3);
}

#[test]
fn a_draw_sees_the_storage_that_the_one_before_wrote() {
    let (engine, shader, mut rec) = (TestEngine::start(), counting(), Recording::new());
    let (target, counter) = (rec.image(row_of(Format::R32Uint)), rec.upload(&[5u32]));
    for column in [3, 1, 2, 0] {
        rec.draw(&shader, [target], columns(column, 1), (paint(NONE, 0.0), counter));
    }
    assert_eq!(texels::<u32>(&engine, rec, target), [8, 6, 7, 5]);
}

#[test]
fn a_draw_is_kept_for_its_storage_writes_alone() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (target, counter) = (rec.image(row_of(Format::R32Uint)), rec.buffer::<u32>(1));
    rec.draw(&counting(), [target], cover(), (paint(NONE, 0.0), counter));
    assert_eq!(crate::support::run(&engine, rec, counter), [4]);
}

#[test]
fn passes_whose_targets_nothing_needs_are_culled() {
    let (shader, mut rec) = (flat(DrawState::new().depth_write(false)), Recording::new());
    let (shown, unseen, depth) =
        (rec.image(row()), rec.image(row()), rec.image(row_of(Format::Depth32Float)));
    rec.draw(&shader, [shown], cover(), paint(RED, 0.0));
    rec.clear_image(shown, [0.0; 4]);
    rec.draw(&shader, [unseen, depth], cover(), paint(RED, 0.0));
    rec.draw(&shader, [shown], columns(0, 1), paint(GREEN, 0.0));
    rec.download_image::<f32>(depth);
    let before_download = summary(&rec);
    assert_eq!((before_download.draws, before_download.culled), (0, 4));
    rec.download_image::<u8>(shown);
    assert_eq!((summary(&rec).draws, summary(&rec).culled), (1, 2));
    assert_eq!(colors(&TestEngine::start(), rec, shown), [GREEN, NONE, NONE, NONE]);
}

#[test]
fn a_target_is_stored_only_if_something_may_read_it() {
    let discarded = |reads_depth: bool, depth_is_external: bool| {
        let mut rec = Recording::new();
        let desc = row_of(Format::Depth32Float).with_samples(4);
        let depth = if depth_is_external {
            rec.external_image("depth", desc).image()
        } else {
            rec.image(desc)
        };
        let (samples, target) =
            (rec.image(row().with_samples(4)), rec.external_image("target", row()).image());
        rec.draw(&flat(DrawState::new()), [samples, depth], cover(), paint(RED, 0.0));
        rec.resolve(samples, target);
        if reads_depth {
            let kept = rec.external_image("kept", desc).image();
            rec.copy_image(depth, kept);
        }
        assert_eq!(summary(&rec).render_passes, 1);
        summary(&rec).discarded_targets
    };
    assert_eq!(
        [discarded(false, false), discarded(true, false), discarded(false, true)],
        [2, 1, 1]
    );
}

#[test]
fn thousands_of_render_passes_are_split_over_submits() {
    let (engine, shader, mut rec) = (crate::support::unvalidated(), counting(), Recording::new());
    let (target, counter) = (rec.image(row_of(Format::R32Uint)), rec.buffer::<u32>(1));
    for _ in 0..1100 {
        rec.draw(&shader, [target], columns(0, 1), (paint(NONE, 0.0), counter));
    }
    assert_eq!(texels::<u32>(&engine, rec, target), [1099, 0, 0, 0]);
    assert_eq!(engine.statistics().submits, 2);
}

#[test]
fn draws_recorded_apart_can_be_joined_and_read_back() {
    let (shader, mut rec, mut other) = (flat(DrawState::new()), Recording::new(), Recording::new());
    let (first, second) = (rec.image(row()), other.external_image("second", row()));
    rec.draw(&shader, [first], columns(0, 1), paint(RED, 0.0));
    other.copy_image(first, second.image());
    other.label("last").draw(&shader, [second.image()], columns(1, 1), paint(GREEN, 0.0));
    let out = other.download_image::<[u8; 4]>(second.image());
    rec.join(other);

    use CommandKind::{Copy, Download, Draw};
    assert_eq!(
        rec.commands().map(|command| command.kind()).collect::<Vec<_>>(),
        [Draw, Copy, Draw, Download]
    );
    let (copy, draw) = (rec.commands().nth(1).unwrap(), rec.commands().nth(2).unwrap());
    assert_eq!((copy.images_read(), copy.images_written()), (vec![first], vec![second.image()]));
    assert_eq!((draw.draw_shader(), draw.images_written()), (Some(&shader), vec![second.image()]));

    let engine = TestEngine::start();
    let kept = engine.persistent_image(row()).unwrap();
    let downloads = engine.run_recording_with(&rec, &Inputs::new().with(second, &kept)).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [RED, GREEN, NONE, NONE]);
}
