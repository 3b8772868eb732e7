//! Runs one case on an engine, and compares all that comes out with the model.

use gpureel::{Downloads, Engine, ErrorKind, Inputs, Persistent};

use crate::case::{Case, Data};
use crate::coverage::Coverage;
use crate::facts::Facts;
use crate::image::can_download;
use crate::kernels::KEY_BYTES;
use crate::model::{Memory, Model};
use crate::recorder::Recorder;
use crate::rig::{Rig, Scope};
use crate::storage::{ImageStorage, Storage};

/// What the plan cache did for a case.
pub struct Plans {
    pub made: u64,
    pub reused: u64,
}

/// What fills the external ports of a recording, in their order.
pub struct Storages {
    buffers: Vec<Storage>,
    images: Vec<ImageStorage>,
}

impl Storages {
    pub fn new(engine: &Engine, recorded: &Recorder<'_>) -> Self {
        let (case, buffers, images) =
            (recorded.case, &recorded.externals, &recorded.external_images);
        Self {
            buffers: buffers.iter().map(|&(index, _)| Storage::new(engine, case, index)).collect(),
            images: images
                .iter()
                .map(|&(index, _)| ImageStorage::new(engine, case, index))
                .collect(),
        }
    }

    pub fn assert_match(&self, engine: &Engine, recorded: &Recorder<'_>, model: &Model<'_>) {
        let case = recorded.case;
        for (&(buffer, _), storage) in recorded.externals.iter().zip(&self.buffers) {
            let contents = storage.read(engine, case.buffers[buffer].size_bytes);
            model.buffers[buffer]
                .assert_matches(&contents, &format!("after the last run, b{buffer}"));
        }
        for (&(image, _), storage) in recorded.external_images.iter().zip(&self.images) {
            let shape = case.images[image].shape;
            for view in shape.planes().iter().map(|&facet| shape.whole(image).with(facet)) {
                if shape.samples == 1 && can_download(view.format(&case.images)) {
                    let (contents, what) = (
                        storage.read(engine, view, shape),
                        format!("after the last run, {view:?}"),
                    );
                    model.read_area(view.area()).assert_matches(&contents, &what);
                }
            }
        }
    }
}

/// What the model makes of a case.
pub struct Expected<'a> {
    /// Those of each run.
    downloads: Vec<Vec<Memory>>,
    /// After the last run.
    model: Model<'a>,
}

impl<'a> Expected<'a> {
    pub fn of(case: &'a Case, rig: &Rig) -> Self {
        let mut model = Model::new(case, rig.limits.max_compute_workgroups_per_dimension);
        Self { downloads: (0..case.runs).map(|_| model.run()).collect(), model }
    }
}

pub fn run(rig: &Rig, case: &Case, coverage: &mut Coverage) -> Plans {
    run_expecting(rig, case, &Expected::of(case, rig), coverage)
}

pub fn run_expecting(
    rig: &Rig,
    case: &Case,
    expected: &Expected<'_>,
    coverage: &mut Coverage,
) -> Plans {
    let engine = &*rig.engine;
    let recorded = Recorder::record(case);
    let storages = Storages::new(engine, &recorded);
    let ballast = rig.budget_bytes.map(|budget| squeeze(engine, budget, &recorded, coverage));

    let before = engine.statistics();
    let program = case.is_compiled.then(|| engine.compile(&recorded.recording).unwrap());
    let mut frames = Vec::new();
    let submit = |run| {
        let mut keep = |(frame, downloads)| {
            frames.push(frame);
            downloads
        };
        let downloads = with_inputs(&recorded, &storages, run, |inputs| match &program {
            Some(program) if case.is_encoded => keep(program.encode(inputs).unwrap()),
            Some(program) => program.run(inputs).unwrap(),
            None if case.is_encoded => keep(engine.encode(&recorded.recording, inputs).unwrap()),
            None => engine.run_recording_with(&recorded.recording, inputs).unwrap(),
        });
        check_calls(&recorded);
        downloads
    };
    // All are submitted before any is read, so that they are in flight together.
    let results: Vec<Downloads> = (0..case.runs).map(submit).collect();
    for frame in frames {
        engine.queue().unwrap().submit([frame]);
    }
    let after = engine.statistics();
    if let Some(budget_bytes) = rig.budget_bytes {
        assert!(after.transient_bytes + after.persistent_bytes <= budget_bytes, "{after:?}");
    }
    drop(ballast);
    let replays = after.baked_runs - before.baked_runs;
    if rig.replays && rig.scope == Scope::Buffers {
        assert!(replays + 1 >= case.runs, "only {replays} runs were replays");
    }
    if replays > 0 {
        coverage.note_replay(&Facts::of(case, &rig.limits));
    }

    for (run, downloads) in results.iter().enumerate() {
        for (index, expected) in expected.downloads[run].iter().enumerate() {
            let (ref source, download) = recorded.downloads[index];
            let what = format!("in run {run}, download {index}, of {source},");
            expected.assert_matches(&downloads.read(download).unwrap(), &what);
            coverage.note("download", true);
            coverage.note("specified download", expected.has_known_ends());
        }
    }
    storages.assert_match(engine, &recorded, &expected.model);
    Plans {
        made: after.plans_made - before.plans_made,
        reused: after.plans_reused - before.plans_reused,
    }
}

