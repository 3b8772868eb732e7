//! The buffers and images behind a plan: pooled and persistent.
//!
//! Runs execute one at a time and leave nothing in transient memory that another needs. So, as on
//! wgpu, they do not take objects out of the pool: all use the same ones.

use std::sync::Arc;

use foldhash::HashMap;
use gpureel_cpu::Memory;
use gpureel_cpu::image::Image;
use gpureel_recording::ImageLayout;

use super::may_allocate;
use super::object::{Object, SharedObject};
use crate::backend::injection::{Injector, Point};
use crate::backend::pool::Pool;
use crate::inputs::Supplied;
use crate::plan::Plan;
use crate::plan::graph::Resource;
use crate::{Result, Statistics};

/// The layout of an image, or `None` for a buffer.
type Kind = Option<ImageLayout>;

type Demand = crate::backend::demand::Demand<Kind>;

fn demand(plan: &Plan, available_bytes: u64) -> Demand {
    Demand::of(plan, u64::MAX, available_bytes, |needs| {
        needs.image_class.map(|number| plan.work.image_classes[number as usize].layout)
    })
}

/// The object behind each resource of one run.
pub(super) struct Objects {
    /// Those of the slots, and then the persistent ones. None is here twice.
    pub(super) held: Vec<SharedObject>,
    /// Indices into `held`.
    pub(super) of_resource: Vec<u32>,
}

impl Objects {
    pub(super) fn new(plan: &Plan, slots: Vec<SharedObject>, supplied: &[Supplied<'_>]) -> Self {
        let (mut held, mut of_resource) = (slots, plan.schedule.slots.of_resource.clone());
        // One object may fill several ports that are only read.
        let mut indices = HashMap::default();
        for (resource, index) in plan.work.graph.resources.iter().zip(&mut of_resource) {
            let Resource::External(port) = *resource else { continue };
            let object = persistent(supplied[port as usize]);
            *index = *indices.entry(Arc::as_ptr(object)).or_insert_with(|| {
                held.push(object.clone());
                held.len() as u32 - 1
            });
        }
        Self { held, of_resource }
    }
}

fn persistent(supplied: Supplied<'_>) -> &SharedObject {
    match supplied {
        Supplied::Persistent(allocation) if let Some(object) = allocation.memory.downcast_ref() => {
            object
        }
        _ => unreachable!("the port was checked to have one of this engine's objects"),
    }
}

/// Makes objects, and counts them.
pub(super) struct Maker {
    buffers_created: u64,
    images_created: u64,
    injector: Injector,
}

impl Maker {
    /// An object of zeros.
    pub(super) fn create(&mut self, size_bytes: u64, kind: Kind) -> Result<SharedObject> {
        may_allocate(&self.injector, kind.map_or(Point::Buffer, |_| Point::Image), size_bytes)?;
        let (object, created) = match kind {
            None => (Object::Buffer(Memory::zeroed(size_bytes)?), &mut self.buffers_created),
            Some(layout) => (Object::Image(Image::new(layout)?), &mut self.images_created),
        };
        *created += 1;
        Ok(object.shared())
    }
}

pub(super) struct Store {
    pool: Pool<Kind, SharedObject>,
    pub(super) maker: Maker,
}

impl Store {
    pub(super) fn new(injector: Injector) -> Self {
        let maker = Maker { buffers_created: 0, images_created: 0, injector };
        Self { pool: Pool::default(), maker }
    }

    pub(super) fn must_evict(&self, plan: &Plan, available_bytes: u64) -> bool {
        demand(plan, available_bytes).must_evict(&self.pool, available_bytes)
    }

    /// Begins a run, and gives the object of each of its slots.
    pub(super) fn provide(
        &mut self,
        plan: &Plan,
        available_bytes: u64,
    ) -> Result<Vec<SharedObject>> {
        let demand = demand(plan, available_bytes);
        demand.begin_run(&mut self.pool);
        self.pool.tidy(demand.missing_bytes(&self.pool), available_bytes);
        demand.create_missing(&mut self.pool, |class| {
            self.maker.create(class.size_bytes, class.kind)
        })?;
        Ok(demand.items(&self.pool))
    }

    pub(super) fn shrink(&mut self, keep_bytes: u64) {
        self.pool.shrink(keep_bytes);
    }

    pub(super) fn clear(&mut self) {
        self.pool = Pool::default();
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.transient_bytes = self.pool.held_bytes();
        statistics.buffers_created += self.maker.buffers_created;
        statistics.images_created = self.maker.images_created;
    }
}
