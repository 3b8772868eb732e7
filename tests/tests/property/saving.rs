//! A run that is captured, saved and loaded gives what the model says, and saves as the same bytes.

use std::fs;
use std::ops::Range;

use gpureel::{Capture, Engine, Job, JobArguments};
use gpureel_tests::Checks::Unvalidated;

use crate::case::Case;
use crate::model::Model;
use crate::recorder::Recorder;
use crate::rig::{Rig, Scope};
use crate::runner::{Storages, with_inputs};
use crate::{generator, seeds};

#[test]
fn with_buffers() {
    check(&Rig::cpu(Unvalidated, Engine::builder()), 12_000_001..12_000_020);
}

#[test]
fn with_images() {
    check(&Rig::cpu(Unvalidated, Engine::builder()).with(Scope::Images), 13_000_000..13_000_025);
}

#[test]
fn with_draws() {
    check(&Rig::weak(Unvalidated, Engine::builder()).with(Scope::Draws), 14_000_016..14_000_030);
}

fn check(rig: &Rig, usual_seeds: Range<u64>) {
    let (seeds, mut compared_results) = (seeds::chosen(usual_seeds.clone()), 0);
    for seed in seeds.clone() {
        let mut case = generator::generate(seed, rig);
        case.commands.retain(|command| !command.is_callback());
        let name = if seed % 2 == 0 { "case.reel" } else { "case.toml" };
        compared_results +=
            seeds::naming_failure(seed, "saved", &case, || check_case(rig, &case, name));
    }
    assert!(seeds != usual_seeds || compared_results >= 5, "only {compared_results} results");
}

/// Gives the number of results in persistent and imported resources that it could compare.
fn check_case(rig: &Rig, case: &Case, name: &str) -> usize {
    let (engine, recorded) = (&*rig.engine, Recorder::record(case));
    let (recording, storages) = (&recorded.recording, Storages::new(engine, &recorded));
    let mut model = Model::new(case, rig.limits.max_compute_workgroups_per_dimension);
    // The first run leaves something for the capture to find.
    with_inputs(&recorded, &storages, 0, |inputs| engine.run_recording_with(recording, inputs))
        .unwrap();
    model.run();
    let capture =
        with_inputs(&recorded, &storages, 1, |inputs| engine.capture(recording, inputs)).unwrap();
    let modelled = model.run();
    storages.assert_match(engine, &recorded, &model);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    capture.save(&path).unwrap();
    let loaded = Job::load(&path).unwrap().record(&JobArguments::new()).unwrap();
    let replay = engine.run_recording(loaded.recording()).unwrap();
    let (own, results) = loaded.outputs().split_at(modelled.len());
    for ((output, modelled), (source, download)) in
        own.iter().zip(&modelled).zip(&recorded.downloads)
    {
        let captured = capture.downloads().unwrap().read(*download).unwrap();
        modelled.assert_matches(&captured, &format!("when captured, {source}"));
        output.expectation().unwrap().unwrap().check(&captured).unwrap();
        let replayed = replay.read(output.download()).unwrap();
        modelled.assert_matches(&replayed, &format!("when replayed, {source}"));
    }
    let results = if model.specifies_externals() { results } else { &[] };
    for output in results {
        let replayed = replay.read(output.download()).unwrap();
        output.expectation().unwrap().unwrap().check(&replayed).unwrap();
    }

    let [first, again] =
        [capture.without_expectations(), Capture::from_recording(loaded.recording()).unwrap()];
    let [first_bundle, again_bundle] = [&first, &again].map(|capture| capture.bundle().unwrap());
    for (first, again) in first_bundle.text().lines().zip(again_bundle.text().lines()) {
        assert_eq!(first, again, "saving what was loaded gives another line");
    }
    let saved = |capture: Capture| {
        let path = folder.path().join("plain.reel");
        capture.save(&path).unwrap();
        fs::read(path).unwrap()
    };
    assert!(saved(first) == saved(again), "saving what was loaded gives other bytes");
    results.len()
}
