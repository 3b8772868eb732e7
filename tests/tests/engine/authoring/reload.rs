//! Shaders that follow their files.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use gpureel::{
    DrawState, Engine, Error, ErrorKind, Grid, Inputs, Recording, Result, Shader, ShaderBuilder,
    Watched,
};
use gpureel_tests::TestEngine;

use super::{Folder, STORE};
use crate::shaders::{constant_source, output};
use crate::support::plain;

/// The deadline only turns a hang into a failure.
#[track_caller]
fn eventually<T>(mut get: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = get() {
            return value;
        }
        assert!(Instant::now() < deadline, "the change was never seen");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn watch(engine: &Engine, folder: &Folder) -> Watched<Shader> {
    engine.watch(folder.shader("main.wgsl"), ShaderBuilder::build).unwrap()
}

/// Makes a change, and gives the value that replaces the current one.
#[track_caller]
fn after<T>(watched: &Watched<T>, change: impl FnOnce()) -> Arc<T> {
    let before = watched.current();
    change();
    eventually(|| Some(watched.current()).filter(|now| !Arc::ptr_eq(now, &before)))
}

#[track_caller]
fn next_error<T>(watched: &Watched<T>) -> Error {
    eventually(|| watched.take_error())
}

fn importing(path: &str) -> String {
    format!("import {path}::N; {STORE} out = N; }}")
}

/// Records and runs as an application that binds one buffer does.
fn frame(engine: &Engine, shader: &Shader) -> Result<u32> {
    let mut rec = Recording::new();
    let out = rec.buffer::<u32>(1);
    rec.dispatch(shader, Grid::groups(1), out);
    let out = rec.download(out);
    Ok(engine.run_recording(&rec)?.read(out)?[0])
}

const NEEDS_MORE: &str = "@group(0) @binding(0) var<storage, read_write> out: u32;
    @group(0) @binding(1) var<uniform> more: u32;
    @compute @workgroup_size(1) fn main() { out = more; }";

#[test]
fn it_follows_the_file_and_its_imports_however_they_are_saved() {
    let engine = TestEngine::start();
    let main = importing("package::lib::n");
    let folder = Folder::with(&[("main.wgsl", &main), ("lib/n.wgsl", "const N = 1u;")]);
    let (watched, module) = (watch(&engine, &folder), folder.path("lib/n.wgsl"));
    let check = |expected, change: &dyn Fn()| {
        assert_eq!(output(&engine, &after(&watched, change), 1), [expected]);
    };
    check(2, &|| fs::write(&module, "const N = 2u;").unwrap());
    check(3, &|| folder.save("lib/n.wgsl", "const N = 3u;"));
    check(4, &|| {
        fs::rename(&module, folder.path("lib/n.wgsl~")).unwrap();
        fs::write(&module, "const N = 4u;").unwrap();
    });
    check(5, &|| {
        fs::remove_dir_all(folder.path("lib")).unwrap();
        folder.save("lib/n.wgsl", "const N = 5u;");
    });
    check(6, &|| {
        fs::rename(folder.path("lib"), folder.path("old")).unwrap();
        folder.save("lib/n.wgsl", "const N = 6u;");
    });
    check(7, &|| folder.save("lib/n.wgsl", "const N = 7u;"));
    check(8, &|| folder.save("main.wgsl", constant_source(8)));
    assert_eq!(watched.take_error(), None);
}

#[test]
fn it_follows_an_import_that_is_added_before_its_file_exists() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let watched = watch(&engine, &folder);
    folder.save("main.wgsl", importing("package::not::yet::n"));
    assert!(folder.tidy(&next_error(&watched)).contains("`not/yet/n.wgsl` does not exist"));
    assert_eq!(output(&engine, &watched.current(), 1), [1]);
    for value in [2, 3] {
        let save = || folder.save("not/yet/n.wgsl", format!("const N = {value}u;"));
        assert_eq!(output(&engine, &after(&watched, save), 1), [value]);
    }
}

#[cfg(unix)]
#[test]
fn it_follows_the_target_of_a_link() {
    let (engine, folder) = (TestEngine::start(), Folder::with(&[]));
    let elsewhere = Folder::with(&[("real.wgsl", &constant_source(1))]);
    std::os::unix::fs::symlink(elsewhere.path("real.wgsl"), folder.path("main.wgsl")).unwrap();
    let save = || elsewhere.save("real.wgsl", constant_source(2));
    assert_eq!(output(&engine, &after(&watch(&engine, &folder), save), 1), [2]);
}

