//! Between gpureel's descriptions of images and wgpu's.

use crate::backend::wgpu::formats;
use crate::{ErrorKind, Format, ImageDesc, Result};

/// wgpu's name for `format`.
pub fn format_to_wgpu(format: Format) -> wgpu::TextureFormat {
    formats::to_wgpu(format)
}

/// gpureel's name for `format`. Only the formats of video, which have several planes, have none.
pub fn format_from_wgpu(format: wgpu::TextureFormat) -> Result<Format> {
    formats::from_wgpu(format).ok_or_else(|| {
        let problem = format!("{format:?} is not a format of colour or depth");
        ErrorKind::InvalidImage { image: "the texture".to_owned(), problem }.into()
    })
}

/// The description that an [`ExternalImage`](crate::ExternalImage) needs to take `texture`.
pub fn describe_texture(texture: &wgpu::Texture) -> Result<ImageDesc> {
    let format = format_from_wgpu(texture.format())?;
    let wgpu::Extent3d { width, height, depth_or_array_layers: third } = texture.size();
    let desc = match texture.dimension() {
        wgpu::TextureDimension::D1 => ImageDesc::new_1d(format, width),
        wgpu::TextureDimension::D2 => ImageDesc::new(format, [width, height]).with_layers(third),
        wgpu::TextureDimension::D3 => ImageDesc::new_3d(format, [width, height, third]),
    };
    Ok(desc.with_mips(texture.mip_level_count()).with_samples(texture.sample_count()))
}
