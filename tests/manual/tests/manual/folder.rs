//! A scratch folder with the files that the examples name.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::pages::repository;

/// From where in the repository, and to where in the folder.
const COPIES: [(&str, &str); 4] = [
    ("docs/files", ""),
    ("examples", "examples"),
    ("tests/cases", "tests/cases"),
    ("tests/tests/engine/ptx", ""),
];

/// These stand for the reader's own data and program.
const SETUP: &str = "set -e
    export GPUREEL_BACKEND=cpu
    gpureel run examples/smooth.toml --out smooth=noisy.npy
    for name in sample huge yours; do cp noisy.npy $name.npy; done
    gpureel run frame.toml --out picture=in.png
    gpureel pack frame.toml -o frame.reel
    gpureel pack totals.toml -o bug.reel
    mkdir captures
    cp frame.reel captures
    echo 'gpureel test frame.toml frame.reel' > my-app
    chmod +x my-app";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (from, to) in COPIES.map(|(from, to)| (repository().join(from), Path::new(to))) {
            let entries = WalkDir::new(&from).into_iter().map(Result::unwrap);
            for file in entries.filter(|entry| entry.file_type().is_file()) {
                let path = to.join(file.path().strip_prefix(&from).unwrap());
                folder.write(path, fs::read(file.path()).unwrap());
            }
        }
        folder.shell(SETUP, 0);
        folder
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Runs `script`, which must end with `status`, and gives all that it printed.
    pub fn shell(&self, script: &str, status: i32) -> String {
        let programs = Path::new(env!("CARGO_BIN_EXE_manual-example")).parent().unwrap();
        assert!(programs.join("gpureel").exists(), "test with `--workspace`, to build the command");
        let output = Command::new("bash")
            .args(["-c", &format!("exec 2>&1\n{script}")])
            .current_dir(self.0.path())
            .env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()))
            .env("HOME", self.0.path())
            // Mesa complains if this is unset.
            .env("XDG_RUNTIME_DIR", self.0.path())
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(status), "`{script}` printed\n{printed}");
        printed
    }
}
