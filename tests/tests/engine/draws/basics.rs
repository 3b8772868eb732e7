//! What a draw puts in its targets.

use gpureel::{
    Binding, Blend, BlendFactor, BlendOperation, Compare, DrawState, Face, Format, FrontFace,
    ImageDesc, Inputs, Recording, Sampler, Stencil, StencilOperation,
};
use gpureel_tests::TestEngine;

use super::*;
use crate::support::plain;

#[test]
fn draws_land_in_order_over_a_clear_and_within_their_scissors() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let target = rec.scratch_image(row());
    rec.clear_image(target, [0.0, 0.0, 1.0, 1.0]);
    rec.draw(&shader, [target], columns(1, 2), paint(RED, 0.0));
    rec.draw(&shader, [target], columns(2, 1), paint(GREEN, 0.0));
    assert_eq!(colors(&engine, rec, target), [BLUE, RED, GREEN, BLUE]);
    assert_eq!(engine.statistics().render_passes, 1);
}

#[test]
fn a_viewport_or_scissor_belongs_to_its_own_draw_and_may_reach_past_the_target() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let target = rec.image(row());
    rec.draw(&shader, [target], columns(0, 1).viewport([0.0, 0.0], [1.0, 1.0]), paint(RED, 0.0));
    rec.draw(&shader, [target], columns(3, 1000), paint(GREEN, 0.0));
    rec.draw(&shader, [target], cover().viewport([1.0, 0.0], [1.0, 1.0]), paint(BLUE, 0.0));
    rec.draw(&shader, [target], columns(4, 1), paint(BLUE, 0.0));
    assert_eq!(colors(&engine, rec, target), [RED, BLUE, NONE, GREEN]);
}

#[test]
fn the_nearer_fragment_wins_and_its_depth_can_be_downloaded() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let (target, depth) = (rec.image(row()), rec.image(row_of(Format::Depth32Float)));
    rec.clear_depth(depth, 1.0);
    rec.draw(&shader, [target, depth], columns(0, 2), paint(RED, 0.25));
    rec.draw(&shader, [depth, target], columns(1, 2), paint(GREEN, 1.0));
    rec.draw(&shader, [target, depth], columns(1, 2).depth_range(0.0, 0.5), paint(BLUE, 1.0));
    let depths = rec.download_image::<f32>(depth);
    let out = rec.download_image::<[u8; 4]>(target);
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [RED, RED, BLUE, NONE]);
    assert_eq!(downloads.read(depths).unwrap(), [0.25, 0.25, 0.5, 1.0]);
}

#[test]
fn a_draw_without_a_fragment_writes_depth_that_a_later_one_tests_and_reads() {
    let prepass = flat(DrawState::new().no_fragment());
    let shade = draw_shader(
        &format!(
            "{COVER} @group(0) @binding(1) var depths: texture_depth_2d;
            @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) f32 {{
                return textureLoad(depths, vec2u(at.xy), 0) + 10.0;
            }}"
        ),
        DrawState::new().depth_write(false).depth_test(Compare::Greater),
    );
    for format in [Format::Depth32Float, Format::Depth24PlusStencil8] {
        let (engine, mut rec) = (TestEngine::start(), Recording::new());
        let (target, depth) = (rec.image(row_of(Format::R32Float)), rec.image(row_of(format)));
        rec.clear_depth(depth, 1.0);
        rec.draw(&prepass, [depth], columns(1, 2), paint(NONE, 0.25));
        rec.draw(&shade, [target, depth], cover(), (paint(NONE, 0.5), depth.depth()));
        let rounded: Vec<f32> =
            texels::<f32>(&engine, rec, target).iter().map(|v| (v * 100.0).round()).collect();
        assert_eq!(rounded, [0.0, 1025.0, 1025.0, 0.0], "{format}");
    }
}

#[test]
fn a_stencil_masks_later_draws_and_can_be_written_and_read() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let state = |stencil| DrawState::new().depth_test(Compare::Always).stencil(stencil, stencil);
    let mark = flat(
        state(Stencil::test(Compare::Always).on_pass(StencilOperation::Replace))
            .write_mask([false; 4]),
    );
    let masked = flat(state(Stencil::test(Compare::Equal)));
    let (target, mask) = (rec.image(row()), rec.image(row_of(Format::Depth24PlusStencil8)));
    rec.write_image(mask.stencil(), &[7u8, 0, 0, 3]);
    rec.draw(&mark, [target, mask], columns(1, 1).stencil_reference(7), paint(BLUE, 0.0));
    rec.draw(&masked, [target, mask], cover().stencil_reference(7), paint(RED, 0.0));
    rec.draw(&masked, [target, mask], cover(), paint(GREEN, 0.0));
    let stencil = rec.download_image::<u8>(mask.stencil());
    let out = rec.download_image::<[u8; 4]>(target);
    let downloads = engine.run_recording(&rec).unwrap();
    assert_eq!(downloads.read(out).unwrap(), [RED, RED, GREEN, NONE]);
    assert_eq!(downloads.read(stencil).unwrap(), [7, 7, 0, 3]);
}

