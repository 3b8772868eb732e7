//! Writes files below a folder: all of them or none, and never through a link.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{NamedFile, names};
use crate::Result;
use crate::job::data::{Listing, draft_beside};
use crate::job::io_error;

/// What becomes of a different file that is in the way. An equal one is always left alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overwrite {
    Never,
    /// As `Never`, for a command that has `--force`.
    NeverUnasked,
    Always,
}

pub(super) fn write(
    folder: &Path,
    files: &BTreeMap<String, NamedFile>,
    overwrite: Overwrite,
) -> Result<()> {
    let mut needed = Vec::new();
    for (name, file) in files {
        let path = folder.join(name);
        let refuse = |error| io_error("write", &path, &error);
        let is_there = is_there(folder, name).map_err(refuse)?;
        if is_there && file.has_same_bytes(&path.clone().into())? {
            continue;
        }
        if is_there && overwrite != Overwrite::Always {
            let hint = if overwrite == Overwrite::Never { "" } else { "; `--force` replaces it" };
            let problem = format!("a different file is there{hint}");
            return Err(refuse(io::Error::new(io::ErrorKind::AlreadyExists, problem)));
        }
        needed.push((path, file, is_there));
    }
    let mut made = Made::default();
    let drafts = needed.iter().map(|(path, file, is_there)| made.draft(path, file, *is_there));
    let drafts = drafts.collect::<Result<Vec<_>>>()?;
    for (draft, (path, _, is_there)) in drafts.into_iter().zip(needed) {
        // Where case is ignored, two entries can be one file.
        let placed = if is_there { draft.persist(&path) } else { draft.persist_noclobber(&path) };
        placed.map_err(|failure| io_error("write", &path, &failure.error))?;
        made.files.extend((!is_there).then_some(path));
    }
    made.keep();
    Ok(())
}

/// Whether a file has this name already. A link on the way could lead out of `folder`.
fn is_there(folder: &Path, name: &str) -> io::Result<bool> {
    if cfg!(windows) && names::has_device(name) {
        return Err(io::Error::other("that is the name of a device"));
    }
    let (mut path, mut is_file) = (folder.to_owned(), false);
    for part in name.split('/') {
        path.push(part);
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => {
                return Err(io::Error::other(format!("`{}` is a link", path.display())));
            }
            Ok(found) => is_file = found.is_file(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(error),
        }
    }
    if is_file { Ok(true) } else { Err(io::Error::other("what is there is not a plain file")) }
}

/// What was not there before, and is taken away again on a failure.
#[derive(Default)]
struct Made {
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
    listings: Vec<Listing>,
}

impl Made {
    fn draft(&mut self, path: &Path, file: &NamedFile, is_replacing: bool) -> Result<TempPath> {
        let refuse = |error| io_error("write", path, &error);
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing = Vec::from_iter(path.ancestors().skip(1).take_while(is_missing));
        for folder in missing.into_iter().rev() {
            fs::create_dir_all(folder).map_err(refuse)?;
            self.folders.push(folder.to_owned());
        }
        let (mut draft, listing) = draft_beside(path).map_err(refuse)?;
        self.listings.push(listing);
        file.for_each_piece(|piece| draft.as_file_mut().write_all(piece).map_err(refuse))?;
        if is_replacing {
            draft.as_file().sync_all().map_err(refuse)?;
        }
        Ok(draft.into_temp_path())
    }

    fn keep(mut self) {
        self.folders.clear();
        self.files.clear();
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        // The failure that led here is the one to report.
        self.files.iter().for_each(|file| drop(fs::remove_file(file)));
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
