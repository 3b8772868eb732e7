//! Engines under failures and under load. These tests measure their process, so each gets its own.

#![allow(clippy::print_stdout, reason = "they give their figures")]

mod failures;
mod soak;
mod workloads;

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

/// Longer than anything here takes, so that a hang fails its test.
const PATIENCE: Duration = Duration::from_secs(60);

/// Starts the calling test again in a new process, and runs `test` there.
fn alone(test: impl FnOnce()) {
    const IS_CHILD: &str = "GPUREEL_TEST_IS_ALONE";
    if env::var_os(IS_CHILD).is_some() {
        return test();
    }
    let (output, input) = std::io::pipe().unwrap();
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--include-ignored", "--nocapture"])
        .env(IS_CHILD, "1")
        .stdout(input.try_clone().unwrap())
        .stderr(input)
        .spawn()
        .unwrap();
    let mut has_passed = false;
    for line in BufReader::new(output).lines().map(Result::unwrap) {
        has_passed |= line.contains(" 1 passed;");
        println!("{line}");
    }
    assert!(child.wait().unwrap().success() && has_passed, "it failed in its own process");
}

/// Whether `condition` comes true, which other threads or the device may take a moment to make it.
fn soon(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < PATIENCE / 6 {
        if condition() {
            return true;
        }
        thread::sleep(Duration::from_millis(1));
    }
    false
}
