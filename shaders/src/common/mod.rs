//! What the kernels of several operations share.

mod key;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use gpureel_recording::{Checks, Kernel, Result, Scalar};
use lru::LruCache;
use parking_lot::Mutex;

pub(crate) use key::{key_bytes, key_of_float, key_wgsl};

use crate::Target;

/// The threads in a workgroup of most kernels: the most that WebGPU promises.
pub(crate) const THREADS: u64 = 256;

const MAX_KERNELS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// The kernel made of these pieces of WGSL, after `grid.wgsl`. The same pieces are parsed only once.
pub(crate) fn kernel(name: &str, checks: Checks, pieces: &[&str]) -> Result<Kernel> {
    type Kernels = LruCache<(String, Checks), Kernel, RandomState>;
    static KERNELS: LazyLock<Mutex<Kernels>> =
        LazyLock::new(|| Mutex::new(LruCache::with_hasher(MAX_KERNELS, RandomState::default())));
    let key = ([&[include_str!("grid.wgsl")], pieces].concat().join("\n"), checks);
    if let Some(kernel) = KERNELS.lock().get(&key) {
        return Ok(kernel.clone());
    }
    let kernel = Kernel::builtin(name, &key.0, checks)?;
    KERNELS.lock().put(key, kernel.clone());
    Ok(kernel)
}

/// A grid of at least `groups` workgroups, in as few rows as the device's limit allows. A kernel
/// numbers them with `group_index`, and returns from those past the end.
pub(crate) fn folded(groups: u64, max_per_dimension: u32) -> [u32; 3] {
    let rows = groups.div_ceil(max_per_dimension.into()).max(1);
    [groups.div_ceil(rows) as u32, rows as u32, 1]
}

/// The most elements of this size that one dispatch takes. Sums of their indices fit in a `u32`.
pub(crate) fn max_elements(target: &Target, element_bytes: u64) -> u64 {
    (target.max_binding_bytes / element_bytes).clamp(1, 1 << 30)
}

/// Cuts `len` items into pieces of at most `max_len`, as (first, count). Where there is room, each
/// starts at a multiple of 256 `unit`s, so that binding it needs no copy.
pub(crate) fn pieces(
    len: u64,
    max_len: u64,
    unit: u64,
) -> impl Iterator<Item = (u64, u64)> + Clone {
    let aligned = [256 * unit, unit].map(|multiple| max_len - max_len % multiple);
    let step = if len <= max_len {
        max_len
    } else {
        aligned.into_iter().find(|&step| step > 0).unwrap_or(unit)
    };
    (0..len).step_by(step as usize).map(move |first| (first, step.min(len - first)))
}

/// A WGSL type that moves a `scalar` bit for bit.
pub(crate) fn bits_type(scalar: Scalar) -> &'static str {
    match scalar.size_bytes() {
        2 => "f16",
        4 => "u32",
        _ => "vec2u",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_grid_folds_into_rows() {
        assert_eq!(folded(1, 65_535), [1, 1, 1]);
        assert_eq!(folded(65_537, 65_535), [32_769, 2, 1]);
    }

    #[test]
    fn pieces_are_aligned_where_there_is_room() {
        let cut = |len, max_len, unit| pieces(len, max_len, unit).collect::<Vec<_>>();
        assert_eq!(cut(0, 300, 1), []);
        assert_eq!(cut(300, 300, 1), [(0, 300)]);
        assert_eq!(cut(600, 300, 1), [(0, 256), (256, 256), (512, 88)]);
        assert_eq!(cut(25, 17, 8), [(0, 16), (16, 9)]);
    }
}
