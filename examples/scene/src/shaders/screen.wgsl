// One triangle over the whole target, at the farthest depth.

struct Screen {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Screen {
    let uv = 2.0 * vec2f(vec2u(index & 1u, index >> 1u));
    return Screen(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}
