//! Images stay on the device from frame to frame.

use gpureel::{CommandKind, Inputs, Recording};
use gpureel_vello::Renderer;
use gpureel_vello::vello::AaConfig::Area;
use gpureel_vello::vello::Scene;

use crate::rig::{MODES, Rig, assert_matches, marked_image, params};
use crate::scenes::{self, gallery, image};

const MIB: u64 = 1 << 20;

#[test]
fn the_atlas_persists_and_grows() {
    let mut rig = Rig::lock();
    let (a, b, c) = (image(700, 700, 10), image(64, 64, 130), image(900, 900, 250));
    for mode in MODES {
        let mut renderer = Renderer::new(&rig.engine);
        let frames = [
            (scenes::gradients(), 0),
            (gallery(&[&a]), 4 * MIB),
            (scenes::fills(), 4 * MIB),
            (gallery(&[&b, &a]), 4 * MIB),
            (gallery(&[&c, &b, &a]), 16 * MIB),
            (gallery(&[&a, &c]), 16 * MIB),
        ];
        for (scene, atlas_bytes) in frames {
            rig.compare(&mut renderer, &scene, mode);
            assert_eq!(rig.engine.statistics().persistent_bytes, atlas_bytes);
        }
        renderer.forget_images();
        assert_eq!(rig.engine.statistics().persistent_bytes, 0);
        rig.compare(&mut renderer, &gallery(&[&b, &c]), mode);
    }
}

#[test]
fn an_image_is_uploaded_once() {
    let rig = Rig::lock();
    let (mut renderer, scene) = (Renderer::new(&rig.engine), gallery(&[&image(9, 9, 1)]));
    let mut uploads = |scene: &Scene| {
        let mut rec = Recording::new();
        let target = marked_image(&mut rec);
        let mut frame = renderer.frame();
        frame.render(&mut rec, scene, target, &params(Area)).unwrap();
        rig.engine.run_recording_with(&rec, &frame.inputs()).unwrap().wait().unwrap();
        rec.commands().filter(|command| command.kind() == CommandKind::Upload).count()
    };
    let without_images = uploads(&scenes::fills());
    assert_eq!([uploads(&scene), uploads(&scene)], [without_images + 1, without_images]);
}

#[test]
fn scenes_of_one_recording_share_an_atlas_that_grows_between_them() {
    let mut rig = Rig::lock();
    let (a, b, c) = (image(700, 700, 10), image(64, 64, 130), image(900, 900, 250));
    let scenes = [gallery(&[&a]), gallery(&[&b, &a]), gallery(&[&a, &b, &c])];
    let mut renderer = Renderer::new(&rig.engine);
    let (mut rec, mut frame) = (Recording::new(), renderer.frame());
    let tickets = scenes.each_ref().map(|scene| {
        let target = marked_image(&mut rec);
        frame.render(&mut rec, scene, target, &params(Area)).unwrap();
        rec.download_image(target)
    });
    let downloads = rig.engine.run_recording_with(&rec, &frame.inputs()).unwrap();
    drop(frame);
    assert_eq!(rig.engine.statistics().persistent_bytes, 16 * MIB);
    for (scene, ticket) in scenes.iter().zip(tickets) {
        assert_matches(
            &downloads.read(ticket).unwrap(),
            &rig.expected(scene, Area),
            "one of three",
        );
    }
}

#[test]
fn a_frame_that_never_runs_loses_no_image() {
    let mut rig = Rig::lock();
    let mut renderer = Renderer::new(&rig.engine);
    let scene = gallery(&[&image(16, 16, 77)]);
    let mut rec = Recording::new();
    let target = marked_image(&mut rec);
    renderer.frame().render(&mut rec, &scene, target, &params(Area)).unwrap();

    let error = rig.engine.run_recording_with(&rec, &Inputs::new()).unwrap_err();
    assert!(error.to_string().contains("vello.atlas"), "{error}");
    rig.compare(&mut renderer, &scene, Area);
}
