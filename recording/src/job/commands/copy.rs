//! `op = "copy"`.

use super::{Action, Origin, Syntax};
use crate::job::buffers::Place;
use crate::job::document::Table;
use crate::job::invalid;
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
    let (source, target) = (scope.buffer(&from), scope.buffer(&to));
    if source.scalar != target.scalar {
        return Err(invalid(format!(
            "a copy needs one type, but `{}` holds {} and `{}` holds {}",
            source.name, source.scalar, target.name, target.scalar
        )));
    }
    Ok(Box::new(Copy { from, to }))
}

impl Action for Copy {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let (from, to) = (recorder.resolve(&self.from)?.range, recorder.resolve(&self.to)?.range);
        origin.recording(recorder).push(Op::Copy { from, to });
        Ok(())
    }
}
