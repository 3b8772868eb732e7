//! Arrays of numbers: in memory, in `.npy`, `.bin` and `.png` files, and from one type to another.

mod array;
mod draft;
mod fill;
mod intake;
mod load;
mod npy;
mod number;
mod png;
mod save;
mod source;
mod stream;
mod texels;

use std::path::Path;

pub use array::Array;
pub(super) use draft::{Draft, Listing, draft_beside};
pub use draft::{check_whole_file, discard_drafts, write_whole_file};
pub(super) use fill::fill;
pub(super) use intake::Intake;
pub(super) use load::read_error;
pub(super) use npy::malformed;
pub(super) use number::{Number, describe_values, integer_range};
pub use number::{Shown, elements};
pub(super) use save::{Description, check_destination, fits_png, save};
pub(super) use source::{Loaded, Source};
pub use stream::{DataFile, data_file_header};
pub(super) use texels::{Axes, DataType, Encoding, Texels, channel_order};

use super::invalid;
use crate::{ErrorKind, Result, Scalar};

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Allocates for the buffer or file `name`, with an error where `vec!` would abort.
pub(super) fn zeroed(size_bytes: u64, name: &str) -> Result<Vec<u8>> {
    let len = usize::try_from(size_bytes).ok();
    len.and_then(|len| bytemuck::try_zeroed_vec(len).ok()).ok_or_else(|| {
        let message = format!("the host has no room for the {size_bytes} bytes of `{name}`");
        ErrorKind::OutOfMemory { message }.into()
    })
}

pub(super) fn check_size(scalar: Scalar, shape: &[u64], bytes: &[u8]) -> Result<()> {
    let given = bytes.len() as u64;
    if size_bytes(scalar, shape) != Some(given) {
        return Err(invalid(format!("{given} bytes are not {scalar} in the shape {shape:?}")));
    }
    Ok(())
}

/// `None` on overflow. As in NumPy, a dimension of zero does not excuse the others.
fn size_bytes(scalar: Scalar, shape: &[u64]) -> Option<u64> {
    let mut factors = shape.iter().filter(|&&size| size != 0);
    let product =
        factors.try_fold(scalar.size_bytes().into(), |p: u64, &size| p.checked_mul(size))?;
    Some(if shape.contains(&0) { 0 } else { product })
}

/// Names an element by its flat index and, where there are several dimensions, its position.
pub(super) fn describe_element(index: u64, shape: &[u64]) -> String {
    if shape.len() <= 1 {
        return format!("element {index}");
    }
    let mut position = vec![0; shape.len()];
    let mut rest = index;
    for (coordinate, &size) in position.iter_mut().zip(shape).rev() {
        (rest, *coordinate) = (rest / size, rest % size);
    }
    format!("element {index} at {position:?}")
}
