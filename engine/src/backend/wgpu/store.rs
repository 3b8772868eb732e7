//! The buffers, images and samplers behind a plan: pooled, persistent and imported.
//!
//! A run is one command buffer and leaves nothing in its transient memory that another needs, and the
//! queue runs them in order. So runs do not take objects out of the pool: all use the same ones, even
//! while earlier runs are in flight, and always in the same order, which keeps bind groups valid.

use std::num::NonZeroUsize;
use std::sync::Arc;

use foldhash::fast::RandomState;
use gpureel_recording::SamplerParts;
use lru::LruCache;
use wgpu::TextureUsages;

use super::device::Gpu;
use super::images::{Image, create_sampler, every_usage, texture_usages};
use super::imports::Imports;
use super::object::{Object, Raw};
use crate::Result;
use crate::backend::pool::{Class, Pool};
use crate::backend::resizes::Resizes;
use crate::inputs::Supplied;
use crate::plan::Plan;
use crate::plan::graph::{Resource, Usage, Usages};
use crate::plan::schedule::SlotNeeds;
use crate::plan::work::{ImageClass, Port};

/// Devices allow a few thousand in all, and the host has its own.
const MAX_SAMPLERS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

const CALLBACK_USAGES: Usages = Usages::of(&[Usage::CallbackRead, Usage::CallbackWrite]);

/// What a pooled object must be, beside its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Buffer { is_indirect: bool },
    Image(ImageClass, TextureUsages, User),
}

/// Whose commands use an image. A bake's images stay in one layout, so wgpu must never use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum User {
    Wgpu,
    Bake,
}

pub(super) type Demand = crate::backend::demand::Demand<Kind>;

impl Kind {
    pub(super) fn of(needs: &SlotNeeds, plan: &Plan, gpu: &Gpu, user: User) -> Self {
        let SlotNeeds { image_class, usages } = *needs;
        let is_in_callback = usages.intersects(CALLBACK_USAGES);
        let Some(number) = image_class else {
            return Self::Buffer {
                is_indirect: is_in_callback || usages.contains(Usage::Indirect),
            };
        };
        let class = plan.work.image_classes[number as usize];
        let usages = if is_in_callback {
            every_usage(&gpu.device, &class.layout)
        } else {
            texture_usages(usages)
        };
        // A bake clears by a transfer, and has wgpu zero a new image by copying from it.
        let usages = match user {
            User::Wgpu => usages,
            User::Bake => {
                (usages - TextureUsages::RENDER_ATTACHMENT)
                    | TextureUsages::COPY_SRC
                    | TextureUsages::COPY_DST
            }
        };
        Self::Image(class, usages, user)
    }
}

/// The object behind each resource of one run.
pub(super) struct Objects {
    /// Those of the slots, and then the rest.
    held: Vec<Arc<Object>>,
    of_resource: Vec<u32>,
}

impl Objects {
    #[inline]
    pub(super) fn get(&self, resource: u32) -> &Object {
        &self.held[self.of_resource[resource as usize] as usize]
    }

    pub(super) fn of_slots(&self, plan: &Plan) -> Vec<Arc<Object>> {
        self.held[..plan.slot_sizes.len()].to_vec()
    }

    /// The persistent and imported ones, in the order of the graph.
    pub(super) fn of_externals(&self, plan: &Plan) -> Vec<Arc<Object>> {
        let rest = self.held[plan.slot_sizes.len()..].iter();
        rest.filter(|object| !matches!(object.raw, Raw::Sampler(_))).cloned().collect()
    }

    /// The ids of those that end with this run, and that a bind group would keep alive.
    pub(super) fn into_orphans(self) -> Vec<u64> {
        let orphans = self.held.into_iter().filter_map(Arc::into_inner);
        orphans.filter_map(|object| object.is_bound.into_inner().then_some(object.id)).collect()
    }
}

/// Each call that lets objects go adds their ids to `dropped`, for their bind groups to go too.
pub(super) struct Store {
    pool: Pool<Kind, Arc<Object>>,
    resizes: Resizes,
    pub(super) imports: Imports,
    samplers: LruCache<SamplerParts, Arc<Object>, RandomState>,
}

impl Default for Store {
    fn default() -> Self {
        let samplers = LruCache::with_hasher(MAX_SAMPLERS, RandomState::default());
        Self {
            pool: Pool::default(),
            resizes: Resizes::default(),
            imports: Imports::default(),
            samplers,
        }
    }
}

impl Store {
    pub(super) fn held_bytes(&self) -> u64 {
        self.pool.held_bytes()
    }

