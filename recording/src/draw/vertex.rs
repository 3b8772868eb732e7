//! How the bytes of a vertex buffer become a vertex shader's inputs.

use std::fmt;

use crate::{Scalar, TexelKind};

macro_rules! vertex_formats {
    ($($format:ident $name:literal $kind:ident $scalar:ident $count:literal;)*) => {
        /// The format of one input of a vertex shader, spelled as in WebGPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum VertexFormat {
            $(#[doc = concat!("`", $name, "`")] $format,)*
        }

        impl VertexFormat {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$format,)*];

            /// Its name, what a shader reads, and the numbers that hold it.
            #[doc(hidden)]
            pub fn facts(self) -> (&'static str, TexelKind, Scalar, u32) {
                match self {
                    $(Self::$format => ($name, TexelKind::$kind, Scalar::$scalar, $count),)*
                }
            }
        }
    };
}

vertex_formats! {
    Uint8 "uint8" Uint U8 1;
    Uint8x2 "uint8x2" Uint U8 2;
    Uint8x4 "uint8x4" Uint U8 4;
    Sint8 "sint8" Sint I8 1;
    Sint8x2 "sint8x2" Sint I8 2;
    Sint8x4 "sint8x4" Sint I8 4;
    Unorm8 "unorm8" Float U8 1;
    Unorm8x2 "unorm8x2" Float U8 2;
    Unorm8x4 "unorm8x4" Float U8 4;
    Snorm8 "snorm8" Float I8 1;
    Snorm8x2 "snorm8x2" Float I8 2;
    Snorm8x4 "snorm8x4" Float I8 4;
    Uint16 "uint16" Uint U16 1;
    Uint16x2 "uint16x2" Uint U16 2;
    Uint16x4 "uint16x4" Uint U16 4;
    Sint16 "sint16" Sint I16 1;
    Sint16x2 "sint16x2" Sint I16 2;
    Sint16x4 "sint16x4" Sint I16 4;
    Unorm16 "unorm16" Float U16 1;
    Unorm16x2 "unorm16x2" Float U16 2;
    Unorm16x4 "unorm16x4" Float U16 4;
    Snorm16 "snorm16" Float I16 1;
    Snorm16x2 "snorm16x2" Float I16 2;
    Snorm16x4 "snorm16x4" Float I16 4;
    Float16 "float16" Float F16 1;
    Float16x2 "float16x2" Float F16 2;
    Float16x4 "float16x4" Float F16 4;
    Float32 "float32" Float F32 1;
    Float32x2 "float32x2" Float F32 2;
    Float32x3 "float32x3" Float F32 3;
    Float32x4 "float32x4" Float F32 4;
    Uint32 "uint32" Uint U32 1;
    Uint32x2 "uint32x2" Uint U32 2;
    Uint32x3 "uint32x3" Uint U32 3;
    Uint32x4 "uint32x4" Uint U32 4;
    Sint32 "sint32" Sint I32 1;
    Sint32x2 "sint32x2" Sint I32 2;
    Sint32x3 "sint32x3" Sint I32 3;
    Sint32x4 "sint32x4" Sint I32 4;
    Unorm10_10_10_2 "unorm10-10-10-2" Float U32 1;
    Unorm8x4Bgra "unorm8x4-bgra" Float U8 4;
}

impl VertexFormat {
    /// Its size.
    pub fn size_bytes(self) -> u32 {
        let (_, _, scalar, count) = self.facts();
        scalar.size_bytes() * count
    }

    fn alignment(self) -> u32 {
        self.size_bytes().min(4)
    }
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().0)
    }
}

/// What one vertex buffer holds for each vertex or instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexLayout(#[doc(hidden)] pub VertexLayoutParts);

/// The fields of a [`VertexLayout`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `VertexLayout`")]
pub struct VertexLayoutParts {
    pub is_per_instance: bool,
    pub attributes: Vec<Attribute>,
    pub stride_bytes: Option<u32>,
}

/// Where the input at one `@location` lies in an element of a vertex buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Attribute {
    pub location: u32,
    pub format: VertexFormat,
    pub offset_bytes: u32,
}

impl Attribute {
    fn end_bytes(&self) -> u32 {
        self.offset_bytes.saturating_add(self.format.size_bytes())
    }
}

impl VertexLayout {
    /// A buffer with an element for each vertex, and no attributes yet.
    pub fn per_vertex() -> Self {
        Self(VertexLayoutParts {
            is_per_instance: false,
            attributes: Vec::new(),
            stride_bytes: None,
        })
    }

    /// A buffer with an element for each instance, and no attributes yet.
    pub fn per_instance() -> Self {
        Self(VertexLayoutParts { is_per_instance: true, ..Self::per_vertex().0 })
    }

    /// Adds the input at `@location(location)`, after the attribute before it.
    #[must_use]
    pub fn attribute(self, location: u32, format: VertexFormat) -> Self {
        let end_bytes = self.0.attributes.last().map_or(0, Attribute::end_bytes);
        let offset_bytes = end_bytes.checked_next_multiple_of(format.alignment());
        self.attribute_at(location, format, offset_bytes.unwrap_or(u32::MAX))
    }

    /// Adds the input at `@location(location)`, at this offset in the element.
    #[must_use]
    pub fn attribute_at(mut self, location: u32, format: VertexFormat, offset_bytes: u32) -> Self {
        self.0.attributes.push(Attribute { location, format, offset_bytes });
        self
    }

    /// Sets the size of an element, a multiple of 4. The default is the least that holds the attributes.
    #[must_use]
    pub fn stride(mut self, stride_bytes: u32) -> Self {
        self.0.stride_bytes = Some(stride_bytes);
        self
    }
}

impl VertexLayoutParts {
    /// Where the last attribute of an element ends.
    pub fn used_bytes(&self) -> u32 {
        self.attributes.iter().map(Attribute::end_bytes).max().unwrap_or(0)
    }

    /// The size of an element.
    pub fn stride(&self) -> u32 {
        self.stride_bytes.unwrap_or_else(|| self.used_bytes().saturating_add(3) & !3)
    }

    /// How many elements so many bytes hold. With a stride of zero, one serves for all.
    pub fn capacity(&self, size_bytes: u64) -> u64 {
        let Some(rest) = size_bytes.checked_sub(self.used_bytes().into()) else { return 0 };
        rest.checked_div(self.stride().into()).map_or(u64::MAX, |more| more + 1)
    }

    pub(super) fn problem(&self) -> Option<String> {
        let (stride, used) = (self.stride(), self.used_bytes());
        let is_unaligned = |a: &&Attribute| !a.offset_bytes.is_multiple_of(a.format.alignment());
        Some(if self.attributes.is_empty() {
            "it has no attributes".to_owned()
        } else if !stride.is_multiple_of(4) {
            format!("its stride of {stride} bytes is not a multiple of 4")
        } else if stride != 0 && used > stride {
            format!("its attributes end at byte {used}, past its stride of {stride}")
        } else {
            let Attribute { location, format, offset_bytes } =
                *self.attributes.iter().find(is_unaligned)?;
            format!(
                "the {format} of location {location} is at byte {offset_bytes}, not at a multiple \
                 of {}",
                format.alignment()
            )
        })
    }
}
