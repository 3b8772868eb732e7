//! What the macros do as part of a test harness: panic, print, and know the test's name.

use std::io::{self, Write};
use std::path::Path;
use std::thread;

use super::{Replay, Snapshot};
use crate::{Engine, Recording, Result};

/// The body of `assert_replay!`.
#[track_caller]
pub fn assert_replay(replay: &Replay, engine: &Engine) {
    conclude(&replay.path, replay.changes(engine));
}

/// The body of `assert_snapshot!`.
#[track_caller]
pub fn assert_snapshot(snapshot: &Snapshot<'_>, engine: &Engine, recording: &Recording) {
    conclude(&snapshot.path, snapshot.changes(engine, recording));
}

#[track_caller]
#[allow(clippy::panic, reason = "this is how a test fails")]
fn conclude(path: &Path, outcome: Result<Vec<String>>) {
    let changes = match outcome {
        Ok(changes) => changes,
        Err(error) => panic!("{error}"),
    };
    if !changes.is_empty() {
        let notice = format!("\nBLESSED {}\n  {}\n", path.display(), changes.join("\n  "));
        // The harness hides what `eprintln!` writes in a test that passes. If this fails, there is
        // nowhere left to say so.
        let _ = io::stderr().write_all(notice.as_bytes());
    }
}

/// It names one test, since the variable makes every test that runs accept its results.
pub(super) fn bless_hint() -> String {
    // The harness names a test's thread after the test.
    let is_test = |name: &&str| {
        *name != "main" && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ':'))
    };
    let action = match thread::current().name().filter(is_test) {
        Some(test) => format!("`GPUREEL_BLESS=1 cargo test {test} -- --exact`"),
        None => "this test alone with GPUREEL_BLESS=1".to_owned(),
    };
    format!("If the new results are right, run {action}.")
}
