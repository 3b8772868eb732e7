//! The recordings in `cases/`, loaded by the library and run under the validation layer.

use std::path::{Path, PathBuf};

use gpureel::{Engine, Job, JobArguments, wgpu};
use gpureel_tests::{Checks, TestEngine, open_device};

fn files(folder: &str) -> Vec<PathBuf> {
    // Cargo runs tests in their package's folder, and a copied binary can be run there too.
    let entries = Path::new("cases").join(folder).read_dir().unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

fn run_all(engine: &Engine, folder: &str) {
    for file in files(folder) {
        let instance = Job::load(&file).unwrap().record(&JobArguments::new()).unwrap();
        let downloads = engine.run_recording(instance.recording()).unwrap();
        for output in instance.outputs() {
            let expectation = output.expectation().unwrap().unwrap();
            if let Err(mismatch) = expectation.check(&downloads.view(output.download()).unwrap()) {
                panic!("{}: {mismatch}", file.display());
            }
        }
    }
}

#[test]
fn core_cases_pass_optimised() {
    run_all(&TestEngine::start(), "core");
}

#[test]
fn core_cases_pass_as_written() {
    run_all(&TestEngine::with(Engine::builder().optimize(false)), "core");
}

#[test]
fn core_cases_pass_with_default_limits_and_no_features() {
    let device =
        open_device(Checks::Validated, |wanted| *wanted = wgpu::DeviceDescriptor::default());
    run_all(&TestEngine::on(device, Engine::builder()), "core");
}
