//! Shaders: parsed, specialised and reflected once, with no device.

mod build;
mod entries;
mod features;
pub mod formulas;
mod handles;
#[cfg(feature = "imports")]
mod imports;
mod kernel;
mod nesting;
mod operands;
mod origin;
mod pointers;
mod ptx;
pub(crate) mod reflect;
mod rewrite;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

pub(crate) use build::with_causes;
pub use build::{COMPILER_THREAD, ShaderBuilder};
pub(crate) use features::validate;
pub use features::{Feature, Features};
pub use handles::{ImageClass, ImageType, SamplerType, TexelAccess, ViewDimension};
#[cfg(feature = "files")]
pub(crate) use imports::{Disk, ShaderFiles, files_of};
#[cfg(feature = "imports")]
pub use imports::{Reading, Trace};
pub(crate) use kernel::ENABLES;
pub use kernel::{Checks, Kernel, ShaderId};
pub(crate) use operands::mismatched_operands;
pub use origin::Quote;
#[cfg(feature = "files")]
pub(crate) use ptx::Passing;
pub use ptx::{Ptx, PtxBuilder};
pub use reflect::{Layout, Slot, Space, Stages, Variable};
pub use rewrite::Variant;

use crate::Result;

/// One compute entry point with its constants. It is cheap to clone and needs no device.
///
/// Shaders are equal when their source (after imports), entry point and constants are, and for PTX all
/// that is declared. The name is only for messages.
#[derive(Clone)]
pub struct Shader(pub(crate) Arc<Parsed>);

pub(crate) struct Parsed {
    /// The module as written, which the types of `variables` refer to.
    #[cfg_attr(not(feature = "files"), expect(dead_code, reason = "only files lay out values"))]
    pub(crate) module: naga::Module,

    variables: Vec<Variable>,
    kernel: Kernel,
}

impl Shader {
    /// Starts a shader from WGSL source.
    pub fn wgsl(name: &str, source: &str) -> ShaderBuilder {
        ShaderBuilder::new(name, build::Source::Wgsl(source.to_owned()))
    }

    /// Starts a shader from a SPIR-V binary.
    #[cfg(feature = "spirv")]
    pub fn spirv(name: &str, binary: &[u8]) -> ShaderBuilder {
        ShaderBuilder::new(name, build::Source::Spirv(binary.to_vec()))
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        self.0.kernel.name()
    }

    /// The threads in one workgroup.
    #[inline]
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.kernel.workgroup_size()
    }

    /// Every variable that the module lets a dispatch bind, in the order of positional bindings.
    #[doc(hidden)]
    #[inline]
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// The index of the variable with this name or, failing that, with this name for its slot. Several
    /// variables of SPIR-V can have one name.
    pub(crate) fn variable_named(&self, name: &str) -> Option<usize> {
        let variables = || self.variables().iter();
        (variables().position(|variable| variable.name == name))
            .or_else(|| variables().position(|v| v.used && reflect::slot_name(v.slot) == name))
    }

    /// What a device runs. Its variables are the used ones, in the same order.
    #[doc(hidden)]
    #[inline]
    pub fn kernel(&self) -> &Kernel {
        &self.0.kernel
    }

    /// Its source with all imports linked in, unless it is SPIR-V or PTX.
    #[doc(hidden)]
    pub fn linked_wgsl(&self) -> Option<&str> {
        self.0.kernel.origin().source.wgsl()
    }

    fn new(module: naga::Module, kernel: Kernel) -> Result<Self> {
        let mut variables =
            reflect::variables(&module, |_| (naga::valid::GlobalUse::empty(), Stages::default()));
        // Only one immediate can be in use; its name tells it from those of other entry points.
        for used in kernel.variables() {
            let is_same = |v: &&mut Variable| {
                v.slot == used.slot
                    && discriminant(&v.space) == discriminant(&used.space)
                    && v.name == used.name
            };
            let Some(declared) = variables.iter_mut().find(is_same) else {
                let problem = format!("`{}` was lost in specialising the module", used.name);
                return Err(build::invalid(kernel.name(), problem));
            };
            *declared = Variable { ty: declared.ty, ..used.clone() };
        }
        Ok(Self(Arc::new(Parsed { module, variables, kernel })))
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        self.kernel().id() == other.kernel().id()
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kernel().id().hash(state);
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shader").field(&self.name()).finish()
    }
}
