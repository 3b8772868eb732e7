//! What a case means: its commands, one at a time, on bytes in host memory.

use crate::case::{Case, Data, Kind, Range};
use crate::image::{Area, Facet, Image};

/// Bytes, some of which may be unspecified.
#[derive(Clone)]
pub struct Memory {
    bytes: Vec<u8>,
    is_known: Vec<bool>,
}

impl Memory {
    pub fn known(bytes: Vec<u8>) -> Self {
        // Unoptimised, `vec!` would write them one at a time.
        Self { is_known: [true].repeat(bytes.len()), bytes }
    }

    pub fn zeros(size_bytes: usize) -> Self {
        Self::known(vec![0; size_bytes])
    }

    fn unspecified(size_bytes: usize) -> Self {
        Self { bytes: vec![0; size_bytes], is_known: vec![false; size_bytes] }
    }

    /// As a shader sees it: padded with zeros to a whole word.
    pub fn padded(mut self) -> Self {
        let size_bytes = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(size_bytes, 0);
        self.is_known.resize(size_bytes, true);
        self
    }

    pub fn word_count(&self) -> u32 {
        self.bytes.len() as u32 / 4
    }

    pub fn word(&self, index: u32) -> Option<u32> {
        let at = index as usize * 4;
        let (bytes, is_known) = (&self.bytes[at..at + 4], &self.is_known[at..at + 4]);
        matches!(is_known, [true, true, true, true])
            .then(|| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    pub fn set_word(&mut self, index: u32, word: Option<u32>) {
        let at = index as usize * 4;
        self.bytes[at..at + 4].copy_from_slice(&word.unwrap_or(0).to_le_bytes());
        self.is_known[at..at + 4].copy_from_slice(&[word.is_some(); 4]);
    }

    /// Its elements of this size, each if all its bytes are specified.
    pub fn elements(&self, size_bytes: usize) -> Vec<Option<u32>> {
        let element = |(bytes, is_known): (&[u8], &[bool])| {
            let value = bytes.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte));
            (!is_known.contains(&false)).then_some(value)
        };
        self.bytes.chunks(size_bytes).zip(self.is_known.chunks(size_bytes)).map(element).collect()
    }

    /// Each element wraps to this size.
    pub fn of_elements(elements: impl Iterator<Item = Option<u32>>, size_bytes: usize) -> Self {
        let mut memory = Self::zeros(0);
        for element in elements {
            memory.bytes.extend_from_slice(&element.unwrap_or(0).to_le_bytes()[..size_bytes]);
            memory.is_known.resize(memory.bytes.len(), element.is_some());
        }
        memory
    }

    /// Whether its ends are specified, which is where commands work most.
    pub fn has_known_ends(&self) -> bool {
        self.is_known.first().is_some_and(|&first| first && self.is_known.last() == Some(&true))
    }

    pub fn is_specified(&self) -> bool {
        !self.is_known.contains(&false)
    }

    #[track_caller]
    pub fn assert_matches(&self, actual: &[u8], what: &str) {
        const CHUNK_BYTES: usize = 256;
        assert_eq!(actual.len(), self.bytes.len(), "the size of {what}");
        for start in (0..actual.len()).step_by(CHUNK_BYTES) {
            let chunk = start..actual.len().min(start + CHUNK_BYTES);
            if actual[chunk.clone()] == self.bytes[chunk.clone()]
                || self.is_known[chunk.clone()] == [false; CHUNK_BYTES]
            {
                continue;
            }
            if let Some(at) =
                chunk.into_iter().find(|&i| self.is_known[i] && actual[i] != self.bytes[i])
            {
                let shown = at..actual.len().min(at + 12);
                let (actual, expected) = (&actual[shown.clone()], &self.bytes[shown]);
                panic!("{what} has {actual:02x?} from byte {at}, but should have {expected:02x?}");
            }
        }
    }
}

pub struct Model<'a> {
    pub case: &'a Case,
    pub max_groups: u32,
    pub run: u64,
    pub downloads: Vec<Memory>,
    pub buffers: Vec<Memory>,
    /// The planes of each image, laid out as their data is.
    images: Vec<Vec<Memory>>,
}

