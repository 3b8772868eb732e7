//! Which bake a set of ports has, and dropping those whose memory has gone.

use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

use foldhash::fast::RandomState;
use lru::LruCache;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::bake::Bake;

/// A program that cycles through more sets of ports than this forgets each before it returns, and so
/// stays on the portable path instead of baking for every run.
const MAX_PORT_SETS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// The id of the object in each external port.
pub(super) type PortSet = SmallVec<[u64; 4]>;

#[derive(Clone)]
pub(super) enum Variant {
    /// wgpu has seen a run with these ports, so they can be baked.
    Ready,
    Baked(Arc<Bake>),
    /// They cannot be.
    Portable,
}

/// Those of one program.
pub(super) struct Variants(Mutex<LruCache<PortSet, Variant, RandomState>>);

impl Default for Variants {
    fn default() -> Self {
        Self(Mutex::new(LruCache::with_hasher(MAX_PORT_SETS, RandomState::default())))
    }
}

impl Variants {
    pub(super) fn get(&self, ports: &[u64]) -> Option<Variant> {
        self.0.lock().get(ports).cloned().or(ports.is_empty().then_some(Variant::Ready))
    }

    pub(super) fn set(&self, ports: &[u64], variant: Variant) {
        self.0.lock().put(ports.into(), variant);
    }

    pub(super) fn set_if_new(&self, ports: &[u64], variant: Variant) {
        self.0.lock().get_or_insert(ports.into(), || variant);
    }
}

/// The variants of every program of an engine.
#[derive(Default)]
pub(in crate::backend::wgpu) struct Bakes {
    programs: Vec<Weak<Variants>>,
}

impl Bakes {
    pub(super) fn register(&mut self, variants: &Arc<Variants>) {
        if self.programs.len() == self.programs.capacity() {
            self.programs.retain(|program| program.strong_count() > 0);
            // Room to spare keeps the next search away.
            self.programs.reserve(self.programs.len());
        }
        self.programs.push(Arc::downgrade(variants));
    }

    /// Drops the bakes that would keep these objects alive.
    pub(in crate::backend::wgpu) fn forget(&mut self, object_ids: &[u64]) {
        if !object_ids.is_empty() {
            self.drop_if(|bake| object_ids.iter().any(|&id| bake.uses(id)));
        }
    }

    pub(in crate::backend::wgpu) fn clear(&mut self) {
        self.drop_if(|_| true);
    }

    fn drop_if(&mut self, goes: impl Fn(&Bake) -> bool) {
        for program in self.programs.iter().filter_map(Weak::upgrade) {
            for (_, variant) in program.0.lock().iter_mut() {
                if matches!(variant, Variant::Baked(bake) if goes(bake)) {
                    *variant = Variant::Ready;
                }
            }
        }
    }
}
