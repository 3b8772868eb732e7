// Calls the kernel's `visit` once for each thread that has a word of `dst` to itself.

@group(0) @binding(0) var<storage, read_write> dst: array<u32>;

// Every bit of the result depends on every bit of both, and on their order.
fn blend(a: u32, b: u32) -> u32 {
    let product = (a * 3u + b + 1u) * 0x9e3779b1u;
    return product ^ (product >> 15u);
}

// Threads take words from both ends in turn, so that even a small grid meets the padding.
fn spot(thread: u32, len: u32) -> u32 {
    let turn = thread % len;
    return select(turn / 2u, len - 1u - turn / 2u, turn % 2u == 1u);
}

@compute @workgroup_size(4, 2, 2)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    let size = groups * vec3u(4u, 2u, 2u);
    let thread = (id.z * size.y + id.y) * size.x + id.x;
    let len = arrayLength(&dst);
    if thread < len {
        let stamp = group.x + (group.y << 6u) + (group.z << 12u) + (groups.z << 18u) + len * 77u;
        visit(thread, spot(thread, len), stamp);
    }
}
