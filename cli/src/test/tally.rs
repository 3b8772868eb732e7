//! A line for each verdict, and the count at the end.

use std::io::Write;
use std::path::Path;

use crate::console;
use crate::failure::{Failure, Result, Status};
use crate::place::Place;

#[derive(Default)]
pub struct Tally {
    passed: usize,
    blessed: usize,
    failures: Vec<Status>,
}

impl Tally {
    /// A file that passes has a line for each change that blessing made to it.
    pub fn add(
        &mut self,
        path: &Path,
        place: Option<&Place>,
        outcome: Result<Vec<String>>,
    ) -> Result {
        let (verdict, changes) = match &outcome {
            Ok(changes) if changes.is_empty() => ("ok", &[][..]),
            Ok(changes) => ("BLESSED", &changes[..]),
            Err(_) => ("FAILED", &[][..]),
        };
        let on = place.map(|place| format!(" on {place}")).unwrap_or_default();
        console::print(|out| {
            writeln!(out, "{verdict:6} {}{on}", path.display())?;
            changes.iter().try_for_each(|change| writeln!(out, "  {change}"))
        })?;
        match outcome {
            Ok(changes) if changes.is_empty() => self.passed += 1,
            Ok(_) => self.blessed += 1,
            Err(failure) => {
                failure.report();
                self.failures.push(failure.status);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result {
        let Self { passed, blessed, failures } = self;
        let blessed = if blessed == 0 { String::new() } else { format!(", {blessed} blessed") };
        console::print(|out| writeln!(out, "{passed} passed{blessed}, {} failed", failures.len()))?;
        failures.into_iter().max().map_or(Ok(()), |status| Err(Failure::reported(status)))
    }
}
