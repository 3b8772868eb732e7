//! The shaders that cases dispatch, each beside the same thing in Rust.
//!
//! What they write depends on all that they read, on each `arrayLength` and on the grid's builtins.

mod images;
mod painters;

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use gpureel::Shader;

use crate::model::Memory;
pub use images::{IMAGE_KERNELS, ImageKernel, Seed, Source, THREADS_PER_GROUP, Variable};
pub use painters::{Painter, STAGES, Stage, StencilUse};

pub const GROUP_SIZE: [u32; 3] = [4, 2, 2];
/// The size of every uniform and immediate.
pub const KEY_BYTES: usize = 16;

pub static STORE_COUNTS: LazyLock<Shader> =
    LazyLock::new(|| gpureel_tests::shader("store_counts", include_str!("store_counts.wgsl")));

/// How a kernel declares and uses a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Write,
    Read,
    ReadPairs,
    Uniform,
    Immediate,
    Unused,
}

pub struct Kernel {
    name: &'static str,
    wgsl: &'static str,
    /// The first is always `dst`.
    pub roles: &'static [Role],
    /// The word that a thread leaves in `dst`, or `None` if that is unspecified.
    visit: fn(Thread, &mut [Memory]) -> Option<u32>,
    shader: OnceLock<Shader>,
}

#[derive(Clone, Copy)]
struct Thread {
    index: u32,
    at: u32,
    stamp: u32,
}

impl Thread {
    fn read(self, words: &Memory) -> Option<u32> {
        words.word(spot(self.index, words.word_count()))
    }
}

macro_rules! kernel {
    ($name:literal, [$($role:ident),*], $visit:expr) => {
        Kernel {
            name: $name,
            wgsl: concat!(include_str!("common.wgsl"), include_str!(concat!($name, ".wgsl"))),
            roles: &[Role::Write, $(Role::$role),*],
            visit: $visit,
            shader: OnceLock::new(),
        }
    };
}

pub static ALL: [Kernel; 6] = [
    kernel!("fill", [Uniform], |t, v| Some(blend(v[1].word(t.index % 4)?, t.stamp + t.index))),
    kernel!("update", [], |t, v| Some(blend(v[0].word(t.at)?, t.stamp))),
    kernel!("map", [Read, Immediate], |t, v| {
        let key = blend(v[2].word(0)?, v[2].word(3)?);
        Some(blend(t.read(&v[1])?, key.wrapping_add(t.stamp)))
    }),
    kernel!("combine", [Read, Read, Unused], |t, v| {
        Some(blend(blend(t.read(&v[1])?, t.read(&v[2])?), t.stamp))
    }),
    kernel!("swap", [Write], |t, v| {
        let (held, other_len) = (v[0].word(t.at), v[1].word_count());
        if t.index >= other_len {
            return held;
        }
        let taken = t.read(&v[1]);
        v[1].set_word(spot(t.index, other_len), held.map(|held| blend(held, t.stamp)));
        Some(blend(taken?, t.stamp))
    }),
    kernel!("pairs", [ReadPairs], |t, v| {
        let len = v[1].word_count() / 2;
        let value = if len > 0 { v[1].word(2 * spot(t.index, len) + 1)? } else { 0 };
        Some(blend(value, t.stamp + len))
    }),
];

pub fn blend(a: u32, b: u32) -> u32 {
    let product = a.wrapping_mul(3).wrapping_add(b).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    product ^ (product >> 15)
}

fn spot(thread: u32, len: u32) -> u32 {
    let turn = thread % len;
    if turn % 2 == 1 { len - 1 - turn / 2 } else { turn / 2 }
}

impl Kernel {
    pub fn shader(&self) -> &Shader {
        self.shader.get_or_init(|| gpureel_tests::shader(self.name, self.wgsl))
    }

    pub fn model(&self, groups: [u32; 3], variables: &mut [Memory]) {
        let [width, height, depth] = [0, 1, 2].map(|axis| groups[axis] * GROUP_SIZE[axis]);
        let len = variables[0].word_count();
        for index in 0..len.min(width * height * depth) {
            let x = index % width / GROUP_SIZE[0];
            let y = index / width % height / GROUP_SIZE[1];
            let z = index / width / height / GROUP_SIZE[2];
            let stamp = x + (y << 6) + (z << 12) + (groups[2] << 18) + len * 77;
            let thread = Thread { index, at: spot(index, len), stamp };
            let word = (self.visit)(thread, variables);
            variables[0].set_word(thread.at, word);
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
