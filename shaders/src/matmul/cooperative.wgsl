// Each subgroup of 32 keeps OWN_DOWN by OWN_ACROSS blocks of the tile's sums in cooperative matrices.

const SIDE = 16u;
const SIDE_QUADS = SIDE / 4u;
const BLOCK_QUADS = SIDE * SIDE_QUADS;
const SUBGROUP_SIZE = 32u;
const SUBGROUPS_ACROSS = COLUMNS / SIDE / OWN_ACROSS;

alias Held = f16;
alias BlockOfA = coop_mat16x16<f16, A>;
alias BlockOfB = coop_mat16x16<f16, B>;
alias BlockOfSums = coop_mat16x16<f32, C>;

// A cooperative store can neither round to f16 nor stop at an edge, so sums leave through here.
var<workgroup> finished: array<vec4f, LANES / SUBGROUP_SIZE * BLOCK_QUADS>;

fn multiply_tile(lane: u32, subgroup: u32, member: u32) {
    let top = subgroup / SUBGROUPS_ACROSS * OWN_DOWN * SIDE;
    let left = subgroup % SUBGROUPS_ACROSS * OWN_ACROSS * SIDE_QUADS;
    var sums: array<array<BlockOfSums, OWN_ACROSS>, OWN_DOWN>;
    fetch(lane, tile.first);
    for (var position = tile.first; position < tile.end; position += DEPTH) {
        publish(lane);
        fetch(lane, position + DEPTH);
        // Left as a loop, which keeps fewer blocks in registers.
        for (var step = 0u; step < DEPTH / SIDE; step++) {
            var from_b: array<BlockOfB, OWN_ACROSS>;
            for (var j = 0u; j < OWN_ACROSS; j++) {
                from_b[j] = coopLoadT<BlockOfB>(&b_slice[b_slot(step * SIDE, left + j * SIDE_QUADS)], B_PITCH);
            }
            for (var i = 0u; i < OWN_DOWN; i++) {
                let from_a = coopLoadT<BlockOfA>(&a_slice[a_slot(top + i * SIDE, step * SIDE_QUADS)], A_PITCH);
                for (var j = 0u; j < OWN_ACROSS; j++) {
                    sums[i][j] = coopMultiplyAdd(from_a, from_b[j], sums[i][j]);
                }
            }
        }
    }
    for (var i = 0u; i < OWN_DOWN; i++) {
        for (var j = 0u; j < OWN_ACROSS; j++) {
            coopStoreT(sums[i][j], &finished[subgroup * BLOCK_QUADS], SIDE_QUADS);
            workgroupBarrier();
            for (var quad = member; quad < BLOCK_QUADS; quad += SUBGROUP_SIZE) {
                let row = top + i * SIDE + quad / SIDE_QUADS;
                put(row, left + j * SIDE_QUADS + quad % SIDE_QUADS, finished[subgroup * BLOCK_QUADS + quad]);
            }
            workgroupBarrier();
        }
    }
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) member: u32,
) {
    // Not an early return, after which naga would take control flow to be divergent.
    if group_index(group, groups) < shape.groups {
        tile = find_tile(group_index(group, groups));
        multiply_tile(lane, subgroup, member);
    }
}
