//! Files that a subcommand writes beside what it prints.

use std::fs;
use std::path::{Path, PathBuf};

use gpureel::internals::{Bundle, check_whole_file, write_whole_file};

use crate::failure::{Failure, Result, Status};

/// Checks each output now, so that a slip in one neither wastes the work nor loses a file.
pub fn check<'a>(input: &Path, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result {
    let outputs = Vec::from_iter(outputs);
    outputs.iter().try_for_each(|path| check_whole_file(path))?;
    check_apart(input, outputs)
}

pub fn check_apart<'a>(input: &Path, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result {
    let mut taken = vec![(identity(&Bundle::locate(input)?), "is the recording file")];
    for path in outputs {
        let own = identity(path);
        if let Some((_, reason)) = taken.iter().find(|(other, _)| *other == own) {
            let message = format!("cannot write `{}`: it {reason}", path.display());
            return Err(Failure::new(Status::Input, message));
        }
        taken.push((own, "is named for two outputs"));
    }
    Ok(())
}

/// Refuses a name that has none of these extensions, in either case.
pub fn check_ending(path: &Path, extensions: &[&str]) -> Result {
    let own = path.extension().unwrap_or_default();
    if extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)) {
        return Ok(());
    }
    let (path, endings) = (path.display(), extensions.join("` or `."));
    let message = format!("cannot write `{path}`: its name must end in `.{endings}`");
    Err(Failure::new(Status::Input, message))
}

fn identity(path: &Path) -> PathBuf {
    let found = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
    found.unwrap_or_else(|_| path.to_owned())
}

pub fn save(path: &Path, text: &str) -> Result {
    Ok(write_whole_file(path, text.as_bytes())?)
}
