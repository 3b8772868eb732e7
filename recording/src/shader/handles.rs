//! The types of a shader's textures and samplers.

use std::fmt;

use naga::{ImageDimension, StorageAccess, TypeInner};

use super::reflect::{Slot, Space, Variable, texel_kind};
use crate::{Format, TexelKind};

/// How a shader addresses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum ViewDimension {
    D1,
    D2,
    D2Array,
    Cube,
    CubeArray,
    D3,
}

/// The type of a texture variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub struct ImageType {
    pub dimension: ViewDimension,
    pub class: ImageClass,
}

/// What a shader does with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum ImageClass {
    /// Loads or samples it. It is `filterable` if a sampler that may mix texels samples it.
    Sampled { kind: TexelKind, is_multisampled: bool, filterable: bool },
    /// Loads or stores texels of this format.
    Storage { format: Format, access: TexelAccess },
}

/// The access mode of a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WGSL's")]
pub enum TexelAccess {
    Read,
    Write,
    ReadWrite,
    Atomic,
}

/// The type of a sampler variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplerType {
    /// A `sampler`.
    Filtering,
    /// A `sampler` that samples an image whose texels cannot be mixed.
    NonFiltering,
    /// A `sampler_comparison`.
    Comparison,
}

impl ImageType {
    /// Whether a shader can write the image.
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self.class, ImageClass::Storage { access, .. } if access != TexelAccess::Read)
    }
}

impl fmt::Display for ViewDimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::D1 => "a 1D image",
            Self::D2 => "one layer of a 2D image",
            Self::D2Array => "layers of a 2D image",
            Self::Cube => "6 square layers, of an image with a multiple of 6",
            Self::CubeArray => "a multiple of 6 square layers, of an image with a multiple of 6",
            Self::D3 => "a 3D image",
        })
    }
}

/// `None` for a type that cannot be bound.
pub(super) fn space(ty: &TypeInner) -> Option<Space> {
    let (dim, arrayed, class) = match *ty {
        TypeInner::Sampler { comparison: true } => {
            return Some(Space::Sampler(SamplerType::Comparison));
        }
        TypeInner::Sampler { comparison: false } => {
            return Some(Space::Sampler(SamplerType::Filtering));
        }
        TypeInner::Image { dim, arrayed, class } => (dim, arrayed, class),
        _ => return None,
    };
    let dimension = match (dim, arrayed) {
        (ImageDimension::D1, false) => ViewDimension::D1,
        (ImageDimension::D2, false) => ViewDimension::D2,
        (ImageDimension::D2, true) => ViewDimension::D2Array,
        (ImageDimension::Cube, false) => ViewDimension::Cube,
        (ImageDimension::Cube, true) => ViewDimension::CubeArray,
        (ImageDimension::D3, false) => ViewDimension::D3,
        (ImageDimension::D1 | ImageDimension::D3, true) => return None,
    };
    let sampled =
        |kind, is_multisampled| ImageClass::Sampled { kind, is_multisampled, filterable: false };
    let class = match class {
        naga::ImageClass::Sampled { kind, multi } => sampled(texel_kind(kind), multi),
        naga::ImageClass::Depth { multi } => sampled(TexelKind::Depth, multi),
        naga::ImageClass::External => return None,
        naga::ImageClass::Storage { format, access } => ImageClass::Storage {
            format: Format::named(naga::common::wgsl::ToWgsl::to_wgsl(format))?,
            access: if access.contains(StorageAccess::ATOMIC) {
                TexelAccess::Atomic
            } else if access.contains(StorageAccess::LOAD | StorageAccess::STORE) {
                TexelAccess::ReadWrite
            } else if access.contains(StorageAccess::STORE) {
                TexelAccess::Write
            } else {
                TexelAccess::Read
            },
        },
    };
    Some(Space::Image(ImageType { dimension, class }))
}

/// A device wants to know in advance which samplers may mix texels. All may, but those that sample
/// a depth texture, integers, or one of the `unfilterable` images.
pub(super) fn settle_filtering(
    variables: &mut [Variable],
    samplings: &[(Slot, Slot)],
    unfilterable: &[Slot],
) {
    let space_at = |variables: &[Variable], slot| {
        variables.iter().find(|variable| variable.slot == Some(slot)).map(|variable| variable.space)
    };
    for &(image, sampler) in samplings {
        let is_float = matches!(
            space_at(variables, image),
            Some(Space::Image(ImageType {
                class: ImageClass::Sampled { kind: TexelKind::Float, .. },
                ..
            }))
        );
        for variable in variables.iter_mut().filter(|variable| variable.slot == Some(sampler)) {
            if variable.space == Space::Sampler(SamplerType::Filtering)
                && (!is_float || unfilterable.contains(&image))
            {
                variable.space = Space::Sampler(SamplerType::NonFiltering);
            }
        }
    }
    for &(image, sampler) in samplings {
        let filters = space_at(variables, sampler) == Some(Space::Sampler(SamplerType::Filtering));
        for variable in variables.iter_mut().filter(|variable| variable.slot == Some(image)) {
            if let Space::Image(ImageType {
                class: ImageClass::Sampled { filterable, .. }, ..
            }) = &mut variable.space
            {
                *filterable |= filters;
            }
        }
    }
}