#[test]
fn a_bad_edit_keeps_the_last_good_shader_and_is_reported_once() {
    let (engine, good) = (plain(), constant_source(1));
    let folder = Folder::with(&[("main.wgsl", &good), ("other.wgsl", &good)]);
    let builds = Arc::new(AtomicUsize::new(0));
    let counter = builds.clone();
    let count = move |builder: ShaderBuilder| {
        counter.fetch_add(1, Ordering::Relaxed);
        builder.build()
    };
    let watched = engine.watch(folder.shader("main.wgsl"), count).unwrap();
    let other = engine.watch(folder.shader("other.wgsl"), ShaderBuilder::build).unwrap();

    let needs_f64 = format!("enable wgpu_f64; {STORE} out = u32(f64(out)); }}");
    let edits = [
        (Some(&good[..good.len() - 9]), "main.wgsl:2:"),
        (Some(""), "no compute entry point"),
        (None, "cannot read `main.wgsl`"),
        (Some(&needs_f64), "needs the feature SHADER_F64"),
        (Some(&good.replace("size(1)", "size(1000)")), "max_compute_workgroup_size_x"),
    ];
    for (round, (edit, words)) in (2..).zip(edits) {
        match edit {
            Some(text) => folder.save("main.wgsl", text),
            None => fs::remove_file(folder.path("main.wgsl")).unwrap(),
        }
        let message = folder.tidy(&next_error(&watched));
        assert!(message.contains(words), "{message}");
        // Events in the folder have been dealt with once its other shader has reloaded.
        edit.inspect(|text| folder.save("main.wgsl", text));
        after(&other, || folder.save("other.wgsl", constant_source(round)));
        assert_eq!((watched.take_error(), builds.load(Ordering::Relaxed)), (None, round as usize));
        assert_eq!(output(&engine, &watched.current(), 1), [1]);
    }
    let mended = after(&watched, || folder.save("main.wgsl", constant_source(9)));
    assert_eq!(output(&engine, &mended, 1), [9]);
}

#[test]
fn a_first_build_that_fails_is_an_error() {
    let watched = plain().watch(Folder::with(&[]).shader("main.wgsl"), ShaderBuilder::build);
    assert!(matches!(watched.unwrap_err().kind(), ErrorKind::Io { .. }));
}

