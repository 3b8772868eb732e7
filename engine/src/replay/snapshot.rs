//! Snapshot tests: a run against the `.reel` of an earlier one.

use std::collections::BTreeMap;
use std::fs;
use std::panic::Location;
use std::path::{Path, PathBuf};

use gpureel_recording::job::{Bundle, FailureFolder, TestFile};
use parking_lot::Mutex;

use super::{bless_hint, failure, is_bless_set, trace_blessed};
use crate::{Engine, Inputs, Recording, Result, Tolerance};

/// The line of the macro that has each snapshot. It is locked while any snapshot's files are used.
static OWNERS: Mutex<BTreeMap<PathBuf, &'static Location<'static>>> = Mutex::new(BTreeMap::new());

/// A test that a recording still gives the results that a `.reel` holds.
///
/// [`assert_snapshot!`](crate::assert_snapshot) is the short form, and chooses the path.
#[derive(Clone, Debug)]
#[must_use = "call `run` to run the test"]
pub struct Snapshot<'a> {
    pub(super) path: PathBuf,
    inputs: Option<&'a Inputs<'a>>,
    tolerance: Tolerance,
    is_blessing: bool,
    /// Where the macro stands, if that chose the path.
    owner: Option<&'static Location<'static>>,
}

impl<'a> Snapshot<'a> {
    /// The snapshot at `path`, whose name ends in `.reel`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref().to_owned();
        Self {
            path,
            inputs: None,
            tolerance: Tolerance::new(),
            is_blessing: is_bless_set(),
            owner: None,
        }
    }

    /// `marker` is the name of a function that the macro declares inside the test.
    #[doc(hidden)]
    #[track_caller]
    pub fn of_test(package: &str, source: &str, marker: &str) -> Self {
        // The compiler names a source from the root of the workspace.
        let mut sources = Path::new(package).ancestors().map(|root| root.join(source));
        let source =
            sources.find(|path| path.is_file()).unwrap_or_else(|| Path::new(package).join(source));
        let test = marker.rsplit_once("::").map_or(marker, |(test, _)| test);
        let parts = test.split("::").filter(|part| !part.starts_with('{'));
        let name = Vec::from_iter(parts.map(FailureFolder::safe_name)).join("__");
        let path = source.with_file_name("snapshots").join(name + ".reel");
        Self { owner: Some(Location::caller()), ..Self::new(path) }
    }

    /// Adds `name`, which may be any text, to the file's name, to tell the snapshots of one test apart.
    pub fn name(mut self, name: &str) -> Self {
        let mut file = self.path.file_stem().unwrap_or_default().to_owned();
        file.push(format!("__{}.reel", FailureFolder::safe_name(name)));
        self.path.set_file_name(file);
        self
    }

    /// What the recording's ports are given.
    pub fn inputs(self, inputs: &'a Inputs<'a>) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Each of its keys goes for the results that it suits, and must suit one. The file's own
    /// tolerances count only when it is replayed.
    pub fn tolerance(self, tolerance: Tolerance) -> Self {
        Self { tolerance, ..self }
    }

    /// With `true`, a snapshot that is missing or differs is replaced, and the test passes. The default
    /// is whether the environment has `GPUREEL_BLESS=1`.
    pub fn bless(self, is_blessing: bool) -> Self {
        Self { is_blessing, ..self }
    }

    /// Runs `recording` once, as [`Engine::capture`] does. If the snapshot is missing or the results
    /// differ, the error is [`TestFailed`](crate::ErrorKind::TestFailed), and the new capture waits in
    /// `gpureel-failures` beside it.
    pub fn run(&self, engine: &Engine, recording: &Recording) -> Result<()> {
        self.changes(engine, recording).map(|changes| trace_blessed(&self.path, &changes))
    }

    /// Runs it, and gives a line for each change that blessing made.
    pub(super) fn changes(&self, engine: &Engine, recording: &Recording) -> Result<Vec<String>> {
        let capture = engine.capture(recording, self.inputs.unwrap_or(&Inputs::new()))?;
        let bundle = capture.tolerance(self.tolerance).bundle()?;
        let new = TestFile::of_capture(bundle.clone(), &self.path)?;
        let mut owners = OWNERS.lock();
        let is_repeat = self.claim(&mut owners)?;
        // Otherwise each pass of a loop would bless over the last.
        let is_blessing = self.is_blessing && !is_repeat;

        let folder = FailureFolder::of(&self.path, None);
        let old = Bundle::load(&self.path).and_then(|old| TestFile::of_capture(old, &self.path));
        let has_same_tolerances =
            old.as_ref().is_ok_and(|old| old.tolerances() == new.tolerances());
        let place = engine.device_info().backend().to_string();
        let mut messages = match old {
            Ok(old) => old.judge_successor(&new, &place, &folder),
            Err(_) if !self.path.exists() => {
                vec![format!("the snapshot `{}` is missing", self.path.display())]
            }
            Err(error) => vec![error.to_string()],
        };
        let pending = folder.pending(&self.path);
        if is_blessing && !(messages.is_empty() && has_same_tolerances) {
            if !self.path.exists() {
                messages = vec!["the snapshot is new".to_owned()];
            } else if messages.is_empty() {
                messages.push("the snapshot has a new tolerance".to_owned());
            }
            bundle.save(&self.path)?;
            new.clear_failures(&place, &folder);
        } else if !messages.is_empty() {
            messages.push(match folder.create().and_then(|()| bundle.save(&pending)) {
                Ok(()) => format!("The new snapshot is {}", pending.display()),
                Err(error) => format!("The new snapshot was not kept: {error}"),
            });
            let hint =
                "This snapshot was already checked in this run. Give each different run a `name`.";
            let hint = if is_repeat { hint.to_owned() } else { bless_hint() };
            return Err(failure(&messages, &hint));
        }
        if !is_repeat {
            // There is none, unless an earlier run failed.
            let _ = fs::remove_file(pending);
        }
        // The further lines of a message name pictures, which are gone.
        Ok(messages.iter().filter_map(|message| message.lines().next()).map(Into::into).collect())
    }

    /// Whether the same macro has had this snapshot before.
    fn claim(&self, owners: &mut BTreeMap<PathBuf, &'static Location<'static>>) -> Result<bool> {
        let Some(owner) = self.owner else { return Ok(false) };
        match owners.get(&self.path) {
            Some(&first) if first != owner => {
                let problem =
                    format!("`{}` is already the snapshot of {first}", self.path.display());
                Err(failure(&[problem], "Give each snapshot of a test its own `name`."))
            }
            _ => Ok(owners.insert(self.path.clone(), owner).is_some()),
        }
    }
}

/// Runs a recording on an engine, and panics unless the results are those of its snapshot.
///
/// The snapshot is a `.reel` named after the test, in the folder `snapshots` beside its source. Run the
/// test with `GPUREEL_BLESS=1` to make or replace it, which it then says on standard error. Each
/// `key = value` after the recording calls that method of [`Snapshot`].
///
/// ```no_run
/// # use gpureel::{Engine, Inputs, Recording, Tolerance, assert_snapshot};
/// # let (engine, rec, inputs) = (Engine::new().unwrap(), Recording::new(), Inputs::new());
/// assert_snapshot!(engine, rec);
/// assert_snapshot!(engine, rec, name = "noisy", inputs = &inputs, tolerance = Tolerance::new().ulps(4));
/// ```
#[macro_export]
macro_rules! assert_snapshot {
    ($engine:expr, $recording:expr $(, $key:ident = $value:expr)* $(,)?) => {
        $crate::internals::assert_snapshot(
            &$crate::Snapshot::of_test(::std::env!("CARGO_MANIFEST_DIR"), ::std::file!(), {
                fn marker() {}
                ::std::any::type_name_of_val(&marker)
            })
            $(.$key($value))*,
            &$engine,
            &$recording,
        )
    };
}
