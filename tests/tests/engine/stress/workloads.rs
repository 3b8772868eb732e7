//! Small pieces of work, and each way to run them. Results depend on a seed, so stale ones are wrong.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::LazyLock;

use gpureel::{
    Backend, BufProxy, Download, Downloads, DrawShader, DrawState, Engine, External, ExternalImage,
    Format, Grid, ImageDesc, Input, Inputs, Order, Param, Persistent, PersistentImage, Program,
    Recording, Reduction, Result, Sampler, Shader,
};
use gpureel_tests::{increment, next, shader};

use crate::draws::{COVER, cover, draw_shader, paint};
use crate::images::next_texel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// A direct and an indirect one, and a map with a parameter.
    Dispatches,
    Persistent,
    /// With a sampler and a persistent image.
    Images,
    Draw,
    Operations,
    Transfers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Recording,
    /// With its input in `Staging`.
    Staged,
    Timed,
    Program,
    /// One frame is dropped, and another submitted.
    Encoded,
}

impl Work {
    pub const ALL: [Self; 6] = [
        Self::Dispatches,
        Self::Persistent,
        Self::Images,
        Self::Draw,
        Self::Operations,
        Self::Transfers,
    ];

    pub fn runs_on(self, backend: Backend) -> bool {
        match self {
            Self::Draw => backend == Backend::Wgpu,
            Self::Images => backend != Backend::Cuda,
            _ => true,
        }
    }

    /// What each download must hold.
    fn expected(self, x: &[u32], seed: u32) -> Vec<Vec<u32>> {
        let plus = |more: u32| Vec::from_iter(x.iter().map(|x| x + more));
        match self {
            Self::Dispatches => vec![plus(2 + seed)],
            Self::Persistent | Self::Draw => vec![plus(1)],
            Self::Images => vec![plus(201)],
            Self::Transfers => vec![x.to_vec(), vec![7; x.len()]],
            Self::Operations => {
                let mut sorted = x.to_vec();
                sorted.sort_unstable();
                let total = x.iter().copied().fold(0, u32::wrapping_add);
                vec![sorted, vec![total], vec![(8.0 * (seed % 100) as f32).to_bits(); 64]]
            }
        }
    }
}

impl Way {
    pub fn runs_on(self, backend: Backend) -> bool {
        self != Self::Encoded || backend == Backend::Wgpu
    }
}

static NEXT: LazyLock<Shader> = LazyLock::new(next);
static INCREMENT: LazyLock<Shader> = LazyLock::new(increment);
static NEXT_TEXEL: LazyLock<Shader> = LazyLock::new(next_texel);
static ADD_SAMPLE: LazyLock<Shader> = LazyLock::new(|| {
    shader(
        "add sample",
        "@group(0) @binding(0) var<storage> x: array<u32>;
         @group(0) @binding(1) var image: texture_2d<f32>;
         @group(0) @binding(2) var mixer: sampler;
         @group(0) @binding(3) var sums: texture_storage_2d<r32uint, write>;
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             let value = round(255.0 * textureSampleLevel(image, mixer, vec2(0.5), 0.0).r);
             textureStore(sums, id.xy, vec4(x[id.x] + u32(value)));
         }",
    )
});
static PAINT_NEXT: LazyLock<DrawShader> = LazyLock::new(|| {
    let fragment = "@group(0) @binding(1) var<storage> x: array<u32>;
        @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) u32 {
            return x[u32(at.x)] + 1u;
        }";
    draw_shader(&format!("{COVER} {fragment}"), DrawState::new())
});

fn row(len: usize) -> ImageDesc {
    ImageDesc::new(Format::R32Uint, [len as u32, 1])
}

struct Recorded {
    rec: Recording,
    x: Input<u32>,
    seed: Param<u32>,
    buffer: Option<External<u32>>,
    image: Option<ExternalImage>,
    outs: Vec<Download<u32>>,
}

impl Recorded {
    fn new(work: Work, len: usize) -> Self {
        let mut rec = Recording::new();
        let (x, seed) = (rec.input("x", len), rec.param("seed"));
        let mut recorded = Self { rec, x, seed, buffer: None, image: None, outs: Vec::new() };
        recorded.outs = recorded.record(work, x.buffer());
        recorded
    }

