//! Images, apart from draws.

mod transfers;

use gpureel::{Engine, wgpu};
use gpureel_tests::{Checks, TestEngine, open_device};

/// With every feature for images that the adapter has. Rows then need no padding on most devices.
pub fn with_image_features() -> TestEngine {
    let features = Engine::new().unwrap().device().unwrap().features();
    let device = open_device(Checks::Validated, |wanted| {
        wanted.required_features = features - wgpu::Features::all_experimental_mask();
    });
    TestEngine::on(device, Engine::builder())
}

/// Bytes that differ from their neighbours, and do not repeat with any period of a power of two.
pub fn pattern(len: u64) -> Vec<u8> {
    (0..len).map(|index| (index * 7 % 251) as u8).collect()
}
