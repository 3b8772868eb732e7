//! Host memory that stands for a buffer or an image.

#![allow(unsafe_code, reason = "the bindings of one dispatch may be windows on the same memory")]

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::Pod;
use gpureel_recording::{Error, ErrorKind, Result};

/// The bytes of a buffer or an image, aligned for any scalar.
///
/// Like a `Cell`, it changes through shared references and so belongs to one thread at a time. A call
/// that spreads its work over other threads has ended all of it when it returns.
pub struct Memory {
    words: Box<[Cell<u64>]>,
    size_bytes: usize,
    /// While it is checked: for each byte, 1 if nothing has written it.
    unwritten: Option<Box<[Cell<u8>]>>,
}

/// A range of a [`Memory`].
#[derive(Clone, Copy)]
pub struct Window<'a> {
    bytes: &'a [Cell<u8>],
    unwritten: Option<&'a [Cell<u8>]>,
}

/// Whether the host's memory and swap come to this much. Linux can be set to grant any allocation, and
/// then kills the process that uses it.
fn could_hold(size_bytes: u64) -> bool {
    static TOTAL_BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let facts = std::fs::read_to_string("/proc/meminfo").ok()?;
        let kibibytes = |name| {
            let line = facts.lines().find_map(|line| line.strip_prefix(name))?;
            line.trim_end_matches("kB").trim().parse::<u64>().ok()
        };
        Some((kibibytes("MemTotal:")? + kibibytes("SwapTotal:").unwrap_or(0)) << 10)
    });
    size_bytes < 1 << 30 || TOTAL_BYTES.is_none_or(|total| size_bytes <= total)
}

thread_local!(static VETO: OnceCell<Box<dyn Fn() -> bool>> = const { OnceCell::new() });

/// From now on, this thread is refused memory whenever `veto` says so. It is for tests.
pub fn veto_allocations(veto: impl Fn() -> bool + 'static) {
    VETO.with(|cell| _ = cell.set(Box::new(veto)));
}

/// The error for an allocation that the host refused.
#[cold]
pub fn no_room(size_bytes: u64) -> Error {
    ErrorKind::OutOfMemory { message: format!("the host has no room for {size_bytes} bytes") }
        .into()
}

/// What `attempt` makes of `len` elements. Every allocation that grows with the data comes here.
pub(crate) fn allocate<T, A>(len: u64, attempt: impl FnOnce(usize) -> Option<A>) -> Result<A> {
    let size_bytes = len.saturating_mul(size_of::<T>() as u64);
    let is_vetoed = VETO.with(|veto| veto.get().is_some_and(|veto| veto()));
    let len = usize::try_from(len).ok().filter(|_| !is_vetoed && could_hold(size_bytes));
    len.and_then(attempt).ok_or_else(|| no_room(size_bytes))
}

pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: u64) -> Result<Box<[T]>> {
    allocate::<T, _>(len, |len| bytemuck::try_zeroed_slice_box(len).ok())
}

impl Memory {
    /// So many zeros.
    pub fn zeroed(size_bytes: u64) -> Result<Self> {
        let words = zeroed(size_bytes.div_ceil(8))?;
        Ok(Self { words, size_bytes: size_bytes as usize, unwritten: None })
    }

    /// Its size.
    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// All of it.
    pub fn window(&self) -> Window<'_> {
        // SAFETY: `words` has at least so many bytes, and cells may be seen as smaller cells.
        let bytes =
            unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.size_bytes) };
        Window { bytes, unwritten: self.unwritten.as_deref() }
    }

    /// Its bytes, as memory that any thread may read.
    pub fn into_words(self) -> Box<[u64]> {
        // SAFETY: `Cell<u64>` has the layout of `u64`.
        unsafe { Box::from_raw(Box::into_raw(self.words) as *mut [u64]) }
    }

    /// Swaps its bytes for `words`, if they are as many and it is not tracked. Tells whether it did.
    pub fn trade(&mut self, words: &mut Box<[u64]>) -> bool {
        let can_trade = words.len() == self.words.len() && self.unwritten.is_none();
        if can_trade {
            // SAFETY: `Cell<u64>` has the layout of `u64`.
            let cells = unsafe { Box::from_raw(Box::into_raw(std::mem::take(words)) as *mut _) };
            *words = std::mem::replace(self, Self { words: cells, unwritten: None, ..*self })
                .into_words();
        }
        can_trade
    }

    /// Starts to remember which bytes have been written. So far all have, or none.
    pub fn track(&mut self, is_written: bool) -> Result<()> {
        let unwritten = zeroed::<Cell<u8>>(self.size_bytes as u64)?;
        if !is_written {
            fill(&unwritten, 1);
        }
        self.unwritten = Some(unwritten);
        Ok(())
    }

    /// Undoes [`track`](Self::track).
    pub fn stop_tracking(&mut self) {
        self.unwritten = None;
    }
}

