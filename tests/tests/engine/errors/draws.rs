//! Draw shaders and draws that are wrong.

use gpureel::{
    Blend, BlendFactor, BlendOperation, Compare, Draw, DrawState, Format, ImageDesc, Recording,
    Shader, Stencil, Topology, VertexFormat, VertexLayout,
};
use gpureel_tests::TestEngine;
use insta::assert_snapshot;

use super::{failure, messages, next_line, refusal};
use crate::draws::{COVER, NONE, cover, draw_shader, flat, paint, row, row_of};
use crate::support::plain;

const MESH: &str = "
    @vertex fn place(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0.0, 1.0); }
    @fragment fn paint() -> @location(0) vec3f { return vec3f(1.0); }";

#[test]
fn states_that_do_not_suit_their_shaders() {
    let layout = |layout| DrawState::new().vertex_buffer(layout);
    let floats = || VertexLayout::per_vertex().attribute(0, VertexFormat::Float32x2);
    let two_fragments = format!("{MESH} @fragment fn other() {{}}");
    let clashing = format!(
        "{COVER} @group(0) @binding(0) var<uniform> tint: vec4f; @fragment fn paint() -> @location(0) vec4f {{ return tint; }}"
    );
    let cases = [
        ("@compute @workgroup_size(1) fn main() {}", DrawState::new()),
        (&two_fragments, DrawState::new()),
        (MESH, DrawState::new().vertex("plac")),
        (&clashing, DrawState::new()),
        (MESH, layout(VertexLayout::per_vertex().attribute(1, VertexFormat::Float32))),
        (MESH, layout(VertexLayout::per_vertex().attribute(0, VertexFormat::Uint32x2))),
        (MESH, layout(floats().stride(10))),
        (MESH, layout(floats().stride(4))),
        (MESH, layout(floats().attribute_at(1, VertexFormat::Float32, 10))),
        (MESH, layout(floats()).vertex_buffer(floats())),
        (MESH, DrawState::new().blend(Blend::ALPHA)),
        (
            MESH,
            DrawState::new().blend(Blend::new(
                BlendFactor::Src,
                BlendOperation::Max,
                BlendFactor::One,
            )),
        ),
        (MESH, DrawState::new().topology(Topology::LineList).depth_bias(1, 0.0, 0.0)),
        (MESH, DrawState::new().alpha_to_coverage(true)),
    ];
    let message =
        |(wgsl, state)| Shader::wgsl("mesh", wgsl).build_draw(&state).unwrap_err().to_string();
    assert_snapshot!(cases.map(message).join("\n"), @"
    shader `mesh` is not valid: it has no vertex entry point
    shader `mesh` is not valid: it has several fragment entry points, so `fragment` must name one of `paint`, `other`
    shader `mesh` is not valid: it has no vertex entry point `plac`; did you mean `place`?
    shader `mesh` is not valid: its stages use `flat` and `tint`, which are both at `@group(0) @binding(0)`
    shader `mesh` is not valid: no vertex buffer has the vec2<f32> at `@location(0)`
    shader `mesh` is not valid: `@location(0)` is vec2<f32>, but its attribute is uint32x2
    shader `mesh` is not valid: the layout of vertex buffer 0 is wrong: its stride of 10 bytes is not a multiple of 4
    shader `mesh` is not valid: the layout of vertex buffer 0 is wrong: its attributes end at byte 8, past its stride of 4
    shader `mesh` is not valid: the layout of vertex buffer 0 is wrong: the float32 of location 1 is at byte 10, not at a multiple of 4
    shader `mesh` is not valid: two attributes have location 0
    shader `mesh` is not valid: its blend needs an alpha, but `@location(0)` is vec3<f32>
    shader `mesh` is not valid: a blend by Max needs both factors to be One
    shader `mesh` is not valid: only triangles can have a depth bias
    shader `mesh` is not valid: alpha to coverage needs an alpha at `@location(0)`
    ");
}

#[test]
fn a_draw_shader_past_the_devices_limits_is_refused_when_registered() {
    let engine = plain();
    let wide = VertexLayout::per_vertex().attribute(0, VertexFormat::Float32x2).stride(4096);
    let result = engine.register_draw(&draw_shader(MESH, DrawState::new().vertex_buffer(wide)));
    assert_snapshot!(message!(LimitExceeded, failure(&engine, result)), @"shader `test` is over the device's limit `max_vertex_buffer_array_stride`: it needs 4096, and the limit is 2048");
    let writes = "@group(0) @binding(0) var<storage, read_write> seen: u32;
        @vertex fn note() -> @builtin(position) vec4f { seen = 1u; return vec4f(); }";
    let result = engine.register_draw(&draw_shader(writes, DrawState::new()));
    assert_snapshot!(message!(MissingFeature, failure(&engine, result)), @"`test` needs the feature VERTEX_WRITABLE_STORAGE, which the device lacks");
}

#[test]
fn an_error_points_to_the_draw() {
    let (shader, mut rec) = (flat(DrawState::new()), Recording::new());
    let line = next_line();
    rec.label("sky").draw(&shader, [], cover(), paint(NONE, 0.0));
    assert_snapshot!(message!(InvalidDraw, refusal(&TestEngine::start(), &rec, line)), @"command 0 (`sky`): the draw with shader `flat` is not valid: it has no target");
}

#[test]
fn targets_that_do_not_suit_a_draw() {
    let (plain_state, depth) = (DrawState::new, row_of(Format::Depth32Float));
    let equal = Stencil::test(Compare::Equal);
    let cases = [
        (plain_state(), vec![row().with_mips(2)]),
        (plain_state(), vec![row(), ImageDesc::new(Format::Depth32Float, [4, 2])]),
        (plain_state(), vec![row().with_samples(4), depth]),
        (plain_state(), vec![depth, depth]),
        (plain_state(), vec![row_of(Format::Rgba8Snorm)]),
        (plain_state(), vec![row_of(Format::R32Uint)]),
        (plain_state(), vec![row_of(Format::R8Unorm); 9]),
        (plain_state(), vec![row_of(Format::Rgba32Float); 3]),
        (plain_state().blend(Blend::ADD), vec![row_of(Format::R32Float)]),
        (plain_state().no_fragment(), vec![row()]),
        (plain_state().stencil(equal, equal), vec![row(), depth]),
        (plain_state().alpha_to_coverage(true), vec![row()]),
    ];
    let record = |(state, descs): (DrawState, Vec<ImageDesc>)| {
        move |rec: &mut Recording| {
            let targets: Vec<_> =
                (0..).zip(descs).map(|(n, desc)| rec.label(format!("t{n}")).image(desc)).collect();
            rec.draw(&flat(state), targets, cover(), paint(NONE, 0.0));
        }
    };
    assert_snapshot!(messages(&plain(), cases.map(record)), @"
    InvalidDraw: the draw with shader `flat` is not valid: its target, `t0` (4x1 rgba8unorm, 2 mip levels), is not one layer of one mip level of a 2D image
    InvalidDraw: the draw with shader `flat` is not valid: its target, `t1` (4x2 depth32float), differs in size or samples from the first (4x1 rgba8unorm)
    InvalidDraw: the draw with shader `flat` is not valid: its target, `t1` (4x1 depth32float), differs in size or samples from the first (4x1 rgba8unorm, 4 samples)
    InvalidDraw: the draw with shader `flat` is not valid: its target, `t1` (4x1 depth32float), is a second depth or stencil target
    UnsupportedFormat: `t0` is rgba8snorm, which the device cannot draw to
    FormatMismatch: `t0` is r32uint, but `@location(0)` of shader `flat` needs a format that vec4<f32> fills
    LimitExceeded: the draw with shader `flat` is over the device's limit `max_color_attachments`: it needs 9, and the limit is 8
    LimitExceeded: the draw with shader `flat` is over the device's limit `max_color_attachment_bytes_per_sample`: it needs 48, and the limit is 32
    UnsupportedFormat: `t0` is r32float, which the device cannot blend
    InvalidDraw: the draw with shader `flat` is not valid: it has a colour target, but no fragment entry point
    InvalidDraw: the draw with shader `flat` is not valid: it has a stencil test, but no stencil target
    InvalidDraw: the draw with shader `flat` is not valid: it turns alpha to coverage, but its targets are not multisampled
    ");
}

#[test]
fn geometry_that_does_not_suit_a_draw() {
    fn mesh(rec: &mut Recording, draw: Draw) -> Draw {
        draw.vertex_buffer(rec.label("v").buffer::<[f32; 2]>(3))
    }
    let mistakes: [fn(&mut Recording) -> Draw; 10] = [
        |_| cover(),
        |rec| mesh(rec, Draw::vertices(1..4)),
        |rec| cover().vertex_buffer(rec.label("v").buffer::<[f32; 3]>(3)),
        |rec| cover().vertex_buffer(rec.label("v").buffer::<i32>(6)),
        |rec| mesh(rec, cover().base_vertex(1)),
        |rec| mesh(rec, cover().instances(std::ops::Range { start: 2, end: 1 })),
        |rec| Draw::indirect(rec.label("args").buffer(5)),
        |rec| Draw::indirect(rec.buffer(4)).instances(0..2),
        |rec| mesh(rec, cover().viewport([0.0; 2], [-1.0, f32::NAN])),
        |rec| mesh(rec, cover().depth_range(1.0, 0.0)),
    ];
    let record = |mistake: fn(&mut Recording) -> Draw| {
        move |rec: &mut Recording| {
            let (target, draw) = (rec.image(row_of(Format::Rg8Unorm)), mistake(rec));
            rec.draw(&draw_shader(MESH, DrawState::new()), [target], draw, ());
        }
    };
    assert_snapshot!(messages(&plain(), mistakes.map(record)), @"
    InvalidDraw: the draw with shader `test` is not valid: it has 0 vertex buffers, but the shader takes 1
    InvalidDraw: the draw with shader `test` is not valid: its vertex buffer 0, `v`, holds 3 vertices, but 4 are needed
    InvalidDraw: the draw with shader `test` is not valid: its vertex buffer 0, `v`, has [f32; 3] elements, but the stride of its layout is 8
    InvalidDraw: the draw with shader `test` is not valid: its vertex buffer 0, `v`, holds i32, but its first attribute is float32x2
    InvalidDraw: the draw with shader `test` is not valid: it has a base vertex, but no indices
    InvalidDraw: the draw with shader `test` is not valid: its instances 2..1 run backwards
    InvalidDraw: the draw with shader `test` is not valid: it needs 4 u32 arguments for each draw, but `args` gives 5 of u32
    InvalidDraw: the draw with shader `test` is not valid: it is indirect, so its instances and base vertex come from its arguments
    InvalidDraw: the draw with shader `test` is not valid: its viewport of -1 by NaN at 0, 0 is negative, or far past the largest image, which is 8192 wide
    InvalidDraw: the draw with shader `test` is not valid: its depth range 1 to 0 does not rise within 0 to 1
    ");
}

#[test]
fn a_draw_that_binds_what_it_writes() {
    let wgsl = format!(
        "{COVER} @group(0) @binding(1) var seen: texture_2d<f32>;
        @fragment fn echo() -> @location(0) vec4f {{ return textureLoad(seen, vec2(0), 0); }}"
    );
    let record = |format| {
        let shader = draw_shader(&wgsl, DrawState::new());
        move |rec: &mut Recording| {
            let target = rec.label("target").image(row_of(format));
            rec.draw(&shader, [target], cover(), (paint(NONE, 0.0), target));
        }
    };
    assert_snapshot!(messages(&TestEngine::start(), [Format::Rgba8Unorm, Format::Depth32Float].map(record)), @"
    InvalidDraw: the draw with shader `test` is not valid: `target`, bound to `seen`, overlaps a target that it writes
    InvalidDraw: the draw with shader `test` is not valid: `target`, bound to `seen`, overlaps a target that it writes
    ");
}
