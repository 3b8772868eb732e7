//! Saving a recording or a run as a file that replays anywhere.
//!
//! A run is captured through a copy of its recording that first reads what the run needs of its
//! persistent and imported resources, and last reads what it left in them. That is still one run, so
//! nothing can come between those reads and the commands, whoever submits it and whenever. The file
//! has the same three parts, with uploads in place of the first.

#[cfg(not(target_family = "wasm"))]
pub(crate) mod automatic;
mod observed;
mod reader;
mod restore;
mod texels;
mod touched;

use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use gpureel_recording::job::Bundle;
use gpureel_recording::{Declaration, Kind};

use crate::plan::{self, Capabilities};
use crate::{Downloads, Engine, Error, ErrorKind, Inputs, Recording, Result, Tolerance, blocking};
use observed::{Observed, Probe, Waiting};

/// A recording with all that it needs to run, ready to be saved as a file.
///
/// ```
/// use gpureel::{Engine, Inputs, Order, Recording};
///
/// let mut rec = Recording::new();
/// let x = rec.input::<f32>("x", 3);
/// rec.sort(Order::Ascending, x.buffer());
/// rec.download(x.buffer());
///
/// let capture = Engine::new()?.capture(&rec, &Inputs::new().with(x, &[3.0f32, 1.0, 2.0]))?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("sort.reel");
/// capture.save(path)?; // `gpureel test` now expects [1, 2, 3]
/// # Ok::<(), gpureel::Error>(())
/// ```
pub struct Capture {
    recording: Recording,
    run: Option<Observed>,
    has_expectations: bool,
    tolerance: Tolerance,
}

impl Capture {
    /// A recording that has no ports, with no expectations. It needs no device.
    ///
    /// A mistake in the recording is an error here, as it would be in a run.
    pub fn from_recording(recording: &Recording) -> Result<Self> {
        refuse_callbacks(recording)?;
        if let Some(port) = ports(recording).next() {
            return Err(refusal(
                port,
                "each run supplies it, so capture one with `Engine::capture`",
            ));
        }
        plan::prepare(recording, &Capabilities::generic(), true)?;
        Ok(Self::new(recording.select(|_| true), None))
    }

    fn new(recording: Recording, run: Option<Observed>) -> Self {
        Self { recording, run, has_expectations: true, tolerance: Tolerance::default() }
    }

    /// The results of the run, if it is of one.
    pub fn downloads(&self) -> Option<&Downloads> {
        self.run.as_ref().map(|run| &run.downloads)
    }

    /// Leaves the run's results out of the file.
    #[must_use]
    pub fn without_expectations(self) -> Self {
        Self { has_expectations: false, ..self }
    }

    /// Gives each download of the file those bounds of `tolerance` that suit its type. A bound that
    /// suits none is an error on saving.
    #[must_use]
    pub fn tolerance(self, tolerance: Tolerance) -> Self {
        Self { tolerance, ..self }
    }

    /// Writes a `.reel`, or a `.toml` file with its data beside it. It appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.bundle()?.save(path.as_ref())
    }

    /// It shares the run's mapped memory, so drop it before destroying the wgpu device.
    #[doc(hidden)]
    pub fn bundle(&self) -> Result<Bundle> {
        let Some(run) = &self.run else {
            return Bundle::of_recording(&self.recording, &HashMap::default(), self.tolerance);
        };
        let (recording, expected) = run.replayable(&self.recording, self.has_expectations)?;
        Bundle::of_recording(&recording, &expected, self.tolerance)
    }
}

impl Engine {
    /// Runs `recording` once, as [`run_recording_with`](Self::run_recording_with) does, and waits for it.
    ///
    /// The capture has the inputs, and what the run read of persistent and imported resources. It
    /// expects the run's downloads, and what the run wrote to those resources. If there is a callback,
    /// or an import whose contents are needed and cannot be read, nothing runs and the error is
    /// [`ErrorKind::CannotCapture`].
    pub fn capture(&self, recording: &Recording, inputs: &Inputs<'_>) -> Result<Capture> {
        blocking::on(self.capture_by(recording, inputs, Waiting::Block), "`capture_async`")
    }

    /// [`capture`](Self::capture), without blocking.
    pub async fn capture_async(
        &self,
        recording: &Recording,
        inputs: &Inputs<'_>,
    ) -> Result<Capture> {
        self.capture_by(recording, inputs, Waiting::Await).await
    }

    async fn capture_by(
        &self,
        recording: &Recording,
        inputs: &Inputs<'_>,
        waiting: Waiting,
    ) -> Result<Capture> {
        let probe = Probe::new(self, recording, inputs)?;
        let downloads = waiting.start(self, &probe.plan, inputs).await?;
        let mut run = probe.started(downloads);
        run.finish(self, recording, waiting).await?;
        Ok(Capture::new(recording.select(|_| true), Some(run)))
    }
}

fn ports(recording: &Recording) -> impl Iterator<Item = &Declaration> {
    recording.contents().declarations.as_slice().iter().filter(|declared| declared.kind.is_port())
}

fn refuse_callbacks(recording: &Recording) -> Result<()> {
    match ports(recording).find(|port| port.kind == Kind::Callback) {
        Some(port) => Err(refusal(port, "it is a callback, and a file cannot hold code")),
        None => Ok(()),
    }
}

fn refusal(port: &Declaration, problem: impl Into<String>) -> Error {
    let (name, problem) = (port.name.as_deref().unwrap_or_default().to_owned(), problem.into());
    Error::from(ErrorKind::CannotCapture { port: name, problem }).at(port.location.clone())
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.recording.commands().len();
        f.debug_struct("Capture").field("commands", &commands).finish_non_exhaustive()
    }
}
