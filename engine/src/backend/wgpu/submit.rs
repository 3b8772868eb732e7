//! One run from plan to queue: stage, encode, submit, and ask to hear when it ends.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use wgpu::CommandEncoder;

use super::WgpuBackend;
use super::claims::{Claim, Delivery};
use super::completion::Completion;
use super::device::Submission;
use super::encode::{Encoded, MAX_PASSES_PER_SUBMIT, Passes, Resolved};
use super::history::InFlight;
use super::run::WgpuRun;
use super::staging::{Direction, Staging};
use super::store::User;
use super::timer::Stamping;
use crate::Result;
use crate::backend::{Request, Way};
use crate::inputs::Supplied;
use crate::plan::Plan;
use crate::plan::work::{Readback, Upload};

const SERIAL_BYTES: u64 = size_of::<u64>() as u64;

pub(super) struct Staged {
    pub(super) uploads: Staging,
    pub(super) downloads: Staging,
    readbacks: Vec<Readback>,
    serial: u64,
}

/// An encoded run, with what it holds until it is in the queue.
pub(super) struct Unsubmitted {
    pub(super) run: Arc<WgpuRun>,
    uploads: Staging,
    _claim: Option<Claim>,
    /// What must outlast the run, and that wgpu does not know of.
    kept: Option<Arc<dyn Send + Sync>>,
}

impl WgpuBackend {
    /// Takes the portable path, whether or not there is a bake.
    pub(super) fn start_run(&self, request: Request<'_>) -> Result<Arc<WgpuRun>> {
        let Request { plan, way, supplied, available_bytes } = request;
        let stamping = Stamping::of(&self.gpu, matches!(way, Way::Timed))?;
        let is_split = Passes::of(plan, stamping).total() > MAX_PASSES_PER_SUBMIT;
        let delivery = if is_split { Delivery::Split } else { Delivery::Whole };
        let run = self.encode_run(
            plan,
            supplied,
            stamping,
            available_bytes,
            delivery,
            |encoded, run| {
                self.submit_in_order(encoded.earlier, [encoded.last], encoded.passes, run)
            },
        )?;
        run.completion.expect_verdict(&self.gpu);
        Ok(run)
    }

