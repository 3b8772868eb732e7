//! Transient, persistent and imported images, and the memory that they take.

use gpureel::wgpu::TextureUsages;
use gpureel::{
    Compare, DrawState, Engine, ErrorKind, Format, Grid, ImageDesc, ImageProxy, Inputs, Recording,
    Statistics, describe_texture,
};
use gpureel_tests::TestEngine;

use super::{host_texture, next_texel};
use crate::draws::{BLUE, GREEN, NONE, RED, columns, cover, flat, paint, row, row_of};
use crate::support::{MIB, unvalidated};

/// Raises the first texel by one so many times, each into a new image.
fn chain(rec: &mut Recording, desc: ImageDesc, steps: u32) -> ImageProxy {
    let (step, first) = (next_texel(), rec.image(desc));
    (0..steps).fold(first, |from, _| {
        let to = rec.scratch_image(desc);
        rec.dispatch(&step, Grid::threads(1), (from, to));
        to
    })
}

fn first_texel(engine: &Engine, mut rec: Recording, image: ImageProxy) -> gpureel::Result<u32> {
    let out = rec.download_image::<u32>(image.rect([0, 0], [1, 1]));
    Ok(engine.run_recording(&rec)?.read(out)?[0])
}

fn created(statistics: Statistics) -> [u64; 6] {
    let s = statistics;
    [
        s.buffers_created,
        s.images_created,
        s.views_created,
        s.samplers_created,
        s.bind_groups_created,
        s.pipelines_created,
    ]
}

#[test]
fn a_chain_of_images_takes_the_memory_of_two() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let last = chain(&mut rec, ImageDesc::new(Format::R32Uint, [512, 512]), 50);
    assert_eq!(first_texel(&engine, rec, last), Ok(50));
    assert_eq!(
        (engine.statistics().images_created, engine.statistics().transient_bytes / MIB),
        (2, 2)
    );
}

#[test]
fn images_count_toward_the_budget_and_give_way_under_it() {
    let engine = TestEngine::with(Engine::builder().memory_budget(3 * MIB));
    let run = |size| {
        let mut rec = Recording::new();
        let last = chain(&mut rec, ImageDesc::new(Format::R32Uint, size), 3);
        first_texel(&engine, rec, last)
    };
    assert_eq!([run([512, 512]), run([511, 513])], [Ok(3), Ok(3)]);
    assert!(engine.statistics().transient_bytes <= 3 * MIB);
    let kept = engine.persistent_image(ImageDesc::new(Format::Rgba16Float, [512, 512])).unwrap();
    assert_eq!(engine.statistics().persistent_bytes, 2 * MIB);
    assert!(matches!(run([512, 512]).unwrap_err().kind(), ErrorKind::OverBudget { .. }));
    drop(kept);
    assert_eq!(run([512, 512]), Ok(3));
}

#[test]
fn last_frames_depth_hides_what_lies_behind_it() {
    let engine = TestEngine::start();
    let kept = engine.persistent_image(row_of(Format::Depth32Float)).unwrap();
    let shader = flat(DrawState::new().depth_test(Compare::Greater));
    let frame = |draw, color, depth| {
        let mut rec = Recording::new();
        let (target, port) = (rec.image(row()), rec.external_image("depth", kept.desc()));
        rec.draw(&shader, [target, port.image()], draw, paint(color, depth));
        let out = rec.download_image::<[u8; 4]>(target);
        engine
            .run_recording_with(&rec, &Inputs::new().with(port, &kept))
            .unwrap()
            .read(out)
            .unwrap()
    };
    assert_eq!(frame(columns(1, 2), RED, 0.75), [NONE, RED, RED, NONE]);
    assert_eq!(frame(cover(), GREEN, 0.5), [GREEN, NONE, NONE, GREEN]);
}

