//! What a transfer names: a buffer, an image, or a part of either.

use super::buffers::Place;
use super::data::DataType;
use super::document::{Node, Table};
use super::scope::Scope;
use super::view::View;
use crate::Result;

#[derive(Debug)]
pub(super) enum Part {
    Buffer(Box<Place>),
    Image(Box<View>),
}

impl Part {
    /// From whichever of `buffer` and `image` a command has. It holds one kind of value.
    pub fn of_command(table: Table, scope: &mut Scope) -> Result<Self> {
        let node = table.one_of(&["buffer", "image"])?;
        if node.key == "buffer" {
            return Ok(Self::Buffer(Place::parse(node, scope)?.into()));
        }
        let view = View::parse_area(node, scope)?;
        view.require_one_aspect(node)?;
        Ok(Self::Image(view.into()))
    }

    /// From a key that takes either.
    pub fn parse(node: Node, scope: &mut Scope) -> Result<Self> {
        let (buffers, images) = (&scope.buffer_indices, &scope.image_indices);
        match node.as_str() {
            Some(text) if scope.names_buffer(text) || images.is_empty() => {
                Ok(Self::Buffer(Place::parse(node, scope)?.into()))
            }
            Some(name) if !images.contains_key(name) => {
                let known = buffers.keys().chain(images.keys()).map(String::as_str);
                Err(node.unknown("buffer or image", name, known))
            }
            None if !node.is_table() => Err(node.must_be("the name of a buffer or an image")),
            _ => Ok(Self::Image(View::parse_area(node, scope)?.into())),
        }
    }

    /// That of the whole buffer or image.
    pub fn name<'a>(&'a self, scope: &'a Scope) -> &'a str {
        match self {
            Self::Buffer(place) => &scope.buffer(place).name,
            Self::Image(view) => &view.name,
        }
    }

    /// How messages refer to it.
    pub fn text(&self) -> &str {
        match self {
            Self::Buffer(place) => &place.text,
            Self::Image(view) => &view.name,
        }
    }

    pub fn data_type(&self) -> DataType {
        match self {
            Self::Buffer(place) => DataType::Numbers(place.scalar),
            Self::Image(view) => DataType::Texels(view.texels),
        }
    }
}
