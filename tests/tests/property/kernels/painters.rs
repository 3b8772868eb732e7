//! The draw shaders, and the few sets of targets that each is used with. Every pair is a pipeline,
//! which lavapipe is slow to compile.

use std::fmt;
use std::sync::OnceLock;

use gpureel::Format::{self, Depth24PlusStencil8, Depth32Float, R32Uint, Rgba8Unorm};
use gpureel::{Blend, Compare, DrawShader, DrawState, Shader, Stencil, StencilOperation};

use super::images::Variable::{self, *};
use super::images::WGSL;
use crate::generator::Generator;
use crate::image::View;

/// A painter that writes depth keeps the lesser, and one that only tests passes the greater.
pub struct Painter {
    name: &'static str,
    pub fragment: Option<&'static str>,
    pub variables: &'static [Variable],
    pub fetches_vertices: bool,
    /// To its first target.
    pub adds: bool,
    pub writes_depth: bool,
    pub stencil: StencilUse,
    shader: OnceLock<DrawShader>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StencilUse {
    None,
    /// Passes where it differs from the reference.
    Tests,
    /// Sets it to the reference where the depth passes.
    Marks,
    /// Passes and adds one where it equals the reference, and inverts it elsewhere.
    Counts,
}

macro_rules! painters {
    ($($name:ident: $fragment:expr, [$($variable:ident),*] $(, $field:ident = $value:expr)*;)*) => {$(
        static $name: Painter = {
            let mut painter = painter(stringify!($name), $fragment);
            painter.variables = &[$($variable),*];
            $(painter.$field = $value;)*
            painter
        };
    )*};
}

const fn painter(name: &'static str, fragment: Option<&'static str>) -> Painter {
    Painter {
        name,
        fragment,
        variables: &[],
        fetches_vertices: false,
        adds: false,
        writes_depth: true,
        stencil: StencilUse::None,
        shader: OnceLock::new(),
    }
}

painters! {
    PLAIN: Some("plain"), [];
    TINTED: Some("tinted"), [];
    TWINS: Some("twins"), [];
    ADDING: Some("plain"), [], adds = true;
    FETCHING: Some("plain"), [], fetches_vertices = true;
    OF_WORDS: Some("of_words"), [FromWords];
    OF_SAMPLED: Some("of_sampled"), [FromSampled];
    OF_STORED: Some("of_stored"), [FromStored];
    OF_UINTS: Some("of_uints"), [FromUints], writes_depth = false;
    OF_DEPTHS: Some("of_depths"), [FromDepths], writes_depth = false;
    INTO_WORDS: Some("into_words"), [ToWords], fetches_vertices = true;
    INTO_COLORS: Some("into_colors"), [ToColors];
    DEPTH_ONLY: None, [];
    TESTING: Some("plain"), [], writes_depth = false;
    MASKED: Some("plain"), [], writes_depth = false, stencil = StencilUse::Tests;
    MARKING: Some("plain"), [], stencil = StencilUse::Marks;
    COUNTING: Some("plain"), [], writes_depth = false, stencil = StencilUse::Counts;
}

/// The formats of some targets, and what draws to them.
pub struct Stage {
    formats: &'static [Format],
    samples: u32,
    pub painters: &'static [&'static Painter],
}

const fn stage(formats: &'static [Format], painters: &'static [&'static Painter]) -> Stage {
    Stage { formats, samples: 1, painters }
}

pub static STAGES: &[Stage] = &[
    stage(&[Rgba8Unorm], &[&PLAIN]),
    stage(&[Rgba8Unorm], &[&PLAIN, &ADDING, &TINTED, &OF_SAMPLED]),
    stage(&[Rgba8Unorm], &[&FETCHING]),
    stage(&[Rgba8Unorm], &[&FETCHING, &OF_WORDS, &INTO_WORDS, &INTO_WORDS]),
    stage(&[Rgba8Unorm], &[&OF_SAMPLED, &INTO_COLORS]),
    stage(&[Rgba8Unorm, R32Uint], &[&ADDING, &OF_STORED, &OF_UINTS]),
    stage(&[Rgba8Unorm, Depth32Float], &[&PLAIN, &TESTING, &OF_DEPTHS]),
    stage(&[Depth24PlusStencil8, Rgba8Unorm], &[&MARKING, &COUNTING, &MASKED]),
    stage(&[Depth24PlusStencil8, Rgba8Unorm], &[&MARKING, &COUNTING, &OF_DEPTHS, &OF_UINTS]),
    stage(&[Depth32Float], &[&DEPTH_ONLY]),
    Stage { samples: 4, ..stage(&[Rgba8Unorm], &[&PLAIN, &OF_SAMPLED]) },
    Stage { samples: 4, ..stage(&[Rgba8Unorm, Depth32Float, Rgba8Unorm], &[&TWINS]) },
];

impl Stage {
    pub fn targets(&self, generator: &mut Generator<'_>) -> Vec<View> {
        let mut targets: Vec<View> = Vec::new();
        for format in self.formats.chunks(1) {
            let mut offers = std::iter::repeat_with(|| generator.target(format, self.samples));
            let target = offers.find(|offer| !targets.contains(offer)).unwrap();
            targets.push(target);
        }
        targets
    }

    /// Whether `painter` also draws to the sRGB view of its target.
    pub fn allows_srgb(&self, painter: &Painter) -> bool {
        (self.formats.len(), self.samples) == (1, 1) && std::ptr::eq(painter, &PLAIN)
    }
}

impl Painter {
    pub fn is_tinted(&self) -> bool {
        std::ptr::eq(self, &TINTED)
    }

    pub fn changes_depth_or_stencil(&self) -> bool {
        self.writes_depth || matches!(self.stencil, StencilUse::Marks | StencilUse::Counts)
    }

    pub fn shader(&self) -> &DrawShader {
        use StencilOperation::{IncrementWrap, Invert, Replace};
        self.shader.get_or_init(|| {
            let stencil = match self.stencil {
                StencilUse::None => Stencil::test(Compare::Always),
                StencilUse::Tests => Stencil::test(Compare::NotEqual),
                StencilUse::Marks => Stencil::test(Compare::Always).on_pass(Replace),
                StencilUse::Counts => {
                    Stencil::test(Compare::Equal).on_pass(IncrementWrap).on_fail(Invert)
                }
            };
            let state = DrawState::new()
                .vertex(if self.fetches_vertices { "fetched" } else { "counted" })
                .target(0, self.adds.then_some(Blend::ADD), [true; 4])
                .depth_write(self.writes_depth)
                .depth_test(if self.writes_depth { Compare::Less } else { Compare::Greater })
                .stencil(stencil, stencil);
            let state = match self.fragment {
                Some(entry) => state.fragment(entry),
                None => state.no_fragment(),
            };
            Shader::wgsl(self.name, WGSL).build_draw(&state).unwrap()
        })
    }
}

impl fmt::Debug for Painter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
