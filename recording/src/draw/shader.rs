//! A vertex and a fragment entry point, with the state that they are drawn in.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use naga::{Binding, BuiltIn, Handle, Module, ShaderStage, Type, TypeInner};

use super::{DrawState, DrawStateParts, Topology, VertexFormat, VertexLayout};
use crate::shader::reflect::{host_scalar, texel_kind};
use crate::{ErrorKind, Result, Shader, ShaderId, TexelKind};

/// A vertex entry point, usually a fragment entry point, their constants and a [`DrawState`]. It is
/// cheap to clone and needs no device.
///
/// It comes from [`ShaderBuilder::build_draw`](crate::ShaderBuilder::build_draw). Two are equal when
/// all of that is. The name is only for messages.
#[derive(Clone)]
pub struct DrawShader(Arc<Linked>);

struct Linked {
    shader: Shader,
    state: DrawStateParts,
    outputs: Vec<Interface>,
    has_fragment: bool,
    sets_depth: bool,
    id: ShaderId,
}

/// An input of a vertex entry point, or an output of a fragment one.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Interface {
    pub location: u32,
    pub scalar: naga::Scalar,
    pub components: u32,
}

impl Interface {
    /// What formats it suits.
    pub fn kind(&self) -> TexelKind {
        texel_kind(self.scalar.kind)
    }
}

/// Its type in WGSL.
impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = host_scalar(self.scalar).map_or("bool", crate::Scalar::name);
        match self.components {
            1 => f.write_str(scalar),
            components => write!(f, "vec{components}<{scalar}>"),
        }
    }
}

impl DrawShader {
    pub(crate) fn new(shader: Shader, state: &DrawState) -> Result<Self> {
        let module = shader.kernel().module();
        let entry = |stage| module.entry_points.iter().find(|entry| entry.stage == stage);
        let arguments = entry(ShaderStage::Vertex)
            .iter()
            .flat_map(|e| &e.function.arguments)
            .flat_map(|argument| bindings(module, argument.ty, &argument.binding))
            .collect::<Vec<_>>();
        let fragment = entry(ShaderStage::Fragment);
        let result = fragment.and_then(|entry| entry.function.result.as_ref());
        let results = result.map_or_else(Vec::new, |r| bindings(module, r.ty, &r.binding));
        let (inputs, outputs) = (located(module, &arguments), located(module, &results));

        let mut state = state.0.clone();
        if state.vertex_layouts.is_empty() && !inputs.is_empty() {
            state.vertex_layouts.push(packed_layout(&inputs));
        }
        if let Some(message) = vertex_problem(&state, &inputs).or(state_problem(&state, &outputs)) {
            return Err(ErrorKind::InvalidShader { shader: shader.name().into(), message }.into());
        }
        // The kernel's id covers the entry points, whether they were named or found.
        (state.vertex_entry, state.fragment_entry, state.has_no_fragment) = (None, None, false);
        Ok(Self(Arc::new(Linked {
            id: ShaderId::of(&(shader.kernel().id(), &state)),
            has_fragment: fragment.is_some(),
            sets_depth: results
                .iter()
                .any(|(b, _)| matches!(b, Binding::BuiltIn(BuiltIn::FragDepth))),
            shader,
            state,
            outputs,
        })))
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        self.0.shader.name()
    }

    /// Its variables and its kernel, which has both entry points.
    #[doc(hidden)]
    #[inline]
    pub fn shader(&self) -> &Shader {
        &self.0.shader
    }

    /// Its state, with the vertex layout filled in.
    #[doc(hidden)]
    #[inline]
    pub fn state(&self) -> &DrawStateParts {
        &self.0.state
    }

    /// The colours that a fragment gives.
    #[doc(hidden)]
    pub fn outputs(&self) -> &[Interface] {
        &self.0.outputs
    }

    #[doc(hidden)]
    pub fn has_fragment(&self) -> bool {
        self.0.has_fragment
    }

    /// Whether a fragment gives its own depth.
    #[doc(hidden)]
    pub fn sets_depth(&self) -> bool {
        self.0.sets_depth
    }

    #[doc(hidden)]
    #[inline]
    pub fn id(&self) -> ShaderId {
        self.0.id
    }
}

