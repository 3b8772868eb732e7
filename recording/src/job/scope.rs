//! The names that a file has declared or used so far, while it is parsed.

use std::collections::{BTreeMap, BTreeSet};

use super::buffers::{Buffer, Place};
use super::document::Node;
use super::size::Size;
use crate::{Result, Shader};

#[derive(Default)]
pub(super) struct Scope {
    /// Filled before `buffers`, so that a shape cannot take a later buffer's name for a size.
    pub buffer_indices: BTreeMap<String, usize>,
    pub buffers: Vec<Buffer>,
    /// The indices of the buffers that commands have named.
    pub used_buffers: BTreeSet<usize>,
    pub shaders: BTreeMap<String, Shader>,
    pub size_names: BTreeSet<String>,
    pub download_names: BTreeSet<String>,
}

impl Scope {
    pub fn buffer_index(&self, name: &str, node: Node) -> Result<usize> {
        let known = self.buffer_indices.keys().map(String::as_str);
        self.buffer_indices.get(name).copied().ok_or_else(|| node.unknown("buffer", name, known))
    }

    pub fn buffer(&self, place: &Place) -> &Buffer {
        &self.buffers[place.buffer]
    }

    pub fn shader(&self, node: Node) -> Result<Shader> {
        let name = node.string()?;
        let known = self.shaders.keys().map(String::as_str);
        self.shaders.get(name).cloned().ok_or_else(|| node.unknown("shader", name, known))
    }

    pub fn size(&mut self, node: Node) -> Result<Size> {
        match (node.as_str(), node.as_integer()) {
            (Some(text), _) => self.expression(text, node),
            (_, Some(value @ 0..)) => self.expression(&value.to_string(), node),
            _ => {
                Err(node.must_be("a size: an integer from 0 up, or an expression such as \"n+1\""))
            }
        }
    }

    pub fn sizes(&mut self, list: Node) -> Result<Vec<Size>> {
        list.list()?.map(|item| self.size(item)).collect()
    }

    /// Parses `text`, which is all or part of the string `node`.
    pub fn expression(&mut self, text: &str, node: Node) -> Result<Size> {
        let size = Size::parse(text, node.location())?;
        size.names().try_for_each(|name| self.add_size_name(name, node))?;
        Ok(size)
    }

    pub fn add_size_name(&mut self, name: &str, node: Node) -> Result<()> {
        if self.buffer_indices.contains_key(name) {
            return Err(node.error(format!("`{name}` is a buffer, so it cannot also be a size")));
        }
        self.size_names.insert(name.to_owned());
        Ok(())
    }
}
