//! A replay has the checks that wgpu would have made.

use gpureel::wgpu::BufferUsages;
use gpureel::{Binding, ErrorKind, Format, Grid, ImageDesc, Inputs, Recording, Sampler};
use gpureel_tests::{TestEngine, increment, shader};

use super::{bake, replay};
use crate::support::{add_one, assert_works, host_buffer, plain, with_limits};

#[test]
fn shaders_that_stray_do_just_what_they_do_under_wgpu() {
    let stray = shader(
        "stray",
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<uniform> far: vec2u;
         @group(2) @binding(7) var image: texture_2d<u32>;
         var<workgroup> fresh: array<u32, 4>;
         @compute @workgroup_size(1) fn main() {
             var local = array(11u, 12u);
             data[0] = local[far.x];
             data[1] = 100u / far.y + 100u % far.y;
             data[2] = fresh[far.y];
             fresh[far.y] = 9u;
             data[3] = data[far.x] + textureLoad(image, vec2(far.x), 0).r;
             data[far.x] = 77u;
         }",
    );
    let mut rec = Recording::new();
    let data = rec.upload(vec![5u32; 128]);
    let image = rec.upload_image(ImageDesc::new(Format::R32Uint, [1, 1]), &[1000u32]);
    for _ in 0..2 {
        rec.dispatch(
            &stray,
            Grid::groups(1),
            (data.slice(..8), Binding::inline([64u32, 0]), image),
        );
    }
    let (out, engine) = (rec.download(data), TestEngine::start());
    let baked = replay(&engine, &bake(&engine, &rec), &Inputs::new()).read(out).unwrap();
    assert_eq!(baked, engine.run_recording(&rec).unwrap().read(out).unwrap());
    assert_eq!((&baked[..3], &baked[8..]), (&[12, 100, 0][..], &[5; 120][..]));
}

#[test]
fn an_indirect_grid_past_the_limit_does_nothing() {
    let count = shader(
        "count",
        "@group(0) @binding(0) var<storage, read_write> groups: atomic<u32>;
         @compute @workgroup_size(1) fn main() { atomicAdd(&groups, 1u); }",
    );
    let engine = with_limits(|limits| limits.max_compute_workgroups_per_dimension = 100);
    let mut rec = Recording::new();
    let (counts, own) = (rec.external::<u32>("counts", 80), rec.input::<u32>("own", 3));
    let totals =
        [counts.buffer().slice(1..), counts.buffer().slice(77..), own.buffer()].map(|counts| {
            let total = rec.buffer::<u32>(1);
            rec.dispatch(&count, Grid::indirect(counts), total);
            rec.download(total)
        });
    let program = bake(&engine, &rec);
    let buffer = host_buffer(&engine, 320, BufferUsages::INDIRECT | BufferUsages::COPY_DST);
    let cases = [
        ([1, 1, 1], 1),
        ([100, 2, 1], 200),
        ([101, 1, 1], 0),
        ([1, 1, u32::MAX], 0),
        ([0, 5, 5], 0),
        ([2, 3, 4], 24),
    ];
    for (grid, groups) in cases {
        let queue = engine.queue().unwrap();
        queue.write_buffer(&buffer, 4, bytemuck::bytes_of(&grid));
        queue.write_buffer(&buffer, 308, bytemuck::bytes_of(&[3u32, 1, 1]));
        let downloads = program.run(&Inputs::new().with(counts, &buffer).with(own, &grid)).unwrap();
        assert_eq!(
            totals.map(|total| downloads.read(total).unwrap()[0]),
            [groups, 3, groups],
            "{grid:?}"
        );
    }
    assert_eq!(engine.statistics().baked_runs, 5);
}

#[test]
fn new_scratch_memory_holds_nothing_of_anyone_elses() {
    let engine = TestEngine::start();
    let mut dirty = Recording::new();
    let secret = dirty.upload(vec![0xdead_beefu32; 1 << 18]);
    dirty.download(secret);
    engine.run_recording(&dirty).unwrap().wait().unwrap();
    engine.trim();

    let mut rec = Recording::new();
    let (buffer, image) = (
        rec.scratch::<u32>(1 << 17),
        rec.scratch_image(ImageDesc::new(Format::R32Uint, [64, 64]).with_mips(2)),
    );
    let outs = [rec.download_image::<u32>(image), rec.download(buffer)];
    let downloads = replay(&engine, &bake(&engine, &rec), &Inputs::new());
    assert!(outs.iter().all(|&out| downloads.view(out).unwrap().iter().all(|&word| word == 0)));
}

