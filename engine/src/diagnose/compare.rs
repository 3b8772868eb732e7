//! Comparing what two runs gave for a download, or for a watched part.

use gpureel_recording::job::DataLayout;
use gpureel_recording::{BufRange, Bytes, Download, Id, ImageArea, ImageOp, Op, Scalar};

use super::part::{Part, declaration};
use super::side::{Outcome, Side, Watch, on_both};
use crate::internals::Mismatch;
use crate::plan::shape_of;
use crate::{Recording, Tolerance};

/// What is compared. Unlike a [`Part`], it can be a rectangle.
#[derive(Clone, Copy, Debug)]
pub(super) enum Subject {
    Range(BufRange),
    Area(ImageArea),
}

/// A download, and how closely two runs must agree on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub(super) command: usize,
    pub(super) ticket: Download<u8>,
    pub(super) subject: Subject,
    /// It suits the subject.
    pub(super) tolerance: Tolerance,
}

/// What differs after a command, or in it if that is a download.
#[derive(Clone, Debug)]
pub(super) struct Difference {
    pub(super) command: usize,
    pub(super) subject: Subject,
    /// `None` for a download.
    pub(super) part: Option<Part>,
    pub(super) tolerance: Tolerance,
    pub(super) mismatch: Mismatch,
    /// Whether the download's tolerance would let it pass, so that it was compared exactly.
    pub(super) is_slight: bool,
}

impl From<Part> for Subject {
    fn from(part: Part) -> Self {
        match part {
            Part::Range(range) => Self::Range(range),
            Part::View(view) => Self::Area(ImageArea { view, rect: None }),
        }
    }
}

impl Subject {
    pub(super) fn of_download(op: &Op) -> Option<Self> {
        match op {
            Op::Download { from, .. } => Some(Self::Range(*from)),
            Op::Image(op) if let ImageOp::Download { from, .. } = **op => Some(Self::Area(from)),
            _ => None,
        }
    }

    pub(super) fn id(self) -> Id {
        match self {
            Self::Range(range) => range.id,
            Self::Area(area) => area.view.id,
        }
    }

    /// A struct counts as words or, failing that, as bytes.
    pub(super) fn layout(self, recording: &Recording) -> DataLayout {
        match self {
            Self::Area(area) => DataLayout::texels(area),
            Self::Range(range) => match range.element.scalar {
                Some(scalar) => {
                    DataLayout::numbers(scalar, &shape_of(recording.contents(), &range))
                }
                None if range.element.size_bytes.is_multiple_of(4) => {
                    DataLayout::numbers(Scalar::U32, &[range.size_bytes / 4])
                }
                None => DataLayout::numbers(Scalar::U8, &[range.size_bytes]),
            },
        }
    }

    /// A range is named with its bounds, since its elements are counted from its start.
    pub(super) fn describe(self, recording: &Recording) -> String {
        let declaration = declaration(recording, self.id());
        match self {
            Self::Range(range) if range.size_bytes != declaration.size_bytes => {
                let start = range.offset_bytes / u64::from(range.element.size_bytes);
                let bounds = format!("{start}..{}", start + range.len());
                match &declaration.name {
                    Some(name) if range.element == declaration.element => {
                        format!("`{name}[{bounds}]`")
                    }
                    _ => format!("{bounds} of {} as {}", declaration.describe(), range.element),
                }
            }
            _ => declaration.describe(),
        }
    }

    fn compare(
        self,
        recording: &Recording,
        tolerance: Tolerance,
        values: [&Bytes; 2],
    ) -> Option<Mismatch> {
        let [own, other] = values.map(Bytes::as_slice);
        (tolerance.compare(&self.layout(recording), own, other))
            .unwrap_or_else(|error| unreachable!("the tolerance was checked and narrowed: {error}"))
    }
}

impl Target {
    pub(super) fn compare(&self, recording: &Recording, values: [&Bytes; 2]) -> Option<Difference> {
        let Self { command, subject, tolerance, .. } = *self;
        let mismatch = subject.compare(recording, tolerance, values)?;
        Some(Difference { command, subject, part: None, tolerance, mismatch, is_slight: false })
    }
}

impl Difference {
    /// Under what suits the part of a download's `tolerance` or, if that passes, exactly.
    pub(super) fn at(
        recording: &Recording,
        watch: Watch,
        tolerance: Tolerance,
        values: [&Bytes; 2],
    ) -> Option<Self> {
        let (command, subject, part) = (watch.after, Subject::from(watch.part), Some(watch.part));
        let under = |tolerance, is_slight| {
            let mismatch = subject.compare(recording, tolerance, values)?;
            Some(Self { command, subject, part, tolerance, mismatch, is_slight })
        };
        under(tolerance.narrowed(&subject.layout(recording)), false)
            .or_else(|| under(Tolerance::new(), true))
    }

    /// Whether the same thing differs in another recording, whose commands have the same indices.
    pub(super) fn shows_in(&self, recording: &Recording, sides: [&Side; 2]) -> Outcome<bool> {
        let command = self.command;
        let watches = Vec::from_iter(self.part.map(|part| Watch { after: command, part }));
        let tickets = Vec::from_iter(recording.ticket(command));
        let [own, other] = on_both(sides, |side| side.watch(recording, &watches, &tickets))?;
        Ok(self.subject.compare(recording, self.tolerance, [&own[0], &other[0]]).is_some())
    }
}
