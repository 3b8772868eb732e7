//! The headers of `.npy` files.

use std::io::{self, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::size_bytes;
use crate::Scalar;

const MAGIC: &[u8] = b"\x93NUMPY";
/// Far more than any array of plain numbers needs.
const MAX_HEADER_BYTES: usize = 1 << 16;
/// The header without its padding. The longest shape takes 1,408.
const MAX_DICTIONARY_BYTES: usize = 2048;
const ONLY_NUMBERS: &str = "but only booleans, integers and floats of up to 64 bits can be read";
/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

#[derive(Debug)]
pub(super) struct Header {
    pub scalar: Scalar,
    pub shape: Vec<u64>,
    pub is_bool: bool,
    pub is_big_endian: bool,
    pub is_column_major: bool,
    pub data_bytes: u64,
}

impl Header {
    /// What a `.bin` file of `len` elements would say.
    pub fn of_raw(scalar: Scalar, len: u64) -> Self {
        let (shape, data_bytes) = (vec![len], len * u64::from(scalar.size_bytes()));
        Self {
            scalar,
            shape,
            is_bool: false,
            is_big_endian: false,
            is_column_major: false,
            data_bytes,
        }
    }
}

pub(in crate::job) fn malformed(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}

/// Refuses a `.bin` file that starts with a header, which would pass for elements.
pub(super) fn check_raw(file: impl Read) -> io::Result<()> {
    let mut start = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if start == MAGIC {
        return Err(malformed("it is a `.npy` file, and the name `.bin` is for raw data"));
    }
    Ok(())
}

pub(super) fn read_header(reader: &mut impl Read) -> io::Result<Header> {
    let bytes = header_bytes(reader).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => malformed("it is truncated within its header"),
        _ => error,
    })?;
    let header = NpyHeader::from_reader(bytes.as_slice())
        .map_err(|error| malformed(format!("its header is not valid: {error}")))?;
    let dtype = header.dtype();
    let unsupported = || malformed(format!("its dtype is {}, {ONLY_NUMBERS}", dtype.descr()));
    let DType::Plain(ty) = &dtype else { return Err(unsupported()) };
    let is_bool = ty.type_char() == TypeChar::Bool;
    let kind = if is_bool { TypeChar::Uint } else { ty.type_char() };
    let scalar = (Scalar::ALL.into_iter())
        .find(|&s| type_char(s) == kind && u64::from(s.size_bytes()) == ty.size_field())
        .ok_or_else(unsupported)?;
    Ok(Header {
        scalar,
        shape: header.shape().to_vec(),
        is_bool,
        is_big_endian: ty.endianness() == Endianness::Big,
        is_column_major: header.order() == Order::Fortran,
        data_bytes: size_bytes(scalar, header.shape()).ok_or_else(impossible_shape)?,
    })
}

/// Reads the header and vets what npyz takes on trust: the length that it allocates, and the shape
/// that it multiplies out.
fn header_bytes(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes.starts_with(b"PK") {
        return Err(malformed("it is an archive such as `.npz`; save the one array as `.npy`"));
    }
    if matches!(bytes[..], [0x80, 2..=5, ..]) {
        return Err(malformed("it is a Python pickle; save the array with `numpy.save`"));
    }
    if bytes != MAGIC {
        return Err(malformed(
            "it is not a `.npy` file; raw data needs a name that ends in `.bin`, and a picture must \
             be a `.png`",
        ));
    }
    let mut version = [0; 2];
    reader.read_exact(&mut version)?;
    let mut length = [0; 4];
    let length_bytes = match version {
        [1, 0] => 2,
        [2 | 3, 0] => 4,
        [major, minor] => return Err(malformed(format!("its version {major}.{minor} is unknown"))),
    };
    reader.read_exact(&mut length[..length_bytes])?;
    bytes.extend(version.iter().chain(&length[..length_bytes]));
    let text_bytes = u32::from_le_bytes(length) as usize;
    if text_bytes > MAX_HEADER_BYTES {
        return Err(malformed(format!("its header claims to be {text_bytes} bytes long")));
    }
    let mut text = vec![0; text_bytes];
    reader.read_exact(&mut text)?;
    // Python 2 wrote a shape as `(3L, 4L)`.
    let text = String::from_utf8_lossy(&text).replace("L,", " ,").replace("L)", " )");
    // The parser's time is exponential in the depth of brackets, and plain numbers need two.
    if text.matches(['{', '(', '[']).count() > 2 || text.trim_end().len() > MAX_DICTIONARY_BYTES {
        let shown = String::from_iter(text.trim_end().chars().take(200));
        return Err(malformed(format!("its header is {shown}, {ONLY_NUMBERS}")));
    }
    if !has_countable_shape(&text) {
        return Err(impossible_shape());
    }
    bytes.extend(text.bytes());
    Ok(bytes)
}

fn has_countable_shape(text: &str) -> bool {
    let list = text.split(['(', '[', ')', ']']).nth(1).unwrap_or_default();
    let sizes = list.split(',').map(str::trim).filter(|size| !size.is_empty());
    let shape: Result<Vec<u64>, _> = sizes.map(str::parse).collect();
    shape.is_ok_and(|shape| {
        shape.len() <= MAX_DIMENSIONS && size_bytes(Scalar::U8, &shape).is_some()
    })
}

fn impossible_shape() -> io::Error {
    malformed("its header has a shape that no array can have")
}

pub(super) fn header_for(scalar: Scalar, shape: &[u64]) -> io::Result<Vec<u8>> {
    if shape.len() > MAX_DIMENSIONS || size_bytes(scalar, shape).is_none() {
        return Err(malformed(format!("a `.npy` file cannot have the shape {shape:?}")));
    }
    let size = scalar.size_bytes();
    let order = if size == 1 { '|' } else { '<' };
    let ty = format!("{order}{}{size}", type_char(scalar).to_str()).parse();
    let dtype = DType::Plain(ty.map_err(io::Error::other)?);
    WriteOptions::new_header_only().dtype(dtype).shape(shape).writer(Vec::new()).write_header_only()
}

fn type_char(scalar: Scalar) -> TypeChar {
    use Scalar::*;
    match scalar {
        U8 | U16 | U32 | U64 => TypeChar::Uint,
        I8 | I16 | I32 | I64 => TypeChar::Int,
        F16 | F32 | F64 => TypeChar::Float,
    }
}
