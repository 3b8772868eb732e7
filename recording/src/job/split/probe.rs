//! Which rows a probe tries, and whether their answers in one piece and in several agree.

use std::ops::Range;

use super::{Extent, Merge, Split, Totals, refusal};
use crate::job::commands::{BoundValue, Dispatch, Flow, Step};
use crate::job::data::{Number, Shown, elements};
use crate::{Error, Result, Scalar};

/// The most rows in a sample.
const PROBED_ROWS: u64 = 1021;

/// A sample stays within this in all its buffers, unless it would then have too few rows to cut. The
/// device and the host hold several copies of it.
const SAMPLE_BYTES: u64 = 2 << 20;

/// Where a sample is cut, in parts of [`PROBED_ROWS`]. No piece starts where a workgroup would.
const CUTS: [u64; 8] = [0, 101, 258, 389, 590, 727, 899, PROBED_ROWS];

/// It is also cut after so many rows, so that its pieces have very different sizes.
const SHORT_CUTS: [u64; 2] = [1, 3];

/// For the engine's runner.
impl Split {
    /// The most rows that a sample needs. An odd number leaves a workgroup partly idle.
    pub fn sample_rows(&self) -> u64 {
        let row_bytes = self.0.layout.row_bytes().fold(0, u64::saturating_add);
        ((SAMPLE_BYTES / row_bytes.max(1)) | 1).clamp(3, PROBED_ROWS).min(self.rows())
    }

    /// The job that has only these first rows, if a promised shader would be told another `.total` in it.
    ///
    /// In a sample of a longer job, a shader that looks for the last row by the total finds it neither in
    /// one piece nor in several. Here it does in one piece, as it would in the whole job.
    pub fn head(&self, rows: u64) -> Option<Self> {
        let values = self.sizes().with_rows(self.along(), rows).whole;
        let (head, all) = (Self(self.0.clone(), Extent { rows, values }), 0..rows);
        let sizes = [self, &head].map(|split| split.sizes().in_chunk(self.along(), &all));
        let differs = self.promised().flat_map(|(_, dispatch)| &dispatch.bind.0).any(|(_, value)| {
            matches!(value, BoundValue::Inline(value) if value.bytes(&sizes[0]) != value.bytes(&sizes[1]))
        });
        // A size such as `n.total - 5000` has no value in so short a job.
        let is_valid = || head.record_sample(&all).and_then(|chunk| chunk.params(&all)).is_ok();
        (differs && is_valid()).then_some(head)
    }

    /// Samples of so many rows from the start, the middle and the end, each with its pieces.
    pub fn samples(&self, rows: u64) -> Vec<(Range<u64>, Vec<Range<u64>>)> {
        let Some(last) = self.rows().checked_sub(rows).filter(|_| rows > 1) else {
            return Vec::new();
        };
        let mut starts = vec![0, last / 2, last];
        starts.dedup();
        let sample = |start: u64| {
            let cuts = CUTS.map(|cut| cut * rows / PROBED_ROWS).into_iter().chain(SHORT_CUTS);
            let mut cuts = Vec::from_iter(cuts.map(|cut| start + cut.min(rows)));
            cuts.sort_unstable();
            let pieces = cuts.array_windows().map(|&[start, end]| start..end);
            (start..start + rows, pieces.filter(|piece| !piece.is_empty()).collect())
        };
        starts.into_iter().map(sample).collect()
    }

    /// Compares the rows from `first_row` on of the output with this index.
    pub fn check_sampled_rows(
        &self,
        output: usize,
        first_row: u64,
        whole: &[u8],
        pieced: &[u8],
    ) -> Result<()> {
        let output = &self.outputs()[output];
        let Merge::Concatenated { row_bytes } = output.merge else { return Ok(()) };
        let values = || elements(output.scalar, whole);
        let finite =
            values().map(|value| value.number().to_f64().abs()).filter(|value| value.is_finite());
        let typical = finite.map(|value| value / values().len() as f64).sum();
        // The kernel of a sum is chosen by its shape, and each rounds in its own way.
        let slack = if self.0.analysis.sums_rows { 256.0 } else { 4.0 };
        let mut pairs = values().zip(elements(output.scalar, pieced)).enumerate();
        let Some((index, (whole, pieced))) =
            pairs.find(|(_, (a, b))| !agree(*a, *b, output.scalar, typical, slack))
        else {
            return Ok(());
        };
        let row = first_row + index as u64 * u64::from(output.scalar.size_bytes()) / row_bytes;
        Err(self.broken_promise(&format!("row {row} of `{}`", output.name), whole, pieced))
    }

