//! What changes from one replay to the next.

use gpureel::wgpu::{self, BufferUsages, TextureUsages};
use gpureel::{Binding, Format, Grid, Inputs, Recording};
use gpureel_tests::{TestEngine, increment, next, shader};

use super::{bake, replay};
use crate::draws::row_of;
use crate::images::{host_texture, next_texel};
use crate::support::{host_buffer, plain, unvalidated};

#[test]
fn runs_in_flight_each_keep_their_own_inputs_and_parameters() {
    let mix = shader(
        "mix",
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<uniform> scale: u32;
         var<immediate> offset: u32;
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             data[id.x] = data[id.x] * scale + offset;
         }",
    );
    let mut rec = Recording::new();
    let (data, scale, offset) =
        (rec.input::<u32>("data", 2), rec.param::<u32>("scale"), rec.param::<u32>("offset"));
    let bytes = rec.input::<u8>("bytes", 3);
    rec.dispatch(&mix, Grid::groups(2), (data.buffer(), scale, Binding::inline(1u32)));
    rec.dispatch(&mix, Grid::groups(2), (data.buffer(), Binding::inline(10u32), offset));
    rec.map("x + offset", (("x", data.buffer()), ("offset", offset)), data.buffer());
    let outs = (rec.download(data.buffer()), rec.download(bytes.buffer().slice(1..)));
    for engine in [TestEngine::start(), plain()] {
        let program = bake(&engine, &rec);
        let run = |n: u32| {
            let (values, small) = ([n, 1], [n as u8; 3]);
            replay(
                &engine,
                &program,
                &Inputs::new()
                    .with(data, &values)
                    .with(scale, n)
                    .with(offset, 100 * n)
                    .with(bytes, &small),
            )
        };
        let runs: Vec<_> = (0..20).map(run).collect();
        for (n, downloads) in (0..20u32).zip(&runs).rev() {
            assert_eq!(downloads.read(outs.0).unwrap(), [n * n, n].map(|x| (x + 1) * 10 + 200 * n));
            assert_eq!(downloads.read(outs.1).unwrap(), [n as u8; 2]);
        }
        assert_eq!(engine.statistics().bakes_made, 1);
    }
}

#[test]
fn swapping_two_imports_bakes_each_way_once() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (from, to) = (rec.external::<u32>("from", 2), rec.external::<u32>("to", 2));
    rec.dispatch(&next(), Grid::threads(2), (from.buffer(), to.buffer()));
    let (out, program) = (rec.download(to.buffer()), bake(&engine, &rec));
    let buffers =
        [(); 2].map(|()| host_buffer(&engine, 8, BufferUsages::STORAGE | BufferUsages::COPY_SRC));
    for frame in 0..50 {
        let inputs =
            Inputs::new().with(from, &buffers[frame % 2]).with(to, &buffers[1 - frame % 2]);
        assert_eq!(program.run(&inputs).unwrap().read(out).unwrap(), [frame as u32 + 1; 2]);
    }
    assert_eq!((engine.statistics().bakes_made, engine.statistics().baked_runs), (2, 48));
}

#[test]
fn imports_that_seldom_return_are_never_baked() {
    let (engine, mut rec) = (unvalidated(), Recording::new());
    let port = rec.external::<u32>("data", 1);
    rec.dispatch(&increment(), Grid::threads(1), port.buffer());
    let (out, program) = (rec.download(port.buffer()), bake(&engine, &rec));
    let ring: Vec<_> = (0..40)
        .map(|_| host_buffer(&engine, 4, BufferUsages::STORAGE | BufferUsages::COPY_SRC))
        .collect();
    for round in 1..4 {
        for buffer in &ring {
            assert_eq!(
                program.run(&Inputs::new().with(port, buffer)).unwrap().read(out).unwrap(),
                [round]
            );
        }
    }
    assert_eq!(engine.statistics().bakes_made, 0);
}

#[test]
fn replays_keep_their_order_among_the_hosts_own_work() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let port = rec.external::<u32>("data", 2);
    rec.dispatch(&increment(), Grid::threads(2), port.buffer());
    let program = bake(&engine, &rec);
    let (device, queue) = (engine.device().unwrap(), engine.queue().unwrap());
    let buffer = host_buffer(
        &engine,
        8,
        BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
    );
    let (inputs, log) = (
        Inputs::new().with(port, &buffer),
        host_buffer(&engine, 80, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
    );
    for step in 0..10u32 {
        queue.write_buffer(&buffer, 0, &(100 * step).to_le_bytes());
        program.run(&inputs).unwrap();
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&buffer, 0, &log, u64::from(8 * step), 8);
        queue.submit([encoder.finish()]);
    }
    log.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let seen: Vec<u32> = bytemuck::pod_collect_to_vec(&log.get_mapped_range(..).unwrap());
    assert_eq!(seen, (0..10).flat_map(|step| [100 * step + 1, step + 1]).collect::<Vec<_>>());
    assert_eq!(engine.statistics().baked_runs, 9);
}