#[test]
fn a_destroyed_or_mapped_import_fails_the_run_and_no_more() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (from, to) = (rec.external::<u32>("from", 1), rec.external::<u32>("to", 1));
    rec.dispatch(&increment(), Grid::threads(1), from.buffer());
    rec.copy(from.buffer(), to.buffer());
    let program = bake(&engine, &rec);
    let storage = host_buffer(&engine, 4, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let readback = host_buffer(&engine, 4, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let inputs = Inputs::new().with(from, &storage).with(to, &readback);
    program.run(&inputs).unwrap();
    replay(&engine, &program, &inputs);

    readback.map_async(gpureel::wgpu::MapMode::Read, .., Result::unwrap);
    engine.device().unwrap().poll(gpureel::wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(*readback.get_mapped_range(..).unwrap(), 2u32.to_le_bytes());
    assert!(matches!(program.run(&inputs).unwrap_err().kind(), ErrorKind::Rejected { .. }));
    readback.unmap();
    replay(&engine, &program, &inputs).wait().unwrap();

    storage.destroy();
    for _ in 0..2 {
        let error = program.run(&inputs).unwrap_err();
        assert!(error.to_string().contains("destroyed"), "{error}");
    }
    assert_works(&engine);
}

#[test]
fn a_lost_device_fails_later_replays() {
    let (engine, (rec, out)) = (TestEngine::start(), add_one(&[1]));
    let program = bake(&engine, &rec);
    let pending = replay(&engine, &program, &Inputs::new());
    engine.device().unwrap().destroy();
    match pending.read(out) {
        Ok(values) => assert_eq!(values, [2]),
        Err(error) => assert_eq!(error.kind(), &ErrorKind::DeviceLost),
    }
    assert_eq!(program.run(&Inputs::new()).unwrap_err().kind(), &ErrorKind::DeviceLost);
    assert_eq!(engine.compile(&rec).unwrap_err().kind(), &ErrorKind::DeviceLost);
}

#[test]
fn images_are_sampled_cleared_and_copied_as_under_wgpu() {
    let sample = shader(
        "sample",
        "@group(0) @binding(0) var above: texture_2d<f32>;
         @group(0) @binding(1) var mixer: sampler;
         @group(0) @binding(2) var below: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             textureStore(below, id.xy, textureSampleLevel(above, mixer, vec2f(id.xy) * 0.7 - 0.4, 0.5));
         }",
    );
    let mut rec = Recording::new();
    let desc = ImageDesc::new(Format::Rgba8Unorm, [5, 3]).with_mips(2);
    let source = rec.upload_image(desc, crate::images::pattern(68));
    let samplers = [
        Sampler::NEAREST,
        Sampler::LINEAR.address(gpureel::AddressMode::Repeat),
        Sampler::LINEAR.anisotropy(4).address(gpureel::AddressMode::MirrorRepeat),
    ];
    let result = rec.image(desc.with_layers(4));
    rec.clear_image(result.layer(3), [0.2, 0.4, 0.6, 1.0]);
    for (layer, sampler) in (0..).zip(samplers) {
        rec.dispatch(&sample, Grid::threads([4, 3]), (source, sampler, result.mip(0).layer(layer)));
    }
    rec.copy_image(result.mip(0).layers(..2).rect([1, 1], [2, 1]), result.mip(1).layers(1..3));
    let volume = rec.image(ImageDesc::new_3d(Format::R32Sint, [2, 1, 3]));
    rec.clear_image(volume, [-3.0; 4]);
    let outs = [rec.download_image::<u8>(result), rec.download_image(volume)];
    for engine in [plain(), crate::images::with_image_features()] {
        let (portable, program) = (engine.run_recording(&rec).unwrap(), bake(&engine, &rec));
        for _ in 0..2 {
            let baked = replay(&engine, &program, &Inputs::new());
            assert_eq!(
                outs.map(|out| baked.read(out).unwrap()),
                outs.map(|out| portable.read(out).unwrap())
            );
            assert_eq!(baked.read(outs[1]).unwrap(), (-3i32).to_le_bytes().repeat(6));
        }
    }
}

#[test]
fn a_long_clear_at_any_word_zeroes_exactly_its_range() {
    let engine = TestEngine::start();
    for start in 0..5 {
        let mut rec = Recording::new();
        let data = rec.input::<u32>("data", 2056);
        rec.clear(data.buffer().slice(start..start + 2048));
        let (out, program) = (rec.download(data.buffer()), bake(&engine, &rec));
        let mut expected = [7; 2056];
        let downloads = replay(&engine, &program, &Inputs::new().with(data, &expected));
        expected[start..][..2048].fill(0);
        assert_eq!(downloads.read(out).unwrap(), expected);
    }
}
