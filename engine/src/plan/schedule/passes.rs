//! Adds the zeroing to a timeline, and marks where passes begin and which barriers can be batched.
//!
//! wgpu puts a barrier before each dispatch that changes how the pass uses a resource, or writes one
//! that the pass has used. Those for a wave's reads can be asked for as one. Those for its writes
//! cannot, but a new pass takes them all in one.

use super::memory::Assignment;
use super::waves::Timeline;
use super::{Schedule, Step, Wave, WaveKind};
use crate::plan::graph::{Graph, Resource, Usage};

/// A pass costs about as much as this many barriers, or dispatches that zero.
const BARRIERS_PER_PASS: usize = 16;

struct Builder<'a> {
    graph: &'a Graph,
    schedule: Schedule,
    /// Counted from 1.
    pass: u32,
    /// For each slot and then each resource (only the external ones matter): the last pass that used
    /// it, and how.
    last_uses: Vec<(u32, Usage)>,
}

pub(super) fn finish(graph: &Graph, timeline: &Timeline, assignment: Assignment) -> Schedule {
    let Assignment { slots, zeroings } = assignment;
    let mut builder = Builder {
        graph,
        pass: 0,
        last_uses: vec![(0, Usage::Read); slots.needs.len() + graph.resources.len()],
        schedule: Schedule {
            steps: Vec::with_capacity(timeline.nodes.len() + zeroings.len()),
            waves: Vec::with_capacity(timeline.waves.len() + 1),
            batched_reads: Vec::new(),
            slots,
            zeroes_in_pass: false,
        },
    };
    let mut zeroings = zeroings.chunk_by(|a, b| a.0 == b.0).peekable();
    for (time, wave) in (0..).zip(&timeline.waves) {
        if let Some(due) = zeroings.next_if(|due| due[0].0 == time) {
            builder.zero(due, wave.is_dispatches);
        }
        let nodes = timeline.nodes_of(wave);
        if wave.is_dispatches {
            builder.dispatch(nodes);
        } else {
            builder.push(WaveKind::Transfers, nodes.iter().map(|&node| Step::Node(node)));
        }
    }
    builder.schedule
}

impl Builder<'_> {
    fn is_in_pass(&self) -> bool {
        self.schedule.waves.last().is_some_and(|wave| wave.kind != WaveKind::Transfers)
    }

    #[inline]
    fn last_use(&mut self, resource: u32) -> &mut (u32, Usage) {
        let slots = &self.schedule.slots;
        let index = match self.graph.resources[resource as usize].is_transient() {
            true => slots.of_resource[resource as usize] as usize,
            false => slots.needs.len() + resource as usize,
        };
        &mut self.last_uses[index]
    }

    fn zero(&mut self, due: &[(u32, u32)], precedes_dispatches: bool) {
        let resources = due.iter().map(|&(_, resource)| resource);
        let is_bindable = |resource| {
            self.graph.resources[resource as usize] == Resource::Zeroed { bindable: true }
        };
        let keeps_pass = self.is_in_pass()
            && precedes_dispatches
            && due.len() < BARRIERS_PER_PASS
            && resources.clone().all(is_bindable);
        if keeps_pass {
            self.schedule.zeroes_in_pass = true;
            resources
                .clone()
                .for_each(|resource| *self.last_use(resource) = (self.pass, Usage::ReadWrite));
        }
        let kind = if keeps_pass { WaveKind::ContinuesPass } else { WaveKind::Transfers };
        self.push(kind, resources.map(Step::Zero));
    }

    fn dispatch(&mut self, nodes: &[u32]) {
        let graph = self.graph;
        let continues_pass = self.is_in_pass()
            && (nodes.len() < BARRIERS_PER_PASS || self.write_barriers(nodes) < BARRIERS_PER_PASS);
        self.pass += u32::from(!continues_pass);
        let pass = self.pass;
        for index in nodes.iter().flat_map(|&node| graph.nodes[node as usize].access_indices()) {
            let access = graph.accesses[index];
            let (last_pass, last_usage) =
                std::mem::replace(self.last_use(access.resource), (pass, access.usage));
            let is_bound_read = matches!(access.usage, Usage::Read | Usage::Uniform);
            if nodes.len() > 1 && is_bound_read && last_pass == pass && last_usage.writes() {
                self.schedule.batched_reads.push(index as u32);
            }
        }
        let kind = if continues_pass { WaveKind::ContinuesPass } else { WaveKind::StartsPass };
        self.push(kind, nodes.iter().map(|&node| Step::Node(node)));
    }

    /// How many of `nodes` write a resource that the current pass has used.
    fn write_barriers(&mut self, nodes: &[u32]) -> usize {
        let (graph, pass) = (self.graph, self.pass);
        let mut needs_barrier = |node: u32| {
            let mut written = graph.accesses_of(node).iter().filter(|access| access.usage.writes());
            written.any(|access| self.last_use(access.resource).0 == pass)
        };
        nodes.iter().filter(|&&node| needs_barrier(node)).count()
    }

    /// Ends a wave, which takes the reads batched since the last one.
    #[inline]
    fn push(&mut self, kind: WaveKind, steps: impl Iterator<Item = Step>) {
        let schedule = &mut self.schedule;
        let first_step = schedule.steps.len() as u32;
        let first_read = schedule.waves.last().map_or(0, |wave| wave.batched_reads.end);
        schedule.steps.extend(steps);
        schedule.waves.push(Wave {
            kind,
            steps: first_step..schedule.steps.len() as u32,
            batched_reads: first_read..schedule.batched_reads.len() as u32,
        });
    }
}
