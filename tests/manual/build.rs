//! Gathers the manual's Rust examples into one program, and makes a test of each page.

#[path = "src/pages.rs"]
mod pages;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut modules, mut arms, mut tests) = (String::new(), String::new(), String::new());
    println!("cargo::rerun-if-changed=../../docs");
    for page in pages::all()? {
        println!("cargo::rerun-if-changed=../../{}", page.path.display());
        let blocks = page.blocks();
        for block in blocks.iter().filter(|block| block.language == "rust" && !block.is_left_out())
        {
            // An example that is a test starts at that function.
            let test = block.code.split_once("#[test]\nfn ").and_then(|(_, on)| on.split_once('('));
            let (name, start) = (&block.name, test.map_or("main", |(function, _)| function));
            let code = block.code.replace("#[test]\n", "");
            let run = format!("pub fn start() -> super::ExitCode {{ super::report({start}) }}");
            writeln!(modules, "mod {name} {{\n{code}{run}\n}}")?;
            writeln!(arms, "{name:?} => Some({name}::start()),")?;
        }
        let name = page.name();
        if !blocks.is_empty() {
            writeln!(tests, "#[test]\nfn {name}() {{ run({name:?}, false) }}")?;
        }
        if blocks.iter().any(|block| block.note == "needs CUDA") {
            writeln!(tests, "#[test]\n#[ignore = \"needs a CUDA card\"]")?;
            writeln!(tests, "fn {name}_with_cuda() {{ run({name:?}, true) }}")?;
        }
    }
    let run = format!(
        "pub fn run(name: &str) -> Option<ExitCode> {{ match name {{\n{arms}_ => None }} }}"
    );
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("examples.rs"), modules + &run)?;
    Ok(fs::write(folder.join("pages.rs"), tests)?)
}