#[test]
fn wgpu_never_zeroes_what_a_replay_wrote() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let (data, buffer) = (rec.input::<u32>("data", 4), rec.external::<u32>("buffer", 8));
    let image = rec.external_image("image", row_of(Format::R32Uint));
    rec.copy(data.buffer(), buffer.buffer().slice(2..6));
    rec.copy_to_image(data.buffer(), image.image());
    let program = bake(&engine, &rec);
    let kept_buffer = host_buffer(&engine, 32, BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
    let kept_image = host_texture(
        &engine,
        row_of(Format::R32Uint),
        TextureUsages::COPY_DST | TextureUsages::COPY_SRC,
    );
    let inputs = |values| {
        Inputs::new().with(data, values).with(buffer, &kept_buffer).with(image, &kept_image)
    };
    program.run(&inputs(&[1u32; 4])).unwrap();
    replay(&engine, &program, &inputs(&[2, 3, 4, 5]));

    let mut read = Recording::new();
    let (buffer, image) =
        (read.external::<u32>("buffer", 8), read.external_image("image", row_of(Format::R32Uint)));
    let outs = [read.download(buffer.buffer()), read.download_image::<u32>(image.image())];
    let downloads = engine
        .run_recording_with(
            &read,
            &Inputs::new().with(buffer, &kept_buffer).with(image, &kept_image),
        )
        .unwrap();
    assert_eq!(
        outs.map(|out| downloads.read(out).unwrap()),
        [&[0, 0, 2, 3, 4, 5, 0, 0][..], &[2, 3, 4, 5]]
    );
}

#[test]
fn a_texture_that_the_host_discarded_keeps_what_the_next_replay_writes() {
    let (engine, desc) = (TestEngine::start(), row_of(Format::R32Uint));
    let step = |is_read_back: bool| {
        let mut rec = Recording::new();
        let (port, other) = (rec.external_image("image", desc), rec.image(desc));
        let (from, to) = if is_read_back { (port.image(), other) } else { (other, port.image()) };
        rec.dispatch(&next_texel(), Grid::threads(4), (from, to));
        (rec.download_image::<u32>(other), port, rec)
    };
    let ((_, port, write), (out, read_port, read)) = (step(false), step(true));
    let program = bake(&engine, &write);
    let usages = TextureUsages::RENDER_ATTACHMENT
        | TextureUsages::STORAGE_BINDING
        | TextureUsages::TEXTURE_BINDING;
    for usages in [usages, usages | TextureUsages::COPY_SRC] {
        let texture = host_texture(&engine, desc, usages);
        program.run(&Inputs::new().with(port, &texture)).unwrap();

        let view = texture.create_view(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Discard };
        let target = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops,
        };
        let mut encoder = engine.device().unwrap().create_command_encoder(&Default::default());
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        engine.queue().unwrap().submit([encoder.finish()]);

        replay(&engine, &program, &Inputs::new().with(port, &texture));
        let downloads =
            engine.run_recording_with(&read, &Inputs::new().with(read_port, &texture)).unwrap();
        assert_eq!(downloads.read(out).unwrap(), [2; 4], "{usages:?}");
    }
}

#[test]
fn a_texture_that_only_a_pass_can_clear_stays_on_the_portable_path() {
    let (engine, desc, mut rec) = (TestEngine::start(), row_of(Format::R32Uint), Recording::new());
    let port = rec.external_image("image", desc);
    rec.clear_image(port.image(), [7.0; 4]);
    let (out, program) = (rec.download_image::<u32>(port.image()), bake(&engine, &rec));
    let usages = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    for (usages, baked_runs) in [(usages, 0), (usages | TextureUsages::COPY_DST, 2)] {
        let texture = host_texture(&engine, desc, usages);
        for _ in 0..3 {
            assert_eq!(
                program.run(&Inputs::new().with(port, &texture)).unwrap().read(out).unwrap(),
                [7; 4]
            );
        }
        assert_eq!(engine.statistics().baked_runs, baked_runs);
    }
}

#[test]
fn parameters_reach_every_map_that_takes_them() {
    let mut rec = Recording::new();
    let (data, up, down) =
        (rec.input::<i32>("data", 1), rec.param::<i32>("up"), rec.param::<i32>("down"));
    let x = data.buffer();
    // Each download keeps a map from fusing with the next.
    let outs: Vec<_> = (0..40)
        .map(|_| {
            rec.map("x + 2 * up - down", (("x", x), ("up", up), ("down", down)), x);
            rec.download(x)
        })
        .collect();
    let engine = TestEngine::start();
    let program = bake(&engine, &rec);
    let run = |n: i32| {
        replay(&engine, &program, &Inputs::new().with(data, &[1]).with(up, 10 * n).with(down, n))
    };
    for (n, downloads) in (1..).zip([1, 2, 3].map(run)) {
        for (steps, &out) in (1..).zip(&outs) {
            assert_eq!(downloads.read(out).unwrap(), [1 + 19 * n * steps]);
        }
    }
}
