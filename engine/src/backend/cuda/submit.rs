//! One run from plan to stream. All that it borrows is copied before the caller gets control back.

use gpureel_cuda::driver::Event;

use super::CudaBackend;
use super::bake::{Bake, Launcher};
use super::commands::Commands;
use super::completion::Held;
use super::lanes::{Shared, persistent};
use super::run::CudaRun;
use super::transfers;
use crate::Result;
use crate::backend::{Request, Way};
use crate::plan::schedule::Step;

fn bake_of(way: Way<'_>) -> Option<&Bake> {
    if let Way::Baked(baked) = way { baked.downcast_ref() } else { None }
}

impl CudaBackend {
    #[allow(unsafe_code, reason = "the device is given addresses")]
    pub(super) fn start_run(&self, request: Request<'_>) -> Result<CudaRun> {
        let Request { plan, way, supplied, available_bytes } = request;
        self.context.check_alive()?;
        let work = &*plan.work;
        let (functions, fixed) = match bake_of(way) {
            Some(bake) => (bake.functions.clone(), Some(&bake.fixed)),
            None => (self.pipelines.get(work)?, None),
        };
        let (uploads, readbacks) =
            self.with_retry(|| transfers::stage(&self.staging, work, fixed, supplied))?;
        let immediates = work.immediates.filled(|port| supplied[port as usize].bytes());
        let shared = supplied.iter().zip(&work.ports).filter_map(|(&supplied, port)| {
            Some((persistent(supplied)?.clone(), port.is_written()))
        });
        let shared: Vec<Shared> = shared.collect();

        // From here to the end of the run, no other thread can take its buffers out of the pool.
        let (mut lanes, lane, mut addresses) = self.with_retry(|| {
            let mut lanes = self.lanes.lock();
            let lane = lanes.choose(plan, available_bytes);
            let addresses = lanes.provide(plan, lane, available_bytes)?;
            Ok((lanes, lane, addresses))
        })?;
        addresses.add_external(plan, supplied);
        lanes.order(lane, &shared)?;

        let commands = Commands {
            work,
            functions: &functions,
            addresses: &addresses,
            uploads: &uploads,
            readbacks: &readbacks,
            immediates: &immediates,
        };
        let (stream, blas) = lanes.stream_and_blas(lane);
        let mut launcher = Launcher { context: self.context, stream, blas };
        // SAFETY: the planner keeps each access inside its resource, and the arguments follow the
        // kernel's variables as its code does. `end_run` keeps the code, the staging and the persistent
        // buffers alive even if this fails, and the pool frees nothing before the run ends. Staging is
        // not written again, and downloads are read only after the end.
        let stamps = unsafe { enqueue(way, &plan.schedule.steps, &commands, &mut launcher) };

        let mut held = uploads.blocks;
        held.push(functions);
        held.extend(readbacks.block.clone().map(|block| block as Held));
        let completion = lanes.end_run(lane, shared, held);
        let stamps = stamps?;
        Ok(CudaRun { completion: completion?, waiter: self.waiter.clone(), readbacks, stamps })
    }
}

/// Gives the stamps of a timed run.
///
/// # Safety
///
/// As for [`Stream::enqueue`](gpureel_cuda::driver::Stream::enqueue), of each of the commands.
#[allow(unsafe_code, reason = "the device is given addresses")]
unsafe fn enqueue(
    way: Way<'_>,
    steps: &[Step],
    commands: &Commands<'_>,
    launcher: &mut Launcher<'_>,
) -> Result<Vec<Event>> {
    if let Some(bake) = bake_of(way) {
        // SAFETY: the caller vouches for the commands.
        return unsafe { bake.launch(steps, commands, launcher) }.map(|()| Vec::new());
    }
    let stream = launcher.stream;
    let stamp = || matches!(way, Way::Timed).then(|| stream.stamp()).transpose();
    let mut stamps = Vec::from_iter(stamp()?);
    for &step in steps {
        // SAFETY: the caller vouches for the commands.
        unsafe { stream.enqueue(&commands.of(step), launcher.blas) }?;
        stamps.extend(stamp()?);
    }
    Ok(stamps)
}
