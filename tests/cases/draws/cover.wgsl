// Vertices 0 to 2 cover the target counter-clockwise, and 3 to 5 clockwise.

struct Paint { color: vec4f, depth: f32 }
@group(0) @binding(0) var<uniform> paint: Paint;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = select(index, 5 - index, index >= 3);
    return vec4(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, paint.depth, 1);
}

@fragment
fn one() -> @location(0) vec4f {
    return paint.color;
}

struct Two { @location(0) first: vec4f, @location(1) second: vec4f }

@fragment
fn two() -> Two {
    return Two(paint.color, paint.color);
}
