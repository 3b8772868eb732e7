//! The triangles of a draw. Each covers the viewport, and takes its tag from its first vertex.
//!
//! Indices and indirect arguments are stored just before the draw, since random ones would make
//! triangles with edges.

use gpureel::{Binding, Draw, Grid};

use crate::case::Range;
use crate::facts::Facts;
use crate::generator::Generator;
use crate::kernels::STORE_COUNTS;
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    first_vertex: u32,
    instances: u32,
    vertices: Option<Range>,
    /// Three of two or four bytes, and the part of the first vertex that is left to the base vertex.
    indices: Option<(Range, u32)>,
    /// For one draw of all the instances, or for two draws of one.
    arguments: Option<(Range, u32)>,
    is_stored_by_shader: bool,
}

impl Geometry {
    /// `near` is a range that the draw writes.
    pub fn propose(generator: &mut Generator<'_>, has_vertices: bool, near: Option<Range>) -> Self {
        let (first_vertex, instances) = (generator.rng.u32(..4), generator.rng.u32(1..=2));
        let alignment = if generator.one_in(4) { 1 } else { 4 };
        let vertices =
            has_vertices.then(|| generator.room(4 * (first_vertex as usize + 3), alignment));
        let indices = generator.one_in(4).then(|| {
            let index_bytes = if generator.rng.bool() { 2 } else { 4 };
            (generator.room(3 * index_bytes, index_bytes), generator.rng.u32(..=first_vertex))
        });
        let arguments = generator.one_in(4).then(|| {
            let draws = generator.rng.u32(1..=instances);
            let range = generator.room(draws as usize * if indices.is_some() { 20 } else { 16 }, 4);
            let at = near.filter(|_| generator.rng.bool()).unwrap_or(range);
            (Range { offset_bytes: at.offset_bytes / 4 * 4, buffer: at.buffer, ..range }, draws)
        });
        let is_stored_by_shader = generator.rng.bool();
        Self { first_vertex, instances, vertices, indices, arguments, is_stored_by_shader }
    }

    pub fn describe(self, facts: &mut Facts<'_>, written: Option<Range>) {
        let indices = self.indices.map(|(range, _)| range);
        let arguments = self.arguments.map(|(range, _)| range);
        for range in self.vertices.into_iter().chain(indices) {
            facts.range(range);
            facts.require(!written.is_some_and(|written| written.overlaps(range)));
            facts.note(
                "geometry in a written buffer",
                written.is_some_and(|w| w.buffer == range.buffer),
            );
        }
        if let Some(range) = self.vertices {
            facts.note("vertices at an odd offset", range.offset_bytes % 4 != 0);
        }
        if let Some(range) = indices {
            facts.require(range.offset_bytes % (range.size_bytes / 3) == 0);
            facts.require(!arguments.is_some_and(|arguments| arguments.overlaps(range)));
            facts.note("indices at an offset", range.offset_bytes > 0);
            facts.note(if range.size_bytes == 6 { "short indices" } else { "long indices" }, true);
        }
        if let Some((range, draws)) = self.arguments {
            facts.range(range);
            facts.range(Range { size_bytes: 12, ..range });
            facts.require(range.offset_bytes % 4 == 0);
            facts.note(
                if indices.is_some() { "indexed indirect draw" } else { "indirect draw" },
                true,
            );
            facts.note("several indirect draws", draws > 1);
        }
    }

    /// The ranges that are stored first, with their bytes.
    fn stores(self) -> impl Iterator<Item = (Range, Vec<u8>)> {
        let indices = self.indices.map(|(range, base)| {
            let bytes = |turn: u32| (self.first_vertex - base + turn).to_le_bytes();
            (range, (0..3).flat_map(|turn| bytes(turn)[..range.size_bytes / 3].to_vec()).collect())
        });
        let arguments = self.arguments.map(|(range, draws)| {
            let words = match self.indices {
                Some((_, base)) => vec![3, self.instances / draws, 0, base, 0],
                None => vec![3, self.instances / draws, self.first_vertex, 0],
            };
            (range, bytemuck::cast_slice(&words).repeat(draws as usize))
        });
        indices.into_iter().chain(arguments)
    }

    pub fn record(self, recorder: &mut Recorder<'_>) -> Draw {
        for (range, mut bytes) in self.stores() {
            let to = recorder.proxy(range);
            let counts = (self.is_stored_by_shader && bytes.len() >= 12).then(|| {
                let taken: Vec<u8> = bytes.splice(..12, [0; 12]).collect();
                Binding::inline(bytemuck::pod_read_unaligned::<[u32; 3]>(&taken))
            });
            recorder.recording.write(to, bytes);
            if let Some(counts) = counts {
                let bindings = (to.slice(..12).cast::<u32>(), counts);
                recorder.recording.dispatch(&STORE_COUNTS, Grid::groups(1), bindings);
            }
        }
        let indices = self.indices.map(|(range, base)| (recorder.proxy(range), base as i32));
        let arguments = self.arguments.map(|(range, _)| recorder.proxy(range).cast());
        let mut draw = match (indices, arguments) {
            (None, None) => Draw::vertices(self.first_vertex..self.first_vertex + 3),
            (None, Some(arguments)) => Draw::indirect(arguments),
            (Some((at, base)), None) if at.len() == 6 => {
                Draw::indexed(at.cast::<u16>()).base_vertex(base)
            }
            (Some((at, base)), None) => Draw::indexed(at.cast::<u32>()).base_vertex(base),
            (Some((at, _)), Some(arguments)) if at.len() == 6 => {
                Draw::indexed_indirect(at.cast::<u16>(), arguments)
            }
            (Some((at, _)), Some(arguments)) => Draw::indexed_indirect(at.cast::<u32>(), arguments),
        };
        if arguments.is_none() {
            draw = draw.instances(0..self.instances);
        }
        match self.vertices {
            Some(range) => draw.vertex_buffer(recorder.proxy(range)),
            None => draw,
        }
    }

    /// The tag of the first vertex, and the instance index of each triangle.
    pub fn model(self, model: &mut Model<'_>) -> (Option<u32>, Vec<u32>) {
        self.stores().for_each(|(range, bytes)| model.write(range, &Memory::known(bytes)));
        let fetch = |range| model.read(range).word(self.first_vertex);
        let per_draw = self.instances / self.arguments.map_or(1, |(_, draws)| draws);
        let instances = (0..self.instances).map(|instance| instance % per_draw);
        (self.vertices.map_or(Some(self.first_vertex), fetch), instances.collect())
    }

    pub fn changed(self, change: &mut Change<'_>) -> Self {
        let mut moved =
            |range: Range| Range { size_bytes: range.size_bytes, ..change.range(range) };
        Self {
            vertices: self.vertices.map(&mut moved),
            indices: self.indices.map(|(range, base)| (moved(range), base)),
            arguments: self.arguments.map(|(range, draws)| (moved(range), draws)),
            ..self
        }
    }
}
