//! Refuses input that Vello would panic on, drop in silence or write out of bounds for.

use gpureel::Format;
use vello::low_level::vello_encoding::{Encoding, Patch};
use vello::peniko::ImageData;
use vello::{RenderParams, Scene};

use crate::{Error, Result};

const TILE_SIDE: u32 = 16;
/// Each tile takes 64 words of a buffer of 2^23, and no shader checks that they fit.
const MAX_TILES: u64 = (1 << 23) / 64;
/// Nor does any check the buffer of brush and layer data, of which one draw takes at most 15 words.
const MAX_INFO_WORDS: u64 = 1 << 18;
const MAX_INFO_WORDS_PER_DRAW: u64 = 15;
const MAX_ATLAS_SIDE: u32 = 8192;

pub(crate) fn check(
    scene: &Scene,
    format: Format,
    target: [u32; 3],
    params: &RenderParams,
) -> Result<()> {
    check_target(format, target, [params.width, params.height])?;
    check_draws(scene.encoding())?;
    scene.encoding().resources.patches.iter().try_for_each(|patch| match patch {
        Patch::Image { image, .. } => check_image(image),
        _ => Ok(()),
    })
}

fn check_target(format: Format, [width, height, _]: [u32; 3], size: [u32; 2]) -> Result<()> {
    if format != Format::Rgba8Unorm {
        return Err(Error::TargetFormat { format });
    }
    if size[0] > width || size[1] > height {
        return Err(Error::TargetTooSmall { size, target: [width, height] });
    }
    let tiles = size.iter().map(|side| u64::from(side.div_ceil(TILE_SIDE))).product();
    if tiles > MAX_TILES {
        return Err(Error::TooManyTiles { size, tiles, allowed: MAX_TILES });
    }
    Ok(())
}

fn check_draws(encoding: &Encoding) -> Result<()> {
    if encoding.draw_tags.len() as u64 * MAX_INFO_WORDS_PER_DRAW <= MAX_INFO_WORDS {
        return Ok(());
    }
    let words = encoding.draw_tags.iter().map(|tag| u64::from(tag.info_size())).sum();
    if words > MAX_INFO_WORDS {
        return Err(Error::TooManyDraws { words, allowed: MAX_INFO_WORDS });
    }
    Ok(())
}

fn check_image(image: &ImageData) -> Result<()> {
    let size = [image.width, image.height];
    if !size.iter().all(|side| (1..=MAX_ATLAS_SIDE).contains(side)) {
        return Err(Error::ImageSize { size, allowed: MAX_ATLAS_SIDE });
    }
    let (given_bytes, needed_bytes) = (image.data.len(), 4 * size[0] as usize * size[1] as usize);
    if given_bytes != needed_bytes {
        return Err(Error::ImageData { size, given_bytes, needed_bytes });
    }
    Ok(())
}
