// Counts elements into bins. `edges` holds the least key of each bin, and then the greatest of the last.

struct Bins { len: u32, count: u32, low: f32, per_unit: f32 }

@group(0) @binding(0) var<uniform> bins: Bins;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> edges: array<Key>;

// The first bins are counted here, where atomics are cheap, and added to `counts` at the end.
var<workgroup> local_counts: array<atomic<u32>, LOCAL_BINS>;

// Arithmetic gives a guess that is nearly always right. Only the edges decide.
fn bin_of(value: Value, key: Key) -> u32 {
    let guess = min(u32(max((f32(value) - bins.low) * bins.per_unit, 0.0)), bins.count - 1u);
    if (edges[guess] <= key) & (key < edges[guess + 1u]) {
        return guess;
    }
    var bin = 0u;
    for (var step = 1u << firstLeadingBit(bins.count); step > 0u; step /= 2u) {
        if bin + step < bins.count && edges[bin + step] <= key {
            bin += step;
        }
    }
    return bin;
}

fn count(value: Value, lowest: Key, highest: Key) {
    let key = equate_zeros(to_key(value));
    if key < lowest || key > highest {
        return;
    }
    let bin = bin_of(value, key);
    if bin < LOCAL_BINS {
        atomicAdd(&local_counts[bin], 1u);
    } else {
        atomicAdd(&counts[bin], 1u);
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let local_bins = min(bins.count, LOCAL_BINS);
    for (var bin = lane; bin < local_bins; bin += THREADS) {
        atomicStore(&local_counts[bin], 0u);
    }
    workgroupBarrier();

    let lowest = edges[0];
    let highest = edges[bins.count];
    let start = group_index(group, groups) * THREADS * PER_THREAD;
    let end = min(start + THREADS * PER_THREAD, bins.len);
    var i = start + lane;
    for (; i + 3u * THREADS < end; i += 4u * THREADS) {
        let four = vec4(source(i), source(i + THREADS), source(i + 2u * THREADS), source(i + 3u * THREADS));
        count(four.x, lowest, highest);
        count(four.y, lowest, highest);
        count(four.z, lowest, highest);
        count(four.w, lowest, highest);
    }
    for (; i < end; i += THREADS) {
        count(source(i), lowest, highest);
    }
    workgroupBarrier();

    for (var bin = lane; bin < local_bins; bin += THREADS) {
        let local_count = atomicLoad(&local_counts[bin]);
        if local_count != 0u {
            atomicAdd(&counts[bin], local_count);
        }
    }
}
