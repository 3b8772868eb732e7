//! Batches over files: their answers, their memory, and going on after a stop.

mod answers;
mod inputs;
mod resuming;

use std::fs;
use std::path::PathBuf;

use gpureel::{Array, Batch, Job, JobArguments};
use tempfile::TempDir;

/// An element-wise output, a stencil and a reduction.
const JOB: &str = r#"format = 1
    commands = [
        { op = "upload", buffer = "x" },
        { op = "map", inputs = { a = "x" }, output = "y", expr = "a * 2 + f32(index % 7)" },
        { op = "dispatch", shader = "smooth", threads = ["n"], bind = { src = "x", dst = "z" }, halo = 1 },
        { op = "reduce", kind = "sum", input = "x", output = "total" },
        { op = "download", buffer = "y" },
        { op = "download", buffer = "z" },
        { op = "download", buffer = "total" },
    ]
    shaders.smooth.file = "smooth.wgsl"
    [buffers]
    x = { type = "f32", shape = ["n"] }
    y = { type = "f32", shape = ["n"] }
    z = { type = "f32", shape = ["n"] }
    total = { type = "f32", shape = [1] }"#;

const SMOOTH: &str = "
    @group(0) @binding(0) var<storage, read> src: array<f32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let last = arrayLength(&dst) - 1u;
        if id.x <= last { dst[id.x] = src[max(id.x, 1u) - 1u] + src[id.x] + src[min(id.x + 1u, last)]; }
    }";

/// A folder with [`JOB`] and its input.
struct Site {
    folder: TempDir,
    x: Vec<f32>,
}

impl Site {
    /// Small whole numbers, so that every result is exact.
    fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(len as u64);
        let x = Vec::from_iter((0..len).map(|_| f32::from(random.i8(-9..=9))));
        let site = Self { folder: TempDir::new().unwrap(), x };
        fs::write(site.path("job.toml"), JOB).unwrap();
        fs::write(site.path("smooth.wgsl"), SMOOTH).unwrap();
        Array::new(&[len as u64], &site.x[..]).unwrap().save(site.path("x.npy")).unwrap();
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn job(&self) -> Job {
        Job::load(self.path("job.toml")).unwrap()
    }

    fn batch<'a>(&self, job: &'a Job) -> Batch<'a> {
        Batch::new(job, JobArguments::new().input_file("x", self.path("x.npy")))
            .output("y", self.path("y.npy"))
            .output("z", self.path("z.bin"))
    }

    /// The files that it did not start with.
    fn made(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let is_new = |name: &String| !["job.toml", "smooth.wgsl", "x.npy"].contains(&&**name);
        let mut names = Vec::from_iter(names.filter(is_new));
        names.sort();
        names
    }

    #[track_caller]
    fn assert_finished(&self, outcome: &gpureel::BatchOutcome) {
        let (x, last) = (&self.x, self.x.len().saturating_sub(1));
        let y = (0..x.len()).map(|i| x[i] * 2.0 + (i % 7) as f32);
        let z = (0..x.len()).map(|i| x[i.saturating_sub(1)] + x[i] + x[last.min(i + 1)]);
        let written = Array::load_npy(self.path("y.npy")).unwrap();
        assert_eq!(written.shape(), [x.len() as u64]);
        assert!(written.to_vec::<f32>().unwrap().into_iter().eq(y), "y differs");
        let written = fs::read(self.path("z.bin")).unwrap();
        assert!(bytemuck::pod_collect_to_vec::<u8, f32>(&written).into_iter().eq(z), "z differs");
        assert_eq!(outcome.output("total").unwrap().to_vec(), Ok(vec![x.iter().sum::<f32>()]));
        let in_a_file = outcome.output("y").unwrap_err().to_string();
        assert!(in_a_file.starts_with("`y` is not among the downloads kept in memory"));
        assert_eq!(self.made(), ["y.npy", "z.bin"]);
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: gpureel::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    words.iter().for_each(|word| assert!(message.contains(word), "no {word:?} in: {message}"));
}
