//! Building ahead what a plan needs, and hearing whether the device took it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_intrusive::channel::shared::oneshot_channel;

use super::WgpuBackend;
use super::claims::Delivery;
use super::pipelines::{Pipeline, Wanted};
use super::store::User;
use crate::Result;
use crate::backend::Backend;
use crate::plan::Plan;

impl WgpuBackend {
    /// Begins the calls that one verdict will cover. A browser does not say which object it refused,
    /// so after a refusal nothing that is kept can be trusted.
    pub(super) fn begin_calls(&self) {
        self.gpu.on_verdict(drop);
        let refusals = self.gpu.late_refusals();
        if self.refusals_heeded.swap(refusals, Ordering::Relaxed) != refusals {
            self.pipelines.clear();
            self.trim();
        }
    }

    pub(super) fn build_ahead(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.begin_calls();
        self.gpu.guarded(|| Ok(()))?;
        self.pipelines_for(plan)?;
        let demand = self.demand(plan, User::Wgpu, available_bytes);
        let (mut resources, _) =
            self.with_retry(|| self.provide(&demand, available_bytes, Delivery::Whole))?;
        resources.change_store(|store, dropped| {
            plan.work
                .samplers
                .iter()
                .try_for_each(|parts| store.sampler(&self.gpu, parts, dropped).map(drop))
        })
    }

    pub(super) async fn verdict(&self) -> Result<()> {
        let (sender, receiver) = oneshot_channel();
        self.gpu.on_verdict(move |verdict| drop(sender.send(verdict)));
        receiver.receive().await.unwrap_or_else(|| Err(self.gpu.failure("it gave no answer")))
    }

    pub(super) fn pipelines_for(&self, plan: &Plan) -> Result<Vec<Arc<Pipeline>>> {
        let zero = plan.schedule.zeroes_in_pass.then(gpureel_shaders::bytes::zero).transpose()?;
        let kernels = plan.work.kernels.iter().map(Wanted::Compute);
        let draws = plan.work.draw_pipelines.iter().map(Wanted::Draw);
        self.pipelines.get(&self.gpu, kernels.chain(draws).chain(zero.map(Wanted::Compute)))
    }
}
