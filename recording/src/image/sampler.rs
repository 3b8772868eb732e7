//! Samplers, as plain values.

use crate::Bits;

/// How a sampler mixes neighbouring texels or mip levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum Filter {
    Nearest,
    Linear,
}

/// What a sampler does with a coordinate outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum AddressMode {
    ClampToEdge,
    Repeat,
    MirrorRepeat,
}

/// When a new depth or stencil value passes against the one that is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// How a shader samples an image. It is plain data: bind it as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler(#[doc(hidden)] pub SamplerParts);

/// The fields of a [`Sampler`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `Sampler`")]
pub struct SamplerParts {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mip_filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub lod_clamp: [Bits; 2],
    pub compare: Option<Compare>,
    pub anisotropy: u16,
}

impl Sampler {
    /// Takes the nearest texel of the nearest mip level, and clamps to the edge.
    pub const NEAREST: Self = Self(SamplerParts {
        mag_filter: Filter::Nearest,
        min_filter: Filter::Nearest,
        mip_filter: Filter::Nearest,
        address_modes: [AddressMode::ClampToEdge; 3],
        lod_clamp: [Bits::of(0.0), Bits::of(32.0)],
        compare: None,
        anisotropy: 1,
    });

    /// Mixes texels and mip levels, and clamps to the edge.
    pub const LINEAR: Self = Self::NEAREST.filters(Filter::Linear, Filter::Linear, Filter::Linear);

    /// With these filters for magnifying, for minifying and between mip levels.
    #[must_use]
    pub const fn filters(self, mag_filter: Filter, min_filter: Filter, mip_filter: Filter) -> Self {
        Self(SamplerParts { mag_filter, min_filter, mip_filter, ..self.0 })
    }

    /// With this address mode for every coordinate.
    #[must_use]
    pub const fn address(self, mode: AddressMode) -> Self {
        self.address_each([mode; 3])
    }

    /// With an address mode for each of u, v and w.
    #[must_use]
    pub const fn address_each(self, address_modes: [AddressMode; 3]) -> Self {
        Self(SamplerParts { address_modes, ..self.0 })
    }

    /// With the level of detail kept between these. The default is 0 to 32.
    #[must_use]
    pub const fn lod_clamp(self, min: f32, max: f32) -> Self {
        Self(SamplerParts { lod_clamp: [Bits::of(min), Bits::of(max)], ..self.0 })
    }

    /// For a `sampler_comparison`.
    #[must_use]
    pub const fn compare(self, compare: Compare) -> Self {
        Self(SamplerParts { compare: Some(compare), ..self.0 })
    }

    /// With up to this many samples along a slope. Above 1, every filter must be linear.
    #[must_use]
    pub const fn anisotropy(self, anisotropy: u16) -> Self {
        Self(SamplerParts { anisotropy, ..self.0 })
    }
}

impl SamplerParts {
    /// Whether it mixes texels.
    pub fn mixes(&self) -> bool {
        [self.mag_filter, self.min_filter, self.mip_filter].contains(&Filter::Linear)
    }

    /// Why no device could make it.
    pub fn problem(&self) -> Option<String> {
        let [min, max] = self.lod_clamp.map(Bits::get);
        let filters = [self.mag_filter, self.min_filter, self.mip_filter];
        Some(if !(0.0 <= min && min <= max && max.is_finite()) {
            format!("its level of detail runs from {min} to {max}")
        } else if self.anisotropy == 0 {
            "its anisotropy is 0, and the least is 1".to_owned()
        } else if self.anisotropy > 1 && filters.contains(&Filter::Nearest) {
            "its anisotropy is above 1, so every filter must be linear".to_owned()
        } else {
            return None;
        })
    }
}
