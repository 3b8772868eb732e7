//! `op = "draw"`.

use std::ops::Range;

use bytemuck::Pod;

use super::bind::Bind;
use super::{Action, Origin, Syntax};
use crate::job::buffers::Place;
use crate::job::document::{Node, Table};
use crate::job::draw_shaders::AnyShader;
use crate::job::inline::Numbers;
use crate::job::recorder::Recorder;
use crate::job::scope::Scope;
use crate::job::settle::Sizes;
use crate::job::size::Size;
use crate::job::view::View;
use crate::{DrawParts, DrawShader, Geometry, ImageProxy, Result};

pub(super) const SYNTAX: Syntax = Syntax {
    op: "draw",
    keys: &[
        "shader",
        "targets",
        "vertices",
        "indices",
        "indirect",
        "instances",
        "base_vertex",
        "vertex_buffers",
        "viewport",
        "depth_range",
        "scissor",
        "blend_constant",
        "stencil_reference",
        "bind",
    ],
    parse,
};

#[derive(Debug)]
struct Draw {
    shader: DrawShader,
    targets: Vec<View>,
    vertices: Option<Span>,
    indices: Option<Place>,
    indirect: Option<Place>,
    instances: Option<Span>,
    base_vertex: Option<Numbers<i32, 1>>,
    vertex_buffers: Vec<Place>,
    viewport: Option<Numbers<f32, 4>>,
    depth_range: Option<Numbers<f32, 2>>,
    scissor: Option<Numbers<u32, 4>>,
    blend_constant: Option<Numbers<f64, 4>>,
    stencil_reference: Option<Numbers<u8, 1>>,
    bind: Bind,
}

fn parse(table: Table, scope: &mut Scope) -> Result<Box<dyn Action>> {
    const RECT: &str = "[x, y, width, height]";
    let node = table.require("shader")?;
    let AnyShader::Draw(shader) = scope.shader(node)? else {
        let name = node.string()?;
        return Err(node.error(format!("`{name}` has no `vertex`, so a `draw` cannot run it")));
    };
    // Only indices and indirect arguments go together.
    table.at_most_one_of(&["vertices", "indices"])?;
    table.at_most_one_of(&["vertices", "indirect"])?;
    if !["vertices", "indices", "indirect"].iter().any(|key| table.get(key).is_some()) {
        return Err(table.node.error("one of `vertices`, `indices`, `indirect` is needed"));
    }
    Ok(Box::new(Draw {
        targets: (table.require("targets")?.list()?.map(|node| View::parse(node, scope)))
            .collect::<Result<_>>()?,
        vertices: table.optional("vertices", |node| Span::parse(node, scope))?,
        indices: table.optional("indices", |node| Place::parse(node, scope))?,
        indirect: table.optional("indirect", |node| Place::parse(node, scope))?,
        instances: table.optional("instances", |node| Span::parse(node, scope))?,
        base_vertex: table.optional("base_vertex", |node| Numbers::one(node, scope))?,
        vertex_buffers: (table.items_of("vertex_buffers")?.map(|node| Place::parse(node, scope)))
            .collect::<Result<_>>()?,
        viewport: list(table, "viewport", RECT, scope)?,
        depth_range: list(table, "depth_range", "[min, max]", scope)?,
        scissor: list(table, "scissor", RECT, scope)?,
        blend_constant: list(table, "blend_constant", "[red, green, blue, alpha]", scope)?,
        stencil_reference: table.optional("stencil_reference", |node| Numbers::one(node, scope))?,
        bind: Bind::parse(table, shader.shader(), scope)?,
        shader,
    }))
}

fn list<T: Pod, const N: usize>(
    table: Table,
    key: &str,
    form: &str,
    scope: &mut Scope,
) -> Result<Option<Numbers<T, N>>> {
    table.optional(key, |node| Numbers::list(node, form, scope))
}

impl Action for Draw {
    fn record(&self, origin: &Origin, recorder: &mut Recorder) -> Result<()> {
        let targets = self.targets.iter().map(|view| Ok(ImageProxy(recorder.area(view)?.view)));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let (draw, bindings) = (self.parts(recorder)?, self.bind.resolve(recorder)?);
        origin.recording(recorder).draw_list(&self.shader, &targets, crate::Draw(draw), &bindings);
        Ok(())
    }
}

impl Draw {
    fn parts(&self, recorder: &Recorder) -> Result<DrawParts> {
        let (sizes, range) = (&recorder.sizes, |place| recorder.range(place));
        let crate::Draw(default) = crate::Draw::vertices(0..0);
        let instances = self.instances.as_ref().map(|span| span.resolve("instances", sizes));
        Ok(DrawParts {
            geometry: match (&self.vertices, &self.indirect) {
                (Some(vertices), _) => Geometry::Vertices(vertices.resolve("vertices", sizes)?),
                (_, Some(arguments)) => Geometry::Indirect(range(arguments)?),
                _ => Geometry::Indexed,
            },
            indices: self.indices.as_ref().map(range).transpose()?,
            instances: instances.transpose()?,
            base_vertex: values(&self.base_vertex, sizes)?.map(|[base]| base),
            vertex_buffers: self.vertex_buffers.iter().map(range).collect::<Result<_>>()?,
            viewport: values(&self.viewport, sizes)?,
            depth_range: values(&self.depth_range, sizes)?.unwrap_or(default.depth_range),
            scissor: values(&self.scissor, sizes)?,
            blend_constant: values(&self.blend_constant, sizes)?.unwrap_or(default.blend_constant),
            stencil_reference: values(&self.stencil_reference, sizes)?
                .map_or(default.stencil_reference, |[reference]| reference),
        })
    }
}

fn values<T: Pod, const N: usize>(
    numbers: &Option<Numbers<T, N>>,
    sizes: &Sizes,
) -> Result<Option<[T; N]>> {
    numbers.as_ref().map(|numbers| numbers.resolve(sizes)).transpose()
}

/// Vertices or instances: a count from 0, or a range.
#[derive(Debug)]
struct Span {
    start: Option<Size>,
    end: Size,
}

impl Span {
    fn parse(node: Node, scope: &mut Scope) -> Result<Self> {
        let [start, end] = match node.as_str().and_then(|text| text.split_once("..")) {
            Some(ends) => scope.bounds(ends, node)?,
            None if node.list().is_ok() => [None, None],
            None => [None, Some(scope.size(node)?)],
        };
        let end = end.ok_or_else(|| node.must_be("a count, or a range such as \"3..6\""))?;
        Ok(Self { start, end })
    }

    fn resolve(&self, key: &str, sizes: &Sizes) -> Result<Range<u32>> {
        let value = |size| sizes.evaluate_u32(size, key);
        Ok(self.start.as_ref().map_or(Ok(0), value)?..value(&self.end)?)
    }
}
