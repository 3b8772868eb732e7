//! `op = "dispatch"`.

use super::{Action, Origin, Syntax};
use crate::binding::Bound;
use crate::grid::Request;
use crate::job::buffers::Place;
use crate::job::document::{Node, Table};
use crate::job::inline::InlineValue;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::job::size::Size;
use crate::{Binding, Element, Error, ErrorKind, Grid, Result, Scalar, Shader, Space, suggest};

pub(super) const SYNTAX: Syntax =
    Syntax { op: "dispatch", keys: &["shader", "threads", "groups", "indirect", "bind"], parse };

#[derive(Debug)]
struct Dispatch {
    shader: Shader,
    counts: Counts,
    bindings: Vec<(String, Value)>,
}

#[derive(Debug)]
enum Counts {
    Threads(Vec<Size>),
    Groups(Vec<Size>),
    Indirect(Box<Place>),
}

#[derive(Debug)]
enum Value {
    Buffer(Place),
    Inline(InlineValue),
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let shader = scope.shader(table.require("shader")?)?;
    let counts = parse_counts(table.one_of(&["threads", "groups", "indirect"])?, scope)?;
    let bindings = (table.entries_of("bind")?)
        .map(|node| Ok((node.key.to_owned(), parse_value(node, &shader, scope)?)))
        .collect::<Result<_>>()?;
    Ok(Box::new(Dispatch { shader, counts, bindings }))
}

fn parse_counts(node: Node, scope: &mut Scope) -> Result<Counts> {
    if node.key == "indirect" {
        let place = Place::parse(node, scope)?;
        return match scope.buffer(&place).scalar {
            Scalar::U32 => Ok(Counts::Indirect(Box::new(place))),
            other => Err(node.error(format!(
                "`indirect` needs a buffer of u32, but `{}` holds {other}",
                place.text
            ))),
        };
    }
    if !node.list().is_ok_and(|list| (1..=3).contains(&list.len())) {
        return Err(node.must_be("a list of 1 to 3 sizes"));
    }
    let sizes = scope.sizes(node)?;
    Ok(if node.key == "threads" { Counts::Threads(sizes) } else { Counts::Groups(sizes) })
}

fn parse_value(node: Node, shader: &Shader, scope: &mut Scope) -> Result<Value> {
    let (shader_name, name) = (|| shader.name().to_owned(), || node.key.to_owned());
    let refuse = |kind| Error::from(kind).at(node.location());
    let variables = shader.variables();
    let Some(variable) = variables.iter().find(|variable| variable.name == node.key) else {
        let hint = suggest::hint(node.key, variables.iter().map(|known| known.name.as_str()));
        return Err(refuse(ErrorKind::UnknownVariable {
            shader: shader_name(),
            variable: name(),
            hint,
        }));
    };
    let is_storage = matches!(variable.space, Space::Read | Space::ReadWrite);
    match node.as_str() {
        // Any other string is a size.
        Some(text)
            if is_storage || text.contains('[') || scope.buffer_indices.contains_key(text) =>
        {
            Place::parse(node, scope).map(Value::Buffer)
        }
        _ if is_storage => {
            Err(refuse(ErrorKind::InlineStorage { shader: shader_name(), variable: name() }))
        }
        _ => InlineValue::parse(node, shader, variable, scope).map(Value::Inline),
    }
}

impl Action for Dispatch {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let evaluate = |sizes: &[Size], key| -> Result<Vec<u64>> {
            sizes.iter().map(|size| recorder.sizes.evaluate(size, key)).collect()
        };
        let grid = match &self.counts {
            Counts::Threads(sizes) => Grid::threads(evaluate(sizes, "threads")?.as_slice()),
            Counts::Groups(sizes) => Grid::groups(evaluate(sizes, "groups")?.as_slice()),
            Counts::Indirect(place) => Grid(Request::Indirect(recorder.range(place)?)),
        };
        let bindings = (self.bindings.iter())
            .map(|(name, value)| Ok(Binding { name: Some(name), bound: value.resolve(recorder)? }))
            .collect::<Result<Vec<_>>>()?;
        origin.recording(recorder).dispatch_list(&self.shader, grid, &bindings);
        Ok(())
    }
}

impl Value {
    fn resolve(&self, recorder: &Recorder) -> Result<Bound> {
        Ok(match self {
            Self::Buffer(place) => Bound::Buffer(recorder.range(place)?),
            Self::Inline(value) => {
                let bytes = value.bytes(&recorder.sizes)?;
                let element = Element { scalar: None, size_bytes: bytes.len() as u32 };
                Bound::Inline(element, bytes.into())
            }
        })
    }
}
