//! Finding device memory: within the budget, and by freeing the pools when there is no more.

use std::sync::Arc;

use parking_lot::MutexGuard;

use super::WgpuBackend;
use super::claims::{Claim, Claims, Delivery};
use super::object::Object;
use super::resources::Resources;
use super::store::{Demand, Kind, User};
use crate::Result;
use crate::backend::{Backend, Memory, recovery};
use crate::plan::Plan;

impl WgpuBackend {
    pub(super) fn demand(&self, plan: &Plan, user: User, available_bytes: u64) -> Demand {
        let kind_of = |needs: &_| Kind::of(needs, plan, &self.gpu, user);
        Demand::of(plan, self.capabilities.max_buffer_size, available_bytes, kind_of)
    }

    /// Makes room under the budget for something persistent, and then makes that.
    pub(super) fn create_persistent(
        &self,
        available_bytes: u64,
        create: impl Fn() -> Result<Arc<Object>>,
    ) -> Result<Memory> {
        self.resources.lock().change_store(|store, dropped| store.shrink(available_bytes, dropped));
        Ok(Box::new(self.with_retry(create)?))
    }

    /// The resources, holding all the transient memory that a run needs.
    pub(super) fn provide(
        &self,
        demand: &Demand,
        available_bytes: u64,
        delivery: Delivery,
    ) -> Result<(MutexGuard<'_, Resources>, Claim)> {
        let mut resources = self.resources.lock();
        if resources.claims.excludes(delivery) {
            resources.change_store(|store, dropped| store.shrink(0, dropped));
            resources.claims = Claims::default();
        }
        resources.change_store(|store, dropped| store.make_room(demand, available_bytes, dropped));
        resources.store.create_missing(&self.gpu, demand)?;
        let claim = resources.claims.claim(delivery);
        Ok((resources, claim))
    }

    pub(super) fn with_retry<T>(&self, allocate: impl FnMut() -> Result<T>) -> Result<T> {
        recovery::with_retry(allocate, || {
            self.trim();
            self.gpu.release_dropped();
            // The runs that ended meanwhile have given back their staging and query sets.
            self.trim();
            Ok(())
        })
    }
}