    /// Stages and encodes a run, and calls `deliver` guarded.
    pub(super) fn encode_run<T>(
        &self,
        plan: &Plan,
        supplied: &[Supplied<'_>],
        stamping: Stamping,
        available_bytes: u64,
        delivery: Delivery,
        deliver: impl FnOnce(Encoded, Unsubmitted) -> Result<T>,
    ) -> Result<T> {
        self.begin_calls();
        let work = &plan.work;
        let pipelines = self.pipelines_for(plan)?;
        let lease = || self.with_retry(|| self.timers.lease(&self.gpu, plan, stamping));
        let timer = (stamping != Stamping::Off).then(lease).transpose()?;
        let stamps =
            timer.as_ref().map(|timer| Readback { skip_bytes: 0, size_bytes: timer.size_bytes() });
        let readbacks = || work.downloads.iter().copied().chain(stamps).collect();
        // Only wgpu-core tells of a failed submit, and only to the one who submits.
        let needs_serial = !work.downloads.is_empty()
            || timer.is_some()
            || delivery == Delivery::Frame
            || cfg!(target_family = "wasm");
        let uniforms = work.uniforms.filled(|port| supplied[port as usize].bytes());
        let contents = work.uploads.iter().map(|upload| match upload {
            Upload::Bytes(bytes) => bytes.as_slice(),
            Upload::Port(port) => supplied[*port as usize].bytes(),
            Upload::Uniforms(range) => &uniforms[range.clone()],
        });
        let contents: Vec<&[u8]> = contents.collect();
        let staged = self.with_retry(|| self.stage(&contents, readbacks(), needs_serial))?;
        let immediates = work.immediates.filled(|port| supplied[port as usize].bytes());
        let demand = self.demand(plan, User::Wgpu, available_bytes);

        let (mut resources, claim) =
            self.with_retry(|| self.provide(&demand, available_bytes, delivery))?;
        let delivered = self.gpu.guarded(|| {
            let objects = resources.change_store(|store, dropped| {
                store.resolve(&self.gpu, plan, &demand, supplied, dropped)
            })?;
            let resolved = Resolved {
                gpu: &self.gpu,
                capabilities: &self.capabilities,
                plan,
                objects: &objects,
                supplied,
                pipelines: &pipelines,
                immediates: &immediates,
                uploads: &staged.uploads,
                downloads: &staged.downloads,
                timer: timer.as_ref(),
            };
            let mut encoded = resolved.encode(&mut resources)?;
            resources.forget(&objects.into_orphans());
            resources.bind_groups.end_run();
            // Most of the time goes into finishing an encoder, which other threads need not wait for.
            drop(resources);
            if let Some(timer) = &timer {
                let piece = staged.downloads.pieces[work.downloads.len()];
                timer.resolve(&mut encoded.last, &staged.downloads, piece);
            }
            staged.copy_serial(&mut encoded.last);
            let kept = timer.map(|timer| Arc::new(timer) as _);
            deliver(encoded, Unsubmitted { kept, ..self.unsubmitted(staged, Some(claim)) })
        });
        // A bind group, or a view of an import, that wgpu refused would fail every later run that found it.
        delivered.inspect_err(|_| self.resources.lock().forget_imports())
    }

    pub(super) fn unsubmitted(&self, staged: Staged, claim: Option<Claim>) -> Unsubmitted {
        let run = Arc::new(WgpuRun {
            completion: Completion::new(),
            staging: staged.downloads,
            readbacks: staged.readbacks,
            serial: staged.serial,
            outcome: OnceLock::new(),
            waiter: self.waiter.clone(),
            gpu: self.gpu.clone(),
        });
        Unsubmitted { run, uploads: staged.uploads, _claim: claim, kept: None }
    }

    /// Fills staging memory with `contents`, and finds room for `readbacks`.
    pub(super) fn stage(
        &self,
        contents: &[&[u8]],
        readbacks: Vec<Readback>,
        needs_serial: bool,
    ) -> Result<Staged> {
        let serial = self.next_serial.fetch_add(1, Ordering::Relaxed);
        let serial_bytes = serial.to_le_bytes();
        let contents: Vec<&[u8]> =
            contents.iter().copied().chain(needs_serial.then_some(&serial_bytes[..])).collect();
        let upload_sizes = contents.iter().map(|bytes| bytes.len() as u64);
        let download_sizes =
            readbacks.iter().map(|readback| readback.skip_bytes + readback.size_bytes);
        let download_sizes = download_sizes.chain(needs_serial.then_some(SERIAL_BYTES));

        self.staging.begin_run(upload_sizes.clone().chain(download_sizes.clone()).sum());
        let max_bytes = self.capabilities.max_buffer_size;
        let uploads = self.staging.lease(&self.gpu, Direction::Up, upload_sizes, max_bytes)?;
        let downloads =
            self.staging.lease(&self.gpu, Direction::Down, download_sizes, max_bytes)?;
        uploads.fill(&self.gpu, &contents)?;
        Ok(Staged { uploads, downloads, readbacks, serial })
    }

    /// Submits each of `earlier` by itself, and then `last` together. Call it guarded.
    pub(super) fn submit_in_order<const N: usize>(
        &self,
        earlier: Vec<CommandEncoder>,
        last: [CommandEncoder; N],
        passes: Passes,
        unsubmitted: Unsubmitted,
    ) -> Result<Arc<WgpuRun>> {
        let submits = earlier.len() as u64 + 1;
        // Runs share their transient buffers, so no other may come between the parts of a split one.
        let (_exclusive, _shared);
        if earlier.is_empty() {
            _shared = self.queue_turn.read();
        } else {
            _exclusive = self.queue_turn.write();
        }
        for encoder in earlier {
            self.gpu.submit([encoder.finish()])?;
        }
        let submission = self.gpu.submit(last.map(CommandEncoder::finish))?;

        let run = unsubmitted.run.clone();
        let in_flight = unsubmitted.submitted(submission);
        let mut history = self.history.lock();
        history.count_passes(passes);
        history.add(in_flight, submits);
        Ok(run)
    }
}

impl Unsubmitted {
    pub(super) fn keeping(self, kept: Arc<dyn Send + Sync>) -> Self {
        Self { kept: Some(kept), ..self }
    }

    /// Asks to hear when the run ends. Call it guarded.
    pub(super) fn submitted(self, submission: Submission) -> InFlight {
        let Self { run, uploads, kept, .. } = self;
        uploads.map_after_submit(&run.gpu, &run.completion);
        run.staging.map_after_submit(&run.gpu, &run.completion);
        let done = run.completion.expect();
        // The queue holds this, so it lasts though the engine and the downloads are dropped.
        run.gpu.queue.on_submitted_work_done(move || {
            drop(kept);
            done(true);
        });
        run.completion.set_submitted(submission);
        InFlight { run, _uploads: uploads }
    }
}

impl Staged {
    fn copy_serial(&self, encoder: &mut CommandEncoder) {
        let Self { uploads, downloads, .. } = self;
        if let Some((&from, &to)) = uploads.pieces.last().zip(downloads.pieces.last()) {
            encoder.copy_buffer_to_buffer(
                uploads.buffer(from),
                from.offset_bytes,
                downloads.buffer(to),
                to.offset_bytes,
                SERIAL_BYTES,
            );
        }
    }
}
