@group(0) @binding(1) var<storage, read> pairs: array<vec2u>;

fn visit(thread: u32, at: u32, stamp: u32) {
    let len = arrayLength(&pairs);
    var value = 0u;
    if len > 0u {
        value = pairs[spot(thread, len)].y;
    }
    dst[at] = blend(value, stamp + len);
}
