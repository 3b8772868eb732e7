//! A recording planned once, to run many times.

use std::fmt;

use crate::plan::Plan;
use crate::{Downloads, Engine, Inputs, Result};

/// A planned [`Recording`](crate::Recording), from [`Engine::compile`].
///
/// Runs may overlap, and any thread may start one. Its transient buffers belong to the engine's
/// pool, so programs share them.
pub struct Program {
    engine: Engine,
    plan: Plan,
}

impl Program {
    pub(crate) fn new(engine: Engine, plan: Plan) -> Self {
        Self { engine, plan }
    }

    /// Submits a run, as [`Engine::run_recording`] does. `inputs` must supply every port.
    pub fn run(&self, inputs: &Inputs<'_>) -> Result<Downloads> {
        self.engine.run(self.narrower_plan()?.as_ref().unwrap_or(&self.plan), inputs)
    }

    /// [`run`](Self::run), without blocking.
    pub async fn run_async(&self, inputs: &Inputs<'_>) -> Result<Downloads> {
        self.engine.run_async(self.narrower_plan()?.as_ref().unwrap_or(&self.plan), inputs).await
    }

    /// Encodes a run for the caller to submit, as [`Engine::encode`] does.
    pub fn encode(&self, inputs: &Inputs<'_>) -> Result<(wgpu::CommandBuffer, Downloads)> {
        self.engine.encode_plan(self.narrower_plan()?.as_ref().unwrap_or(&self.plan), inputs)
    }

    /// Persistent buffers made since compiling may have taken budget that the plan counted on.
    fn narrower_plan(&self) -> Result<Option<Plan>> {
        let budget = self.engine.budget();
        if budget.total_bytes.is_none() || self.plan.peak_bytes() <= budget.available_bytes() {
            return Ok(None);
        }
        self.engine.0.schedules.plan(self.plan.work.clone(), budget).map(Some)
    }
}

/// Prints the plan, for people to read. The wording is not fixed.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan.fmt(f)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.plan.summary()).finish()
    }
}
