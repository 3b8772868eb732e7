@group(0) @binding(0) var<storage, read_write> stored: array<u32, 3>;
@group(0) @binding(1) var<uniform> counts: vec3u;

@compute @workgroup_size(3)
fn main(@builtin(local_invocation_index) axis: u32) {
    stored[axis] = counts[axis];
}
