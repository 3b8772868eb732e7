//! Numbers with a type and a shape.

use std::any::type_name;
use std::path::Path;

use bytemuck::Pod;

use super::{DataType, Description, check_size, load, npy, save};
use crate::job::invalid;
use crate::{Bytes, ErrorKind, IntoData, Result, Scalar};

/// Numbers of one type in row-major order, with a shape. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Array {
    scalar: Scalar,
    shape: Vec<u64>,
    bytes: Bytes,
}

impl Array {
    /// An array of `values`, whose type must be a [`Scalar`] and whose count must fit `shape`.
    pub fn new<T: Pod>(shape: &[u64], values: impl IntoData<T>) -> Result<Self> {
        let scalar = Scalar::of::<T>()
            .ok_or_else(|| invalid(format!("an array cannot hold `{}`", type_name::<T>())))?;
        Self::from_shared(scalar, shape, values.into_bytes())
    }

    /// An array of little-endian `bytes`, whose count must fit `scalar` and `shape`.
    pub fn from_bytes(scalar: Scalar, shape: &[u64], bytes: impl IntoData<u8>) -> Result<Self> {
        Self::from_shared(scalar, shape, bytes.into_bytes())
    }

    pub(in crate::job) fn from_shared(scalar: Scalar, shape: &[u64], bytes: Bytes) -> Result<Self> {
        check_size(scalar, shape, bytes.as_slice())?;
        Ok(Self { scalar, shape: shape.to_vec(), bytes })
    }

    /// Stands for data that comes later. It has no bytes, whatever its shape.
    pub(in crate::job) fn hollow(scalar: Scalar, shape: &[u64]) -> Result<Self> {
        super::size_bytes(scalar, shape)
            .map(|_| Self { scalar, shape: shape.to_vec(), bytes: Bytes::new::<u8>([]) })
            .ok_or_else(|| invalid(format!("the shape {shape:?} of {scalar} overflows")))
    }

    /// Reads a `.npy` file of any version, byte order and memory order. Booleans become `u8`.
    pub fn load_npy(path: impl AsRef<Path>) -> Result<Self> {
        load::npy(&path.as_ref().to_owned().into())
    }

    /// Writes a `.npy` or `.bin` file, as the extension says. It appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let data_type = DataType::Numbers(self.scalar);
        let description = Description { name: "array", data_type, shape: &self.shape };
        save(path.as_ref(), description, self.bytes()).map(drop)
    }

    /// The type of the elements.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The dimensions, outermost first.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The elements as little-endian bytes.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_slice()
    }

    /// A copy of the elements, which must be of type `T`.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        if Scalar::of::<T>() != Some(self.scalar) {
            let (given, expected) = (self.scalar.to_string(), type_name::<T>().to_owned());
            let buffer = "the array".to_owned();
            return Err(ErrorKind::TypeMismatch { buffer, given, expected }.into());
        }
        Ok(bytemuck::pod_collect_to_vec(self.bytes()))
    }

    /// What comes before its bytes in a `.npy` file. With more dimensions than that takes, it is flat.
    pub(in crate::job) fn npy_header(&self) -> Vec<u8> {
        let len = self.bytes().len() as u64 / u64::from(self.scalar.size_bytes());
        let header = |shape: &[u64]| npy::header_for(self.scalar, shape);
        header(&self.shape).or_else(|_| header(&[len])).unwrap_or_default()
    }

    pub(super) fn reshape(self, shape: &[u64]) -> Result<Self> {
        Self::from_shared(self.scalar, shape, self.bytes)
    }

    pub(in crate::job) fn into_shared(self) -> Bytes {
        self.bytes
    }
}
