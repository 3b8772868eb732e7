//! Draws, and the render passes that they become.

mod basics;
mod callbacks;
mod geometry;
mod passes;

use gpureel::{
    Binding, Draw, DrawShader, DrawState, Engine, Format, ImageDesc, ImageProxy, Recording, Shader,
};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const NONE: [u8; 4] = [0; 4];

/// A triangle over the whole viewport, whose depth is `flat.depth`.
pub const COVER: &str = "
    struct Flat { color: vec4f, depth: f32 }
    @group(0) @binding(0) var<uniform> flat: Flat;
    @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, flat.depth, 1.0);
    }";

pub fn draw_shader(wgsl: &str, state: DrawState) -> DrawShader {
    Shader::wgsl("test", wgsl).build_draw(&state).unwrap()
}

/// Fills the viewport with one colour.
pub fn flat(state: DrawState) -> DrawShader {
    let wgsl =
        format!("{COVER} @fragment fn paint() -> @location(0) vec4f {{ return flat.color; }}");
    Shader::wgsl("flat", &wgsl).build_draw(&state).unwrap()
}

pub fn paint(color: [u8; 4], depth: f32) -> Binding<'static> {
    let [r, g, b, a] = color.map(|channel| f32::from(channel) / 255.0);
    Binding::inline([r, g, b, a, depth])
}

pub fn cover() -> Draw {
    Draw::vertices(0..3)
}

/// Covers these texels of a target that is one high.
pub fn columns(start: u32, count: u32) -> Draw {
    cover().scissor([start, 0], [count, 1])
}

pub fn row_of(format: Format) -> ImageDesc {
    ImageDesc::new(format, [4, 1])
}

/// Four texels of `rgba8unorm`.
pub fn row() -> ImageDesc {
    row_of(Format::Rgba8Unorm)
}

/// Runs `rec` with a download of `image` at its end.
#[track_caller]
pub fn texels<T: bytemuck::Pod>(engine: &Engine, mut rec: Recording, image: ImageProxy) -> Vec<T> {
    let out = rec.download_image(image);
    engine.run_recording(&rec).unwrap().read(out).unwrap()
}

#[track_caller]
pub fn colors(engine: &Engine, rec: Recording, image: ImageProxy) -> Vec<[u8; 4]> {
    texels(engine, rec, image)
}
