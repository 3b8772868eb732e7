//! `gpureel check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use gpureel::{CheckReport, Checker, Finding, Witness};
use serde_json::{Value, json};

use crate::failure::{Failure, Result, Status, in_file};
use crate::options::Given;
use crate::refusal::{rest_unchecked, runnable_start};
use crate::target::Safeguards;
use crate::{console, search};

#[derive(Args)]
pub struct Check {
    /// Recording files, or folders to search for *.toml and *.reel
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    given: Given,
    /// Also report the first NaN or infinity that is produced
    #[arg(long)]
    non_finite: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    safeguards: Safeguards,
}

/// What came of one file.
struct Verdict {
    file: PathBuf,
    findings: Vec<Finding>,
    /// Why some or all of it was not checked.
    gap: Option<Failure>,
}

impl Check {
    pub fn execute(&self) -> Result {
        let mut verdicts = Vec::new();
        for path in &self.paths {
            match search::files_at(path) {
                Ok(files) => {
                    for file in files {
                        verdicts.push(self.conclude(&file, self.check(&file))?);
                    }
                }
                Err(failure) => verdicts.push(self.conclude(path, Err(failure))?),
            }
        }
        let failures = Vec::from_iter(verdicts.iter().filter_map(Verdict::status));
        console::print(|out| match verdicts.len() {
            _ if self.json => writeln!(out, "{}", as_json(&verdicts)),
            1 => Ok(()),
            count => writeln!(out, "{} passed, {} failed", count - failures.len(), failures.len()),
        })?;
        failures.into_iter().max().map_or(Ok(()), |status| Err(Failure::reported(status)))
    }

    /// The report, and why it does not cover the whole file.
    fn check(&self, file: &Path) -> Result<(CheckReport, Option<String>)> {
        let instance = self.given.record(file, self.safeguards.arguments())?;
        let checker =
            Checker::with_engine(&self.safeguards.cpu_engine()?)?.find_non_finite(self.non_finite);
        let (report, left_out) = match checker.check(instance.recording()) {
            Err(error) if let Some(start) = runnable_start(instance.recording(), &error) => {
                (checker.check(&start), Some(rest_unchecked(&start, &error)))
            }
            report => (report, None),
        };
        let report = report.map_err(in_file(file))?;
        let stopped = (report.downloads().wait().err())
            .map(|error| format!("{}: the rest was not checked: {error}", file.display()));
        Ok((report, stopped.or(left_out)))
    }

    /// Prints what came of `file`, since the next one may take long.
    fn conclude(
        &self,
        file: &Path,
        outcome: Result<(CheckReport, Option<String>)>,
    ) -> Result<Verdict> {
        let (findings, gap) = match outcome {
            Ok((report, gap)) => {
                let name = file.display();
                let scope = if gap.is_some() { " in the part that was checked" } else { "" };
                console::print(|out| match report.findings().len() {
                    _ if self.json => Ok(()),
                    0 => writeln!(out, "{name}: no findings{scope}"),
                    1 => writeln!(out, "{report}\n\n{name}: 1 finding{scope}"),
                    count => writeln!(out, "{report}\n\n{name}: {count} findings{scope}"),
                })?;
                (report.findings().to_vec(), gap.map(|gap| Failure::new(Status::Device, gap)))
            }
            Err(failure) => (Vec::new(), Some(failure)),
        };
        gap.iter().for_each(Failure::report);
        Ok(Verdict { file: file.to_owned(), findings, gap })
    }
}

impl Verdict {
    /// `None` only if all of the file was checked, and is clean.
    fn status(&self) -> Option<Status> {
        match self.findings.is_empty() {
            true => self.gap.as_ref().map(|gap| gap.status),
            false => Some(Status::Comparison),
        }
    }
}

fn as_json(verdicts: &[Verdict]) -> Value {
    let (mut findings, mut unchecked) = (Vec::new(), Vec::new());
    for verdict in verdicts {
        let file = verdict.file.to_string_lossy();
        findings.extend(verdict.findings.iter().map(|found| finding(&file, found)));
        let reason = verdict.gap.as_ref().map(|gap| gap.messages.join("\n"));
        unchecked.extend(reason.map(|reason| json!({ "file": file, "reason": reason })));
    }
    json!({ "findings": findings, "unchecked": unchecked })
}

fn finding(file: &str, finding: &Finding) -> Value {
    json!({
        "file": file,
        "kind": format!("{:?}", finding.kind()),
        "message": finding.message(),
        "command": finding.command(),
        "label": finding.label(),
        "line": finding.location().line(),
        "shader": finding.shader(),
        "element": finding.element(),
        "witnesses": Vec::from_iter(finding.witnesses().iter().map(witness)),
    })
}

fn witness(witness: &Witness) -> Value {
    json!({
        "file": witness.file(),
        "line": witness.line(),
        "column": witness.column(),
        "snippet": witness.snippet(),
        "global_id": witness.global_id(),
        "local_id": witness.local_id(),
        "workgroup_id": witness.workgroup_id(),
    })
}
