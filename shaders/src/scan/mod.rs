//! Scans: reduce each tile, scan those totals, then scan each tile from its carry.
//!
//! That reads the input twice. A single pass would make one workgroup wait for another, and combine
//! in an order that changes from run to run.

use gpureel_recording::{Reduction, Result};

use crate::common::{THREADS, folded, kernel, max_elements, pieces};
use crate::map::detach;
use crate::reduce::monoid::{Items, Monoid, Sink};
use crate::reduce::{Axis, Block, Reducer, Split};
use crate::{Array, Bound, Builder, Place, Source};

/// Scans `input`, which is not empty, into `output`, which may overlap it.
pub fn scan(
    builder: &mut dyn Builder,
    kind: Reduction,
    mut input: Array,
    output: Array,
    exclusive: bool,
) -> Result<()> {
    detach(builder, &mut input, output)?;
    let monoid = Monoid::new(kind, input.scalar);
    let (source, sink) = (Source::from(input), Sink::finals(output));
    Scanner::new(builder, &monoid).scan(
        Items::Elements(&source),
        input.len(),
        sink,
        exclusive,
        Some(output),
    )
}

pub(crate) struct Scanner<'a> {
    pub(crate) reducer: Reducer<'a>,
    per_thread: u64,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(builder: &'a mut dyn Builder, monoid: &'a Monoid) -> Self {
        let available_bytes = u64::from(builder.target().workgroup_memory_bytes).min(20 << 10);
        // The tile with its padding, and the totals beside it.
        let fits = |&per_thread: &u64| {
            THREADS * (per_thread + 2) * monoid.partial_bytes <= available_bytes
        };
        let per_thread = [16, 8].into_iter().find(fits).unwrap_or(4);
        Self { reducer: Reducer { builder, monoid }, per_thread }
    }

    pub(crate) fn tile_len(&self) -> u64 {
        THREADS * self.per_thread
    }

    /// Defines `TILE`, `tile` and `scan_tile`, after the monoid that they need.
    pub(crate) fn tile_wgsl(&self) -> String {
        format!(
            "{}const PER_THREAD = {}u;\n{}",
            self.reducer.monoid.wgsl,
            self.per_thread,
            include_str!("tile.wgsl")
        )
    }

    /// Runs of whole tiles that fit in a binding, as (first item, count).
    pub(crate) fn pieces(
        &self,
        len: u64,
        element_bytes: u64,
    ) -> impl Iterator<Item = (u64, u64)> + Clone + use<> {
        pieces(len, max_elements(self.reducer.builder.target(), element_bytes), self.tile_len())
    }

    /// The part of `per_tile` that belongs to a piece.
    pub(crate) fn tiles_of(&self, per_tile: Place, (first, count): (u64, u64)) -> Place {
        per_tile.elements(
            self.reducer.monoid.partial_bytes,
            first / self.tile_len(),
            count.div_ceil(self.tile_len()),
        )
    }

    /// The total of each tile, and the combination of all tiles before each.
    pub(crate) fn totals_and_carries(&mut self, items: Items<'_>, len: u64) -> Result<[Place; 2]> {
        let monoid = self.reducer.monoid;
        let tiles = len.div_ceil(self.tile_len());
        let (totals, carries) = (self.reducer.partials(tiles)?, self.reducer.partials(tiles)?);
        let split = Split { team_size: THREADS, per_thread: self.per_thread };
        for (first, count) in self.pieces(len, items.widest_bytes(monoid)) {
            let block =
                Block { items, first_item: first, axis: Axis::flat(count), first_position: first };
            let sink = Sink::partials(self.tiles_of(totals, (first, count)), monoid);
            self.reducer.level(block, split, sink)?;
        }
        self.scan(Items::Partials(totals), tiles, Sink::partials(carries, monoid), true, None)?;
        Ok([totals, carries])
    }

    fn scan(
        &mut self,
        items: Items<'_>,
        len: u64,
        sink: Sink,
        exclusive: bool,
        in_place: Option<Array>,
    ) -> Result<()> {
        let monoid = self.reducer.monoid;
        let carries =
            (len > self.tile_len()).then(|| self.totals_and_carries(items, len)).transpose()?;
        let carry = if carries.is_some() {
            include_str!("carries.wgsl")
        } else {
            include_str!("no_carry.wgsl")
        };
        let pieces = [
            &format!("const IS_EXCLUSIVE = {exclusive};"),
            &self.tile_wgsl(),
            &items.wgsl(monoid, 3, in_place),
            &sink.wgsl(),
            carry,
            include_str!("scan.wgsl"),
        ];
        let kernel = kernel("scan", items.checks(), &pieces)?;
        for (first, count) in self.pieces(len, items.widest_bytes(monoid)) {
            let (first_item, len) = (first as u32, count as u32);
            let carries = carries.map_or(Bound::Uniform(&[]), |[_, carries]| {
                Bound::Buffer(self.tiles_of(carries, (first, count)))
            });
            let mut bindings = vec![
                Bound::Uniform(bytemuck::bytes_of(&len)),
                Bound::Buffer(sink.slice(first, count).place),
                carries,
            ];
            items.add_bindings(monoid, &first_item, count, &mut bindings);
            let grid = folded(
                count.div_ceil(self.tile_len()),
                self.reducer.builder.target().max_workgroups,
            );
            self.reducer.builder.dispatch(&kernel, grid, &bindings)?;
        }
        Ok(())
    }
}
