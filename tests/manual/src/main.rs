//! Runs the Rust example that its argument names, such as `guide_line_12`.

use std::process::ExitCode;

#[allow(unsafe_code, clippy::restriction, reason = "a user's program has its own policy")]
mod examples {
    use std::process::{ExitCode, Termination};

    fn report<T: Termination>(example: fn() -> T) -> ExitCode {
        example().report()
    }

    include!(concat!(env!("OUT_DIR"), "/examples.rs"));
}

fn main() -> Result<ExitCode, &'static str> {
    std::env::args().nth(1).and_then(|name| examples::run(&name)).ok_or("no such example")
}
