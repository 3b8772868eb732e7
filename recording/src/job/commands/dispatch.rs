//! `op = "dispatch"`.

use super::bind::{Bind, Value};
use super::{Action, Flow, Origin, Syntax};
use crate::grid::Request;
use crate::job::buffers::Place;
use crate::job::document::{Node, Table};
use crate::job::draw_shaders::AnyShader;
use crate::job::names::REDUCTIONS;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::job::size::Size;
use crate::{Grid, Reduction, Result, Role, Scalar, Shader, Variable};

pub(super) const SYNTAX: Syntax = Syntax {
    op: "dispatch",
    keys: &["shader", "threads", "groups", "indirect", "bind", "halo", "combine"],
    parse,
};

#[derive(Debug)]
pub(in crate::job) struct Dispatch {
    pub shader: Shader,
    pub counts: Counts,
    pub bind: Bind,
    /// The promise that a row depends on no rows further away than this.
    pub halo: Option<Size>,
    /// The buffers that it promises only to accumulate into, and how.
    pub combine: Vec<(usize, Reduction)>,
}

#[derive(Debug)]
pub(in crate::job) enum Counts {
    Threads(Vec<Size>),
    Groups(Vec<Size>),
    Indirect(Box<Place>),
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    let node = table.require("shader")?;
    let AnyShader::Compute(shader) = scope.shader(node)? else {
        let name = node.string()?;
        return Err(node.error(format!("`{name}` has `vertex`, so only a `draw` can run it")));
    };
    let counts = parse_counts(table.one_of(&["threads", "groups", "indirect"])?, scope)?;
    let bind = Bind::parse(table, &shader, scope)?;
    let halo = table.optional("halo", |node| scope.size(node))?;
    let combine = table.entries_of("combine")?.map(|node| parse_combine(node, &bind, scope));
    let combine = combine.collect::<Result<_>>()?;
    Ok(Box::new(Dispatch { shader, counts, bind, halo, combine }))
}

fn parse_combine(node: Node, bind: &Bind, scope: &Scope) -> Result<(usize, Reduction)> {
    let buffer = scope.buffer_index(node.key, node)?;
    let is_it = |value: &Value| matches!(value, Value::Buffer(place) if place.buffer == buffer);
    if !bind.0.iter().any(|(_, value)| is_it(value)) {
        return Err(node.error(format!("`combine` names `{}`, which is not bound", node.key)));
    }
    let kinds = REDUCTIONS.into_iter().filter(|(_, kind)| !kind.gives_index());
    Ok((buffer, node.choice("way to combine", kinds)?))
}

impl Dispatch {
    pub fn bindings(&self) -> impl Iterator<Item = (&Variable, &Value)> {
        self.bind.0.iter().filter_map(|(name, value)| {
            Some((&self.shader.variables()[self.shader.variable_named(name)?], value))
        })
    }

    pub fn places(&self) -> Vec<(&Place, Role)> {
        let bound = self.bindings().filter_map(|(variable, value)| match value {
            Value::Buffer(place) if variable.is_written => Some((place, Role::Modify)),
            Value::Buffer(place) => Some((place, Role::Read)),
            _ => None,
        });
        let counts = match &self.counts {
            Counts::Indirect(place) => Some((&**place, Role::Read)),
            _ => None,
        };
        bound.chain(counts).collect()
    }
}

fn parse_counts(node: Node, scope: &mut Scope) -> Result<Counts> {
    if node.key == "indirect" {
        let place = Place::parse(node, scope)?;
        return match place.scalar {
            Scalar::U32 => Ok(Counts::Indirect(Box::new(place))),
            other => Err(node.error(format!(
                "`indirect` needs a buffer of u32, but `{}` holds {other}",
                place.text
            ))),
        };
    }
    let sizes = scope.coordinates(node, 3)?;
    Ok(if node.key == "threads" { Counts::Threads(sizes) } else { Counts::Groups(sizes) })
}

impl Action for Dispatch {
    fn flow(&self) -> Flow<'_> {
        let is_image = |value: &Value| matches!(value, Value::Image(_));
        if self.bind.0.iter().any(|(_, value)| is_image(value)) {
            Flow::Images
        } else {
            Flow::Dispatch(self)
        }
    }

    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let shader = recorder.admit(&self.shader)?;
        let evaluate = |sizes: &[Size], key| -> Result<Vec<u64>> {
            let spare = recorder.piece.as_ref().map_or([0; 3], |piece| piece.spare_counts);
            let counts = sizes.iter().zip(spare);
            counts.map(|(size, spare)| Ok(recorder.sizes.evaluate(size, key)? + spare)).collect()
        };
        let grid = match &self.counts {
            Counts::Threads(sizes) => Grid::threads(evaluate(sizes, "threads")?.as_slice()),
            Counts::Groups(sizes) => Grid::groups(evaluate(sizes, "groups")?.as_slice()),
            Counts::Indirect(place) => Grid(Request::Indirect(recorder.range(place)?)),
        };
        let bindings = self.bind.resolve(recorder)?;
        origin.recording(recorder).dispatch_list(&shader, grid, &bindings);
        Ok(())
    }
}