/// Callbacks keep their order, and one that declares no writes is never culled.
fn check_calls(recorded: &Recorder<'_>) {
    let calls = std::mem::take(&mut *recorded.calls.lock().unwrap());
    assert!(calls.is_sorted_by(|a, b| a < b), "callbacks ran in the order {calls:?}");
    for (index, callback) in recorded.callbacks.iter().enumerate() {
        assert!(!callback.must_run || calls.contains(&index), "callback {index} did not run");
    }
}

pub fn with_inputs<T>(
    recorded: &Recorder<'_>,
    storages: &Storages,
    run: u64,
    submit: impl FnOnce(&Inputs<'_>) -> T,
) -> T {
    let case = recorded.case;
    let data: Vec<Vec<u8>> = (recorded.inputs.iter())
        .map(|&(buffer, port)| case.bytes(Data::Input { buffer, run }, port.buffer().len()))
        .collect();
    let mut inputs = Inputs::new();
    for (&(_, port), data) in recorded.inputs.iter().zip(&data) {
        inputs = inputs.with(port, data);
    }
    for (&(_, port), storage) in recorded.externals.iter().zip(&storages.buffers) {
        inputs = storage.supply(inputs, port);
    }
    for (&(_, port), storage) in recorded.external_images.iter().zip(&storages.images) {
        inputs = storage.supply(inputs, port);
    }
    for callback in &recorded.callbacks {
        inputs = inputs.with(callback.port, &callback.function);
    }
    for (index, &port) in recorded.params.iter().enumerate() {
        if let Some(port) = port {
            let bytes = case.bytes(Data::Param { index, run }, KEY_BYTES);
            inputs = inputs.with(port, bytemuck::pod_read_unaligned::<[u32; 4]>(&bytes));
        }
    }
    submit(&inputs)
}

/// Takes the whole budget to learn what the recording needs at least, then leaves it that much or
/// half as much again.
fn squeeze(
    engine: &Engine,
    budget_bytes: u64,
    recorded: &Recorder<'_>,
    coverage: &mut Coverage,
) -> Persistent<u32> {
    let free_bytes = budget_bytes - engine.statistics().persistent_bytes;
    let leave =
        |size_bytes: u64| engine.persistent((free_bytes - size_bytes) as usize / 4).unwrap();
    let everything = leave(0);
    let Err(error) = engine.compile(&recorded.recording) else { return everything };
    let ErrorKind::OverBudget { needed_bytes, .. } = *error.kind() else { panic!("{error}") };
    drop(everything);

    let left_bytes = free_bytes.min(needed_bytes + recorded.case.salt % 2 * needed_bytes / 2);
    let unlimited = gpureel::internals::plan(&recorded.recording, Default::default()).unwrap();
    coverage.note("plan narrowed by the budget", unlimited.summary().peak_bytes > left_bytes);
    leave(left_bytes)
}
