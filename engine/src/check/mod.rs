//! Running a recording with checks on.

mod finding;
pub(crate) mod probe;

use std::any::Any;
use std::fmt;

use crate::backend::cpu::CpuBackend;
use crate::{Backend, Downloads, Engine, ErrorKind, Inputs, Recording, Result, plan};
pub(crate) use finding::Observation;
pub use finding::{Finding, FindingKind, Witness};

/// Runs recordings on the CPU backend, and reports the bugs that a GPU would hide.
///
/// It finds what this run's data leads to. See [`FindingKind`] for what it looks for.
///
/// ```
/// use gpureel::{Checker, FindingKind, Grid, Recording, Shader};
///
/// let unguarded = Shader::wgsl("unguarded", "
///     @group(0) @binding(0) var<storage, read_write> data: array<f32>;
///     @compute @workgroup_size(64)
///     fn main(@builtin(global_invocation_id) id: vec3u) {
///         data[id.x] = 1.0;
///     }").build()?;
/// let mut rec = Recording::new();
/// let data = rec.buffer::<f32>(50);
/// rec.dispatch(&unguarded, Grid::threads(50), data);
///
/// let report = Checker::new()?.check(&rec)?;
/// let [finding] = report.findings() else { panic!("{report}") };
/// assert_eq!(finding.kind(), FindingKind::OutOfBoundsWrite);
/// assert_eq!(finding.element(), Some("data[50]"));
/// assert_eq!(finding.witnesses()[0].line(), Some(5));
/// # Ok::<(), gpureel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Checker {
    engine: Engine,
    finds_non_finite: bool,
}

/// What a [`Checker`] found in one run. It prints as its findings do.
#[derive(Debug)]
pub struct CheckReport {
    findings: Vec<Finding>,
    downloads: Downloads,
}

fn cpu_backend(engine: &Engine) -> Result<&CpuBackend> {
    let backend = &*engine.0.backend;
    (backend as &dyn Any).downcast_ref().ok_or_else(|| {
        let action = "check a recording; that needs an engine on the cpu backend".to_owned();
        ErrorKind::Unsupported { backend: backend.capabilities().backend, action }.into()
    })
}

impl Checker {
    /// A checker with an engine of its own.
    pub fn new() -> Result<Self> {
        Self::with_engine(&Engine::builder().backend(Backend::Cpu).build()?)
    }

    /// A checker that runs on `engine`, which must be on [`Backend::Cpu`]. It then has that engine's
    /// deadline, and can be given its persistent buffers and images.
    pub fn with_engine(engine: &Engine) -> Result<Self> {
        cpu_backend(engine).map(|_| Self { engine: engine.clone(), finds_non_finite: false })
    }

    /// With `true`, it also reports the first NaN or infinity that is produced.
    #[must_use]
    pub fn find_non_finite(mut self, finds_non_finite: bool) -> Self {
        self.finds_non_finite = finds_non_finite;
        self
    }

    /// Runs every command of `recording` as written, and waits for the end.
    ///
    /// A run that fails is an error, unless it had a finding by then. Its report's downloads then give
    /// the error, since the finding may be the cause.
    pub fn check(&self, recording: &Recording) -> Result<CheckReport> {
        self.check_with(recording, &Inputs::new())
    }

    /// [`check`](Self::check), for a recording with ports.
    pub fn check_with(&self, recording: &Recording, inputs: &Inputs<'_>) -> Result<CheckReport> {
        let (engine, backend) = (&self.engine, cpu_backend(&self.engine)?);
        let capabilities = engine.0.backend.capabilities();
        let plan = plan::as_written(recording, capabilities, engine.budget())?;
        let supplied = inputs.resolve(&plan.work, engine)?;
        let probes = probe::probes(recording.contents(), &plan.work);
        let available_bytes = engine.budget().available_bytes();
        let (run, observations) =
            backend.check(&plan, &supplied, available_bytes, probes, self.finds_non_finite)?;
        let downloads = Downloads::new(run, plan.work.download_indices.clone());
        if observations.is_empty() {
            downloads.wait()?;
        }
        let findings = observations.into_iter().map(|o| Finding::new(o, recording.contents()));
        Ok(CheckReport { findings: findings.collect(), downloads })
    }
}

impl CheckReport {
    /// In the order found. A bug that a shader shows many times is here once.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether the whole recording ran with no finding.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    /// The results of the run.
    pub fn downloads(&self) -> &Downloads {
        &self.downloads
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.findings.split_first() else {
            return f.write_str("no findings");
        };
        first.fmt(f)?;
        rest.iter().try_for_each(|finding| write!(f, "\n\n{finding}"))
    }
}
