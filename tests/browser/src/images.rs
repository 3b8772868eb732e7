//! Images in shaders and in render passes.

use gpureel::{
    Binding, Draw, DrawState, Format, Grid, ImageDesc, Inputs, Recording, Sampler, Shader, Topology,
};

use crate::support::Host;

pub async fn a_storage_image_is_written_and_sampled_into_its_next_mip() {
    let paint = "
        @group(0) @binding(0) var dst: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(dst, id.xy, vec4f(vec2f(id.xy) * 20.0 / 255.0, 0.0, 1.0));
        }";
    let halve = "
        @group(0) @binding(0) var src: texture_2d<f32>;
        @group(0) @binding(1) var smoothly: sampler;
        @group(0) @binding(2) var dst: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            let uv = (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(dst));
            textureStore(dst, id.xy, textureSampleLevel(src, smoothly, uv, 0.0));
        }";
    let (host, mut rec) = (Host::start().await, Recording::new());
    let [paint, halve] = [paint, halve].map(|wgsl| host.engine.add_shader("test", wgsl).unwrap());
    let image = rec.scratch_image(ImageDesc::new(Format::Rgba8Unorm, [4, 2]).with_mips(2));
    rec.dispatch(&paint, Grid::threads([4, 2]), image.mip(0));
    rec.dispatch(&halve, Grid::threads(2), (image.mip(0), Sampler::LINEAR, image.mip(1)));
    let out = rec.download_image::<[u8; 4]>(image);

    let downloads = host.engine.run_recording_async(&rec, &Inputs::new()).await.unwrap();
    let large = (0..8).map(|index| [index % 4 * 20, index / 4 * 20, 0, 255]);
    let expected: Vec<_> = large.chain([[10, 10, 0, 255], [50, 10, 0, 255]]).collect();
    assert_eq!(downloads.read_async(out).await.unwrap(), expected);
    assert_eq!(host.errors_heard().await, [""; 0]);
}

pub async fn draws_are_tested_for_depth_and_resolved() {
    // A strip over the target's height, from its left edge to `right`.
    let wgsl = "
        struct Bar { color: vec4f, right: f32, depth: f32 }
        @group(0) @binding(0) var<uniform> bar: Bar;
        @vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            let x = select(-1.0, bar.right, index >= 2u);
            return vec4f(x, f32(index & 1u) * 2.0 - 1.0, bar.depth, 1.0);
        }
        @fragment fn paint() -> @location(0) vec4f { return bar.color; }";
    let state = DrawState::new().topology(Topology::TriangleStrip);
    let shader = Shader::wgsl("bar", wgsl).build_draw(&state).unwrap();
    let (host, mut rec) = (Host::start().await, Recording::new());
    let row = |format| ImageDesc::new(format, [4, 1]);
    let samples = rec.scratch_image(row(Format::Rgba8Unorm).with_samples(4));
    let depth = rec.scratch_image(row(Format::Depth24Plus).with_samples(4));
    let resolved = rec.scratch_image(row(Format::Rgba8Unorm));
    rec.clear_image(samples, [0.0, 0.0, 1.0, 1.0]);
    rec.clear_depth(depth, 1.0);
    // The nearer bar comes first, and ends in the middle of the second texel.
    for bar in [[0.8f32, 0.0, 0.0, 1.0, -0.25, 0.25], [0.0, 0.8, 0.0, 1.0, 0.5, 0.75]] {
        rec.draw(&shader, [samples, depth], Draw::vertices(0..4), Binding::inline(bar));
    }
    rec.resolve(samples, resolved);
    let out = rec.download_image::<[u8; 4]>(resolved);

    let downloads = host.engine.run_recording_async(&rec, &Inputs::new()).await.unwrap();
    let expected = [[204, 0, 0, 255], [102, 102, 0, 255], [0, 204, 0, 255], [0, 0, 255, 255]];
    assert_eq!(downloads.read_async(out).await.unwrap(), expected);
    assert_eq!(host.engine.statistics().render_passes, 1);
    assert_eq!(host.errors_heard().await, [""; 0]);
}
