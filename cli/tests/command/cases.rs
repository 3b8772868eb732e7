//! The recordings that the repository ships: cases, examples and the one in the manual.

use std::fs;

use gpureel::{Array, Backend, Engine, Job, JobArguments};

use crate::support::{Folder, gpureel, npy, repository, split_npy};

fn case_names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(repository().join(folder)).unwrap();
    let names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    assert!(!names.is_empty(), "{folder} is empty");
    names
}

#[test]
fn cases_pass_optimised_and_not() {
    let count = case_names("tests/cases/core").len() + case_names("tests/cases/ops").len();
    let summary = format!("\n{count} passed, 0 failed\n");
    for option in ["", "--no-optimize"] {
        let outcome = gpureel(&format!("test tests/cases/core tests/cases/ops {option}"));
        assert!(outcome.succeeds().stdout.ends_with(&summary), "{outcome:#?}");
    }
}

#[test]
fn refused_cases_name_what_is_wrong() {
    for name in case_names("tests/cases/refused") {
        let path = format!("tests/cases/refused/{name}");
        let text = fs::read_to_string(repository().join(&path)).unwrap();
        let names = text.lines().find_map(|line| line.strip_prefix("# names:")).unwrap();
        let place = format!("{path}:");
        let words = Vec::from_iter(names.split(',').map(str::trim).chain([place.as_str()]));
        for command in ["run", "run --no-optimize", "test", "plan"] {
            gpureel(&format!("{command} {path}")).fails(2, &words);
        }
    }
}

#[test]
fn dead_work_is_culled_only_when_optimising() {
    let plan = gpureel("plan tests/cases/core/dead-work.toml --json").json();
    assert_eq!((plan["dispatches"].as_u64(), plan["culled"].as_u64()), (Some(1), Some(2)));
    let plan = gpureel("plan tests/cases/core/dead-work.toml --json --no-optimize").json();
    assert_eq!((plan["dispatches"].as_u64(), plan["culled"].as_u64()), (Some(3), Some(0)));
}

#[test]
fn maps_are_fused_only_when_optimising() {
    for (option, dispatches, fused) in [("", 1, 2), ("--no-optimize", 3, 0)] {
        let plan = gpureel(&format!("plan tests/cases/ops/map-then-reduce.toml --json {option}"));
        assert_eq!(plan.json()["dispatches"], dispatches);
        assert_eq!(plan.json()["fused"], fused);
    }
}

#[test]
fn a_long_chain_needs_the_memory_of_two_buffers() {
    let plan = gpureel("plan tests/cases/core/long-chain.toml --json").json();
    assert_eq!(plan["dispatches"], 11);
    assert_eq!(plan["peak_bytes"], 2 * (4 << 20));
    assert_eq!(plan["unaliased_bytes"], 12 * (4 << 20));
}

#[test]
fn a_plan_as_text_names_its_shaders() {
    let outcome = gpureel("plan examples/smooth.toml");
    let text = &outcome.succeeds().stdout;
    assert!(text.find("median").unwrap() < text.find("blur").unwrap(), "{text}");
}

#[test]
fn the_examples_pass() {
    gpureel("test examples").succeeds();
}

#[test]
fn the_smoothing_example_runs_on_any_length() {
    let folder = Folder::with_job("");
    folder.write("job.toml", fs::read(repository().join("examples/smooth.toml")).unwrap());
    for len in [0, 1, 1001] {
        let signal = Vec::from_iter((0..len).map(|i| if i % 10 == 5 { 99.0 } else { 3.0f64 }));
        folder.write("in.npy", npy("<f8", &format!("({len},)"), &signal));
        folder.gpureel("run job.toml --in signal=in.npy --out smooth=out.npy").succeeds();
        let smooth: Vec<f32> = bytemuck::pod_collect_to_vec(split_npy(&folder.read("out.npy")).1);
        assert_eq!(smooth.len(), len);
        assert!(smooth.iter().all(|value| (value - 3.0).abs() < 1e-5), "{smooth:?}");
    }
}

#[test]
fn the_percentiles_example_runs_on_any_length() {
    let folder = Folder::with_job("");
    folder.write("job.toml", fs::read(repository().join("examples/percentiles.toml")).unwrap());
    for len in [1u32, 2, 100_003] {
        // The numbers from 1000 up, shuffled, whose statistics have closed forms.
        let values = Vec::from_iter((0..len).map(|i| 1000 + i * 7919 % len));
        folder.write("in.npy", npy("<u4", &format!("({len},)"), &values));
        let outcome = folder.gpureel("run job.toml --in x=in.npy --size bins=5 --json");

        let (n, last) = (f64::from(len), f64::from(len - 1));
        let at = |percent: &f64| 1000.0 + last * percent / 100.0;
        let (low, width) = if len == 1 { (999.5, 1.0) } else { (1000.0, last) };
        let counts = match len {
            1 => [0.0, 0.0, 1.0, 0.0, 0.0],
            2 => [1.0, 0.0, 0.0, 0.0, 1.0],
            _ => [20_001.0, 20_000.0, 20_001.0, 20_000.0, 20_001.0],
        };
        for (name, expected) in [
            ("mean", vec![at(&50.0)]),
            ("deviation", vec![((n * n - 1.0) / 12.0).sqrt()]),
            ("percentiles", [0.0, 5.0, 25.0, 50.0, 75.0, 95.0, 100.0].iter().map(at).collect()),
            ("edges", (0..=5).map(|bin| low + width * f64::from(bin) / 5.0).collect()),
            ("counts", counts.into()),
        ] {
            let actual: Vec<f64> = serde_json::from_value(outcome.download(name)).unwrap();
            let is_close = |(a, e): (&f64, &f64)| (a - e).abs() <= 2e-6 * e;
            let agrees =
                actual.len() == expected.len() && actual.iter().zip(&expected).all(is_close);
            assert!(agrees, "{name} of {len} is {actual:?}, not {expected:?}");
        }
    }
}

#[test]
fn the_library_gives_what_the_command_does() -> gpureel::Result<()> {
    let folder = Folder::with_job("");
    folder.write("job.toml", fs::read(repository().join("examples/smooth.toml")).unwrap());
    let signal = Array::new(&[4], vec![1.0f32, 9.0, 2.0, 3.0])?;
    signal.save(folder.path("in.npy"))?;
    folder.gpureel("run job.toml --in signal=in.npy --out smooth=command.npy").succeeds();

    let job = Job::load(folder.path("job.toml"))?;
    let instance = job.record(&JobArguments::new().input("signal", signal))?;
    let engine = Engine::builder().backend(Backend::Wgpu).build()?;
    assert_eq!(engine.device_info().backend(), Backend::Wgpu);
    let downloads = engine.run_recording(instance.recording())?;
    let output = instance.output("smooth")?;
    output.array(downloads.read(output.download())?)?.save(folder.path("library.npy"))?;
    assert_eq!(folder.read("library.npy"), folder.read("command.npy"));
    Ok(())
}
