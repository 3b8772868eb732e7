//! Shaders that users bring as PTX.
//!
//! The declared parameters become the variables of a module, so binding, checking, hazards and files
//! treat them as any shader's. A value is an immediate, and there can be several. The module has no
//! entry point, so nothing can run it in place of the PTX.
//!
//! PTX is *trusted* once someone has vouched for it in `unsafe` code. That of a file starts untrusted,
//! and a backend gets only trusted text.

mod builder;
mod header;
mod tokens;

use std::sync::Arc;

use naga::valid::GlobalUse;
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Module, ResourceBinding, ScalarKind, Span,
    StorageAccess, Type, TypeInner,
};

pub use builder::PtxBuilder;

use super::{Kernel, Parsed, Shader, ShaderId, Stages, reflect};
use crate::{Element, ErrorKind, Result, Scalar};

/// The code of a [`Kernel`] that is PTX.
#[derive(Clone, Debug)]
pub struct Ptx {
    pub(crate) description: Arc<Description>,
    is_trusted: bool,
}

#[derive(Debug, Hash)]
pub(crate) struct Description {
    /// It starts as PTX does, and has no NUL.
    pub(crate) text: String,
    pub(crate) entry: String,
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) passing: Passing,
    pub(crate) element: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passing {
    Value,
    Reads,
    Writes,
}

impl Ptx {
    /// The most workgroups that CUDA launches.
    pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

    /// The text, which has no NUL, if it is trusted. `shader` is for the error.
    pub fn trusted_text(&self, shader: &str) -> Result<&str> {
        match self.is_trusted {
            true => Ok(&self.description.text),
            false => Err(ErrorKind::PtxNotAllowed { shader: shader.to_owned() }.into()),
        }
    }

    /// The name of its entry point.
    pub fn entry(&self) -> &str {
        &self.description.entry
    }

    /// Its dynamic shared memory.
    pub fn shared_bytes(&self) -> u32 {
        self.description.shared_bytes
    }

    /// A shader of the same code, for a caller of `JobArguments::allow_ptx`.
    #[cfg(feature = "files")]
    pub(crate) fn trusted(&self, name: &str) -> Shader {
        shader(name, self.description.clone(), true)
    }
}

fn shader(name: &str, description: Arc<Description>, is_trusted: bool) -> Shader {
    let mut module = Module::default();
    for (position, parameter) in (0..).zip(&description.parameters) {
        declare(&mut module, position, parameter);
    }
    let stages = Stages { compute: true, ..Stages::default() };
    let variables = reflect::variables(&module, |_| (GlobalUse::READ | GlobalUse::WRITE, stages));
    // Trust is part of the id, or a cache could give an untrusted shader the other's code.
    let id = ShaderId::of(&(&description, is_trusted));
    let kernel = Kernel::of_ptx(name, id, variables.clone(), Ptx { description, is_trusted });
    Shader(Arc::new(Parsed { module, variables, kernel }))
}

/// Even a value gets a slot, which keeps it in its place among the variables.
fn declare(module: &mut Module, position: u32, parameter: &Parameter) {
    let mut add = |inner| module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    let Element { scalar, size_bytes, .. } = parameter.element;
    let element = add(match scalar {
        Some(scalar) => {
            TypeInner::Scalar(naga::Scalar { kind: kind(scalar), width: size_bytes as u8 })
        }
        None => TypeInner::Struct { members: Vec::new(), span: size_bytes },
    });
    let mut buffer = |access| {
        let array =
            TypeInner::Array { base: element, size: ArraySize::Dynamic, stride: size_bytes };
        (AddressSpace::Storage { access }, add(array))
    };
    let (space, ty) = match parameter.passing {
        Passing::Value => (AddressSpace::Immediate, element),
        Passing::Reads => buffer(StorageAccess::LOAD),
        Passing::Writes => buffer(StorageAccess::LOAD | StorageAccess::STORE),
    };
    let variable = GlobalVariable {
        name: Some(parameter.name.clone()),
        space,
        binding: Some(ResourceBinding { group: 0, binding: position }),
        ty,
        init: None,
        memory_decorations: naga::MemoryDecorations::empty(),
    };
    module.global_variables.append(variable, Span::UNDEFINED);
}

fn kind(scalar: Scalar) -> ScalarKind {
    match scalar {
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => ScalarKind::Uint,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => ScalarKind::Sint,
        Scalar::F16 | Scalar::F32 | Scalar::F64 => ScalarKind::Float,
    }
}
