//! The recording of one chunk. It serves every chunk with as many own rows and as much halo.

use std::ops::Range;

use foldhash::HashMap;

use super::analysis::{InChunk, Partial, Phase};
use super::form::Form;
use super::layout::Shape;
use super::{Split, grids, totals};
use crate::binding::Bound;
use crate::job::buffers::Place;
use crate::job::commands::{BoundValue, Dispatch, Flow, Step};
use crate::job::inline::InlineValue;
use crate::job::invalid;
use crate::job::recorder::{Recorder, Resolved};
use crate::{
    Binding, BufRange, Bytes, Download, Element, External, Id, Input, Kind, Op, Recording, Result,
    Scalar,
};

/// How the command being recorded differs in a chunk.
#[derive(Default)]
pub(in crate::job) struct Piece {
    /// What to use in place of a buffer or range, by its text.
    pub stand_ins: HashMap<String, Resolved>,
    /// What to bind in place of an inline value, by its variable.
    pub params: HashMap<String, Bound>,
    /// The parameter that a map adds to `index`.
    pub first_index: Option<Id>,
    /// What to add to each axis of a dispatch's `threads` or `groups`.
    pub spare_counts: [u64; 3],
}

/// A chunk's commands and ports, for the engine's runner.
#[derive(Debug)]
pub struct ChunkRecording {
    /// The commands.
    pub recording: Recording,
    /// For each of them, the command of the file that it comes from.
    pub origins: Vec<usize>,
    /// The ports of the [inputs](Split::inputs) that are cut, in order.
    pub inputs: Vec<Input<u8>>,
    /// The ports of the job's own data that is cut, each with all that data and the size of a row.
    pub held: Vec<(Input<u8>, Bytes, u64)>,
    /// The ports of the constants, in the order of [`Split::record_setup`].
    pub constants: Vec<External<u8>>,
    /// For each [output](Split::outputs) that is concatenated, its own rows.
    pub outputs: Vec<Option<Download<u8>>>,
    /// What [`Totals::add`](super::Totals::add) takes.
    pub partials: Vec<Download<u8>>,
    /// In a [sample](Split::record_sample), what its shaders accumulate onto.
    pub starts: Vec<Download<u8>>,
    params: Vec<(Id, Placed)>,
    split: Split,
}

/// A value that depends on where a chunk is.
#[derive(Debug)]
enum Placed {
    FirstIndex { row_len: u64 },
    Inline { value: InlineValue, sees_halo: bool, command: usize },
}

impl ChunkRecording {
    /// The rows that the chunk with these own rows reads.
    pub fn window(&self, own: &Range<u64>) -> Range<u64> {
        self.split.window(own)
    }

    /// The bytes of each parameter in the chunk with these own rows.
    pub fn params(&self, own: &Range<u64>) -> Result<Vec<(Id, Vec<u8>)>> {
        let (split, window) = (&self.split, self.split.window(own));
        let bytes = |placed: &Placed| match placed {
            Placed::FirstIndex { row_len } => {
                Ok(((window.start * row_len) as u32).to_le_bytes().to_vec())
            }
            Placed::Inline { value, sees_halo, command } => {
                let sizes =
                    split.sizes().in_chunk(split.along(), if *sees_halo { &window } else { own });
                value.bytes(&sizes).map_err(|error| split.0.job.steps[*command].blame(error))
            }
        };
        self.params.iter().map(|(id, placed)| Ok((*id, bytes(placed)?))).collect()
    }
}

impl Split {
    /// Records the chunk with these own rows.
    pub fn record_chunk(&self, own: &Range<u64>) -> Result<ChunkRecording> {
        self.record_rows(own, false)
    }

    /// Records these rows for a probe. As in the whole job, its shaders accumulate onto what their
    /// buffers hold, and their grids reach past the rows.
    pub fn record_sample(&self, own: &Range<u64>) -> Result<ChunkRecording> {
        self.record_rows(own, true)
    }

    fn record_rows(&self, own: &Range<u64>, is_sample: bool) -> Result<ChunkRecording> {
        self.check_rows(own)?;
        let mut writer = Writer {
            split: self,
            is_sample,
            own: own.clone(),
            window: self.window(own),
            recorder: Recorder::new(&self.0.job, self.sizes(), self.0.allows_ptx),
            piece: Piece::default(),
            chunk: ChunkRecording {
                recording: Recording::new(),
                origins: Vec::new(),
                inputs: Vec::new(),
                held: Vec::new(),
                constants: Vec::new(),
                outputs: Vec::new(),
                partials: Vec::new(),
                starts: Vec::new(),
                params: Vec::new(),
                split: self.clone(),
            },
        };
        writer.declare()?;
        for (step, phase) in self.0.job.steps.iter().zip(&self.0.analysis.phases) {
            match (phase, step.flow()) {
                (Phase::Chunk(in_chunk), flow) => {
                    writer.command(step, &flow, in_chunk).map_err(|error| step.blame(error))?;
                }
                (_, Flow::Download { .. }) => writer.chunk.outputs.push(None),
                _ => {}
            }
            writer
                .chunk
                .origins
                .resize(writer.recorder.recording.commands().len(), step.origin.index);
        }
        Ok(ChunkRecording { recording: writer.recorder.recording, ..writer.chunk })
    }

