//! `gpureel test`.

mod tally;

use std::path::{Path, PathBuf};

use clap::Args;
use gpureel::internals::{FailureFolder, Readers, TestFile, TestRun};
use gpureel::{Engine, JobArguments, Tolerance};

use crate::failure::{Failure, Result, Status, in_file};
use crate::options::{Leeway, Setup};
use crate::place::Place;
use crate::{console, search};
use tally::Tally;

const BACKEND_HELP: &str = "Each place to run in, such as cpu,cuda,wgpu:llvmpipe [default: the first of `gpureel devices`]";

#[derive(Args)]
#[command(mut_arg("backend", |backend| backend.help(BACKEND_HELP)))]
pub struct Test {
    /// Recording files, or folders to search for *.toml and *.reel
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Accept new results: write them, and any tolerance given here, to the files
    #[arg(long)]
    bless: bool,
    /// Where to make the folder `gpureel-failures`, for pictures [default: beside each file]
    #[arg(long, value_name = "FOLDER")]
    failures_in: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    leeway: Leeway,
}

/// A place, with its one engine for all files or why there is none. That is made when first needed.
struct Site {
    place: Place,
    engine: Option<gpureel::Result<Engine>>,
}

impl Test {
    pub fn execute(&self) -> Result {
        let places = self.setup.target.places()?;
        let sites = Vec::from_iter(places.into_iter().map(|place| Site { place, engine: None }));
        let tolerance = self.leeway.tolerance()?;
        if self.bless && !self.setup.given.is_empty() {
            let problem = "`--bless` cannot go with `--in` or `--size`, since the file would then \
                           expect the results of data that it does not hold";
            return Err(Failure::new(Status::Input, problem.to_owned()));
        }
        let found = Vec::from_iter(self.paths.iter().map(|path| search::files_at(path)));
        let files = || found.iter().flatten().flatten().map(PathBuf::as_path);
        self.check_applied(tolerance, files())?;
        let readers = self.bless.then(|| Readers::among(files()));

        let mut session =
            Session { options: self, tolerance, readers, sites, tally: Tally::default() };
        for (path, found) in self.paths.iter().zip(found) {
            match found {
                Ok(files) => files.iter().try_for_each(|file| session.test(file))?,
                Err(failure) => session.tally.add(path, None, Err(failure))?,
            }
        }
        session.tally.finish()
    }

    /// Refuses, before anything is blessed, an option that would have no effect on any file.
    fn check_applied<'a>(
        &self,
        tolerance: Tolerance,
        files: impl Iterator<Item = &'a Path>,
    ) -> Result {
        let (mut applied, mut verdict) = (Tolerance::new(), Ok(()));
        let arguments = self.setup.given.add_to(JobArguments::new().plan_only());
        for file in files {
            if applied == tolerance {
                break;
            }
            if let Ok(test) = TestFile::load(file, &arguments, tolerance) {
                applied = applied.or(test.applied());
                verdict = tolerance.check_applied(applied);
            }
        }
        Ok(verdict?)
    }

    fn load(&self, file: &Path, tolerance: Tolerance) -> Result<TestFile> {
        let test = TestFile::load(file, &self.setup.arguments(), tolerance)?;
        test.warnings().for_each(console::warning);
        self.setup.planning.check(test.instance().recording())?;
        test.check_references(self.bless)?;
        Ok(test)
    }
}

struct Session<'a> {
    options: &'a Test,
    tolerance: Tolerance,
    /// Only when blessing.
    readers: Option<Readers>,
    sites: Vec<Site>,
    tally: Tally,
}

impl Session<'_> {
    fn test(&mut self, file: &Path) -> Result {
        let Self { options, tolerance, readers, sites, tally } = self;
        let test = match options.load(file, *tolerance) {
            Ok(test) => test,
            Err(failure) => return tally.add(file, None, Err(failure)),
        };
        let folder = FailureFolder::of(file, options.failures_in.as_deref());
        let (count, mut runs) = (sites.len(), Vec::new());
        for site in sites {
            let name = (site.place != Place::default()).then(|| site.place.to_string());
            let engine = site.engine(&options.setup);
            match engine.and_then(|engine| TestRun::on(engine, name, &test).map_err(in_file(file)))
            {
                Ok(run) if options.bless => runs.push(run),
                run => {
                    let outcome = run.and_then(|run| judge(&run, &test, &folder));
                    tally.add(
                        file,
                        (count > 1).then_some(&site.place),
                        outcome.map(|()| Vec::new()),
                    )?;
                }
            }
        }
        // What one place cannot run is not blessed on the word of the others.
        let Some(readers) = readers.as_ref().filter(|_| runs.len() == count) else { return Ok(()) };
        tally.add(file, None, TestRun::bless(&runs, &test, readers, &folder).map_err(Failure::from))
    }
}

impl Site {
    fn engine(&mut self, Setup { target, planning, .. }: &Setup) -> Result<&Engine> {
        let is_first = self.engine.is_none();
        match self.engine.get_or_insert_with(|| target.engine_at(&self.place, planning)) {
            Ok(engine) => Ok(engine),
            Err(error) if is_first => Err(error.clone().into()),
            Err(_) => Err(Failure::reported(Status::Device)),
        }
    }
}

fn judge(run: &TestRun, test: &TestFile, folder: &FailureFolder) -> Result {
    let messages = run.judge(test, folder)?;
    if messages.is_empty() { Ok(()) } else { Err(Failure { status: Status::Comparison, messages }) }
}
