//! `op = "copy"`.

use super::{Action, Origin, Syntax};
use crate::job::buffers::Place;
use crate::job::document::Table;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::{Op, Result};

pub(super) const SYNTAX: Syntax = Syntax { op: "copy", keys: &["from", "to"], parse };

#[derive(Debug)]
struct Copy {
    from: Place,
    to: Place,
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let from = Place::parse(table.require("from")?, scope)?;
    let to = Place::parse(table.require("to")?, scope)?;
    Ok(Box::new(Copy { from, to }))
}

impl Action for Copy {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let (from, to) = (recorder.range(&self.from)?, recorder.range(&self.to)?);
        origin.recording(recorder).push(Op::Copy { from, to });
        Ok(())
    }
}
