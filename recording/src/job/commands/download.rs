//! `op = "download"`.

use super::{Action, Origin, Syntax};
use crate::Result;
use crate::job::JobOutput;
use crate::job::buffers::Place;
use crate::job::document::{Node, Table};
use crate::job::expectation::Expected;
use crate::job::invalid;
use crate::job::recorder::{Recorder, Resolved};
use crate::job::scope::Scope;

pub(super) const SYNTAX: Syntax = Syntax {
    op: "download",
    keys: &["buffer", "name", "expect", "expect_file", "atol", "rtol"],
    parse,
};

#[derive(Debug)]
struct Download {
    from: Place,
    name: String,
    expected: Option<Expected>,
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let from = Place::parse(table.require("buffer")?, scope)?;
    let buffer = scope.buffer(&from);
    let name = table.get("name").map_or(Ok(buffer.name.as_str()), Node::string)?.to_owned();
    let expected = Expected::parse(table, buffer.scalar)?;
    if !scope.download_names.insert(name.clone()) {
        return Err(invalid(format!("two downloads are named `{name}`; give each its own `name`")));
    }
    Ok(Box::new(Download { from, name, expected }))
}

impl Action for Download {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let Resolved { range, scalar, shape } = recorder.resolve(&self.from)?;
        let download = crate::Download::new(origin.recording(recorder).download_range(range));
        recorder.outputs.push(JobOutput {
            name: self.name.clone(),
            scalar,
            shape,
            download,
            expected: self.expected.clone(),
            origin: origin.clone(),
        });
        Ok(())
    }
}
