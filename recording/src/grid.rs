//! The size of a dispatch, and of a buffer.

use smallvec::{SmallVec, smallvec};

use crate::{BufProxy, BufRange};

/// A length or a shape: an integer, or an array or slice of integers.
///
/// A negative size is reported when the recording is planned.
pub trait Extent: sealed::Sizes {}

impl<E: sealed::Sizes> Extent for E {}

pub(crate) mod sealed {
    pub trait Sizes {
        /// `Err` holds a negative size.
        fn sizes(self) -> Result<smallvec::SmallVec<[u64; 4]>, i64>;
    }
}

macro_rules! extents {
    ($($int:ty),*) => {$(
        impl sealed::Sizes for $int {
            #[inline]
            fn sizes(self) -> Result<SmallVec<[u64; 4]>, i64> {
                Ok(smallvec![u64::try_from(self).map_err(|_| self as i64)?])
            }
        }

        impl sealed::Sizes for &[$int] {
            #[inline]
            fn sizes(self) -> Result<SmallVec<[u64; 4]>, i64> {
                self.iter().map(|&size| u64::try_from(size).map_err(|_| size as i64)).collect()
            }
        }

        impl<const N: usize> sealed::Sizes for [$int; N] {
            #[inline]
            fn sizes(self) -> Result<SmallVec<[u64; 4]>, i64> {
                self.as_slice().sizes()
            }
        }
    )*};
}

// `i32` is what a bare literal becomes.
extents!(usize, u32, u64, i32);

/// How many workgroups a dispatch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(pub(crate) Request);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Threads([u64; 3]),
    Groups([u64; 3]),
    Indirect(BufRange),
    Negative(i64),
    Dimensions(usize),
}

impl Grid {
    /// At least this many threads in each of one to three dimensions.
    ///
    /// The count rounds up to whole workgroups, so the shader guards its own tail.
    #[inline]
    pub fn threads(extent: impl Extent) -> Self {
        Self::direct(extent, Request::Threads)
    }

    /// This many workgroups in each of one to three dimensions, even past the device's limit.
    #[inline]
    pub fn groups(extent: impl Extent) -> Self {
        Self::direct(extent, Request::Groups)
    }

    /// As many workgroups as the first three elements of `counts` say when the dispatch runs.
    ///
    /// As in WebGPU, a count past the device's limit makes the dispatch do nothing.
    pub fn indirect(counts: BufProxy<u32>) -> Self {
        Self(Request::Indirect(counts.untyped()))
    }

    #[inline]
    fn direct(extent: impl Extent, request: fn([u64; 3]) -> Request) -> Self {
        Self(match extent.sizes().as_deref() {
            Ok(&[x]) => request([x, 1, 1]),
            Ok(&[x, y]) => request([x, y, 1]),
            Ok(&[x, y, z]) => request([x, y, z]),
            Ok(sizes) => Request::Dimensions(sizes.len()),
            Err(&negative) => Request::Negative(negative),
        })
    }
}
