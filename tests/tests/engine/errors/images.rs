//! Images that are described, viewed, copied, bound or supplied wrongly.

use gpureel::wgpu::TextureUsages;
use gpureel::{Binding, Compare, Format, Grid, ImageDesc, ImageProxy, Inputs, Recording, Sampler};
use gpureel_tests::{TestEngine, shader};
use insta::assert_snapshot;

use super::{failure, messages, next_line, refusal};
use crate::images::{host_texture, next_texel};
use crate::support::plain;

const SQUARE: ImageDesc = ImageDesc::new(Format::Rgba8Unorm, [8, 8]);

fn square(format: Format) -> ImageDesc {
    ImageDesc::new(format, [8, 8])
}

fn named(rec: &mut Recording, name: &str, desc: ImageDesc) -> ImageProxy {
    rec.label(name).image(desc)
}

/// Binds an image `a`, and perhaps a sampler, to variables of these types.
fn bind(rec: &mut Recording, ty: &str, desc: ImageDesc, sampler: Option<(&str, Sampler, &str)>) {
    let (sampler_type, call) =
        sampler.map_or(("sampler", "textureDimensions(image)"), |s| (s.0, s.2));
    let wgsl = format!(
        "@group(0) @binding(0) var image: {ty}; @group(0) @binding(1) var mixer: {sampler_type};
         @compute @workgroup_size(1) fn main() {{ let value = {call}; }}"
    );
    let mut bindings = vec![Binding::from(named(rec, "a", desc))];
    bindings.extend(sampler.map(|(_, sampler, _)| sampler.into()));
    rec.dispatch(&shader("look", &wgsl), Grid::threads(1), bindings);
}

#[test]
fn an_error_points_to_the_declaration_or_the_command() {
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let line = next_line();
    rec.label("a").image(SQUARE.with_mips(5));
    assert_snapshot!(message!(InvalidImage, refusal(&engine, &rec, line)), @"`a` is not valid: it has 5 mip levels, and its size allows 1 to 4");

    let mut rec = Recording::new();
    let image = named(&mut rec, "a", SQUARE);
    let line = next_line();
    rec.label("fill").write_image(image, &[0u8; 255]);
    assert_snapshot!(message!(LengthMismatch, refusal(&engine, &rec, line)), @"command 0 (`fill`): the data has 255 elements, but `a` (8x8 rgba8unorm) needs 256");
}

