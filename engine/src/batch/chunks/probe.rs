//! Tries a job's promises before any work is done.

use std::ops::Range;

use gpureel_recording::job::{ChunkRecording, Merge, Split, Totals};

use super::{Chunk, ChunkInput, ChunkRunner};
use crate::{Result, Staging};

type Read<'a> = dyn FnMut(usize, Range<u64>, &mut [u8]) -> Result<()> + 'a;

impl ChunkRunner {
    /// Tries the job's promises on samples of the data, in one piece and in several, and refuses with
    /// [`NotSplittable`](crate::ErrorKind::NotSplittable) if the answers differ. It does nothing if
    /// there are none.
    ///
    /// `read(input, rows, bytes)` fills `bytes` with those rows of `split.inputs()[input]`.
    pub fn probe(
        &self,
        mut read: impl FnMut(usize, Range<u64>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if !self.split.has_promises() {
            return Ok(());
        }
        let mut rows = self.split.sample_rows();
        while rows > 2 && self.peak_bytes(rows)? > self.engine.budget().available_bytes() {
            rows = ((rows / 2) | 1).max(2);
        }
        for split in [&self.split].into_iter().chain(&self.split.head(rows)) {
            for (sample, pieces) in split.samples(rows) {
                self.try_sample(split, &sample, &pieces, &mut read)?;
            }
        }
        Ok(())
    }

    fn try_sample(
        &self,
        split: &Split,
        sample: &Range<u64>,
        pieces: &[Range<u64>],
        read: &mut Read<'_>,
    ) -> Result<()> {
        let with_rows = (split.outputs().iter().enumerate())
            .filter(|(_, output)| matches!(output.merge, Merge::Concatenated { .. }));
        let with_rows = Vec::from_iter(with_rows.map(|(index, _)| index));
        // The rows of each of those outputs go on the end of `rows`.
        let take = |chunk: &Chunk, rows: &mut [Vec<u8>]| -> Result<Totals> {
            for (&output, rows) in with_rows.iter().zip(rows) {
                rows.extend_from_slice(&chunk.output(output)?);
            }
            let mut totals = split.totals();
            chunk.add_to(&mut totals).map(|()| totals)
        };
        let [mut whole, mut pieced] = [(); 2].map(|()| vec![Vec::new(); with_rows.len()]);

        let recording = split.record_sample(sample)?;
        let chunk = self.run_once(&recording, sample, read)?;
        let totals = take(&chunk, &mut whole)?;
        let starts = recording.starts.iter().map(|&start| chunk.downloads.read(start));
        let starts = starts.collect::<Result<Vec<_>>>()?;
        drop(chunk);

        // One at a time, since totals can be large.
        let pieces = (pieces.iter())
            .map(|own| take(&self.run_once(&split.record_chunk(own)?, own, read)?, &mut pieced));
        let starts = Vec::from_iter(starts.iter().map(Vec::as_slice));
        let verdict = split.check_sampled_totals(&totals, &starts, pieces);
        // A row that differs says more than a total that does.
        for ((&output, whole), pieced) in with_rows.iter().zip(&whole).zip(&pieced) {
            split.check_sampled_rows(output, sample.start, whole, pieced)?;
        }
        verdict
    }

    /// No later chunk has this shape, so it gets no program.
    fn run_once(
        &self,
        chunk: &ChunkRecording,
        own: &Range<u64>,
        read: &mut Read<'_>,
    ) -> Result<Chunk> {
        let window = chunk.window(own);
        let mut inputs = Vec::new();
        for (index, input) in self.split.inputs().iter().enumerate() {
            let Some(row_bytes) = input.row_bytes else { continue };
            let size_bytes = (window.end - window.start) * row_bytes;
            let mut bytes: Staging<u8> = self.engine.staging(size_bytes as usize)?;
            read(index, window.clone(), &mut bytes)?;
            inputs.push(ChunkInput::Staged(bytes));
        }
        let run =
            |inputs: &crate::Inputs<'_>| self.engine.run_recording_with(&chunk.recording, inputs);
        Ok(Chunk::new(chunk, own.clone(), self.submit(chunk, own, inputs, run)?))
    }
}
