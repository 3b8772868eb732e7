//! A recording as the test describes it: plain numbers that can be changed, modelled and printed.

use std::fmt;
use std::rc::Rc;

use crate::commands::Command;
use crate::image::Image;

/// The planner treats buffers and transfers up to this size as small.
pub const SMALL_BYTES: usize = 256 << 10;
/// The memory that the planner spends on width, and the most that one of its own kernels moves.
pub const ALLOWANCE_BYTES: usize = 16 << 20;

pub const PARAM_COUNT: usize = 2;

#[derive(Clone)]
pub struct Case {
    pub buffers: Vec<Buffer>,
    pub images: Vec<Image>,
    pub commands: Vec<Rc<dyn Command>>,
    /// The commands before which a new recording starts, to be joined to the others.
    pub joins: Vec<usize>,
    pub is_compiled: bool,
    /// Whether the test submits its runs, as a host does.
    pub is_encoded: bool,
    pub runs: u64,
    /// Mixed into all data.
    pub salt: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub kind: Kind,
    pub size_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Zeroed,
    Scratch,
    Uploaded,
    Input,
    Persistent,
    Imported,
}

impl Kind {
    pub fn is_external(self) -> bool {
        matches!(self, Self::Persistent | Self::Imported)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub buffer: usize,
    pub offset_bytes: usize,
    pub size_bytes: usize,
}

impl Range {
    pub fn bytes(self) -> std::ops::Range<usize> {
        self.offset_bytes..self.offset_bytes + self.size_bytes
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.buffer == other.buffer
            && self.offset_bytes.max(other.offset_bytes) < self.bytes().end.min(other.bytes().end)
    }
}

/// Names a stream of random bytes.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    Recorded(u32),
    /// What an uploaded or imported buffer starts with.
    Initial {
        buffer: usize,
    },
    InitialTexels {
        image: usize,
    },
    Input {
        buffer: usize,
        run: u64,
    },
    Param {
        index: usize,
        run: u64,
    },
}

impl Case {
    pub fn bytes(&self, data: Data, size_bytes: usize) -> Vec<u8> {
        let (stream, index, run) = match data {
            Data::Recorded(seed) => (0, u64::from(seed), 0),
            Data::Initial { buffer } => (1, buffer as u64, 0),
            Data::Input { buffer, run } => (2, buffer as u64, run),
            Data::Param { index, run } => (3, index as u64, run),
            Data::InitialTexels { image } => (4, image as u64, 0),
        };
        // Repeating keeps large buffers quick. The period is prime, so that a wrong offset shows.
        let mut period = vec![0; size_bytes.min(4099)];
        fastrand::Rng::with_seed(self.salt ^ stream << 60 ^ run << 40 ^ index).fill(&mut period);
        let mut bytes = period.repeat(size_bytes.div_ceil(4099));
        bytes.truncate(size_bytes);
        bytes
    }

    pub fn word(&self, data: Data) -> u32 {
        bytemuck::pod_read_unaligned(&self.bytes(data, 4))
    }

    /// What an image starts with, unless that is zeros or unspecified.
    pub fn initial_texels(&self, image: usize) -> Option<Vec<u8>> {
        let Image { kind, shape } = self.images[image];
        let size_bytes = shape.whole(image).area().size_bytes(&self.images);
        let has_data = matches!(kind, Kind::Uploaded | Kind::Imported) && shape.takes_data();
        has_data.then(|| self.bytes(Data::InitialTexels { image }, size_bytes))
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}[{:?}]", self.buffer, self.bytes())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, is_compiled, is_encoded, .. } = self;
        writeln!(
            f,
            "runs: {runs}, compiled: {is_compiled}, encoded: {is_encoded}; ranges are in bytes"
        )?;
        for (index, Buffer { kind, size_bytes }) in self.buffers.iter().enumerate() {
            writeln!(f, "  b{index}: {kind:?}, {size_bytes} bytes")?;
        }
        for (index, Image { kind, shape }) in self.images.iter().enumerate() {
            writeln!(f, "  p{index}: {kind:?}, {:?}", shape.desc())?;
        }
        for (index, command) in self.commands.iter().enumerate() {
            if self.joins.contains(&index) {
                writeln!(f, "  joined with")?;
            }
            writeln!(f, "  {index}: {command:?}")?;
        }
        Ok(())
    }
}
