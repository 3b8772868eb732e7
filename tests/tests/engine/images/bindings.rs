//! Images and samplers in dispatches.

use gpureel::{
    AddressMode, Binding, Compare, Engine, Format, Grid, ImageDesc, ImageProxy, Recording, Sampler,
};
use gpureel_tests::{TestEngine, shader};

use super::{next_texel, with_image_features};
use crate::draws::texels;
use crate::support::{plain, run};

/// The value of a WGSL `expression` over `image` and, if it is given, `mixer`.
fn evaluate(
    engine: &Engine,
    mut rec: Recording,
    (ty, image): (&str, ImageProxy),
    mixer: Option<(&str, Sampler)>,
    expression: &str,
) -> f32 {
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> out: f32;
         @group(0) @binding(1) var image: {ty};
         @group(1) @binding(0) var mixer: {};
         @compute @workgroup_size(1) fn main() {{ out = f32({expression}); }}",
        mixer.map_or("sampler", |(ty, _)| ty)
    );
    let out = rec.buffer::<f32>(1);
    let mut bindings = vec![Binding::from(out), image.into()];
    bindings.extend(mixer.map(|(_, sampler)| sampler.into()));
    rec.dispatch(&shader("evaluate", &wgsl), Grid::threads(1), bindings);
    run(engine, rec, out)[0]
}

#[test]
fn a_dispatch_reads_one_level_or_layer_of_an_image_and_writes_another() {
    let (engine, step, mut rec) = (with_image_features(), next_texel(), Recording::new());
    let image = rec.image(ImageDesc::new(Format::R32Uint, [2, 1]).with_all_mips().with_layers(2));
    rec.write_image(image.mip(0).layer(0), &[10u32, 20]);
    rec.dispatch(&step, Grid::threads(2), (image.mip(0).layer(0), image.mip(0).layer(1)));
    rec.dispatch(
        &step,
        Grid::threads(1),
        (("dst", image.mip(1).layer(1)), ("src", image.mip(0).layer(1))),
    );
    assert_eq!(texels::<u32>(&engine, rec, image), [10, 20, 11, 21, 0, 12]);
}

#[test]
fn a_view_takes_the_dimension_of_its_variable() {
    let engine = TestEngine::start();
    let layers = ImageDesc::new(Format::R8Uint, [1, 1]).with_layers(13);
    type View = fn(ImageProxy) -> ImageProxy;
    let cases: [(_, _, View, _, _); 5] = [
        (
            "texture_1d<u32>",
            ImageDesc::new_1d(Format::R8Uint, 13),
            |i| i,
            "textureLoad(image, 5, 0).r",
            5.0,
        ),
        (
            "texture_3d<u32>",
            ImageDesc::new_3d(Format::R8Uint, [1, 1, 13]),
            |i| i,
            "textureLoad(image, vec3(0, 0, 6), 0).r",
            6.0,
        ),
        ("texture_2d<u32>", layers, |i| i.layer(7), "textureLoad(image, vec2(0), 0).r", 7.0),
        (
            "texture_2d_array<u32>",
            layers,
            |i| i.layers(2..).layers(1..5),
            "textureLoad(image, vec2(0), 1, 0).r * 10u + textureNumLayers(image)",
            44.0,
        ),
        (
            "texture_2d_array<u32>",
            layers,
            |i| i.layer(9),
            "textureLoad(image, vec2(0), 0, 0).r",
            9.0,
        ),
    ];
    for (ty, desc, view, expression, expected) in cases {
        let mut rec = Recording::new();
        let image = rec.upload_image(desc, (0..13u8).collect::<Vec<_>>());
        assert_eq!(evaluate(&engine, rec, (ty, view(image)), None, expression), expected, "{ty}");
    }
    for (ty, layers, index, expected) in
        [("texture_cube<f32>", 1..7, "", 3.0), ("texture_cube_array<f32>", 1..13, "1,", 9.0)]
    {
        let mut rec = Recording::new();
        let faces = rec.upload_image(
            ImageDesc::new(Format::R8Unorm, [1, 1]).with_layers(18),
            (0..18u8).collect::<Vec<_>>(),
        );
        let expression = format!(
            "round(255.0 * textureSampleLevel(image, mixer, vec3(0.0, 1.0, 0.0), {index} 0.0).r)"
        );
        assert_eq!(
            evaluate(
                &engine,
                rec,
                (ty, faces.layers(layers)),
                Some(("sampler", Sampler::NEAREST)),
                &expression
            ),
            expected
        );
    }
}

#[test]
fn samplers_filter_wrap_and_clamp_the_level_as_they_say() {
    let engine = TestEngine::start();
    let sample = |sampler, u: f32, level: f32| {
        let mut rec = Recording::new();
        let image = rec
            .upload_image(ImageDesc::new(Format::R8Unorm, [2, 1]).with_all_mips(), &[0u8, 200, 50]);
        let at = rec.upload(&[u, level]);
        let out = rec.buffer::<f32>(1);
        let sample = shader(
            "sample",
            "@group(0) @binding(0) var image: texture_2d<f32>;
             @group(0) @binding(1) var mixer: sampler;
             @group(0) @binding(2) var<storage> at: vec2f;
             @group(0) @binding(3) var<storage, read_write> out: f32;
             @compute @workgroup_size(1) fn main() { out = textureSampleLevel(image, mixer, vec2(at.x, 0.5), at.y).r; }",
        );
        rec.dispatch(&sample, Grid::threads(1), (image, sampler, at, out));
        (run(&engine, rec, out)[0] * 255.0 / 10.0).round() * 10.0
    };
    assert_eq!(
        [sample(Sampler::NEAREST, 0.6, 0.0), sample(Sampler::LINEAR, 0.5, 0.0)],
        [200.0, 100.0]
    );
    let modes = [AddressMode::ClampToEdge, AddressMode::Repeat, AddressMode::MirrorRepeat];
    assert_eq!(
        modes.map(|mode| sample(Sampler::NEAREST.address(mode), 1.25, 0.0)),
        [200.0, 0.0, 200.0]
    );
    assert_eq!(
        modes.map(|mode| sample(Sampler::NEAREST.address(mode), 1.75, 0.0)),
        [200.0, 200.0, 0.0]
    );
    assert_eq!(
        [
            sample(Sampler::NEAREST, 0.75, 1.0),
            sample(Sampler::NEAREST.lod_clamp(0.0, 0.0), 0.75, 1.0)
        ],
        [50.0, 200.0]
    );
    assert_eq!(
        (engine.statistics().samplers_created, engine.statistics().pipelines_created),
        (5, 1)
    );
}

