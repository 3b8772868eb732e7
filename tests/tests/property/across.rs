//! One recording on several backends, each of which must give what the model does.
//!
//! Processes share a long search by taking ranges of their own: `GPUREEL_TEST_SEED` is the first seed
//! and `GPUREEL_TEST_CASES` the count.

#![allow(clippy::print_stdout, reason = "a long search tells how far it has come")]

use std::time::Instant;

use fastrand::Rng;
use gpureel::{Backend, Engine};
use gpureel_tests::Checks::Unvalidated;

use crate::case::Case;
use crate::coverage::Coverage;
use crate::rig::{Rig, Scope};
use crate::runner::Expected;
use crate::{generator, runner, seeds};

/// Cases are made for the first rig, which is wgpu's.
fn check(mut rigs: Vec<Rig>) {
    let (seeds, start) = (seeds::chosen(12_000_000..12_000_020), Instant::now());
    let (mut counts, mut coverage) = (vec![0; rigs.len()], Coverage::default());
    for seed in seeds.clone() {
        // Without images every fifth seed has large buffers, which take the model most of its time.
        let has_images = seed.is_multiple_of(5) && Rng::with_seed(seed).u32(..10) != 0;
        rigs[0].scope = if has_images { Scope::Images } else { Scope::Buffers };
        let case = generator::generate(seed, &rigs[0]);
        let expected = Expected::of(&case, &rigs[0]);
        for (rig, count) in rigs.iter().zip(&mut counts) {
            let backend = rig.engine.device_info().backend();
            if has_images && backend == Backend::Cuda {
                continue;
            }
            // Each object that goes has the engine look through all its bind groups, which is slow here.
            if seed.is_multiple_of(64) {
                rig.engine.trim();
            }
            let case = Case { is_encoded: case.is_encoded && rig.can_encode(), ..case.clone() };
            seeds::naming_failure(seed, &format!("on {backend}"), &case, || {
                runner::run_expecting(rig, &case, &expected, &mut coverage)
            });
            *count += 1;
        }
        if (seed + 1 - seeds.start).is_multiple_of(500) || seed + 1 == seeds.end {
            let on = |(rig, count): (&Rig, _)| {
                format!("{count} on {}", rig.engine.device_info().backend())
            };
            let counts = Vec::from_iter(rigs.iter().zip(&counts).map(on)).join(", ");
            println!("seeds {}..={seed} agree in {:.1?}: {counts}", seeds.start, start.elapsed());
        }
    }
    assert!(counts[0] > 0, "there were no seeds");
}

#[test]
fn wgpu_and_the_cpu() {
    check([Rig::full, Rig::cpu].map(|rig| rig(Unvalidated, Engine::builder())).into());
}

#[test]
#[ignore = "needs CUDA"]
fn wgpu_the_cpu_and_cuda() {
    check([Rig::full, Rig::cpu, Rig::cuda].map(|rig| rig(Unvalidated, Engine::builder())).into());
}
