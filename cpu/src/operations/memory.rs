//! Operands as slices, and temporaries.

#![allow(unsafe_code, reason = "windows may overlap, and slices may not")]

use bytemuck::{Pod, Zeroable};

use super::Done;
use crate::Window;
use crate::memory::{allocate, zeroed};

/// Gives `work` the bytes of these windows, and then marks `writes` as written.
///
/// A window is not `Send`, so `work` can hold no other way to those bytes.
pub(super) fn with_bytes<T, const READS: usize, const WRITES: usize>(
    reads: [Window<'_>; READS],
    writes: [Window<'_>; WRITES],
    work: impl FnOnce([&[u8]; READS], [&mut [u8]; WRITES]) -> Done<T> + Send,
) -> Done<T> {
    assert_apart(&reads, &writes);
    // SAFETY: nothing that is written overlaps these, and the slices end with `work`.
    let read_bytes = reads.map(|window| unsafe { window.as_slice() });
    // SAFETY: each of these overlaps no other operand, and the slices end with `work`.
    let written_bytes = writes.map(|window| unsafe { window.as_slice_mut() });
    let result = work(read_bytes, written_bytes)?;
    writes.into_iter().for_each(Window::mark_written);
    Ok(result)
}

fn assert_apart(reads: &[Window<'_>], writes: &[Window<'_>]) {
    for (index, written) in writes.iter().enumerate() {
        let mut others = reads.iter().chain(&writes[..index]);
        assert!(
            !others.any(|other| other.overlaps(*written)),
            "a written operand overlaps another"
        );
    }
}

/// No bytes need no alignment.
pub(super) fn typed<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

pub(super) fn typed_mut<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}

pub(super) fn zeros<T: Zeroable>(len: usize) -> Done<Box<[T]>> {
    Ok(zeroed(len as u64)?)
}

/// An empty vector with room for `len` elements.
pub(super) fn reserved<T>(len: usize) -> Done<Vec<T>> {
    let mut vector = Vec::new();
    allocate::<T, _>(len as u64, |len| vector.try_reserve_exact(len).ok())?;
    Ok(vector)
}

/// Takes the first `len` elements off `rest`.
pub(super) fn take_front<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (front, back) = std::mem::take(rest).split_at_mut(len);
    *rest = back;
    front
}
