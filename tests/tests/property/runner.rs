//! Runs one case on an engine, and compares all that comes out with the model.

use gpureel::wgpu::util::{BufferInitDescriptor, DeviceExt};
use gpureel::{Downloads, Engine, ErrorKind, External, Inputs, Persistent, Recording, wgpu};

use crate::case::{Case, Data, Kind};
use crate::coverage::Coverage;
use crate::kernels::KEY_BYTES;
use crate::model::Model;
use crate::recorder::Recorder;
use crate::rig::Rig;

/// Follows each imported buffer's port. No run may change it.
const GUARD: [u8; 7] = [0xa5; 7];

/// What the plan cache did for a case.
pub struct Plans {
    pub made: u64,
    pub reused: u64,
}

enum Storage {
    Persistent(Persistent<u8>),
    Imported(wgpu::Buffer),
}

pub fn run(rig: &Rig, case: &Case, coverage: &mut Coverage) -> Plans {
    let engine = &*rig.engine;
    let recorded = Recorder::record(case);
    let storages: Vec<Storage> =
        recorded.externals.iter().map(|&(buffer, _)| Storage::new(engine, case, buffer)).collect();
    let ballast = rig.budget_bytes.map(|budget| squeeze(engine, budget, &recorded, coverage));

    let before = engine.statistics();
    let program = case.is_compiled.then(|| engine.compile(&recorded.recording).unwrap());
    let submit = |run| {
        with_inputs(&recorded, &storages, run, |inputs| match &program {
            Some(program) => program.run(inputs).unwrap(),
            None => engine.run_recording_with(&recorded.recording, inputs).unwrap(),
        })
    };
    // All are submitted before any is read, so that they are in flight together.
    let results: Vec<Downloads> = (0..case.runs).map(submit).collect();
    let after = engine.statistics();
    if let Some(budget_bytes) = rig.budget_bytes {
        assert!(after.transient_bytes + after.persistent_bytes <= budget_bytes, "{after:?}");
    }
    drop(ballast);

    let mut model = Model::new(case, rig.limits.max_compute_workgroups_per_dimension);
    for (run, downloads) in results.iter().enumerate() {
        for (index, expected) in model.run().iter().enumerate() {
            let (range, download) = recorded.downloads[index];
            let what = format!("in run {run}, download {index}, of {range:?},");
            expected.assert_matches(&downloads.read(download).unwrap(), &what);
            coverage.note("download", true);
            coverage.note("specified download", expected.has_known_ends());
        }
    }
    for (&(buffer, _), storage) in recorded.externals.iter().zip(&storages) {
        let contents = storage.read(engine, case.buffers[buffer].size_bytes);
        model.buffers[buffer].assert_matches(&contents, &format!("after the last run, b{buffer}"));
    }
    Plans {
        made: after.plans_made - before.plans_made,
        reused: after.plans_reused - before.plans_reused,
    }
}

fn with_inputs(
    recorded: &Recorder<'_>,
    storages: &[Storage],
    run: u64,
    submit: impl FnOnce(&Inputs<'_>) -> Downloads,
) -> Downloads {
    let case = recorded.case;
    let data: Vec<Vec<u8>> = (recorded.inputs.iter())
        .map(|&(buffer, port)| case.bytes(Data::Input { buffer, run }, port.buffer().len()))
        .collect();
    let mut inputs = Inputs::new();
    for (&(_, port), data) in recorded.inputs.iter().zip(&data) {
        inputs = inputs.with(port, data);
    }
    for (&(_, port), storage) in recorded.externals.iter().zip(storages) {
        inputs = storage.supply(inputs, port);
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

impl Storage {
    fn new(engine: &Engine, case: &Case, buffer: usize) -> Self {
        let size_bytes = case.buffers[buffer].size_bytes;
        if case.buffers[buffer].kind == Kind::Persistent {
            return Self::Persistent(engine.persistent(size_bytes).unwrap());
        }
        use wgpu::BufferUsages as U;
        let mut contents = case.bytes(Data::Initial { buffer }, size_bytes);
        contents.extend(GUARD);
        Self::Imported(engine.device().unwrap().create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: &contents,
            usage: U::STORAGE | U::UNIFORM | U::INDIRECT | U::COPY_SRC | U::COPY_DST,
        }))
    }

    fn supply<'a>(&'a self, inputs: Inputs<'a>, port: External<u8>) -> Inputs<'a> {
        match self {
            Self::Persistent(buffer) => inputs.with(port, buffer),
            Self::Imported(buffer) => inputs.with(port, buffer),
        }
    }

    fn read(&self, engine: &Engine, size_bytes: usize) -> Vec<u8> {
        let guard: &[u8] = if matches!(self, Self::Imported(_)) { &GUARD } else { &[] };
        let mut recording = Recording::new();
        let port = recording.external("kept", size_bytes + guard.len());
        let download = recording.download(port.buffer());
        let downloads = engine.run_recording_with(&recording, &self.supply(Inputs::new(), port));
        let mut contents = downloads.unwrap().read(download).unwrap();
        assert_eq!(contents.split_off(size_bytes), guard, "the bytes after an imported port");
        contents
    }
}
