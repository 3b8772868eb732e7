//! The command in a shell: completions, colour, closed pipes and signals.

use crate::support::{Folder, echo, gpureel, npy};

/// It stores past the end of `x`, and expects what it does not give.
const FAULTY: &str = r#"buffers.x = { type = "u32", shape = [3] }
commands = [
    { op = "dispatch", shader = "s", threads = [3], bind = { x = "x" } },
    { op = "download", buffer = "x", expect = [7, 7, 8] },
]
shaders.s.wgsl = '''
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = 7; }'''"#;

/// Its result depends on the size of a subgroup, in which the CPU backend differs from the GPUs.
const DIVERGENT: &str = r#"format = 1
buffers.x = { type = "u32", shape = [1] }
commands = [
    { op = "dispatch", shader = "s", groups = [1], bind = { x = "x" } },
    { op = "download", buffer = "x" },
]
shaders.s.wgsl = '''
@group(0) @binding(0) var<storage, read_write> x: u32;
@compute @workgroup_size(1)
fn main(@builtin(subgroup_size) size: u32) { x = size; }'''"#;

fn folder() -> Folder {
    let folder = Folder::with_job(FAULTY);
    folder.write("echo.toml", format!("format = 1\n{}", echo("u8", r#"["n"]"#, "", "")));
    folder.write("x.npy", npy("|u1", "(3,)", &[1u8, 2, 3]));
    folder
}

#[test]
fn each_shell_gets_completions_with_the_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = gpureel(&format!("completions {shell}"));
        let script = &script.succeeds().stdout;
        assert!(script.contains("shrink") && script.contains("chunk-rows"), "{shell}: {script}");
    }
    gpureel("completions abacus").fails(2, &["bash", "zsh"]);
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_the_options_of_a_subcommand() {
    let script = &gpureel("completions bash").stdout;
    let ask = "COMP_WORDS=(gpureel test --b); COMP_CWORD=2; _gpureel gpureel --b test; echo ${COMPREPLY[@]}";
    let mut bash = std::process::Command::new("bash");
    bash.arg("-c").arg(format!("{script}\n{ask}"));
    assert_eq!(crate::support::Outcome::of(bash).stdout, "--bless --budget --backend\n");
}

#[test]
fn a_closed_pipe_changes_no_status_and_loses_no_file() {
    let folder = folder();
    folder.write("divergent.toml", DIVERGENT).write("blessed.toml", folder.read("job.toml"));
    for (arguments, status, error) in [
        ("--help", 0, ""),
        ("completions bash", 0, ""),
        ("devices", 0, ""),
        ("run job.toml --json --out x=run.bin", 0, ""),
        ("run absent.toml", 2, "absent.toml"),
        ("run --absent", 2, "--absent"),
        ("batch echo.toml --in x=x.npy --json --out x=batch.bin", 0, ""),
        ("test job.toml job.toml", 1, "7, not 8"),
        ("test blessed.toml --bless", 0, ""),
        ("check job.toml", 1, ""),
        ("diff divergent.toml --against wgpu", 1, ""),
        ("shrink job.toml -o small.reel", 0, ""),
        ("plan job.toml --html plan.html", 0, ""),
        ("profile job.toml --runs 1 --trace trace.json", 0, ""),
        ("pack job.toml -o job.reel", 0, ""),
        ("unpack job.reel -o out", 0, ""),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let mut command = folder.command(arguments);
        command.env("GPUREEL_BACKEND", "cpu").stdout(closed());
        // Both go first, so that it is they that must write the files.
        let both = command.stderr(closed()).status().unwrap();
        assert_eq!(both.code(), Some(status), "{arguments}");
        let written = arguments.rsplit([' ', '=']).next().unwrap();
        if ["--out", "-o", "--html", "--trace"].iter().any(|flag| arguments.contains(flag)) {
            assert!(folder.path(written).exists(), "{arguments}");
        }

        command.stderr(std::process::Stdio::piped());
        let outcome = crate::support::Outcome::of(command);
        let said = &outcome.fails(status, &[error]).stderr;
        assert!(!said.contains("pipe") && !said.contains("panicked"), "{arguments}: {said}");
        assert_eq!(said.contains("error: "), !error.is_empty(), "{arguments}: {said}");
    }
    assert_eq!(folder.read("run.bin"), bytemuck::cast_slice::<u32, u8>(&[7; 3]));
    assert_eq!(folder.read("batch.bin"), [1, 2, 3]);
    folder.on_cpu("test blessed.toml").succeeds();
}

/// What the command writes to a pseudo-terminal.
#[cfg(target_os = "linux")]
fn on_terminal(folder: &Folder, arguments: &str, no_color: &str) -> String {
    let mut script = std::process::Command::new("script");
    let line = format!("stty cols 100; \"$GPUREEL\" {arguments}");
    script.current_dir(folder.path("")).args(["--quiet", "--command", &line, "/dev/null"]);
    script.env_remove("CLICOLOR").env("GPUREEL", env!("CARGO_BIN_EXE_gpureel"));
    script.envs([("SHELL", "/bin/sh"), ("TERM", "xterm-256color"), ("GPUREEL_BACKEND", "cpu")]);
    script.env("NO_COLOR", no_color);
    crate::support::Outcome::of(script).stdout
}

#[cfg(target_os = "linux")]
#[test]
fn no_color_leaves_a_terminal_plain() {
    // A bar still moves the cursor. The console would show a diagnostic's colours as escapes.
    let has_color = |text: &str| {
        let is_style =
            |rest: &str| rest.trim_start_matches(|c| matches!(c, '0'..='9' | ';')).starts_with('m');
        text.split("\x1b[").skip(1).any(is_style) || text.contains("\\u001b")
    };
    let folder = folder();
    folder.write("shader.toml", "format = 1\nshaders.s.wgsl = 'fn main() { absent(); }'");
    folder.write("import.toml", "format = 1\nshaders.s.wgsl = 'import super::{a b};'");
    for (arguments, words) in [
        ("run --help", "Examples:"),
        ("run --absent", "unexpected argument"),
        ("plan shader.toml", "absent"),
        ("plan import.toml", "import super"),
        ("check job.toml", "1 finding"),
        ("test job.toml", "FAILED"),
        ("batch echo.toml --in x=x.npy --out x=y.bin", "% of 3 rows"),
    ] {
        let shown = on_terminal(&folder, arguments, "1");
        assert!(shown.contains(words) && !has_color(&shown), "{arguments}: {shown:?}");
    }
    for arguments in ["run --help", "run --absent"] {
        assert!(has_color(&on_terminal(&folder, arguments, "")), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_leaves_the_old_file_and_no_draft() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    let folder = Folder::with_job(&echo("u8", r#"["n"]"#, ", file = 'x.bin'", ""));
    folder.write("a.reel", "old");
    // It takes no room, and far longer to copy than a signal does to arrive.
    std::fs::File::create(folder.path("x.bin")).unwrap().set_len(2 << 30).unwrap();
    for (handling, signals, cause) in [
        ("--default-signal", "INT", 2),
        ("--default-signal", "HUP", 1),
        ("--ignore-signal=HUP", "HUP TERM", 15),
    ] {
        let mut command = Command::new("env");
        command.current_dir(folder.path("")).args([handling, env!("CARGO_BIN_EXE_gpureel")]);
        let mut child = command.args(["pack", "job.toml", "-o", "a.reel"]).spawn().unwrap();
        while !folder.names()[0].starts_with(".gpureel-") {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let kill = format!("for signal in {signals}; do kill -$signal {}; done", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(cause), "{signals}");
        assert_eq!(folder.names(), ["a.reel", "job.toml", "x.bin"]);
        assert_eq!(folder.read("a.reel"), b"old");
    }
}
