//! Reductions, whole or along an axis.
//!
//! One kernel shortens the axis by a fixed factor, and runs until one result is left. The order of
//! combining depends on the shape alone, so a float sum repeats bit for bit; and it is a tree with
//! short runs at the leaves, so it is as accurate as pairwise summation.

pub(crate) mod monoid;

use gpureel_recording::{Reduction, Result};

use crate::common::{THREADS, folded, kernel, max_elements, pieces};
use crate::{Array, Bound, Builder, Place, Source};
use monoid::{Items, Monoid, Sink};

/// A shape seen from one of its axes.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The product of the sizes before it.
    pub outer: u64,
    /// Its size.
    pub len: u64,
    /// The product of the sizes after it.
    pub inner: u64,
}

impl Axis {
    /// The only axis of `len` items.
    pub fn flat(len: u64) -> Self {
        Self { outer: 1, len, inner: 1 }
    }

    fn items(self) -> u64 {
        self.outer * self.len * self.inner
    }
}

/// Reduces `source` along `axis` into `output`, which has at least one element.
pub fn reduce(
    builder: &mut dyn Builder,
    kind: Reduction,
    source: &Source<'_>,
    axis: Axis,
    output: Array,
) -> Result<()> {
    let monoid = Monoid::new(kind, source.scalar());
    Reducer { builder, monoid: &monoid }.reduce(Items::Elements(source), axis, Sink::finals(output))
}

/// Consecutive items, seen as a shape.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub(crate) items: Items<'a>,
    pub(crate) first_item: u64,
    pub(crate) axis: Axis,
    /// Where the block starts along the axis of the whole input.
    pub(crate) first_position: u64,
}

/// How the threads of one level share the axis.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub(crate) team_size: u64,
    pub(crate) per_thread: u64,
}

impl Split {
    fn of(axis: Axis) -> Self {
        // A small input needs many threads to fill a device; a large one, few partial results.
        let per_thread = if axis.items() >> 23 == 0 { 16 } else { 128 };
        // Neighbouring threads read neighbouring items: along the axis if it is the last, else across it.
        let team_size = match axis.inner {
            1 => {
                axis.len.div_ceil(per_thread).max(axis.len.min(8)).next_power_of_two().min(THREADS)
            }
            _ => 1,
        };
        Self { team_size, per_thread }
    }

    fn parts(self, axis: Axis) -> u64 {
        axis.len.div_ceil(self.team_size * self.per_thread).max(1)
    }
}

pub(crate) struct Reducer<'a> {
    pub(crate) builder: &'a mut dyn Builder,
    pub(crate) monoid: &'a Monoid,
}

impl Reducer<'_> {
    pub(crate) fn reduce(&mut self, items: Items<'_>, axis: Axis, sink: Sink) -> Result<()> {
        if axis.len > 0 {
            return self.any_size(Block { items, first_item: 0, axis, first_position: 0 }, sink);
        }
        // Every result is the identity. No item is read, but one must be bound.
        let items = Items::Partials(self.partials(1)?);
        let axis = Axis { outer: axis.outer * axis.inner, len: 0, inner: 1 };
        self.any_size(Block { items, first_item: 0, axis, first_position: 0 }, sink)
    }

    pub(crate) fn partials(&mut self, count: u64) -> Result<Place> {
        self.builder.scratch(count * self.monoid.partial_bytes)
    }

    /// Cuts a block that is too large for a binding: between slabs, else along the axis, else across it.
    fn any_size(&mut self, block: Block<'_>, sink: Sink) -> Result<()> {
        let Axis { outer, len, inner } = block.axis;
        let max_items = max_elements(self.builder.target(), block.items.widest_bytes(self.monoid));
        let slab = len.max(1) * inner;
        if outer * slab <= max_items {
            return self.within_binding(block, sink);
        }
        if outer > 1 {
            return pieces(outer, (max_items / slab).max(1), 1).try_for_each(|(first, outer)| {
                let first_item = block.first_item + first * len * inner;
                self.any_size(
                    Block { first_item, axis: Axis { outer, len, inner }, ..block },
                    sink.slice(first * inner, outer * inner),
                )
            });
        }
        // With rows this short, a piece holds enough of them to leave far fewer partial results.
        let max_width = (max_items / 32).max(1);
        let rows_per_piece = if inner <= max_width { max_items / inner } else { 1 };
        for (column, width) in pieces(inner, max_width, 1) {
            let row_pieces = pieces(len, rows_per_piece, 1);
            let parts = row_pieces.clone().count() as u64;
            let partials = self.partials(parts * width)?;
            for (part, (row, len)) in (0..).zip(row_pieces) {
                let piece = Block {
                    items: block.items,
                    first_item: block.first_item + row * inner + column,
                    axis: Axis { outer: 1, len, inner: width },
                    first_position: block.first_position + row,
                };
                self.within_binding(
                    piece,
                    Sink::partials(partials, self.monoid).slice(part * width, width),
                )?;
            }
            self.reduce(
                Items::Partials(partials),
                Axis { outer: 1, len: parts, inner: width },
                sink.slice(column, width),
            )?;
        }
        Ok(())
    }

    fn within_binding(&mut self, block: Block<'_>, sink: Sink) -> Result<()> {
        let split = Split::of(block.axis);
        let next = Axis { len: split.parts(block.axis), ..block.axis };
        if next.len == 1 {
            return self.level(block, split, sink);
        }
        let partials = self.partials(next.items())?;
        self.level(block, split, Sink::partials(partials, self.monoid))?;
        self.reduce(Items::Partials(partials), next, sink)
    }

    /// Along a last axis, each part is `team_size * per_thread` consecutive items.
    pub(crate) fn level(&mut self, block: Block<'_>, split: Split, sink: Sink) -> Result<()> {
        let Block { items, axis, .. } = block;
        let pieces = [
            &self.monoid.wgsl,
            &items.wgsl(self.monoid, 2, None),
            &sink.wgsl(),
            include_str!("level.wgsl"),
        ];
        let kernel = kernel("reduce", items.checks(), &pieces)?;

        let Split { team_size, per_thread } = split;
        let parts = split.parts(axis);
        let results = axis.outer * parts * axis.inner;
        // Parts of short rows interleave, so that neighbouring threads still read neighbouring items.
        let interleaves = (2..THREADS).contains(&axis.inner);
        let (part_stride, item_stride) =
            if interleaves { (1, parts) } else { (team_size * per_thread, team_size) };
        let team_shift = team_size.ilog2().into();
        let level = [
            axis.len,
            axis.inner,
            parts,
            results,
            team_shift,
            per_thread,
            part_stride,
            item_stride,
            block.first_position,
        ];
        let (level, first_item) = (level.map(|number| number as u32), block.first_item as u32);
        let mut bindings =
            vec![Bound::Uniform(bytemuck::bytes_of(&level)), Bound::Buffer(sink.place)];
        items.add_bindings(self.monoid, &first_item, axis.items().max(1), &mut bindings);
        let grid =
            folded(results.div_ceil(THREADS / team_size), self.builder.target().max_workgroups);
        self.builder.dispatch(&kernel, grid, &bindings)
    }
}
