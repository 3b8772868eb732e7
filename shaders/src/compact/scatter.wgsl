// Moves each tile's kept elements to their places, where those fall in the window of the output
// that is bound.

struct Window { len: u32, start: u32, size: u32 }

@group(0) @binding(0) var<uniform> window: Window;
@group(0) @binding(1) var<storage, read_write> output: array<Bits>;
@group(0) @binding(2) var<storage, read> kept_before: array<u32>;
@group(0) @binding(3) var<storage, read> input: array<Bits>;
@group(0) @binding(4) var<storage, read> mask: array<u32>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tile_index = group_index(group, groups);
    if tile_index * TILE >= window.len {
        return;
    }
    // Relative to the window. A place before it wraps round to one far past its end.
    let start = kept_before[tile_index] - window.start;
    if start + TILE >= window.size + TILE {
        return;
    }
    let first = tile_index * TILE + lane;
    var kept = 0u;
    for (var k = 0u; k < PER_THREAD; k++) {
        let i = first + k * THREADS;
        let flag = lift(mask[min(i, window.len - 1u)], 0u) & u32(i < window.len);
        tile[padded(lane) + padded(k * THREADS)] = flag;
        kept |= flag << k;
    }
    scan_tile(lane, start);
    var elements: array<Bits, PER_THREAD>;
    for (var k = 0u; k < PER_THREAD; k++) {
        elements[k] = input[min(first + k * THREADS, window.len - 1u)];
    }
    for (var k = 0u; k < PER_THREAD; k++) {
        let place = tile[padded(lane) + padded(k * THREADS)];
        if ((kept >> k) & 1u) != 0u && place < window.size {
            output[place] = elements[k];
        }
    }
}
