//! Text from files.

use std::io;
use std::path::Path;

use crate::{Error, ErrorKind, Location, Result};

pub(crate) fn decode(path: &Path, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count() as u32;
        let message = "this is not UTF-8 text; save the file as UTF-8".to_owned();
        Error::from(ErrorKind::InvalidFile { message })
            .at(Location::in_file(path.into(), Some(line)))
    })
}

/// Drops what editors add, so that a shader is the same shader whichever one saved it.
pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

pub(crate) fn io_error(action: &str, path: &Path, error: &io::Error) -> Error {
    let mut message = format!("cannot {action} `{}`: {error}", path.display());
    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidFilename) {
        message.extend(backslash_hint(&path.to_string_lossy()));
    }
    match error.kind() {
        io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory { message }.into(),
        kind => ErrorKind::Io { kind, message }.into(),
    }
}

/// For a path written as on Windows. In a TOML string, `"data\new.npy"` has a line feed.
fn backslash_hint(path: &str) -> Option<&'static str> {
    if path.contains(char::is_control) {
        Some("; a backslash in a string starts an escape, so write `/` between folders")
    } else if path.contains('\\') && !std::path::is_separator('\\') {
        Some("; a backslash separates folders only on Windows, so write `/`")
    } else {
        None
    }
}
