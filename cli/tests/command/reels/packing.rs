//! From text to a `.reel` and back.

use std::fs;

use walkdir::WalkDir;

use super::reading;
use crate::support::{Folder, npy, repository};

const TEST: &str = "test --backend cpu";

/// The files below `name`, in order.
fn files_in(folder: &Folder, name: &str) -> Vec<String> {
    let root = folder.path(name);
    let entries = WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    let name = |path: &std::path::Path| path.to_str().unwrap().replace('\\', "/");
    files.map(|entry| name(entry.path().strip_prefix(&root).unwrap())).collect()
}

/// Packs `file` as `a.reel` and unpacks that into `out`. Both pass, and pack to the same bytes.
#[track_caller]
fn round_trip(folder: &Folder, file: &str) -> String {
    folder.gpureel(&format!("pack {file} -o a.reel")).succeeds();
    folder.gpureel("unpack a.reel -o out").succeeds();
    folder.gpureel(&format!("{TEST} a.reel out/recording.toml")).succeeds();
    for source in ["out/recording.toml", "a.reel", file] {
        folder.gpureel(&format!("pack {source} -o b.reel")).succeeds();
        assert!(folder.read("a.reel") == folder.read("b.reel"), "{source}");
    }
    String::from_utf8(folder.read("out/recording.toml")).unwrap()
}

fn adding(import: &str) -> String {
    format!(
        "{import}
        @group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() {{ x += K; }}"
    )
}

fn dispatching(path: &str, sum: u32) -> String {
    format!(
        "format = 1
        commands = [
            {{ op = 'dispatch', shader = 's', groups = [1], bind = {{ x = 'x' }} }},
            {{ op = 'download', buffer = 'x', expect = [{sum}] }},
        ]
        buffers.x = {{ type = 'u32', shape = [] }}
        shaders.s.file = '{path}'"
    )
}

#[test]
fn every_kind_of_file_is_packed_and_the_text_stays_as_it_was() {
    let text = "\u{feff}format = 1 # Kept.\r
        commands = [\r
            # Also kept: file = 'absent.npy'
            { op = 'upload', buffer = 'x', file = 'data/é \"x\".bin' },
            { op = 'upload', image = 'i', file = 'I.PNG' },
            { op = 'map', inputs = { file = 'x' }, output = 'x', expr = 'file' },
            { op = 'dispatch', shader = 's', groups = [1], bind = { x = 'x' } },
            { op = 'download', buffer = 'x', expect_file = 'sum.npy' },
            { op = 'download', image = 'i', expect = [9] },
        ]
        buffers.x = { type = 'u32', shape = [1] }
        images.i = { format = 'r8uint', size = [1, 1] }
        shaders.s.file = 'wgsl/add.wgsl'
        shaders.unused.file = 'scale.spv'";
    let text = if cfg!(windows) { text.replace('"', "") } else { text.to_owned() };
    let mut png = Vec::new();
    png::Encoder::new(&mut png, 1, 1).write_header().unwrap().write_image_data(&[9]).unwrap();
    let bin = if cfg!(windows) { "data/é x.bin" } else { "data/é \"x\".bin" };
    let spirv = fs::read(repository().join("tests/tests/engine/spirv/scale.spv")).unwrap();
    let folder = Folder::with_job("");
    (folder.write("job.toml", &text).write("I.PNG", png).write("scale.spv", spirv))
        .write(bin, 5u32.to_le_bytes())
        .write("sum.npy", npy(">u2", "(1,)", &[12u16.to_be()]))
        .write("wgsl/add.wgsl", adding("import package::lib::k::K;"))
        .write("wgsl/lib/k.wgsl", "import super::super::super::seven::N; const K = N;")
        .write("seven.wgsl", "const N = 7u;")
        .write("wgsl/unnamed.wgsl", "");
    assert_eq!(round_trip(&folder, "job.toml"), text);
    let files = files_in(&folder, "out");
    let shaders = ["scale.spv", "seven.wgsl", "sum.npy", "wgsl/add.wgsl", "wgsl/lib/k.wgsl"];
    assert_eq!(files, [&["I.PNG", bin, "recording.toml"][..], &shaders].concat());
    assert!(
        files.iter().all(|name| name == "recording.toml"
            || folder.read(name) == folder.read(&format!("out/{name}")))
    );
}

