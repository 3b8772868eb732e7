//! Data for an upload or an expectation, brought to the type of its buffer.

use std::path::PathBuf;

use super::number::Fit;
use super::{Array, Number, describe_element, elements, has_extension, zeroed};
use crate::job::invalid;
use crate::{Result, Scalar};

#[derive(Clone, Debug)]
pub(in crate::job) enum Source {
    Array(Array),
    File(PathBuf),
}

#[derive(Debug)]
pub(in crate::job) struct Loaded {
    pub array: Array,
    /// How messages refer to the data.
    pub origin: String,
    pub warning: Option<String>,
}

impl Source {
    /// `role` is how messages refer to data that is not in a file of its own.
    pub fn load(&self, scalar: Scalar, role: &str, buffer: &str) -> Result<Loaded> {
        let (array, origin) = match self {
            Self::Array(array) => (array.clone(), role.to_owned()),
            Self::File(path) => {
                // A `.npy` file says what it is, so it may have any name, as a pipe does.
                let is_raw = has_extension(path, "bin");
                let array =
                    if is_raw { Array::load_bin(path, scalar) } else { Array::load_npy(path) };
                (array?, format!("`{}`", path.display()))
            }
        };
        if array.scalar() == scalar {
            return Ok(Loaded { array, origin, warning: None });
        }
        convert(&array, scalar, origin, buffer)
    }
}

fn convert(array: &Array, to: Scalar, origin: String, buffer: &str) -> Result<Loaded> {
    let from = array.scalar();
    let values = elements(from, array.bytes());
    let len = values.len();
    let mut bytes = zeroed(len as u64 * u64::from(to.size_bytes()), buffer)?;
    let mut rounded = 0u64;
    let targets = bytes.chunks_exact_mut(to.size_bytes() as usize);
    for (index, (value, target)) in values.zip(targets).enumerate() {
        let number = value.number();
        match (number.store(to, target), number) {
            (Some(Fit::Exact), _) => {}
            (Some(Fit::Rounded), Number::Float(_)) => rounded += 1,
            _ => {
                let element = describe_element(index as u64, array.shape());
                return Err(invalid(format!(
                    "{origin} holds {from} and `{buffer}` holds {to}, but {element} is {value}, \
                     which {to} cannot hold"
                )));
            }
        }
    }
    let warning = (rounded > 0).then(|| {
        format!(
            "{origin} holds {from} and `{buffer}` holds {to}, so {rounded} of {len} values were rounded"
        )
    });
    if let Some(warning) = &warning {
        tracing::warn!("{warning}");
    }
    Ok(Loaded { array: Array::from_bytes(to, array.shape(), bytes)?, origin, warning })
}

impl Loaded {
    /// Why the data cannot fill `name`, which has this `shape`, if it cannot.
    pub fn misfit(&self, shape: &[u64], name: &str) -> Option<String> {
        let (origin, own) = (&self.origin, self.array.shape());
        if own.len() > 1 && shape.len() != 1 {
            return (own != shape)
                .then(|| format!("{origin} has the shape {own:?}, but `{name}` has {shape:?}"));
        }
        let len = |shape: &[u64]| shape.iter().fold(1u64, |len, &size| len.saturating_mul(size));
        let (given, needed) = (len(own), len(shape));
        (given != needed)
            .then(|| format!("{origin} has {given} elements, but `{name}` has {needed}"))
    }
}
