//! The `bind` table of a dispatch or a draw.

use crate::binding::Bound;
use crate::job::buffers::Place;
use crate::job::document::{Node, Table};
use crate::job::inline::InlineValue;
use crate::job::recorder::Recorder;
use crate::job::sampler;
use crate::job::scope::Scope;
use crate::job::view::View;
use crate::{Binding, Element, Error, ErrorKind, Result, Sampler, Shader, Space, suggest};

#[derive(Debug)]
pub(in crate::job) struct Bind(pub Vec<(String, Value)>);

#[derive(Debug)]
pub(in crate::job) enum Value {
    Buffer(Place),
    Inline(InlineValue),
    Image(Box<View>),
    Sampler(Sampler),
}

impl Bind {
    pub fn parse(command: Table, shader: &Shader, scope: &mut Scope) -> Result<Self> {
        let entry = |node: Node| Ok((node.key.to_owned(), parse_value(node, shader, scope)?));
        command.entries_of("bind")?.map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn resolve(&self, recorder: &Recorder) -> Result<Vec<Binding<'_>>> {
        (self.0.iter())
            .map(|(name, value)| {
                let param = recorder.piece.as_ref().and_then(|piece| piece.params.get(name));
                let bound = param.cloned().map_or_else(|| value.resolve(recorder), Ok)?;
                Ok(Binding { name: Some(name), bound })
            })
            .collect()
    }
}

fn parse_value(node: Node, shader: &Shader, scope: &mut Scope) -> Result<Value> {
    let (shader_name, name) = (|| shader.name().to_owned(), || node.key.to_owned());
    let refuse = |kind| Error::from(kind).at(node.location());
    let variables = shader.variables();
    let Some(variable) = shader.variable_named(node.key).map(|index| &variables[index]) else {
        let hint = suggest::hint(node.key, variables.iter().map(|known| known.name.as_str()));
        return Err(refuse(ErrorKind::UnknownVariable {
            shader: shader_name(),
            variable: name(),
            hint,
        }));
    };
    match (variable.space, node.as_str()) {
        (Space::Sampler(_), _) => sampler::parse(node).map(Value::Sampler),
        (Space::Image(_), _) => {
            let view = View::parse(node, scope)?;
            if variable.used {
                view.require_one_aspect(node)?;
            }
            Ok(Value::Image(view.into()))
        }
        (Space::Read | Space::ReadWrite, Some(_)) => Place::parse(node, scope).map(Value::Buffer),
        (Space::Read | Space::ReadWrite, None) => {
            Err(refuse(ErrorKind::InlineStorage { shader: shader_name(), variable: name() }))
        }
        // Any other string is a size.
        (_, Some(text)) if scope.names_buffer(text) || scope.image_indices.contains_key(text) => {
            Place::parse(node, scope).map(Value::Buffer)
        }
        _ => InlineValue::parse(node, shader, variable, scope).map(Value::Inline),
    }
}

impl Value {
    fn resolve(&self, recorder: &Recorder) -> Result<Bound> {
        Ok(match self {
            Self::Buffer(place) => Bound::Buffer(recorder.range(place)?),
            Self::Inline(value) => {
                let bytes = value.bytes(&recorder.sizes)?;
                let element = Element::opaque(bytes.len() as u32);
                Bound::Inline(element, bytes.into())
            }
            Self::Image(view) => Bound::Image(recorder.area(view)?.view),
            Self::Sampler(sampler) => Bound::Sampler(sampler.0),
        })
    }
}
