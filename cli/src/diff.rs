//! `gpureel diff`, and what `shrink` shares with it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use gpureel::internals::{Comparison, Divergence, Refusal, Side, SideError};
use gpureel::{Backend, JobInstance};
use serde_json::{Value, json};

use crate::console;
use crate::failure::{Failure, Result, Status, in_file};
use crate::options::{Leeway, Planning, Setup};
use crate::place::Place;
use crate::refusal::refused_command;
use crate::target::Target;

pub const AGAINST_HELP: &str = "The other side: BACKEND[:DEVICE], such as cpu or wgpu:llvmpipe, or \
                                `as-written` for the same device without optimising";

#[derive(Args)]
pub struct Diff {
    /// The recording file
    file: PathBuf,
    #[arg(long, value_name = "SIDE", help = AGAINST_HELP)]
    against: Against,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    leeway: Leeway,
}

#[derive(Clone)]
pub enum Against {
    AsWritten,
    Place(Place),
}

impl FromStr for Against {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text {
            "as-written" => Ok(Self::AsWritten),
            _ => text.parse().map(Self::Place).map_err(|problem| problem + "; or `as-written`"),
        }
    }
}

impl Against {
    pub fn sides(&self, Setup { target, planning, .. }: &Setup) -> Result<[Side; 2]> {
        let own = side(target, &target.place()?, planning)?;
        let other = match self {
            Self::Place(place) => side(target, place, planning)?,
            Self::AsWritten => {
                let backend = Some(own.engine().device_info().backend());
                side(target, &Place { backend, ..target.place()? }, &planning.as_written())?
            }
        };
        if own.name() == other.name() {
            let name = own.name();
            console::note(&format!("both sides are {name}; `--backend` chooses the first"));
        }
        Ok([own, other])
    }
}

fn side(target: &Target, place: &Place, planning: &Planning) -> Result<Side> {
    let engine = target.engine_at(place, planning)?;
    let info = engine.device_info();
    // Drivers add their version in brackets.
    let device = place.device.as_deref().or(info.name().split(" (").next());
    let mut name = match (info.backend(), device) {
        (backend @ Backend::Cpu, _) | (backend, None) => backend.to_string(),
        (backend, Some(device)) => format!("{backend}:{device}"),
    };
    name.extend(planning.is_as_written().then_some(" as written"));
    Ok(Side::new(name, engine, target.safeguards.deadline))
}

pub fn comparison<'a>(
    file: &Path,
    job: &'a JobInstance,
    leeway: &Leeway,
) -> Result<Comparison<'a>> {
    Comparison::new(job.recording(), leeway.tolerance()?, job.outputs()).map_err(in_file(file))
}

impl From<SideError> for Failure {
    fn from(error: SideError) -> Self {
        Self::new(Failure::from(error.error().clone()).status, error.to_string())
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { errors, survivor }: Refusal) -> Self {
        let refused = errors.iter().filter_map(|error| refused_command(error.error())).min();
        let failures = Vec::from_iter(errors.into_iter().map(Failure::from));
        let status = failures.iter().map(|failure| failure.status).max().unwrap_or(Status::Device);
        let mut messages =
            Vec::from_iter(failures.into_iter().flat_map(|failure| failure.messages));
        messages
            .extend(survivor.map(|side| format!("only {side} ran it, so nothing was compared")));
        messages.extend(refused.map(|command| {
            format!(
                "to compare what comes before command {command}, delete the commands from there on and \
                 download the results instead; `gpureel unpack` gives a reel's text"
            )
        }));
        Self { status, messages }
    }
}

pub fn agreement(comparison: &Comparison, [own, other]: &[Side; 2]) -> String {
    let (own, other) = (own.name(), other.name());
    match comparison.downloads() {
        1 => format!("no difference between {own} and {other} in its download"),
        count => format!("no difference between {own} and {other} in its {count} downloads"),
    }
}

impl Diff {
    pub fn execute(&self) -> Result {
        let instance = self.setup.record(&self.file)?;
        let comparison = comparison(&self.file, &instance, &self.leeway)?;
        let sides = self.against.sides(&self.setup)?;
        let divergence = comparison.diff(sides.each_ref())?;
        console::print(|out| match &divergence {
            _ if self.json => {
                writeln!(out, "{}", json!({ "difference": divergence.as_ref().map(as_json) }))
            }
            Some(divergence) => writeln!(out, "{divergence}"),
            None => writeln!(out, "{}: {}", self.file.display(), agreement(&comparison, &sides)),
        })?;
        divergence.map_or(Ok(()), |_| Err(Failure::reported(Status::Comparison)))
    }
}

fn as_json(divergence: &Divergence) -> Value {
    let (command, mismatch) = (divergence.command(), divergence.mismatch());
    let worst_error = mismatch.worst_error();
    json!({
        "sides": divergence.sides().map(Side::name),
        "command": divergence.index(),
        "label": command.label(),
        "line": command.location().line(),
        "resource": divergence.resource(),
        "first_index": mismatch.first_index(),
        "count": mismatch.count(),
        "worst_error": if worst_error.is_finite() { json!(worst_error) } else { json!("inf") },
        "downloads": divergence.downloads(),
        "unsteady": Vec::from_iter(divergence.unsteady().iter().map(|side| side.name())),
        "notes": divergence.notes(),
    })
}
