@group(0) @binding(3) var<storage, read> src: array<u32>;
var<immediate> key: vec4u;

fn visit(thread: u32, at: u32, stamp: u32) {
    dst[at] = blend(src[spot(thread, arrayLength(&src))], blend(key.x, key.w) + stamp);
}
