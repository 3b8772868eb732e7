//! The shaders, and the state that each draws in. None of this needs a device.

use gpureel::VertexFormat::{Float32, Float32x2, Uint32};
use gpureel::{Blend, Compare, DrawShader, DrawState, Face, Result, Shader, VertexLayout};

/// The file is part of the program, and so are the two modules that it may import.
macro_rules! wgsl {
    ($file:literal) => {
        Shader::wgsl($file, include_str!(concat!("shaders/", $file)))
            .module("package::common", include_str!("shaders/common.wgsl"))
            .module("package::screen", include_str!("shaders/screen.wgsl"))
    };
}

pub struct Shaders {
    pub found: Shader,
    pub cull: Shader,
    pub buildings: DrawShader,
    pub sky: DrawShader,
    pub sky_and_ground: DrawShader,
    pub bloom_down: DrawShader,
    pub bloom_up: DrawShader,
    pub tonemap: DrawShader,
}

impl Shaders {
    pub fn build() -> Result<Self> {
        let building = VertexLayout::per_instance()
            .attribute(0, Float32x2)
            .attribute(1, Float32x2)
            .attribute(2, Float32)
            .attribute(3, Uint32);
        let solid =
            DrawState::new().vertex_buffer(building).cull(Face::Back).depth_test(Compare::Greater);
        let behind = DrawState::new().depth_test(Compare::Equal).depth_write(false);
        let backdrop = wgsl!("backdrop.wgsl");
        let bloom = wgsl!("bloom.wgsl");
        Ok(Self {
            found: wgsl!("found.wgsl").build()?,
            cull: wgsl!("cull.wgsl").build()?,
            buildings: wgsl!("buildings.wgsl").build_draw(&solid)?,
            sky: backdrop.clone().build_draw(&behind.clone().fragment("sky_only"))?,
            sky_and_ground: backdrop.build_draw(&behind.fragment("sky_and_ground"))?,
            bloom_down: bloom.clone().build_draw(&DrawState::new().fragment("down"))?,
            bloom_up: bloom.build_draw(&DrawState::new().fragment("up").blend(Blend::ALPHA))?,
            tonemap: wgsl!("tonemap.wgsl").build_draw(&DrawState::new())?,
        })
    }
}
