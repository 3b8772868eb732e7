//! Reading data files. The bytes go straight into the allocation that the upload keeps.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::npy::{Header, check_raw, malformed, read_header};
use super::{Array, zeroed};
use crate::job::bundle::NamedFile;
use crate::job::{invalid, io_error, limits};
use crate::{Bytes, Error, Result, Scalar};

pub(super) fn bin(file: &NamedFile, scalar: Scalar) -> Result<Array> {
    let bytes = file.read(limits::DATA_BYTES).map_err(|error| file.error(&error))?;
    check_raw(bytes.as_slice()).map_err(|error| file.error(&error))?;
    let len = check_whole_elements(file.path(), bytes.as_slice().len() as u64, scalar)?;
    Array::from_shared(scalar, &[len], bytes)
}

/// Gives how many elements a `.bin` file of this size has.
pub(super) fn check_whole_elements(path: &Path, size_bytes: u64, scalar: Scalar) -> Result<u64> {
    let stride = u64::from(scalar.size_bytes());
    if !size_bytes.is_multiple_of(stride) {
        return Err(invalid(format!(
            "`{}` has {size_bytes} bytes, which is not a whole number of {scalar} at {stride} bytes each",
            path.display()
        )));
    }
    Ok(size_bytes / stride)
}

pub(super) fn npy(file: &NamedFile) -> Result<Array> {
    let path = file.path();
    if file.is_on_disk() {
        let (header, bytes) = read_npy(path).map_err(|error| file.error(&error))?;
        return to_native(&header, bytes, path);
    }
    let (header, bytes) = split_npy(file).map_err(|error| file.error(&error))?;
    if !header.is_big_endian && !header.is_bool && !header.is_column_major {
        return Array::from_shared(header.scalar, &header.shape, bytes);
    }
    let mut copy = zeroed(header.data_bytes, &path.to_string_lossy())?;
    copy.copy_from_slice(bytes.as_slice());
    drop(bytes);
    to_native(&header, copy, path)
}

fn split_npy(file: &NamedFile) -> io::Result<(Header, Bytes)> {
    let (head, body) = file.read_in_parts(limits::DATA_BYTES)?;
    let mut rest = body.as_slice();
    let header = read_header(&mut head.chain(&mut rest))?;
    check_length(&header, rest.len() as u64)?;
    let end = body.as_slice().len();
    Ok((header, body.slice(end - rest.len()..end)))
}

/// Mends the byte order and the booleans of some whole elements.
pub(super) fn to_native_elements(header: &Header, bytes: &mut [u8]) {
    if header.is_big_endian {
        bytes.chunks_exact_mut(header.scalar.size_bytes() as usize).for_each(<[u8]>::reverse);
    }
    if header.is_bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
}

fn to_native(header: &Header, mut bytes: Vec<u8>, path: &Path) -> Result<Array> {
    let stride = header.scalar.size_bytes() as usize;
    to_native_elements(header, &mut bytes);
    if header.is_column_major && header.shape.len() > 1 && !bytes.is_empty() {
        let mut rows = zeroed(header.data_bytes, &path.to_string_lossy())?;
        let reorder = match stride {
            1 => to_row_major::<1>,
            2 => to_row_major::<2>,
            4 => to_row_major::<4>,
            _ => to_row_major::<8>,
        };
        reorder(&bytes, &header.shape, &mut rows);
        bytes = rows;
    }
    Array::from_bytes(header.scalar, &header.shape, bytes)
}

pub(in crate::job) fn read_error(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::InvalidData => invalid(format!("cannot read `{}`: {error}", path.display())),
        _ => io_error("read", path, error),
    }
}

fn read_npy(path: &Path) -> io::Result<(Header, Vec<u8>)> {
    let mut file = File::open(path)?;
    let header = read_header(&mut file)?;
    let mut bytes = Vec::new();
    // Only a length that the file bears out is reserved. From a pipe, memory grows as data comes.
    let metadata = file.metadata()?;
    if metadata.is_file() {
        check_length(&header, metadata.len().saturating_sub(file.stream_position()?))?;
        bytes.try_reserve_exact(usize::try_from(header.data_bytes).unwrap_or(usize::MAX))?;
    }
    file.read_to_end(&mut bytes)?;
    check_length(&header, bytes.len() as u64)?;
    Ok((header, bytes))
}

pub(super) fn check_length(header: &Header, found_bytes: u64) -> io::Result<()> {
    let Header { scalar, shape, data_bytes, .. } = header;
    if found_bytes == *data_bytes {
        return Ok(());
    }
    let state = if found_bytes < *data_bytes { "truncated" } else { "longer than one array" };
    Err(malformed(format!(
        "it is {state}: {scalar} in the shape {shape:?} takes {data_bytes} bytes, \
         but {found_bytes} follow the header"
    )))
}

fn to_row_major<const SIZE: usize>(columns: &[u8], shape: &[u64], rows: &mut [u8]) {
    let columns = columns.as_chunks::<SIZE>().0;
    let mut stride = 1;
    let mut axes: Vec<Axis> = Vec::new();
    for &len in shape {
        axes.push(Axis { len: len as usize, stride, position: 0 });
        stride *= len as usize;
    }
    let mut source = 0;
    for element in rows.as_chunks_mut::<SIZE>().0 {
        *element = columns[source];
        for axis in axes.iter_mut().rev() {
            axis.position += 1;
            source += axis.stride;
            if axis.position < axis.len {
                break;
            }
            axis.position = 0;
            source -= axis.stride * axis.len;
        }
    }
}

/// One wheel of the odometer that walks a column-major array in row-major order.
struct Axis {
    len: usize,
    stride: usize,
    position: usize,
}
