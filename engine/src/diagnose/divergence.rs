//! Where two runs part, and how that is told.

use std::fmt;

use gpureel_recording::Command;

use super::compare::Difference;
use super::locate::{Found, Search};
use super::part::declaration;
use super::side::Side;
use crate::internals::Mismatch;

/// The first command whose output differs in a way that reaches a download. It prints as a report.
pub struct Divergence<'a> {
    pub(super) search: Search<'a>,
    /// In the first download that differs.
    pub(super) download: Difference,
    pub(super) found: Found,
    pub(super) unsteady: Vec<&'a Side>,
}

impl<'a> Divergence<'a> {
    /// The index of the command.
    pub fn index(&self) -> usize {
        self.found.command
    }

    /// The command.
    pub fn command(&self) -> Command<'a> {
        self.command_at(self.index())
    }

    /// The buffer, range or image that differs, as messages call it.
    pub fn resource(&self) -> String {
        self.found.difference.subject.describe(self.search.recording)
    }

    /// How it differs. The first side's values count as the actual ones.
    pub fn mismatch(&self) -> &Mismatch {
        &self.found.difference.mismatch
    }

    /// The two sides. They are one side twice if it differs only from itself.
    pub fn sides(&self) -> [&'a Side; 2] {
        self.search.sides
    }

    /// The sides that gave other downloads in a second run.
    pub fn unsteady(&self) -> &[&'a Side] {
        &self.unsteady
    }

    /// The indices of the downloads that differ.
    pub fn downloads(&self) -> Vec<usize> {
        self.search.targets.iter().map(|target| target.command).collect()
    }

    /// What else is known, and what makes the answer less sure.
    pub fn notes(&self) -> Vec<String> {
        let Found { command, difference, hides_when_watched, draw, stale, unsure } = &self.found;
        let mut notes = Vec::from_iter(self.unsteady.iter().map(|side| {
            format!(
                "{} differs from itself in a second run, as a race or the order of atomics makes it; \
                 another search may name another command",
                side.name()
            )
        }));
        if let Some((error, earliest)) = unsure {
            let earliest = self.cite(*earliest);
            notes.push(format!(
                "the cause may be as early as {earliest}, since a run of the search failed {error}"
            ));
        }
        if difference.is_slight {
            notes.push(
                "this output is within the tolerance, but later commands magnify its error".into(),
            );
        }
        if *command != difference.command {
            notes
                .push(format!("its target was compared through {}", self.cite(difference.command)));
        }
        if let Some(draw) = *draw {
            notes.push(format!(
                "it agrees without {}, whose depths or samples cannot be moved between runs, so that \
                 may be the cause",
                self.cite(draw)
            ));
        }
        if !stale.is_empty() {
            let describe = |&id| declaration(self.search.recording, id).describe();
            notes.push(format!(
                "the downloads agree if {} starts as zeros, so scratch that nothing wrote is probably \
                 read; `gpureel check` finds where",
                Vec::from_iter(stale.iter().map(describe)).join(" or ")
            ));
        } else if *hides_when_watched && self.unsteady.is_empty() {
            notes.push(
                "the downloads agree while this command's inputs are watched, so the difference comes \
                 from how it is planned with earlier ones: fused, reordered or sharing memory. \
                 `gpureel shrink` finds which"
                    .into(),
            );
        }
        notes
    }

    fn command_at(&self, index: usize) -> Command<'a> {
        let Some(command) = self.search.recording.commands().nth(index) else {
            unreachable!("the search is among the recording's commands");
        };
        command
    }

    /// Such as ``command 3 (`blur`)``.
    fn name(&self, index: usize) -> String {
        let label = self.command_at(index).label().map(|label| format!(" (`{label}`)"));
        format!("command {index}{}", label.unwrap_or_default())
    }

    fn cite(&self, index: usize) -> String {
        format!("{} at {}", self.name(index), self.command_at(index).location())
    }
}

impl fmt::Display for Divergence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let command = self.command();
        let kind = format!("{:?}", command.kind()).to_lowercase();
        write!(f, "{}: {}: this {kind}", command.location(), self.name(self.index()))?;
        let shader = command.shader().or(command.draw_shader().map(|draw| draw.shader()));
        shader.map_or(Ok(()), |shader| write!(f, " of shader `{}`", shader.name()))?;
        match self.sides() {
            [own, other] if std::ptr::eq(own, other) => {
                write!(f, " is the first to differ between two runs on {}", own.name())?;
            }
            [own, other] => {
                write!(f, " is the first to differ between {} and {}", own.name(), other.name())?
            }
        }
        write!(f, "\n  {}: {}", self.resource(), self.mismatch())?;

        let Difference { command, subject, mismatch, .. } = &self.download;
        let others = match self.search.targets.len() - 1 {
            0 => String::new(),
            count => format!(", and {count} more after it"),
        };
        if *command != self.found.difference.command || !others.is_empty() {
            write!(f, "\nthe download that differs is {}{others}", self.cite(*command))?;
        }
        if mismatch != self.mismatch() {
            write!(f, "\n  {}: {mismatch}", subject.describe(self.search.recording))?;
        }
        self.notes().iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}

/// The report, since this is what a failed assertion prints.
impl fmt::Debug for Divergence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
