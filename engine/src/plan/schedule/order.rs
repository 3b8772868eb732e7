//! A sequential order that needs little memory, cut into segments that may be reordered.

use super::MIN_COST_BYTES;
use super::hazards::Hazards;
use crate::plan::SMALL_BYTES;
use crate::plan::graph::Graph;

pub(super) struct Sequence {
    pub(super) nodes: Vec<u32>,
    /// Where each segment ends in `nodes`.
    pub(super) segment_ends: Vec<usize>,
}

/// What keeping each resource alive counts for. The cap only keeps sums from overflowing.
pub(super) fn costs(graph: &Graph, sizes: &[u64]) -> Vec<u64> {
    let max_cost = u64::MAX / 2 / (sizes.len() as u64 + 1);
    let resources = graph.resources.iter().zip(sizes);
    resources
        .map(
            |(resource, size)| {
                if resource.is_transient() { (*size).clamp(MIN_COST_BYTES, max_cost) } else { 0 }
            },
        )
        .collect()
}

impl Sequence {
    /// With no allowance, each node is a segment of its own.
    pub(super) fn choose(
        graph: &Graph,
        hazards: &Hazards,
        costs: &[u64],
        allowance_bytes: Option<u64>,
    ) -> Self {
        let spare_bytes = allowance_bytes.unwrap_or(0);
        let measured = |order: Vec<u32>| {
            let order = gather_small_transfers(graph, hazards, costs, &order, spare_bytes);
            let changes = changes(graph, costs, &order);
            (peak(&changes), order, changes)
        };
        let mut best = measured((0..graph.nodes.len() as u32).collect());
        if best.0 > spare_bytes {
            best = std::cmp::min_by_key(best, measured(depth_first(graph, hazards)), |candidate| {
                candidate.0
            });
        }
        let (peak_bytes, nodes, changes) = best;
        let segment_ends = match allowance_bytes {
            Some(allowance_bytes) => cut(&changes, peak_bytes + allowance_bytes),
            None => (1..=nodes.len()).collect(),
        };
        Self { nodes, segment_ends }
    }
}

/// Finishes each result before starting the next, taking the longest chain of inputs first so that
/// short ones are not made early and kept.
fn depth_first(graph: &Graph, hazards: &Hazards) -> Vec<u32> {
    let count = graph.nodes.len();
    let mut depths = vec![0u32; count];
    let mut is_awaited = vec![false; count];
    for node in 0..count {
        for &earlier in hazards.before(node as u32) {
            depths[node] = depths[node].max(depths[earlier as usize] + 1);
            is_awaited[earlier as usize] = true;
        }
    }
    let mut order = Vec::with_capacity(count);
    let mut is_visited = vec![false; count];
    // A node is pushed once to visit what it waits for, and again to be emitted.
    let results = (0..count as u32).rev().filter(|&node| !is_awaited[node as usize]);
    let mut stack: Vec<(u32, bool)> = results.map(|node| (node, false)).collect();
    while let Some((node, is_ready)) = stack.pop() {
        if is_ready {
            order.push(node);
        } else if !std::mem::replace(&mut is_visited[node as usize], true) {
            stack.push((node, true));
            let first = stack.len();
            let unvisited =
                hazards.before(node).iter().filter(|&&earlier| !is_visited[earlier as usize]);
            stack.extend(unvisited.map(|&earlier| (earlier, false)));
            stack[first..].sort_unstable_by_key(|&(node, _)| {
                (depths[node as usize], std::cmp::Reverse(node))
            });
        }
    }
    order
}

/// Moves transfers of small resources to the front or back, where they end no pass, for as long as
/// `spare_bytes` pays for their longer lives.
fn gather_small_transfers(
    graph: &Graph,
    hazards: &Hazards,
    costs: &[u64],
    order: &[u32],
    mut spare_bytes: u64,
) -> Vec<u32> {
    let mut pay_for = |node: u32| {
        if graph.nodes[node as usize].is_dispatch() {
            return false;
        }
        let costs = graph.accesses_of(node).iter().map(|access| costs[access.resource as usize]);
        let price: u64 = costs.clone().sum();
        let can_pay = price <= spare_bytes && costs.into_iter().all(|cost| cost <= SMALL_BYTES);
        spare_bytes -= if can_pay { price } else { 0 };
        can_pay
    };
    let mut is_front = vec![false; order.len()];
    let mut gathered = Vec::with_capacity(order.len());
    for &node in order {
        if hazards.before(node).iter().all(|&earlier| is_front[earlier as usize]) && pay_for(node) {
            is_front[node as usize] = true;
            gathered.push(node);
        }
    }
    let mut stays = vec![false; order.len()];
    let mut back = Vec::new();
    for &node in order.iter().rev().filter(|&&node| !is_front[node as usize]) {
        if !stays[node as usize] && pay_for(node) {
            back.push(node);
        } else {
            stays[node as usize] = true;
            hazards.before(node).iter().for_each(|&earlier| stays[earlier as usize] = true);
        }
    }
    gathered.extend(order.iter().filter(|&&node| stays[node as usize] && !is_front[node as usize]));
    gathered.extend(back.iter().rev());
    gathered
}

/// The memory that comes alive at a node, and the memory that dies after it.
#[derive(Clone, Copy, Default)]
struct Change {
    born_bytes: u64,
    freed_bytes: u64,
}

fn changes(graph: &Graph, costs: &[u64], order: &[u32]) -> Vec<Change> {
    let mut changes = vec![Change::default(); order.len()];
    let mut last_uses = vec![u32::MAX; costs.len()];
    for (position, &node) in order.iter().enumerate() {
        for access in graph.accesses_of(node) {
            let resource = access.resource as usize;
            if std::mem::replace(&mut last_uses[resource], position as u32) == u32::MAX {
                changes[position].born_bytes += costs[resource];
            }
        }
    }
    for (&position, cost) in last_uses.iter().zip(costs) {
        if let Some(change) = changes.get_mut(position as usize) {
            change.freed_bytes += cost;
        }
    }
    changes
}

fn peak(changes: &[Change]) -> u64 {
    let (mut live_bytes, mut peak_bytes) = (0, 0);
    for change in changes {
        peak_bytes = u64::max(peak_bytes, live_bytes + change.born_bytes);
        live_bytes = live_bytes + change.born_bytes - change.freed_bytes;
    }
    peak_bytes
}

/// Ends a segment before the memory that it would hold, were nothing freed within it, passes `cap_bytes`.
fn cut(changes: &[Change], cap_bytes: u64) -> Vec<usize> {
    let mut ends = Vec::new();
    let (mut live_bytes, mut held_bytes) = (0, 0);
    for (position, change) in changes.iter().enumerate() {
        if held_bytes + change.born_bytes > cap_bytes {
            ends.push(position);
            held_bytes = live_bytes;
        }
        held_bytes += change.born_bytes;
        live_bytes = live_bytes + change.born_bytes - change.freed_bytes;
    }
    ends.push(changes.len());
    ends
}
