//! Turns a case into a recording, through the public API.

use bytemuck::Pod;
use gpureel::{BufProxy, Download, External, Input, Param, Recording};

use crate::case::{Buffer, Case, Data, Kind, PARAM_COUNT, Range};

/// Buffers and ports are declared at their first use, so in any of the recordings that are joined.
pub struct Recorder<'a> {
    pub case: &'a Case,
    pub recording: Recording,
    pub downloads: Vec<(Range, Download<u8>)>,
    /// Each with the index of its buffer.
    pub inputs: Vec<(usize, Input<u8>)>,
    pub externals: Vec<(usize, External<u8>)>,
    pub params: [Option<Param<[u32; 4]>>; PARAM_COUNT],
    proxies: Vec<Option<BufProxy<u8>>>,
}

impl<'a> Recorder<'a> {
    pub fn record(case: &'a Case) -> Self {
        let mut recorder = Self {
            case,
            recording: Recording::new(),
            downloads: Vec::new(),
            inputs: Vec::new(),
            externals: Vec::new(),
            params: [None; PARAM_COUNT],
            proxies: vec![None; case.buffers.len()],
        };
        let mut earlier_parts = Vec::new();
        for (index, command) in case.commands.iter().enumerate() {
            if case.joins.contains(&index) {
                earlier_parts.push(std::mem::take(&mut recorder.recording));
            }
            command.record(&mut recorder);
        }
        // From the back, so that what is appended has itself been joined.
        for part in earlier_parts.into_iter().rev() {
            let rest = std::mem::replace(&mut recorder.recording, part);
            recorder.recording.join(rest);
        }
        recorder
    }

    pub fn proxy(&mut self, range: Range) -> BufProxy<u8> {
        let buffer = range.buffer;
        let whole = self.proxies[buffer].unwrap_or_else(|| {
            match self.case.buffers[buffer].size_bytes % 4 {
                0 => self.declare::<u32>(buffer),
                2 => self.declare::<u16>(buffer),
                _ => self.declare::<u8>(buffer),
            }
        });
        self.proxies[buffer].insert(whole).slice(range.bytes())
    }

    pub fn param(&mut self, index: usize) -> Param<[u32; 4]> {
        *self.params[index].get_or_insert_with(|| self.recording.param(&format!("p{index}")))
    }

    fn declare<T: Pod + Send + Sync>(&mut self, buffer: usize) -> BufProxy<u8> {
        let Buffer { kind, size_bytes } = self.case.buffers[buffer];
        let (name, len) = (format!("b{buffer}"), size_bytes / size_of::<T>());
        let recording = &mut self.recording;
        match kind {
            Kind::Zeroed => recording.label(name).buffer::<T>(len).cast(),
            Kind::Scratch => recording.label(name).scratch::<T>(len).cast(),
            Kind::Uploaded => {
                let bytes = self.case.bytes(Data::Initial { buffer }, size_bytes);
                recording.label(name).upload::<T>(bytemuck::pod_collect_to_vec(&bytes)).cast()
            }
            Kind::Input => {
                let port = recording.input(&name, size_bytes);
                self.inputs.push((buffer, port));
                port.buffer()
            }
            Kind::Persistent | Kind::Imported => {
                let port = recording.external(&name, size_bytes);
                self.externals.push((buffer, port));
                port.buffer()
            }
        }
    }
}
