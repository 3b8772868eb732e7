//! Tells the images that a resize has left behind from those that take turns.
//!
//! An image cannot serve at another size, so dragging a window's edge would fill the pool with ones
//! that never come back. When a new image is made, idle ones that differ from it only in size go at
//! once. If one of those is then asked for again, the guess was wrong, and it stays from then on.

use std::num::NonZeroUsize;

use foldhash::fast::RandomState;
use gpureel_recording::ImageLayout;
use lru::LruCache;

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(256).unwrap();

pub(super) struct Resizes {
    /// The images that were let go, and whether each has come back.
    has_returned: LruCache<ImageLayout, bool, RandomState>,
}

impl Default for Resizes {
    fn default() -> Self {
        Self { has_returned: LruCache::with_hasher(REMEMBERED, RandomState::default()) }
    }
}

impl Resizes {
    /// Notes that such an image is about to be made.
    pub(super) fn note_new(&mut self, new: &ImageLayout) {
        if let Some(has_returned) = self.has_returned.get_mut(new) {
            *has_returned = true;
        }
    }

    /// Whether `idle` should go now that there is `new`.
    pub(super) fn is_replaced(&mut self, idle: &ImageLayout, new: &ImageLayout) -> bool {
        let is_resized = idle.size != new.size
            && ImageLayout { size: new.size, mips: new.mips, ..*idle } == *new;
        is_resized && !*self.has_returned.get_or_insert(*idle, || false)
    }
}
