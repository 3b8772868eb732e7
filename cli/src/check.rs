//! `gpureel check`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use gpureel::{Checker, Finding, Witness};
use serde_json::{Value, json};

use crate::console;
use crate::failure::{Failure, Result, Status, in_file};
use crate::options::Given;
use crate::target::Safeguards;

#[derive(Args)]
pub struct Check {
    /// The recording file
    file: PathBuf,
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

impl Check {
    pub fn execute(&self) -> Result {
        let instance = self.given.record(&self.file, self.safeguards.arguments())?;
        let checker =
            Checker::with_engine(&self.safeguards.cpu_engine()?)?.find_non_finite(self.non_finite);
        let report = checker.check(instance.recording()).map_err(in_file(&self.file))?;
        let findings = report.findings();
        console::print(|out| match (self.json, findings.len()) {
            (true, _) => {
                writeln!(
                    out,
                    "{}",
                    json!({ "findings": Vec::from_iter(findings.iter().map(finding)) })
                )
            }
            (false, 0) => writeln!(out, "{}: no findings", self.file.display()),
            (false, 1) => writeln!(out, "{report}\n\n1 finding"),
            (false, count) => writeln!(out, "{report}\n\n{count} findings"),
        })?;
        if let Err(error) = report.downloads().wait() {
            console::warning(&format!("the rest was not checked: {error}"));
        }
        if report.is_clean() { Ok(()) } else { Err(Failure::reported(Status::Comparison)) }
    }
}

fn finding(finding: &Finding) -> Value {
    json!({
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