#[test]
fn a_clear_that_nothing_uses_still_reaches_an_external_image() {
    let engine = TestEngine::start();
    let desc = row().with_layers(2);
    let texture =
        host_texture(&engine, desc, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
    assert_eq!(describe_texture(&texture), Ok(desc));
    let mut rec = Recording::new();
    let port = rec.external_image("target", desc);
    let before = rec.download_image::<[u8; 4]>(port.image().rect([0], [1]));
    rec.clear_image(port.image().layer(1), [0.0, 0.0, 1.0, 1.0]);
    let inputs = Inputs::new().with(port, &texture);
    let seen =
        [(); 2].map(|()| engine.run_recording_with(&rec, &inputs).unwrap().read(before).unwrap());
    assert_eq!(seen, [[NONE, NONE], [NONE, BLUE]]);
}

#[test]
fn a_frame_creates_nothing_once_warm_though_its_imports_swap() {
    let (engine, mut rec) = (unvalidated(), Recording::new());
    let desc = row_of(Format::R32Uint);
    let (from, to) = (rec.external_image("from", desc), rec.external_image("to", desc));
    let between = rec.scratch_image(desc);
    rec.dispatch(&next_texel(), Grid::threads(4), (from.image(), between));
    rec.dispatch(&next_texel(), Grid::threads(4), (between, to.image()));
    let target = rec.image(row());
    rec.draw(&flat(DrawState::new()), [target], cover(), paint(RED, 0.0));
    rec.download_image::<u8>(target);
    let out = rec.download_image::<u32>(to.image());

    let usages =
        TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
    let textures = [(); 2].map(|()| host_texture(&engine, desc, usages));
    let frame = |index: usize| {
        let inputs =
            Inputs::new().with(from, &textures[index % 2]).with(to, &textures[1 - index % 2]);
        engine.run_recording_with(&rec, &inputs).unwrap().read(out).unwrap()[0]
    };
    (0..4).for_each(|index| _ = frame(index));
    let warm = created(engine.statistics());
    (4..400).for_each(|index| assert_eq!(frame(index), 2 * index as u32 + 2));
    assert_eq!(created(engine.statistics()), warm);
}

#[test]
fn a_window_resized_a_thousand_times_holds_only_what_one_frame_needs() {
    let (engine, step) = (unvalidated(), next_texel());
    let mut held = Vec::new();
    for frame in 0..1000 {
        let desc = ImageDesc::new(Format::R32Uint, [500 + frame % 500, 300 + frame / 500]);
        let window = host_texture(&engine, desc, TextureUsages::STORAGE_BINDING);
        let mut rec = Recording::new();
        let (port, between) = (rec.external_image("window", desc), rec.scratch_image(desc));
        rec.dispatch(&step, Grid::threads(1), (between, port.image()));
        engine.run_recording_with(&rec, &Inputs::new().with(port, &window)).unwrap();
        held.push((engine.statistics().transient_bytes, engine.statistics().cached_bind_groups));
    }
    let (most_bytes, most_groups) =
        held.iter().fold((0, 0), |most, now| (now.0.max(most.0), now.1.max(most.1)));
    assert!(
        most_bytes <= 999 * 301 * 4 && most_groups == 1,
        "{most_bytes} bytes, {most_groups} bind groups"
    );
    assert!(engine.statistics().plans_made < 5);
}

#[test]
fn a_window_dragged_back_and_forth_keeps_few_of_the_sizes_on_its_way() {
    let (engine, step) = (unvalidated(), next_texel());
    for width in (0..3).flat_map(|_| (100..140).chain((101..=140).rev())) {
        let desc = ImageDesc::new(Format::R32Uint, [width, 100]);
        let window = host_texture(&engine, desc, TextureUsages::STORAGE_BINDING);
        let mut rec = Recording::new();
        let (port, between) = (rec.external_image("window", desc), rec.scratch_image(desc));
        rec.dispatch(&step, Grid::threads(1), (between, port.image()));
        engine.run_recording_with(&rec, &Inputs::new().with(port, &window)).unwrap();
        // Each end always gives way to the same size, and so looks as if it took turns.
        let held_bytes = engine.statistics().transient_bytes;
        assert!(held_bytes <= 5 * 140 * 400, "{held_bytes} bytes at {width}");
    }
}

#[test]
fn images_of_several_sizes_that_take_turns_all_stay() {
    let (engine, step) = (unvalidated(), next_texel());
    let descs = [8, 16, 32].map(|size| ImageDesc::new(Format::R32Uint, [size; 2]));
    let windows = descs.map(|desc| host_texture(&engine, desc, TextureUsages::STORAGE_BINDING));
    let round = || {
        for (desc, window) in descs.into_iter().zip(&windows) {
            let mut rec = Recording::new();
            let (port, between) = (rec.external_image("window", desc), rec.scratch_image(desc));
            rec.dispatch(&step, Grid::threads(1), (between, port.image()));
            engine
                .run_recording_with(&rec, &Inputs::new().with(port, window))
                .unwrap()
                .wait()
                .unwrap();
        }
        created(engine.statistics())
    };
    let [_, second, third, fourth] = [(); 4].map(|()| round());
    assert_eq!([third, fourth], [second; 2]);
}

#[test]
fn a_destroyed_import_or_a_view_that_it_lacks_is_an_error_each_time() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let port = rec.external_image("target", row());
    rec.draw(
        &flat(DrawState::new()),
        [port.image().cast(Format::Rgba8UnormSrgb)],
        cover(),
        paint(RED, 0.0),
    );
    let texture = host_texture(&engine, row(), TextureUsages::RENDER_ATTACHMENT);
    for _ in 0..2 {
        let error =
            engine.run_recording_with(&rec, &Inputs::new().with(port, &texture)).unwrap_err();
        assert!(error.to_string().contains("Rgba8UnormSrgb"), "{error}");
    }
    let kept = engine.persistent_image(row()).unwrap();
    engine.run_recording_with(&rec, &Inputs::new().with(port, &kept)).unwrap().wait().unwrap();

    let mut rec = Recording::new();
    let port = rec.external_image("target", row());
    rec.clear_image(port.image(), [0.0; 4]);
    engine.run_recording_with(&rec, &Inputs::new().with(port, &texture)).unwrap().wait().unwrap();
    texture.destroy();
    let error = engine.run_recording_with(&rec, &Inputs::new().with(port, &texture)).unwrap_err();
    assert!(error.to_string().contains("destroyed"), "{error}");
}
