//! Stores a [`Source`].

mod source;

use gpureel_recording::Result;

pub use source::{Source, SourceOperand};

use crate::common::{THREADS, folded, kernel, max_elements, pieces};
use crate::{Array, Bound, Builder};

/// The stores of each thread. Several loads must be in flight for each to fill the memory bus.
const STORES: u64 = 4;

/// Writes `source` to `output`, which may overlap its inputs.
pub fn map(builder: &mut dyn Builder, mut source: Source<'_>, output: Array) -> Result<()> {
    for input in source.inputs_mut() {
        detach(builder, input, output)?;
    }
    let is_packed = output.scalar != output.scalar.widened();
    let per_store = if is_packed { 4 / output.element_bytes() } else { 1 };
    let constants = format!("const STORES = {STORES}u;\nconst PER_STORE = {per_store}u;");
    let stored = if is_packed { include_str!("packed.wgsl") } else { include_str!("whole.wgsl") };
    let wgsl = source.wgsl(2, Some(output));
    let kernel =
        kernel("map", source.checks(), &[&constants, &wgsl, stored, include_str!("map.wgsl")])?;

    let max_len =
        max_elements(builder.target(), source.widest_input_bytes().max(output.element_bytes()));
    for (first, count) in pieces(output.len(), max_len, per_store) {
        let (first_index, len) = (first as u32, count as u32);
        let mut bindings = vec![
            Bound::Uniform(bytemuck::bytes_of(&len)),
            Bound::Buffer(output.slice(first, count)),
        ];
        bindings.extend(source.bindings(&first_index, count));
        let groups = count.div_ceil(THREADS * STORES * per_store);
        builder.dispatch(&kernel, folded(groups, builder.target().max_workgroups), &bindings)?;
    }
    Ok(())
}

/// Replaces `input` with a copy if writing `output` could change an element before it is read. An
/// input that is the output is safe, since one thread reads and then writes each element.
pub(crate) fn detach(builder: &mut dyn Builder, input: &mut Array, output: Array) -> Result<()> {
    if *input != output && input.place.overlaps(output.place) {
        let copy = builder.scratch(input.place.size_bytes)?;
        builder.copy(std::mem::replace(&mut input.place, copy), copy)?;
    }
    Ok(())
}
