//! Recordings of which a backend can run only the start, such as a frame that draws.

use gpureel::{Error, ErrorKind, Recording};

/// The command that the backend lacks the means for, unless nothing comes before it.
pub fn refused_command(error: &Error) -> Option<usize> {
    let is_lacking = matches!(
        error.kind(),
        ErrorKind::Unsupported { .. }
            | ErrorKind::UnsupportedFormat { .. }
            | ErrorKind::MissingFeature { .. }
    );
    error.command().filter(|&command| is_lacking && command > 0)
}

/// The commands before that one.
pub fn runnable_start(recording: &Recording, error: &Error) -> Option<Recording> {
    refused_command(error).map(|refused| recording.select(|command| command < refused))
}

/// What to say when the checker has had only `start`.
pub fn rest_unchecked(start: &Recording, error: &Error) -> String {
    format!("{error}; so nothing from command {} on was checked", start.commands().len())
}
