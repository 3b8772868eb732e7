//! The two failures that can be shrunk, and what it takes for each to count as the same.

use gpureel_recording::Bytes;

use super::compare::{Difference, Subject, Target};
use super::divergence::Divergence;
use super::draft::{Draft, Line};
use super::locate::bisect;
use super::shrink::{Failure, Progress, Shrunk, shrink};
use super::side::{Outcome, Side, SideError, Watch, on_both, with_inserts};
use crate::internals::Mismatch;
use crate::{CheckReport, Checker, Finding, Recording, Tolerance};

/// A side that differs from itself may agree by chance, so it gets this many tries.
const UNSTEADY_TRIES: usize = 3;

/// The target differs from the same element on, and by at least half as much. So a gross error does not
/// fade into rounding.
struct Diverges {
    sides: [Side; 2],
    is_steady: bool,
    target: Target,
    mismatch: Mismatch,
}

/// The same command has the same finding, and nothing has one that the original lacked.
struct HasFinding {
    side: Side,
    finds_non_finite: bool,
    /// The first is the one to keep.
    originals: Vec<Finding>,
}

impl Failure for Diverges {
    fn values(&self, recording: &Recording, watches: &[Watch]) -> Outcome<Vec<Bytes>> {
        self.sides[1].watch(recording, watches, &[])
    }

    fn shows(&mut self, draft: &Draft, may_move: bool) -> Outcome<bool> {
        for _ in 0..if self.is_steady { 1 } else { UNSTEADY_TRIES } {
            let Some(mismatch) = self.mismatch_in(&draft.recording, &self.target)? else {
                continue;
            };
            if may_move {
                self.mismatch = mismatch;
                return Ok(true);
            }
            let is_as_bad = mismatch.worst_error() >= self.mismatch.worst_error() / 2.0;
            return Ok(!self.is_steady
                || (is_as_bad && mismatch.first_index() == self.mismatch.first_index()));
        }
        Ok(false)
    }

    fn runs(&self) -> usize {
        self.sides.iter().map(Side::runs).sum()
    }
}

impl Diverges {
    fn mismatch_in(&self, recording: &Recording, target: &Target) -> Outcome<Option<Mismatch>> {
        let run = |side: &Side| side.watch(recording, &[], &[target.ticket]);
        let [own, other] = on_both(self.sides.each_ref(), run)?;
        Ok(target.compare(recording, [&own[0], &other[0]]).map(|difference| difference.mismatch))
    }
}

/// `recording`, with one command added at `added` if there is one, and with these of its own pinned.
fn draft(recording: Recording, added: Option<usize>, pinned: &[usize]) -> Draft {
    let origins = 0..recording.commands().len() - usize::from(added.is_some());
    let line = |origin| Line { origin: Some(origin), is_pinned: pinned.contains(&origin) };
    let mut lines = Vec::from_iter(origins.map(line));
    if let Some(index) = added {
        lines.insert(index, Line { origin: None, is_pinned: true });
    }
    Draft { recording, lines }
}

