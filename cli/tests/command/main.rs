//! Drives the real `gpureel` binary.

#![allow(clippy::unwrap_used, reason = "helpers fail the test that calls them")]

mod backends;
mod batch;
mod blessing;
mod browser;
mod captures;
mod cases;
mod check;
mod diagnose;
mod habits;
mod images;
mod imports;
mod inputs;
mod mistakes;
mod outputs;
mod page;
mod pictures;
mod profile;
mod ptx;
mod reels;
mod shaders;
mod shell;
mod sizes;
mod statuses;
mod support;
mod testing;
