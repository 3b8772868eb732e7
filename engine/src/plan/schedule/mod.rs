//! Decides when each node runs and which memory each resource gets.
//!
//! Running independent dispatches together (a *wave*) saves barriers, but keeps their resources alive
//! together. So the schedule starts from the sequential order that needs least memory, and then
//! spends a fixed allowance on width:
//!
//! 1. [`hazards`] finds what each node must wait for.
//! 2. [`order`] picks the sequence and cuts it into *segments*, each small enough to fit the
//!    allowance even if all its resources are alive at once.
//! 3. [`waves`] reorders each segment freely, for the fewest passes and then the fewest waves.
//! 4. [`memory`] gives resources whose lifetimes do not meet the same *slot*.
//! 5. [`passes`] adds the zeroing and marks where passes begin and barriers can be batched.
//!
//! Sizes guide these choices but never their correctness: a slot is as large as its largest resource.

mod hazards;
mod memory;
mod order;
mod passes;
mod waves;

use std::ops::Range;

pub(crate) use memory::{SlotNeeds, Slots};

use super::graph::Graph;
use super::total;
use hazards::Hazards;
use order::Sequence;
use waves::Timeline;

/// The memory spent on width. Work on more than this fills a GPU without it.
const ALLOWANCE_BYTES: u64 = 16 << 20;

/// The least that a resource counts for, which also bounds how many the allowance buys.
pub(super) const MIN_COST_BYTES: u64 = 4 << 10;

#[derive(Debug)]
pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    pub(crate) waves: Vec<Wave>,
    /// Indices of accesses, for [`Wave::batched_reads`].
    pub(crate) batched_reads: Vec<u32>,
    pub(crate) slots: Slots,
    /// Whether some [`Step::Zero`] is in a wave of dispatches.
    pub(crate) zeroes_in_pass: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Node(u32),
    /// Zeroes this resource whole: by a transfer or by a dispatch, as the rest of its wave.
    Zero(u32),
}

/// Steps with no hazard between them.
#[derive(Debug)]
pub(crate) struct Wave {
    pub(crate) kind: WaveKind,
    pub(crate) steps: Range<u32>,
    /// The reads that need a barrier first, which can be one for them all.
    pub(crate) batched_reads: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaveKind {
    /// Outside any compute pass: transfers, render passes and callbacks.
    Transfers,
    StartsPass,
    ContinuesPass,
}

impl Schedule {
    #[inline]
    pub(crate) fn steps_of(&self, wave: &Wave) -> &[Step] {
        &self.steps[wave.steps.start as usize..wave.steps.end as usize]
    }

    #[inline]
    pub(crate) fn batched_reads_of(&self, wave: &Wave) -> &[u32] {
        &self.batched_reads[wave.batched_reads.start as usize..wave.batched_reads.end as usize]
    }
}

/// One node at a time, in the order given, and a slot for each resource.
pub(super) fn as_written(graph: &Graph) -> Schedule {
    let timeline = Timeline::as_written(graph);
    passes::finish(graph, &timeline, memory::unshared(graph))
}

/// The widest schedule that fits in `available_bytes` or, if none does, the smallest found.
pub(super) fn optimized(graph: &Graph, sizes: &[u64], available_bytes: u64) -> Schedule {
    let hazards = Hazards::of(graph);
    let costs = order::costs(graph, sizes);
    let attempt = |allowance_bytes: Option<u64>| {
        let sequence = Sequence::choose(graph, &hazards, &costs, allowance_bytes);
        let timeline = Timeline::of(graph, &hazards, &sequence);
        let assignment = memory::assign(graph, sizes, &timeline);
        (total(assignment.slots.sizes(sizes).into_iter()), timeline, assignment)
    };
    let narrower = std::iter::successors(Some(ALLOWANCE_BYTES), |bytes| Some(bytes / 4));
    let allowances = narrower
        .take_while(|&bytes| bytes >= MIN_COST_BYTES)
        .filter(|&bytes| bytes <= available_bytes);
    let mut allowances = allowances.map(Some).chain([None]);
    let mut best = attempt(allowances.next().flatten());
    while best.0 > available_bytes
        && let Some(allowance_bytes) = allowances.next()
    {
        best = std::cmp::min_by_key(best, attempt(allowance_bytes), |attempt| attempt.0);
    }
    passes::finish(graph, &best.1, best.2)
}
