//! Transposition.

use gpureel_recording::{Checks, Result};

use crate::common::{bits_type, folded, kernel};
use crate::{Array, Bound, Builder};

/// Transposes `input`, which has this shape and is not empty, into `output`.
pub fn transpose(
    builder: &mut dyn Builder,
    input: Array,
    output: Array,
    [rows, columns]: [u64; 2],
) -> Result<()> {
    let target = builder.target();
    let fits = |side: u64| {
        side * (side + 1) * input.element_bytes()
            <= u64::from(target.workgroup_memory_bytes).min(20 << 10)
    };
    let side = if fits(64) { 64 } else { 32 };
    let grid = folded(rows.div_ceil(side) * columns.div_ceil(side), target.max_workgroups);
    let constants = format!("alias Bits = {};\nconst SIDE = {side}u;", bits_type(input.scalar));
    let kernel = kernel("transpose", Checks::None, &[&constants, include_str!("transpose.wgsl")])?;
    let shape = [rows as u32, columns as u32];
    let bindings = [
        Bound::Uniform(bytemuck::bytes_of(&shape)),
        Bound::Buffer(output.place),
        Bound::Buffer(input.place),
    ];
    builder.dispatch(&kernel, grid, &bindings)
}
