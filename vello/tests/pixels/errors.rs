//! Bad input is refused with its cause, and the renderer works on.

use gpureel::wgpu::TextureUsages;
use gpureel::{Format, ImageDesc, Recording};
use gpureel_vello::Renderer;
use gpureel_vello::vello::AaConfig::Area;
use gpureel_vello::vello::kurbo::{Affine, Rect};
use gpureel_vello::vello::peniko::{Color, Fill, ImageData};
use gpureel_vello::vello::{RenderParams, Scene};

use crate::frames::texture;
use crate::rig::{DESC, Rig, SIZE, params};
use crate::scenes::{self, gallery, image};

fn refusal(scene: &Scene, target: ImageDesc, [width, height]: [u32; 2]) -> String {
    let mut rec = Recording::new();
    let (target, params) = (rec.image(target), RenderParams { width, height, ..params(Area) });
    let mut renderer = Renderer::new(&Rig::lock().engine);
    let error = renderer.frame().render(&mut rec, scene, target, &params).unwrap_err();
    assert_eq!(rec.commands().len(), 0);
    error.to_string()
}

#[test]
fn a_wrong_target() {
    let scene = scenes::fills();
    assert_eq!(
        refusal(&scene, ImageDesc::new(Format::Bgra8Unorm, SIZE), SIZE),
        "Vello renders to rgba8unorm, and the target is bgra8unorm"
    );
    assert_eq!(refusal(&scene, DESC, [120, 89]), "120x89 pixels do not fit in a target of 120x88");
    assert_eq!(
        refusal(&scene, ImageDesc::new(Format::Rgba8Unorm, [8192; 2]), [8192, 4097]),
        "8192x4097 pixels are 131584 tiles, and Vello has command lists for 131072"
    );
}

#[test]
fn a_wrong_image() {
    let refusal = |image: ImageData| refusal(&gallery(&[&image]), DESC, SIZE);
    assert_eq!(
        refusal(ImageData { height: 5, ..image(4, 4, 0) }),
        "the scene has an image of 4x5 with 64 bytes, not 80"
    );
    assert_eq!(
        refusal(image(8193, 1, 0)),
        "the scene has an image of 8193x1, and Vello takes sides of 1 to 8192"
    );
}

#[test]
fn too_many_draws() {
    let mut scene = Scene::new();
    for _ in 0..=1 << 18 {
        scene.fill(Fill::NonZero, Affine::IDENTITY, Color::BLACK, None, &Rect::new(0., 0., 1., 1.));
    }
    assert_eq!(
        refusal(&scene, DESC, SIZE),
        "the scene's brushes and layers need 262145 words, and Vello has room for 262144"
    );
}

#[test]
fn a_texture_without_storage_fails_and_loses_no_image() {
    let mut rig = Rig::lock();
    let (mut renderer, scene) = (Renderer::new(&rig.engine), gallery(&[&image(16, 16, 5)]));
    let target = texture(&rig.engine, TextureUsages::TEXTURE_BINDING);
    let error = renderer.render_to_texture(&scene, &target, &params(Area)).unwrap_err();
    assert!(error.to_string().contains("STORAGE_BINDING"), "{error}");
    rig.compare(&mut renderer, &scene, Area);
}
