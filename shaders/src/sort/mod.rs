//! Sorting: a radix sort, a byte at each pass, from the least significant.
//!
//! A pass counts the digits of each tile, scans the counts, and scatters. The scatter first orders its
//! tile in workgroup memory, so that it writes each digit's keys as one run. That reads the keys
//! twice; reading them once would make a workgroup wait for another. Keys that fit in one tile go
//! through every pass in a single dispatch.
//!
//! Counts have two levels. A workgroup counts a block of tiles, and notes for each what came before it
//! in the block. Only the blocks' totals are scanned, so the scan is short whatever the length.
//!
//! To order a tile stably, each key needs the number of earlier keys with its digit. Teams of 16
//! threads find that with atomics: one word holds both a team's count of a digit and a mask of the
//! members that have it now, so nothing depends on the order in which atomics land. Subgroup ballots
//! were no faster on an NVIDIA H200, so every device runs the same kernels, and they need no feature.
//!
//! Keys move as they are, and each digit is derived from their bits when it is needed. No key could be
//! restored from a number that makes the zeros equal, and the NaNs.

mod element;

use gpureel_recording::{Checks, ErrorKind, Order, Reduction, Result, Scalar};

use crate::common::{THREADS, folded, kernel};
use crate::{Array, Bound, Builder, Place, scan};
use element::{flip, keys_wgsl, values_wgsl};

/// The values of a digit. Where a kernel works by digit, each thread takes one.
const RADIX: u64 = THREADS;
/// With a word for each digit, such a tile fills the workgroup memory that WebGPU promises.
const PER_THREAD: u64 = 15;
const TILE_LEN: u64 = THREADS * PER_THREAD;
/// A tile takes as long however few keys it holds, so a few get a shorter one.
const SHORT_PER_THREAD: u64 = 3;
/// Indices run on to the end of the last tile, and must not wrap.
const MAX_LEN: u64 = (1 << 32) / TILE_LEN * TILE_LEN;
/// Enough workgroups to fill a large GPU.
const MAX_BLOCKS: u64 = 1024;
/// An offset that any device can bind.
const ALIGNMENT_BYTES: u64 = 256;

/// Sorts `keys`, of which there is at least one, in place and stably, and moves `values` with them.
pub fn sort(
    builder: &mut dyn Builder,
    keys: Array,
    values: Option<Array>,
    order: Order,
) -> Result<()> {
    if keys.len() <= TILE_LEN {
        return sort_one_tile(builder, keys, values, order);
    }
    if keys.len() > MAX_LEN {
        let problem = format!("`keys` has {} elements, and the most is {MAX_LEN}", keys.len());
        return Err(ErrorKind::InvalidOperation { operation: "sort", problem }.into());
    }
    let arrays = [Some(keys), values].into_iter().flatten();
    let sides = arrays.map(|array| Sides::new(builder, array.place)).collect::<Result<Vec<_>>>()?;
    sort_tiles(builder, keys, values, order, &sides)?;
    sides.iter().try_for_each(|sides| sides.finish(builder))
}

fn tile_wgsl(per_thread: u64) -> String {
    format!("const PER_THREAD = {per_thread}u;\nconst TILE = THREADS * PER_THREAD;\n")
}

/// `rank.wgsl`, with its rounds written out. As a loop they cost an NVIDIA H200 15% more in all.
fn rank_wgsl(per_thread: u64) -> String {
    let round = |k| format!("slots[{k}] = rank_in_team(thread, digit_of(keys[{k}], place));\n");
    format!(
        "fn rank_in_teams(thread: u32, keys: ptr<function, Items>, place: u32, \
         slots: ptr<function, Slots>) {{\n{}}}\n{}",
        (0..per_thread).map(round).collect::<String>(),
        include_str!("rank.wgsl"),
    )
}

/// A `Pass`, given its members after `len`.
fn pass_uniform(keys: Array, order: Order, rest: [u64; 4]) -> [u32; 7] {
    let [high, low] = flip(keys.scalar, order);
    let [place, tiles, tiles_per_block, blocks] = rest.map(|number| number as u32);
    [high, low, keys.len() as u32, place, tiles, tiles_per_block, blocks]
}

