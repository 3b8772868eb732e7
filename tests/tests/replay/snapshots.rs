//! Snapshots and saved files as tests, from Rust.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use gpureel::{
    Engine, ErrorKind, Format, ImageDesc, Inputs, Order, Recording, Replay, Result, Snapshot,
    Tolerance, assert_replay, assert_snapshot, internals,
};
use gpureel_tests::TestEngine;

fn sorting<T: bytemuck::Pod + Send + Sync>(values: &[T]) -> Recording {
    let mut rec = Recording::new();
    let x = rec.upload(values);
    rec.sort(Order::Ascending, x);
    rec.download(x);
    rec
}

fn check(engine: &Engine, path: &Path, rec: &Recording, is_blessing: bool) -> Result<()> {
    Snapshot::new(path).bless(is_blessing).run(engine, rec)
}

#[track_caller]
fn assert_fails(outcome: Result<()>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::TestFailed { .. }), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
fn assert_panics(test: impl FnOnce(), words: &str) {
    let message = catch_unwind(AssertUnwindSafe(test)).unwrap_err().downcast::<String>().unwrap();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_snapshot_fails_until_it_is_blessed_and_then_replays() {
    let (engine, folder) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let path = folder.path().join("snapshots/sort.reel");
    let pending = folder.path().join("snapshots/gpureel-failures/sort.reel");
    let (old, new) = (sorting(&[3f32, 1.0]), sorting(&[4f32, 1.0]));
    assert_fails(check(&engine, &path, &old, false), "sort.reel` is missing");
    assert!(!path.exists());
    assert_replay!(engine, &pending, bless = false);

    check(&engine, &path, &old, true).unwrap();
    assert!(!pending.exists());
    let first = fs::read(&path).unwrap();
    assert_fails(check(&engine, &path, &new, false), "element 1, which is 4.0, not 3.0");
    assert!(pending.exists());
    // Another recording with the same results passes, and is not written.
    check(&engine, &path, &sorting(&[1f32, 3.0]), true).unwrap();
    assert_eq!(fs::read(&path).unwrap(), first);

    check(&engine, &path, &new, true).unwrap();
    check(&engine, &path, &new, false).unwrap();
    assert_fails(check(&engine, &path, &old, false), "3.0, not 4.0");
}

#[test]
fn results_of_another_kind_or_a_damaged_snapshot_fail() {
    let (engine, folder) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let path = folder.path().join("zero.reel");
    check(&engine, &path, &sorting(&[0f32]), true).unwrap();
    assert_fails(check(&engine, &path, &sorting(&[0u32]), false), "is u32[1], not f32[1]");
    assert_fails(check(&engine, &path, &sorting(&[0f32; 2]), false), "is f32[2], not f32[1]");
    let mut more = sorting(&[0f32]);
    let extra = more.upload(&[1u32]);
    more.download(extra);
    assert_fails(check(&engine, &path, &more, false), "the run has 2 results, not 1");
    assert_fails(check(&engine, &path, &Recording::new(), true), "nothing is tested");
    fs::write(&path, "junk").unwrap();
    assert_fails(check(&engine, &path, &more, false), "cannot read");
    check(&engine, &path, &more, true).unwrap();
    check(&engine, &path, &more, false).unwrap();
}

#[test]
fn the_test_s_own_tolerance_counts_and_an_image_leaves_pictures() {
    let (engine, folder) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let path = folder.path().join("grey.reel");
    let grey = |level: u8| {
        let mut rec = Recording::new();
        let image = rec.upload_image(ImageDesc::new(Format::R8Unorm, [4, 4]), &[level; 16]);
        rec.download_image::<u8>(image);
        rec
    };
    let loose = || Snapshot::new(&path).tolerance(Tolerance::new().perceptual(0.1));
    loose().bless(true).run(&engine, &grey(100)).unwrap();
    loose().bless(false).run(&engine, &grey(101)).unwrap();
    assert_fails(loose().bless(false).run(&engine, &grey(120)), "16 of 16 texels differ");
    assert_fails(check(&engine, &path, &grey(101), false), ".cpu.diff.png");
    let misfit = loose().bless(true).run(&engine, &sorting(&[1u32])).unwrap_err();
    assert!(matches!(misfit.kind(), ErrorKind::InvalidTolerance { .. }), "{misfit}");
}

#[test]
fn the_macro_keeps_its_file_beside_the_test() {
    let mut rec = Recording::new();
    let x = rec.input::<f32>("x", 3);
    rec.sort(Order::Ascending, x.buffer());
    rec.download(x.buffer());
    let test = |engine: &Engine, last: f32| {
        assert_snapshot!(engine, rec, inputs = &Inputs::new().with(x, &[3.0, 1.0, last]));
    };
    let cpu = TestEngine::cpu();
    test(&cpu, 2.0);
    test(&TestEngine::start(), 2.0);
    let path =
        "tests/replay/snapshots/replay__snapshots__the_macro_keeps_its_file_beside_the_test.reel";
    assert_replay!(cpu, path);
    assert_panics(|| assert_snapshot!(cpu, sorting(&[1u32])), "already the snapshot of");
}

#[test]
fn a_macro_that_runs_twice_blesses_once() {
    let (engine, package) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let test = |name, value: u32| {
        let snapshot = Snapshot::of_test(package.path().to_str().unwrap(), "a.rs", "a::b::marker");
        snapshot.name(name).bless(true).run(&engine, &sorting(&[value]))
    };
    test("one", 1).unwrap();
    test("../one", 2).unwrap();
    assert_fails(test("one", 2), "Give each different run a `name`");
    assert!(package.path().join("snapshots/a__b__one.reel").exists());
}

#[test]
fn a_saved_file_is_a_test_in_one_line() {
    let (engine, folder) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let path = folder.path().join("job.toml");
    let text = |expect| {
        format!(
            "format = 1\nbuffers.x = {{ type = 'f32', shape = [1] }}\n\
             commands = [{{ op = 'download', buffer = 'x'{expect} }}]"
        )
    };
    assert_panics(|| assert_replay!(engine, &path), "cannot read");
    fs::write(&path, text("")).unwrap();
    assert_fails(Replay::new(&path).bless(false).run(&engine), "nothing is tested");
    fs::write(&path, text(", expect = [1]")).unwrap();
    assert_panics(|| assert_replay!(engine, &path, bless = false), "job.toml:3: command 0");
    assert_replay!(engine, &path, bless = false, tolerance = Tolerance::new().atol(1.0));
    Replay::new(&path).bless(true).run(&engine).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), text(", expect = [0.0]"));
}

