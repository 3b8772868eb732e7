//! The commands of a file. Each `op` is a row of [`OPS`].

mod bind;
mod clear;
mod copy;
mod dispatch;
mod download;
mod draw;
mod flow;
mod map;
mod operations;
mod resolve;
mod upload;

use std::fmt::Debug;
use std::sync::Arc;

pub(super) use bind::Value as BoundValue;
pub(super) use dispatch::{Counts, Dispatch};
pub(super) use flow::Flow;
pub(super) use upload::Upload;

use super::document::{Node, Table};
use super::or_at;
use super::recorder::Recorder;
use super::scope::Scope;
use crate::{Error, Location, Recording, Result};

const OPS: &[Syntax] = &[
    upload::SYNTAX,
    dispatch::SYNTAX,
    draw::SYNTAX,
    clear::SYNTAX,
    copy::SYNTAX,
    resolve::SYNTAX,
    download::SYNTAX,
    map::SYNTAX,
    operations::REDUCE,
    operations::SCAN,
    operations::SORT,
    operations::COMPACT,
    operations::HISTOGRAM,
    operations::MATMUL,
    operations::TRANSPOSE,
];

/// How one `op` is written.
struct Syntax {
    op: &'static str,
    /// Those besides `op` and `label`.
    keys: &'static [&'static str],
    parse: fn(Table, &mut Scope) -> Result<Box<dyn Action>>,
}

trait Action: Debug + Send + Sync {
    /// Records one command, or two for an upload through a port of its own.
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()>;

    fn flow(&self) -> Flow<'_> {
        Flow::Images
    }

    fn as_upload(&self) -> Option<&Upload> {
        None
    }
}

/// Where a command stands in its file.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub index: usize,
    label: Option<String>,
    pub location: Location,
}

impl Origin {
    pub fn blame(&self, error: Error) -> Error {
        or_at(error, &self.location).in_command(self.index, self.label.as_deref())
    }

    /// A name for a port that this command adds. No two ports may have one name, and no buffer has a `[`.
    pub fn port_name(&self, role: &str, name: &str) -> String {
        format!("{name} [{role} of command {}]", self.index)
    }

    /// The recording, ready to take this command.
    pub fn recording<'r>(&self, recorder: &'r mut Recorder) -> &'r mut Recording {
        recorder.recording_at(&self.location, self.label.as_deref())
    }
}

/// One command of a file.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub origin: Origin,
    action: Arc<dyn Action>,
}

impl Step {
    pub fn parse(index: usize, node: Node, scope: &mut Scope) -> Result<Self> {
        let table = node.table()?;
        let mut origin = Origin { index, label: None, location: node.location() };
        let label = table.get("label").map(Node::string).transpose();
        origin.label = label.map_err(|error| origin.blame(error))?.map(str::to_owned);
        let action = parse_action(table, scope).map_err(|error| origin.blame(error))?;
        Ok(Self { origin, action: action.into() })
    }

    pub fn record(&self, recorder: &mut Recorder) -> Result<()> {
        self.action.record(&self.origin, recorder).map_err(|error| self.blame(error))
    }

    pub fn flow(&self) -> Flow<'_> {
        self.action.flow()
    }

    pub fn upload(&self) -> Option<&Upload> {
        self.action.as_upload()
    }

    pub fn blame(&self, error: Error) -> Error {
        self.origin.blame(error)
    }
}

fn parse_action(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let node = table.require("op")?;
    let op = node.string()?;
    let syntax = (OPS.iter().find(|syntax| syntax.op == op))
        .ok_or_else(|| node.unknown("op", op, OPS.iter().map(|syntax| syntax.op)))?;
    table.allow_only(&[&["op", "label"], syntax.keys].concat())?;
    (syntax.parse)(table, scope)
}
