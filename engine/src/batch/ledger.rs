//! The output files of a batch with their journal, which move from one durable state to the next.
//!
//! The order of steps is what makes a kill at any moment safe. The journal is there before the first
//! row is written, never speaks of a row that is not synced, and goes only after the last rename.

use std::io;
use std::path::PathBuf;

use super::disk::{failed_to, refusal, with_suffix};
use super::journal::{Fact, Journal, State};
use super::partial::{Destination, Partial};
use crate::{Error, Result};

pub(super) struct Ledger {
    pub partials: Vec<Partial>,
    /// Beside the first output. With no output there is none.
    journal_path: Option<PathBuf>,
    facts: Vec<Fact>,
    chunk_rows: u64,
}

pub(super) fn journal_path(first: &Destination) -> PathBuf {
    with_suffix(&first.path, "journal")
}

impl Ledger {
    /// Locks the outputs.
    pub fn claim(destinations: Vec<Destination>, facts: Vec<Fact>) -> Result<Self> {
        let journal_path = destinations.first().map(journal_path);
        let mut ledger = Self { partials: Vec::new(), journal_path, facts, chunk_rows: 0 };
        for destination in destinations {
            let partial = Partial::claim(destination).inspect_err(|_| ledger.release())?;
            ledger.partials.push(partial);
        }
        Ok(ledger)
    }

    /// The earlier work to go on from. It refuses rather than lose any, or go on from what is unsound.
    pub fn earlier_work(&mut self, resumes: bool, rows: u64) -> Result<Option<Journal>> {
        let Some(path) = self.journal_path.clone() else { return Ok(None) };
        let journal = Journal::load(&path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => {
                self.cannot_resume(format!("`{}` is damaged", path.display()))
            }
            _ => failed_to("read", &path)(error),
        })?;
        let Some(journal) = journal else { return self.check_unbegun(0).map(|()| None) };
        let done_rows = journal.state.done_rows;
        if done_rows == 0 {
            // Another run's journal speaks for no file but the one beside it.
            let spoken_for = if journal.facts == self.facts { self.partials.len() } else { 1 };
            return self.check_unbegun(spoken_for).map(|()| None);
        }
        if !resumes {
            return Err(refusal(format!(
                "an unfinished run has done {done_rows} rows; go on with `--resume`, or {}",
                self.way_to_start_again()
            )));
        }
        if let Some(change) = journal.change(&self.facts) {
            return Err(self.cannot_resume(change));
        }
        let is_in_step = done_rows == rows || done_rows.checked_rem(journal.chunk_rows) == Some(0);
        if journal.marks.len() != self.partials.len() || done_rows > rows || !is_in_step {
            return Err(self.cannot_resume(format!("`{}` is damaged", path.display())));
        }
        for (index, &mark) in journal.marks.iter().enumerate() {
            if let Some(problem) = recover(&mut self.partials[index], done_rows, rows, mark)? {
                return Err(self.cannot_resume(problem));
            }
        }
        Ok(Some(journal))
    }

    /// Refuses if a file from this one on holds anything.
    fn check_unbegun(&self, first: usize) -> Result<()> {
        for partial in &self.partials[first..] {
            if partial.size_bytes()? > 0 {
                return Err(refusal(format!(
                    "`{}` holds unfinished work, but no journal of these outputs tells of it; \
                     resume with the outputs that it had, or delete it to start again",
                    partial.path.display()
                )));
            }
        }
        Ok(())
    }

    pub fn cannot_resume(&self, problem: String) -> Error {
        let way = self.way_to_start_again();
        refusal(format!("cannot resume the unfinished run: {problem}; {way}"))
    }

    pub fn way_to_start_again(&self) -> String {
        let begun = self.partials.iter().filter(|partial| !matches!(partial.size_bytes(), Ok(0)));
        let paths = self.journal_path.iter().chain(begun.map(|partial| &partial.path));
        let names = Vec::from_iter(paths.map(|path| format!("`{}`", path.display())));
        format!("to start again, delete {}", names.join(" and "))
    }

    /// Readies the files for the chunk after `state`.
    pub fn start(&mut self, chunk_rows: u64, state: &State) -> Result<()> {
        self.chunk_rows = chunk_rows;
        if state.done_rows == 0 {
            self.commit(state.clone())?;
        }
        self.partials.iter().try_for_each(|partial| partial.start_at(state.done_rows))
    }

    /// Makes `state` durable. Later rows may be appended meanwhile.
    pub fn commit(&self, state: State) -> Result<()> {
        let Some(path) = &self.journal_path else { return Ok(()) };
        let marks = self.partials.iter().map(|partial| partial.sync(state.done_rows));
        let marks = marks.collect::<Result<_>>()?;
        let journal =
            Journal { facts: self.facts.clone(), chunk_rows: self.chunk_rows, state, marks };
        journal.store(path).map_err(failed_to("write", path))
    }

    /// Gives each file its name, once the journal says that all rows are done.
    pub fn publish(&self) -> Result<()> {
        self.partials.iter().try_for_each(Partial::complete)?;
        self.partials.iter().try_for_each(Partial::publish)?;
        let mut paths = self.journal_path.iter();
        paths.try_for_each(|path| Journal::remove(path).map_err(failed_to("remove", path)))
    }

    /// After a refusal: removes only the files that the claim made.
    pub fn release(&self) {
        for partial in self.partials.iter().filter(|partial| matches!(partial.size_bytes(), Ok(0)))
        {
            // An empty file that stays is in no run's way.
            let _ = std::fs::remove_file(&partial.path);
        }
    }

    /// After a run that made no row durable: puts back what was there before.
    pub fn abandon(&self) {
        // The journal stays if a file does, and says that there is nothing in it to keep.
        if self.partials.iter().try_for_each(Partial::abandon).is_ok() {
            let _ = self.journal_path.as_deref().map(Journal::remove);
        }
    }
}

/// What is wrong with a file that should hold `done_rows` of `rows`, if anything.
fn recover(partial: &mut Partial, done_rows: u64, rows: u64, mark: u64) -> Result<Option<String>> {
    let destination = &partial.destination;
    if destination.row_bytes == 0 {
        return Ok(None);
    }
    let (found_bytes, needed_bytes) = (partial.size_bytes()?, destination.size_bytes(done_rows));
    let is_published = || {
        let target = &destination.path;
        target.metadata().is_ok_and(|found| found.len() == needed_bytes)
            && destination.mark(target, rows).is_ok_and(|own| own == mark)
    };
    if found_bytes == 0 && done_rows == rows && is_published() {
        return partial.take_back().map(|()| None);
    }
    let name = partial.path.display();
    if found_bytes < needed_bytes {
        return Ok(Some(format!(
            "`{name}` has {found_bytes} of the {needed_bytes} bytes that it had"
        )));
    }
    let own =
        destination.mark(&partial.path, done_rows).map_err(failed_to("read", &partial.path))?;
    Ok((own != mark).then(|| format!("`{name}` is not as the run left it")))
}
