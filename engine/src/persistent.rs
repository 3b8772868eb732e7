//! Buffers and images that keep their contents between runs.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use gpureel_recording::{Element, ImageLayout};

use crate::backend::Memory;
use crate::engine::Shared;
use crate::plan::{Budget, WORD_BYTES, check_image};
use crate::{Engine, ErrorKind, ImageDesc, Result};

/// A device buffer of `T` that keeps its contents between runs, from [`Engine::persistent`].
///
/// It starts as zeros. Supply it to an [`External`](crate::External) port, through which a recording
/// also fills or downloads it. Dropping it frees its memory once the runs that use it have finished.
pub struct Persistent<T> {
    pub(crate) untyped: Allocation,
    element: PhantomData<fn() -> T>,
}

/// A device image that keeps its texels between runs, from [`Engine::persistent_image`].
///
/// Supply it to an [`ExternalImage`](crate::ExternalImage) port. Dropping it frees its memory once
/// the runs that use it have finished.
pub struct PersistentImage {
    pub(crate) untyped: Allocation,
    desc: ImageDesc,
}

pub(crate) struct Allocation {
    pub(crate) memory: Memory,
    pub(crate) size_bytes: u64,
    pub(crate) image: Option<ImageLayout>,
    reservation: Reservation,
}

/// A share of an engine's budget.
struct Reservation {
    engine: Weak<Shared>,
    size_bytes: u64,
}

impl<T: Pod> Persistent<T> {
    pub(crate) fn new(engine: &Engine, len: usize) -> Result<Self> {
        let size_bytes = (len as u64).saturating_mul(Element::of::<T>().size_bytes.into());
        let needed = size_bytes.checked_next_multiple_of(WORD_BYTES).unwrap_or(u64::MAX);
        let backend = &engine.0.backend;
        let allowed = backend.capabilities().max_buffer_size;
        if needed > allowed {
            let what = "a persistent buffer".to_owned();
            return Err(ErrorKind::LimitExceeded {
                what,
                limit: "max_buffer_size",
                needed,
                allowed,
            }
            .into());
        }
        let reservation = Reservation::new(engine, needed)?;
        let memory = backend.allocate(needed, engine.budget().available_bytes())?;
        Ok(Self {
            untyped: Allocation { memory, size_bytes, image: None, reservation },
            element: PhantomData,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        (self.untyped.size_bytes / size_of::<T>() as u64) as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.untyped.size_bytes == 0
    }
}

impl PersistentImage {
    pub(crate) fn new(engine: &Engine, desc: ImageDesc) -> Result<Self> {
        let (layout, backend) = (desc.0, &engine.0.backend);
        let describe = || "the persistent image".to_owned();
        if let Some(problem) = layout.problem() {
            return Err(ErrorKind::InvalidImage { image: describe(), problem }.into());
        }
        check_image(&layout, describe, backend.capabilities()).map_err(|kind| *kind)?;
        let size_bytes = layout.size_bytes();
        let reservation = Reservation::new(engine, size_bytes)?;
        let memory = match layout.is_empty() {
            // No node ever uses it.
            true => Box::new(()),
            false => backend.allocate_image(layout, engine.budget().available_bytes())?,
        };
        Ok(Self {
            untyped: Allocation { memory, size_bytes, image: Some(layout), reservation },
            desc,
        })
    }

    /// Its description, which is also that of a port that can take it.
    pub fn desc(&self) -> ImageDesc {
        self.desc
    }
}

impl Allocation {
    pub(crate) fn belongs_to(&self, engine: &Engine) -> bool {
        self.reservation.engine.as_ptr() == Arc::as_ptr(&engine.0)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(engine) = self.reservation.engine.upgrade() {
            engine.backend.forget(&self.memory);
        }
    }
}

impl Reservation {
    fn new(engine: &Engine, size_bytes: u64) -> Result<Self> {
        let total_bytes = engine.0.settings.memory_budget_bytes;
        let persistent_bytes = engine.0.persistent_bytes.fetch_add(size_bytes, Ordering::Relaxed);
        let reservation = Self { engine: Arc::downgrade(&engine.0), size_bytes };
        Budget { total_bytes, persistent_bytes }.admit(size_bytes)?;
        Ok(reservation)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.upgrade() {
            engine.persistent_bytes.fetch_sub(self.size_bytes, Ordering::Relaxed);
        }
    }
}

impl<T> fmt::Debug for Persistent<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Persistent").field("size_bytes", &self.untyped.size_bytes).finish()
    }
}

impl fmt::Debug for PersistentImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PersistentImage").field(&self.desc).finish()
    }
}
