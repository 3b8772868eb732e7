//! The `gpureel` command: run, test, check and plan recording files.

mod batch;
mod check;
mod completions;
mod console;
mod devices;
mod diff;
mod examples;
mod failure;
mod names;
mod options;
mod pack;
mod page;
mod place;
mod plan;
mod print;
mod profile;
mod refusal;
mod run;
mod saving;
mod search;
mod shrink;
#[cfg(unix)]
mod signals;
mod target;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "`gpureel COMMAND --help` has its options, and examples.

Exit status: 0 done; 1 a comparison or a check failed; 2 the input is wrong; 3 the device failed or lacks something.";

/// Run, test, check and plan GPU recordings.
#[derive(Parser)]
#[command(name = "gpureel", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a recording file, and print or save its downloads
    #[command(after_help = examples::RUN)]
    Run(run::Run),
    /// Run a recording file in chunks, over files that need not fit in memory
    #[command(after_help = examples::BATCH)]
    Batch(batch::RunInChunks),
    /// Run recording files, and compare their downloads with what they expect
    #[command(after_help = examples::TEST)]
    Test(test::Test),
    /// Run recording files on the CPU, and report the bugs that their shaders show
    #[command(after_help = examples::CHECK)]
    Check(check::Check),
    /// Run a recording file in two places, and name the first command whose output differs
    #[command(after_help = examples::DIFF)]
    Diff(diff::Diff),
    /// Cut a recording file that diverges, or has a checker finding, down to a few commands
    #[command(after_help = examples::SHRINK)]
    Shrink(shrink::Shrink),
    /// Show how a recording file would run, with no device
    #[command(after_help = examples::PLAN)]
    Plan(plan::Plan),
    /// Run a recording file many times, and show how long each command takes
    #[command(after_help = examples::PROFILE)]
    Profile(profile::Profile),
    /// Put a recording file and all the files that it names into one .reel
    #[command(after_help = examples::PACK)]
    Pack(pack::Pack),
    /// Write out a .reel as text, with its shaders and data
    #[command(after_help = examples::UNPACK)]
    Unpack(pack::Unpack),
    /// List the devices that can run recordings, best first
    #[command(after_help = examples::DEVICES)]
    Devices,
    /// Print a script that completes this command's options in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Completions),
}

/// With no desktop session, as in a container, Mesa's device-select layer prints `error:` lines while it
/// looks for a display. The engine chooses its own device, so the layer is turned off then.
#[allow(unsafe_code, reason = "the Vulkan loader is configured only through the environment")]
fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: `main` calls this first, while the process has one thread.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// naga panics on some damaged SPIR-V. That is reported as an error of the file, which says enough.
fn quieten_compiler() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some(gpureel::internals::COMPILER_THREAD) {
            print(panic);
        }
    }));
}

fn main() -> ExitCode {
    quieten_mesa();
    quieten_compiler();
    let command = Cli::parse().command;
    // A batch stops in its own way.
    #[cfg(unix)]
    if !matches!(command, Command::Batch(_)) {
        signals::discard_drafts_on_death();
    }
    let result = match command {
        Command::Run(run) => run.execute(),
        Command::Batch(batch) => batch.execute(),
        Command::Test(test) => test.execute(),
        Command::Check(check) => check.execute(),
        Command::Diff(diff) => diff.execute(),
        Command::Shrink(shrink) => shrink.execute(),
        Command::Plan(plan) => plan.execute(),
        Command::Profile(profile) => profile.execute(),
        Command::Pack(pack) => pack.execute(),
        Command::Unpack(unpack) => unpack.execute(),
        Command::Devices => devices::list(),
        Command::Completions(completions) => completions.execute(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::from(failure.status as u8)
        }
    }
}
