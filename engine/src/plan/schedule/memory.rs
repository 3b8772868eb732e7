//! Gives each transient resource a slot: one device buffer or image, shared by lifetimes that do not meet.
//!
//! Slots are whole buffers because wgpu tracks whole buffers: an arena could not hold a dispatch's
//! input and its output. The largest buffers are placed first, and smaller ones fill the gaps in
//! time that those leave. An image shares only with images of the same description.
//!
//! Reuse is free for a lone dispatch, which has a barrier before it anyway. In a wide wave it costs a
//! barrier for each dispatch, and for a zeroed resource a clear in mid-pass. A small resource is not worth
//! either, so its life is then counted from the start of its segment, which the allowance pays for.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::waves::Timeline;
use crate::plan::SMALL_BYTES;
use crate::plan::graph::{Graph, Resource, Usages};

const NO_SLOT: u32 = u32::MAX;
const NEVER: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Slots {
    /// For each resource; out of range for an external one, or one that no node uses.
    pub(crate) of_resource: Vec<u32>,
    /// For each slot.
    pub(crate) needs: Vec<SlotNeeds>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SlotNeeds {
    /// `None` for a buffer.
    pub(crate) image_class: Option<u32>,
    pub(crate) usages: Usages,
}

impl Slots {
    fn new(graph: &Graph, of_resource: Vec<u32>, count: u32) -> Self {
        let mut needs = vec![SlotNeeds::default(); count as usize];
        for access in &graph.accesses {
            if let Some(slot) = needs.get_mut(of_resource[access.resource as usize] as usize) {
                slot.usages.insert(access.usage);
            }
        }
        for (resource, &slot) in graph.resources.iter().zip(&of_resource) {
            if let Some(slot) = needs.get_mut(slot as usize) {
                slot.image_class = resource.image_class();
            }
        }
        Self { of_resource, needs }
    }

    /// The size of each slot, for resources of these sizes.
    pub(crate) fn sizes(&self, resource_sizes: &[u64]) -> Vec<u64> {
        let mut sizes = vec![0; self.needs.len()];
        for (&slot, &size) in self.of_resource.iter().zip(resource_sizes) {
            if let Some(slot_size) = sizes.get_mut(slot as usize) {
                *slot_size = size.max(*slot_size);
            }
        }
        sizes
    }
}

pub(super) struct Assignment {
    pub(super) slots: Slots,
    /// The wave before which each zeroed resource is zeroed, and that resource, in order of time.
    pub(super) zeroings: Vec<(u32, u32)>,
}

pub(super) fn unshared(graph: &Graph) -> Assignment {
    let mut count = 0;
    let mut next_slot = |resource: &Resource| {
        count += u32::from(resource.is_transient());
        if resource.is_transient() { count - 1 } else { NO_SLOT }
    };
    let of_resource = graph.resources.iter().map(&mut next_slot).collect();
    let zeroed = (0..)
        .zip(&graph.resources)
        .filter(|(_, resource)| matches!(resource, Resource::Zeroed { .. }));
    Assignment {
        slots: Slots::new(graph, of_resource, count),
        zeroings: zeroed.map(|(resource, _)| (0, resource)).collect(),
    }
}

/// The waves from `start` up to `end`, in which a resource is alive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Life {
    image_class: Option<u32>,
    size_rank: Reverse<u32>,
    start: u32,
    end: u32,
    resource: u32,
}

/// The waves from `start` up to `end`, in which a slot is free. Gaps order by their end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    end: u32,
    slot: u32,
    start: u32,
}

pub(super) fn assign(graph: &Graph, sizes: &[u64], timeline: &Timeline) -> Assignment {
    let mut lives = lives(graph, sizes, timeline);
    lives.sort();
    let mut packer = Packer {
        of_resource: vec![NO_SLOT; sizes.len()],
        gaps: Vec::new(),
        first_uses: Vec::new(),
    };
    for alike in lives.chunk_by(|a, b| a.image_class == b.image_class) {
        packer.gaps.clear();
        alike.chunk_by(|a, b| a.size_rank == b.size_rank).for_each(|similar| packer.place(similar));
    }

    let is_zeroed =
        |life: &&Life| matches!(graph.resources[life.resource as usize], Resource::Zeroed { .. });
    let zeroing = |life: &Life| {
        let is_first_in_slot =
            packer.first_uses[packer.of_resource[life.resource as usize] as usize] == life.start;
        (if is_first_in_slot { 0 } else { life.start }, life.resource)
    };
    let mut zeroings: Vec<(u32, u32)> = lives.iter().filter(is_zeroed).map(zeroing).collect();
    zeroings.sort();
    Assignment {
        slots: Slots::new(graph, packer.of_resource, packer.first_uses.len() as u32),
        zeroings,
    }
}

