//! Tells the images that a resize has left behind from those that take turns.
//!
//! An image cannot serve at another size, so dragging a window's edge would fill the pool with ones
//! that never come back. When a new image is made, idle ones that differ from it only in size go at
//! once. One that comes back and then gives way to the same image as before is taking turns, and stays
//! from then on. Coming back is not enough: a drag that turns round passes its sizes in the other order.

use std::num::NonZeroUsize;

use foldhash::fast::RandomState;
use gpureel_recording::ImageLayout;
use lru::LruCache;

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(256).unwrap();

#[derive(PartialEq)]
enum Fate {
    Replaced { by: ImageLayout, has_returned: bool },
    TakesTurns,
}

pub(super) struct Resizes {
    fates: LruCache<ImageLayout, Fate, RandomState>,
}

impl Default for Resizes {
    fn default() -> Self {
        Self { fates: LruCache::with_hasher(REMEMBERED, RandomState::default()) }
    }
}

impl Resizes {
    /// Notes that such an image is about to be made.
    pub(super) fn note_new(&mut self, new: &ImageLayout) {
        if let Some(Fate::Replaced { has_returned, .. }) = self.fates.get_mut(new) {
            *has_returned = true;
        }
    }

    /// Whether `idle` should go now that there is `new`.
    pub(super) fn is_replaced(&mut self, idle: &ImageLayout, new: &ImageLayout) -> bool {
        let is_resized = idle.size != new.size
            && ImageLayout { size: new.size, mips: new.mips, ..*idle } == *new;
        if !is_resized {
            return false;
        }
        let replaced = |has_returned| Fate::Replaced { by: *new, has_returned };
        let fate = self.fates.get_or_insert_mut(*idle, || replaced(false));
        let stays = *fate == Fate::TakesTurns || *fate == replaced(true);
        *fate = if stays { Fate::TakesTurns } else { replaced(false) };
        !stays
    }
}
