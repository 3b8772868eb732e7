//! Data files that are read or written a part at a time, since they may not fit in memory.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::load::{check_length, check_whole_elements, to_native_elements};
use super::npy::{self, Header, malformed};
use super::source::convert_elements;
use super::{describe_element, has_extension, read_error, zeroed};
use crate::job::{invalid, io_error};
use crate::{Result, Scalar};

/// How much is converted or reordered at once. A reader holds up to twice this beside its target.
const BLOCK_BYTES: usize = 1 << 20;
/// Reading past a gap of this size costs less than another call does.
const GAP_BYTES: u64 = 2048;

/// A `.npy` or `.bin` file, whose elements any number of threads can read in a buffer's type.
#[derive(Debug)]
pub struct DataFile {
    file: File,
    path: PathBuf,
    header: Header,
    data_offset: u64,
    /// The buffer that it fills, and its type.
    name: String,
    scalar: Scalar,
}

impl DataFile {
    /// Reads the header of the file for the buffer `name`, which holds `scalar`.
    pub fn open(path: &Path, scalar: Scalar, name: &str) -> Result<Self> {
        let refuse = |error| read_error(path, &error);
        // Opening a pipe would wait for its writer.
        if !fs::metadata(path).map_err(refuse)?.is_file() {
            return Err(refuse(malformed("only a plain file can be read in chunks")));
        }
        let mut file = File::open(path).map_err(refuse)?;
        let size_bytes = file.metadata().map_err(refuse)?.len();
        let header = if has_extension(path, "bin") {
            npy::check_raw(&file).and_then(|()| file.rewind()).map_err(refuse)?;
            Header::of_raw(scalar, check_whole_elements(path, size_bytes, scalar)?)
        } else {
            npy::read_header(&mut file).map_err(refuse)?
        };
        let data_offset = file.stream_position().map_err(refuse)?;
        check_length(&header, size_bytes.saturating_sub(data_offset)).map_err(refuse)?;
        Ok(Self { file, path: path.to_owned(), header, data_offset, name: name.to_owned(), scalar })
    }

    /// The shape in its header. A `.bin` file is flat.
    pub fn shape(&self) -> &[u64] {
        &self.header.shape
    }

    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The open file, which stays the same whatever happens to its path.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Fills `target` with the elements from `first` on, in row-major order, and counts those that
    /// were rounded.
    pub fn read(&self, first: u64, target: &mut [u8]) -> Result<u64> {
        let (from, to) = (self.header.scalar, self.scalar);
        let (from_bytes, to_bytes) = (from.size_bytes() as usize, to.size_bytes() as usize);
        let block_len = BLOCK_BYTES / from_bytes;
        let unconverted_len = if from == to { 0 } else { block_len.min(target.len() / to_bytes) };
        let mut unconverted = zeroed((unconverted_len * from_bytes) as u64, &self.name)?;
        let mut rounded = 0;
        for (start, block) in
            (first..).step_by(block_len).zip(target.chunks_mut(block_len * to_bytes))
        {
            if from == to {
                self.read_as_stored(start, block)?;
                continue;
            }
            let stored = &mut unconverted[..block.len() / to_bytes * from_bytes];
            self.read_as_stored(start, stored)?;
            rounded += convert_elements(from, stored, to, block).map_err(|(index, value)| {
                let element = describe_element(start + index, self.shape());
                invalid(format!(
                    "{}, but {element} is {value}, which {to} cannot hold",
                    self.types()
                ))
            })?;
        }
        Ok(rounded)
    }

    /// Logs and gives what to say if this many of all its values were rounded.
    pub fn warn_of_rounding(&self, rounded: u64) -> Option<String> {
        let len = self.header.data_bytes / u64::from(self.header.scalar.size_bytes());
        (rounded > 0)
            .then(|| format!("{}, so {rounded} of {len} values were rounded", self.types()))
            .inspect(|warning| tracing::warn!("{warning}"))
    }

    fn types(&self) -> String {
        let Self { path, header, name, scalar, .. } = self;
        format!("`{}` holds {} and `{name}` holds {scalar}", path.display(), header.scalar)
    }

