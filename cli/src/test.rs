//! `gpureel test`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use gpureel::{Engine, JobArguments};
use walkdir::WalkDir;

use crate::console;
use crate::failure::{Failure, Result, Status, in_file};
use crate::options::{Given, Planning, Target};

#[derive(Args)]
pub struct Test {
    /// Recording files, or folders to search for *.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    given: Given,
    #[command(flatten)]
    planning: Planning,
}

/// The one engine for all files, or why there is none. It is made when a file first needs it.
type SharedEngine = Option<gpureel::Result<Engine>>;

impl Test {
    pub fn execute(&self, target: &Target) -> Result {
        let mut engine = None;
        let mut tally = Tally::default();
        for path in &self.paths {
            match files_at(path) {
                Ok(files) => {
                    for file in files {
                        tally.add(&file, self.test_file(&file, target, &mut engine))?;
                    }
                }
                Err(failure) => tally.add(path, Err(failure))?,
            }
        }
        let Tally { passed, failures } = tally;
        console::print(|out| writeln!(out, "{passed} passed, {} failed", failures.len()))?;
        failures.into_iter().max().map_or(Ok(()), |status| Err(Failure::reported(status)))
    }

    fn test_file(&self, file: &Path, target: &Target, engine: &mut SharedEngine) -> Result {
        let instance = self.given.record(file, JobArguments::new())?;
        self.planning.check(instance.recording())?;
        let mut expectations = Vec::new();
        for output in instance.outputs() {
            if let Some(expectation) = output.expectation()? {
                expectation.warning().into_iter().for_each(console::warning);
                expectations.push((output.download(), expectation));
            }
        }
        if expectations.is_empty() {
            let problem = "nothing is tested, since no download has `expect` or `expect_file`";
            return Err(Failure::new(Status::Comparison, format!("{}: {problem}", file.display())));
        }

        let engine = match engine {
            Some(Ok(engine)) => &*engine,
            Some(Err(_)) => return Err(Failure::reported(Status::Device)),
            None => engine.insert(target.engine(&self.planning)).as_ref().map_err(Clone::clone)?,
        };
        let downloads = engine.run_recording(instance.recording()).map_err(in_file(file))?;
        downloads.wait().map_err(in_file(file))?;
        let mut messages = Vec::new();
        for (download, expectation) in expectations {
            let mismatch = expectation.check(&downloads.view(download)?).err();
            messages.extend(mismatch.map(|mismatch| mismatch.to_string()));
        }
        if messages.is_empty() {
            Ok(())
        } else {
            Err(Failure { status: Status::Comparison, messages })
        }
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failures: Vec<Status>,
}

impl Tally {
    fn add(&mut self, path: &Path, outcome: Result) -> Result {
        let verdict = if outcome.is_ok() { "ok" } else { "FAILED" };
        console::print(|out| writeln!(out, "{verdict:6} {}", path.display()))?;
        match outcome {
            Ok(()) => self.passed += 1,
            Err(failure) => {
                failure.report();
                self.failures.push(failure.status);
            }
        }
        Ok(())
    }
}

/// `path` itself or, for a folder, the recording files below it in order of name.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let refuse = |problem| Failure::new(Status::Input, format!("{}: {problem}", path.display()));
    // Hidden files are what editors and archivers leave behind, such as `._job.toml`.
    let is_wanted =
        |name: &OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "Cargo.toml";

    let entries = (WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name())
        .into_iter()
        .filter_entry(|entry| is_wanted(entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        let file = entry.map_err(|error| refuse(error.to_string()))?.into_path();
        if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) && !file.is_dir() {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Err(refuse("this folder holds no `.toml` files".to_owned()));
    }
    Ok(files)
}
