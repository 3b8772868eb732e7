//! Render passes, and the memory of images.

use gpureel::{Binding, Draw, DrawState, Format, ImageDesc, ImageProxy, Recording, Shader};
use insta::assert_snapshot;

use super::plan;

const COLOR: ImageDesc = ImageDesc::new(Format::Rgba8Unorm, [64, 4]);

/// Draws with one variable, which `declaration` gives and `color` reads.
fn draw<const N: usize>(
    rec: &mut Recording,
    targets: [ImageProxy; N],
    [declaration, color]: [&str; 2],
    bindings: Vec<Binding<'_>>,
) {
    let wgsl = format!(
        "{declaration}
        @vertex fn corner() -> @builtin(position) vec4f {{ return vec4f(); }}
        @fragment fn paint() -> @location(0) vec4f {{ return {color}; }}"
    );
    let shader = Shader::wgsl("paint", &wgsl).build_draw(&DrawState::new()).unwrap();
    rec.draw(&shader, targets, Draw::vertices(0..3), bindings);
}

const WHITE: [&str; 2] = ["", "vec4f(1.0)"];
const OF_BUFFER: [&str; 2] = ["@group(0) @binding(0) var<uniform> color: vec4f;", "color"];
const OF_IMAGE: [&str; 2] =
    ["@group(0) @binding(0) var image: texture_2d<f32>;", "textureLoad(image, vec2u(), 0)"];

fn screen(rec: &mut Recording) -> ImageProxy {
    rec.external_image("screen", COLOR).image()
}

#[test]
fn a_pass_whose_target_nothing_reads_is_culled() {
    let mut rec = Recording::new();
    let (unused, screen) = (rec.label("unused").image(COLOR), screen(&mut rec));
    rec.clear_image(unused, [1.0; 4]);
    draw(&mut rec, [unused], WHITE, vec![]);
    draw(&mut rec, [screen], WHITE, vec![]);
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 2, fused: 0
    draws: 1, render passes: 1
    memory: 0 bytes, or 0 without reuse
    rendering
      - render: to `screen`@port (load, store)
          #2 draw `paint`
    ");
}

#[test]
fn neighbours_merge_across_an_upload_to_the_buffer_that_both_read() {
    let mut rec = Recording::new();
    let (screen, color) = (screen(&mut rec), rec.label("color").upload(&[0.25f32; 4]));
    draw(&mut rec, [screen], OF_BUFFER, vec![color.into()]);
    rec.write(color, &[0.5; 4]);
    draw(&mut rec, [screen], OF_BUFFER, vec![color.into()]);
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    draws: 2, render passes: 1
    memory: 32 bytes, or 32 without reuse
      slot 0: 16 bytes
      slot 1: 16 bytes
    transfers
      - #0 (color) upload: to `color`@0
        #2 upload: to `color`@1
    rendering
      - render: to `screen`@port (load, store)
          #1 draw `paint`: reads `color`@0
          #3 draw `paint`: reads `color`@1
    ");
}

#[test]
fn a_clear_becomes_the_load_of_the_next_pass() {
    let mut rec = Recording::new();
    let screen = screen(&mut rec);
    rec.clear_image(screen, [0.5; 4]);
    draw(&mut rec, [screen], WHITE, vec![]);
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    draws: 1, render passes: 1
    memory: 0 bytes, or 0 without reuse
    rendering
      - render: to `screen`@port (clear, store)
          #1 draw `paint`
    ");
}

#[test]
fn a_resolve_joins_the_pass_that_drew_its_samples() {
    let mut rec = Recording::new();
    let (samples, screen) = (rec.label("samples").image(COLOR.with_samples(4)), screen(&mut rec));
    draw(&mut rec, [samples], WHITE, vec![]);
    rec.resolve(samples, screen);
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    draws: 1, render passes: 1
    memory: 4096 bytes, or 4096 without reuse
      slot 0: 4096 bytes, 64x4 rgba8unorm, 4 samples
    rendering
      - render: to `samples`@0 (clear, discard) resolved to `screen`@port
          #0 draw `paint`
    ");
}

#[test]
fn depth_is_not_stored_after_its_last_pass() {
    let mut rec = Recording::new();
    let depth = rec.label("depth").image(ImageDesc::new(Format::Depth32Float, [64, 4]));
    let (screen, other) = (screen(&mut rec), rec.external_image("other", COLOR).image());
    rec.clear_depth(depth, 1.0);
    draw(&mut rec, [other, depth], WHITE, vec![]);
    draw(&mut rec, [screen, depth], WHITE, vec![]);
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    draws: 2, render passes: 2
    memory: 1024 bytes, or 1024 without reuse
      slot 0: 1024 bytes, 64x4 depth32float
    rendering
      - render: to `other`@port (load, store), to `depth`@0 (clear, store)
          #1 draw `paint`
      - render: to `screen`@port (load, store), to `depth`@0 (load, discard)
          #2 draw `paint`
    ");
}

#[test]
fn alike_images_whose_lives_do_not_meet_share_a_slot() {
    let mut rec = Recording::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| rec.label(name).image(COLOR));
    let (unlike, screen) = (rec.label("unlike").image(COLOR.with_mips(2)), screen(&mut rec));
    draw(&mut rec, [a], WHITE, vec![]);
    for [from, to] in [[a, b], [b, c], [c, unlike.mip(0)], [unlike, screen]] {
        draw(&mut rec, [to], OF_IMAGE, vec![from.into()]);
    }
    assert_snapshot!(plan(&rec), @"
    dispatches: 0, waves: 0, passes: 0, culled: 0, fused: 0
    draws: 5, render passes: 6
    memory: 3328 bytes, or 4352 without reuse
      slot 0: 1024 bytes, 64x4 rgba8unorm
      slot 1: 1024 bytes, 64x4 rgba8unorm
      slot 2: 1280 bytes, 64x4 rgba8unorm, 2 mip levels
    rendering
      - render: to `a`@0 (clear, store)
          #0 draw `paint`
      - render: to `b`@1 (clear, store)
          #1 draw `paint`: reads `a`@0
      - render: to `c`@0 (clear, store)
          #2 draw `paint`: reads `b`@1
      - render: to `unlike`@2 (clear, store)
          #3 draw `paint`: reads `c`@0
      - render: to `unlike`@2 mip 1 layer 0 (clear, store)
      - render: to `screen`@port (load, store)
          #4 draw `paint`: reads `unlike`@2
    ");
}
