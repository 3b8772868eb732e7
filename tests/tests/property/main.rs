//! Random recordings against a sequential model, and the planner with no device.
//!
//! A seed gives a [`case::Case`]. It runs as generated, then with other numbers that keep its
//! [`facts`] and must reuse its plan, then with numbers that change them. Every download, and what
//! is left in persistent and imported buffers, must be what the [`model`] says.
//!
//! `GPUREEL_TEST_SEED=17` runs that seed alone, and `GPUREEL_TEST_CASES=5000` runs so many in each
//! test. A new kind of command is a file in `commands/` and a row in the table there.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "this is how a test fails"
)]

mod case;
mod commands;
mod coverage;
mod facts;
mod generator;
mod kernels;
mod limits;
mod model;
mod mutation;
mod planner;
mod recorder;
mod rig;
mod runner;
mod seeds;

use gpureel::Engine;
use gpureel_tests::Checks::{Unvalidated, Validated};

use rig::Rig;

#[test]
fn optimized() {
    seeds::check(&Rig::full(Unvalidated, Engine::builder()), 0..200);
}

#[test]
fn as_written() {
    seeds::check(&Rig::full(Unvalidated, Engine::builder().optimize(false)), 0..80);
}

#[test]
fn under_a_tight_budget() {
    seeds::check(&Rig::tight(Rig::full), 1_000_000..1_000_100);
}

#[test]
fn optimized_on_a_weak_device() {
    seeds::check(&Rig::weak(Unvalidated, Engine::builder()), 2_000_000..2_000_120);
}

#[test]
fn as_written_on_a_weak_device() {
    seeds::check(&Rig::weak(Unvalidated, Engine::builder().optimize(false)), 2_000_000..2_000_080);
}

#[test]
fn under_a_tight_budget_on_a_weak_device() {
    seeds::check(&Rig::tight(Rig::weak), 4_000_000..4_000_080);
}

#[test]
fn under_the_validation_layer() {
    seeds::check(&Rig::full(Validated, Engine::builder()), 3_000_000..3_000_080);
}