#[test]
fn frames_go_on_during_a_rebuild_and_find_the_new_pipeline_built() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let ((begun, has_begun), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
    let held_up = move |builder: ShaderBuilder| {
        let _ = (begun.send(()), may_go_on.recv());
        builder.build()
    };
    go_on.send(()).unwrap();
    let watched = engine.watch(folder.shader("main.wgsl"), held_up).unwrap();
    let new = after(&watched, || {
        folder.save("main.wgsl", constant_source(2));
        assert_eq!(has_begun.iter().take(2).count(), 2);
        let result = watched.attempt(|shader| frame(&engine, shader));
        drop(go_on);
        assert_eq!((result, watched.take_error()), (Ok(1), None));
    });
    assert_eq!(engine.statistics().pipelines_created, 2);
    assert_eq!((frame(&engine, &new), engine.statistics().pipelines_created), (Ok(2), 2));

    // The function is dropped with the handle, and never called again.
    drop(watched);
    assert_eq!(has_begun.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
fn attempt_drops_an_edit_that_no_longer_fits_the_bindings() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let watched = watch(&engine, &folder);
    let attempt = || watched.attempt(|shader| frame(&engine, shader));
    after(&watched, || folder.save("main.wgsl", constant_source(2)));
    // A failure of the frame's own is not blamed on the edit.
    let lost = || Err::<(), _>(Error::from(ErrorKind::DeviceLost));
    assert_eq!((watched.attempt(|_| lost()), watched.take_error()), (lost(), None));
    assert_eq!(attempt(), Ok(2));

    after(&watched, || folder.save("main.wgsl", NEEDS_MORE));
    assert_eq!(attempt(), Ok(2));
    assert!(matches!(watched.take_error().unwrap().kind(), ErrorKind::MissingBinding { .. }));
    assert_eq!((attempt(), watched.take_error()), (Ok(2), None));
    after(&watched, || folder.save("main.wgsl", constant_source(3)));
    assert_eq!(attempt(), Ok(3));
}

#[test]
fn nested_attempts_drop_only_the_edit_at_fault() {
    let engine = TestEngine::start();
    for (edits, expected) in [
        ([NEEDS_MORE, &constant_source(2)], [1, 2]),
        ([&constant_source(2), NEEDS_MORE], [2, 1]),
        ([NEEDS_MORE, NEEDS_MORE], [1, 1]),
    ] {
        let folders = [(); 2].map(|()| Folder::with(&[("main.wgsl", &constant_source(1))]));
        let watched = [0, 1].map(|i| watch(&engine, &folders[i]));
        (0..2).for_each(|i| drop(after(&watched[i], || folders[i].save("main.wgsl", edits[i]))));
        let both = |a: &Shader, b: &Shader| Ok([frame(&engine, a)?, frame(&engine, b)?]);
        assert_eq!(watched[0].attempt(|a| watched[1].attempt(|b| both(a, b))), Ok(expected));
        assert_eq!(watched.map(|w| w.take_error().is_some()), expected.map(|value| value == 1));
    }
}

#[test]
fn a_watched_program_refuses_an_edit_that_it_cannot_plan() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let compiler = engine.clone();
    let compile = move |builder: ShaderBuilder| {
        let mut rec = Recording::new();
        let out = rec.buffer::<u32>(1);
        rec.dispatch(&builder.build()?, Grid::groups(1), out);
        let out = rec.download(out);
        Ok((compiler.compile(&rec)?, out))
    };
    let watched = engine.watch(folder.shader("main.wgsl"), compile).unwrap();
    after(&watched, || folder.save("main.wgsl", constant_source(2)));
    folder.save("main.wgsl", NEEDS_MORE);
    assert!(matches!(next_error(&watched).kind(), ErrorKind::MissingBinding { .. }));
    let (program, out) = &*watched.current();
    assert_eq!(program.run(&Inputs::new()).unwrap().read(*out).unwrap(), [2]);
}

#[test]
fn a_draw_shader_is_followed_and_checked_against_the_device() {
    let main = "enable f16; @vertex fn v() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {
            return vec4f(package::tint::tint(p.x));
        }";
    let tint = |body| format!("fn tint(x: f32) -> f32 {{ return {body}; }}");
    let folder = Folder::with(&[("main.wgsl", main), ("tint.wgsl", &tint("x"))]);
    let build = |builder: ShaderBuilder| builder.build_draw(&DrawState::new());
    let engine = plain();
    let watched = engine.watch(folder.shader("main.wgsl"), build).unwrap();
    let new = after(&watched, || folder.save("tint.wgsl", tint("x * 2")));
    assert_eq!(*new, build(folder.shader("main.wgsl")).unwrap());
    folder.save("tint.wgsl", tint("f32(f16(x))"));
    assert!(matches!(next_error(&watched).kind(), ErrorKind::MissingFeature { .. }));
    assert_eq!(watched.current(), new);
}

#[test]
fn a_panic_in_the_function_is_reported_and_watching_goes_on() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let watched = engine.watch(folder.shader("main.wgsl"), |builder| Ok(builder.build().unwrap()));
    let watched = watched.unwrap();
    folder.save("main.wgsl", "not WGSL");
    assert!(next_error(&watched).to_string().contains("panicked"));
    let mended = after(&watched, || folder.save("main.wgsl", constant_source(2)));
    assert_eq!(output(&engine, &mended, 1), [2]);
}

/// Linux gives a user 128 watchers by default.
#[test]
fn one_edit_reaches_two_hundred_watched_shaders() {
    let (engine, folder) =
        (TestEngine::start(), Folder::with(&[("main.wgsl", &constant_source(1))]));
    let all: Vec<_> = (0..200).map(|_| watch(&engine, &folder)).collect();
    folder.save("main.wgsl", constant_source(2));
    let new = folder.shader("main.wgsl").build().unwrap();
    eventually(|| all.iter().all(|watched| *watched.current() == new).then_some(()));
    assert_eq!(engine.statistics().pipelines_created, 2);
}