    /// In the file's type, but in native byte order and row-major order.
    fn read_as_stored(&self, first: u64, target: &mut [u8]) -> Result<()> {
        let long_axes = self.shape().iter().filter(|&&len| len > 1).count();
        let read = match self.header.scalar.size_bytes() {
            _ if !self.header.is_column_major || long_axes < 2 => self.read_at(first, target),
            1 => self.gather::<1>(first, target),
            2 => self.gather::<2>(first, target),
            4 => self.gather::<4>(first, target),
            _ => self.gather::<8>(first, target),
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                read_error(&self.path, &malformed("it was truncated while it was being read"))
            }
            _ => read_error(&self.path, &error),
        })?;
        to_native_elements(&self.header, target);
        Ok(())
    }

    /// `position` counts elements in the file's order.
    fn read_at(&self, position: u64, target: &mut [u8]) -> io::Result<()> {
        let offset = self.data_offset + position * u64::from(self.header.scalar.size_bytes());
        read_exact_at(&self.file, offset, target)
    }

    /// In a column-major file, each column has its share of some rows in one run.
    fn gather<const SIZE: usize>(&self, first: u64, target: &mut [u8]) -> io::Result<()> {
        let target = target.as_chunks_mut::<SIZE>().0;
        let (rows, row_shape) = (self.shape()[0], &self.shape()[1..]);
        let (row_len, end) = (row_shape.iter().product::<u64>(), first + target.len() as u64);
        // Each run as its place in the file and the index in `target` of its first element.
        let mut runs = Vec::<(Range<u64>, usize)>::new();
        let mut window = Vec::<[u8; SIZE]>::new();
        let (max_gap, max_window) = (GAP_BYTES / SIZE as u64, (BLOCK_BYTES / SIZE) as u64);
        for batch_start in (first..end.min(first + row_len)).step_by(RUNS_AT_ONCE) {
            let batch_end = end.min(first + row_len).min(batch_start + RUNS_AT_ONCE as u64);
            runs.clear();
            runs.extend((batch_start..batch_end).map(|index| {
                let start = column_major(index % row_len, row_shape) * rows + index / row_len;
                (start..start + (end - index).div_ceil(row_len), (index - first) as usize)
            }));
            runs.sort_unstable_by_key(|(run, _)| run.start);
            let mut rest = runs.as_slice();
            while let Some((opening, _)) = rest.first() {
                let is_near = |pair: &&[(Range<u64>, usize)]| {
                    let (last, next) = (&pair[0].0, &pair[1].0);
                    next.start - last.end <= max_gap && next.end - opening.start <= max_window
                };
                let near;
                (near, rest) = rest.split_at(1 + rest.windows(2).take_while(is_near).count());
                window.resize((near[near.len() - 1].0.end - opening.start) as usize, [0; SIZE]);
                self.read_at(opening.start, window.as_flattened_mut())?;
                for (run, index) in near {
                    let places = target[*index..].iter_mut().step_by(row_len as usize);
                    let values = &window[(run.start - opening.start) as usize..];
                    places.zip(values).for_each(|(place, value)| *place = *value);
                }
            }
        }
        Ok(())
    }
}

/// Bounds the list of runs where a row has very many columns.
const RUNS_AT_ONCE: usize = 16 << 10;

/// Where the element with this row-major index lies in column-major order.
fn column_major(mut index: u64, shape: &[u64]) -> u64 {
    shape.iter().rev().fold(0, |position, &len| {
        let coordinate = index % len;
        index /= len;
        position * len + coordinate
    })
}

/// Other threads may read the same file meanwhile.
#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, target, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut offset: u64, mut target: &mut [u8]) -> io::Result<()> {
    while !target.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, target, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => (offset, target) = (offset + count as u64, &mut target[count..]),
        }
    }
    Ok(())
}

#[cfg(not(any(unix, windows)))]
fn read_exact_at(_: &File, _: u64, _: &mut [u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// What comes before the elements of such an array in the `.npy` or `.bin` file at `path`.
pub fn data_file_header(path: &Path, scalar: Scalar, shape: &[u64]) -> Result<Vec<u8>> {
    let header = if has_extension(path, "npy") {
        npy::header_for(scalar, shape)
    } else if has_extension(path, "bin") {
        Ok(Vec::new())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "its name must end in `.npy` or `.bin`"))
    };
    header.map_err(|error| io_error("write", path, &error))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Array;

    /// Big-endian `u32`s that count up in the file's own order.
    fn column_major_file(folder: &Path, shape: &[u64]) -> PathBuf {
        let sizes = String::from_iter(shape.iter().map(|len| format!("{len},")));
        let text = format!("{{'descr': '>u4', 'fortran_order': True, 'shape': ({sizes})}}\n");
        let mut bytes = [b"\x93NUMPY\x02\0", &(text.len() as u32).to_le_bytes()[..]].concat();
        bytes.extend(text.bytes());
        bytes.extend((0..shape.iter().product::<u64>() as u32).flat_map(u32::to_be_bytes));
        let path = folder.join("x.npy");
        fs::write(&path, bytes).unwrap();
        path
    }

    #[test]
    fn any_part_of_a_column_major_file_is_that_part_of_the_whole() {
        let folder = tempfile::tempdir().unwrap();
        for shape in [&[7, 3, 5][..], &[1, 4, 3], &[2000, 3], &[2, 20_000], &[9, 1], &[140_000, 2]]
        {
            let path = column_major_file(folder.path(), shape);
            let whole = Array::load_npy(&path).unwrap().to_vec::<u32>().unwrap();
            let file = DataFile::open(&path, Scalar::U32, "x").unwrap();
            let len = whole.len();
            for range in [0..len, 1..2, 2..len / 2, len / 3..len / 3 + 5, len - 1..len, 4..4] {
                let mut part = vec![0u32; range.len()];
                file.read(range.start as u64, bytemuck::cast_slice_mut(&mut part)).unwrap();
                assert!(part == whole[range.clone()], "{range:?} of {shape:?}");
            }
        }
    }
}
