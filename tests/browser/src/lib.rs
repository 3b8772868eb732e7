//! Checks of gpureel in a browser. The first to panic ends the page; `runner/` hears of it.

#![cfg(target_family = "wasm")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is how a check fails")]

mod host;
mod images;
mod operations;
mod refusals;
mod runs;
mod support;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    fn say(line: &str);
    fn fail(message: &str);
}

macro_rules! check {
    ($($check:path,)*) => {$(
        say(stringify!($check));
        $check().await;
    )*};
}

/// Runs every check, one at a time.
#[wasm_bindgen]
pub async fn run() {
    std::panic::set_hook(Box::new(|panic| fail(&panic.to_string())));
    check! {
        runs::a_dispatch_is_downloaded,
        runs::a_program_runs_twice_and_then_creates_nothing,
        runs::a_call_that_would_block_is_an_error,
        runs::a_shader_uses_subgroups_and_an_immediate,
        runs::a_struct_keeps_its_explicit_layout,
        runs::the_recording_files_give_their_answers,
        refusals::a_rejected_run_fails_alone_and_shows_no_old_bytes,
        refusals::a_refused_shader_gives_its_reason_every_time,
        refusals::a_shader_that_wgsl_cannot_express_is_an_error,
        host::frames_are_submitted_in_any_order_or_dropped,
        host::a_submit_that_the_host_spoils_fails_the_frame,
        host::a_lost_device_is_told_to_the_host_and_the_runs,
        images::a_storage_image_is_written_and_sampled_into_its_next_mip,
        images::draws_are_tested_for_depth_and_resolved,
        operations::in_f32,
        operations::in_i32,
        operations::in_u32,
        operations::in_f16,
        operations::in_bytes,
    }
}