    /// Refuses `own` unless it is a range of the job's rows.
    pub fn check_rows(&self, own: &Range<u64>) -> Result<()> {
        if own.start <= own.end && own.end <= self.rows() {
            return Ok(());
        }
        Err(invalid(format!("the rows {own:?} are not among the job's {}", self.rows())))
    }
}

struct Writer<'a> {
    split: &'a Split,
    is_sample: bool,
    own: Range<u64>,
    window: Range<u64>,
    recorder: Recorder<'a>,
    piece: Piece,
    chunk: ChunkRecording,
}

impl Writer<'_> {
    fn declare(&mut self) -> Result<()> {
        let parts = &*self.split.0;
        let with_data =
            parts.job.steps.iter().zip(&parts.uploads.data).filter(|(_, data)| data.is_some());
        let ports: Vec<_> =
            with_data.filter_map(|(step, _)| step.upload()?.possible_port()).collect();
        for (index, buffer) in parts.job.buffers.iter().enumerate() {
            let kind = if buffer.is_scratch { Kind::Scratch } else { Kind::Zeroed };
            let (kind, shape) = match &parts.layout.buffers[index] {
                Shape::Rows(row) => {
                    let kind = if ports.contains(&index) { Kind::Input } else { kind };
                    (kind, row.shape_of(self.window.end - self.window.start))
                }
                _ => (kind, vec![0]),
            };
            let recording =
                self.recorder.recording_at(&buffer.location, Some(buffer.name_as(kind)));
            let range = recording.declare(kind, buffer.scalar.into(), shape.as_slice());
            self.recorder.buffers.push(Resolved { range, shape });
        }
        for constant in &parts.analysis.constants {
            let location = &parts.job.buffers[constant.place.buffer].location;
            let recording = self.recorder.recording_at(location, Some(&constant.port_name));
            let port = recording.declare(
                Kind::External,
                constant.place.scalar.into(),
                &constant.shape[..],
            );
            self.chunk.constants.push(External::new(port));
        }
        self.recorder.check()
    }

    fn temporary(&mut self, kind: Kind, like: &Place, scalar: Scalar, shape: Vec<u64>) -> Resolved {
        let location = &self.split.0.job.buffers[like.buffer].location;
        let recording = self.recorder.recording_at(location, Some(&like.text));
        Resolved { range: recording.declare(kind, scalar.into(), shape.as_slice()), shape }
    }

    fn param(&mut self, step: &Step, name: &str, element: Element, placed: Placed) -> Id {
        let recording = step.origin.recording(&mut self.recorder);
        let id = recording
            .label(step.origin.port_name("parameter", name))
            .declare(Kind::Param, element, 1)
            .id;
        self.chunk.params.push((id, placed));
        id
    }

    /// `place` without its halo.
    fn own_rows(&self, place: &Place) -> Result<BufRange> {
        let row_len = self.split.0.layout.row(place)?.map_or(0, |row| row.len);
        let [start, end] =
            [self.own.start, self.own.end].map(|row| (row - self.window.start) * row_len);
        Ok(self.recorder.range(place)?.slice(start, end))
    }

    fn hide_halo(&mut self, place: &Place) -> Result<()> {
        let range = self.own_rows(place)?;
        self.piece
            .stand_ins
            .insert(place.text.clone(), Resolved { range, shape: vec![range.len()] });
        Ok(())
    }

    fn command(&mut self, step: &Step, flow: &Flow, in_chunk: &InChunk) -> Result<()> {
        let (parts, index) = (&*self.split.0, step.origin.index);
        for &index in &in_chunk.constants {
            let (constant, range) =
                (&parts.analysis.constants[index], self.chunk.constants[index].untyped());
            let port = Resolved { range, shape: constant.shape.clone() };
            self.piece.stand_ins.insert(constant.place.text.clone(), port);
        }
        let mut results = Vec::new();
        for partial in in_chunk.partials.iter().map(|&index| &parts.analysis.partials[index]) {
            let result =
                self.temporary(Kind::Zeroed, &partial.place, partial.scalar, vec![partial.len]);
            if partial.source.is_shader() {
                self.start_accumulating(step, partial, result.range)?;
            }
            results.push(result.range);
            let range = BufRange { element: partial.seen_as.into(), ..result.range };
            self.piece.stand_ins.insert(partial.place.text.clone(), Resolved { range, ..result });
        }
        match flow {
            Flow::Download { from, .. } => {
                let range = self.own_rows(from)?;
                let download = step.origin.recording(&mut self.recorder).download_range(range);
                self.chunk.outputs.push(Some(download));
                return Ok(());
            }
            Flow::Map { output, uses_index: true, .. } => {
                let row_len = parts.layout.row(output)?.map_or(0, |row| row.len);
                let first =
                    self.param(step, "index", Scalar::U32.into(), Placed::FirstIndex { row_len });
                self.piece.first_index = Some(first);
            }
            Flow::Reduce { input, axis, .. } if let [result] = results[..] => {
                self.narrow_reduction(step, input, axis.is_some(), result.element)?;
            }
            Flow::Histogram { input, .. } => self.hide_halo(input)?,
            Flow::Dispatch(dispatch) => self.place_dispatch(step, dispatch, results.is_empty())?,
            _ => {}
        }
        self.recorder.is_port = parts.uploads.data[index].is_some();
        self.recorder.piece = Some(std::mem::take(&mut self.piece));
        step.record(&mut self.recorder)?;
        self.recorder.piece = None;
        for result in results {
            self.chunk
                .partials
                .push(step.origin.recording(&mut self.recorder).download_range(result));
        }
        if let (Some(port), Some(data), Flow::Fill(to)) =
            (self.recorder.ports.pop(), &parts.uploads.data[index], flow)
        {
            if parts.uploads.is_port[index] {
                self.chunk.inputs.push(port.input);
            } else {
                let row_bytes = parts.layout.row(to)?.map_or(0, |row| row.size_bytes());
                self.chunk.held.push((port.input, data.array.clone().into_shared(), row_bytes));
            }
        }
        self.recorder.check()
    }

    /// An extreme starts from what the whole job's does. An infinity would not serve a shader that
    /// compares the bits of floats, where -inf is above every positive one.
    fn start_accumulating(&mut self, step: &Step, partial: &Partial, to: BufRange) -> Result<()> {
        let Some(start) = partial.start().filter(|_| self.is_sample || partial.is_extreme()) else {
            if let Some(identities) = totals::identities(partial)? {
                step.origin.recording(&mut self.recorder).write_range(to, identities);
            }
            return Ok(());
        };
        let from = BufRange { element: to.element, ..self.chunk.constants[start].untyped() };
        step.origin.recording(&mut self.recorder).push(Op::Copy { from, to });
        if self.is_sample {
            self.chunk.starts.push(step.origin.recording(&mut self.recorder).download_range(from));
        }
        Ok(())
    }

    /// A range is flat, so own rows that must keep their shape go to a buffer of their own. So do those
    /// that are widened.
    fn narrow_reduction(
        &mut self,
        step: &Step,
        input: &Place,
        has_axis: bool,
        result: Element,
    ) -> Result<()> {
        let (from, row) = (self.own_rows(input)?, self.split.0.layout.row(input)?);
        let is_widened = result != from.element;
        let Some(row) = row.filter(|_| is_widened || has_axis && self.own != self.window) else {
            return self.hide_halo(input);
        };
        let scalar = if is_widened { Scalar::F32 } else { input.scalar };
        let to = self.temporary(
            Kind::Scratch,
            input,
            scalar,
            row.shape_of(self.own.end - self.own.start),
        );
        let recording = step.origin.recording(&mut self.recorder);
        if is_widened {
            let input = Binding { name: Some("a"), bound: Bound::Buffer(from) };
            recording.map_list("f32(a)", &[input], &[], to.range);
        } else {
            recording.push(Op::Copy { from, to: to.range });
        }
        self.piece.stand_ins.insert(input.text.clone(), to);
        Ok(())
    }

    /// One that accumulates does not see the halo, or it would count those rows twice.
    fn place_dispatch(&mut self, step: &Step, dispatch: &Dispatch, sees_halo: bool) -> Result<()> {
        let (split, layout, command) = (self.split, &self.split.0.layout, step.origin.index);
        let rows = if sees_halo { &self.window } else { &self.own };
        self.recorder.sizes = split.sizes().in_chunk(split.along(), rows);
        if self.is_sample && split.0.analysis.promised.contains(&command) {
            self.piece.spare_counts = grids::spare_counts(dispatch, layout, &self.recorder.sizes)?;
        }
        for (name, value) in &dispatch.bind.0 {
            let is_placed = |size| layout.forms.of(size, &split.sizes()) == Form::Placed;
            match value {
                BoundValue::Buffer(place) if !sees_halo && layout.row(place)?.is_some() => {
                    self.hide_halo(place)?
                }
                BoundValue::Inline(value) if value.gaps.iter().any(|gap| is_placed(&gap.size)) => {
                    let size_bytes = value.bytes(&self.recorder.sizes)?.len() as u32;
                    let element = Element::opaque(size_bytes);
                    let id = self.param(
                        step,
                        name,
                        element,
                        Placed::Inline { value: value.clone(), sees_halo, command },
                    );
                    self.piece.params.insert(name.clone(), Bound::Param(element, id));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
