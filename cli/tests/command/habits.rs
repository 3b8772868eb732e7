//! Files as people name and save them, on any system.

use serde_json::json;

use crate::support::{Folder, Outcome, echo, npy, split_npy};

const JOB: &str = r#"format = 1
buffers.x = { type = "u32", shape = ["n"] }
buffers.y = { type = "u32", shape = ["n"] }
shaders.s.file = "着色 器/Größe.WGSL"

[[commands]]
op = "upload"
buffer = "x"
file = "Données (1)/X.NPY"

[[commands]]
op = "dispatch"
shader = "s"
threads = ["n"]
bind = { x = "x", y = "y" }

[[commands]]
op = "download"
buffer = "y"
expect = [2, 4]
"#;

const SHADER: &str = "import super::doublé::twice;
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] = twice(x[id.x]); }
}
";

const TEXTS: [(&str, &str); 3] = [
    ("Mes tâches/JOB.TOML", JOB),
    ("Mes tâches/着色 器/Größe.WGSL", SHADER),
    (
        "Mes tâches/着色 器/doublé.wgsl",
        "// Deux fois.\nfn twice(a: u32) -> u32 { return 2 * a; }\n",
    ),
];
const FILE: &str = TEXTS[0].0;

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn folder() -> Folder {
    let folder = Folder::with_job("");
    for (name, text) in TEXTS {
        folder.write(name, as_on_windows(text));
    }
    folder.write("Mes tâches/Données (1)/X.NPY", npy("<u4", "(2,)", &[1u32, 2]));
    folder
}

fn gpureel(folder: &Folder, arguments: &[&str]) -> Outcome {
    let mut command = folder.command("");
    command.args(arguments).env("GPUREEL_BACKEND", "cpu");
    Outcome::of(command)
}

#[test]
fn names_and_line_ends_make_no_difference_to_running() {
    let folder = folder();
    assert_eq!(gpureel(&folder, &["run", FILE, "--json"]).download("y"), json!([2, 4]));
    folder.write("é=1.BIN", bytemuck::cast_slice(&[5u32, 6, 7]));
    for command in ["run", "batch"] {
        let (npy, bin) = (format!("{command} ñ.NPY"), format!("{command} ñ.BIN"));
        for path in [&npy, &bin] {
            let output = format!("y={path}");
            gpureel(&folder, &[command, FILE, "--in", "x=é=1.BIN", "--out", &output]).succeeds();
        }
        let expected: &[u8] = bytemuck::cast_slice(&[10u32, 12, 14]);
        assert_eq!(split_npy(&folder.read(&npy)).1, expected);
        assert_eq!(folder.read(&bin), expected);
    }
}

#[test]
fn they_survive_packing_and_blessing() {
    let folder = folder();
    gpureel(&folder, &["pack", FILE, "-o", "Mes tâches/Été.REEL"]).succeeds();
    gpureel(&folder, &["unpack", "Mes tâches/Été.REEL", "-o", "Mes tâches/ß"]).succeeds();
    assert_eq!(folder.read("Mes tâches/ß/recording.toml"), folder.read(FILE));
    folder.write(FILE, as_on_windows(&JOB.replace("expect = [2, 4]\n", "")));
    let outcome = gpureel(&folder, &["test", "Mes tâches", "--bless"]);
    assert!(outcome.succeeds().stdout.ends_with("2 passed, 1 blessed, 0 failed\n"), "{outcome:?}");
    let blessed = String::from_utf8(folder.read(FILE)).unwrap();
    assert_eq!(blessed, as_on_windows(JOB));
}

#[test]
fn a_text_in_another_encoding_is_named() {
    for (name, text) in TEXTS {
        let units = Vec::from_iter(as_on_windows(text).encode_utf16());
        let little = Vec::from_iter(units.iter().flat_map(|unit| unit.to_le_bytes()));
        let big = Vec::from_iter(units.iter().flat_map(|unit| unit.to_be_bytes()));
        for bytes in [little, big] {
            let place = format!("{}:1", name.rsplit('/').next().unwrap());
            let outcome = gpureel(folder().write(name, bytes), &["plan", FILE]);
            outcome.fails(2, &[&place, "save the file as UTF-8"]);
        }
    }
}

#[test]
fn a_character_that_passes_for_another_is_named() {
    for (line, words) in [
        ("sizes.n =\u{a0}1", "U+00A0"),
        ("\u{a0}\u{a0}sizes.n = 1", "U+00A0"),
        ("sizes.n = 1\u{200b}", "U+200B"),
        ("sizes.n = “1”", "`“` is a curly quote"),
    ] {
        Folder::with_job(line).gpureel("plan job.toml").fails(2, &["job.toml:2", words]);
    }
}

#[cfg(unix)]
#[test]
fn a_backslash_in_a_path_is_named() {
    for path in [
        r"'data\x.bin'",
        r#""data\\x.bin""#,
        r#""data\new.bin""#,
        r#""data\sums.bin""#,
        r#""C:\Users\x.bin""#,
    ] {
        let folder = Folder::with_job(&echo("u8", "[1]", &format!(", file = {path}"), ""));
        folder.write("data/x.bin", [1]).write("data/new.bin", [1]);
        folder.on_cpu("run job.toml").fails(2, &["job.toml:3", "backslash", "write `/`"]);
    }
    let folder = Folder::with_job(r"shaders.s.file = 'shaders\s.wgsl'");
    folder.on_cpu("run job.toml").fails(2, &["job.toml:2", "backslash"]);
}
