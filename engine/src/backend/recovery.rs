//! What every backend does about a lack of memory, and about a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{ErrorKind, Result};

/// If `allocate` runs out of memory, has `free` let go of what is only kept for reuse, and tries once
/// more. If that fails too, frees what the attempts left.
pub(super) fn with_retry<T>(
    mut allocate: impl FnMut() -> Result<T>,
    free: impl Fn() -> Result<()>,
) -> Result<T> {
    let mut is_last = false;
    loop {
        let error = match allocate() {
            Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) => error,
            other => return other,
        };
        tracing::warn!(%error, "freeing pooled memory");
        free()?;
        if std::mem::replace(&mut is_last, true) {
            return Err(error);
        }
    }
}

/// Runs `calls`, which are `work`, and makes an error of a panic in them.
pub(super) fn without_panic<T>(work: &str, calls: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause is known");
        Err(ErrorKind::Rejected { message: format!("{work} hit a bug, and panicked: {cause}") }
            .into())
    })
}
