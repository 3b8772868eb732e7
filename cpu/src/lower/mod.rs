//! From naga's IR to the [interpreter's](crate::ir).
//!
//! It walks the entry point once, inlining each call. Vectors, matrices and structs fall apart into
//! scalars, and pointers into addresses. A variable becomes values, unless it holds an array: then it
//! lives in each lane's private memory.

mod bits;
mod control;
mod convert;
mod data;
mod expression;
mod formulas;
mod image;
mod interface;
mod math;
mod number;
mod pointer;
mod statement;
mod subgroup;
mod watch;

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use gpureel_recording::Kernel;
use naga::{Arena, Expression, Handle, Module, Scalar};

use crate::check::{Checks, Source};
use crate::ir::{Builder, Code, ImageOp, Label, Op, Site, Value};
use crate::shape::{Shape, Units};
use data::Data;
use number::Number;

/// Inlining can multiply a short source without end, so the steps of lowering are counted.
pub(crate) const MAX_STEPS: usize = 1 << 22;

/// How many blocks and calls may be open at once, and a stack that is ample for them.
pub(crate) const MAX_DEPTH: usize = 8192;
pub(crate) const STACK_BYTES: usize = 64 << 20;

pub(crate) enum Refusal {
    Unsupported(String),
    TooLarge,
    TooDeep,
}

type Lowered<T = ()> = Result<T, Refusal>;

/// A kernel's code, and what that refers to.
pub(crate) struct Program {
    pub(crate) code: Code,
    /// One for each of the kernel's bindings, and then its workgroup variables. The memory numbered
    /// after them all is `tables`.
    pub(crate) memories: Vec<MemoryInfo>,
    /// Arrays of constants.
    pub(crate) tables: Vec<u64>,
    pub(crate) private_slots: u32,
    /// For each site.
    pub(crate) sources: Vec<Source>,
}

pub(crate) struct MemoryInfo {
    pub(crate) name: String,
    /// `None` for an image or a sampler.
    pub(crate) shape: Option<Shape>,
    pub(crate) is_writable: bool,
    pub(crate) workgroup_bytes: u32,
    /// Whether any statement does so, once they are [noted](Self::note_use).
    pub(crate) is_read: bool,
    pub(crate) is_written: bool,
}

impl MemoryInfo {
    fn new(name: &str, is_writable: bool, workgroup_bytes: u32) -> Self {
        let name = name.to_owned();
        Self { name, shape: None, is_writable, workgroup_bytes, is_read: false, is_written: false }
    }

    pub(crate) fn note_use(memories: &mut [Self], op: Op) {
        let (memory, writes) = match op {
            Op::Load(access) => (access.memory, false),
            Op::Store(access) | Op::Atomic(access, ..) => (access.memory, true),
            Op::Image(op, access) => {
                (access.binding, matches!(op, ImageOp::Store | ImageOp::Atomic(..)))
            }
            _ => return,
        };
        if let Some(memory) = memories.get_mut(memory) {
            memory.is_read |= !writes;
            memory.is_written |= writes;
        }
    }
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    module: &'a Module,
    builder: &'a RefCell<Builder>,
    checks: Option<Checks>,
    packs_groups: bool,
    steps: Cell<usize>,
    depth: usize,
    shapes: HashMap<(Handle<naga::Type>, Units), Shape>,
    /// For each of the module's own expressions, once any is needed.
    constants: Vec<Option<Data<'a>>>,
    globals: Vec<Data<'a>>,
    /// How many of the builder's variables are the module's.
    global_variable_count: usize,
    private_slots: u32,
    peak_private_slots: u32,
    memories: Vec<MemoryInfo>,
    tables: Vec<u64>,
    table_starts: HashMap<Vec<u64>, usize>,
    sources: Vec<Source>,
    sites: HashMap<Source, Site>,
}

/// One inlined call.
struct Frame<'a> {
    function: Option<&'a naga::Function>,
    expressions: &'a Arena<Expression>,
    values: Vec<Option<Data<'a>>>,
    arguments: Vec<Data<'a>>,
    locals: Vec<Data<'a>>,
    /// Where `return` goes, and the first variable of its value.
    exit: Option<(Label, usize)>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
}

impl<'a> Frame<'a> {
    fn new(expressions: &'a Arena<Expression>) -> Self {
        let values = vec![None; expressions.len()];
        let (function, arguments, locals, exit, breaks, continues) = Default::default();
        Self { function, expressions, values, arguments, locals, exit, breaks, continues }
    }

    fn set(&mut self, handle: Handle<Expression>, data: Data<'a>) {
        self.values[handle.index()] = Some(data);
    }
}

/// With `packs_groups`, the code is for batches of several workgroups. It needs [`STACK_BYTES`].
pub(crate) fn lower(
    kernel: &Kernel,
    packs_groups: bool,
    checks: Option<Checks>,
) -> Lowered<Program> {
    let (module, builder) = (kernel.module(), RefCell::default());
    let bound = kernel.variables().iter().map(|v| MemoryInfo::new(&v.name, v.space.writes(), 0));
    let mut lowering = Lowering {
        kernel,
        module,
        builder: &builder,
        checks,
        packs_groups,
        steps: Cell::new(0),
        depth: 0,
        shapes: HashMap::default(),
        constants: Vec::new(),
        globals: Vec::new(),
        global_variable_count: 0,
        private_slots: 0,
        peak_private_slots: 0,
        memories: bound.collect(),
        tables: Vec::new(),
        table_starts: HashMap::default(),
        sources: Vec::new(),
        sites: HashMap::default(),
    };
    for (_, global) in module.global_variables.iter() {
        let data = lowering.global(global)?;
        lowering.globals.push(data);
    }
    lowering.global_variable_count = builder.borrow().variables.len();
    let entry = &module.entry_points[0].function;
    let arguments = entry.arguments.iter().map(|a| lowering.argument(a.ty, a.binding.as_ref()));
    let arguments = arguments.collect::<Lowered<_>>()?;
    lowering.call(entry, arguments)?;
    let Lowering { memories, tables, peak_private_slots: private_slots, sources, .. } = lowering;
    Ok(Program { code: builder.take().finish(), memories, tables, private_slots, sources })
}

impl<'a> Lowering<'a> {
    fn spend(&self, steps: usize) -> Lowered {
        self.steps.set(self.steps.get() + steps);
        let is_within = self.steps.get().max(self.builder.borrow().size()) <= MAX_STEPS;
        if is_within { Ok(()) } else { Err(Refusal::TooLarge) }
    }

    fn number(&self, value: Value, scalar: Scalar) -> Number<'a> {
        Number { builder: self.builder, value, scalar }
    }

    fn zero(&self, scalar: Scalar) -> Number<'a> {
        Number::from_bits(self.builder, scalar, 0)
    }

    fn word(&self, value: u32) -> Number<'a> {
        Number::from_bits(self.builder, Scalar::U32, value.into())
    }

    fn truth(&self) -> Number<'a> {
        Number::from_bits(self.builder, Scalar::BOOL, u64::MAX)
    }

    /// An operation that must run where it stands, and gives a `scalar`.
    fn in_place(&self, op: Op, operands: &[Number<'a>], scalar: Scalar) -> Number<'a> {
        let operands: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        let value = self.builder.borrow_mut().in_place(op, &operands, &[scalar.width == 8])[0];
        self.number(value, scalar)
    }

    fn effect(&self, op: Op, operands: &[Number<'a>]) {
        let operands: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        self.builder.borrow_mut().in_place(op, &operands, &[]);
    }
}
