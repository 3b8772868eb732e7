//! Each page's examples run in order, in a folder of their own. `CONTRIBUTING.md` has the rules.

#![allow(clippy::unwrap_used, clippy::panic, reason = "this is how a test fails")]

mod folder;
mod links;
#[path = "../../src/pages.rs"]
mod pages;

use std::fs;

use folder::Folder;
use pages::Block;

include!(concat!(env!("OUT_DIR"), "/pages.rs"));

/// Lines that start so build or install, which `.ci/run` does in its own way, or start a cluster.
const NOT_OURS: [&str; 8] =
    ["cargo ", "pip ", "dask ", "tests/", "python/tests/", "scripts/", ".ci/", "fuzz/"];

fn run(name: &str, has_cuda: bool) {
    let page = pages::all().unwrap().into_iter().find(|page| page.name() == name).unwrap();
    let folder = Folder::new();
    for block in page.blocks() {
        if !block.is_left_out() && (has_cuda || block.note != "needs CUDA") {
            run_block(&folder, &block, name);
        }
    }
}

fn run_block(folder: &Folder, Block { name, language, note, code }: &Block, page: &str) {
    if let Some(path) = note.strip_prefix("saved as ") {
        return folder.write(path, code);
    }
    if let Some(path) = note.strip_prefix("from ") {
        let whole = fs::read_to_string(pages::repository().join(path)).unwrap();
        return assert!(whole.contains(code), "{name} is not in {path}");
    }
    match (*language, *note) {
        ("rust", "" | "needs CUDA") => drop(folder.shell(&format!("manual-example {name}"), 0)),
        ("rust", "blessed first") => {
            folder.shell(&format!("GPUREEL_BLESS=1 manual-example {name}"), 0);
            folder.shell(&format!("manual-example {name}"), 0);
        }
        ("toml", "") => {
            folder.write("example.toml", code);
            folder.shell("gpureel test example.toml", 0);
        }
        ("sh", "" | "needs CUDA") => {
            let is_ours = |line: &&str| !NOT_OURS.iter().any(|start| line.starts_with(start));
            code.lines().filter(is_ours).for_each(|line| drop(folder.shell(line, status(line))));
        }
        ("console", "") => {
            for exchange in format!("\n{code}").split("\n$ ").skip(1) {
                let (line, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
                let printed = folder.shell(line, status(line));
                assert!(shows(&printed, expected), "{name}: `{line}` printed\n{printed}");
            }
        }
        // `python/tests/test_manual.py` runs these.
        ("python", "") if page == "python" => {}
        _ => panic!("nothing runs {name}, a block of `{language}` with the note `{note}`"),
    }
}

/// A command that should fail says so in its comment.
fn status(line: &str) -> i32 {
    line.split_once("# status ").map_or(0, |(_, status)| status[..1].parse().unwrap())
}

/// A line that ends in `...` may go on in any way.
fn shows(printed: &str, expected: &str) -> bool {
    printed.lines().count() == expected.lines().count()
        && printed.lines().zip(expected.lines()).all(|(printed, expected)| {
            expected
                .strip_suffix("...")
                .map_or(printed == expected, |start| printed.starts_with(start))
        })
}
