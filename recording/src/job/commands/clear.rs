//! `op = "clear"`.

use super::{Action, Origin, Syntax};
use crate::job::buffers::Place;
use crate::job::recorder::Recorder;
use crate::{Op, Result};

pub(super) const SYNTAX: Syntax = Syntax {
    op: "clear",
    keys: &["buffer"],
    parse: |table, scope| Ok(Box::new(Clear(Place::parse(table.require("buffer")?, scope)?))),
};

#[derive(Debug)]
struct Clear(Place);

impl Action for Clear {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let range = recorder.range(&self.0)?;
        origin.recording(recorder).push(Op::Clear { range });
        Ok(())
    }
}
