//! A browser runs nothing else while a call blocks, so what the call waits for would never happen.

use crate::{ErrorKind, Result};

/// Call it before blocking. `instead` names the async twin, for the error in a browser.
pub(crate) fn allow(instead: &'static str) -> Result<()> {
    match cfg!(target_family = "wasm") {
        true => Err(ErrorKind::WouldBlock { instead }.into()),
        false => Ok(()),
    }
}

/// Blocks on `twin`, whose name is `instead`.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on<T>(twin: impl Future<Output = Result<T>>, _instead: &'static str) -> Result<T> {
    pollster::block_on(twin)
}

#[cfg(target_family = "wasm")]
pub(crate) fn on<T>(_twin: impl Future<Output = Result<T>>, instead: &'static str) -> Result<T> {
    Err(ErrorKind::WouldBlock { instead }.into())
}
