//! The sources and sinks of `images.wgsl` in Rust, and the kernels made of them.

use std::fmt;
use std::sync::OnceLock;

use gpureel::{Format, Shader};

use super::blend;
use crate::generator::Need;
use crate::image::{Image, View, channels};
use crate::model::Memory;

pub const WGSL: &str = include_str!("images.wgsl");
pub const THREADS_PER_GROUP: u32 = 64;

/// A variable of `images.wgsl` that holds a buffer or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    FromWords,
    FromUints,
    FromFloats,
    FromLine,
    FromVolume,
    FromSamples,
    FromDepths,
    FromStored,
    FromSampled,
    ToWords,
    ToUints,
    ToColors,
    ToLine,
    ToVolume,
}

use Variable::*;

impl Variable {
    /// Its name, and what it takes if that is an image.
    pub fn facts(self) -> (&'static str, Option<Need>) {
        use Format::*;
        let flat = |formats| Some(Need::flat(formats));
        let words_in = |dimensions| Some(Need { dimensions, ..Need::flat(&[R32Uint]) });
        match self {
            FromWords => ("from_words", None),
            FromUints => ("from_uints", flat(&[R32Uint, R8Uint, Depth24PlusStencil8])),
            FromFloats => ("from_floats", flat(&[Rgba8Unorm, Depth32Float, Depth24PlusStencil8])),
            FromLine => ("from_line", words_in(1)),
            FromVolume => ("from_volume", words_in(3)),
            FromSamples => ("from_samples", Some(Need { samples: 4, ..Need::flat(&[Rgba8Unorm]) })),
            FromDepths => ("from_depths", flat(&[Depth32Float, Depth24PlusStencil8])),
            FromStored => ("from_stored", words_in(2)),
            FromSampled => ("from_sampled", flat(&[Rgba8Unorm])),
            ToWords => ("to_words", None),
            ToUints => ("to_uints", words_in(2)),
            ToColors => ("to_colors", flat(&[Rgba8Unorm])),
            ToLine => ("to_line", words_in(1)),
            ToVolume => ("to_volume", words_in(3)),
        }
    }

    pub fn is_sink(self) -> bool {
        matches!(self, ToWords | ToUints | ToColors | ToLine | ToVolume)
    }

    pub fn takes_one_mip(self) -> bool {
        self.is_sink() || matches!(self, FromStored | FromSampled)
    }
}

/// What a source holds, as the shader would load it.
pub struct Source {
    /// For each mip level, every channel of every texel.
    levels: Vec<Vec<Option<u32>>>,
    channels: u32,
}

impl Source {
    pub fn of_words(words: &Memory) -> Self {
        Self { levels: vec![words.elements(4)], channels: 1 }
    }

    pub fn of_view(view: View, images: &[Image], read: impl Fn(View) -> Memory) -> Self {
        let format = view.format(images);
        let is_depth = matches!(format, Format::Depth32Float | Format::Depth24Plus);
        let whole =
            |bits| if is_depth { (f32::from_bits(bits) * 255.0 + 0.53) as u32 } else { bits };
        let level = |level| {
            let numbers = read(View { mips: [level, 1], ..view })
                .elements((format.block_bytes() / channels(format)) as usize);
            numbers.into_iter().map(|number| number.map(whole)).collect()
        };
        Self { levels: view.mip_range().map(level).collect(), channels: channels(format) }
    }

    fn load(&self, index: u32, noise: u32) -> Option<u32> {
        let (count, channels) = (self.levels.len() as u32, self.channels);
        let level = &self.levels[(index % count) as usize];
        let texel = index / count % (level.len() as u32 / channels);
        level[(texel * channels + (noise >> 8) % channels) as usize]
    }
}

/// The first word of a key.
#[derive(Clone, Copy)]
pub struct Seed(pub u32);

impl Seed {
    pub fn noise(self, index: u32) -> u32 {
        blend(index, self.0)
    }

    pub fn keeps(self, index: u32) -> bool {
        self.noise(index).is_multiple_of(4)
    }

    pub fn load(self, sources: &[Source], index: u32) -> Option<u32> {
        let values = sources.iter().map(|source| source.load(index, self.noise(index)));
        values.reduce(|a, b| Some(blend(a?, b?))).unwrap_or(Some(0))
    }

    pub fn store(self, sink: Variable, words: &mut Memory, index: u32, value: Option<u32>) {
        if index < words.word_count() && !self.keeps(index) {
            let held = if sink == ToUints { words.word(index) } else { Some(0) };
            let word = value.zip(held).map(|(value, held)| blend(value, self.noise(index)) ^ held);
            words.set_word(index, word);
        }
    }
}

pub struct ImageKernel {
    entry: &'static str,
    /// Its sources, then its sink.
    pub variables: &'static [Variable],
    shader: OnceLock<Shader>,
}

const fn kernel(entry: &'static str, variables: &'static [Variable]) -> ImageKernel {
    ImageKernel { entry, variables, shader: OnceLock::new() }
}

pub static IMAGE_KERNELS: [ImageKernel; 10] = [
    kernel("words_to_uints", &[FromWords, ToUints]),
    kernel("uints_to_uints", &[FromUints, ToUints]),
    kernel("uints_to_words", &[FromUints, ToWords]),
    kernel("floats_to_colors", &[FromFloats, ToColors]),
    kernel("floats_to_words", &[FromFloats, ToWords]),
    kernel("samples_to_words", &[FromSamples, ToWords]),
    kernel("stored_to_uints", &[FromStored, ToUints]),
    kernel("line_to_line", &[FromLine, ToLine]),
    kernel("volume_to_volume", &[FromVolume, ToVolume]),
    kernel("both_to_words", &[FromUints, FromStored, ToWords]),
];

impl ImageKernel {
    pub fn shader(&self) -> &Shader {
        self.shader
            .get_or_init(|| Shader::wgsl(self.entry, WGSL).entry(self.entry).build().unwrap())
    }
}

impl fmt::Debug for ImageKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.entry)
    }
}
