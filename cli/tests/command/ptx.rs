//! Files with PTX, and `--allow-ptx`.

use std::fs;

use serde_json::json;

use crate::support::{Folder, repository};

fn saxpy() -> Folder {
    let read = |name| fs::read(repository().join("tests/tests/engine/ptx").join(name)).unwrap();
    let folder = Folder::with_job("");
    folder.write("job.toml", read("saxpy.toml")).write("kernels.ptx", read("kernels.ptx"));
    folder
}

#[test]
fn whatever_runs_a_file_needs_the_flag_and_then_cuda() {
    let folder = saxpy();
    for command in [
        "run",
        "test",
        "check",
        "profile",
        "diff --against cpu",
        "shrink --against cpu -o out.toml",
    ] {
        let with = |flag| folder.on_cpu(&format!("{command} job.toml {flag}"));
        with("").fails(2, &["job.toml:5", "`saxpy`", "`--allow-ptx`"]);
        with("--allow-ptx").fails(3, &["CPU backend cannot run shader `saxpy`", "CUDA"]);
    }
}

#[test]
fn planning_packing_and_unpacking_need_no_flag() {
    let folder = saxpy();
    folder.gpureel("pack job.toml -o job.reel").succeeds();
    assert_eq!(folder.gpureel("plan job.reel --json --html plan.html").json()["dispatches"], 1);
    assert!(folder.gpureel("plan job.reel").succeeds().stdout.contains("saxpy"));
    folder.gpureel("unpack job.reel -o out").succeeds();
    assert_eq!(folder.read("out/kernels.ptx"), folder.read("kernels.ptx"));
    folder.gpureel("run job.reel").fails(2, &["`--allow-ptx`"]);
}

#[test]
fn a_kernel_saved_on_windows_gives_the_same_plan() {
    let folder = saxpy();
    let plan = folder.gpureel("plan job.toml").stdout;
    let text = |name| String::from_utf8(folder.read(name)).unwrap();
    folder.write("K.PTX", format!("\u{feff}{}", text("kernels.ptx").replace('\n', "\r\n")));
    folder.write("job.toml", text("job.toml").replace("kernels.ptx", "K.PTX"));
    fs::remove_file(folder.path("kernels.ptx")).unwrap();
    assert_eq!(folder.gpureel("plan job.toml").succeeds().stdout, plan);
}

#[test]
#[ignore = "needs CUDA"]
fn with_the_flag_it_runs_on_cuda() {
    let folder = saxpy();
    let on_cuda =
        |command| folder.gpureel(&format!("{command} job.toml --backend cuda --allow-ptx"));
    assert_eq!(on_cuda("run --json").download("y"), json!([12.0, 24.0, 36.0]));
    on_cuda("test").succeeds();
    on_cuda("diff --against as-written").succeeds();
}
