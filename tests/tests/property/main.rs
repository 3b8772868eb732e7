//! Random recordings against a sequential model, and the planner with no device.
//!
//! A seed gives a [`case::Case`]. It runs as generated, then with other numbers that keep its
//! [`facts`] and must reuse its plan, then with numbers that change them. Every download, and what
//! is left in persistent and imported buffers and images, must be what the [`model`] says.
//!
//! A rig's [`rig::Scope`] says whether cases also hold images, or images, draws and callbacks.
//! Their results are exact: every triangle covers whole texels, and every number is an integer.
//!
//! `GPUREEL_TEST_SEED=17` runs that seed alone, and `GPUREEL_TEST_CASES=5000` runs so many in each
//! test. A new kind of command is a file in `commands/` and a row in the table there.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "this is how a test fails"
)]

mod across;
mod case;
mod commands;
mod coverage;
mod facts;
mod generator;
mod image;
mod kernels;
mod limits;
mod model;
mod mutation;
mod planner;
mod recorder;
mod rig;
mod runner;
mod saving;
mod seeds;
mod storage;

use gpureel::Engine;
use gpureel_tests::Checks::{Unvalidated, Validated};

use rig::{Rig, Scope};

#[test]
fn optimized() {
    seeds::check(&Rig::full(Unvalidated, Engine::builder()), 0..200);
}

#[test]
fn as_written() {
    seeds::check(&Rig::full(Unvalidated, Engine::builder().optimize(false).bake(false)), 0..80);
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

#[test]
fn baked_under_the_validation_layer() {
    seeds::check(&Rig::full(Validated, Engine::builder()).replaying(), 9_000_000..9_000_050);
}

mod with_images {
    use super::*;

    #[test]
    fn optimized_under_the_validation_layer() {
        let rig = Rig::full(Validated, Engine::builder());
        seeds::check(&rig.with(Scope::Draws), 5_000_000..5_000_060);
    }

    #[test]
    fn optimized_on_a_weak_device() {
        let rig = Rig::weak(Unvalidated, Engine::builder());
        seeds::check(&rig.with(Scope::Draws), 6_000_000..6_000_110);
    }

    #[test]
    fn as_written() {
        let rig = Rig::full(Unvalidated, Engine::builder().optimize(false));
        seeds::check(&rig.with(Scope::Draws), 7_000_000..7_000_050);
    }

    #[test]
    fn baked_under_the_validation_layer() {
        let rig = Rig::full(Validated, Engine::builder()).replaying();
        seeds::check(&rig.with(Scope::Images), 10_000_000..10_000_060);
    }

    #[test]
    fn without_draws_under_a_tight_budget_on_a_weak_device() {
        seeds::check(&Rig::tight(Rig::weak).with(Scope::Images), 8_000_000..8_000_050);
    }
}

mod on_the_cpu {
    use super::*;

    fn rig(settings: gpureel::EngineBuilder) -> Rig {
        Rig::cpu(Unvalidated, settings)
    }

    #[test]
    fn optimized() {
        seeds::check(&rig(Engine::builder()), 0..80);
    }

    #[test]
    fn as_written() {
        seeds::check(&rig(Engine::builder().optimize(false)), 0..80);
    }

    #[test]
    fn under_a_tight_budget() {
        seeds::check(&Rig::tight(Rig::cpu), 1_000_000..1_000_100);
    }

    #[test]
    fn with_images() {
        seeds::check(&rig(Engine::builder()).with(Scope::Images), 11_000_000..11_000_100);
    }

    #[test]
    fn with_images_and_the_kernels_of_a_gpu() {
        let rig = rig(Engine::builder().use_gpu_kernels(true));
        seeds::check(&rig.with(Scope::Images), 11_000_000..11_000_100);
    }
}

mod on_cuda {
    use super::*;

    fn rig(settings: gpureel::EngineBuilder) -> Rig {
        Rig::cuda(Unvalidated, settings)
    }

    #[test]
    #[ignore = "needs CUDA"]
    fn optimized() {
        seeds::check(&rig(Engine::builder()), 0..200);
    }

    #[test]
    #[ignore = "needs CUDA"]
    fn as_written() {
        seeds::check(&rig(Engine::builder().optimize(false)), 0..80);
    }

    #[test]
    #[ignore = "needs CUDA"]
    fn under_a_tight_budget() {
        seeds::check(&Rig::tight(Rig::cuda), 1_000_000..1_000_100);
    }

    #[test]
    #[ignore = "needs CUDA"]
    fn as_graphs() {
        seeds::check(&rig(Engine::builder()).replaying(), 9_000_000..9_000_100);
    }
}
