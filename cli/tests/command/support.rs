//! A scratch folder to run the command in, and `.npy` files made without the code under test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bytemuck::Pod;
use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs the command in the repository's root.
pub fn gpureel(arguments: &str) -> Outcome {
    Outcome::of(command(repository(), arguments))
}

/// It runs on wgpu unless `arguments` name another backend, so it never falls back.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpureel"));
    command.current_dir(folder).args(arguments.split_whitespace()).env("GPUREEL_BACKEND", "wgpu");
    command
}

pub struct Folder(TempDir);

impl Folder {
    /// A folder that holds `job.toml`, which is `format = 1` on line 1 and then `text`.
    pub fn with_job(text: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("job.toml", format!("format = 1\n{text}"));
        folder
    }

    /// A job that uploads `x` from `--in` and downloads it.
    pub fn with_echo(scalar: &str, shape: &str) -> Self {
        Self::with_job(&echo(scalar, shape, "", ""))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        command(self.0.path(), arguments)
    }

    pub fn gpureel(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command(arguments))
    }

    pub fn on_cpu(&self, arguments: &str) -> Outcome {
        let mut command = self.command(arguments);
        command.env("GPUREEL_BACKEND", "cpu");
        Outcome::of(command)
    }

    /// Runs `job.toml` with this `.npy` file as `x`.
    pub fn run_on(&self, file: Vec<u8>) -> Outcome {
        self.write("x.npy", file).gpureel("run job.toml --in x=x.npy --json")
    }
}

/// Uploads and downloads `x`. `upload` and `download` are further keys, each after a comma.
pub fn echo(scalar: &str, shape: &str, upload: &str, download: &str) -> String {
    format!(
        r#"commands = [
            {{ op = "upload", buffer = "x"{upload} }},
            {{ op = "download", buffer = "x"{download} }},
        ]
        buffers.x = {{ type = "{scalar}", shape = {shape} }}
        "#
    )
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) -> &Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in: {}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }

    #[track_caller]
    pub fn download(&self, name: &str) -> Value {
        self.json()["downloads"][name].take()
    }

    /// The command's own warnings; a driver may print other lines.
    pub fn warnings(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| line.starts_with("warning: ")).collect()
    }
}

pub fn npy<T: Pod>(descr: &str, shape: &str, values: &[T]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    npy_with_header(1, &header, values)
}

pub fn npy_with_header<T: Pod>(version: u8, header: &str, values: &[T]) -> Vec<u8> {
    let length_bytes = if version == 1 { 2 } else { 4 };
    let start = 8 + length_bytes;
    let width = (start + header.len() + 1).next_multiple_of(64) - start - 1;
    let text = format!("{header:width$}\n");
    let length = &(text.len() as u32).to_le_bytes()[..length_bytes];
    [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), bytemuck::cast_slice(values)]
        .concat()
}

/// The header of a version 1 file, without its spaces, and the data.
pub fn split_npy(file: &[u8]) -> (String, &[u8]) {
    assert_eq!(&file[..8], b"\x93NUMPY\x01\x00");
    let (header, data) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
    (str::from_utf8(header).unwrap().split_whitespace().collect(), data)
}
