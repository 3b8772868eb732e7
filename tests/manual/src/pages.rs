//! The manual's pages, and the blocks of code in them.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Page {
    /// From the repository's root.
    pub path: PathBuf,
    pub text: String,
}

pub struct Block<'a> {
    /// Unique in the manual, and a Rust name.
    pub name: String,
    pub language: &'a str,
    /// The text of an `<!-- example: ... -->` on the line before it.
    pub note: &'a str,
    pub code: String,
}

pub fn all() -> io::Result<Vec<Page>> {
    let mut paths = vec![PathBuf::from("README.md"), PathBuf::from("CONTRIBUTING.md")];
    for entry in fs::read_dir(repository().join("docs"))? {
        paths.push(Path::new("docs").join(entry?.file_name()));
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    let read = |path| Ok(Page { text: fs::read_to_string(repository().join(&path))?, path });
    paths.into_iter().map(read).collect()
}

impl Page {
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_")
    }

    pub fn blocks(&self) -> Vec<Block<'_>> {
        let (mut blocks, mut before) = (Vec::new(), "");
        let mut lines = (1..).zip(self.text.lines());
        while let Some((number, line)) = lines.next() {
            if let Some(language) = line.strip_prefix("```") {
                let note =
                    before.strip_prefix("<!-- example: ").and_then(|n| n.strip_suffix(" -->"));
                let code = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != "```");
                blocks.push(Block {
                    name: format!("{}_line_{number}", self.name()),
                    language,
                    note: note.unwrap_or_default(),
                    code: code.flat_map(|line| [line, "\n"]).collect(),
                });
            }
            before = line;
        }
        blocks
    }
}

impl Block<'_> {
    /// Whether it is left to another test, or to the reader, for the reason in its note.
    pub fn is_left_out(&self) -> bool {
        self.note.starts_with("not run here, ")
    }
}
