//! `gpureel run`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;
use gpureel::{Error, ErrorKind, JobInstance, JobOutput};

use crate::console;
use crate::failure::{Failure, Result, Status, in_file};
use crate::options::{Setup, named_path};
use crate::print::{self, Printed};

#[derive(Args)]
pub struct Run {
    /// The recording file
    pub file: PathBuf,
    /// Save the download NAME as a .npy, .bin or .png file, and do not print it
    #[arg(long = "out", value_name = "NAME=PATH", value_parser = named_path)]
    pub outputs: Vec<(String, PathBuf)>,
    /// Print the other downloads whole, as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub setup: Setup,
}

impl Run {
    pub fn execute(&self) -> Result {
        let instance = self.setup.record(&self.file)?;
        let destinations = self.destinations(&instance)?;
        let engine = self.setup.engine()?;
        let downloads = engine.run_recording(instance.recording()).map_err(|e| self.failure(e))?;
        downloads.wait().map_err(|error| self.failure(error))?;
        for (output, path) in destinations {
            let warning = output.save(path, &downloads.view(output.download())?)?;
            warning.as_deref().into_iter().for_each(console::warning);
        }

        let is_saved =
            |output: &JobOutput| self.outputs.iter().any(|(name, _)| name == output.name());
        let views = (instance.outputs().iter().filter(|output| !is_saved(output)))
            .map(|output| Ok((output, downloads.view(output.download())?)))
            .collect::<Result<Vec<_>>>()?;
        let printed = views.iter().map(|(output, view)| Printed::output(output, view));
        print::downloads(&Vec::from_iter(printed), self.json)
    }

    /// Says what to do about data that does not fit.
    fn failure(&self, error: Error) -> Failure {
        let is_too_large = matches!(
            error.kind(),
            ErrorKind::OverBudget { .. }
                | ErrorKind::OutOfMemory { .. }
                | ErrorKind::LimitExceeded {
                    limit: "max_buffer_size" | "max_storage_buffer_binding_size",
                    ..
                }
        );
        let mut failure = in_file(&self.file)(error);
        if is_too_large && self.setup.given.has_arrays() {
            failure.messages[0] +=
                "; try `gpureel batch`, which takes the same options and runs in chunks";
        }
        failure
    }

    /// Checks each `--out` now, so that a slip in one does not waste the run.
    fn destinations<'a>(&'a self, job: &'a JobInstance) -> Result<Vec<(&'a JobOutput, &'a Path)>> {
        let mut destinations = Vec::new();
        let mut names_by_path = HashMap::new();
        for (name, path) in &self.outputs {
            let output = job.output(name).map_err(in_file(&self.file))?;
            output.check_destination(path)?;
            let absolute = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            if let Some(other) = names_by_path.insert(absolute, name).filter(|&other| other != name)
            {
                let message =
                    format!("`{other}` and `{name}` cannot both be saved as `{}`", path.display());
                return Err(Failure::new(Status::Input, message));
            }
            destinations.push((output, path.as_path()));
        }
        Ok(destinations)
    }
}
