//! Matrix products.
//!
//! There are three kernels, and `method` picks one by shape:
//!
//! - `registers.wgsl` gives each workgroup a tile of the output. Slices of both operands pass through
//!   workgroup memory, and the next ones are already on their way while a thread multiplies these.
//!   Larger tiles read less for each product, but waste more at an edge and make fewer workgroups.
//! - `cooperative.wgsl` moves the same slices (`tile.wgsl`), and has subgroups multiply them as
//!   cooperative matrices. It takes `f16` and sums in `f32`.
//! - `direct.wgsl` has no tiles. It is for vectors and tiny matrices, whose tiles would be mostly
//!   padding.
//!
//! Each cuts `k` into parts, which a reduction then adds. That fills the device when the output is
//! small, and keeps loops short. A part costs a copy of the output, so a large output has long
//! parts; within one, a thread sums short runs of `f32` or `f64` from zero and adds each to what it
//! has stored. Rounding errors thus grow with the length of a run, and hardly with `k`. The order
//! of additions depends only on the shape and the device, so results repeat bit for bit.
//!
//! Loops over registers are written out (`unroll`). The cooperative kernel is otherwise five times
//! slower on NVIDIA, and lavapipe could count their iterations toward its limit.

mod method;
#[cfg(test)]
mod tests;
mod tiling;
mod unroll;

use gpureel_recording::{Reduction, Result};

use crate::common::folded;
use crate::reduce::monoid::{Items, Monoid, Sink};
use crate::reduce::{Axis, Reducer};
use crate::{Array, Bound, Builder};
use method::{Method, sum_type};

/// The sizes of `batch` products of `[m, k]` by `[k, n]`. Only `k` may be zero.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "see above")]
pub struct MatmulShape {
    pub batch: u64,
    pub m: u64,
    pub k: u64,
    pub n: u64,
}

impl MatmulShape {
    fn output_len(self) -> u64 {
        self.batch * self.m * self.n
    }
}

/// Multiplies row-major matrices. An operand that holds only one is used for the whole batch.
pub fn matmul(
    builder: &mut dyn Builder,
    a: Array,
    b: Array,
    output: Array,
    mut shape: MatmulShape,
) -> Result<()> {
    if shape.k == 0 {
        return builder.clear(output.place);
    }
    // A batch over one `b` is a single tall product, which fills tiles better.
    if b.len() == shape.k * shape.n {
        shape = MatmulShape { batch: 1, m: shape.batch * shape.m, ..shape };
    }
    let MatmulShape { batch, m, k, n } = shape;
    let (target, scalar) = (builder.target(), output.scalar);
    let monoid = Monoid::new(Reduction::Sum, scalar);
    let method = Method::choose(target, scalar, shape);
    let split = method.split(target, scalar, shape);
    let groups = method.groups(shape, split.parts);
    let grid = folded(groups, target.max_workgroups);
    let written = if split.parts > 1 { sum_type(scalar) } else { scalar };
    let kernel = method.kernel(scalar, written, k % 4 == 0 && n % 4 == 0)?;

    let results = output.len() * split.parts;
    let stride = |operand: Array, len| if operand.len() == len { 0 } else { len };
    let (a_stride, b_stride) = (stride(a, m * k), stride(b, k * n));
    let sizes = [m, k, n, split.parts, split.part_len, a_stride, b_stride, results, groups]
        .map(|size| size as u32);
    let mut reducer = Reducer { builder, monoid: &monoid };
    let sums = if split.parts > 1 { reducer.partials(results)? } else { output.place };
    let bindings = [
        Bound::Uniform(bytemuck::bytes_of(&sizes)),
        Bound::Buffer(sums),
        Bound::Buffer(a.place),
        Bound::Buffer(b.place),
    ];
    reducer.builder.dispatch(&kernel, grid, &bindings)?;
    if split.parts == 1 {
        return Ok(());
    }
    let axis = Axis { outer: batch * m, len: split.parts, inner: n };
    reducer.reduce(Items::Partials(sums), axis, Sink::finals(output))
}
