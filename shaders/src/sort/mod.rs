//! Sorting.

use gpureel_recording::{ErrorKind, Order, Result};

use crate::{Array, Builder};

/// Sorts `keys`, of which there is at least one, in place and stably, and moves `values` with them.
pub fn sort(
    _builder: &mut dyn Builder,
    _keys: Array,
    _values: Option<Array>,
    _order: Order,
) -> Result<()> {
    Err(ErrorKind::InvalidOperation { operation: "sort", problem: "it has no kernel".to_owned() }
        .into())
}
