//! Finding the recording files in a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use gpureel::internals::FailureFolder;
use walkdir::WalkDir;

use crate::failure::{Failure, Result, Status};

/// `path` itself or, for a folder, the recording files below it in order of name.
pub fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let refuse = |problem| Failure::new(Status::Input, format!("{}: {problem}", path.display()));
    // Hidden files are what editors and archivers leave behind, such as `._job.toml`.
    let is_wanted = |name: &OsStr| {
        !name.as_encoded_bytes().starts_with(b".")
            && name != "Cargo.toml"
            && name != FailureFolder::NAME
    };
    let is_test = |end: &OsStr| ["toml", "reel"].iter().any(|own| end.eq_ignore_ascii_case(own));

    let entries = (WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name())
        .into_iter()
        .filter_entry(|entry| is_wanted(entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        let file = match entry {
            Ok(entry) => entry.into_path(),
            // What it leads to is searched already.
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => match error.path() {
                // The filter sees no errors, and an editor's lock is a broken link.
                Some(link) if error.depth() > 0 && !link.file_name().is_some_and(is_wanted) => {
                    continue;
                }
                Some(link) if is_broken_link_to_file(link) => link.to_owned(),
                _ => return Err(refuse(error.to_string())),
            },
        };
        if file.extension().is_some_and(is_test) && !file.is_dir() {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Err(refuse("this folder holds no `.toml` files and no `.reel` files".to_owned()));
    }
    Ok(files)
}

/// One with no extension may have led to a folder of tests, which must not be missed in silence.
fn is_broken_link_to_file(path: &Path) -> bool {
    path.is_symlink() && !path.exists() && path.extension().is_some()
}
