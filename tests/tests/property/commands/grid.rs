//! The grid of a dispatch.

use gpureel::Binding;

use crate::case::Range;
use crate::facts::Facts;
use crate::generator::Generator;
use crate::kernels::{GROUP_SIZE, STORE_COUNTS};
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

const COUNTS_BYTES: usize = 12;
/// More would only be slow.
const MAX_GROUPS: u64 = 600;

#[derive(Clone, Copy, Debug)]
pub enum Grid {
    Groups([u32; 3]),
    Threads([u32; 3]),
    /// The counts are stored just before the dispatch, since random ones could run for ever.
    Indirect {
        counts: [u32; 3],
        at: Range,
        is_stored_by_shader: bool,
    },
}

impl Grid {
    /// Usually one with a thread for each of so many words.
    pub fn propose_direct(generator: &mut Generator<'_>, words: usize) -> Self {
        let rng = &mut generator.rng;
        let needed = (words.clamp(1, 320) as u32).div_ceil(GROUP_SIZE.iter().product());
        let (y, z) = (rng.u32(1..=3), rng.u32(1..=2));
        let mut groups = [needed.div_ceil(y * z), y, z];
        match rng.u32(..20) {
            0 => groups[rng.usize(..3)] = 0,
            1..=2 => groups = [(); 3].map(|()| rng.u32(5..=6)),
            3..=5 => groups = [(); 3].map(|()| rng.u32(1..=2)),
            _ => {}
        }
        if rng.bool() {
            return Self::Groups(groups);
        }
        let threads = |axis: usize| {
            (groups[axis] * GROUP_SIZE[axis]).saturating_sub(rng.u32(..GROUP_SIZE[axis]))
        };
        Self::Threads([0, 1, 2].map(threads))
    }

    /// With its counts at about the start of `near`.
    pub fn propose_indirect(generator: &mut Generator<'_>, near: Range) -> Self {
        let rng = &mut generator.rng;
        let mut counts = [rng.u32(1..=4), rng.u32(1..=3), rng.u32(1..=2)];
        match rng.u32(..8) {
            0 => counts[rng.usize(..3)] = 0,
            1 => counts[rng.usize(..3)] = generator.limits.max_compute_workgroups_per_dimension + 1,
            _ => {}
        }
        let (offset_bytes, size_bytes) = (near.offset_bytes / 4 * 4, 4 * rng.usize(3..=4));
        let at = Range { offset_bytes, size_bytes, ..near };
        Self::Indirect { counts, at, is_stored_by_shader: rng.bool() }
    }

    fn groups(self) -> [u32; 3] {
        match self {
            Self::Groups(groups) | Self::Indirect { counts: groups, .. } => groups,
            Self::Threads(threads) => {
                [0, 1, 2].map(|axis| threads[axis].div_ceil(GROUP_SIZE[axis]))
            }
        }
    }

    pub fn is_known_empty(self) -> bool {
        self.counts_range().is_none() && self.groups().contains(&0)
    }

    pub fn counts_range(self) -> Option<Range> {
        match self {
            Self::Indirect { at, .. } => Some(Range { size_bytes: COUNTS_BYTES, ..at }),
            _ => None,
        }
    }

    pub fn describe(self, facts: &mut Facts<'_>) {
        let (groups, limit) = (self.groups(), facts.limits.max_compute_workgroups_per_dimension);
        let tiles = groups.map(|count| count.div_ceil(limit) as usize);
        let is_past_limit = tiles.iter().any(|&count| count > 1);
        let is_quick = groups.map(u64::from).iter().product::<u64>() <= MAX_GROUPS;
        facts.grids.push(groups);
        if let Self::Indirect { at, .. } = self {
            facts.require(at.offset_bytes % 4 == 0 && at.size_bytes % 4 == 0);
            facts.require(at.size_bytes >= COUNTS_BYTES && (is_quick || is_past_limit));
            facts.range(at);
            facts.range(Range { size_bytes: COUNTS_BYTES, ..at });
            facts.note("indirect grid", true);
            facts.note("indirect grid past the limit", is_past_limit);
        } else {
            facts.require(is_quick);
            facts.note("empty grid", groups.contains(&0));
            facts.note("tiles", tiles.iter().product::<usize>());
            facts.note("grid tiled in three dimensions", tiles.iter().all(|&count| count > 1));
        }
    }

    pub fn record(self, recorder: &mut Recorder<'_>) -> gpureel::Grid {
        match self {
            Self::Groups(groups) => gpureel::Grid::groups(groups),
            Self::Threads(threads) => gpureel::Grid::threads(threads),
            Self::Indirect { counts, at, is_stored_by_shader } => {
                let at = recorder.proxy(at).cast::<u32>();
                if is_stored_by_shader {
                    let bindings = (at.slice(..3), Binding::inline(counts));
                    recorder.recording.dispatch(&STORE_COUNTS, gpureel::Grid::groups(1), bindings);
                } else {
                    recorder.recording.write(at.slice(..3), &counts);
                }
                gpureel::Grid::indirect(at)
            }
        }
    }

    /// The workgroups that run.
    pub fn model(self, model: &mut Model<'_>) -> [u32; 3] {
        let groups = self.groups();
        let Some(range) = self.counts_range() else { return groups };
        model.write(range, &Memory::known(groups.map(u32::to_le_bytes).concat()));
        if groups.iter().all(|&count| count <= model.max_groups) { groups } else { [0; 3] }
    }

    pub fn changed(self, change: &mut Change<'_>) -> Self {
        match self {
            Self::Groups(groups) => Self::Groups(change.numbers(groups)),
            Self::Threads(threads) => Self::Threads(change.numbers(threads)),
            Self::Indirect { counts, at, is_stored_by_shader } => {
                let (counts, at) = (change.numbers(counts), change.range(at));
                Self::Indirect { counts, at, is_stored_by_shader }
            }
        }
    }
}
