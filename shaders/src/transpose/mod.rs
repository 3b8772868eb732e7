//! Transposition.

use gpureel_recording::{Checks, Result};

use crate::common::{bits_type, folded, kernel};
use crate::{Array, Bound, Builder};

/// Larger squares take more workgroup memory, which leaves fewer of them in flight.
const SIDE: u64 = 32;

/// Transposes `input`, which has this shape and is not empty, into `output`.
pub fn transpose(
    builder: &mut dyn Builder,
    input: Array,
    output: Array,
    [rows, columns]: [u64; 2],
) -> Result<()> {
    let grid =
        folded(rows.div_ceil(SIDE) * columns.div_ceil(SIDE), builder.target().max_workgroups);
    let constants = format!("alias Bits = {};\nconst SIDE = {SIDE}u;", bits_type(input.scalar));
    let kernel = kernel("transpose", Checks::None, &[&constants, include_str!("transpose.wgsl")])?;
    let shape = [rows as u32, columns as u32];
    let bindings = [
        Bound::Uniform(bytemuck::bytes_of(&shape)),
        Bound::Buffer(output.place),
        Bound::Buffer(input.place),
    ];
    builder.dispatch(&kernel, grid, &bindings)
}
