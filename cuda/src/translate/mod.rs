//! From naga's IR to CUDA C++.
//!
//! Each function becomes one of C++, which takes the module's variables that it reaches as further
//! parameters. Vectors and matrices fall apart into scalars. Buffers and workgroup memory are
//! addressed in bytes at naga's offsets, so no layout of C++ matters. Every name is made of numbers,
//! so nothing that a user wrote reaches the text.

mod atomic;
mod bits;
mod control;
mod convergence;
mod convert;
mod entry;
mod expression;
mod formulas;
mod function;
mod math;
mod memory;
mod number;
mod pointer;
mod shape;
mod subgroup;
mod text;
mod value;

use std::collections::HashMap;
use std::ffi::CStr;

use gpureel_recording::{Error, ErrorKind, Feature, Kernel, Result, Space};
use naga::proc::Layouter;
use naga::{Expression, Handle, Module, ShaderStage, TypeInner};

use crate::stack::on_deep_stack;
use function::{Frame, Signature};
use value::Value;

/// The `extern "C"` name of every generated kernel.
pub const ENTRY: &CStr = c"gpureel_main";

/// The most workgroup memory that CUDA lets a kernel declare.
pub const MAX_WORKGROUP_MEMORY_BYTES: u32 = 48 << 10;

/// Nested types and constants can multiply a short source without end.
const MAX_TEXT_BYTES: usize = 32 << 20;

/// How many blocks may be open at once.
const MAX_DEPTH: usize = 2048;

/// Calls can multiply a short source too, so past this many lines they stay calls.
const MAX_INLINED_LINES: u64 = 1 << 17;

/// Where a kernel gets its counts of workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Launch {
    /// They are the grid.
    Direct,
    /// They are in device memory, and the blocks of any one-dimensional grid stride over them.
    Indirect,
}

enum Refusal {
    Unsupported(String),
    TooLarge,
    TooDeep,
    PrivateMemory { needed_bytes: u64 },
}

type Translated<T = ()> = Result<T, Refusal>;

struct Translator<'a> {
    kernel: &'a Kernel,
    module: &'a Module,
    layouts: Layouter,
    /// Types, tables and finished functions.
    declarations: String,
    /// The name of each constant array or struct, by its declaration.
    tables: HashMap<(Handle<naga::Type>, String), String>,
    constants: HashMap<Handle<Expression>, Value>,
    /// Of each finished function, in the module's order.
    signatures: Vec<Signature>,
    has_barrier: bool,
    frame: Frame<'a>,
}

/// The source of `kernel`, whose block is the workgroup size. Its parameters are, in order:
///
/// - for each buffer among the kernel's variables, an address that is a multiple of 16 and a `u32`
///   size in bytes. One that is written overlaps no other;
/// - an immediate's bytes, padded and aligned to 16;
/// - for [`Launch::Indirect`], the address of three `u32` counts. One over 65,535 runs nothing.
pub fn translate(kernel: &Kernel, launch: Launch) -> Result<String> {
    if let Some(action) = beyond_cuda(kernel) {
        return Err(unsupported(action));
    }
    let translated = on_deep_stack(|| Translator::new(kernel)?.finish(launch));
    translated.map_err(|problem| rejected(kernel, &problem))?.map_err(|refusal| match refusal {
        Refusal::Unsupported(what) => {
            unsupported(format!("use {what}, as shader `{}` does", kernel.name()))
        }
        Refusal::TooLarge => {
            rejected(kernel, &format!("its translation is over {MAX_TEXT_BYTES} bytes"))
        }
        Refusal::TooDeep => rejected(kernel, &format!("its blocks nest over {MAX_DEPTH} deep")),
        Refusal::PrivateMemory { needed_bytes } => Error::from(ErrorKind::LimitExceeded {
            what: format!("shader `{}`", kernel.name()),
            limit: "max_private_memory_per_invocation",
            needed: needed_bytes,
            allowed: entry::MAX_PRIVATE_BYTES,
        }),
    })
}

/// Why `kernel` has no translation, if that shows at a glance.
pub(crate) fn beyond_cuda(kernel: &Kernel) -> Option<String> {
    let name = kernel.name();
    if kernel.ptx().is_some() {
        return Some(format!("translate shader `{name}`, which is PTX"));
    }
    if kernel.module().entry_points.iter().any(|entry| entry.stage != ShaderStage::Compute) {
        return Some(format!("draw, which shader `{name}` is for"));
    }
    if kernel.features().contains(Feature::CooperativeMatrix) {
        return Some(format!("use cooperative matrices, as shader `{name}` does"));
    }
    let mut types = kernel.module().types.iter();
    if types.any(|(_, ty)| matches!(ty.inner, TypeInner::RayQuery { .. })) {
        return Some(format!("use ray queries, as shader `{name}` does"));
    }
    let mut variables = kernel.variables().iter();
    let image = variables.find(|v| matches!(v.space, Space::Image(_) | Space::Sampler(_)))?;
    Some(format!("use images or samplers, such as `{}` of shader `{name}`", image.name))
}

fn unsupported(action: String) -> Error {
    ErrorKind::Unsupported { backend: "cuda", action }.into()
}

fn rejected(kernel: &Kernel, reason: &str) -> Error {
    let message = format!("the CUDA backend cannot run shader `{}`: {reason}", kernel.name());
    ErrorKind::Rejected { message }.into()
}

impl<'a> Translator<'a> {
    fn new(kernel: &'a Kernel) -> Translated<Self> {
        let (module, mut layouts) = (kernel.module(), Layouter::default());
        layouts.update(module.to_ctx()).map_err(|_| Refusal::TooLarge)?;
        Ok(Self {
            kernel,
            module,
            layouts,
            declarations: String::new(),
            tables: HashMap::new(),
            constants: HashMap::new(),
            signatures: Vec::new(),
            has_barrier: false,
            frame: Frame::new(&module.global_expressions),
        })
    }

    fn finish(mut self, launch: Launch) -> Translated<String> {
        self.declare_types();
        let functions = self.module.functions.iter().map(|(_, function)| function);
        for function in functions.chain([&self.module.entry_points[0].function]) {
            self.function(function)?;
        }
        let main = self.signatures[self.module.functions.len()].clone();
        self.entry(&main, launch)?;

        let mut source = include_str!("prelude/base.cuh").to_owned();
        if self.declarations.contains("f16") {
            source += include_str!("prelude/f16.cuh");
        }
        if self.signatures.iter().any(|signature| signature.takes_mask) {
            source += include_str!("prelude/subgroup.cuh");
        }
        source += match main.inlined_lines <= MAX_INLINED_LINES {
            true => "\n#define FUNCTION INLINE\n\n",
            false => "\n#define FUNCTION static __device__ __noinline__\n\n",
        };
        Ok(source + &self.declarations)
    }

    fn check_size(&self, more_bytes: usize) -> Translated {
        let size_bytes = self.declarations.len() + self.frame.text.size_bytes() + more_bytes;
        if size_bytes <= MAX_TEXT_BYTES { Ok(()) } else { Err(Refusal::TooLarge) }
    }
}
