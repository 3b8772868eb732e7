// Each thread keeps OWN_ROWS by OWN_QUADS of the tile's sums in registers. Its rows and quads are
// spread over the tile, so that neighbouring threads read neighbouring workgroup memory.

const LANES_ACROSS = B_QUADS / OWN_QUADS;
const LANES_DOWN = ROWS / OWN_ROWS;

alias Held = Sum;

var<private> sums: array<array<vec4<Sum>, OWN_QUADS>, OWN_ROWS>;

fn multiply(x: u32, y: u32) {
    for (var quad = 0u; quad < STEPS; quad++) {
        var from_a: array<vec4<Sum>, OWN_ROWS>;
        for (var i = 0u; i < OWN_ROWS; i++) {
            from_a[i] = a_slice[a_slot(y + i * LANES_DOWN, quad)];
        }
        for (var step = 0u; step < QUAD_LEN; step++) {
            for (var j = 0u; j < OWN_QUADS; j++) {
                let from_b = b_slice[b_slot(quad * 4u + step, x + j * LANES_ACROSS)];
                for (var i = 0u; i < OWN_ROWS; i++) {
                    sums[i][j] += from_a[i][step] * from_b;
                }
            }
        }
    }
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if group_index(group, groups) >= shape.groups {
        return;
    }
    // Loops around a barrier are bounded by this, since a browser takes no private variable for uniform.
    let found = find_tile(group_index(group, groups));
    tile = found;
    let x = lane % LANES_ACROSS;
    let y = lane / LANES_ACROSS;
    let run_len = select(shape.part_len, RUN_LEN, HAS_RUNS);
    fetch(lane, tile.first);
    for (var run = found.first; run < found.end; run += run_len) {
        let end = min(run + run_len, found.end);
        for (var position = run; position < end; position += DEPTH) {
            publish(lane);
            fetch(lane, position + DEPTH);
            multiply(x, y);
        }
        // Apart from the stores, so that the loads need not wait for each other.
        if HAS_RUNS && run != tile.first {
            for (var i = 0u; i < OWN_ROWS; i++) {
                for (var j = 0u; j < OWN_QUADS; j++) {
                    sums[i][j] += taken_back(y + i * LANES_DOWN, x + j * LANES_ACROSS);
                }
            }
        }
        for (var i = 0u; i < OWN_ROWS; i++) {
            for (var j = 0u; j < OWN_QUADS; j++) {
                put(y + i * LANES_DOWN, x + j * LANES_ACROSS, sums[i][j]);
                sums[i][j] = vec4<Sum>();
            }
        }
    }
}