#[test]
fn descriptions_that_no_device_or_not_this_one_has() {
    let descs = [
        SQUARE.with_mips(0),
        SQUARE.with_samples(3),
        SQUARE.with_samples(4).with_layers(2),
        ImageDesc::new_3d(Format::R8Unorm, [2; 3]).with_layers(2),
        ImageDesc::new_3d(Format::Depth32Float, [2; 3]),
        ImageDesc::new(Format::Bc7RgbaUnorm, [6, 4]),
        SQUARE.with_samples(16),
        ImageDesc::new(Format::R8Unorm, [u32::MAX; 2]).with_all_mips(),
        SQUARE.with_layers(u32::MAX),
    ];
    let engine = plain();
    let declare = |desc| {
        move |rec: &mut Recording| {
            let image = named(rec, "a", desc);
            rec.clear_image(image, [0.0; 4]);
        }
    };
    assert_snapshot!(messages(&engine, descs.map(declare)), @"
    InvalidImage: `a` is not valid: it has 0 mip levels, and its size allows 1 to 4
    InvalidImage: `a` is not valid: it has 3 samples, not 1, 2, 4, 8 or 16
    InvalidImage: `a` is not valid: a multisampled image must be 2D, with one mip level and one layer
    InvalidImage: `a` is not valid: only a 2D image can have layers
    InvalidImage: `a` is not valid: an image of depth32float must be 2D
    InvalidImage: `a` is not valid: 6x4 is not a whole number of the 4x4 blocks of bc7-rgba-unorm
    UnsupportedFormat: `a` is rgba8unorm, which the device cannot give 16 samples
    LimitExceeded: `a` is over the device's limit `max_texture_dimension_2d`: it needs 4294967295, and the limit is 8192
    LimitExceeded: `a` is over the device's limit `max_texture_array_layers`: it needs 4294967295, and the limit is 256
    ");
    for desc in descs {
        failure(&engine, engine.persistent_image(desc));
    }
}

#[test]
fn views_and_rectangles_that_an_image_lacks() {
    let views: [fn(ImageProxy) -> gpureel::ImageRect; 8] = [
        |image| image.mip(2).layer(0).into(),
        |image| image.layers(1..).layers(..3).into(),
        |image| image.depth().into(),
        |image| image.cast(Format::Bgra8Unorm).into(),
        |image| image.rect([0], [1]),
        |image| image.mip(1).rect([2, 0], [3, 1]),
        |image| image.mip(0).rect([u32::MAX; 3], [u32::MAX; 3]),
        |image| image.mip(u32::MAX).into(),
    ];
    let download = |view: fn(ImageProxy) -> gpureel::ImageRect| {
        move |rec: &mut Recording| {
            let image = named(rec, "a", SQUARE.with_mips(2).with_layers(3));
            rec.download_image::<u8>(view(image));
        }
    };
    assert_snapshot!(messages(&TestEngine::start(), views.map(download)), @"
    InvalidImage: the view of `a` is not valid: it asks for mip levels 2..3 of 2
    InvalidImage: the view of `a` is not valid: it asks for layers 0..3 of 2
    InvalidImage: the view of `a` is not valid: rgba8unorm has no depth
    InvalidImage: the view of `a` is not valid: rgba8unorm cannot be seen as bgra8unorm; only the sRGB curve can change
    InvalidImage: the rectangle of `a` is not valid: its view has 2 mip levels; take one with `mip`
    InvalidImage: the rectangle of `a` is not valid: [3, 1, 1] from [2, 0, 0] reaches outside [4, 4, 1]
    InvalidImage: the rectangle of `a` is not valid: [4294967295, 4294967295, 4294967295] from [4294967295, 4294967295, 4294967295] reaches outside [8, 8, 1]
    InvalidImage: the view of `a` is not valid: it asks for mip levels 4294967295..4294967295 of 2
    ");
}

#[test]
fn transfers_that_cannot_be_done() {
    type Mistake = fn(&mut Recording, ImageProxy, ImageProxy);
    let depth = square(Format::Depth32Float);
    let mistakes: [(ImageDesc, ImageDesc, Mistake); 19] = [
        (SQUARE, SQUARE, |rec, a, _| _ = rec.download_image::<f32>(a)),
        (SQUARE, SQUARE, |rec, a, _| _ = rec.download_image::<[u8; 3]>(a)),
        (SQUARE.with_samples(4), SQUARE, |rec, a, _| _ = rec.download_image::<u8>(a)),
        (square(Format::Depth24Plus), SQUARE, |rec, a, _| _ = rec.download_image::<u8>(a)),
        (square(Format::Depth24PlusStencil8), SQUARE, |rec, a, _| _ = rec.download_image::<u8>(a)),
        (depth, SQUARE, |rec, a, _| rec.write_image(a, &[0f32; 64])),
        (depth, SQUARE, |rec, a, _| _ = rec.download_image::<f32>(a.rect([0], [4]))),
        (SQUARE, SQUARE, |rec, a, _| {
            let buffer = rec.buffer::<u32>(63);
            rec.copy_from_image(a, buffer);
        }),
        (SQUARE, square(Format::Bgra8Unorm), |rec, a, b| rec.copy_image(a, b)),
        (SQUARE, SQUARE, |rec, a, b| rec.copy_image(a.rect([0, 0], [4, 8]), b)),
        (depth, SQUARE, |rec, a, _| rec.clear_image(a, [1.0; 4])),
        (depth, SQUARE, |rec, a, _| rec.clear_depth(a, f32::NAN)),
        (depth, SQUARE, |rec, a, _| rec.clear_stencil(a, 1)),
        (square(Format::Rg8Uint), SQUARE, |rec, a, _| rec.clear_image(a, [255.0, 256.0, 0.0, 0.0])),
        (square(Format::Rgba8Snorm), SQUARE, |rec, a, _| rec.clear_image(a, [0.5; 4])),
        (SQUARE, SQUARE, |rec, a, b| rec.resolve(a, b)),
        (SQUARE.with_samples(4), SQUARE.with_mips(2), |rec, a, b| rec.resolve(a, b.mip(1))),
        (SQUARE.with_samples(4), square(Format::Bgra8Unorm), |rec, a, b| rec.resolve(a, b)),
        (SQUARE, SQUARE, |rec, _, _| rec.clear_image(Recording::new().image(SQUARE), [0.0; 4])),
    ];
    let record = |(a, b, mistake): (ImageDesc, ImageDesc, Mistake)| {
        move |rec: &mut Recording| {
            let (a, b) = (named(rec, "a", a), named(rec, "b", b));
            mistake(rec, a, b);
        }
    };
    assert_snapshot!(messages(&plain(), mistakes.map(record)), @"
    FormatMismatch: `a` is rgba8unorm, but the download needs a format of f32
    FormatMismatch: `a` is rgba8unorm, but the download needs a format of [u8; 3] elements
    InvalidOperation: the download is not valid: `a` is multisampled; resolve it first
    InvalidOperation: the download is not valid: `a` has a depth24plus, whose bytes are the device's own
    InvalidOperation: the download is not valid: `a` has a depth and a stencil; take `depth()` or `stencil()` of it
    InvalidOperation: the upload is not valid: `a` has a depth32float, which only a clear, a draw or a copy of an image can write
    InvalidImage: the rectangle of `a` is not valid: depth, stencil and multisampled images are copied only in whole layers
    LengthMismatch: the buffer has 63 elements, but `a` (8x8 rgba8unorm) needs 64
    FormatMismatch: `b` is bgra8unorm, but a copy of `a` needs rgba8unorm; only a shader can convert
    InvalidOperation: the copy is not valid: `a` (4x8 rgba8unorm) and `b` (8x8 rgba8unorm) differ in size
    InvalidOperation: the clear is not valid: `a` is depth32float, which has no colour
    InvalidOperation: the clear is not valid: a depth of NaN is outside 0 to 1
    InvalidImage: the view of `a` is not valid: depth32float has no stencil
    InvalidOperation: the clear is not valid: `a` is rg8uint, which cannot hold 256
    UnsupportedFormat: `a` is rgba8snorm, which the device cannot clear to anything but zeros
    InvalidOperation: the resolve is not valid: `a` (8x8 rgba8unorm) is not a multisampled colour image
    InvalidOperation: the resolve is not valid: `b` (4x4 rgba8unorm) is not one layer and sample of the size of `a` (8x8 rgba8unorm, 4 samples)
    FormatMismatch: `b` is bgra8unorm, but a resolve of `a` needs rgba8unorm
    ForeignProxy: this image is from another recording; each has its own, unless they are joined
    ");
}

#[test]
fn a_bgra_or_srgb_target_where_a_shader_writes_rgba() {
    let record = |format| {
        move |rec: &mut Recording| {
            bind(rec, "texture_storage_2d<rgba8unorm, write>", square(format), None)
        }
    };
    assert_snapshot!(messages(&TestEngine::start(), [Format::Bgra8Unorm, Format::Rgba8UnormSrgb].map(record)), @"
    FormatMismatch: `a` is bgra8unorm, but `image` of shader `look` needs rgba8unorm; draw to it instead
    FormatMismatch: `a` is rgba8unorm-srgb, but `image` of shader `look` needs rgba8unorm; draw to it instead
    ");
}

#[test]
fn images_that_do_not_suit_their_variables() {
    let cases = [
        ("texture_2d<u32>", SQUARE),
        ("texture_depth_2d", SQUARE),
        ("texture_2d<f32>", square(Format::Depth24PlusStencil8)),
        ("texture_2d<f32>", SQUARE.with_layers(2)),
        ("texture_cube<f32>", SQUARE.with_layers(5)),
        ("texture_3d<f32>", SQUARE),
        ("texture_2d<f32>", SQUARE.with_samples(4)),
        ("texture_multisampled_2d<f32>", SQUARE),
        ("texture_storage_2d<rgba8unorm, write>", SQUARE.with_mips(2)),
        ("texture_storage_2d<rgba8unorm, read_write>", SQUARE),
        ("texture_2d<f32>", ImageDesc::new(Format::Rgba8Unorm, [0, 1])),
    ];
    let record = |(ty, desc)| move |rec: &mut Recording| bind(rec, ty, desc, None);
    assert_snapshot!(messages(&plain(), cases.map(record)), @"
    FormatMismatch: `a` is rgba8unorm, but `image` of shader `look` needs a format of unsigned integers
    FormatMismatch: `a` is rgba8unorm, but `image` of shader `look` needs a depth format
    FormatMismatch: `a` is depth24plus-stencil8, but `image` of shader `look` needs its `depth()` or its `stencil()`
    BindingMismatch: `image` of shader `look` needs one layer of a 2D image, but `a` is 8x8 rgba8unorm, 2 layers
    BindingMismatch: `image` of shader `look` needs 6 square layers, of an image with a multiple of 6, but `a` is 8x8 rgba8unorm, 5 layers
    BindingMismatch: `image` of shader `look` needs a 3D image, but `a` is 8x8 rgba8unorm
    BindingMismatch: `image` of shader `look` needs one sample, but `a` is 8x8 rgba8unorm, 4 samples
    BindingMismatch: `image` of shader `look` needs a multisampled image, but `a` is 8x8 rgba8unorm
    BindingMismatch: `image` of shader `look` needs one mip level, but `a` is 8x8 rgba8unorm, 2 mip levels
    UnsupportedFormat: `a` is rgba8unorm, which the device cannot bind as `read_write` storage
    EmptyBinding: `a` is empty, so it can be bound to `image` of shader `look` only over an empty grid
    ");
}

#[test]
fn samplers_that_do_not_suit_their_variables_or_images() {
    let (floats, depths) = (
        "textureSampleLevel(image, mixer, vec2(0.0), 0.0)",
        "textureSampleLevel(image, mixer, vec2(0.0), 0)",
    );
    let compared = "textureSampleCompareLevel(image, mixer, vec2(0.0), 0.0)";
    let cases = [
        ("texture_2d<f32>", Format::R32Float, ("sampler", Sampler::LINEAR, floats)),
        ("texture_depth_2d", Format::Depth32Float, ("sampler", Sampler::LINEAR, depths)),
        (
            "texture_depth_2d",
            Format::Depth32Float,
            ("sampler_comparison", Sampler::LINEAR, compared),
        ),
        (
            "texture_2d<f32>",
            Format::R8Unorm,
            ("sampler", Sampler::LINEAR.compare(Compare::Less), floats),
        ),
        ("texture_2d<f32>", Format::R8Unorm, ("sampler", Sampler::NEAREST.anisotropy(4), floats)),
        (
            "texture_2d<f32>",
            Format::R8Unorm,
            ("sampler", Sampler::NEAREST.lod_clamp(2.0, 1.0), floats),
        ),
    ];
    let record = |(ty, format, sampler)| {
        move |rec: &mut Recording| bind(rec, ty, square(format), Some(sampler))
    };
    assert_snapshot!(messages(&plain(), cases.map(record)), @"
    UnsupportedFormat: `a` is r32float, which the device cannot sample with a linear filter
    BindingMismatch: `mixer` of shader `look` needs a nearest sampler, since it samples depths or integers, but what is bound is a linear one
    BindingMismatch: `mixer` of shader `look` needs a sampler that compares, but what is bound is one that does not
    BindingMismatch: `mixer` of shader `look` needs a sampler that does not compare, but what is bound is one that does
    InvalidImage: the sampler for `mixer` is not valid: its anisotropy is above 1, so every filter must be linear
    InvalidImage: the sampler for `mixer` is not valid: its level of detail runs from 2 to 1
    ");
}

#[test]
fn bindings_of_the_wrong_kind_or_that_overlap() {
    let mistakes: [fn(&mut Recording, ImageProxy); 6] = [
        |rec, a| rec.dispatch(&next_texel(), Grid::threads(1), (a, a)),
        |rec, a| rec.dispatch(&next_texel(), Grid::threads(1), (a, Sampler::LINEAR)),
        |rec, a| rec.dispatch(&next_texel(), Grid::threads(1), (a, Binding::inline(1u32))),
        |rec, a| {
            let buffer = rec.label("b").buffer::<u32>(1);
            rec.dispatch(&next_texel(), Grid::threads(1), (buffer, a));
        },
        |rec, a| rec.dispatch(&gpureel_tests::increment(), Grid::threads(1), a),
        |rec, a| _ = rec.callback("ui", Sampler::LINEAR, a),
    ];
    let record = |mistake: fn(&mut Recording, ImageProxy)| {
        move |rec: &mut Recording| {
            let image = named(rec, "a", square(Format::R32Uint));
            mistake(rec, image);
        }
    };
    assert_snapshot!(messages(&TestEngine::start(), mistakes.map(record)), @"
    OverlappingBindings: `dst` of shader `next texel` can be written, and overlaps `src` in `a`
    BindingMismatch: `dst` of shader `next texel` needs an image, but what is bound is a sampler
    BindingMismatch: `dst` of shader `next texel` needs an image, but what is bound is an inline value
    BindingMismatch: `src` of shader `next texel` needs an image, but `b` is a buffer
    BindingMismatch: `data` of shader `increment` needs a buffer, but `a` is an image
    InvalidOperation: the callback is not valid: it can read and write only buffers and images
    ");
}

#[test]
fn images_that_do_not_fit_their_ports() {
    let (engine, other, mut rec) = (TestEngine::start(), TestEngine::start(), Recording::new());
    let desc = square(Format::R32Uint);
    let (from, to) = (rec.external_image("from", desc), rec.external_image("to", desc));
    rec.dispatch(&next_texel(), Grid::threads(1), (from.image(), to.image()));
    let sound = engine.persistent_image(desc).unwrap();
    let sound = || Inputs::new().with(from, &sound);
    let run = |inputs| failure(&engine, engine.run_recording_with(&rec, &inputs));

    let surface =
        host_texture(&engine, square(Format::Bgra8UnormSrgb), TextureUsages::RENDER_ATTACHMENT);
    assert_snapshot!(message!(ImageMismatch, run(sound().with(to, &surface))), @"the image supplied for `to` is 8x8 bgra8unorm-srgb, but the port is 8x8 r32uint");
    let small =
        engine.persistent_image(ImageDesc::new(Format::R32Uint, [8, 4]).with_mips(2)).unwrap();
    assert_snapshot!(message!(ImageMismatch, run(sound().with(to, &small))), @"the image supplied for `to` is 8x4 r32uint, 2 mip levels, but the port is 8x8 r32uint");
    let sampled = host_texture(&engine, desc, TextureUsages::TEXTURE_BINDING);
    assert_snapshot!(message!(MissingUsage, run(sound().with(to, &sampled))), @"what was supplied for `to` lacks the usage STORAGE_BINDING");
    let both = host_texture(
        &engine,
        desc,
        TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
    );
    assert_snapshot!(message!(AliasedPorts, run(Inputs::new().with(from, &both).with(to, &both))), @"one buffer or image is supplied for both `to`, which is written, and `from`");
    let foreign = other.persistent_image(desc).unwrap();
    assert_snapshot!(message!(ForeignPersistent, run(sound().with(to, &foreign))), @"the persistent buffer or image supplied for `to` belongs to another engine");
}
