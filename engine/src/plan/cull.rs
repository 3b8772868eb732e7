//! Drops the commands that do nothing, or whose results reach no download and no external buffer.

use gpureel_recording::{BufRange, Kind, Op, Operand, Role, Space, Value, Workgroups};

use super::check::Checked;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Culled,
    Kept,
    /// A download whose buffer a later command changes in place, so it cannot wait until the end.
    KeptBeforeChange,
    /// A map that a later command computes for itself.
    Fused,
}

/// What the commands after the current one do with a buffer's present contents.
#[derive(Clone, Copy, Default)]
struct Future {
    is_read: bool,
    is_changed: bool,
}

struct Walk<'a> {
    checked: &'a Checked<'a>,
    futures: Vec<Future>,
    optimize: bool,
}

/// Walks backwards from the results. Without `optimize`, only empty commands go.
pub(super) fn cull(checked: &Checked<'_>, optimize: bool) -> Vec<Fate> {
    let contents = checked.contents;
    let futures = vec![Future::default(); contents.declarations.as_slice().len()];
    let mut walk = Walk { checked, futures, optimize };
    let mut fates: Vec<Fate> = contents.commands.iter().rev().map(|c| walk.fate(&c.op)).collect();
    fates.reverse();
    fates
}

impl Walk<'_> {
    fn fate(&mut self, op: &Op) -> Fate {
        match op {
            Op::Download { from, .. } if from.is_empty() => {}
            Op::Download { from, .. } => {
                if self.read(from).is_changed {
                    return Fate::KeptBeforeChange;
                }
            }
            Op::Upload { to, .. } | Op::Clear { range: to } | Op::Copy { to, .. } => {
                if to.size_bytes == 0 || !self.matters(to) {
                    return Fate::Culled;
                }
                self.overwrite(to);
                if let Op::Copy { from, .. } = op {
                    self.read(from);
                }
            }
            Op::Standard(operation) => {
                let operands = operation.operands();
                let written = || operands.iter().filter(|operand| operand.role != Role::Read);
                if !written()
                    .any(|operand| operand.range.size_bytes > 0 && self.matters(operand.range))
                {
                    return Fate::Culled;
                }
                let (overwritten, read): (Vec<&Operand<'_>>, Vec<_>) =
                    operands.iter().partition(|operand| operand.role == Role::Overwrite);
                overwritten.iter().for_each(|operand| self.overwrite(operand.range));
                for operand in read {
                    self.read(operand.range).is_changed |=
                        written().any(|other| other.range == operand.range);
                }
            }
            Op::Dispatch { workgroups: Workgroups::Direct(groups), .. } if groups.contains(&0) => {
                return Fate::Culled;
            }
            Op::Dispatch { shader, workgroups, arguments } => {
                let contents = self.checked.contents;
                let variables = contents.shaders[*shader as usize].variables();
                let bound = contents.arguments_in(arguments).iter().filter_map(|argument| {
                    let variable = &variables[argument.variable as usize];
                    match &argument.value {
                        Value::Buffer(range) if variable.used => {
                            Some((range, variable.space == Space::ReadWrite))
                        }
                        _ => None,
                    }
                });
                if self.optimize
                    && !bound.clone().any(|(range, writes)| writes && self.matters(range))
                {
                    return Fate::Culled;
                }
                // A shader may leave any element as it was, so what it writes it also reads.
                for (range, writes) in bound {
                    self.read(range).is_changed |= writes;
                }
                if let Workgroups::Indirect(counts) = workgroups {
                    self.read(counts);
                }
            }
        }
        Fate::Kept
    }

    #[inline]
    fn matters(&self, range: &BufRange) -> bool {
        let (position, buffer) = self.checked.declaration(range.id);
        self.futures[position].is_read || buffer.kind == Kind::External || !self.optimize
    }

    #[inline]
    fn read(&mut self, range: &BufRange) -> &mut Future {
        let future = &mut self.futures[self.checked.declaration(range.id).0];
        future.is_read = true;
        future
    }

    fn overwrite(&mut self, range: &BufRange) {
        let position = self.checked.declaration(range.id).0;
        if self.checked.is_whole_transient(range) {
            self.futures[position] = Future::default();
        } else {
            self.futures[position].is_changed = true;
        }
    }
}
