//! Runs the real window, and resizes it. It needs a display: `.ci/run` starts it under `xvfb-run`.

#![allow(clippy::unwrap_used, reason = "this is how the test fails")]

use std::sync::Arc;

use gpureel::wgpu::PollType;
use gpureel_scene::window::{self, Shown};
use gpureel_tests::{Checks, assert_no_validation_errors, open_device};
use winit::dpi::PhysicalSize;

const SIZES: [[u32; 2]; 4] = [[96, 64], [131, 77], [1, 1], [64, 200]];
const FRAMES_AT_EACH_SIZE: usize = 6;
const WARM_UP_FRAMES: usize = 2;

fn main() {
    // This starts collecting what the layer reports. The window's device has it in a debug build.
    open_device(Checks::Validated, |_| {});

    let (mut textures, mut created) = (Vec::new(), Vec::<[u64; 6]>::new());
    let (mut size_index, mut frames_at_size) = (0, 0);
    let check = |Shown { window, engine, texture }: Shown<'_>| {
        // DirectX cannot resize a surface while one of its textures is alive, and a view or a bind
        // group that the engine kept would keep it so.
        engine.device().unwrap().poll(PollType::wait_indefinitely()).unwrap();
        let alive = textures.iter().filter_map(std::sync::Weak::upgrade).count();
        assert_eq!(alive, 0, "textures of earlier frames are alive");
        textures.push(Arc::downgrade(&texture.as_core().unwrap()));

        // The surface's texture is new in each frame, and so is the one view of it.
        let now = engine.statistics();
        created.push([
            now.buffers_created,
            now.images_created,
            now.views_created - textures.len() as u64,
            now.samplers_created,
            now.bind_groups_created,
            now.pipelines_created,
        ]);

        if [texture.width(), texture.height()] != SIZES[size_index] {
            assert!(textures.len() < 10_000, "the window never got {:?}", SIZES[size_index]);
            return true;
        }
        frames_at_size += 1;
        if frames_at_size > WARM_UP_FRAMES {
            let [before, after] = created.last_chunk().unwrap();
            assert_eq!(before, after, "a frame created objects");
        }
        if frames_at_size == FRAMES_AT_EACH_SIZE {
            (size_index, frames_at_size) = (size_index + 1, 0);
            let Some(&size) = SIZES.get(size_index) else { return false };
            let _ = window.request_inner_size(PhysicalSize::<u32>::from(size));
        }
        true
    };
    window::run(SIZES[0], 24, check).unwrap();
    assert_eq!(size_index, SIZES.len(), "the window closed early");
    assert_no_validation_errors();
}
