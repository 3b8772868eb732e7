//! The engines that these tests share, since most of their time goes to compiling pipelines.

use std::sync::LazyLock;

use gpureel_tests::TestEngine;

use crate::support::{plain, with_limits};

/// The `u32`s that one binding holds on [`CRAMPED`].
pub const BINDING_LEN: usize = 16 << 10;

pub static FULL: LazyLock<TestEngine> = LazyLock::new(TestEngine::start);

/// With WebGPU's default limits and no features.
pub static PLAIN: LazyLock<TestEngine> = LazyLock::new(plain);

/// With every feature, and limits that short inputs cross.
pub static CRAMPED: LazyLock<TestEngine> = LazyLock::new(|| {
    with_limits(|limits| {
        *limits = Default::default();
        limits.max_compute_workgroups_per_dimension = 3;
        limits.max_storage_buffer_binding_size = 4 * BINDING_LEN as u64;
    })
});

/// Around a word, a workgroup and a tile, and past a binding of [`CRAMPED`] for every type but bytes.
pub const LENGTHS: [usize; 9] = [0, 1, 2, 7, 256, 1025, 4096, 4097, 2 * BINDING_LEN + 1001];
