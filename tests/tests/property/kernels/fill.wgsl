@group(0) @binding(1) var<uniform> key: vec4u;

fn visit(thread: u32, at: u32, stamp: u32) {
    dst[at] = blend(key[thread % 4u], stamp + thread);
}
