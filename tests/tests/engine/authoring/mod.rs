//! Shaders from files: imports, hot reload, warm-up and the pipeline cache.

mod import_errors;
mod imports;
mod pipeline_cache;
mod reload;
mod warm_up;

use std::fs;
use std::path::PathBuf;

use gpureel::{Shader, ShaderBuilder};

/// The start of a shader that stores a number. Its body and a `}` follow.
const STORE: &str = "@group(0) @binding(0) var<storage, read_write> out: u32;
    @compute @workgroup_size(1) fn main() {";

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.save(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// By renaming, so that nobody sees half of it.
    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path.with_extension("tmp"), content).unwrap();
        fs::rename(path.with_extension("tmp"), path).unwrap();
    }

    fn shader(&self, name: &str) -> ShaderBuilder {
        Shader::wgsl_file("s", self.path(name))
    }

    /// The message, with paths relative to the folder.
    fn tidy(&self, error: &gpureel::Error) -> String {
        error.to_string().replace(&self.path("").display().to_string(), "").replace('\\', "/")
    }
}
