//! The caller's own wgpu code, between recorded commands.

use std::sync::Mutex;

use gpureel::{CallbackPass, ErrorKind, Grid, Inputs, Recording, wgpu};
use gpureel_tests::{TestEngine, increment};

use super::*;
use crate::support::{add_one, assert_works};

fn clear_to_green(pass: &mut CallbackPass<'_>, image: ImageProxy) -> gpureel::Result<()> {
    let view = pass.view(image)?;
    let ops = wgpu::Operations {
        load: wgpu::LoadOp::Clear(wgpu::Color::GREEN),
        store: wgpu::StoreOp::Store,
    };
    let target = wgpu::RenderPassColorAttachment {
        view: &view,
        depth_slice: None,
        resolve_target: None,
        ops,
    };
    pass.encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(target)],
        ..Default::default()
    });
    Ok(())
}

#[test]
fn a_callback_draws_between_draws_in_a_run_or_a_frame() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let target = rec.image(row().with_layers(2));
    rec.draw(&shader, [target.layer(0)], columns(0, 1), paint(RED, 0.0));
    let ui = rec.callback("ui", (), target);
    rec.draw(&shader, [target.layer(1)], columns(1, 1), paint(BLUE, 0.0));
    let out = rec.download_image::<[u8; 4]>(target);

    let paint_ui = |pass: &mut CallbackPass<'_>| clear_to_green(pass, target.layer(1));
    let inputs = Inputs::new().with(ui, &paint_ui);
    let program = engine.compile(&rec).unwrap();
    let (commands, framed) = program.encode(&inputs).unwrap();
    engine.queue().unwrap().submit([commands]);
    for downloads in [framed, program.run(&inputs).unwrap()] {
        assert_eq!(
            downloads.read(out).unwrap(),
            [RED, NONE, NONE, NONE, GREEN, BLUE, GREEN, GREEN]
        );
    }
}

#[test]
fn callbacks_that_begin_passes_can_follow_each_other() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let target = rec.image(row().with_layers(3));
    let paint_layer =
        |layer| move |pass: &mut CallbackPass<'_>| clear_to_green(pass, target.layer(layer));
    let functions = [0, 1, 2].map(paint_layer);
    let inputs = ["a", "b", "c"]
        .into_iter()
        .zip(&functions)
        .fold(Inputs::new(), |inputs, (name, function)| {
            inputs.with(rec.callback(name, (), target), function)
        });
    let out = rec.download_image::<[u8; 4]>(target);
    let downloads = engine.run_recording_with(&rec, &inputs).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [GREEN; 12]);
}

#[test]
fn a_callback_reads_and_writes_ranges_of_buffers_and_can_use_the_engine() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (from, to) = (rec.upload(&[1u32, 2, 3]), rec.buffer::<u32>(3));
    rec.dispatch(&increment(), Grid::threads(3), from);
    let port = rec.callback("copy", from, to.slice(1..));
    rec.dispatch(&increment(), Grid::threads(3), to);
    let out = rec.download(to);
    let copy = |pass: &mut CallbackPass<'_>| {
        let (inner, inner_out) = add_one(&[7, 8, 9]);
        assert_eq!(engine.run_recording(&inner)?.read(inner_out)?, [8, 9, 10]);
        engine.trim();
        let (from, to) = (pass.buffer(from.slice(1..))?, pass.buffer(to.slice(1..))?);
        pass.encoder().copy_buffer_to_buffer(
            from.buffer(),
            from.offset(),
            to.buffer(),
            to.offset(),
            8,
        );
        Ok(())
    };
    let downloads = engine.run_recording_with(&rec, &Inputs::new().with(port, &copy)).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [1, 4, 5]);
    assert_eq!(
        engine.statistics().cached_bind_groups,
        0,
        "none may keep the trimmed buffers alive"
    );
}

#[test]
fn callbacks_keep_their_order_and_go_only_if_their_declared_writes_are_not_needed() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (late, unneeded) = (rec.buffer::<u32>(1), rec.buffer::<u32>(1));
    rec.dispatch(&increment(), Grid::threads(1), late);
    let ports =
        [rec.callback("a", late, ()), rec.callback("b", (), unneeded), rec.callback("c", (), ())];
    let calls = Mutex::new(String::new());
    let note = |name| {
        let calls = &calls;
        move |_: &mut CallbackPass<'_>| {
            calls.lock().unwrap().push(name);
            Ok(())
        }
    };
    let functions = ['a', 'b', 'c'].map(note);
    let inputs = ports
        .into_iter()
        .zip(&functions)
        .fold(Inputs::new(), |inputs, (port, f)| inputs.with(port, f));
    engine.run_recording_with(&rec, &inputs).unwrap().wait().unwrap();
    assert_eq!(*calls.lock().unwrap(), "ac");
}

#[test]
fn a_callback_that_fails_fails_its_run_and_changes_nothing() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (port, hidden) = (rec.external_image("kept", row()), rec.image(row()));
    rec.write_image(port.image(), &[RED; 4]);
    let ui = rec.callback("ui", (), port.image());
    let kept = engine.persistent_image(row()).unwrap();
    let run = |function: &(dyn Fn(&mut CallbackPass<'_>) -> gpureel::Result<()> + Sync)| {
        engine
            .run_recording_with(&rec, &Inputs::new().with(port, &kept).with(ui, &function))
            .map(drop)
    };

    let undeclared = run(&|pass| clear_to_green(pass, hidden)).unwrap_err();
    assert_eq!(
        undeclared.to_string(),
        "the callback `ui` asked for an image or view that it did not declare"
    );
    let rejected = run(&|pass| {
        pass.encoder().pop_debug_group();
        pass.encoder().pop_debug_group();
        Ok(())
    });
    assert!(matches!(rejected.unwrap_err().kind(), ErrorKind::Rejected { .. }));
    let own = ErrorKind::Custom { message: "no fonts".to_owned() };
    let failed = run(&|_| Err(own.clone().into())).unwrap_err();
    assert_eq!((failed.kind(), failed.is_device_error()), (&own, false));
    let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        run(&|_| std::panic::resume_unwind(Box::new(())))
    }));
    assert!(panicked.is_err());
    assert_works(&engine);

    let mut read = Recording::new();
    let port = read.external_image("kept", row());
    let out = read.download_image::<[u8; 4]>(port.image());
    let downloads = engine.run_recording_with(&read, &Inputs::new().with(port, &kept)).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [NONE; 4]);
}
