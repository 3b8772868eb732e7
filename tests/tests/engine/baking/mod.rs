//! Programs that replay baked commands.

mod lifetimes;
mod operations;
mod paths;
mod ports;
mod safety;

use gpureel::{Downloads, Engine, Inputs, Program, Recording};

/// Compiles a recording that must be baked.
#[track_caller]
fn bake(engine: &Engine, rec: &Recording) -> Program {
    let program = engine.compile(rec).unwrap();
    assert_eq!(program.why_not_baked(), None);
    program
}

/// A run that must be a replay.
#[track_caller]
fn replay(engine: &Engine, program: &Program, inputs: &Inputs<'_>) -> Downloads {
    let before = engine.statistics().baked_runs;
    let downloads = program.run(inputs).unwrap();
    assert_eq!(engine.statistics().baked_runs, before + 1, "the run was portable");
    downloads
}
