//! The one error type, and the places that it points to.

mod kind;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use kind::ErrorKind;

/// The result of a gpureel call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A place in Rust source or in a recording file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location(Source);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Source {
    Rust(&'static std::panic::Location<'static>),
    #[cfg_attr(not(feature = "imports"), expect(dead_code, reason = "only files have paths"))]
    File(Arc<Path>, Option<u32>),
}

impl Location {
    /// A line of a file, or the file as a whole.
    #[cfg(feature = "imports")]
    pub(crate) fn in_file(path: Arc<Path>, line: Option<u32>) -> Self {
        Self(Source::File(path, line))
    }

    /// The file.
    pub fn file(&self) -> &Path {
        match &self.0 {
            Source::Rust(caller) => Path::new(caller.file()),
            Source::File(path, _) => path,
        }
    }

    /// The line, counted from 1, unless the whole file is meant.
    pub fn line(&self) -> Option<u32> {
        match self.0 {
            Source::Rust(caller) => Some(caller.line()),
            Source::File(_, line) => line,
        }
    }
}

#[doc(hidden)]
impl From<&'static std::panic::Location<'static>> for Location {
    #[inline]
    fn from(caller: &'static std::panic::Location<'static>) -> Self {
        Self(Source::Rust(caller))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file().display().fmt(f)?;
        self.line().map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// What went wrong and, for a mistake in a recording, where.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    location: Option<Location>,
    command: Option<usize>,
    label: Option<String>,
}

impl Error {
    /// The cause, with the names and numbers involved.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The line that recorded the faulty command or declared the faulty buffer.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The index of the faulty command, counted from 0.
    pub fn command(&self) -> Option<usize> {
        self.0.command
    }

    /// The label of the faulty command.
    pub fn label(&self) -> Option<&str> {
        self.0.label.as_deref()
    }

    /// Whether the device failed or lacks something, as opposed to the input being wrong.
    pub fn is_device_error(&self) -> bool {
        self.0.kind.is_device_error()
    }

    #[doc(hidden)]
    pub fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_command(mut self, index: usize, label: Option<&str>) -> Self {
        self.0.command = Some(index);
        self.0.label = label.map(str::to_owned);
        self
    }

    pub(crate) fn after_commands(mut self, count: usize) -> Self {
        self.0.command = self.0.command.map(|index| index + count);
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, location: None, command: None, label: None }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        match (self.command(), self.label()) {
            (Some(index), Some(label)) => write!(f, "command {index} (`{label}`): ")?,
            (Some(index), None) => write!(f, "command {index}: ")?,
            (None, _) => {}
        }
        self.kind().fmt(f)
    }
}

/// The message, since this is what `unwrap` and a `main` that returns the error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
