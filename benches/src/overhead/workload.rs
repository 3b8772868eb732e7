//! The work that every contender does: independent chains of small dispatches.
//!
//! A run uploads a fresh seed for each chain and downloads the end of each chain.

use gpureel::{Binding, BufProxy, Download, Grid, Recording, Shader};

use crate::Result;

pub const THREADS: usize = 1024;
pub const GROUPS: u32 = THREADS as u32 / 256;
pub const BUFFER_BYTES: u64 = THREADS as u64 * 4;

const PLAIN: &str = include_str!("plain.wgsl");
const VARIED: &str = include_str!("varied.wgsl");
const VARIED_SHADERS: usize = 8;

#[derive(Clone, Copy)]
pub struct Workload {
    pub chains: usize,
    pub depth: usize,
    /// Zeroed buffers, eight shaders and an inline value that differs for each dispatch and each run,
    /// in place of scratch buffers and one shader.
    pub is_varied: bool,
}

impl Workload {
    pub fn dispatches(self) -> usize {
        self.chains * self.depth
    }

    pub fn sources(self) -> Vec<String> {
        let varied = (0..VARIED_SHADERS)
            .map(|index| format!("const FACTOR = {}u;\n{VARIED}", factor(index)));
        if self.is_varied { varied.collect() } else { vec![PLAIN.to_owned()] }
    }

    pub fn shaders(self) -> Result<Vec<Shader>> {
        Ok(self
            .sources()
            .iter()
            .map(|source| Shader::wgsl("step", source).build())
            .collect::<gpureel::Result<_>>()?)
    }

    /// Dispatches are numbered as written: one chain after another.
    pub fn shader_of(self, dispatch: usize) -> usize {
        if self.is_varied { dispatch % VARIED_SHADERS } else { 0 }
    }

    pub fn inline_value(self, dispatch: usize, run: u32) -> u32 {
        dispatch as u32 * 31 + run
    }

    pub fn record(
        self,
        rec: &mut Recording,
        shaders: &[Shader],
        seeds: BufProxy<u32>,
        run: u32,
    ) -> Vec<Download<u32>> {
        let chain = |chain: usize| {
            let mut from = seeds.slice(chain * THREADS..(chain + 1) * THREADS);
            for dispatch in chain * self.depth..(chain + 1) * self.depth {
                let (shader, grid) = (&shaders[self.shader_of(dispatch)], Grid::threads(THREADS));
                let to =
                    if self.is_varied { rec.buffer::<u32>(THREADS) } else { rec.scratch(THREADS) };
                if self.is_varied {
                    rec.dispatch(
                        shader,
                        grid,
                        (from, to, Binding::inline(self.inline_value(dispatch, run))),
                    );
                } else {
                    rec.dispatch(shader, grid, (from, to));
                }
                from = to;
            }
            rec.download(from)
        };
        (0..self.chains).map(chain).collect()
    }

    pub fn expected(self, seeds: &[u32], run: u32) -> Vec<u32> {
        let mut results = Vec::with_capacity(seeds.len());
        for (chain, seeds) in seeds.chunks(THREADS).enumerate() {
            // Each step is `x * scale + offset`, and so is a chain of them.
            let (mut scale, mut offset) = (1u32, 0u32);
            for dispatch in chain * self.depth..(chain + 1) * self.depth {
                let (by, plus) = match self.is_varied {
                    true => (factor(self.shader_of(dispatch)), self.inline_value(dispatch, run)),
                    false => (1, 1),
                };
                (scale, offset) =
                    (scale.wrapping_mul(by), offset.wrapping_mul(by).wrapping_add(plus));
            }
            results.extend(seeds.iter().map(|seed| seed.wrapping_mul(scale).wrapping_add(offset)));
        }
        results
    }
}

/// Odd, so that no step loses bits of the seed.
fn factor(shader: usize) -> u32 {
    2 * shader as u32 + 3
}
