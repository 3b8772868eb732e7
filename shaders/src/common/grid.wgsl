const THREADS = 256u;

// A workgroup's number in a grid that was folded into rows.
fn group_index(group: vec3u, groups: vec3u) -> u32 {
    return group.y * groups.x + group.x;
}
