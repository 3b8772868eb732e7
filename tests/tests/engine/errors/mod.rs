//! A test for each kind of error: its wording, its place, and that the engine works on after it.

use std::fmt::Debug;
use std::panic::Location;
use std::path::Path;

use gpureel::{Engine, Error, Recording, Result};

use crate::support::assert_works;

/// The message of `$error`, which must be of the kind `$kind`.
macro_rules! message {
    ($kind:ident, $error:expr) => {{
        let error: crate::errors::Checked = $error;
        assert!(matches!(error.error.kind(), gpureel::ErrorKind::$kind { .. }), "{}", error.error);
        error.message
    }};
}

mod bindings;
mod device;
mod draws;
mod images;
mod operations;
mod ports;
mod recordings;
mod shaders;

/// An error, and its message without the file and line.
struct Checked {
    error: Error,
    message: String,
}

struct Line(String, u32);

#[track_caller]
fn next_line() -> Line {
    Line(Location::caller().file().to_owned(), Location::caller().line() + 1)
}

/// The error that planning gives for `rec`, which must point to `line`.
#[track_caller]
fn refusal(engine: &Engine, rec: &Recording, Line(file, line): Line) -> Checked {
    let before = engine.statistics();
    let error = engine.run_recording(rec).unwrap_err();
    assert_eq!(engine.compile(rec).unwrap_err(), error);
    assert_eq!(engine.statistics(), before);
    assert_works(engine);

    let location = error.location().unwrap();
    assert_eq!((location.file(), location.line()), (Path::new(&file), Some(line)));
    let message = error.to_string().strip_prefix(&format!("{file}:{line}: ")).unwrap().to_owned();
    if let Some(index) = error.command() {
        let command = rec.commands().nth(index).unwrap();
        assert_eq!((command.location(), command.label()), (location, error.label()));
    }
    Checked { error, message }
}

/// The error of a call that no recorded line is to blame for.
#[track_caller]
fn failure<T: Debug>(engine: &Engine, result: Result<T>) -> Checked {
    let checked = unplaced(result);
    assert_works(engine);
    checked
}

#[track_caller]
fn unplaced<T: Debug>(result: Result<T>) -> Checked {
    let error = result.unwrap_err();
    assert_eq!((error.location(), error.command(), error.label()), (None, None, None));
    Checked { message: error.to_string(), error }
}

/// The kind and message that planning gives for each of these recordings, a line for each.
fn messages(
    engine: &Engine,
    mistakes: impl IntoIterator<Item = impl FnOnce(&mut Recording)>,
) -> String {
    let before = engine.statistics();
    let mut messages = Vec::new();
    for record in mistakes {
        let mut rec = Recording::new();
        record(&mut rec);
        let error = engine.run_recording(&rec).unwrap_err();
        assert!(error.location().is_some(), "{error}");
        let kind = format!("{:?}", error.kind());
        messages.push(format!("{}: {}", kind.split(' ').next().unwrap(), error.kind()));
    }
    assert_eq!(engine.statistics(), before);
    assert_works(engine);
    messages.join("\n")
}
