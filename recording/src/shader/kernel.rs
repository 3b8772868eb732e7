//! A module ready for a device: one entry point, no overrides, nothing unused.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use naga::valid::Capabilities;
use naga::{AddressSpace, Binding, BuiltIn, Module, TypeInner};
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::build::{invalid, with_causes};
use super::features::validate;
use super::{Features, Shader, Variable, Variant, reflect, rewrite};
use crate::Result;

/// A hash of everything that decides what a kernel does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderId(u128);

impl ShaderId {
    pub(super) fn of(content: &impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        content.hash(&mut hasher);
        Self(hasher.digest128())
    }
}

/// Enabling a type costs nothing in a module that does not use it.
pub(crate) const ENABLES: &str = "enable f16;\nenable wgpu_f64;\n";

/// The run-time checks that a device puts into a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Checks {
    /// All of them. Every user's shader has these.
    All,
    /// Those that an expression can need: of bounds and of integer division. The rest of the kernel
    /// must end its loops and write its workgroup memory before reading it.
    Expressions,
    /// None. The kernel must also stay in bounds and never divide by zero, whatever its data.
    None,
}

/// What a device compiles and runs. It is cheap to clone.
#[derive(Clone)]
pub struct Kernel(Arc<Reflected>);

struct Reflected {
    name: String,
    id: ShaderId,
    module: Module,
    workgroup_size: [u32; 3],
    workgroup_memory_bytes: u64,
    variables: Vec<Variable>,
    features: Features,
    checks: Checks,
    variants: Mutex<Vec<(Variant, Kernel)>>,
}

impl Kernel {
    /// One of gpureel's own kernels, which alone may go without checks. It can use `f16`, `f64` and
    /// cooperative matrices.
    pub fn builtin(name: &str, wgsl: &str, checks: Checks) -> Result<Self> {
        let source = format!("{ENABLES}enable wgpu_cooperative_matrix;\n{wgsl}");
        let shader = Shader::wgsl(name, &source).build_with(checks)?;
        Ok(shader.kernel().clone())
    }

    pub(super) fn new(name: &str, id: ShaderId, module: Module, checks: Checks) -> Result<Self> {
        let info = validate(&module, Capabilities::all())
            .map_err(|error| invalid(name, with_causes(error.as_inner())))?;
        let uses = info.get_entry_point(0);
        let mut workgroup_memory_bytes = 0;
        for (handle, global) in module.global_variables.iter() {
            let ty = &module.types[global.ty].inner;
            if uses[handle].is_empty() {
                continue;
            }
            if global.space == AddressSpace::Handle || matches!(ty, TypeInner::BindingArray { .. })
            {
                let variable = global.name.as_deref().unwrap_or_default();
                let problem =
                    format!("`{variable}` is not a single buffer, and only those can be bound");
                return Err(invalid(name, problem));
            }
            if global.space == AddressSpace::WorkGroup {
                // WebGPU counts each variable in whole 16-byte units.
                workgroup_memory_bytes += u64::from(ty.size(module.to_ctx())).next_multiple_of(16);
            }
        }
        let mut variables = reflect::variables(&module, |handle| uses[handle]);
        variables.retain(|variable| variable.used);
        Ok(Self(Arc::new(Reflected {
            name: name.to_owned(),
            id,
            workgroup_size: module.entry_points[0].workgroup_size,
            workgroup_memory_bytes,
            variables,
            features: Features::needed_by(&module),
            module,
            checks,
            variants: Mutex::default(),
        })))
    }

    /// The shader's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its identity.
    #[inline]
    pub fn id(&self) -> ShaderId {
        self.0.id
    }

    /// The module, whose only entry point is the kernel.
    pub fn module(&self) -> &Module {
        &self.0.module
    }

    /// The threads in one workgroup.
    #[inline]
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.workgroup_size
    }

    /// Whether the entry point takes `global_invocation_id`.
    pub fn takes_global_id(&self) -> bool {
        let module = self.module();
        let is_global_id = |binding: &Option<Binding>| {
            *binding == Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId))
        };
        module.entry_points[0].function.arguments.iter().any(|argument| {
            match &module.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => {
                    members.iter().any(|m| is_global_id(&m.binding))
                }
                _ => is_global_id(&argument.binding),
            }
        })
    }

    /// The workgroup memory that it uses.
    pub fn workgroup_memory_bytes(&self) -> u64 {
        self.0.workgroup_memory_bytes
    }

    /// The variables to bind, in order of group and binding, with an immediate last.
    #[inline]
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// The optional features that it needs, immediates aside.
    pub fn features(&self) -> Features {
        self.0.features
    }

    /// The run-time checks that it needs.
    pub fn checks(&self) -> Checks {
        self.0.checks
    }

    /// This kernel, rewritten as `variant` says. The result is kept, so asking again is cheap.
    pub fn variant(&self, variant: &Variant) -> Result<Kernel> {
        let mut variants = self.0.variants.lock();
        if let Some((_, kernel)) = variants.iter().find(|(known, _)| known == variant) {
            return Ok(kernel.clone());
        }
        let module =
            rewrite::apply(self, variant).map_err(|problem| invalid(self.name(), problem))?;
        let kernel =
            Self::new(self.name(), ShaderId::of(&(self.id(), variant)), module, self.checks())?;
        variants.push((variant.clone(), kernel.clone()));
        Ok(kernel)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
