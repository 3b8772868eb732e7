//! `.png` files as the texels of an image.
//!
//! A file counts only for the red, green, blue and alpha of its pixels. Optimisers turn grey, palette
//! and colour files into one another, and that must not change a result.

mod decode;
mod export;
mod import;

pub(super) use export::{check, encode};
pub(super) use import::load;

use super::texels::{Axes, Encoding, Texels};
use super::{DataType, Number, elements};
use crate::Scalar;

/// The texels of `name`, or why no PNG can hold them.
fn texels_of(data_type: DataType, name: &str) -> Result<Texels, String> {
    let DataType::Texels(texels) = data_type else {
        return Err(format!(
            "a PNG goes only with an image, and `{name}` is a buffer; `copy` between the two"
        ));
    };
    let format = texels.format;
    if matches!(Encoding::of(format), Encoding::Snorm | Encoding::Packed) {
        return Err(format!("`{name}` is {format}, which no PNG holds; use `.npy` or `.bin`"));
    }
    if texels.axes == Axes::Levels {
        return Err(format!("a PNG holds one mip level, so choose one of `{name}` with `mip`"));
    }
    Ok(texels)
}

/// The largest value of an integer type, as far as a PNG's 16 bits can tell.
fn max_sample(scalar: Scalar) -> u16 {
    match scalar {
        Scalar::I8 => i8::MAX as u16,
        Scalar::U8 => u8::MAX.into(),
        Scalar::I16 => i16::MAX as u16,
        _ => u16::MAX,
    }
}

/// `number` as `scalar` holds it, if it can.
fn stored(number: Number, scalar: Scalar) -> Option<Number> {
    let mut bytes = [0; 8];
    number.store(scalar, &mut bytes)?;
    elements(scalar, &bytes).next().map(|shown| shown.number())
}

/// The values that a conversion rounded.
#[derive(Default)]
struct Rounded {
    count: u64,
    first: Option<u64>,
}

impl Rounded {
    fn add(&mut self, index: usize) {
        self.count += 1;
        self.first.get_or_insert(index as u64);
    }

    /// A clause to end a warning, if there are any.
    fn describe(&self, texels: Texels, shape: &[u64]) -> Option<String> {
        let (count, len) = (self.count, shape.iter().product::<u64>());
        let first = texels.describe(self.first?, shape);
        Some(format!("{count} of {len} values were rounded; the first is {first}"))
    }
}
