//! Files that appear whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::Result;
use crate::job::io_error;

/// A file being written. Until it is committed, what is at its path stays as it was.
pub(in crate::job) struct Draft<'a> {
    path: &'a Path,
    destination: Destination,
}

enum Destination {
    /// A pipe or device, which a rename would replace.
    Stream(File),
    File {
        draft: NamedTempFile,
        target: PathBuf,
        is_replacing: bool,
        _listing: Listing,
    },
}

/// The drafts that this process has on disk.
static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// While it lives, [`discard_drafts`] knows of a draft.
pub(in crate::job) struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        DRAFTS.lock().remove(&self.0);
    }
}

/// For a process that is about to die: deletes its drafts, and blocks for good any thread that goes on
/// to make or finish one.
#[doc(hidden)]
pub fn discard_drafts() {
    let drafts = DRAFTS.lock();
    drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
    std::mem::forget(drafts);
}

/// A draft lies beside its target, since a rename cannot cross file systems.
pub(in crate::job) fn draft_beside(target: &Path) -> io::Result<(NamedTempFile, Listing)> {
    let folder = target.parent().unwrap_or(Path::new(""));
    let mut drafts = DRAFTS.lock();
    // `File::create_new` gives the usual permissions, where `tempfile` would give private ones.
    let draft = tempfile::Builder::new()
        .prefix(".gpureel-")
        .make_in(folder, |name| File::create_new(name))?;
    drafts.insert(draft.path().to_owned());
    let listing = Listing(draft.path().to_owned());
    Ok((draft, listing))
}

/// Writes a file that appears whole or not at all.
#[doc(hidden)]
pub fn write_whole_file(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::of(path, bytes)?.commit()
}

/// Whether [`write_whole_file`] could.
#[doc(hidden)]
pub fn check_whole_file(path: &Path) -> Result<()> {
    Draft::check(path)
}

impl<'a> Draft<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let stream = || File::options().write(true).open(path).map(Destination::Stream);
        let opened = Destination::file(path).and_then(|file| file.map_or_else(stream, Ok));
        Ok(Self { path, destination: opened.map_err(|error| io_error("write", path, &error))? })
    }

    /// Whether there could be one. It does not open a pipe, whose reader would see an end.
    pub fn check(path: &Path) -> Result<()> {
        Destination::file(path).map(drop).map_err(|error| io_error("write", path, &error))
    }

    pub fn of(path: &'a Path, bytes: &[u8]) -> Result<Self> {
        let mut draft = Self::new(path)?;
        draft.file().write_all(bytes).map_err(|error| io_error("write", path, &error))?;
        Ok(draft)
    }

    pub fn file(&mut self) -> &mut File {
        match &mut self.destination {
            Destination::Stream(file) => file,
            Destination::File { draft, .. } => draft.as_file_mut(),
        }
    }

    pub fn commit(self) -> Result<()> {
        let Destination::File { draft, target, is_replacing, _listing } = self.destination else {
            return Ok(());
        };
        // After a power cut the rename could be on the disk and the data not, and so neither file.
        let synced = if is_replacing { draft.as_file().sync_all() } else { Ok(()) };
        (synced.and_then(|()| draft.persist(target).map(drop).map_err(|failure| failure.error)))
            .map_err(|error| io_error("write", self.path, &error))
    }
}

impl Destination {
    /// `None` for a stream.
    fn file(path: &Path) -> io::Result<Option<Self>> {
        let (target, permissions) = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(None),
            Ok(found) if found.permissions().readonly() => {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
            // A link is written through, not replaced.
            Ok(found) => (fs::canonicalize(path)?, Some(found.permissions())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (path.to_owned(), None),
            Err(error) => return Err(error),
        };
        let ((draft, _listing), is_replacing) = (draft_beside(&target)?, permissions.is_some());
        if let Some(permissions) = permissions {
            draft.as_file().set_permissions(permissions)?;
        }
        Ok(Some(Self::File { draft, target, is_replacing, _listing }))
    }
}