#[test]
fn blends_mix_with_the_target() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let constant = Blend::new(BlendFactor::Constant, BlendOperation::Add, BlendFactor::Zero);
    let target = rec.image(row_of(Format::Rgba16Float));
    rec.clear_image(target, [0.0, 0.0, 1.0, 1.0]);
    let half_red = || Binding::inline([1.0f32, 0.0, 0.0, 0.5, 0.0]);
    for (column, blend) in
        (0..).zip([Blend::ALPHA, Blend::PREMULTIPLIED_ALPHA, Blend::ADD, constant])
    {
        let draw = columns(column, 1).blend_constant([0.25; 4]);
        rec.draw(&flat(DrawState::new().blend(blend)), [target], draw, half_red());
    }
    let values: Vec<f32> =
        texels::<half::f16>(&engine, rec, target).into_iter().map(f32::from).collect();
    let expected =
        [[0.5, 0.0, 0.5, 1.0], [1.0, 0.0, 0.5, 1.0], [1.0, 0.0, 1.0, 1.5], [0.25, 0.0, 0.0, 0.125]];
    assert_eq!(values, expected.as_flattened());
}

#[test]
fn each_of_several_targets_has_its_own_output_and_state() {
    let shader = draw_shader(
        &format!(
            "{COVER} struct Out {{ @location(0) color: vec4f, @location(1) id: u32 }}
            @fragment fn both() -> Out {{ return Out(flat.color, 42u); }}"
        ),
        DrawState::new().blend(Blend::ADD).target(1, None, [true; 4]),
    );
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let (color, ids, untouched) =
        (rec.image(row()), rec.image(row_of(Format::R32Uint)), rec.image(row()));
    rec.clear_image(color, [0.0, 1.0, 0.0, 0.0]);
    rec.clear_image(ids, [9.0; 4]);
    rec.clear_image(untouched, [0.0, 0.0, 1.0, 1.0]);
    rec.draw(&shader, [color, ids, untouched], columns(0, 1), paint(RED, 0.0));
    let outs =
        [color, ids, untouched].map(|image| rec.download_image::<u8>(image.rect([0, 0], [2, 1])));
    let downloads = engine.run_recording(&rec).unwrap();
    let expected = [
        [255, 255, 0, 255, 0, 255, 0, 0],
        [42, 0, 0, 0, 9, 0, 0, 0],
        [0, 0, 255, 255, 0, 0, 255, 255],
    ];
    assert_eq!(outs.map(|out| downloads.read(out).unwrap()), expected);
}

#[test]
fn a_face_is_culled_by_its_winding() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let target = rec.image(row());
    let ways = [
        (FrontFace::Ccw, Face::Back),
        (FrontFace::Ccw, Face::Front),
        (FrontFace::Cw, Face::Back),
        (FrontFace::Cw, Face::Front),
    ];
    for (column, (front, culled)) in (0..).zip(ways) {
        rec.draw(
            &flat(DrawState::new().front_face(front).cull(culled)),
            [target],
            columns(column, 1),
            paint(RED, 0.0),
        );
    }
    assert_eq!(colors(&engine, rec, target), [RED, NONE, NONE, RED]);
}

/// Covers what is left of `flat.edge`, in texels. Mesa 22 misplaces a multisampled scissor.
fn left_part() -> DrawShader {
    draw_shader(
        "struct Flat { color: vec4f, edge: f32 }
        @group(0) @binding(0) var<uniform> flat: Flat;
        @vertex fn left(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            let edge = flat.edge / 2.0 - 1.0;
            return vec4f(array(vec2f(edge, -9.0), vec2f(edge, 9.0), vec2f(-9.0, 0.0))[index], 0.0, 1.0);
        }
        @fragment fn paint() -> @location(0) vec4f { return flat.color; }",
        DrawState::new(),
    )
}

