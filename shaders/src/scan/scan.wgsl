// Scans each tile of the items, from the carry that `carry_into` gives it.

@group(0) @binding(0) var<uniform> len: u32;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tiles = (len + TILE - 1u) / TILE;
    if group_index(group, groups) >= tiles {
        return;
    }
    // Backwards, since the last tiles that were summed are the ones still in the cache.
    let tile_index = tiles - 1u - group_index(group, groups);
    let first = tile_index * TILE + lane;
    let carry = carry_into(tile_index);
    if tile_index < len / TILE {
        for (var k = 0u; k < PER_THREAD; k++) {
            tile[padded(lane) + padded(k * THREADS)] = item(first + k * THREADS, 0u);
        }
    } else {
        for (var k = 0u; k < PER_THREAD; k++) {
            var partial = identity();
            if first + k * THREADS < len {
                partial = item(first + k * THREADS, 0u);
            }
            tile[padded(lane) + padded(k * THREADS)] = partial;
        }
    }
    scan_tile(lane, carry, IS_EXCLUSIVE);
    for (var k = 0u; k < PER_THREAD; k++) {
        if first + k * THREADS < len {
            put(first + k * THREADS, tile[padded(lane) + padded(k * THREADS)]);
        }
    }
}