impl<'a> Model<'a> {
    pub fn new(case: &'a Case, max_groups: u32) -> Self {
        Self {
            case,
            max_groups,
            run: 0,
            downloads: Vec::new(),
            buffers: Vec::new(),
            images: Vec::new(),
        }
    }

    /// Runs the case once more, and gives its downloads.
    pub fn run(&mut self) -> Vec<Memory> {
        let (case, run) = (self.case, self.run);
        let mut earlier = std::mem::take(&mut self.buffers).into_iter();
        for (buffer, declared) in case.buffers.iter().enumerate() {
            let filled = |data| Memory::known(case.bytes(data, declared.size_bytes));
            self.buffers.push(match (declared.kind, earlier.next()) {
                (Kind::Persistent | Kind::Imported, Some(kept)) => kept,
                (Kind::Zeroed | Kind::Persistent, _) => Memory::zeros(declared.size_bytes),
                (Kind::Scratch, _) => Memory::unspecified(declared.size_bytes),
                (Kind::Uploaded | Kind::Imported, _) => filled(Data::Initial { buffer }),
                (Kind::Input, _) => filled(Data::Input { buffer, run }),
            });
        }
        let mut earlier = std::mem::take(&mut self.images).into_iter();
        for (image, &Image { kind, shape }) in case.images.iter().enumerate() {
            let plane = |&facet| {
                let size_bytes = shape.whole(image).with(facet).area().size_bytes(&case.images);
                match case.initial_texels(image) {
                    Some(texels) => Memory::known(texels),
                    None if kind == Kind::Scratch => Memory::unspecified(size_bytes),
                    None => Memory::zeros(size_bytes),
                }
            };
            let kept = earlier.next().filter(|_| kind.is_external());
            self.images.push(kept.unwrap_or_else(|| shape.planes().iter().map(plane).collect()));
        }
        case.commands.iter().for_each(|command| command.model(self));
        self.run += 1;
        std::mem::take(&mut self.downloads)
    }

    /// Whether every byte of every persistent and imported resource is specified.
    pub fn specifies_externals(&self) -> bool {
        let buffers =
            self.case.buffers.iter().zip(&self.buffers).map(|(own, memory)| (own.kind, memory));
        let images = self.case.images.iter().zip(&self.images);
        let planes = images.flat_map(|(own, planes)| planes.iter().map(|plane| (own.kind, plane)));
        buffers.chain(planes).all(|(kind, memory)| !kind.is_external() || memory.is_specified())
    }

    pub fn read(&self, range: Range) -> Memory {
        let Memory { bytes, is_known } = &self.buffers[range.buffer];
        Memory { bytes: bytes[range.bytes()].to_vec(), is_known: is_known[range.bytes()].to_vec() }
    }

    pub fn read_area(&self, area: Area) -> Memory {
        let plane = &self.images[area.view.image][usize::from(area.view.facet == Facet::Stencil)];
        let mut data = Memory::zeros(0);
        for row in area.rows(&self.case.images) {
            data.bytes.extend_from_slice(&plane.bytes[row.clone()]);
            data.is_known.extend_from_slice(&plane.is_known[row]);
        }
        data
    }

    pub fn write_area(&mut self, area: Area, from: &Memory) {
        let plane =
            &mut self.images[area.view.image][usize::from(area.view.facet == Facet::Stencil)];
        let mut done = 0;
        for row in area.rows(&self.case.images) {
            let next = done..done + row.len();
            done = next.end;
            plane.bytes[row.clone()].copy_from_slice(&from.bytes[next.clone()]);
            plane.is_known[row].copy_from_slice(&from.is_known[next]);
        }
    }

    /// Any padding after the range's size is dropped.
    pub fn write(&mut self, range: Range, from: &Memory) {
        let to = &mut self.buffers[range.buffer];
        to.bytes[range.bytes()].copy_from_slice(&from.bytes[..range.size_bytes]);
        to.is_known[range.bytes()].copy_from_slice(&from.is_known[..range.size_bytes]);
    }
}
