//! Writing data files, so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{has_extension, npy};
use crate::job::io_error;
use crate::{Result, Scalar};

pub(in crate::job) fn save(path: &Path, scalar: Scalar, shape: &[u64], bytes: &[u8]) -> Result<()> {
    let write = || {
        let header = header(path, scalar, shape)?;
        let write_to =
            |file: &mut File| file.write_all(&header).and_then(|()| file.write_all(bytes));
        match Destination::open(path)? {
            Destination::Stream => write_to(&mut File::options().write(true).open(path)?),
            Destination::File { mut draft, target } => {
                write_to(draft.as_file_mut())?;
                draft.persist(target).map(drop).map_err(|failure| failure.error)
            }
        }
    };
    write().map_err(|error| io_error("write", path, &error))
}

pub(in crate::job) fn check_destination(path: &Path, scalar: Scalar, shape: &[u64]) -> Result<()> {
    let opened = header(path, scalar, shape).and_then(|_| Destination::open(path));
    opened.map(drop).map_err(|error| io_error("write", path, &error))
}

fn header(path: &Path, scalar: Scalar, shape: &[u64]) -> io::Result<Vec<u8>> {
    if has_extension(path, "npy") {
        npy::header_for(scalar, shape)
    } else if has_extension(path, "bin") {
        Ok(Vec::new())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "its name must end in `.npy` or `.bin`"))
    }
}

enum Destination {
    /// A pipe or device, which a rename would replace.
    Stream,
    /// The draft lies beside the target, since a rename cannot cross file systems.
    File { draft: NamedTempFile, target: PathBuf },
}

impl Destination {
    fn open(path: &Path) -> io::Result<Self> {
        let (target, permissions) = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Self::Stream),
            Ok(found) if found.permissions().readonly() => {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
            // A link is written through, not replaced.
            Ok(found) => (fs::canonicalize(path)?, Some(found.permissions())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (path.to_owned(), None),
            Err(error) => return Err(error),
        };
        let folder = target.parent().unwrap_or(Path::new(""));
        // `File::create_new` gives the usual permissions, where `tempfile` would give private ones.
        let draft = (tempfile::Builder::new().prefix(".gpureel-"))
            .make_in(folder, |name| File::create_new(name))?;
        if let Some(permissions) = permissions {
            draft.as_file().set_permissions(permissions)?;
        }
        Ok(Self::File { draft, target })
    }
}
