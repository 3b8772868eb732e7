//! Keeps a frame and a split run from sharing transient buffers.
//!
//! Runs can share them because each is whole in the queue. A split run is not, and no lock of the
//! engine's can stop the host from submitting a frame between its parts. So whichever of the two
//! comes second leaves the pooled buffers to the first, and the pool starts anew.

use std::sync::Arc;

/// How a run reaches the queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Whole,
    Split,
    Frame,
}

/// Counts the frames and split runs that use the pooled buffers and are not yet in the queue.
#[derive(Default)]
pub(super) struct Claims {
    frames: Arc<()>,
    splits: Arc<()>,
}

/// Held until all of the run is in the queue.
pub(super) struct Claim {
    _count: Option<Arc<()>>,
}

impl Claims {
    pub(super) fn excludes(&self, delivery: Delivery) -> bool {
        match delivery {
            Delivery::Whole => false,
            Delivery::Split => Arc::strong_count(&self.frames) > 1,
            Delivery::Frame => Arc::strong_count(&self.splits) > 1,
        }
    }

    pub(super) fn claim(&self, delivery: Delivery) -> Claim {
        let count = match delivery {
            Delivery::Whole => None,
            Delivery::Split => Some(self.splits.clone()),
            Delivery::Frame => Some(self.frames.clone()),
        };
        Claim { _count: count }
    }
}
