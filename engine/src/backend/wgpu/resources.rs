//! The objects that runs use, with all that refers to them and so must go when they do.

use super::baked::Bakes;
use super::bind_groups::BindGroups;
use super::claims::Claims;
use super::store::Store;

#[derive(Default)]
pub(super) struct Resources {
    pub(super) store: Store,
    pub(super) bind_groups: BindGroups,
    pub(super) bakes: Bakes,
    pub(super) claims: Claims,
}

impl Resources {
    /// Lets `change` drop objects, and then drops whatever would keep them alive.
    pub(super) fn change_store<T>(
        &mut self,
        change: impl FnOnce(&mut Store, &mut Vec<u64>) -> T,
    ) -> T {
        let mut dropped = Vec::new();
        let result = change(&mut self.store, &mut dropped);
        self.forget(&dropped);
        result
    }

    pub(super) fn forget(&mut self, object_ids: &[u64]) {
        self.bind_groups.forget(object_ids);
        self.bakes.forget(object_ids);
    }

    /// Drops all that refers to an import, and every bind group and bake.
    pub(super) fn forget_imports(&mut self) {
        self.bind_groups.clear();
        self.bakes.clear();
        self.store.imports = Default::default();
    }
}
