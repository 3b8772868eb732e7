//! What the tests share: devices under the Vulkan validation layer, and small shaders.
//!
//! Tests run on the best adapter, or on the one that `GPUREEL_DEVICE` names. A missing adapter or
//! validation layer fails them; nothing is skipped, and only those that name it run on the CPU backend.

#![allow(clippy::expect_used, clippy::panic, reason = "this is how a test fails")]

mod device;
mod validation;

pub use device::{Checks, TestEngine, build_on, chosen_backend, open_device, own_gpu};
pub use validation::assert_no_validation_errors;

use gpureel::Shader;

/// Builds a shader that the test expects to be valid.
pub fn shader(name: &str, wgsl: &str) -> Shader {
    Shader::wgsl(name, wgsl).build().expect("the test's shader is valid")
}

/// `dst[i] = src[i] + 1` over `u32`s, one thread for each.
pub fn next() -> Shader {
    shader(
        "next",
        "@group(0) @binding(0) var<storage, read> src: array<u32>;
         @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
         @compute @workgroup_size(64)
         fn main(@builtin(global_invocation_id) id: vec3u) {
             if id.x < arrayLength(&dst) { dst[id.x] = src[id.x] + 1u; }
         }",
    )
}

/// `data[i] += 1` over `u32`s, one thread for each.
pub fn increment() -> Shader {
    shader(
        "increment",
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @compute @workgroup_size(64)
         fn main(@builtin(global_invocation_id) id: vec3u) {
             if id.x < arrayLength(&data) { data[id.x] += 1u; }
         }",
    )
}