fn sort_one_tile(
    builder: &mut dyn Builder,
    keys: Array,
    values: Option<Array>,
    order: Order,
) -> Result<()> {
    let per_thread =
        if keys.len() <= THREADS * SHORT_PER_THREAD { SHORT_PER_THREAD } else { PER_THREAD };
    let pieces = [
        &tile_wgsl(per_thread),
        &keys_wgsl(keys.scalar),
        &values_wgsl(values.map(|values| values.scalar), include_str!("values_in_place.wgsl")),
        &rank_wgsl(per_thread),
        include_str!("one_tile.wgsl"),
    ];
    let pass = pass_uniform(keys, order, [0; 4]);
    let mut bindings = vec![Bound::Uniform(bytemuck::bytes_of(&pass)), Bound::Buffer(keys.place)];
    bindings.extend(values.map(|values| Bound::Buffer(values.place)));
    builder.dispatch(&kernel("sort", Checks::None, &pieces)?, [1; 3], &bindings)
}

fn sort_tiles(
    builder: &mut dyn Builder,
    keys: Array,
    values: Option<Array>,
    order: Order,
    sides: &[Sides],
) -> Result<()> {
    let shared = tile_wgsl(PER_THREAD) + &keys_wgsl(keys.scalar);
    let count = kernel("sort's count", Checks::None, &[&shared, include_str!("count.wgsl")])?;
    let pieces = [
        &shared,
        &values_wgsl(values.map(|values| values.scalar), include_str!("moved_values.wgsl")),
        &rank_wgsl(PER_THREAD),
        include_str!("scatter.wgsl"),
    ];
    let scatter = kernel("sort's scatter", Checks::None, &pieces)?;

    let tiles = keys.len().div_ceil(TILE_LEN);
    let tiles_per_block = tiles.div_ceil(MAX_BLOCKS);
    let blocks = tiles.div_ceil(tiles_per_block);
    let by_block = Array { place: builder.scratch(blocks * RADIX * 4)?, scalar: Scalar::U32 };
    let by_tile = builder.scratch(tiles * RADIX * 4)?;
    let max_workgroups = builder.target().max_workgroups;

    for place in 0..keys.element_bytes() {
        let pass = pass_uniform(keys, order, [place, tiles, tiles_per_block, blocks]);
        // The keys, the counts, where the keys go, and then any values and where they go.
        let mut moves = sides.iter().flat_map(|sides| sides.of_pass(place)).map(Bound::Buffer);
        let mut bindings = vec![Bound::Uniform(bytemuck::bytes_of(&pass))];
        bindings.extend(moves.next());
        bindings.extend([by_block.place, by_tile].map(Bound::Buffer));
        bindings.extend(moves);
        builder.dispatch(&count, folded(blocks, max_workgroups), &bindings)?;
        scan(builder, Reduction::Sum, by_block, by_block, true)?;
        builder.dispatch(&scatter, folded(tiles, max_workgroups), &bindings)?;
    }
    Ok(())
}

/// The two places that an array moves between. The passes are even in number, so it ends in `home`.
struct Sides {
    given: Place,
    home: Place,
    away: Place,
}

impl Sides {
    /// An array that a device cannot bind is copied once here, or the builder would at each dispatch.
    fn new(builder: &mut dyn Builder, given: Place) -> Result<Self> {
        let padded_bytes = given.size_bytes.next_multiple_of(4);
        let mut sides = Self { given, home: given, away: builder.scratch(padded_bytes)? };
        if !given.offset_bytes.is_multiple_of(ALIGNMENT_BYTES) || padded_bytes != given.size_bytes {
            sides.home = builder.scratch(padded_bytes)?;
            builder.copy(given, sides.unpadded_home())?;
        }
        Ok(sides)
    }

    fn unpadded_home(&self) -> Place {
        Place { size_bytes: self.given.size_bytes, ..self.home }
    }

    /// Where a pass reads, and where it writes.
    fn of_pass(&self, pass: u64) -> [Place; 2] {
        if pass.is_multiple_of(2) { [self.home, self.away] } else { [self.away, self.home] }
    }

    fn finish(&self, builder: &mut dyn Builder) -> Result<()> {
        if self.home == self.given {
            Ok(())
        } else {
            builder.copy(self.unpadded_home(), self.given)
        }
    }
}
