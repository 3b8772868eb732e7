//! `op = "resolve"`.

use super::{Action, Origin, Syntax};
use crate::job::document::Table;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::job::view::View;
use crate::{ImageOp, Result};

pub(super) const SYNTAX: Syntax = Syntax { op: "resolve", keys: &["from", "to"], parse };

#[derive(Debug)]
struct Resolve {
    from: View,
    to: View,
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let from = View::parse(table.require("from")?, scope)?;
    let to = View::parse(table.require("to")?, scope)?;
    Ok(Box::new(Resolve { from, to }))
}

impl Action for Resolve {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let (from, to) = (recorder.area(&self.from)?.view, recorder.area(&self.to)?.view);
        origin.recording(recorder).push_image_op(ImageOp::Resolve { from, to });
        Ok(())
    }
}