/// The binding of an argument or a result, or those of its members.
fn bindings<'a>(
    module: &'a Module,
    ty: Handle<Type>,
    binding: &'a Option<Binding>,
) -> Vec<(&'a Binding, Handle<Type>)> {
    match (binding, &module.types[ty].inner) {
        (Some(binding), _) => vec![(binding, ty)],
        (None, TypeInner::Struct { members, .. }) => members
            .iter()
            .filter_map(|member| Some((member.binding.as_ref()?, member.ty)))
            .collect(),
        (None, _) => Vec::new(),
    }
}

/// Those that have a `@location`, in its order.
fn located(module: &Module, bindings: &[(&Binding, Handle<Type>)]) -> Vec<Interface> {
    let interface = |&(binding, ty): &(&Binding, Handle<Type>)| {
        let Binding::Location { location, .. } = *binding else { return None };
        let (size, scalar) = module.types[ty].inner.vector_size_and_scalar()?;
        Some(Interface { location, scalar, components: size.map_or(1, |size| size as u32) })
    };
    let mut located: Vec<Interface> = bindings.iter().filter_map(interface).collect();
    located.sort_by_key(|interface| interface.location);
    located
}

/// An input whose type is no vertex format is left out, and then reported as having no attribute.
fn packed_layout(inputs: &[Interface]) -> VertexLayout {
    inputs.iter().fold(VertexLayout::per_vertex(), |layout, input| {
        let is_same = |format: &&VertexFormat| {
            let (_, kind, scalar, count) = format.facts();
            (kind, Some(scalar), count)
                == (input.kind(), host_scalar(input.scalar), input.components)
        };
        match VertexFormat::ALL.iter().find(is_same) {
            Some(&format) => layout.attribute(input.location, format),
            None => layout,
        }
    })
}

fn vertex_problem(state: &DrawStateParts, inputs: &[Interface]) -> Option<String> {
    let attributes = || state.vertex_layouts.iter().flat_map(|layout| &layout.0.attributes);
    let at = |location| attributes().filter(move |attribute| attribute.location == location);
    let input_problem = |input: &Interface| {
        let location = input.location;
        match at(location).next() {
            None => Some(format!("no vertex buffer has the {input} at `@location({location})`")),
            Some(attribute) => (attribute.format.facts().1 != input.kind()).then(|| {
                format!(
                    "`@location({location})` is {input}, but its attribute is {}",
                    attribute.format
                )
            }),
        }
    };
    let layout_problem = |(index, layout): (usize, &VertexLayout)| {
        Some(format!("the layout of vertex buffer {index} is wrong: {}", layout.0.problem()?))
    };
    let repeated = || attributes().find(|attribute| at(attribute.location).count() > 1);
    (inputs.iter().find_map(input_problem))
        .or_else(|| state.vertex_layouts.iter().enumerate().find_map(layout_problem))
        .or_else(|| Some(format!("two attributes have location {}", repeated()?.location)))
}

fn state_problem(state: &DrawStateParts, outputs: &[Interface]) -> Option<String> {
    let (constant, slope_scale, clamp) = state.depth_bias;
    let scales = [slope_scale.get(), clamp.get()];
    let has_triangles = matches!(state.topology, Topology::TriangleList | Topology::TriangleStrip);
    if !scales.iter().all(|scale| scale.is_finite()) {
        return Some("its depth bias is not finite".to_owned());
    }
    if !has_triangles && (constant != 0 || scales != [0.0; 2]) {
        return Some("only triangles can have a depth bias".to_owned());
    }
    let has_alpha = |output: &Interface| output.components == 4;
    if state.alpha_to_coverage && !outputs.iter().any(|o| o.location == 0 && has_alpha(o)) {
        return Some("alpha to coverage needs an alpha at `@location(0)`".to_owned());
    }
    outputs.iter().find_map(|output| {
        let blend = state.color_at(output.location).blend?;
        blend.problem().or_else(|| {
            (blend.needs_alpha() && !has_alpha(output)).then(|| {
                format!(
                    "its blend needs an alpha, but `@location({})` is {output}",
                    output.location
                )
            })
        })
    })
}

impl PartialEq for DrawShader {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for DrawShader {}

impl Hash for DrawShader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Debug for DrawShader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DrawShader").field(&self.name()).finish()
    }
}
