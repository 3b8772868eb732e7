//! Why the command failed, and the exit status that says so.

use std::path::Path;

use crate::console;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Comparison = 1,
    Input = 2,
    Device = 3,
    /// As a shell reports a death by SIGINT.
    Interrupted = 130,
    Terminated = 143,
}

pub struct Failure {
    pub status: Status,
    pub messages: Vec<String>,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(status: Status, message: String) -> Self {
        Self { status, messages: vec![message] }
    }

    /// A failure whose cause has been printed.
    pub fn reported(status: Status) -> Self {
        Self { status, messages: Vec::new() }
    }

    pub fn report(&self) {
        self.messages.iter().for_each(|message| console::error(message));
    }
}

impl From<gpureel::Error> for Failure {
    fn from(error: gpureel::Error) -> Self {
        let status = match error.kind() {
            gpureel::ErrorKind::TestFailed { .. } => Status::Comparison,
            _ if error.is_device_error() => Status::Device,
            _ => Status::Input,
        };
        Self::new(status, error.to_string())
    }
}

/// For the errors of a whole run, which have no line to point to.
pub fn in_file(file: &Path) -> impl Fn(gpureel::Error) -> Failure {
    move |error| {
        let is_placed = error.location().is_some();
        let mut failure = Failure::from(error);
        if !is_placed {
            failure.messages[0].insert_str(0, &format!("{}: ", file.display()));
        }
        failure
    }
}
