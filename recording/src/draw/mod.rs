//! Draws: their shaders, their fixed-function state, and the call that records one.

mod blend;
mod call;
mod shader;
mod state;
mod vertex;

pub use blend::{Blend, BlendFactor, BlendOperation, BlendRule};
pub use call::{Draw, DrawCall, DrawParts, Geometry, IndexType};
pub use shader::{DrawShader, Interface};
pub use state::{
    ColorState, DrawState, DrawStateParts, Face, FrontFace, Stencil, StencilOperation,
    StencilParts, Topology,
};
pub use vertex::{Attribute, VertexFormat, VertexLayout, VertexLayoutParts};
