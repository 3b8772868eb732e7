//! One run of a baked program: find its bake or make one, stage its ports, and submit.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::bake::Bake;
use super::cache::{PortSet, Variant};
use super::record::{Source, record};
use super::{BakedProgram, entry, obstacles};
use crate::backend::wgpu::WgpuBackend;
use crate::backend::wgpu::claims::Delivery;
use crate::backend::wgpu::encode::Passes;
use crate::backend::wgpu::run::WgpuRun;
use crate::backend::wgpu::store::User;
use crate::backend::{Baked, Request};
use crate::inputs::{Imported, Supplied};
use crate::plan::Plan;
use crate::{ErrorKind, Result};

impl WgpuBackend {
    pub(in crate::backend::wgpu) fn start_baked_run(
        &self,
        baked: &Baked,
        request: Request<'_>,
    ) -> Result<Arc<WgpuRun>> {
        let Request { plan, supplied, available_bytes, .. } = request;
        let program = BakedProgram::of(baked);
        program.ration.count_run();
        let ports = self.port_set(plan, program, supplied);
        match program.variants.get(&ports) {
            Some(Variant::Baked(_)) => {}
            Some(Variant::Ready) if program.ration.allows_bake() => {}
            Some(Variant::Ready | Variant::Portable) => {
                return self.start_run(request);
            }
            None => {
                let run = self.start_run(request)?;
                let allows_baking = |&port: &u32| match supplied[port as usize] {
                    Supplied::Imported(Imported::Texture(texture)) => {
                        obstacles::allows_baking(texture, &plan.work.ports[port as usize])
                    }
                    _ => true,
                };
                let is_ready = program.external_ports.iter().all(allows_baking);
                program
                    .variants
                    .set_if_new(&ports, if is_ready { Variant::Ready } else { Variant::Portable });
                return Ok(run);
            }
        }
        match self
            .with_retry(|| self.find_or_bake(plan, program, &ports, supplied, available_bytes))
        {
            Ok(bake) => self.replay(plan, program, bake, supplied),
            Err(error) => {
                tracing::warn!(%error, "a program could not be baked, so this run is portable");
                // Each attempt would empty the pool again.
                if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) {
                    program.ration.exhaust();
                }
                self.start_run(request)
            }
        }
    }

    /// Whose transient memory the next run needs, or `None` if its bake holds it all.
    pub(in crate::backend::wgpu) fn next_user(
        &self,
        baked: &Baked,
        request: Request<'_>,
    ) -> Option<User> {
        let Request { plan, supplied, available_bytes, .. } = request;
        let program = BakedProgram::of(baked);
        match program.variants.get(&self.port_set(plan, program, supplied)) {
            Some(Variant::Baked(bake)) => {
                (bake.demand.size_bytes() > available_bytes).then_some(User::Bake)
            }
            Some(Variant::Ready) if program.ration.allows_bake() => Some(User::Bake),
            _ => Some(User::Wgpu),
        }
    }

    fn port_set(&self, plan: &Plan, program: &BakedProgram, supplied: &[Supplied<'_>]) -> PortSet {
        if program.external_ports.is_empty() {
            return PortSet::new();
        }
        let store = &mut self.resources.lock().store;
        let id = |&port: &u32| {
            store.external(supplied[port as usize], &plan.work.ports[port as usize]).id
        };
        program.external_ports.iter().map(id).collect()
    }

    /// Also tells the pool that a run uses the bake's memory.
    pub(super) fn find_or_bake(
        &self,
        plan: &Plan,
        program: &BakedProgram,
        ports: &[u64],
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<Bake>> {
        let found = || match program.variants.get(ports) {
            Some(Variant::Baked(bake)) if bake.demand.size_bytes() <= available_bytes => Some(bake),
            _ => None,
        };
        if let Some(bake) = found() {
            let (mut resources, _) =
                self.provide(&bake.demand, available_bytes, Delivery::Whole)?;
            resources.change_store(|store, dropped| store.imports.end_run(dropped));
            // The pool may have had to let some of its memory go.
            if let Some(bake) = found() {
                return Ok(bake);
            }
        }

        program.ration.count_bake();
        let demand = self.demand(plan, User::Bake, available_bytes);
        self.resources
            .lock()
            .change_store(|store, dropped| store.drop_portable_twins(&demand, dropped));
        let (mut resources, _) = self.provide(&demand, available_bytes, Delivery::Whole)?;
        let objects = resources.change_store(|store, dropped| {
            store.resolve(&self.gpu, plan, &demand, supplied, dropped)
        })?;
        let (transients, externals) = (objects.of_slots(plan), objects.of_externals(plan));
        // Another thread may have trimmed the engine, and wgpu has seen no run with an import's new id.
        if !externals.iter().map(|object| object.id).eq(ports.iter().copied()) {
            return Err(self.gpu.failure("the engine was trimmed meanwhile"));
        }
        let mut bake = Bake::new(&program.vulkan, demand, transients, externals);
        self.gpu.guarded(|| {
            bake.touch_buffer =
                entry::touch_buffer(&self.gpu, bake.transients.iter().chain(&bake.ports))?;
            let source = Source {
                gpu: &self.gpu,
                capabilities: &self.capabilities,
                baker: &self.baker,
                plan,
                program,
                objects: &objects,
            };
            record(source, &mut bake)
        })?;
        self.baker.bakes_made.fetch_add(1, Ordering::Relaxed);
        let bake = Arc::new(bake);
        program.variants.set(ports, Variant::Baked(bake.clone()));
        Ok(bake)
    }

    fn replay(
        &self,
        plan: &Plan,
        program: &BakedProgram,
        bake: Arc<Bake>,
        supplied: &[Supplied<'_>],
    ) -> Result<Arc<WgpuRun>> {
        let work = &plan.work;
        let contents: Vec<&[u8]> =
            program.staged_ports.iter().map(|&port| supplied[port as usize].bytes()).collect();
        let staged = self.with_retry(|| {
            self.stage(&contents, work.downloads.clone(), !work.downloads.is_empty())
        })?;
        let run = self.gpu.guarded(|| {
            // A lost device may have freed any buffer.
            if self.gpu.is_lost() {
                return Err(ErrorKind::DeviceLost.into());
            }
            let entry = entry::encode(&self.gpu, &bake, &staged.uploads, &staged.downloads)?;
            // SAFETY: the two go into one submit, the run keeps the bake, and the staging was made for
            // the program's ports and downloads.
            let replay =
                unsafe { bake.encode(&self.gpu.device, &staged.uploads, &staged.downloads) }?;
            let unsubmitted = self.unsubmitted(staged, None).keeping(bake.clone());
            self.submit_in_order(Vec::new(), [entry, replay], Passes::default(), unsubmitted)
        })?;
        entry::submitted(&bake);
        self.baker.replays.fetch_add(1, Ordering::Relaxed);
        Ok(run)
    }
}
