//! Which kernel makes a product, and how it shares out the work.

use gpureel_recording::{Checks, Kernel, Result, Scalar};

use super::MatmulShape;
use super::tiling::Tiling;
use crate::Target;
use crate::common::{THREADS, kernel, max_elements};

/// Where even the smallest tile would multiply this many times what is needed, none is used.
const WASTE_LIMIT: u64 = 8;
/// The products that one thread of the direct kernel adds.
const DIRECT_PART_LEN: u64 = 64;
/// A shorter part would spend more on its partial results than it gains by running beside others.
const MIN_PART_LEN: u64 = 256;
const MAX_PART_LEN: u64 = 32 * RUN_LEN;
/// The float products that are added one after another.
const RUN_LEN: u64 = 512;
/// Workgroups that give every core of a large GPU one, and that give each enough to hide latency.
const SPREAD_GROUPS: u64 = 128;
const BUSY_GROUPS: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Direct,
    Tiled(Tiling),
}

/// How `k` is cut. No part is empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    pub(super) parts: u64,
    pub(super) part_len: u64,
}

/// The type in which products of `scalar` are made and added.
pub(super) fn sum_type(scalar: Scalar) -> Scalar {
    if scalar == Scalar::F16 { Scalar::F32 } else { scalar }
}

impl Method {
    pub(super) fn choose(target: &Target, scalar: Scalar, shape: MatmulShape) -> Self {
        let padded_len = |tiling: Tiling| tiling.tiles(shape) * tiling.rows * tiling.columns;
        if padded_len(Tiling::SMALL) >= WASTE_LIMIT * shape.output_len() {
            return Self::Direct;
        }
        let time = |&tiling: &Tiling| {
            let groups = tiling.tiles(shape) * (shape.k / MIN_PART_LEN).max(1);
            let products = padded_len(tiling) * shape.k.next_multiple_of(tiling.depth);
            products * SPREAD_GROUPS / groups.min(SPREAD_GROUPS) / tiling.speed
        };
        Tiling::available(target, scalar).min_by_key(time).map_or(Self::Direct, Self::Tiled)
    }

    pub(super) fn split(self, target: &Target, scalar: Scalar, shape: MatmulShape) -> Split {
        let k = shape.k;
        let (wanted, unit) = match self {
            Self::Direct => (k.div_ceil(DIRECT_PART_LEN), 1),
            Self::Tiled(tiling) => {
                let to_be_busy = (BUSY_GROUPS / tiling.tiles(shape)).min(k / MIN_PART_LEN);
                (k.div_ceil(MAX_PART_LEN).max(to_be_busy), tiling.depth)
            }
        };
        // Partial results take one binding. The operands do too, so this leaves no part longer than
        // three times the square root of the elements in a binding.
        let room = max_elements(target, sum_type(scalar).size_bytes().into()) / shape.output_len();
        let part_len = k.div_ceil(wanted.min(room).max(1)).next_multiple_of(unit);
        Split { parts: k.div_ceil(part_len), part_len }
    }

    pub(super) fn groups(self, shape: MatmulShape, parts: u64) -> u64 {
        match self {
            Self::Direct => (shape.output_len() * parts).div_ceil(THREADS),
            Self::Tiled(tiling) => tiling.tiles(shape) * parts,
        }
    }

    /// Operands are `aligned` if all their rows are whole quads.
    pub(super) fn kernel(self, input: Scalar, output: Scalar, aligned: bool) -> Result<Kernel> {
        let types = format!(
            "alias Input = {input};\nalias Sum = {};\nalias Output = {output};",
            sum_type(input)
        );
        // Integers lose nothing in a long run, and `f16` far less than in its final rounding.
        let has_runs = matches!(input, Scalar::F32 | Scalar::F64);
        let runs = format!("const HAS_RUNS = {has_runs};\nconst RUN_LEN = {RUN_LEN}u;");
        let body = match self {
            Self::Direct => include_str!("direct.wgsl"),
            Self::Tiled(tiling) => &tiling.wgsl(aligned),
        };
        kernel("matmul", Checks::None, &[&types, &runs, include_str!("shape.wgsl"), body])
    }
}
