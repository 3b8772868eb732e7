//! A scene as one part of a recording, and what a steady frame costs.

use gpureel::wgpu::{self, TextureUsages};
use gpureel::{Engine, Grid, Inputs, Recording};
use gpureel_vello::Renderer;
use gpureel_vello::vello::AaConfig::Area;
use gpureel_vello::vello::kurbo::Affine;
use gpureel_vello::vello::{RenderParams, Scene};

use crate::rig::{DESC, MARKER, MODES, Pixels, Rig, SIZE, assert_matches, filled, params};
use crate::scenes;
use crate::validation::assert_no_validation_errors;

pub fn texture(engine: &Engine, usage: TextureUsages) -> wgpu::Texture {
    engine.device().unwrap().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: usage | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn read(engine: &Engine, texture: &wgpu::Texture) -> Pixels {
    let mut rec = Recording::new();
    let port = rec.external_image("texture", DESC);
    let pixels = rec.download_image(port.image());
    let downloads = engine.run_recording_with(&rec, &Inputs::new().with(port, texture));
    downloads.unwrap().read(pixels).unwrap()
}

#[test]
fn a_frame_of_a_slightly_other_scene_is_one_pass_and_creates_nothing() {
    let mut rig = Rig::lock();
    let target = texture(&rig.engine, TextureUsages::STORAGE_BINDING);
    let mut renderer = Renderer::new(&rig.engine);
    let mut render = |dots| {
        let submitted = renderer.render_to_texture(&scenes::dots(dots), &target, &params(Area));
        submitted.unwrap().wait().unwrap();
        rig.engine.statistics()
    };
    let (before, after) = (render(110), render(111));
    assert_eq!(after.passes - before.passes, 1);
    assert_eq!(after.submits - before.submits, 1);
    assert_eq!(after.plans_made, before.plans_made);
    assert_eq!(after.buffers_created, before.buffers_created);
    assert_eq!(after.images_created, before.images_created);
    assert_eq!(after.bind_groups_created, before.bind_groups_created);
    let expected = rig.expected(&scenes::dots(111), Area);
    assert_matches(&read(&rig.engine, &target), &expected, "the texture");
    assert_no_validation_errors();
}

#[test]
fn frames_that_only_move_are_planned_twice_and_no_more() {
    let mut rig = Rig::lock();
    let target = texture(&rig.engine, TextureUsages::STORAGE_BINDING);
    let mut renderer = Renderer::new(&rig.engine);
    let plans = |engine: &Engine| engine.statistics().plans_made + engine.statistics().plans_reused;
    // A frame that uploads images is like no other.
    let parts = [(scenes::gradients(), 2), (scenes::images(), 3), (scenes::clips(1), 2)];
    for (index, mode) in [0, 1, 2, 2].into_iter().zip(MODES.into_iter().cycle()) {
        let (part, expected_plans) = &parts[index];
        let mut planned = 0;
        for step in 1..=4 {
            let mut scene = Scene::new();
            scene.append(part, Some(Affine::translate((1.7 * f64::from(step), 0.0))));
            let before = plans(&rig.engine);
            renderer.render_to_texture(&scene, &target, &params(mode)).unwrap();
            planned += plans(&rig.engine) - before;
            assert_matches(&read(&rig.engine, &target), &rig.expected(&scene, mode), "moved");
        }
        assert_eq!(planned, *expected_plans);
    }
    assert_no_validation_errors();
}

#[test]
fn a_later_dispatch_reads_what_vello_drew() {
    let mut rig = Rig::lock();
    let flip = rig.engine.add_shader(
        "flip",
        "@group(0) @binding(0) var src: texture_2d<f32>;
         @group(0) @binding(1) var dst: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(8, 8)
         fn main(@builtin(global_invocation_id) id: vec3u) {
             textureStore(dst, textureDimensions(dst) - 1u - id.xy, textureLoad(src, id.xy, 0));
         }",
    );
    let (mut renderer, scene) = (Renderer::new(&rig.engine), scenes::images());
    let (mut rec, mut frame) = (Recording::new(), renderer.frame());
    let (drawn, flipped) = (rec.scratch_image(DESC), rec.image(DESC));
    frame.render(&mut rec, &scene, drawn, &params(Area)).unwrap();
    rec.dispatch(&flip.unwrap(), Grid::threads(SIZE), (drawn, flipped));
    let pixels = rec.download_image(flipped);
    let (commands, downloads) = rig.engine.encode(&rec, &frame.inputs()).unwrap();
    rig.engine.queue().unwrap().submit([commands]);

    let expected = rig.expected(&scene, Area).into_iter().rev().collect();
    assert_matches(&downloads.read(pixels).unwrap(), &expected, "flipped");
    assert_no_validation_errors();
}

#[test]
fn a_smaller_frame_leaves_the_rest_of_the_target() {
    let mut rig = Rig::lock();
    let (mut renderer, scene) = (Renderer::new(&rig.engine), scenes::fills());
    let params = RenderParams { height: 50, ..params(Area) };
    let [mut ours, mut theirs] =
        [rig.attempt(&mut renderer, &scene, &params).0, rig.theirs(&scene, &params)];
    let drawn = 50 * SIZE[0] as usize;
    for pixels in [&mut ours, &mut theirs] {
        assert!(pixels.split_off(drawn) == filled(MARKER)[drawn..]);
    }
    assert_matches(&ours, &theirs, "the top");

    let nothing = RenderParams { width: 0, ..params };
    assert!(rig.attempt(&mut renderer, &scene, &nothing) == (filled(MARKER), 0));
}