fn address(cells: &[Cell<u8>]) -> *mut u8 {
    cells.as_ptr().cast::<u8>().cast_mut()
}

fn fill(cells: &[Cell<u8>], value: u8) {
    // SAFETY: cells may be written through a shared reference.
    unsafe { address(cells).write_bytes(value, cells.len()) }
}

fn copy(from: &[Cell<u8>], to: &[Cell<u8>]) {
    assert_eq!(from.len(), to.len());
    // SAFETY: as in `fill`, and the lengths are equal.
    unsafe { address(to).copy_from(address(from), to.len()) }
}

impl<'a> Window<'a> {
    /// Its size.
    pub fn size_bytes(self) -> usize {
        self.bytes.len()
    }

    /// A part of it.
    pub fn slice(self, offset_bytes: usize, size_bytes: usize) -> Self {
        let part = |cells: &'a [Cell<u8>]| &cells[offset_bytes..][..size_bytes];
        Self { bytes: part(self.bytes), unwritten: self.unwritten.map(part) }
    }

    /// Whether the two share a byte.
    pub fn overlaps(self, other: Self) -> bool {
        let (a, b) = (self.bytes.as_ptr_range(), other.bytes.as_ptr_range());
        a.start.max(b.start) < a.end.min(b.end)
    }

    /// Fills it with zeros.
    pub fn clear(self) {
        fill(self.bytes, 0);
        self.mark_written();
    }

    /// Takes the bytes of a window of the same size, which may overlap it.
    pub fn copy_from(self, from: Self) {
        copy(from.bytes, self.bytes);
        match (from.unwritten, self.unwritten) {
            (Some(from), Some(to)) => copy(from, to),
            _ => self.mark_written(),
        }
    }

    /// Takes `bytes`, which are as many as it has.
    pub fn write(self, bytes: &[u8]) {
        // SAFETY: the slice lives only for this copy, and `bytes` cannot be cells.
        unsafe { self.as_slice_mut() }.copy_from_slice(bytes);
        self.mark_written();
    }

    /// Fills `bytes`, which are as many as it has.
    pub fn read(self, bytes: &mut [u8]) {
        // SAFETY: as in `write`.
        bytes.copy_from_slice(unsafe { self.as_slice() });
    }

    /// Notes that all of it has been written, if its memory is [tracked](Memory::track).
    pub fn mark_written(self) {
        self.unwritten.inspect(|unwritten| fill(unwritten, 0));
    }

    /// The first run of bytes that nothing has written, if its memory is [tracked](Memory::track).
    pub fn first_unwritten(self) -> Option<Range<usize>> {
        let flags = self.unwritten?;
        let has_any = |block: &[Cell<u8>]| block.iter().fold(0, |any, flag| any | flag.get()) != 0;
        let near = flags.chunks(256).position(has_any)? * 256;
        let start = near + flags[near..].iter().position(|flag| flag.get() != 0)?;
        Some(start..start + flags[start..].iter().take_while(|flag| flag.get() != 0).count())
    }

    /// If it is tracked, a 1 for each byte that nothing has written.
    pub(crate) fn unwritten_flags(self) -> Option<&'a [Cell<u8>]> {
        self.unwritten
    }

    /// Where it starts. Writing through this is allowed.
    pub(crate) fn as_ptr(self) -> *mut u8 {
        address(self.bytes)
    }

    /// It must be aligned for `T`, and hold whole ones.
    ///
    /// # Safety
    ///
    /// Nothing may write these bytes while the slice lives.
    pub(crate) unsafe fn as_slice<T: Pod>(self) -> &'a [T] {
        // SAFETY: the caller keeps writers away.
        bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(self.as_ptr(), self.bytes.len()) })
    }

    /// It must be aligned for `T`, and hold whole ones. This does not mark it as written.
    ///
    /// # Safety
    ///
    /// Nothing else may read or write these bytes while the slice lives.
    pub(crate) unsafe fn as_slice_mut<T: Pod>(self) -> &'a mut [T] {
        // SAFETY: the caller keeps all others away, and cells may be written.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.bytes.len()) };
        bytemuck::cast_slice_mut(bytes)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("size_bytes", &self.size_bytes).finish_non_exhaustive()
    }
}
