//! Dispatches of the test's kernels.

use std::rc::Rc;

use gpureel::Binding;

use super::Command;
use super::grid::Grid;
use crate::case::{Data, PARAM_COUNT, Range};
use crate::facts::Facts;
use crate::generator::Generator;
use crate::kernels::{self, KEY_BYTES, Kernel, Role};
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

#[derive(Debug)]
pub struct Dispatch {
    kernel: &'static Kernel,
    grid: Grid,
    /// One for each of the kernel's variables.
    arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug)]
enum Argument {
    Buffer(Range),
    Inline(Data),
    Param(usize),
}

impl Dispatch {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let (mut read, mut written) = (generator.range(), generator.range());
        if generator.one_in(5) {
            (read, written) = generator.split(written);
        }
        let mut dispatch = Self::between(generator, read, written);
        if generator.one_in(5) {
            let near = if generator.one_in(3) { written } else { generator.range() };
            dispatch.grid = Grid::propose_indirect(generator, near);
        }
        for (argument, role) in dispatch.arguments.iter_mut().zip(dispatch.kernel.roles) {
            if matches!(role, Role::Uniform | Role::Immediate) && generator.one_in(4) {
                *argument = Argument::Buffer(generator.range());
            }
        }
        Rc::new(dispatch)
    }

    /// A dispatch of any kernel that writes `written` and, if it binds more, `other` too.
    pub fn between(generator: &mut Generator<'_>, other: Range, written: Range) -> Self {
        let kernel = &kernels::ALL[generator.rng.usize(..kernels::ALL.len())];
        let mut given = [written, other].into_iter();
        let argument = |role: &Role| match role {
            Role::Uniform | Role::Immediate if generator.one_in(3) => {
                Argument::Param(generator.rng.usize(..PARAM_COUNT))
            }
            Role::Uniform | Role::Immediate => Argument::Inline(generator.data()),
            _ => {
                let range = given.next().unwrap_or_else(|| generator.range());
                let limit = generator.limits.max_storage_buffer_binding_size as usize;
                Argument::Buffer(generator.either_end(range, range.size_bytes.min(limit)))
            }
        };
        let arguments = kernel.roles.iter().map(argument).collect();
        Self {
            kernel,
            arguments,
            grid: Grid::propose_direct(generator, written.size_bytes.div_ceil(4)),
        }
    }

    /// The ranges that the kernel uses.
    fn bound(&self) -> Vec<(Range, Role)> {
        let ranges = self.arguments.iter().zip(self.kernel.roles).filter_map(|pair| match pair {
            (&Argument::Buffer(range), &role) if role != Role::Unused => Some((range, role)),
            _ => None,
        });
        ranges.collect()
    }

    fn describe_binding(&self, facts: &mut Facts<'_>, range: Range, role: Role) {
        let size_bytes = range.size_bytes;
        if role == Role::Write {
            facts.written(range)
        } else {
            facts.range(range)
        }
        facts.require(size_bytes > 0 || self.grid.is_known_empty());
        facts.require(size_bytes as u64 <= facts.limits.max_storage_buffer_binding_size);
        facts.note("empty binding", size_bytes == 0);
        let is_aligned = range.offset_bytes > 0 && range.offset_bytes.is_multiple_of(256);
        facts.note("binding at an aligned offset", is_aligned);
        match role {
            Role::Uniform | Role::Immediate => {
                facts.require(size_bytes.next_multiple_of(4) >= KEY_BYTES);
                facts.range(Range { size_bytes: size_bytes.min(KEY_BYTES), ..range });
            }
            Role::ReadPairs => facts.note("binding short of one element", size_bytes <= 4),
            _ => facts.note("padded binding", !size_bytes.is_multiple_of(4)),
        }
        facts.note("binding of several words", size_bytes >= 8);
    }
}

impl Command for Dispatch {
    fn describe(&self, facts: &mut Facts<'_>) {
        self.grid.describe(facts);
        for (argument, &role) in self.arguments.iter().zip(self.kernel.roles) {
            let fact = match (argument, role) {
                (Argument::Inline(_), Role::Uniform) => "inline uniform",
                (Argument::Inline(_), _) => "inline immediate",
                (Argument::Param(_), Role::Uniform) => "parameter as a uniform",
                (Argument::Param(_), _) => "parameter as an immediate",
                (Argument::Buffer(_), Role::Uniform) => "buffer as a uniform",
                (Argument::Buffer(_), Role::Immediate) => "buffer as an immediate",
                (&Argument::Buffer(range), Role::Unused) => {
                    facts.range(range);
                    "unused variable"
                }
                (Argument::Buffer(_), _) => continue,
            };
            facts.note(fact, true);
        }
        let bound = self.bound();
        for (index, &(range, role)) in bound.iter().enumerate() {
            self.describe_binding(facts, range, role);
            let is_written = role == Role::Write;
            let holds_counts = self.grid.counts_range().is_some_and(|at| at.overlaps(range));
            facts.note("counts bound for writing", is_written && holds_counts);
            for &(other, other_role) in &bound[..index] {
                let writers = usize::from(is_written) + usize::from(other_role == Role::Write);
                let shares_buffer = range.buffer == other.buffer;
                facts.require(writers == 0 || !range.overlaps(other));
                facts.note("overlapping reads", range.overlaps(other));
                facts.note("one buffer read and written", shares_buffer && writers == 1);
                facts.note("one buffer written twice", shares_buffer && writers == 2);
            }
        }
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let grid = self.grid.record(recorder);
        let binding = |argument: &Argument| match *argument {
            Argument::Inline(data) => {
                let bytes = recorder.case.bytes(data, KEY_BYTES);
                Binding::inline::<[u32; 4]>(bytemuck::pod_read_unaligned(&bytes))
            }
            Argument::Param(index) => recorder.param(index).into(),
            Argument::Buffer(range) => {
                let bytes = recorder.proxy(range);
                // Only raw bytes may end within an element, and the widest has two words.
                match (range.offset_bytes % 4, range.size_bytes % 8) {
                    (0, 0) => bytes.cast::<u32>().into(),
                    (0 | 2, 0 | 2 | 4 | 6) => bytes.cast::<u16>().into(),
                    _ => bytes.into(),
                }
            }
        };
        let bindings: Vec<Binding> = self.arguments.iter().map(binding).collect();
        recorder.recording.dispatch(self.kernel.shader(), grid, bindings);
    }

    fn model(&self, model: &mut Model<'_>) {
        let groups = self.grid.model(model);
        let key = |data| Memory::known(model.case.bytes(data, KEY_BYTES));
        let value = |argument: &Argument| match *argument {
            Argument::Buffer(range) => model.read(range).padded(),
            Argument::Inline(data) => key(data),
            Argument::Param(index) => key(Data::Param { index, run: model.run }),
        };
        let mut values: Vec<Memory> = self.arguments.iter().map(value).collect();
        self.kernel.model(groups, &mut values);
        for ((argument, role), value) in self.arguments.iter().zip(self.kernel.roles).zip(&values) {
            if let (&Argument::Buffer(range), Role::Write) = (argument, role) {
                model.write(range, value);
            }
        }
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        let changed = |argument: &Argument| match *argument {
            Argument::Buffer(range) => Argument::Buffer(change.range(range)),
            value => value,
        };
        let arguments = self.arguments.iter().map(changed).collect();
        Rc::new(Self { kernel: self.kernel, arguments, grid: self.grid.changed(change) })
    }
}