#[test]
fn data_from_elsewhere_is_moved_inside() {
    let absolute = Folder::with_job("");
    absolute.write("x.bin", [1, 2, 3]);
    for (path, moved) in [
        ("../x.bin", "outside/x.bin"),
        ("./../job/./x.bin", "x.bin"),
        ("__MACOSX/x.bin", "outside/x.bin"),
        (absolute.path("x.bin").to_str().unwrap(), "outside/x.bin"),
        #[cfg(unix)]
        (r"c:\x.BIN", "outside/c_x.bin"),
    ] {
        let folder = Folder::with_job("");
        folder.write("job/a.toml", reading(path));
        let file = folder.path("job").join(path);
        folder.write(file.to_str().unwrap(), [1, 2, 3]);
        assert_eq!(
            round_trip(&folder, "job/a.toml"),
            reading("").replace("''", &format!("{moved:?}"))
        );
    }
}

#[test]
fn a_shader_moves_together_with_the_modules_above_it() {
    let folder = Folder::with_job("");
    // The way back down names the shader's own folders, and must find the same `k`.
    let above = "import super::job::wgsl::k::Sum; fn two() -> Sum { return Sum(2u); }";
    let imports = "import super::super::super::above::two; import package::k::Sum;";
    (folder.write("job/a.toml", dispatching("wgsl/add.wgsl", 2)).write("above.wgsl", above))
        .write("job/wgsl/k.wgsl", "struct Sum { n: u32 }")
        .write(
            "job/wgsl/add.wgsl",
            adding(imports).replace("x += K", "let s: Sum = two(); x = s.n"),
        );
    assert!(round_trip(&folder, "job/a.toml").ends_with(r#""outside/job/wgsl/add.wgsl""#));
    let moved = ["outside/above.wgsl", "outside/job/wgsl/add.wgsl", "outside/job/wgsl/k.wgsl"];
    assert_eq!(files_in(&folder, "out"), [&moved[..], &["recording.toml"]].concat());
}

#[test]
fn equal_data_is_stored_once_and_equal_names_are_kept_apart() {
    let paths = ["../x.bin", "outside/x.bin", "../other/x.bin", "twin.bin"];
    let commands = paths.iter().zip([1, 2, 3, 2]).map(|(path, value)| {
        format!(
            "{{ op = 'upload', buffer = 'x', file = '{path}' }},
             {{ op = 'download', buffer = 'x', name = '{path}', expect = [{value}] }},"
        )
    });
    let (commands, folder) = (String::from_iter(commands), Folder::with_job(""));
    let text =
        format!("format = 1\ncommands = [{commands}]\nbuffers.x = {{ type = 'u8', shape = [1] }}");
    folder.write("job/a.toml", text).write("x.bin", [1]).write("job/outside/x.bin", [2]);
    round_trip(folder.write("other/x.bin", [3]).write("job/twin.bin", [2]), "job/a.toml");
    let files = ["outside/x.bin", "outside-2/x.bin", "outside-3/x.bin", "recording.toml"];
    assert_eq!(files_in(&folder, "out"), files);
}

#[cfg(unix)]
#[test]
fn a_module_with_two_paths_is_refused() {
    let folder = Folder::with_job("");
    let imports = "import package::k::K; import package::link::K as L;";
    folder.write("job.toml", dispatching("add.wgsl", 1)).write("add.wgsl", adding(imports));
    std::os::unix::fs::symlink("k.wgsl", folder.write("k.wgsl", "const K = 1u;").path("link.wgsl"))
        .unwrap();
    folder.gpureel(&format!("{TEST} job.toml")).succeeds();
    folder.gpureel("pack job.toml -o a.reel").fails(2, &["job.toml:7", "add.wgsl", "link"]);
}

#[test]
fn a_failed_pack_writes_nothing() {
    let folder = Folder::with_job("");
    folder.write("job.toml", reading("absent.bin")).write("wrong.toml", "format = 1\nbufers = 1");
    folder.gpureel("pack job.toml -o a.reel").fails(2, &["job.toml:3", "absent.bin"]);
    folder.gpureel("pack wrong.toml -o a.reel").fails(2, &["wrong.toml:2", "`buffers`"]);
    folder.gpureel("pack job.toml -o job.toml").fails(2, &["`.reel`"]);
    folder.gpureel("unpack job.toml -o out").fails(2, &["`job.toml` is not a `.reel`"]);
    assert_eq!(folder.names(), ["job.toml", "wrong.toml"]);
}

#[test]
fn unpack_replaces_a_different_file_only_by_force() {
    let folder = Folder::with_job("");
    folder.write("job.toml", reading("x.bin")).write("x.bin", [1, 2, 3]);
    folder.gpureel("pack job.toml -o a.reel").succeeds();
    folder.write("out/x.bin", [1, 2, 4]).write("out/notes.txt", "mine");
    folder.gpureel("unpack a.reel -o out").fails(2, &["x.bin", "different", "--force"]);
    assert_eq!(files_in(&folder, "out"), ["notes.txt", "x.bin"]);
    assert_eq!(folder.read("out/x.bin"), [1, 2, 4]);
    folder.gpureel("unpack a.reel -o out --force").succeeds();
    folder.gpureel("unpack a.reel -o out").succeeds();
    assert_eq!(files_in(&folder, "out"), ["notes.txt", "recording.toml", "x.bin"]);
    assert_eq!(folder.read("out/x.bin"), [1, 2, 3]);
}

/// A limit on file sizes kills the process in the middle of a write or, with that ignored, fails it.
#[cfg(unix)]
#[test]
fn an_interrupted_save_leaves_the_old_file_whole() {
    let folder = Folder::with_job("");
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(100_000));
    folder.write("job.toml", reading("x.bin")).write("x.bin", noise).write("a.reel", "old");
    let pack = |setup| super::after(setup, &folder, "pack job.toml -o a.reel");
    pack("trap '' XFSZ; ulimit -f 16").fails(2, &["cannot write `a.reel`"]);
    assert_eq!(folder.names(), ["a.reel", "job.toml", "x.bin"]);
    assert_eq!(pack("ulimit -c 0; ulimit -f 16").status, None);
    assert_eq!(folder.read("a.reel"), b"old");

    pack(":").succeeds();
    super::after("trap '' XFSZ; ulimit -f 16", &folder, "unpack a.reel -o out/deep")
        .fails(2, &["cannot write", "x.bin"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn an_unpacked_folder_stands_for_its_text_and_no_other_folder_does() {
    let folder = Folder::with_job(&crate::support::echo("u32", "['n']", ", file = 'x.npy'", ""));
    folder.write("x.npy", npy("<u4", "(2,)", &[7u32, 8]));
    folder.gpureel("pack job.toml -o a.reel").succeeds();
    folder.gpureel("unpack a.reel -o out").succeeds();
    folder.write("other/job.toml", folder.read("job.toml"));
    for command in [
        "run",
        "plan",
        "profile",
        "diff --against as-written",
        "pack -o b.reel",
        "batch --out x=y.npy",
    ] {
        folder.on_cpu(&format!("{command} out")).succeeds();
        folder.on_cpu(&format!("{command} other")).fails(2, &["a folder with no `recording.toml`"]);
    }
    assert!(folder.read("a.reel") == folder.read("b.reel"));
    folder.on_cpu("shrink out -o out/recording.toml").fails(2, &["is the recording file"]);
    folder.write("out/recording.toml", "format = 1\nbufers = 1");
    folder.on_cpu("run out").fails(2, &["recording.toml:2"]);
}
