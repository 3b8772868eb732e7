//! Bindings that do not suit their shader.

use gpureel::{Binding, Draw, DrawState, Format, Grid, ImageDesc, Recording, Shader};
use gpureel_tests::{TestEngine, increment, next, shader};
use insta::assert_snapshot;

use super::{messages, next_line, refusal};

/// A particle holds 20 bytes, and its alignment makes that a stride of 32.
fn particles() -> Shader {
    shader(
        "particles",
        "struct Particle { position: vec4f, mass: f32 }
         @group(0) @binding(0) var<storage, read_write> all: array<Particle>;
         @compute @workgroup_size(1) fn main() { all[0].mass = 1.0; }",
    )
}

fn tint() -> Shader {
    shader(
        "tint",
        "@group(0) @binding(0) var<uniform> colour: vec4f;
         @compute @workgroup_size(1) fn main() { _ = colour.x; }",
    )
}

#[test]
fn a_misspelt_variable() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let y = rec.label("y").buffer::<u32>(4);
    let line = next_line();
    rec.label("step").dispatch(&next(), Grid::groups(1), [("src", x), ("dts", y)]);
    let message = message!(UnknownVariable, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): shader `next` has no variable `dts`; did you mean `dst`?");
}

#[test]
fn arrays_of_other_numbers() {
    let source =
        "@vertex fn place(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }";
    let place = Shader::wgsl("place", source).build_draw(&DrawState::new()).unwrap();
    let tinted = |rec: &mut Recording, with| rec.dispatch(&tint(), Grid::groups(1), [with]);
    let mistakes: [&dyn Fn(&mut Recording); 7] = [
        &|rec| tinted(rec, Binding::inline([1, 2, 3, 4])),
        &|rec| tinted(rec, Binding::inline([[1u32; 2]; 2])),
        &|rec| tinted(rec, Binding::inline([half::f16::ONE; 8])),
        &|rec| {
            let port = rec.param::<[f64; 2]>("p");
            tinted(rec, port.into());
        },
        &|rec| {
            let x = rec.label("x").buffer::<[i32; 4]>(1);
            tinted(rec, x.into());
        },
        &|rec| {
            rec.label("a").upload_image(ImageDesc::new(Format::Rgba32Float, [1, 1]), &[[1u32; 4]]);
        },
        &|rec| {
            let depth = rec.image(ImageDesc::new(Format::Depth32Float, [1, 1]));
            let corners = rec.label("x").buffer::<[i32; 4]>(3);
            rec.draw(&place, [depth], Draw::vertices(0..3).vertex_buffer(corners), ());
        },
    ];
    assert_snapshot!(messages(&TestEngine::start(), mistakes), @r"
    ScalarMismatch: the inline value holds i32, but `colour` of shader `tint` is made of f32
    ScalarMismatch: the inline value holds u32, but `colour` of shader `tint` is made of f32
    ScalarMismatch: the inline value holds f16, but `colour` of shader `tint` is made of f32
    ScalarMismatch: `p` holds f64, but `colour` of shader `tint` is made of f32
    ScalarMismatch: `x` holds i32, but `colour` of shader `tint` is made of f32
    FormatMismatch: `a` is rgba32float, but the upload needs a format of [u32; 4] elements
    InvalidDraw: the draw with shader `place` is not valid: its vertex buffer 0, `x`, holds i32, but its first attribute is float32x4
    ");

    let mut rec = Recording::new();
    tinted(&mut rec, Binding::inline([[1f32; 2]; 2]));
    tinted(&mut rec, Binding::inline([0u8; 16]));
    rec.upload_image(ImageDesc::new(Format::Rgba16Float, [1, 1]), &[[1u32; 2]]);
    TestEngine::start().run_recording(&rec).unwrap();
}

#[test]
fn a_binding_too_many() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let y = rec.label("y").buffer::<u32>(4);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::groups(1), (x, y));
    let message = message!(TooManyBindings, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): 2 bindings were given, but shader `increment` uses 1");
}

#[test]
fn a_binding_too_few() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&next(), Grid::groups(1), x);
    let message = message!(MissingBinding, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): shader `next` uses `dst`, but nothing is bound to it");
}

#[test]
fn a_variable_bound_twice() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let y = rec.label("y").buffer::<u32>(4);
    let line = next_line();
    rec.label("step").dispatch(&next(), Grid::groups(1), (x, y, ("src", x)));
    let message = message!(DuplicateBinding, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `src` of shader `next` is bound twice");
}

#[test]
fn floats_for_integers() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0.0f32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::groups(1), x);
    let message = message!(ScalarMismatch, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `x` holds f32, but `data` of shader `increment` is made of u32");
}

#[test]
fn a_struct_without_its_padding() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[[0.0f32; 5]; 8]);
    let line = next_line();
    rec.label("step").dispatch(&particles(), Grid::groups(1), x);
    let message = message!(StrideMismatch, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `x` has elements of 20 bytes, but those of `all` in shader `particles` have a stride of 32");
}

#[test]
fn a_buffer_smaller_than_its_variable() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0.0f32; 3]);
    let line = next_line();
    rec.label("step").dispatch(&tint(), Grid::groups(1), x);
    let message = message!(BindingSize, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `x` has 12 bytes, but `colour` of shader `tint` needs 16");
}

#[test]
fn an_inline_value_smaller_than_its_variable() {
    let mut rec = Recording::new();

    let line = next_line();
    rec.label("step").dispatch(&tint(), Grid::groups(1), Binding::inline(1.0f32));
    let message = message!(BindingSize, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 0 (`step`): the inline value has 4 bytes, but `colour` of shader `tint` needs 16");
}

#[test]
fn a_buffer_that_ends_within_an_element() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0.0f32; 10]);
    let line = next_line();
    rec.label("step").dispatch(&particles(), Grid::groups(1), x);
    let message = message!(PartialElement, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): the 40 bytes of `x` do not end on a whole element of `all` in shader `particles`, whose array starts at byte 0 and has a stride of 32");
}

#[test]
fn an_empty_range_over_a_grid_that_is_not() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&increment(), Grid::groups(1), x.slice(..0));
    let message = message!(EmptyBinding, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `x` is empty, so it can be bound to `data` of shader `increment` only over an empty grid");
}

#[test]
fn an_inline_value_for_a_storage_variable() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&next(), Grid::groups(1), (Binding::inline(1u32), x));
    let message = message!(InlineStorage, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `src` of shader `next` is a storage variable and needs a buffer, not an inline value");
}

#[test]
fn a_written_range_that_overlaps_another() {
    let mut rec = Recording::new();
    let x = rec.label("x").upload(&[0u32; 4]);
    let line = next_line();
    rec.label("step").dispatch(&next(), Grid::groups(1), (x.slice(..3), x.slice(2..)));
    let message = message!(OverlappingBindings, refusal(&TestEngine::start(), &rec, line));
    assert_snapshot!(message, @"command 1 (`step`): `dst` of shader `next` can be written, and overlaps `src` in `x`");
}
