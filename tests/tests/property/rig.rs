//! The engines that cases run on.

use gpureel::wgpu::{Features, Limits};
use gpureel::{Engine, EngineBuilder};
use gpureel_tests::{Checks, TestEngine, open_device};

const BUDGET_BYTES: u64 = 128 << 20;

pub struct Rig {
    pub engine: TestEngine,
    pub limits: Limits,
    /// If there is one, each case gets only a little more of it than it needs.
    pub budget_bytes: Option<u64>,
    /// What cases must reach on this rig, beside what they must on all.
    pub goals: &'static [&'static str],
}

impl Rig {
    /// With all that the adapter offers.
    pub fn full(checks: Checks, settings: EngineBuilder) -> Self {
        let engine = TestEngine::on(open_device(checks, |_| {}), settings);
        Self::of(engine, &["memory past the allowance"])
    }

    /// With no features, and limits so low that ordinary cases cross them.
    pub fn weak(checks: Checks, settings: EngineBuilder) -> Self {
        let device = open_device(checks, |descriptor| {
            descriptor.required_features = Features::empty();
            descriptor.required_limits = Limits {
                max_compute_workgroups_per_dimension: 4,
                max_storage_buffer_binding_size: 64 << 10,
                ..Limits::default()
            };
        });
        let goals = &["grid tiled in three dimensions", "buffer past the binding limit"];
        Self::of(TestEngine::on(device, settings), goals)
    }

    /// One of the above, with a memory budget.
    pub fn tight(rig: fn(Checks, EngineBuilder) -> Self) -> Self {
        let mut rig = rig(Checks::Unvalidated, Engine::builder().memory_budget(BUDGET_BYTES));
        rig.budget_bytes = Some(BUDGET_BYTES);
        rig
    }

    fn of(engine: TestEngine, goals: &'static [&'static str]) -> Self {
        Self { limits: engine.device().unwrap().limits(), engine, budget_bytes: None, goals }
    }
}
