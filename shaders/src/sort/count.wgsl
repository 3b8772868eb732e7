// Counts the digits of each block of tiles. Each thread reports one digit.

@group(0) @binding(1) var<storage, read> keys: array<StoredKey>;
// A row for each digit, so that one flat scan gives where each block's share of each digit starts.
@group(0) @binding(2) var<storage, read_write> block_counts: array<u32>;
// A row for each tile: the counts of the tiles before it in its block.
@group(0) @binding(3) var<storage, read_write> before_in_block: array<u32>;

var<workgroup> counts: array<atomic<u32>, RADIX>;

fn count_tile(tile: u32, thread: u32, place: u32) {
    let first = tile * TILE + thread;
    if tile < this_pass.len / TILE {
        // Every load is under way before the first is needed.
        var own: array<StoredKey, PER_THREAD>;
        for (var k = 0u; k < PER_THREAD; k++) {
            own[k] = keys[first + k * THREADS];
        }
        for (var k = 0u; k < PER_THREAD; k++) {
            atomicAdd(&counts[digit_of(unpack_key(own[k]), place)], 1u);
        }
    } else {
        for (var i = first; i < this_pass.len; i += THREADS) {
            atomicAdd(&counts[digit_of(unpack_key(keys[i]), place)], 1u);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let block = group_index(group, groups);
    if block >= this_pass.blocks {
        return;
    }
    atomicStore(&counts[thread], 0u);
    var count = 0u;
    let end = min((block + 1u) * this_pass.tiles_per_block, this_pass.tiles);
    for (var tile = block * this_pass.tiles_per_block; tile < end; tile++) {
        before_in_block[tile * RADIX + thread] = count;
        workgroupBarrier();
        count_tile(tile, thread, this_pass.place);
        workgroupBarrier();
        count = atomicLoad(&counts[thread]);
    }
    block_counts[thread * this_pass.blocks + block] = count;
}
