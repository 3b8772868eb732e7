//! Compaction: count what each tile keeps, scan the counts, and move each tile's elements.

use gpureel_recording::{Checks, Result};

use crate::common::{bits_type, folded, kernel};
use crate::reduce::Axis;
use crate::reduce::monoid::{Items, Monoid, Sink};
use crate::scan::{Scanner, tile_wgsl};
use crate::{Array, Bound, Builder, Source};

const PER_THREAD: u64 = 8;

/// Moves the elements of `input` whose `mask` is not zero to the start of `output`, and counts them.
pub fn compact(
    builder: &mut dyn Builder,
    input: Array,
    mask: Array,
    output: Array,
    count: Array,
) -> Result<()> {
    let len = input.len();
    if len == 0 {
        return builder.clear(count.place);
    }
    let monoid = Monoid::count();

    let mut scanner = Scanner::new(builder, &monoid, PER_THREAD);
    let [kept, kept_before] =
        scanner.totals_and_carries(Items::Elements(&Source::from(mask)), len)?;
    let tiles = Axis::flat(len.div_ceil(scanner.tile_len()));
    scanner.reducer.reduce(Items::Partials(kept), tiles, Sink::finals(count))?;

    let bits = format!("alias Bits = {};", bits_type(input.scalar));
    let kernel = kernel(
        "compact",
        Checks::None,
        &[&bits, &tile_wgsl(&monoid, PER_THREAD), include_str!("scatter.wgsl")],
    )?;
    let pieces = scanner.pieces(len, input.element_bytes().max(mask.element_bytes()));
    for (first, piece_len) in pieces.clone() {
        // Only the device knows where a piece's elements go: to any window up to the piece's own.
        for (window_start, window_size) in pieces.clone().take_while(|&(start, _)| start <= first) {
            let window = [piece_len, window_start, window_size].map(|number| number as u32);
            let bindings = [
                Bound::Uniform(bytemuck::bytes_of(&window)),
                Bound::Buffer(output.slice(window_start, window_size)),
                Bound::Buffer(scanner.tiles_of(kept_before, (first, piece_len))),
                Bound::Buffer(input.slice(first, piece_len)),
                Bound::Buffer(mask.slice(first, piece_len)),
            ];
            let grid = folded(
                piece_len.div_ceil(scanner.tile_len()),
                scanner.reducer.builder.target().max_workgroups,
            );
            scanner.reducer.builder.dispatch(&kernel, grid, &bindings)?;
        }
    }
    Ok(())
}