impl Divergence<'_> {
    /// The fewest commands that diverge in the same command, and the tolerance that their download is
    /// past. Uploads hold what the second side computed.
    pub fn shrink(
        &self,
        report: &mut dyn FnMut(Progress),
    ) -> Result<(Shrunk, Tolerance), SideError> {
        let [own, other] = self.sides();
        let mut failure = Diverges {
            sides: [own.impatient()?, other.impatient()?],
            is_steady: self.unsteady.is_empty(),
            target: self.search.targets[0],
            mismatch: self.download.mismatch.clone(),
        };
        let start = match self.earliest_sight(&mut failure) {
            Ok(Some(draft)) => draft,
            Err(error) if error.is_final() => return Err(error),
            _ => draft(
                self.search.recording.select(|_| true),
                None,
                &[self.index(), self.download.command],
            ),
        };
        let Target { subject, tolerance, .. } = failure.target;
        let tolerance = tolerance.narrowed(&subject.layout(&start.recording));
        Ok((shrink(start, &mut failure, report), tolerance))
    }

    /// Adds a download where the difference is first past the tolerance, and makes that the target. The
    /// commands that only passed it on can then go. It is mostly right after the command.
    fn earliest_sight(&self, failure: &mut Diverges) -> Outcome<Option<Draft>> {
        let (flow, Difference { command, part, .. }) = (&self.search.flow, &self.found.difference);
        let Some(part) = *part else { return Ok(None) };
        let upstream = flow.upstream(&self.downloads());
        let later = flow.downstream(*command, &upstream).into_iter().skip(1).flat_map(|after| {
            flow.writes(after)
                .filter(|part| part.can_download())
                .map(move |part| Watch { after, part })
        });
        let later = Vec::from_iter(later);

        let mut best = None;
        let mut shows = |watch: Watch| {
            let mut ticket = failure.target.ticket;
            let recording = with_inserts(self.search.recording, &[watch], |_, recording| {
                ticket = watch.part.download(recording);
            });
            let subject = Subject::from(watch.part);
            let tolerance = failure.target.tolerance.narrowed(&subject.layout(&recording));
            let target = Target { command: watch.after + 1, ticket, subject, tolerance };
            let mismatch = failure.mismatch_in(&recording, &target)?;
            Ok(mismatch.map(|mismatch| best = Some((recording, target, mismatch))).is_some())
        };
        if !shows(Watch { after: *command, part })? {
            bisect(later.len(), |index| shows(later[index]))?;
        }
        Ok(best.map(|(recording, target, mismatch)| {
            (failure.target, failure.mismatch) = (target, mismatch);
            draft(recording, Some(target.command), &[self.index()])
        }))
    }
}

fn check(side: &Side, recording: &Recording, finds_non_finite: bool) -> Outcome<CheckReport> {
    side.perform(|engine| {
        Checker::with_engine(engine)?.find_non_finite(finds_non_finite).check(recording)
    })
}

/// Whether two findings are one bug, wherever in the recording they showed.
fn is_same_bug(finding: &Finding, other: &Finding) -> bool {
    let place = |finding: &Finding| finding.witnesses().first().map(|w| (w.line(), w.column()));
    (finding.kind(), finding.shader(), place(finding))
        == (other.kind(), other.shader(), place(other))
}

impl Failure for HasFinding {
    fn values(&self, recording: &Recording, watches: &[Watch]) -> Outcome<Vec<Bytes>> {
        self.side.watch(recording, watches, &[])
    }

    fn shows(&mut self, draft: &Draft, _: bool) -> Outcome<bool> {
        let report = check(&self.side, &draft.recording, self.finds_non_finite)?;
        let is_like = |finding: &Finding, original: &Finding| {
            draft.lines[finding.command()].origin == Some(original.command())
                && is_same_bug(finding, original)
                && finding.element() == original.element()
        };
        let is_known = |finding| self.originals.iter().any(|original| is_like(finding, original));
        let findings = report.findings();
        Ok(findings.first().is_some_and(|first| is_like(first, &self.originals[0]))
            && findings.iter().all(is_known))
    }

    fn runs(&self) -> usize {
        self.side.runs()
    }
}

/// The first finding of `recording`, and the fewest commands that have it. `side` must be on the CPU.
pub fn shrink_finding(
    recording: &Recording,
    side: &Side,
    finds_non_finite: bool,
    report: &mut dyn FnMut(Progress),
) -> Result<Option<(Finding, Shrunk)>, SideError> {
    let originals = check(side, recording, finds_non_finite)?.findings().to_vec();
    let Some(first) = originals.first().cloned() else { return Ok(None) };
    // Commands are checked in order, so no later one has a part in it.
    let start =
        draft(recording.select(|command| command <= first.command()), None, &[first.command()]);
    let mut failure = HasFinding { side: side.impatient()?, finds_non_finite, originals };
    Ok(Some((first, shrink(start, &mut failure, report))))
}
