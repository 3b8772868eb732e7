//! Ctrl-C, `kill` and a closed terminal, which would leave the drafts of output files behind.

use std::ffi::c_int;
use std::{mem, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The process still dies of the signal. If this cannot be set up, it does so with its drafts left.
pub fn discard_drafts_on_death() {
    let Ok(mut signals) = Signals::new([0; 0]) else { return };
    let handle = signals.handle();
    let watch = move || {
        if let Some(signal) = signals.forever().next() {
            gpureel::internals::discard_drafts();
            let _ = emulate_default_handler(signal);
        }
    };
    if thread::Builder::new().spawn(watch).is_ok() {
        for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)) {
            let _ = handle.add_signal(signal);
        }
    }
}

/// As under `nohup`, which a handler would undo.
#[allow(unsafe_code, reason = "only `sigaction` tells how a signal is handled")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
