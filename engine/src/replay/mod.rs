//! Recording files and snapshots as tests, from Rust.

mod run;
mod snapshot;

use std::path::{Path, PathBuf};

use gpureel_recording::job::{FailureFolder, Readers, TestFile};
pub use run::TestRun;
pub use snapshot::Snapshot;

use crate::{Engine, Error, ErrorKind, JobArguments, Result, Tolerance};

/// A `.reel` or a text file as a test, as `gpureel test` runs it.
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
        let test = TestFile::load(&self.path, &self.arguments, self.tolerance)?;
        test.check_references(self.is_blessing)?;
        self.tolerance.check_applied(test.applied())?;
        let run = TestRun::on(engine, None, &test)?;
        let folder = FailureFolder::of(&self.path, None);
        if self.is_blessing {
            let readers = Readers::among([self.path.as_path()]);
            let report = TestRun::bless(&[run], &test, &readers, &folder)?;
            report.iter().for_each(|line| tracing::info!("{}: {line}", self.path.display()));
            return Ok(());
        }
        let messages = run.judge(&test, &folder)?;
        if messages.is_empty() { Ok(()) } else { Err(failure(&messages, BLESS_HINT)) }
    }
}

fn is_bless_set() -> bool {
    std::env::var_os("GPUREEL_BLESS").is_some_and(|value| value == "1")
}

const BLESS_HINT: &str = "If the new results are right, run again with GPUREEL_BLESS=1.";

fn failure(messages: &[String], hint: &str) -> Error {
    ErrorKind::TestFailed { message: format!("{}\n{hint}", messages.join("\n")) }.into()
}

/// Fails the test that called a macro.
#[track_caller]
#[allow(clippy::panic, reason = "this is how a test fails")]
pub fn assert_passed(outcome: Result<()>) {
    if let Err(error) = outcome {
        panic!("{error}");
    }
}

/// Runs a `.reel` or a text file on an engine, and panics unless it gives what it expects.
///
/// Each `key = value` after the path calls that method of [`Replay`].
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
        $crate::internals::assert_passed($crate::Replay::new($path)$(.$key($value))*.run(&$engine))
    };
}