#[test]
fn a_resolve_averages_the_samples_within_the_pass_that_drew_them() {
    let (engine, shader, mut rec) = (TestEngine::start(), left_part(), Recording::new());
    let (samples, target) = (rec.image(row().with_samples(4)), rec.scratch_image(row()));
    rec.draw(&shader, [samples], cover(), paint(RED, 1.5));
    rec.resolve(samples, target);
    let [first, edge, rest @ ..] = &colors(&engine, rec, target)[..] else { panic!("too few") };
    assert_eq!((*first, rest), (RED, &[NONE; 2][..]));
    assert!(matches!(edge, [127 | 128, 0, 0, 127 | 128]), "{edge:?}");
    assert_eq!(engine.statistics().render_passes, 1);
}

#[test]
fn a_draw_after_a_resolve_changes_only_the_samples() {
    let (engine, shader, mut rec) = (TestEngine::start(), left_part(), Recording::new());
    let samples = rec.image(row().with_samples(4));
    let both = rec.image(row().with_layers(2));
    rec.draw(&shader, [samples], cover(), paint(RED, 2.0));
    rec.resolve(samples, both.layer(0));
    rec.draw(&shader, [samples], cover(), paint(GREEN, 1.0));
    rec.resolve(samples, both.layer(1));
    assert_eq!(colors(&engine, rec, both), [RED, RED, NONE, NONE, GREEN, RED, NONE, NONE]);
}

#[test]
fn each_mip_level_is_drawn_from_the_one_before() {
    let halve = draw_shader(
        &format!(
            "{COVER} @group(1) @binding(0) var above: texture_2d<f32>;
            @group(1) @binding(1) var mixer: sampler;
            @fragment fn halve(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                return textureSample(above, mixer, 2.0 * at.xy / vec2f(textureDimensions(above)));
            }}"
        ),
        DrawState::new(),
    );
    let (engine, mut rec) = (plain(), Recording::new());
    let image = rec.scratch_image(ImageDesc::new(Format::R8Unorm, [4, 2]).with_all_mips());
    rec.write_image(image.mip(0), &[0u8, 40, 200, 200, 80, 120, 200, 200]);
    for level in 1..image.mip_count() {
        rec.draw(
            &halve,
            [image.mip(level)],
            cover(),
            (paint(NONE, 0.0), image.mip(level - 1), Sampler::LINEAR),
        );
    }
    assert_eq!(texels::<u8>(&engine, rec, image.mips(1..)), [60, 200, 130]);
}

#[test]
fn an_srgb_view_encodes_what_is_drawn_or_cleared_through_it() {
    let (engine, shader, mut rec) = (TestEngine::start(), flat(DrawState::new()), Recording::new());
    let target = rec.image(row());
    let srgb = target.cast(Format::Rgba8UnormSrgb);
    rec.clear_image(srgb, [0.2, 0.0, 0.0, 1.0]);
    rec.draw(&shader, [target], columns(1, 1), paint([51, 0, 0, 255], 0.0));
    rec.draw(&shader, [srgb], columns(2, 1), paint([0, 51, 0, 255], 0.0));
    let got = colors(&engine, rec, target);
    let expected = [[124u8, 0, 0, 255], [51, 0, 0, 255], [0, 124, 0, 255], [124, 0, 0, 255]];
    let mut pairs = got.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 1), "{got:?}");
}

#[test]
fn immediates_and_parameters_reach_both_stages_with_or_without_the_feature() {
    let shader = draw_shader(
        "var<immediate> flat: vec4f;
        @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, flat.a);
        }
        @fragment fn paint() -> @location(0) vec4f { return flat; }",
        DrawState::new(),
    );
    let mut rec = Recording::new();
    let (target, color) = (rec.image(row()), rec.param::<[f32; 4]>("color"));
    rec.draw(&shader, [target], columns(0, 1), Binding::inline([1.0f32, 0.0, 0.0, 1.0]));
    rec.draw(&shader, [target], columns(1, 1), color);
    let out = rec.download_image::<[u8; 4]>(target);
    for engine in [TestEngine::start(), plain()] {
        let program = engine.compile(&rec).unwrap();
        for (value, expected) in [([0.0, 1.0, 0.0, 1.0], GREEN), ([0.0, 0.0, 1.0, 1.0], BLUE)] {
            let downloads = program.run(&Inputs::new().with(color, value)).unwrap();
            assert_eq!(downloads.read(out).unwrap(), [RED, expected, NONE, NONE]);
        }
    }
}
