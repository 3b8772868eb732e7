//! What hot reload needs to know of a build, whatever the user's function makes of the builder.

use std::io;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use crate::{DrawShader, Shader};

/// What a builder and its clones have read and built.
#[derive(Debug, Default)]
pub struct Trace {
    /// The files, including those that were looked for and not found.
    pub readings: Vec<Reading>,
    /// The compute shaders.
    pub shaders: Vec<Shader>,
    /// The draw shaders.
    pub draw_shaders: Vec<DrawShader>,
}

/// What a file held when it was read.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    path: PathBuf,
    content: Result<u128, io::ErrorKind>,
}

impl Reading {
    pub(super) fn new(path: &Path, read: &io::Result<Vec<u8>>) -> Self {
        let content = read.as_deref().map(xxh3_128).map_err(io::Error::kind);
        Self { path: path.to_owned(), content }
    }

    /// Reads `path` now.
    pub fn of(path: &Path) -> Self {
        Self::new(path, &std::fs::read(path))
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file still holds the same.
    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}
