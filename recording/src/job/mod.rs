//! Recording files: commands with named sizes, inputs, outputs and expectations.
//!
//! Loading checks all that does not depend on sizes: syntax, names, numbers and shaders. Recording
//! reads the data, settles the sizes and emits one command for each command of the file, so that an
//! index in a planner's error counts the file's commands.

mod arguments;
mod buffers;
mod commands;
mod data;
mod document;
mod expectation;
mod inline;
mod instance;
mod parse;
mod recorder;
mod scope;
mod settle;
mod shaders;
mod size;

use std::io;
use std::path::Path;

pub use arguments::JobArguments;
pub use data::Array;
pub use expectation::{Expectation, Mismatch};
pub use instance::{JobInstance, JobOutput};

use crate::{Error, ErrorKind, Location, Result};

/// What a recording file holds. Given sizes and data, it becomes a [`Recording`](crate::Recording).
#[derive(Debug)]
pub struct Job {
    file: Location,
    buffers: Vec<buffers::Buffer>,
    size_names: Vec<String>,
    default_sizes: Vec<(String, size::Size)>,
    steps: Vec<commands::Step>,
}

impl Job {
    /// Reads a recording file and the shaders that it names. Data files are read when it is recorded.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&document::read_text(path)?, path)
    }

    /// Parses `text` as if it were the file at `path`, which need not exist.
    ///
    /// Messages name `path`, and the paths in `text` are relative to its folder.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        parse::job(&document::Document::new(text, path.as_ref()))
    }

    /// Reads the data, settles every size and records the commands.
    ///
    /// As with any recording, bindings that do not fit their shader are reported on planning.
    pub fn record(&self, arguments: &JobArguments) -> Result<JobInstance> {
        recorder::record(self, arguments)
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidFile { message: message.into() }.into()
}

fn io_error(action: &str, path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot {action} `{}`: {error}", path.display());
    match error.kind() {
        io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory { message }.into(),
        kind => ErrorKind::Io { kind, message }.into(),
    }
}

/// Places an error that has no more exact place yet.
fn or_at(error: Error, location: &Location) -> Error {
    if error.location().is_some() { error } else { error.at(location.clone()) }
}
