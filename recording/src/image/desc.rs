//! What an image is: its format, size, mip levels, layers and samples.

use std::fmt;

use super::Format;

/// How many coordinates a texel has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Dimension {
    D1 = 1,
    D2,
    D3,
}

/// The description of an image. It holds no usages: the engine infers them.
///
/// A mistake in it is reported when a recording that uses the image is planned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageDesc(#[doc(hidden)] pub ImageLayout);

/// The fields of an [`ImageDesc`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `ImageDesc`")]
pub struct ImageLayout {
    pub format: Format,
    pub dimension: Dimension,
    pub size: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
}

impl ImageDesc {
    /// A 2D image of this width and height, with one mip level, layer and sample.
    pub const fn new(format: Format, [width, height]: [u32; 2]) -> Self {
        Self::of(format, Dimension::D2, [width, height, 1])
    }

    /// A 1D image.
    pub const fn new_1d(format: Format, width: u32) -> Self {
        Self::of(format, Dimension::D1, [width, 1, 1])
    }

    /// A 3D image of this width, height and depth.
    pub const fn new_3d(format: Format, size: [u32; 3]) -> Self {
        Self::of(format, Dimension::D3, size)
    }

    const fn of(format: Format, dimension: Dimension, size: [u32; 3]) -> Self {
        Self(ImageLayout { format, dimension, size, mips: 1, layers: 1, samples: 1 })
    }

    /// With another format, as for a temporary that matches a texture of yours.
    #[must_use]
    pub const fn with_format(self, format: Format) -> Self {
        Self(ImageLayout { format, ..self.0 })
    }

    /// With this many mip levels, each half the size of the one before.
    #[must_use]
    pub const fn with_mips(self, mips: u32) -> Self {
        Self(ImageLayout { mips, ..self.0 })
    }

    /// With mip levels down to one texel.
    #[must_use]
    pub fn with_all_mips(self) -> Self {
        self.with_mips(self.0.max_mips())
    }

    /// As an array of this many 2D layers. If they are square and a multiple of six, they can be bound
    /// as cubes.
    #[must_use]
    pub const fn with_layers(self, layers: u32) -> Self {
        Self(ImageLayout { layers, ..self.0 })
    }

    /// With this many samples in each texel. Every device has 1 and 4.
    #[must_use]
    pub const fn with_samples(self, samples: u32) -> Self {
        Self(ImageLayout { samples, ..self.0 })
    }

    /// The format.
    pub const fn format(&self) -> Format {
        self.0.format
    }

    /// The width, height and depth of mip level 0. A dimension that it lacks is 1.
    pub const fn size(&self) -> [u32; 3] {
        self.0.size
    }

    /// The number of mip levels.
    pub const fn mip_count(&self) -> u32 {
        self.0.mips
    }

    /// The number of layers.
    pub const fn layer_count(&self) -> u32 {
        self.0.layers
    }

    /// The number of samples in each texel.
    pub const fn sample_count(&self) -> u32 {
        self.0.samples
    }
}

impl ImageLayout {
    /// Whether it has no texels.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.size.contains(&0) || self.layers == 0
    }

    /// The most mip levels that its size allows.
    pub fn max_mips(&self) -> u32 {
        match self.dimension {
            Dimension::D1 => 1,
            _ => self.size.into_iter().fold(1, u32::max).ilog2() + 1,
        }
    }

    /// The size of a mip level.
    #[inline]
    pub fn mip_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(size.min(1)))
    }

    /// The memory that it takes, apart from a device's padding.
    pub fn size_bytes(&self) -> u64 {
        let [block_width, block_height] = self.format.block_size();
        let mip_bytes = |level| {
            let [width, height, depth] = self.mip_size(level);
            let blocks = [width.div_ceil(block_width), height.div_ceil(block_height), depth];
            let counts = blocks.into_iter().chain([self.layers, self.samples]).map(u64::from);
            counts.fold(self.format.block_bytes().into(), u64::saturating_mul)
        };
        (0..self.mips.min(self.max_mips())).map(mip_bytes).fold(0, u64::saturating_add)
    }

    /// Why no device could make such an image.
    pub fn problem(&self) -> Option<String> {
        let Self { format, dimension, size: [width, height, _], mips, layers, samples } = *self;
        let [block_width, block_height] = format.block_size();
        let is_2d = dimension == Dimension::D2;
        Some(if mips == 0 || (mips > self.max_mips() && !self.is_empty()) {
            format!("it has {mips} mip levels, and its size allows 1 to {}", self.max_mips())
        } else if layers != 1 && !is_2d {
            "only a 2D image can have layers".to_owned()
        } else if !samples.is_power_of_two() || samples > 16 {
            format!("it has {samples} samples, not 1, 2, 4, 8 or 16")
        } else if samples > 1 && (!is_2d || mips > 1 || layers > 1) {
            "a multisampled image must be 2D, with one mip level and one layer".to_owned()
        } else if !is_2d && !format.is_color() {
            format!("an image of {format} must be 2D")
        } else if dimension == Dimension::D1 && format.is_compressed() {
            format!("an image of {format} cannot be 1D")
        } else if !width.is_multiple_of(block_width) || !height.is_multiple_of(block_height) {
            format!(
                "{width}x{height} is not a whole number of the {block_width}x{block_height} blocks \
                 of {format}"
            )
        } else {
            return None;
        })
    }
}

/// Such as `640x480 rgba8unorm, 10 mip levels`.
impl fmt::Display for ImageLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.size[..self.dimension as usize].iter().map(u32::to_string);
        write!(f, "{} {}", sizes.collect::<Vec<_>>().join("x"), self.format)?;
        let counts =
            [(self.mips, "mip levels"), (self.layers, "layers"), (self.samples, "samples")];
        let mut unusual = counts.into_iter().filter(|&(count, _)| count != 1);
        unusual.try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}

impl fmt::Debug for ImageDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ImageDesc({})", self.0)
    }
}
