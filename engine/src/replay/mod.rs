//! Recording files and snapshots as tests, from Rust.

mod harness;
mod run;
mod snapshot;

use std::path::{Path, PathBuf};

use gpureel_recording::job::{FailureFolder, Readers, TestFile};
use harness::bless_hint;
pub use harness::{assert_replay, assert_snapshot};
pub use run::TestRun;
pub use snapshot::Snapshot;

use crate::{Engine, Error, ErrorKind, JobArguments, Result, Tolerance};

/// A `.reel`, a text file or an unpacked folder as a test, as `gpureel test` runs it.
///
/// [`assert_replay!`](crate::assert_replay) is the short form.
#[derive(Clone, Debug)]
#[must_use = "call `run` to run the test"]
pub struct Replay {
    path: PathBuf,
    tolerance: Tolerance,
    is_blessing: bool,
    arguments: JobArguments,
}

impl Replay {
    /// The test at `path`. Cargo starts a test in the folder of its package.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            tolerance: Tolerance::new(),
            is_blessing: is_bless_set(),
            arguments: JobArguments::new(),
        }
    }

    /// Each of its keys replaces the file's own in the downloads that it suits, and must suit one.
    pub fn tolerance(self, tolerance: Tolerance) -> Self {
        Self { tolerance, ..self }
    }

    /// With `true`, new results and the tolerance are written to the file, and the test passes. The
    /// default is whether the environment has `GPUREEL_BLESS=1`.
    pub fn bless(self, is_blessing: bool) -> Self {
        Self { is_blessing, ..self }
    }

    /// Lets the file dispatch PTX.
    ///
    /// # Safety
    ///
    /// As for [`JobArguments::allow_ptx`].
    #[allow(unsafe_code, reason = "the caller vouches for the file")]
    pub unsafe fn allow_ptx(self) -> Self {
        // SAFETY: the caller vouches for the file.
        Self { arguments: unsafe { self.arguments.allow_ptx() }, ..self }
    }

    /// Runs the file and waits for it. If a download differs or nothing is expected, the error is
    /// [`TestFailed`](ErrorKind::TestFailed), and images leave pictures in `gpureel-failures` beside
    /// the file.
    pub fn run(&self, engine: &Engine) -> Result<()> {
        self.changes(engine).map(|changes| trace_blessed(&self.path, &changes))
    }

    /// Runs it, and gives a line for each change that blessing made.
    fn changes(&self, engine: &Engine) -> Result<Vec<String>> {
        let test = TestFile::load(&self.path, &self.arguments, self.tolerance)?;
        test.check_references(self.is_blessing)?;
        self.tolerance.check_applied(test.applied())?;
        let run = TestRun::on(engine, None, &test)?;
        let folder = FailureFolder::of(test.path(), None);
        if self.is_blessing {
            return TestRun::bless(&[run], &test, &Readers::among([test.path()]), &folder);
        }
        let messages = run.judge(&test, &folder)?;
        if messages.is_empty() { Ok(Vec::new()) } else { Err(failure(&messages, &bless_hint())) }
    }
}

fn is_bless_set() -> bool {
    std::env::var_os("GPUREEL_BLESS").is_some_and(|value| value == "1")
}

fn trace_blessed(path: &Path, changes: &[String]) {
    changes.iter().for_each(|change| tracing::info!("blessed {}: {change}", path.display()));
}

fn failure(messages: &[String], hint: &str) -> Error {
    ErrorKind::TestFailed { message: format!("{}\n{hint}", messages.join("\n")) }.into()
}

/// Runs a `.reel`, a text file or an unpacked folder on an engine, and panics unless it gives what it
/// expects.
///
/// Each `key = value` after the path calls that method of [`Replay`]. With `GPUREEL_BLESS=1` it rewrites
/// what the file expects, and says on standard error what it changed.
///
/// ```no_run
/// # use gpureel::{Engine, Tolerance, assert_replay};
/// # let engine = Engine::new().unwrap();
/// assert_replay!(engine, "tests/sum.reel");
/// assert_replay!(engine, "tests/frame.reel", tolerance = Tolerance::new().perceptual(0.1));
/// ```
#[macro_export]
macro_rules! assert_replay {
    ($engine:expr, $path:expr $(, $key:ident = $value:expr)* $(,)?) => {
        $crate::internals::assert_replay(&$crate::Replay::new($path)$(.$key($value))*, &$engine)
    };
}
