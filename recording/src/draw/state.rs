//! The fixed-function state of a draw.

use super::{Blend, VertexLayout};
use crate::{Bits, Compare};

/// How vertices make up primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
}

/// A side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum Face {
    Front,
    Back,
}

/// The way round that a triangle's vertices run when seen from its front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrontFace {
    /// Counter-clockwise.
    Ccw,
    /// Clockwise.
    Cw,
}

/// What becomes of a stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WebGPU's")]
pub enum StencilOperation {
    Keep,
    Zero,
    Replace,
    Invert,
    IncrementClamp,
    DecrementClamp,
    IncrementWrap,
    DecrementWrap,
}

/// A stencil test, against the [reference](crate::Draw::stencil_reference) of each draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stencil(#[doc(hidden)] pub StencilParts);

/// The fields of a [`Stencil`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `Stencil`")]
pub struct StencilParts {
    pub compare: Compare,
    pub on_pass: StencilOperation,
    pub on_fail: StencilOperation,
    pub on_depth_fail: StencilOperation,
}

impl Stencil {
    const IGNORE: Self = Self::test(Compare::Always);

    /// Keeps the fragments that pass, and changes no stencil value.
    pub const fn test(compare: Compare) -> Self {
        use StencilOperation::Keep;
        Self(StencilParts { compare, on_pass: Keep, on_fail: Keep, on_depth_fail: Keep })
    }

    /// What a fragment does that passes this test and the depth test.
    #[must_use]
    pub const fn on_pass(self, on_pass: StencilOperation) -> Self {
        Self(StencilParts { on_pass, ..self.0 })
    }

    /// What a fragment does that fails this test.
    #[must_use]
    pub const fn on_fail(self, on_fail: StencilOperation) -> Self {
        Self(StencilParts { on_fail, ..self.0 })
    }

    /// What a fragment does that passes this test and fails the depth test.
    #[must_use]
    pub const fn on_depth_fail(self, on_depth_fail: StencilOperation) -> Self {
        Self(StencilParts { on_depth_fail, ..self.0 })
    }
}

/// The entry points and fixed-function state of a [`DrawShader`](crate::DrawShader). Formats and
/// sample counts are not part of it: they come from the targets of each draw.
///
/// The default draws a list of triangles, culls and blends nothing and, where there is a depth
/// target, keeps and writes the lesser depth.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DrawState(#[doc(hidden)] pub DrawStateParts);

/// The fields of a [`DrawState`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `DrawState`")]
pub struct DrawStateParts {
    pub vertex_entry: Option<String>,
    pub fragment_entry: Option<String>,
    pub has_no_fragment: bool,
    pub vertex_layouts: Vec<VertexLayout>,
    pub topology: Topology,
    pub front_face: FrontFace,
    pub cull: Option<Face>,
    pub depth_compare: Compare,
    pub writes_depth: bool,
    /// The constant, the scale of the slope, and the clamp.
    pub depth_bias: (i32, Bits, Bits),
    /// For front faces, then for back faces.
    pub stencils: [Stencil; 2],
    /// For reading, then for writing.
    pub stencil_masks: [u8; 2],
    pub color: ColorState,
    /// The colour targets that differ from `color`.
    pub color_exceptions: Vec<(u32, ColorState)>,
    pub alpha_to_coverage: bool,
}

/// How fragments reach one colour target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "see `DrawState`")]
pub struct ColorState {
    pub blend: Option<Blend>,
    pub write_mask: [bool; 4],
}

impl Default for DrawState {
    fn default() -> Self {
        Self(DrawStateParts {
            vertex_entry: None,
            fragment_entry: None,
            has_no_fragment: false,
            vertex_layouts: Vec::new(),
            topology: Topology::TriangleList,
            front_face: FrontFace::Ccw,
            cull: None,
            depth_compare: Compare::Less,
            writes_depth: true,
            depth_bias: (0, Bits::of(0.0), Bits::of(0.0)),
            stencils: [Stencil::IGNORE; 2],
            stencil_masks: [u8::MAX; 2],
            color: ColorState { blend: None, write_mask: [true; 4] },
            color_exceptions: Vec::new(),
            alpha_to_coverage: false,
        })
    }
}

