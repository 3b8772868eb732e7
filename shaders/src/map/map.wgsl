// Stores `stored(i)`, which holds PER_STORE elements, at each index of the output.

@group(0) @binding(0) var<uniform> len: u32;
@group(0) @binding(1) var<storage, read_write> output: array<Value>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let first = group_index(group, groups) * THREADS * STORES + lane;
    let end = (len + PER_STORE - 1u) / PER_STORE;
    if first + (STORES - 1u) * THREADS >= end {
        for (var i = first; i < end; i += THREADS) {
            output[i] = stored(i);
        }
        return;
    }
    // All loads come before any store, which a compiler could not move them past.
    var results: array<Value, STORES>;
    for (var k = 0u; k < STORES; k++) {
        results[k] = stored(first + k * THREADS);
    }
    for (var k = 0u; k < STORES; k++) {
        output[first + k * THREADS] = results[k];
    }
}