#[test]
fn what_cannot_be_filtered_is_still_sampled_by_the_nearest_texel() {
    let engine = plain();
    let nearest = Some(("sampler", Sampler::NEAREST));
    let mut rec = Recording::new();
    let floats = rec.upload_image(ImageDesc::new(Format::R32Float, [2, 1]), &[1.5f32, 2.5]);
    let sample = "textureSampleLevel(image, mixer, vec2(0.75), 0.0).r";
    assert_eq!(evaluate(&engine, rec, ("texture_2d<f32>", floats), nearest, sample), 2.5);

    let compare = |compare| Some(("sampler_comparison", Sampler::LINEAR.compare(compare)));
    let compared = "textureSampleCompareLevel(image, mixer, vec2(0.5), 0.5)";
    let cases = [
        ("texture_2d<f32>", nearest, sample, 0.25),
        ("texture_depth_2d", nearest, "textureSampleLevel(image, mixer, vec2(0.5), 0)", 0.25),
        ("texture_depth_2d", compare(Compare::Less), compared, 0.0),
        ("texture_depth_2d", compare(Compare::Greater), compared, 1.0),
    ];
    for (ty, mixer, expression, expected) in cases {
        let mut rec = Recording::new();
        let depth = rec.image(ImageDesc::new(Format::Depth32Float, [1, 1]));
        rec.clear_depth(depth, 0.25);
        assert_eq!(evaluate(&engine, rec, (ty, depth), mixer, expression), expected, "{ty}");
    }
}

#[test]
fn multisampled_images_and_stencils_can_be_loaded() {
    let engine = TestEngine::start();
    let mut rec = Recording::new();
    let samples = rec.image(ImageDesc::new(Format::Rgba16Float, [1, 1]).with_samples(4));
    rec.clear_image(samples, [0.5; 4]);
    let sum = "textureLoad(image, vec2(0), 3).r + f32(textureNumSamples(image))";
    assert_eq!(evaluate(&engine, rec, ("texture_multisampled_2d<f32>", samples), None, sum), 4.5);

    let mut rec = Recording::new();
    let both = rec.image(ImageDesc::new(Format::Depth24PlusStencil8, [1, 1]));
    rec.clear_stencil(both, 77);
    assert_eq!(
        evaluate(
            &engine,
            rec,
            ("texture_2d<u32>", both.stencil()),
            None,
            "textureLoad(image, vec2(0), 0).r"
        ),
        77.0
    );
}

#[test]
fn a_storage_image_can_be_read_and_written_in_place() {
    let double = shader(
        "double",
        "@group(0) @binding(0) var image: texture_storage_3d<r32sint, read_write>;
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             textureStore(image, id, 2 * textureLoad(image, id));
         }",
    );
    let (engine, mut rec) = (with_image_features(), Recording::new());
    let volume = rec.upload_image(ImageDesc::new_3d(Format::R32Sint, [1, 1, 3]), &[-1, 2, 3]);
    (0..3).for_each(|_| rec.dispatch(&double, Grid::threads([1, 1, 2]), volume));
    assert_eq!(texels::<i32>(&engine, rec, volume), [-8, 16, 3]);
}

#[test]
fn what_a_shader_stores_can_be_sampled_through_the_srgb_curve() {
    let store = shader(
        "store",
        "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn main() { textureStore(image, vec2(0), vec4(124.0 / 255.0)); }",
    );
    let mut rec = Recording::new();
    let image = rec.scratch_image(ImageDesc::new(Format::Rgba8Unorm, [1, 1]));
    rec.dispatch(&store, Grid::threads(1), image);
    let srgb = ("texture_2d<f32>", image.cast(Format::Rgba8UnormSrgb));
    assert_eq!(
        evaluate(
            &TestEngine::start(),
            rec,
            srgb,
            None,
            "round(100.0 * textureLoad(image, vec2(0), 0).r)"
        ),
        20.0
    );
}

#[test]
fn one_dispatch_can_sample_a_view_and_load_it_as_storage() {
    let both = shader(
        "both",
        "@group(0) @binding(0) var sampled: texture_2d_array<u32>;
        @group(0) @binding(1) var stored: texture_storage_2d<r32uint, read>;
        @group(0) @binding(2) var<storage, read_write> found: vec2u;
        @compute @workgroup_size(1) fn main() {
            found = vec2u(textureLoad(sampled, vec2u(), 0, 0).x, textureLoad(stored, vec2u()).x);
        }",
    );
    let (engine, mut rec) = (TestEngine::start(), Recording::new());
    let image =
        rec.upload_image(ImageDesc::new(Format::R32Uint, [1, 1]).with_layers(2), &[5u32, 7]);
    let found = rec.buffer::<u32>(2);
    rec.dispatch(&both, Grid::groups(1), (image, image.layer(1), found));
    let out = rec.download(found);
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [5, 7]);
}
