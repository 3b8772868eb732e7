//! The `[buffers]` table, and the ranges by which commands name its entries.

use super::document::Node;
use super::scope::Scope;
use super::size::Size;
use crate::{Location, Result, Scalar};

#[derive(Debug)]
pub(super) struct Buffer {
    pub name: String,
    pub scalar: Scalar,
    pub shape: Vec<Size>,
    pub is_scratch: bool,
    pub location: Location,
}

impl Buffer {
    pub fn parse(node: Node, scope: &mut Scope) -> Result<Self> {
        if node.key.is_empty() || node.key.contains('[') {
            return Err(node.error(format!("`{}` cannot be the name of a buffer", node.key)));
        }
        let table = node.table()?;
        table.allow_only(&["type", "shape", "scratch"])?;
        let type_node = table.require("type")?;
        let type_name = type_node.string()?;
        let scalar = (Scalar::ALL.into_iter().find(|scalar| scalar.name() == type_name))
            .ok_or_else(|| type_node.unknown("type", type_name, Scalar::ALL.map(Scalar::name)))?;
        Ok(Self {
            name: node.key.to_owned(),
            scalar,
            shape: scope.sizes(table.require("shape")?)?,
            is_scratch: table.flag("scratch")?,
            location: node.location(),
        })
    }

    /// The shape as the file writes it.
    pub fn describe_shape(&self) -> String {
        format!("[{}]", Vec::from_iter(self.shape.iter().map(Size::to_string)).join(", "))
    }
}

/// A buffer, or a range of its elements.
#[derive(Debug)]
pub(super) struct Place {
    /// An index into the job's buffers.
    pub buffer: usize,
    pub start: Option<Size>,
    pub end: Option<Size>,
    /// Whether nothing earlier in the file names the buffer.
    pub is_first_use: bool,
    /// As it is written, for messages.
    pub text: String,
}

impl Place {
    pub fn parse(node: Node, scope: &mut Scope) -> Result<Self> {
        let text = node.as_str().ok_or_else(|| node.must_be("the name of a buffer"))?;
        let (name, start, end) = match text.split_once('[') {
            None => (text, "", ""),
            Some((name, range)) => {
                let ends = range.trim_end().strip_suffix(']').and_then(|r| r.split_once(".."));
                let (start, end) =
                    ends.ok_or_else(|| node.must_be(format!("a range such as \"{name}[4..8]\"")))?;
                (name.trim_end(), start.trim(), end.trim())
            }
        };
        let buffer = scope.buffer_index(name, node)?;
        let mut bound = |text: &str| (!text.is_empty()).then(|| scope.expression(text, node));
        let (start, end) = (bound(start).transpose()?, bound(end).transpose()?);
        let is_first_use = scope.used_buffers.insert(buffer);
        Ok(Self { buffer, start, end, is_first_use, text: text.to_owned() })
    }

    pub fn is_whole(&self) -> bool {
        self.start.is_none() && self.end.is_none()
    }
}
