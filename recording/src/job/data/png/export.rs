//! From the texels of a format to a PNG.

use std::io::{self, Write};

use png::{BitDepth, ColorType, Compression, Encoder};

use super::{Rounded, stored, texels_of};
use crate::job::data::npy::malformed;
use crate::job::data::save::Description;
use crate::job::data::texels::{Encoding, Texels, channel_order};
use crate::job::data::{Number, elements};
use crate::{Format, Scalar};

/// The texels, with their width and height, if they are of a kind and shape that a PNG holds.
pub(in crate::job::data) fn check(data: Description) -> io::Result<(Texels, [u32; 2])> {
    let Description { name, data_type, shape } = data;
    let texels = texels_of(data_type, name).map_err(malformed)?;
    let size = match *shape {
        [width, _] => [width, 1],
        [height, width, _] | [1, height, width, _] => [width, height],
        _ => {
            return Err(malformed(format!(
                "a PNG holds one layer or slice, but `{name}` has the shape {shape:?}; \
                 download one of them, or use `.npy`"
            )));
        }
    };
    match size.map(u32::try_from) {
        [Ok(width @ 1..), Ok(height @ 1..)] => Ok((texels, [width, height])),
        _ => Err(malformed(format!("a PNG cannot be empty, and `{name}` has the shape {shape:?}"))),
    }
}

/// Writes the file, and gives a warning if values were rounded.
pub(in crate::job::data) fn encode(
    data: Description,
    bytes: &[u8],
    file: impl Write,
) -> io::Result<Option<String>> {
    let (texels, [width, height]) = check(data)?;
    let (name, format) = (data.name, texels.format);
    let is_16_bit = format.scalar().size_bytes() > 1;
    let color = match format.channels() {
        1 => ColorType::Grayscale,
        2 => ColorType::Rgb,
        _ => ColorType::Rgba,
    };
    let is_stored_alike = format.scalar() == Scalar::U8
        && channel_order(format).iter().copied().eq(0..color.samples());
    let converted = (!is_stored_alike).then(|| samples(data, texels, color, bytes)).transpose()?;

    let mut encoder = Encoder::new(file, width, height);
    encoder.set_color(color);
    encoder.set_depth(if is_16_bit { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(converted.as_ref().map_or(bytes, |(samples, _)| samples))?;
    writer.finish()?;
    let rounded = converted.and_then(|(_, rounded)| rounded.describe(texels, data.shape));
    Ok(rounded.map(|rounded| format!("`{name}` is {format} and a PNG has 16 bits, so {rounded}")))
}

/// The pixels as a PNG stores them.
fn samples(
    data: Description,
    texels: Texels,
    color: ColorType,
    bytes: &[u8],
) -> io::Result<(Vec<u8>, Rounded)> {
    let format = texels.format;
    let (order, encoding) = (channel_order(format), Encoding::of(format));
    let stride = format.scalar().size_bytes().min(2) as usize;
    let len = bytes.len() / format.block_bytes() as usize * color.samples() * stride;
    let mut samples = bytemuck::try_zeroed_vec(len).map_err(|()| io::ErrorKind::OutOfMemory)?;
    let mut rounded = Rounded::default();
    for (index, value) in elements(format.scalar(), bytes).enumerate() {
        let Some((sample, is_exact)) = sample(value.number(), format) else {
            let range = if encoding == Encoding::Float { "0 to 1" } else { "0 to 65535" };
            return Err(malformed(format!(
                "{} of `{}` is {value}, but a PNG holds {range}; use `.npy`",
                texels.describe(index as u64, data.shape),
                data.name
            )));
        };
        if !is_exact {
            rounded.add(index);
        }
        let start = (index / order.len() * color.samples() + order[index % order.len()]) * stride;
        samples[start..start + stride].copy_from_slice(&sample.to_be_bytes()[2 - stride..]);
    }
    Ok((samples, rounded))
}

/// The sample, and whether reading it back gives `number` again.
fn sample(number: Number, format: Format) -> Option<(u16, bool)> {
    let max = f64::from(u16::MAX);
    match number {
        Number::Integer(value) => Some((value.try_into().ok()?, true)),
        Number::Float(value) => {
            let sample = Some((value * max).round()).filter(|s| (0.0..=max).contains(s))?;
            let read_back = stored(Number::Float(sample / max), format.scalar());
            Some((sample as u16, read_back == Some(number)))
        }
    }
}
