//! A browser runs nothing else while a call blocks, so what the call waits for would never happen.

use crate::{ErrorKind, Result};

/// Call it before blocking. `instead` names the async twin, for the error in a browser.
pub(crate) fn allow(instead: &'static str) -> Result<()> {
    match cfg!(target_family = "wasm") {
        true => Err(ErrorKind::WouldBlock { instead }.into()),
        false => Ok(()),
    }
}