    pub(super) fn must_evict(&self, demand: &Demand, available_bytes: u64) -> bool {
        demand.must_evict(&self.pool, available_bytes)
    }

    /// Begins a run, and drops what is stale or in the way of `demand`.
    pub(super) fn make_room(
        &mut self,
        demand: &Demand,
        available_bytes: u64,
        dropped: &mut Vec<u64>,
    ) {
        demand.begin_run(&mut self.pool);
        let mut evicted = self.remove_resized(demand);
        evicted.extend(self.pool.tidy(demand.missing_bytes(&self.pool), available_bytes));
        dropped.extend(evicted.iter().map(|object| object.id));
    }

    fn remove_resized(&mut self, demand: &Demand) -> Vec<Arc<Object>> {
        let is_new = |&&(class, _): &&(Class<Kind>, usize)| self.pool.count(class) == 0;
        let layout =
            |kind: &Kind| if let Kind::Image(class, ..) = kind { Some(class.layout) } else { None };
        let new: Vec<_> = demand
            .classes
            .iter()
            .filter(is_new)
            .filter_map(|(class, _)| layout(&class.kind))
            .collect();
        if new.is_empty() {
            return Vec::new();
        }
        new.iter().for_each(|new| self.resizes.note_new(new));
        self.pool.remove_idle(|kind| {
            layout(kind)
                .is_some_and(|idle| new.iter().any(|new| self.resizes.is_replaced(&idle, new)))
        })
    }

    pub(super) fn create_missing(&mut self, gpu: &Gpu, demand: &Demand) -> Result<()> {
        let label = "gpureel transient";
        demand.create_missing(&mut self.pool, |class| match class.kind {
            Kind::Buffer { is_indirect } => {
                Object::create_buffer(gpu, label, class.size_bytes, is_indirect)
            }
            Kind::Image(image, usages, _) => Image::create(gpu, label, image, usages),
        })
    }

    pub(super) fn shrink(&mut self, keep_bytes: u64, dropped: &mut Vec<u64>) {
        dropped.extend(self.pool.shrink(keep_bytes).iter().map(|object| object.id));
    }

    pub(super) fn sampler(
        &mut self,
        gpu: &Gpu,
        parts: &SamplerParts,
        dropped: &mut Vec<u64>,
    ) -> Result<Arc<Object>> {
        if let Some(sampler) = self.samplers.get(parts) {
            return Ok(sampler.clone());
        }
        let sampler = create_sampler(gpu, parts)?;
        dropped.extend(self.samplers.push(*parts, sampler.clone()).map(|(_, evicted)| evicted.id));
        Ok(sampler)
    }

    /// The object that `supplied` gives an external port.
    pub(super) fn external(&mut self, supplied: Supplied<'_>, port: &Port) -> Arc<Object> {
        match supplied {
            Supplied::Imported(raw) => self.imports.object(raw, port),
            Supplied::Persistent(allocation)
                if let Some(object) = allocation.memory.downcast_ref::<Arc<Object>>() =>
            {
                object.clone()
            }
            _ => unreachable!("the port was checked to have one of this engine's objects"),
        }
    }

    /// Drops the images that a program used before it was baked, so that it does not hold both kinds.
    pub(super) fn drop_portable_twins(&mut self, baked: &Demand, dropped: &mut Vec<u64>) {
        let is_baked = |class: &ImageClass| {
            baked
                .classes
                .iter()
                .any(|(other, _)| matches!(other.kind, Kind::Image(own, ..) if own == *class))
        };
        let twins = self
            .pool
            .remove(|kind| matches!(kind, Kind::Image(class, _, User::Wgpu) if is_baked(class)));
        dropped.extend(twins.iter().map(|object| object.id));
    }

    /// The pool must hold all of `demand`.
    pub(super) fn resolve(
        &mut self,
        gpu: &Gpu,
        plan: &Plan,
        demand: &Demand,
        supplied: &[Supplied<'_>],
        dropped: &mut Vec<u64>,
    ) -> Result<Objects> {
        let of_resource = plan.schedule.slots.of_resource.clone();
        let mut objects = Objects { held: demand.items(&self.pool), of_resource };
        let work = &plan.work;
        for (resource, place) in work.graph.resources.iter().zip(&mut objects.of_resource) {
            let object = match *resource {
                Resource::Sampler(number) => {
                    self.sampler(gpu, &work.samplers[number as usize], dropped)?
                }
                Resource::External(port) => {
                    self.external(supplied[port as usize], &work.ports[port as usize])
                }
                _ => continue,
            };
            *place = objects.held.len() as u32;
            objects.held.push(object);
        }
        self.imports.end_run(dropped);
        Ok(objects)
    }
}
