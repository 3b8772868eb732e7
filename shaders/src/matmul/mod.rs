//! Matrix products.

use gpureel_recording::{ErrorKind, Result};

use crate::{Array, Builder};

/// The sizes of `batch` products of `[m, k]` by `[k, n]`. Only `k` may be zero.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "see above")]
pub struct MatmulShape {
    pub batch: u64,
    pub m: u64,
    pub k: u64,
    pub n: u64,
}

/// Multiplies row-major matrices. An operand that holds only one is used for the whole batch.
pub fn matmul(
    _builder: &mut dyn Builder,
    _a: Array,
    _b: Array,
    _output: Array,
    _shape: MatmulShape,
) -> Result<()> {
    Err(ErrorKind::InvalidOperation { operation: "matmul", problem: "it has no kernel".to_owned() }
        .into())
}
