//! Counts what one thread allocates, to tell whether data was copied, and what the process holds, to
//! tell whether any was leaked.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Whether such a block holds data. Those aligned to a cache line are a thread's own working memory.
fn is_data(layout: Layout) -> bool {
    layout.size() >= 64 << 10 && layout.align() < 64
}

/// In other blocks, and in those of data.
static HELD_BYTES: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().wrapping_add(layout.size()));
        HELD_BYTES[usize::from(is_data(layout))].fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD_BYTES[usize::from(is_data(layout))].fetch_sub(layout.size(), Relaxed);
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The result of `work`, and the bytes that it allocated on this thread.
pub fn count<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATED_BYTES.get();
    (work(), ALLOCATED_BYTES.get().wrapping_sub(before))
}

/// All that the process has on Rust's heap.
pub fn held_bytes() -> u64 {
    HELD_BYTES.iter().map(|bytes| bytes.load(Relaxed) as u64).sum()
}

/// The part of that in blocks of data, which have 64 KiB or more.
pub fn held_data_bytes() -> u64 {
    HELD_BYTES[1].load(Relaxed) as u64
}
