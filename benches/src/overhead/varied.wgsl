// `FACTOR` is defined before this. Adding to `dst` makes a missed clear a wrong result.
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<uniform> value: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    dst[id.x] += src[id.x] * FACTOR + value;
}