    fn record(&mut self, work: Work, x: BufProxy<u32>) -> Vec<Download<u32>> {
        let (rec, len) = (&mut self.rec, x.len());
        match work {
            Work::Dispatches => {
                let (y, counts) = (rec.scratch(len), rec.upload(&[len.div_ceil(64) as u32, 1, 1]));
                rec.dispatch(&NEXT, Grid::threads(len), (x, y));
                rec.dispatch(&INCREMENT, Grid::indirect(counts), y);
                rec.map("y + seed", (("y", y), ("seed", self.seed)), y);
                vec![rec.download::<u32>(y)]
            }
            Work::Persistent => {
                let kept = self.buffer.insert(rec.external("kept", len)).buffer();
                rec.dispatch(&NEXT, Grid::threads(len), (x, kept));
                vec![rec.download(kept)]
            }
            Work::Images => {
                let kept = self.image.insert(rec.external_image("kept", row(len))).image();
                let grey = rec.upload_image(ImageDesc::new(Format::R8Unorm, [1, 1]), &[200u8]);
                let sums = rec.scratch_image(row(len));
                rec.dispatch(&ADD_SAMPLE, Grid::threads(len), (x, grey, Sampler::NEAREST, sums));
                rec.dispatch(&NEXT_TEXEL, Grid::threads(len), (sums, kept));
                vec![rec.download_image(kept)]
            }
            Work::Draw => {
                let target = rec.image(row(len));
                rec.draw(&PAINT_NEXT, [target], cover(), (paint([0; 4], 0.0), x));
                vec![rec.download_image(target)]
            }
            Work::Operations => {
                let total = rec.scratch::<u32>(1);
                rec.reduce(Reduction::Sum, x, total);
                rec.sort(Order::Ascending, x);
                let [a, ones, product] = [(); 3].map(|()| rec.scratch::<f32>([8, 8]));
                rec.map("f32(seed % 100u)", ("seed", self.seed), a);
                rec.write(ones, &[1.0f32; 64]);
                rec.matmul(a, ones, product);
                [x, total, product.cast()].map(|result| rec.download(result)).to_vec()
            }
            Work::Transfers => {
                let sevens = rec.upload(vec![7u32; len]);
                vec![rec.download(x), rec.download(sevens)]
            }
        }
    }
}

/// Starts runs, and keeps what a caller would between them, for each length.
pub struct Worker<'a> {
    engine: &'a Engine,
    programs: HashMap<(Work, usize), (Program, Recorded)>,
    buffers: HashMap<usize, Persistent<u32>>,
    images: HashMap<usize, PersistentImage>,
}

/// A run that has been started.
pub struct Pending {
    downloads: Downloads,
    outs: Vec<Download<u32>>,
    expected: Vec<Vec<u32>>,
    what: (Work, Way),
}

fn get_or_make<'a, K, V>(
    entry: Entry<'a, K, V>,
    make: impl FnOnce() -> Result<V>,
) -> Result<&'a V> {
    Ok(match entry {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(make()?),
    })
}

impl<'a> Worker<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, programs: HashMap::new(), buffers: HashMap::new(), images: HashMap::new() }
    }

    /// Drops all that is kept for this work and length, which runs may still be using.
    pub fn forget(&mut self, work: Work, len: usize) {
        self.programs.remove(&(work, len));
        self.buffers.remove(&len);
        self.images.remove(&len);
    }

    pub fn start(&mut self, work: Work, way: Way, len: usize, seed: u32) -> Result<Pending> {
        let (engine, fresh) =
            (self.engine, (way != Way::Program).then(|| Recorded::new(work, len)));
        let (program, recorded) = match &fresh {
            Some(recorded) => (None, recorded),
            None => {
                let (program, recorded) = get_or_make(self.programs.entry((work, len)), || {
                    let recorded = Recorded::new(work, len);
                    Ok((engine.compile(&recorded.rec)?, recorded))
                })?;
                (Some(program), recorded)
            }
        };

        // A pattern that repeats is quick to make at any length.
        let mut x = [5, 3, 8, 0, 9, 1, 4].map(|digit| seed + digit).repeat(len.div_ceil(7));
        x.truncate(len);
        let mut inputs = Inputs::new().with(recorded.seed, seed);
        inputs = if way == Way::Staged {
            let mut staging = engine.staging::<u32>(len)?;
            staging.copy_from_slice(&x);
            inputs.with(recorded.x, staging)
        } else {
            inputs.with(recorded.x, &x)
        };
        if let Some(port) = recorded.buffer {
            let make = || engine.persistent(len);
            inputs = inputs.with(port, get_or_make(self.buffers.entry(len), make)?);
        }
        if let Some(port) = recorded.image {
            let make = || engine.persistent_image(row(len));
            inputs = inputs.with(port, get_or_make(self.images.entry(len), make)?);
        }

        let downloads = match (program, way) {
            (Some(program), _) => program.run(&inputs)?,
            (None, Way::Timed) => engine.run_recording_with(&recorded.rec, &inputs.timed())?,
            (None, Way::Encoded) => {
                drop(engine.encode(&recorded.rec, &inputs)?);
                let (frame, downloads) = engine.encode(&recorded.rec, &inputs)?;
                engine.queue().unwrap().submit([frame]);
                downloads
            }
            (None, _) => engine.run_recording_with(&recorded.rec, &inputs)?,
        };
        let (outs, expected) = (recorded.outs.clone(), work.expected(&x, seed));
        Ok(Pending { downloads, outs, expected, what: (work, way) })
    }
}

impl Pending {
    /// Panics on wrong data, and if only some downloads give an error.
    pub fn check(&self) -> Result<()> {
        let outcome = self.downloads.wait();
        for (&out, expected) in self.outs.iter().zip(&self.expected) {
            match self.downloads.read(out) {
                Ok(values) => assert!(values == *expected, "wrong data from {:?}", self.what),
                Err(error) => assert_eq!(outcome, Err(error)),
            }
        }
        if self.what.1 == Way::Timed {
            assert_eq!(self.downloads.times().map(drop), outcome);
        }
        outcome
    }

    pub async fn check_async(&self) -> Result<()> {
        self.downloads.wait_async().await?;
        self.check()
    }
}
