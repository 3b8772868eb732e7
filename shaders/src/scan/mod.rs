//! Scans: reduce each tile, scan those totals, then scan each tile from its carry.
//!
//! That reads the input twice. A single pass would make one workgroup wait for another, and combine
//! in an order that changes from run to run.

use gpureel_recording::{Checks, Kernel, Reduction, Result};

use crate::common::{THREADS, folded, kernel, max_elements, pieces};
use crate::map::detach;
use crate::reduce::monoid::{Items, Monoid, Sink};
use crate::reduce::{Axis, Block, Reducer, Split};
use crate::{Array, Bound, Builder, Place, Source};

/// The items that a thread scans by itself, in `scan.wgsl`.
const RUN_LEN: u64 = 4;
const RUNS_PER_THREAD: u64 = 4;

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
    let source = Source::from(input);
    let pass = Pass {
        items: Items::Elements(&source),
        len: input.len(),
        sink: Sink::finals(output),
        exclusive,
        arrays: Some([input, output]),
    };
    pass.run(builder, &monoid)
}

/// One scan: of the user's elements, or of the totals of their tiles.
#[derive(Clone, Copy)]
struct Pass<'a> {
    items: Items<'a>,
    len: u64,
    sink: Sink,
    exclusive: bool,
    /// The input and the output, if they are the user's.
    arrays: Option<[Array; 2]>,
}

impl Pass<'_> {
    /// The scan's kernel has a tile of its own, whatever the tiles whose totals it scans.
    fn run(self, builder: &mut dyn Builder, monoid: &Monoid) -> Result<()> {
        Scanner::new(builder, monoid, RUNS_PER_THREAD * RUN_LEN).scan(self)
    }
}

pub(crate) struct Scanner<'a> {
    pub(crate) reducer: Reducer<'a>,
    /// The items of a tile that each thread takes.
    per_thread: u64,
}

/// Defines `TILE`, `tile` and `scan_tile`, for a tile of `per_thread` partial results for each thread.
pub(crate) fn tile_wgsl(monoid: &Monoid, per_thread: u64) -> String {
    format!("{}const PER_THREAD = {per_thread}u;\n{}", monoid.wgsl, include_str!("tile.wgsl"))
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(builder: &'a mut dyn Builder, monoid: &'a Monoid, per_thread: u64) -> Self {
        Self { reducer: Reducer { builder, monoid }, per_thread }
    }

    pub(crate) fn tile_len(&self) -> u64 {
        THREADS * self.per_thread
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
        let sink = Sink::partials(carries, monoid);
        let items = Items::Partials(totals);
        let pass = Pass { items, len: tiles, sink, exclusive: true, arrays: None };
        pass.run(self.reducer.builder, monoid)?;
        Ok([totals, carries])
    }

    fn scan(&mut self, pass: Pass<'_>) -> Result<()> {
        let Pass { items, len, sink, arrays, .. } = pass;
        let (monoid, tile_len) = (self.reducer.monoid, self.tile_len());
        let carries = (len > tile_len).then(|| self.totals_and_carries(items, len)).transpose()?;
        for (first, count) in self.pieces(len, items.widest_bytes(monoid)) {
            let carries = carries.map(|[_, carries]| self.tiles_of(carries, (first, count)));
            let vector_tiles = if arrays.is_some() { count / tile_len } else { 0 };
            for (is_vector, tiles) in
                [(true, 0..vector_tiles), (false, vector_tiles..count.div_ceil(tile_len))]
            {
                if tiles.is_empty() {
                    continue;
                }
                let kernel = self.kernel(pass, carries.is_some(), is_vector)?;
                let scan =
                    [count, tiles.start, tiles.end - tiles.start].map(|number| number as u32);
                let mut bindings = vec![
                    Bound::Uniform(bytemuck::bytes_of(&scan)),
                    Bound::Buffer(sink.slice(first, count).place),
                    carries.map_or(Bound::Uniform(&[]), Bound::Buffer),
                ];
                let first_item = first as u32;
                items.add_bindings(monoid, &first_item, count, &mut bindings);
                let builder = &mut *self.reducer.builder;
                builder.dispatch(
                    &kernel,
                    folded(tiles.end - tiles.start, builder.target().max_workgroups),
                    &bindings,
                )?;
            }
        }
        Ok(())
    }

    /// The items' bindings start at 3, so a plain input is at 4.
    fn kernel(&self, pass: Pass<'_>, has_carries: bool, is_vector: bool) -> Result<Kernel> {
        let monoid = self.reducer.monoid;
        let runs = match pass.arrays {
            Some([input, output]) if is_vector => format!(
                "alias Value = {};\n\
                 @group(0) @binding(4) var<storage, read> input: array<vec4<Value>>;\n\
                 fn input_run(index: u32) -> vec4<Value> {{ return {}[index]; }}\n{}",
                input.scalar,
                if input == output { "output" } else { "input" },
                include_str!("vector_runs.wgsl"),
            ),
            arrays => {
                let items = pass.items.wgsl(monoid, 3, arrays.map(|[_, output]| output));
                [&items, &pass.sink.wgsl(), include_str!("single_runs.wgsl")].join("\n")
            }
        };
        let carry =
            if has_carries { include_str!("carries.wgsl") } else { include_str!("no_carry.wgsl") };
        let exclusive = format!("const IS_EXCLUSIVE = {};", pass.exclusive);
        let tile = tile_wgsl(monoid, RUNS_PER_THREAD);
        kernel("scan", Checks::None, &[&exclusive, &tile, &runs, carry, include_str!("scan.wgsl")])
    }
}
