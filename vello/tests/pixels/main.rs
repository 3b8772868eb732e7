//! The adapter against Vello's own renderer, on one adapter.

#![allow(clippy::unwrap_used, clippy::panic, reason = "this is how a test fails")]
#![allow(clippy::print_stdout, reason = "`--nocapture` shows how far apart the images are")]

mod atlas;
mod errors;
mod frames;
mod matching;
mod rig;
mod scenes;

// As a dependency, `gpureel-tests` would add minutes of building features that Vello does not need.
#[path = "../../../tests/src/device.rs"]
#[allow(dead_code, clippy::expect_used, reason = "it is shared with the engine's tests")]
mod device;
#[path = "../../../tests/src/validation.rs"]
#[allow(clippy::expect_used, reason = "it is shared with the engine's tests")]
mod validation;
