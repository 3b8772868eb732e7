//! Image formats as wgpu names them, and what a device can do with each.

use gpureel_recording::Format;
use wgpu::{
    AstcBlock, AstcChannel, Features, TextureFormat, TextureFormatFeatureFlags as Flags,
    TextureUsages,
};

use crate::plan::Abilities;

pub(crate) fn to_wgpu(format: Format) -> TextureFormat {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match format {
                $(Format::$name => TextureFormat::$name,)*
                _ => astc(format),
            }
        };
    }
    same_names! {
        R8Unorm R8Snorm R8Uint R8Sint R16Unorm R16Snorm R16Uint R16Sint R16Float R32Uint R32Sint
        R32Float Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint Rg16Float
        Rg32Uint Rg32Sint Rg32Float Rgba8Unorm Rgba8UnormSrgb Rgba8Snorm Rgba8Uint Rgba8Sint
        Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float Rgba32Uint Rgba32Sint Rgba32Float
        R64Uint Bgra8Unorm Bgra8UnormSrgb Rgb9e5Ufloat Rgb10a2Uint Rgb10a2Unorm Rg11b10Ufloat
        Stencil8 Depth16Unorm Depth24Plus Depth24PlusStencil8 Depth32Float Depth32FloatStencil8
        Bc1RgbaUnorm Bc1RgbaUnormSrgb Bc2RgbaUnorm Bc2RgbaUnormSrgb Bc3RgbaUnorm Bc3RgbaUnormSrgb
        Bc4RUnorm Bc4RSnorm Bc5RgUnorm Bc5RgSnorm Bc6hRgbUfloat Bc6hRgbFloat Bc7RgbaUnorm
        Bc7RgbaUnormSrgb Etc2Rgb8Unorm Etc2Rgb8UnormSrgb Etc2Rgb8A1Unorm Etc2Rgb8A1UnormSrgb
        Etc2Rgba8Unorm Etc2Rgba8UnormSrgb EacR11Unorm EacR11Snorm EacRg11Unorm EacRg11Snorm
    }
}

/// They come last among the formats, three for each block.
fn astc(format: Format) -> TextureFormat {
    use AstcBlock::*;
    let blocks = [
        B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10, B12x10, B12x12,
    ];
    let channels = [AstcChannel::Unorm, AstcChannel::UnormSrgb, AstcChannel::Hdr];
    let index = format as usize - Format::Astc4x4Unorm as usize;
    TextureFormat::Astc { block: blocks[index / 3], channel: channels[index % 3] }
}

pub(crate) fn from_wgpu(format: TextureFormat) -> Option<Format> {
    Format::ALL.iter().copied().find(|&own| to_wgpu(own) == format)
}

/// As wgpu itself judges, when it validates.
pub(super) fn format_features(
    device: &wgpu::Device,
    format: TextureFormat,
) -> wgpu::TextureFormatFeatures {
    adapter_features(device, format)
        .unwrap_or_else(|| format.guaranteed_format_features(device.features()))
}

#[cfg(target_family = "wasm")]
fn adapter_features(_: &wgpu::Device, _: TextureFormat) -> Option<wgpu::TextureFormatFeatures> {
    None
}

/// What the adapter says, where that counts in place of what WebGPU guarantees.
#[cfg(not(target_family = "wasm"))]
fn adapter_features(
    device: &wgpu::Device,
    format: TextureFormat,
) -> Option<wgpu::TextureFormatFeatures> {
    use TextureFormat::{R32Float, Rg32Float, Rgba32Float};
    let (core, features) = (device.as_core()?, device.features());
    let is_conformant =
        core.downlevel().flags.contains(wgpu::DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT);
    if is_conformant && !features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
        return None;
    }
    let mut found = core.adapter().get_texture_format_features(format);
    if matches!(format, R32Float | Rg32Float | Rgba32Float)
        && !features.contains(Features::FLOAT32_FILTERABLE)
    {
        found.flags -= Flags::FILTERABLE;
    }
    Some(found)
}

pub(super) fn abilities(device: &wgpu::Device, format: Format) -> Abilities {
    let (raw, features) = (to_wgpu(format), device.features());
    let wgpu::TextureFormatFeatures { allowed_usages, flags } = format_features(device, raw);
    let missing_feature =
        (raw.required_features() - features).iter_names().next().map(|(name, _)| name);
    let stores =
        |flag| allowed_usages.contains(TextureUsages::STORAGE_BINDING) && flags.contains(flag);
    let draws = allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT);
    Abilities {
        missing_feature,
        has_3d: match raw {
            _ if raw.is_bcn() => features.contains(Features::TEXTURE_COMPRESSION_BC_SLICED_3D),
            _ if raw.is_astc() => features.contains(Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D),
            _ => !raw.is_compressed(),
        },
        draws,
        blends: flags.contains(Flags::BLENDABLE),
        resolves: flags.contains(Flags::MULTISAMPLE_RESOLVE),
        filters: format.is_color() && flags.contains(Flags::FILTERABLE),
        stores: [
            Flags::STORAGE_READ_ONLY,
            Flags::STORAGE_WRITE_ONLY,
            Flags::STORAGE_READ_WRITE,
            Flags::STORAGE_ATOMIC,
        ]
        .map(stores),
        sample_counts: if draws { flags.supported_sample_counts().iter().sum() } else { 1 },
        target_bytes: [
            raw.target_pixel_byte_cost().unwrap_or(0),
            raw.target_component_alignment().unwrap_or(1),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_the_facts_that_wgpu_gives_it() {
        for &format in Format::ALL {
            let raw = to_wgpu(format);
            assert_eq!(from_wgpu(raw), Some(format));
            assert_eq!(<[u32; 2]>::from(raw.block_dimensions()), format.block_size(), "{format}");
            assert_eq!(
                raw.block_copy_size(None).unwrap_or(format.block_bytes()),
                format.block_bytes(),
                "{format}"
            );
            assert_eq!(u32::from(raw.components()), format.channels(), "{format}");
            assert_eq!(
                (raw.has_depth_aspect(), raw.has_stencil_aspect()),
                (format.has_depth(), format.has_stencil())
            );
            let twin = if raw.has_srgb_suffix() {
                raw.remove_srgb_suffix()
            } else {
                raw.add_srgb_suffix()
            };
            assert_eq!(format.srgb_twin().map_or(raw, to_wgpu), twin, "{format}");
            let kind = match raw.sample_type(None, None) {
                Some(wgpu::TextureSampleType::Float { .. }) => "Float",
                Some(wgpu::TextureSampleType::Uint) if format.is_color() => "Uint",
                Some(wgpu::TextureSampleType::Sint) => "Sint",
                _ => continue,
            };
            assert_eq!(format!("{:?}", format.kind()), kind, "{format}");
        }
    }
}
