// Scans each tile of the items, from the carry that `carry_into` gives it.
//
// A thread keeps PER_THREAD runs of four items in registers, and only each run's total goes through
// workgroup memory.

struct Scan { len: u32, first_tile: u32, tiles: u32 }

@group(0) @binding(0) var<uniform> scan: Scan;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if group_index(group, groups) >= scan.tiles {
        return;
    }
    let tile_index = scan.first_tile + group_index(group, groups);
    let first = tile_index * TILE + lane;
    let carry = carry_into(tile_index);
    var runs: array<vec4<Partial>, PER_THREAD>;
    for (var k = 0u; k < PER_THREAD; k++) {
        runs[k] = load_run(first + k * THREADS);
    }
    for (var k = 0u; k < PER_THREAD; k++) {
        let run = runs[k];
        let two = combine(run.x, run.y);
        let three = combine(two, run.z);
        let four = combine(three, run.w);
        tile[padded(lane) + padded(k * THREADS)] = four;
        runs[k] = select(vec4(run.x, two, three, four), vec4(identity(), run.x, two, three), IS_EXCLUSIVE);
    }
    scan_tile(lane, identity());
    for (var k = 0u; k < PER_THREAD; k++) {
        let before = combine(carry, tile[padded(lane) + padded(k * THREADS)]);
        let run = runs[k];
        let scanned = vec4(combine(before, run.x), combine(before, run.y), combine(before, run.z), combine(before, run.w));
        store_run(first + k * THREADS, scanned);
    }
}
