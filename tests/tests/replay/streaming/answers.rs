//! Right answers at any chunk size, within the budget.

use std::ops::ControlFlow;

use gpureel::{Backend, Engine, ErrorKind};
use gpureel_tests::{TestEngine, build_on};

use super::*;

fn at_several_chunk_sizes(engine: &Engine) {
    let site = Site::new(1000);
    let job = site.job();
    for chunk_rows in [37, 999, 5000] {
        site.assert_finished(&site.batch(&job).chunk_rows(chunk_rows).run(engine).unwrap());
    }
}

#[test]
fn every_chunk_size_gives_the_answer() {
    at_several_chunk_sizes(&TestEngine::cpu());
}

#[test]
fn every_chunk_size_gives_the_answer_on_wgpu() {
    at_several_chunk_sizes(&TestEngine::start());
}

#[test]
fn no_rows_and_single_rows() {
    let engine = TestEngine::cpu();
    for len in [0, 1, 5] {
        let site = Site::new(len);
        site.assert_finished(&site.batch(&site.job()).chunk_rows(1).run(&engine).unwrap());
    }
}

/// The engine has no budget of its own, so only the size of the chunks keeps it within one.
fn twenty_times_the_budget(backend: Backend, budget_bytes: u64) {
    let site = Site::new(20 * budget_bytes as usize / 4);
    let (job, engine) = (site.job(), build_on(backend, Engine::builder()));
    let (mut peak_bytes, mut chunk_rows) = (0, 0);
    let batch = site.batch(&job).memory_budget(budget_bytes);
    let outcome = batch.run_with_progress(&engine, |progress| {
        let now = engine.statistics();
        peak_bytes = peak_bytes.max(now.transient_bytes + now.persistent_bytes + now.staging_bytes);
        chunk_rows = progress.chunk_rows();
        ControlFlow::Continue(())
    });
    site.assert_finished(&outcome.unwrap());
    assert!((12 * chunk_rows..=budget_bytes).contains(&peak_bytes), "{peak_bytes} at {chunk_rows}");
}

#[test]
#[ignore = "slow"]
fn a_large_batch_keeps_the_engine_within_the_budget() {
    twenty_times_the_budget(Backend::Cpu, 1 << 20);
    twenty_times_the_budget(Backend::Wgpu, 1 << 20);
}

#[test]
#[ignore = "needs CUDA"]
fn a_batch_on_cuda() {
    at_several_chunk_sizes(&TestEngine::cuda());
    twenty_times_the_budget(Backend::Cuda, 8 << 20);
}

#[test]
fn the_budget_counts_the_rows_of_an_array_as_those_of_a_file() {
    const SUM: &str = r#"format = 1
        commands = [
            { op = "upload", buffer = "x" },
            { op = "upload", buffer = "w" },
            { op = "map", inputs = { a = "x", b = "w" }, output = "x", expr = "a + b" },
            { op = "download", buffer = "x" },
        ]
        buffers.x = { type = "f32", shape = ["n"] }
        buffers.w = { type = "f32", shape = ["n"] }"#;
    let (site, job) = (Site::new(10_000), Job::parse(SUM, "sum.toml").unwrap());
    let chunk_rows = |arguments: JobArguments| {
        let mut rows = 0;
        let batch = Batch::new(&job, arguments.input_file("x", site.path("x.npy")));
        let batch = batch.output("x", site.path("y.npy")).memory_budget(1 << 17);
        let report = |progress: &gpureel::BatchProgress| {
            rows = progress.chunk_rows();
            ControlFlow::Continue(())
        };
        batch.run_with_progress(&TestEngine::cpu(), report).unwrap();
        rows
    };
    let of_file = chunk_rows(JobArguments::new().input_file("w", site.path("x.npy")));
    let array = Array::new(&[10_000], &site.x[..]).unwrap();
    assert_eq!(chunk_rows(JobArguments::new().input("w", array)), of_file);
    assert!(of_file < 10_000);
}

#[test]
fn a_budget_that_no_chunk_fits_is_refused() {
    let (site, engine) = (Site::new(100_000), TestEngine::cpu());
    let job = site.job();
    let batch = || site.batch(&job);
    for batch in [batch().memory_budget(100), batch().memory_budget(1 << 20).chunk_rows(90_000)] {
        let error = batch.run(&engine).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}");
        assert!(error.to_string().contains("the budget is"), "{error}");
    }
    assert!(site.made().is_empty());
}

#[test]
fn the_least_budget_that_a_refusal_names_is_enough() {
    let site = Site::new(20);
    let job = site.job();
    let within = |budget_bytes| {
        site.batch(&job).run(&build_on(Backend::Cpu, Engine::builder().memory_budget(budget_bytes)))
    };
    let message = within(1).unwrap_err().to_string();
    let (_, rest) = message.split_once("even chunks of one row need ").expect(&message);
    let least: u64 = rest.split(' ').next().unwrap().parse().unwrap();
    assert_refused(within(least - 1), &[&format!("need {least} bytes")]);
    site.assert_finished(&within(least).unwrap());
}

#[test]
fn a_slip_in_the_outputs_is_refused_before_any_work() {
    let site = Site::new(10);
    let job = site.job();
    let with = |name, file| site.batch(&job).output(name, site.path(file)).validate();
    assert_refused(with("totl", "t.npy"), &["no download is named `totl`", "total"]);
    assert_refused(with("y", "t.npy"), &["`y` is given two files"]);
    assert_refused(with("total", "t.png"), &["`.npy` or `.bin`"]);
    assert_refused(with("total", "./y.npy"), &["cannot both be written"]);
    assert_refused(with("total", "missing/t.npy"), &["cannot write", "missing"]);
    assert_refused(with("total", "x.npy"), &["it is the input `x`"]);
    fs::hard_link(site.path("x.npy"), site.path("same.npy")).unwrap();
    assert_refused(with("total", "same.npy"), &["it is the input `x`"]);
    let bare = Batch::new(&job, JobArguments::new().input_file("x", site.path("x.npy")));
    assert_refused(bare.validate(), &["--out y="]);
    assert_refused(site.batch(&job).chunk_rows(0).validate(), &["at least one row"]);
    assert_eq!(site.made(), ["same.npy"]);
}
