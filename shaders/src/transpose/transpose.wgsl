// Each workgroup turns one square through workgroup memory, so that reads and writes both go along rows.

struct Shape { rows: u32, columns: u32 }

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read_write> output: array<Bits>;
@group(0) @binding(2) var<storage, read> input: array<Bits>;

const LANES = 128u;
const ROWS_AT_ONCE = LANES / SIDE;
// One more than a row, so that a column's elements lie in different banks.
const PITCH = SIDE + 1u;

var<workgroup> square: array<Bits, SIDE * PITCH>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let squares_down = (shape.rows + SIDE - 1u) / SIDE;
    let top = group_index(group, groups) % squares_down * SIDE;
    let left = group_index(group, groups) / squares_down * SIDE;
    if left >= shape.columns {
        return;
    }
    let x = lane % SIDE;
    let y = lane / SIDE;
    // Past an edge the last row or column is read again, which keeps the loads free of branches.
    let column = min(left + x, shape.columns - 1u);
    var loaded: array<Bits, SIDE / ROWS_AT_ONCE>;
    for (var k = 0u; k < SIDE / ROWS_AT_ONCE; k++) {
        loaded[k] = input[min(top + y + k * ROWS_AT_ONCE, shape.rows - 1u) * shape.columns + column];
    }
    for (var k = 0u; k < SIDE / ROWS_AT_ONCE; k++) {
        square[(y + k * ROWS_AT_ONCE) * PITCH + x] = loaded[k];
    }
    workgroupBarrier();
    for (var step = 0u; step < SIDE; step += ROWS_AT_ONCE) {
        if left + y + step < shape.columns && top + x < shape.rows {
            output[(left + y + step) * shape.rows + top + x] = square[x * PITCH + y + step];
        }
    }
}