const EXPECTS_SEVEN: &str = "format = 1
    buffers.x = { type = 'u32', shape = [1] }
    commands = [{ op = 'download', buffer = 'x', expect = [7] }]";

#[test]
fn the_hint_names_the_one_test() {
    let (engine, folder) = (TestEngine::cpu(), tempfile::tempdir().unwrap());
    let engine: &Engine = &engine;
    fs::write(folder.path().join("recording.toml"), EXPECTS_SEVEN).unwrap();
    let replay = || Replay::new(folder.path()).bless(false).run(engine);
    let hint = "`GPUREEL_BLESS=1 cargo test snapshots::the_hint_names_the_one_test -- --exact`";
    assert_fails(replay(), hint);
    assert_fails(check(engine, &folder.path().join("a.reel"), &sorting(&[1u32]), false), hint);
    let unnamed = thread::scope(|scope| scope.spawn(replay).join().unwrap());
    assert_fails(unnamed, "this test alone with GPUREEL_BLESS=1");
}

/// It runs itself in a second harness, to see what gets past that one's capture.
#[test]
fn the_macros_tell_what_they_bless() {
    const FOLDER: &str = "GPUREEL_TEST_BLESSED_FOLDER";
    if let Some(folder) = env::var_os(FOLDER) {
        let (engine, snapshot) =
            (TestEngine::cpu(), Snapshot::new(Path::new(&folder).join("a.reel")));
        assert_replay!(engine, &folder);
        // The macro would write beside this file.
        return internals::assert_snapshot(&snapshot, &engine, &sorting(&[1u32]));
    }
    let folder = tempfile::tempdir().unwrap();
    let bless = || {
        let mut harness = Command::new(env::current_exe().unwrap());
        harness.args(["--exact", "snapshots::the_macros_tell_what_they_bless"]);
        let output = harness.env(FOLDER, folder.path()).env("GPUREEL_BLESS", "1").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    let text = folder.path().join("recording.toml");
    fs::write(&text, EXPECTS_SEVEN).unwrap();
    let told = bless();
    assert!(
        told.contains(&format!("BLESSED {}\n  `x` has new", folder.path().display())),
        "{told}"
    );
    assert!(told.contains("0, not 7") && told.contains("a.reel\n  the snapshot is new"), "{told}");
    assert_eq!(fs::read_to_string(text).unwrap(), EXPECTS_SEVEN.replace('7', "0"));
    assert!(!bless().contains("BLESSED"));

    check(&TestEngine::cpu(), &folder.path().join("a.reel"), &sorting(&[2u32]), true).unwrap();
    let told = bless();
    assert!(told.contains("BLESSED") && told.contains("1, not 2"), "{told}");
}
