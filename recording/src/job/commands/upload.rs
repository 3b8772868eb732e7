//! `op = "upload"`.

use super::{Action, Origin, Syntax};
use crate::job::buffers::{Buffer, Place};
use crate::job::data::{self, Loaded, Source};
use crate::job::document::{Node, Table};
use crate::job::invalid;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::{Bytes, Op, Payload, Result};

pub(super) const SYNTAX: Syntax =
    Syntax { op: "upload", keys: &["buffer", "name", "values", "fill", "file"], parse };

#[derive(Debug)]
pub(in crate::job) struct Upload {
    pub to: Place,
    pub name: String,
    contents: Contents,
}

/// What the file gives an upload. An input replaces it.
#[derive(Debug)]
enum Contents {
    Nothing,
    Data(Source),
    /// The bytes of one element.
    Fill(Vec<u8>),
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let to = Place::parse(table.require("buffer")?, scope)?;
    let Buffer { name, scalar, .. } = scope.buffer(&to);
    let name = table.get("name").map_or(Ok(name.as_str()), Node::string)?.to_owned();
    let contents = match table.at_most_one_of(&["values", "fill", "file"])? {
        None => Contents::Nothing,
        Some(node) if node.key == "values" => Contents::Data(Source::Array(node.values(*scalar)?)),
        Some(node) if node.key == "file" => Contents::Data(Source::File(node.path()?)),
        Some(node) => {
            let mut element = vec![0; scalar.size_bytes() as usize];
            node.store(*scalar, &mut element)?;
            Contents::Fill(element)
        }
    };
    Ok(Box::new(Upload { to, name, contents }))
}

impl Upload {
    /// Whether a port plans as this upload does. A port is filled whole, and never zeroed before.
    pub fn can_be_port(&self) -> bool {
        self.to.is_whole() && self.to.is_first_use
    }

    /// The data that has a length of its own, which a `fill` has not.
    pub fn load(
        &self,
        input: Option<&Source>,
        buffer: &Buffer,
        is_plan_only: bool,
    ) -> Result<Option<Loaded>> {
        let name = &self.name;
        let (source, origin) = match (input, &self.contents) {
            (Some(source), _) => (source, format!("the input `{name}`")),
            (None, Contents::Data(source)) => (source, format!("the upload `{name}`")),
            (None, Contents::Nothing) if !is_plan_only => {
                return Err(invalid(format!(
                    "the upload `{name}` has no data; give it with `--in {name}=PATH`, \
                     or add `values`, `fill` or `file`"
                )));
            }
            (None, _) => return Ok(None),
        };
        source.load(buffer.scalar, &origin, &buffer.name).map(Some)
    }
}

impl Action for Upload {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let to = recorder.resolve(&self.to)?;
        let payload = match (recorder.data.take(), &self.contents) {
            (Some(data), _) => match data.misfit(&to.shape, &self.to.text) {
                Some(problem) => return Err(invalid(problem + &recorder.describe_sizes(&self.to))),
                None => Payload::Bytes(data.array.into_shared()),
            },
            (None, Contents::Fill(element)) if !recorder.is_plan_only => {
                Payload::Bytes(repeat(element, to.range.size_bytes, &self.to.text)?)
            }
            (None, _) if self.can_be_port() => Payload::Port,
            // Planning reads only the length, and zeros that nothing touches take no memory.
            (None, _) => Payload::Bytes(repeat(&[0], to.range.size_bytes, &self.to.text)?),
        };
        origin.recording(recorder).push(Op::Upload { to: to.range, payload });
        Ok(())
    }

    fn as_upload(&self) -> Option<&Upload> {
        Some(self)
    }
}

fn repeat(element: &[u8], size_bytes: u64, buffer: &str) -> Result<Bytes> {
    const ELEMENTS_PER_COPY: usize = 1024;
    let mut bytes = data::zeroed(size_bytes, buffer)?;
    if element.iter().any(|&byte| byte != 0) {
        let pattern = element.repeat(ELEMENTS_PER_COPY);
        for chunk in bytes.chunks_mut(pattern.len()) {
            chunk.copy_from_slice(&pattern[..chunk.len()]);
        }
    }
    Ok(Bytes::new(bytes))
}
