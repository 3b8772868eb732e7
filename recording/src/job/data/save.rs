//! Writing data files, so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{DataType, has_extension, npy, png};
use crate::Result;
use crate::job::io_error;

/// What is saved.
#[derive(Clone, Copy)]
pub(in crate::job) struct Description<'a> {
    pub name: &'a str,
    pub data_type: DataType,
    pub shape: &'a [u64],
}

/// Gives a warning if values were rounded.
pub(in crate::job) fn save(path: &Path, data: Description, bytes: &[u8]) -> Result<Option<String>> {
    let write = || {
        let kind = FileKind::of(path, data)?;
        let write_to = |file: &mut File| match &kind {
            FileKind::Plain { header } => {
                file.write_all(header).and_then(|()| file.write_all(bytes)).map(|()| None)
            }
            FileKind::Png => png::encode(data, bytes, file),
        };
        match Destination::open(path)? {
            Destination::Stream => write_to(&mut File::options().write(true).open(path)?),
            Destination::File { mut draft, target } => {
                let warning = write_to(draft.as_file_mut())?;
                draft.persist(target).map(|_| warning).map_err(|failure| failure.error)
            }
        }
    };
    write().map_err(|error| io_error("write", path, &error))
}

pub(in crate::job) fn check_destination(path: &Path, data: Description) -> Result<()> {
    let opened = FileKind::of(path, data).and_then(|_| Destination::open(path));
    opened.map(drop).map_err(|error| io_error("write", path, &error))
}

enum FileKind {
    /// The bytes follow as they are.
    Plain {
        header: Vec<u8>,
    },
    Png,
}

impl FileKind {
    fn of(path: &Path, data: Description) -> io::Result<Self> {
        if has_extension(path, "npy") {
            Ok(Self::Plain { header: npy::header_for(data.data_type.scalar(), data.shape)? })
        } else if has_extension(path, "bin") {
            Ok(Self::Plain { header: Vec::new() })
        } else if has_extension(path, "png") {
            png::check(data).map(|_| Self::Png)
        } else {
            let endings = match data.data_type {
                DataType::Numbers(_) => "`.npy` or `.bin`",
                DataType::Texels(_) => "`.png`, `.npy` or `.bin`",
            };
            Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("its name must end in {endings}"),
            ))
        }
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
