//! Lists the recordings of `tests/cases/`, for the checks to carry into a browser.

use std::path::Path;
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let mut entries = Vec::new();
    for folder in ["../cases/core", "../cases/ops"] {
        println!("cargo::rerun-if-changed={folder}");
        for file in fs::read_dir(folder)? {
            let file = file?;
            let (name, text) = (file.file_name(), fs::read_to_string(file.path())?);
            entries.push(format!("({name:?}, {text:?})"));
        }
    }
    entries.sort();
    let list = format!("[{}]", entries.join(",\n"));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), list)?)
}
