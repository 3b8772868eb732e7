//! Finds grids that cover a few rows but not the whole job, which a plain sample would not show.

use naga::{Block, BuiltIn, Statement};

use super::form::Form;
use super::layout::Layout;
use super::proof::Bound;
use super::refusal;
use crate::job::commands::{Counts, Dispatch};
use crate::job::settle::Sizes;
use crate::{Kernel, Result, Variable};

/// A fixed grid reaches any number of rows only by a loop. One that is no larger than the ends of a
/// chunk may be a boundary rule, and is left to the probe.
pub(super) fn check_reach(
    dispatch: &Dispatch,
    layout: &Layout,
    sizes: &Sizes,
    halo: u64,
    bound: &[(&Variable, Bound)],
) -> Result<()> {
    let (Counts::Threads(axes) | Counts::Groups(axes)) = &dispatch.counts else { return Ok(()) };
    let row_lens = bound.iter().filter_map(|(_, bound)| match bound {
        Bound::Rows(len) => Some(*len),
        Bound::Inline(_) => None,
    });
    let Some(row_len) = row_lens.max().filter(|&len| len > 0) else { return Ok(()) };
    if axes.iter().any(|axis| layout.forms.follows_rows(axis)) || may_loop(dispatch.shader.kernel())
    {
        return Ok(());
    }
    let steps = match dispatch.counts {
        Counts::Groups(_) => dispatch.shader.workgroup_size().map(u64::from),
        _ => [1; 3],
    };
    // The fewest threads that need such a grid.
    let mut count = 1u64;
    for (axis, step) in axes.iter().zip(steps) {
        let most = sizes.evaluate(axis, "threads")?.saturating_mul(step);
        count = count.saturating_mul(most.saturating_sub(step - 1));
    }
    if count <= row_len.saturating_mul(halo.max(1)).saturating_mul(2) {
        return Ok(());
    }
    Err(refusal(format!(
        "its grid does not grow with `{0}` and shader `{1}` has no loop, so it reaches only so many \
         rows of the job, but as many of each chunk; put `{0}` on the axis that it takes for rows",
        layout.along,
        dispatch.shader.name()
    )))
}

/// One more workgroup on each axis that is longer in the whole job. It is harmless to a shader that
/// already has idle threads there and cannot tell its workgroups apart, and it shows one that takes that
/// axis for columns.
pub(super) fn spare_counts(
    dispatch: &Dispatch,
    layout: &Layout,
    in_chunk: &Sizes,
) -> Result<[u64; 3]> {
    let (kernel, mut spare) = (dispatch.shader.kernel(), [0; 3]);
    let (axes, steps) = match &dispatch.counts {
        Counts::Threads(axes) => (axes, kernel.workgroup_size().map(u64::from)),
        Counts::Groups(axes) => (axes, [1; 3]),
        Counts::Indirect(_) => return Ok(spare),
    };
    let sees_groups = kernel.takes(BuiltIn::WorkGroupId) || kernel.takes(BuiltIn::NumWorkGroups);
    if sees_groups || kernel.ptx().is_some() {
        return Ok(spare);
    }
    for ((axis, step), spare) in axes.iter().zip(steps).zip(&mut spare) {
        let count = in_chunk.evaluate(axis, "threads")?;
        let is_rounded_up = matches!(
            layout.forms.of(axis, in_chunk),
            Form::Linear { factor, divisor, .. } if factor % divisor != 0
        );
        // A loop may stride by the rounded count, and would then visit elements twice.
        if (is_rounded_up && !may_loop(kernel)) || !count.is_multiple_of(step) {
            *spare = in_chunk.evaluate_whole(axis, "threads")?.saturating_sub(count).min(step);
        }
    }
    Ok(spare)
}

fn may_loop(kernel: &Kernel) -> bool {
    let module = kernel.module();
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    let mut functions = module.functions.iter().map(|(_, function)| function).chain(entries);
    kernel.ptx().is_some() || functions.any(|function| has_loop(&function.body))
}

fn has_loop(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Loop { .. } => true,
        Statement::Block(inner) => has_loop(inner),
        Statement::If { accept, reject, .. } => has_loop(accept) || has_loop(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| has_loop(&case.body)),
        _ => false,
    })
}