    /// Compares the totals of a [sample](Self::record_sample) with those of its `starts` and `pieces`.
    pub fn check_sampled_totals(
        &self,
        whole: &Totals,
        starts: &[&[u8]],
        pieces: impl Iterator<Item = Result<Totals>>,
    ) -> Result<()> {
        let mut pieced = self.starting_totals(starts)?;
        // Pieces may cancel, and their rounding does not.
        let mut scales = Vec::from_iter(pieced.magnitudes());
        for piece in pieces {
            let piece = piece?;
            pieced.merge(&piece)?;
            scales.iter_mut().zip(piece.magnitudes()).for_each(|(scale, more)| *scale += more);
        }
        let mut scales = scales.into_iter();
        for (index, partial) in self.0.analysis.partials.iter().enumerate() {
            let scalar = partial.place.scalar;
            let (whole, pieced) = (whole.result(index, partial)?, pieced.result(index, partial)?);
            for (at, (a, b)) in elements(scalar, &whole).zip(elements(scalar, &pieced)).enumerate()
            {
                if !agree(a, b, scalar, scales.next().unwrap_or_default(), 2048.0) {
                    return Err(self.broken_promise(
                        &format!("element {at} of `{}`", partial.place.text),
                        a,
                        b,
                    ));
                }
            }
        }
        Ok(())
    }

    /// What the pieces of a sample leave out. Each has counted the start of an extreme already.
    fn starting_totals(&self, starts: &[&[u8]]) -> Result<Totals> {
        let mut totals = self.totals();
        let partials = self.0.analysis.partials.iter().enumerate();
        let started = partials.filter(|(_, partial)| partial.start().is_some());
        for ((index, partial), start) in started.zip(starts) {
            if !partial.is_extreme() {
                totals.add_start(index, start);
            } else if elements(partial.scalar, start).any(|value| value.number().to_f64().is_nan())
            {
                let error = refusal(format!(
                    "`{}` holds a NaN before a shader accumulates into it, and a NaN wins when \
                     chunks are combined; fill it with a number or an infinity",
                    partial.place.text
                ));
                return Err(error.at(self.0.job.file.clone()));
            }
        }
        Ok(totals)
    }

    fn promised(&self) -> impl Iterator<Item = (&Step, &Dispatch)> {
        let steps = self.0.analysis.promised.iter().map(|&index| &self.0.job.steps[index]);
        steps.filter_map(|step| match step.flow() {
            Flow::Dispatch(dispatch) => Some((step, dispatch)),
            _ => None,
        })
    }

    fn broken_promise(&self, what: &str, whole: Shown, pieced: Shown) -> Error {
        let promised = Vec::from_iter(self.promised());
        let suspects = promised.iter().map(|(step, dispatch)| {
            let line = step.origin.location.line().map(|line| format!(", line {line}"));
            let (index, shader) = (step.origin.index, dispatch.shader.name());
            format!("command {index} (shader `{shader}`{})", line.unwrap_or_default())
        });
        let (suspects, n) = (Vec::from_iter(suspects).join(" or "), self.along());
        let difference = format!("{what} is {whole} in one piece but {pieced} in several");
        let finding = if self.rows() == self.0.layout.rows {
            format!(
                "on a sample, {difference}; check its `halo` and `combine`, and that its grid has \
                 `{n}` on the axis that it takes for rows. It must clamp a neighbour by `{n}`, and \
                 use `{n}.origin` and `{n}.total` only for a row's place in the whole job"
            )
        } else {
            format!(
                "if the job had only its first {} rows, {difference}; a chunk ends at `{n}`, so \
                 clamp a neighbour by that and not by `{n}.total`",
                self.rows()
            )
        };
        let error = refusal(format!("a promise of {suspects} does not hold: {finding}"));
        match promised[..] {
            [(only, _)] => only.blame(error),
            _ => error.at(self.0.job.file.clone()),
        }
    }
}

/// Integers must be equal. Floats may differ by `slack` roundings of numbers as large as `scale`.
fn agree(a: Shown, b: Shown, scalar: Scalar, scale: f64, slack: f64) -> bool {
    let (Number::Float(a), Number::Float(b)) = (a.number(), b.number()) else {
        return a.number() == b.number();
    };
    let epsilon = match scalar {
        Scalar::F16 => half::f16::EPSILON.to_f64(),
        Scalar::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    };
    let allowed = (slack * epsilon).min(1.0 / 32.0) * scale.max(a.abs());
    a == b || a.is_nan() && b.is_nan() || (a - b).is_finite() && (a - b).abs() <= allowed
}