impl DrawState {
    /// The default state.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, change: impl FnOnce(&mut DrawStateParts)) -> Self {
        change(&mut self.0);
        self
    }

    /// Chooses the vertex entry point, where the module has several.
    #[must_use]
    pub fn vertex(self, entry: &str) -> Self {
        self.with(|state| state.vertex_entry = Some(entry.to_owned()))
    }

    /// Chooses the fragment entry point, where the module has several.
    #[must_use]
    pub fn fragment(self, entry: &str) -> Self {
        self.with(|state| {
            (state.fragment_entry, state.has_no_fragment) = (Some(entry.into()), false)
        })
    }

    /// Runs no fragment entry point, though the module has one: for depth and stencil alone.
    #[must_use]
    pub fn no_fragment(self) -> Self {
        self.with(|state| (state.fragment_entry, state.has_no_fragment) = (None, true))
    }

    /// Adds the layout of the next vertex buffer.
    ///
    /// With none, a shader that has inputs takes one buffer that holds them all for each vertex, in
    /// order of `@location`, each in the shader's own type.
    #[must_use]
    pub fn vertex_buffer(self, layout: VertexLayout) -> Self {
        self.with(|state| state.vertex_layouts.push(layout))
    }

    /// Sets how vertices make up primitives. In an indexed strip, the largest index starts a new one.
    #[must_use]
    pub fn topology(self, topology: Topology) -> Self {
        self.with(|state| state.topology = topology)
    }

    /// Sets which side of a triangle is its front. The default is counter-clockwise.
    #[must_use]
    pub fn front_face(self, front_face: FrontFace) -> Self {
        self.with(|state| state.front_face = front_face)
    }

    /// Drops the triangles that show this side.
    #[must_use]
    pub fn cull(self, face: Face) -> Self {
        self.with(|state| state.cull = Some(face))
    }

    /// Sets which fragments pass against the depth target.
    #[must_use]
    pub fn depth_test(self, compare: Compare) -> Self {
        self.with(|state| state.depth_compare = compare)
    }

    /// Sets whether the fragments that pass write their depth. A draw that writes neither depth nor
    /// stencil may also bind its depth target.
    #[must_use]
    pub fn depth_write(self, writes: bool) -> Self {
        self.with(|state| state.writes_depth = writes)
    }

    /// Moves the depth of triangles by `constant` of its least steps and `slope_scale` times their
    /// slope, and by `clamp` at most unless that is zero.
    #[must_use]
    pub fn depth_bias(self, constant: i32, slope_scale: f32, clamp: f32) -> Self {
        self.with(|state| state.depth_bias = (constant, Bits::of(slope_scale), Bits::of(clamp)))
    }

    /// Sets the stencil tests of front and back faces.
    #[must_use]
    pub fn stencil(self, front: Stencil, back: Stencil) -> Self {
        self.with(|state| state.stencils = [front, back])
    }

    /// Sets which bits of the stencil are tested and which are written. The default is all.
    #[must_use]
    pub fn stencil_masks(self, read: u8, write: u8) -> Self {
        self.with(|state| state.stencil_masks = [read, write])
    }

    /// Blends with every colour target that has no [`target`](Self::target) state of its own.
    #[must_use]
    pub fn blend(self, blend: Blend) -> Self {
        self.with(|state| state.color.blend = Some(blend))
    }

    /// Sets which of red, green, blue and alpha are written to those targets.
    #[must_use]
    pub fn write_mask(self, write_mask: [bool; 4]) -> Self {
        self.with(|state| state.color.write_mask = write_mask)
    }

    /// Gives the colour target at `@location(location)` a blend and a write mask of its own.
    #[must_use]
    pub fn target(self, location: u32, blend: Option<Blend>, write_mask: [bool; 4]) -> Self {
        self.with(|state| {
            state.color_exceptions.retain(|&(known, _)| known != location);
            state.color_exceptions.push((location, ColorState { blend, write_mask }));
        })
    }

    /// Lets a fragment's alpha decide how many samples of a multisampled target it covers.
    #[must_use]
    pub fn alpha_to_coverage(self, is_on: bool) -> Self {
        self.with(|state| state.alpha_to_coverage = is_on)
    }
}

impl DrawStateParts {
    /// The state of one colour target.
    pub fn color_at(&self, location: u32) -> ColorState {
        let exception = self.color_exceptions.iter().find(|&&(known, _)| known == location);
        exception.map_or(self.color, |&(_, color)| color)
    }

    /// Whether it needs a stencil target.
    pub fn uses_stencil(&self) -> bool {
        self.stencils != [Stencil::IGNORE; 2]
    }

    /// Whether it can change a target of this format.
    pub fn writes_depth_or_stencil(&self, format: crate::Format) -> bool {
        let changes = |Stencil(face): &Stencil| {
            [face.on_pass, face.on_fail, face.on_depth_fail] != [StencilOperation::Keep; 3]
        };
        (format.has_depth() && self.writes_depth)
            || (format.has_stencil() && self.stencils.iter().any(changes))
    }

    /// Whether its primitives are strips.
    pub fn is_strip(&self) -> bool {
        matches!(self.topology, Topology::LineStrip | Topology::TriangleStrip)
    }
}