fn lives(graph: &Graph, sizes: &[u64], timeline: &Timeline) -> Vec<Life> {
    let mut lives: Vec<Life> = Vec::with_capacity(sizes.len());
    let mut life_indices = vec![u32::MAX; sizes.len()];
    for (time, wave) in (0..).zip(&timeline.waves) {
        let nodes = timeline.nodes_of(wave);
        let is_wide = wave.is_dispatches && nodes.len() > 1;
        for access in nodes.iter().flat_map(|&node| graph.accesses_of(node)) {
            let resource = access.resource as usize;
            if let Some(life) = lives.get_mut(life_indices[resource] as usize) {
                life.end = time + 1;
            } else if graph.resources[resource].is_transient() {
                let reuse_costs =
                    is_wide || matches!(graph.resources[resource], Resource::Zeroed { .. });
                let start = if reuse_costs && sizes[resource] <= SMALL_BYTES {
                    wave.segment_start
                } else {
                    time
                };
                life_indices[resource] = lives.len() as u32;
                lives.push(Life {
                    image_class: graph.resources[resource].image_class(),
                    size_rank: Reverse(size_rank(sizes[resource])),
                    start,
                    end: time + 1,
                    resource: access.resource,
                });
            }
        }
    }
    lives
}

/// Sizes of one rank are placed in one sweep. Ranks are an eighth of a doubling apart, or for small
/// resources a whole one, so there are few sweeps however many sizes there are.
fn size_rank(size_bytes: u64) -> u32 {
    let doublings = size_bytes.max(1).ilog2();
    let eighths =
        if size_bytes > SMALL_BYTES { (size_bytes >> (doublings - 3)) as u32 % 8 } else { 0 };
    doublings * 8 + eighths
}

struct Packer {
    of_resource: Vec<u32>,
    gaps: Vec<Gap>,
    /// For each slot, the first wave in which it holds a resource.
    first_uses: Vec<u32>,
}

impl Packer {
    /// Places lives, sorted by start, each in the gap around it that ends soonest.
    fn place(&mut self, lives: &[Life]) {
        let mut earlier_gaps = std::mem::take(&mut self.gaps);
        earlier_gaps.sort_by_key(|gap| gap.start);
        let mut earlier_gaps = earlier_gaps.into_iter().peekable();
        let mut by_end: Vec<u32> = (0..lives.len() as u32).collect();
        by_end.sort_by_key(|&index| lives[index as usize].end);
        let mut by_end = by_end.into_iter().map(|index| index as usize).peekable();
        // For each life placed, what it leaves of its gap after it.
        let mut rests: Vec<Gap> = Vec::with_capacity(lives.len());
        let mut open = OpenGaps::default();
        for life in lives {
            while let Some(gap) = earlier_gaps.next_if(|gap| gap.start <= life.start) {
                open.insert(gap);
            }
            while let Some(index) = by_end.next_if(|&index| lives[index].end <= life.start) {
                open.insert(rests[index]);
            }
            let gap = open.take_lasting_until(life.end).unwrap_or_else(|| {
                self.first_uses.push(life.start);
                Gap { start: 0, end: NEVER, slot: self.first_uses.len() as u32 - 1 }
            });
            self.of_resource[life.resource as usize] = gap.slot;
            let first_use = &mut self.first_uses[gap.slot as usize];
            *first_use = life.start.min(*first_use);
            if gap.start < life.start {
                self.gaps.push(Gap { end: life.start, ..gap });
            }
            rests.push(Gap { start: life.end, ..gap });
        }
        let unopened = earlier_gaps.chain(by_end.map(|index| rests[index]));
        self.gaps.extend(
            unopened.filter(|gap| gap.start < gap.end).chain(open.ending).chain(open.endless),
        );
    }
}

/// Gaps that have begun. Most never end, and any of those will do as well as another.
#[derive(Default)]
struct OpenGaps {
    ending: BTreeSet<Gap>,
    endless: Vec<Gap>,
}

impl OpenGaps {
    fn insert(&mut self, gap: Gap) {
        if gap.end == NEVER {
            self.endless.push(gap);
        } else if gap.start < gap.end {
            self.ending.insert(gap);
        }
    }

    fn take_lasting_until(&mut self, end: u32) -> Option<Gap> {
        let soonest = self.ending.range(Gap { end, slot: 0, start: 0 }..).next().copied();
        soonest.and_then(|gap| self.ending.take(&gap)).or_else(|| self.endless.pop())
    }
}
