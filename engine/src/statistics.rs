//! What an engine has done, and what it holds.

/// A snapshot from [`Engine::statistics`](crate::Engine::statistics).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Runs submitted so far, by the engine or by its host.
    pub runs: u64,
    /// The engine's own submits so far: one for each run that it submits, unless it had to be split.
    pub submits: u64,
    /// Those of `runs` that replayed a bake.
    pub baked_runs: u64,
    /// Bakes recorded so far: one for each baked program and set of ports, unless its memory changed.
    pub bakes_made: u64,
    /// Compute passes encoded so far. A replay has none.
    pub passes: u64,
    /// Render passes encoded so far, apart from those of callbacks.
    pub render_passes: u64,
    /// Recordings that had to be scheduled so far.
    pub plans_made: u64,
    /// Recordings that reused the schedule of an earlier one so far.
    pub plans_reused: u64,
    /// Buffers created so far, staging included.
    pub buffers_created: u64,
    /// Images created so far.
    pub images_created: u64,
    /// Views of images created so far.
    pub views_created: u64,
    /// Samplers created so far.
    pub samplers_created: u64,
    /// Bind groups created so far.
    pub bind_groups_created: u64,
    /// Pipelines created so far.
    pub pipelines_created: u64,
    /// What the device was given from the [pipeline cache](crate::EngineBuilder::pipeline_cache) on
    /// disk. It is zero if there was no file, or the file was refused.
    pub pipeline_cache_loaded_bytes: u64,

    /// Runs submitted and not yet known to have finished.
    pub runs_in_flight: u64,
    /// Device memory in the pool for transient buffers and images.
    pub transient_bytes: u64,
    /// Device memory in persistent buffers and images.
    pub persistent_bytes: u64,
    /// Memory for uploads and downloads, in use or kept for reuse.
    pub staging_bytes: u64,
    /// Schedules kept for reuse.
    pub cached_plans: u64,
    /// Bind groups kept for reuse.
    pub cached_bind_groups: u64,
    /// Bakes that a program or an unfinished run holds.
    pub live_bakes: u64,
    /// Pipelines kept for reuse.
    pub cached_pipelines: u64,
}
