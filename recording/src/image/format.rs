//! What the planner and files need to know of a [`Format`].

use std::fmt;

use super::format_table::{FACTS, Format};
use crate::{Element, Scalar};

/// What a shader gets from a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum TexelKind {
    Float,
    Uint,
    Sint,
    Depth,
    Stencil,
    DepthStencil,
}

/// The part of a depth-stencil image that is meant. Any other image has only `All`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum Aspect {
    All,
    Depth,
    Stencil,
}

pub(super) struct Facts {
    pub(super) name: &'static str,
    pub(super) kind: TexelKind,
    pub(super) channels: u32,
    pub(super) scalar: Scalar,
    pub(super) block_bytes: u32,
    pub(super) block_size: [u32; 2],
}

impl Format {
    #[inline]
    fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// Its name in WebGPU and in recording files, such as `rgba8unorm-srgb`.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The width and height of the texels that are stored together: 1 by 1 unless it is compressed.
    pub fn block_size(self) -> [u32; 2] {
        self.facts().block_size
    }

    /// The bytes of one texel or, if it is compressed, of one block. For the depth formats whose
    /// layout is the device's own, it is an estimate.
    pub fn block_bytes(self) -> u32 {
        self.facts().block_bytes
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    #[doc(hidden)]
    #[inline]
    pub fn kind(self) -> TexelKind {
        self.facts().kind
    }

    #[doc(hidden)]
    pub fn channels(self) -> u32 {
        self.facts().channels
    }

    /// The number that holds one channel, or all of a packed texel.
    #[doc(hidden)]
    pub fn scalar(self) -> Scalar {
        self.facts().scalar
    }

    #[doc(hidden)]
    pub fn is_compressed(self) -> bool {
        self.block_size() != [1, 1]
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_color(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    #[doc(hidden)]
    #[inline]
    pub fn has_depth(self) -> bool {
        matches!(self.kind(), TexelKind::Depth | TexelKind::DepthStencil)
    }

    #[doc(hidden)]
    #[inline]
    pub fn has_stencil(self) -> bool {
        matches!(self.kind(), TexelKind::Stencil | TexelKind::DepthStencil)
    }

    /// The format with the same bytes that is sRGB if this is not, or the reverse.
    #[doc(hidden)]
    pub fn srgb_twin(self) -> Option<Self> {
        // In the table, each sRGB format follows its twin.
        let is_srgb = |format: &Self| format.name().ends_with("-srgb");
        match is_srgb(&self) {
            true => Some(Self::ALL[self as usize - 1]),
            false => Self::ALL.get(self as usize + 1).copied().filter(is_srgb),
        }
    }

    /// The format of one part of a depth-stencil format.
    #[doc(hidden)]
    #[inline]
    pub fn of_aspect(self, aspect: Aspect) -> Self {
        match (self, aspect) {
            (Self::Depth24PlusStencil8, Aspect::Depth) => Self::Depth24Plus,
            (Self::Depth32FloatStencil8, Aspect::Depth) => Self::Depth32Float,
            (_, Aspect::Stencil) => Self::Stencil8,
            _ => self,
        }
    }

    /// Whether its texels can be taken for such elements: bytes, its own numbers, or one per texel.
    #[doc(hidden)]
    pub fn holds(self, element: Element) -> bool {
        let is_one_texel = element.size_bytes == self.block_bytes();
        match element.scalar {
            _ if element.is_raw() => true,
            Some(Scalar::U32 | Scalar::U64) if is_one_texel && self.channels() > 1 => true,
            Some(scalar) => scalar == self.scalar(),
            None => {
                let is_packed = |scalar: Scalar| {
                    matches!(scalar, Scalar::U32 | Scalar::U64)
                        && scalar.size_bytes() > self.scalar().size_bytes()
                };
                let fits = |scalar| scalar == self.scalar() || is_packed(scalar);
                is_one_texel && element.binding_scalar().is_none_or(fits)
            }
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
