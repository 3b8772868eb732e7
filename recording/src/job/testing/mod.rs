//! A recording file as a test: judging the results of its runs, and accepting new ones.
//!
//! It knows no device. `gpureel test` and the macros run the recording and bring the bytes here.

mod bless;
mod edit;
mod failures;
mod readers;
mod snapshot;

use std::io;
use std::path::{Path, PathBuf};

pub use failures::FailureFolder;
pub use readers::Readers;

use super::{Bundle, Expectation, JobArguments, JobInstance, JobOutput, Tolerance, invalid};
use crate::{Error, ErrorKind, Result};

/// What a file's downloads were in one run.
#[doc(hidden)]
#[derive(Debug)]
pub struct Results<'a> {
    /// Where it ran, for messages and the names of files.
    pub place: &'a str,
    /// For each output, in order.
    pub downloads: Vec<&'a [u8]>,
}

/// A loaded test.
#[doc(hidden)]
#[derive(Debug)]
pub struct TestFile {
    path: PathBuf,
    bundle: Bundle,
    instance: JobInstance,
    cases: Vec<Case>,
}

/// A download that is tested.
#[derive(Debug)]
struct Case {
    /// Its place among the outputs.
    index: usize,
    /// What the caller's tolerance means for it.
    given: Tolerance,
    /// With the file's keys too.
    tolerance: Tolerance,
    expectation: Result<Option<Expectation>>,
}

impl TestFile {
    /// Each key of `tolerance` replaces the file's own in the downloads that it suits.
    pub fn load(path: &Path, arguments: &JobArguments, tolerance: Tolerance) -> Result<Self> {
        let path = &Bundle::locate(path)?;
        Self::of(Bundle::load(path)?, path, arguments, tolerance)
    }

    fn of(
        bundle: Bundle,
        path: &Path,
        arguments: &JobArguments,
        tolerance: Tolerance,
    ) -> Result<Self> {
        tolerance.check()?;
        let instance = bundle.job(path)?.record(arguments)?;
        let outputs = instance.outputs();
        // Beside others that expect something, a bare download is only there to be looked at.
        let is_new = outputs.iter().all(|output| output.expected.source.is_none());
        let is_tested = |(_, output): &(usize, &JobOutput)| {
            is_new || output.expected.source.is_some() || output.tolerance() != Tolerance::new()
        };
        let case = |(index, output): (usize, &JobOutput)| {
            let given = tolerance.narrowed(&output.layout());
            let tolerance = given.or(output.tolerance());
            let expectation = output.expectation().map(|own| own.map(|own| own.under(tolerance)));
            Case { index, given, tolerance, expectation }
        };
        let cases = outputs.iter().enumerate().filter(is_tested).map(case).collect();
        Ok(Self { path: path.to_owned(), bundle, instance, cases })
    }

    /// Its `.reel` or text file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its recording and outputs.
    pub fn instance(&self) -> &JobInstance {
        &self.instance
    }

    /// The keys of the given tolerance that suit any of its downloads.
    pub fn applied(&self) -> Tolerance {
        self.cases.iter().map(|case| case.given).fold(Tolerance::new(), Tolerance::or)
    }

    /// What was accepted but changed.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let own = self.cases.iter().filter_map(|case| case.expectation()?.warning());
        self.instance.warnings().chain(own)
    }

    /// Refuses a test that cannot pass, before it is run. Blessing can supply a reference that is
    /// missing, damaged or of another size.
    pub fn check_references(&self, is_blessing: bool) -> Result<()> {
        let fail =
            |problem: &str| Error::from(ErrorKind::TestFailed { message: problem.to_owned() });
        if self.cases.iter().all(|case| matches!(case.expectation, Ok(None)))
            && (self.cases.is_empty() || !is_blessing)
        {
            let problem = "nothing is tested, since no download has `expect` or `expect_file`";
            return Err(fail(&format!("{}: {problem}", self.path.display())));
        }
        self.cases.iter().try_for_each(|case| match &case.expectation {
            Ok(None) if !is_blessing => {
                let JobOutput { name, origin, .. } = self.output(case);
                let problem = "has a tolerance, but no `expect` or `expect_file`";
                Err(origin.blame(fail(&format!("`{name}` {problem}"))))
            }
            Ok(_) => Ok(()),
            Err(error) => match error.kind() {
                ErrorKind::InvalidFile { .. }
                | ErrorKind::Io { kind: io::ErrorKind::NotFound, .. }
                    if is_blessing =>
                {
                    Ok(())
                }
                _ => Err(error.clone()),
            },
        })
    }

    /// A message for each download that differs. Pictures of them go to `folder`.
    pub fn judge(&self, results: &Results, folder: &FailureFolder) -> Vec<String> {
        let judge = |case: &Case| {
            let (output, actual) = (self.output(case), results.downloads[case.index]);
            folder.check(output, case.expectation()?, actual, results.place).err()
        };
        self.cases.iter().filter_map(judge).collect()
    }

    /// Removes the pictures that this test's failures in `place` left.
    pub fn clear_failures(&self, place: &str, folder: &FailureFolder) {
        self.cases.iter().for_each(|case| folder.clear(self.output(case), place));
    }

    fn output(&self, case: &Case) -> &JobOutput {
        &self.instance.outputs()[case.index]
    }
}

impl Case {
    fn expectation(&self) -> Option<&Expectation> {
        self.expectation.as_ref().ok()?.as_ref()
    }
}

fn cannot_bless(output: &JobOutput, problem: &str) -> Error {
    output.origin.blame(invalid(format!("cannot bless `{}`: {problem}", output.name)))
}
