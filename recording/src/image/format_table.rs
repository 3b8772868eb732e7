//! Every format, with its facts.

use super::format::{Facts, TexelKind};
use crate::Scalar;

macro_rules! formats {
    ($($format:ident $name:literal $kind:ident $channels:literal $scalar:ident $bytes:literal $block:expr;)*) => {
        /// The format of an image's texels, spelled as in WebGPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("`", $name, "`")] $format,)*
        }

        impl Format {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$format,)*];
        }

        pub(super) const FACTS: &[Facts] = &[$(Facts {
            name: $name,
            kind: TexelKind::$kind,
            channels: $channels,
            scalar: Scalar::$scalar,
            block_bytes: $bytes,
            block_size: $block,
        },)*];
    };
}

// The name, what a shader reads, the channels, the number that holds one or several of them, the
// bytes of a block and its texels.
formats! {
    R8Unorm "r8unorm" Float 1 U8 1 [1, 1];
    R8Snorm "r8snorm" Float 1 I8 1 [1, 1];
    R8Uint "r8uint" Uint 1 U8 1 [1, 1];
    R8Sint "r8sint" Sint 1 I8 1 [1, 1];
    R16Unorm "r16unorm" Float 1 U16 2 [1, 1];
    R16Snorm "r16snorm" Float 1 I16 2 [1, 1];
    R16Uint "r16uint" Uint 1 U16 2 [1, 1];
    R16Sint "r16sint" Sint 1 I16 2 [1, 1];
    R16Float "r16float" Float 1 F16 2 [1, 1];
    R32Uint "r32uint" Uint 1 U32 4 [1, 1];
    R32Sint "r32sint" Sint 1 I32 4 [1, 1];
    R32Float "r32float" Float 1 F32 4 [1, 1];
    Rg8Unorm "rg8unorm" Float 2 U8 2 [1, 1];
    Rg8Snorm "rg8snorm" Float 2 I8 2 [1, 1];
    Rg8Uint "rg8uint" Uint 2 U8 2 [1, 1];
    Rg8Sint "rg8sint" Sint 2 I8 2 [1, 1];
    Rg16Unorm "rg16unorm" Float 2 U16 4 [1, 1];
    Rg16Snorm "rg16snorm" Float 2 I16 4 [1, 1];
    Rg16Uint "rg16uint" Uint 2 U16 4 [1, 1];
    Rg16Sint "rg16sint" Sint 2 I16 4 [1, 1];
    Rg16Float "rg16float" Float 2 F16 4 [1, 1];
    Rg32Uint "rg32uint" Uint 2 U32 8 [1, 1];
    Rg32Sint "rg32sint" Sint 2 I32 8 [1, 1];
    Rg32Float "rg32float" Float 2 F32 8 [1, 1];
    Rgba8Unorm "rgba8unorm" Float 4 U8 4 [1, 1];
    Rgba8UnormSrgb "rgba8unorm-srgb" Float 4 U8 4 [1, 1];
    Rgba8Snorm "rgba8snorm" Float 4 I8 4 [1, 1];
    Rgba8Uint "rgba8uint" Uint 4 U8 4 [1, 1];
    Rgba8Sint "rgba8sint" Sint 4 I8 4 [1, 1];
    Rgba16Unorm "rgba16unorm" Float 4 U16 8 [1, 1];
    Rgba16Snorm "rgba16snorm" Float 4 I16 8 [1, 1];
    Rgba16Uint "rgba16uint" Uint 4 U16 8 [1, 1];
    Rgba16Sint "rgba16sint" Sint 4 I16 8 [1, 1];
    Rgba16Float "rgba16float" Float 4 F16 8 [1, 1];
    Rgba32Uint "rgba32uint" Uint 4 U32 16 [1, 1];
    Rgba32Sint "rgba32sint" Sint 4 I32 16 [1, 1];
    Rgba32Float "rgba32float" Float 4 F32 16 [1, 1];
    R64Uint "r64uint" Uint 1 U64 8 [1, 1];
    Bgra8Unorm "bgra8unorm" Float 4 U8 4 [1, 1];
    Bgra8UnormSrgb "bgra8unorm-srgb" Float 4 U8 4 [1, 1];
    Rgb9e5Ufloat "rgb9e5ufloat" Float 3 U32 4 [1, 1];
    Rgb10a2Uint "rgb10a2uint" Uint 4 U32 4 [1, 1];
    Rgb10a2Unorm "rgb10a2unorm" Float 4 U32 4 [1, 1];
    Rg11b10Ufloat "rg11b10ufloat" Float 3 U32 4 [1, 1];
    Stencil8 "stencil8" Stencil 1 U8 1 [1, 1];
    Depth16Unorm "depth16unorm" Depth 1 U16 2 [1, 1];
    Depth24Plus "depth24plus" Depth 1 U32 4 [1, 1];
    Depth24PlusStencil8 "depth24plus-stencil8" DepthStencil 2 U32 4 [1, 1];
    Depth32Float "depth32float" Depth 1 F32 4 [1, 1];
    Depth32FloatStencil8 "depth32float-stencil8" DepthStencil 2 F32 8 [1, 1];
    Bc1RgbaUnorm "bc1-rgba-unorm" Float 4 U8 8 [4, 4];
    Bc1RgbaUnormSrgb "bc1-rgba-unorm-srgb" Float 4 U8 8 [4, 4];
    Bc2RgbaUnorm "bc2-rgba-unorm" Float 4 U8 16 [4, 4];
    Bc2RgbaUnormSrgb "bc2-rgba-unorm-srgb" Float 4 U8 16 [4, 4];
    Bc3RgbaUnorm "bc3-rgba-unorm" Float 4 U8 16 [4, 4];
    Bc3RgbaUnormSrgb "bc3-rgba-unorm-srgb" Float 4 U8 16 [4, 4];
    Bc4RUnorm "bc4-r-unorm" Float 1 U8 8 [4, 4];
    Bc4RSnorm "bc4-r-snorm" Float 1 U8 8 [4, 4];
    Bc5RgUnorm "bc5-rg-unorm" Float 2 U8 16 [4, 4];
    Bc5RgSnorm "bc5-rg-snorm" Float 2 U8 16 [4, 4];
    Bc6hRgbUfloat "bc6h-rgb-ufloat" Float 3 U8 16 [4, 4];
    Bc6hRgbFloat "bc6h-rgb-float" Float 3 U8 16 [4, 4];
    Bc7RgbaUnorm "bc7-rgba-unorm" Float 4 U8 16 [4, 4];
    Bc7RgbaUnormSrgb "bc7-rgba-unorm-srgb" Float 4 U8 16 [4, 4];
    Etc2Rgb8Unorm "etc2-rgb8unorm" Float 3 U8 8 [4, 4];
    Etc2Rgb8UnormSrgb "etc2-rgb8unorm-srgb" Float 3 U8 8 [4, 4];
    Etc2Rgb8A1Unorm "etc2-rgb8a1unorm" Float 4 U8 8 [4, 4];
    Etc2Rgb8A1UnormSrgb "etc2-rgb8a1unorm-srgb" Float 4 U8 8 [4, 4];
    Etc2Rgba8Unorm "etc2-rgba8unorm" Float 4 U8 16 [4, 4];
    Etc2Rgba8UnormSrgb "etc2-rgba8unorm-srgb" Float 4 U8 16 [4, 4];
    EacR11Unorm "eac-r11unorm" Float 1 U8 8 [4, 4];
    EacR11Snorm "eac-r11snorm" Float 1 U8 8 [4, 4];
    EacRg11Unorm "eac-rg11unorm" Float 2 U8 16 [4, 4];
    EacRg11Snorm "eac-rg11snorm" Float 2 U8 16 [4, 4];
    Astc4x4Unorm "astc-4x4-unorm" Float 4 U8 16 [4, 4];
    Astc4x4UnormSrgb "astc-4x4-unorm-srgb" Float 4 U8 16 [4, 4];
    Astc4x4Hdr "astc-4x4-hdr" Float 4 U8 16 [4, 4];
    Astc5x4Unorm "astc-5x4-unorm" Float 4 U8 16 [5, 4];
    Astc5x4UnormSrgb "astc-5x4-unorm-srgb" Float 4 U8 16 [5, 4];
    Astc5x4Hdr "astc-5x4-hdr" Float 4 U8 16 [5, 4];
    Astc5x5Unorm "astc-5x5-unorm" Float 4 U8 16 [5, 5];
    Astc5x5UnormSrgb "astc-5x5-unorm-srgb" Float 4 U8 16 [5, 5];
    Astc5x5Hdr "astc-5x5-hdr" Float 4 U8 16 [5, 5];
    Astc6x5Unorm "astc-6x5-unorm" Float 4 U8 16 [6, 5];
    Astc6x5UnormSrgb "astc-6x5-unorm-srgb" Float 4 U8 16 [6, 5];
    Astc6x5Hdr "astc-6x5-hdr" Float 4 U8 16 [6, 5];
    Astc6x6Unorm "astc-6x6-unorm" Float 4 U8 16 [6, 6];
    Astc6x6UnormSrgb "astc-6x6-unorm-srgb" Float 4 U8 16 [6, 6];
    Astc6x6Hdr "astc-6x6-hdr" Float 4 U8 16 [6, 6];
    Astc8x5Unorm "astc-8x5-unorm" Float 4 U8 16 [8, 5];
    Astc8x5UnormSrgb "astc-8x5-unorm-srgb" Float 4 U8 16 [8, 5];
    Astc8x5Hdr "astc-8x5-hdr" Float 4 U8 16 [8, 5];
    Astc8x6Unorm "astc-8x6-unorm" Float 4 U8 16 [8, 6];
    Astc8x6UnormSrgb "astc-8x6-unorm-srgb" Float 4 U8 16 [8, 6];
    Astc8x6Hdr "astc-8x6-hdr" Float 4 U8 16 [8, 6];
    Astc8x8Unorm "astc-8x8-unorm" Float 4 U8 16 [8, 8];
    Astc8x8UnormSrgb "astc-8x8-unorm-srgb" Float 4 U8 16 [8, 8];
    Astc8x8Hdr "astc-8x8-hdr" Float 4 U8 16 [8, 8];
    Astc10x5Unorm "astc-10x5-unorm" Float 4 U8 16 [10, 5];
    Astc10x5UnormSrgb "astc-10x5-unorm-srgb" Float 4 U8 16 [10, 5];
    Astc10x5Hdr "astc-10x5-hdr" Float 4 U8 16 [10, 5];
    Astc10x6Unorm "astc-10x6-unorm" Float 4 U8 16 [10, 6];
    Astc10x6UnormSrgb "astc-10x6-unorm-srgb" Float 4 U8 16 [10, 6];
    Astc10x6Hdr "astc-10x6-hdr" Float 4 U8 16 [10, 6];
    Astc10x8Unorm "astc-10x8-unorm" Float 4 U8 16 [10, 8];
    Astc10x8UnormSrgb "astc-10x8-unorm-srgb" Float 4 U8 16 [10, 8];
    Astc10x8Hdr "astc-10x8-hdr" Float 4 U8 16 [10, 8];
    Astc10x10Unorm "astc-10x10-unorm" Float 4 U8 16 [10, 10];
    Astc10x10UnormSrgb "astc-10x10-unorm-srgb" Float 4 U8 16 [10, 10];
    Astc10x10Hdr "astc-10x10-hdr" Float 4 U8 16 [10, 10];
    Astc12x10Unorm "astc-12x10-unorm" Float 4 U8 16 [12, 10];
    Astc12x10UnormSrgb "astc-12x10-unorm-srgb" Float 4 U8 16 [12, 10];
    Astc12x10Hdr "astc-12x10-hdr" Float 4 U8 16 [12, 10];
    Astc12x12Unorm "astc-12x12-unorm" Float 4 U8 16 [12, 12];
    Astc12x12UnormSrgb "astc-12x12-unorm-srgb" Float 4 U8 16 [12, 12];
    Astc12x12Hdr "astc-12x12-hdr" Float 4 U8 16 [12, 12];
}
