//! A job in chunks gives the answer of the same job whole, or is refused.
//!
//! The data are small whole numbers, so even sums of floats are exact and answers compare by their bytes.

mod accepted;
mod probing;
mod proof;
mod random;
mod refused;
mod runner;
mod wide;

use std::ops::Range;
use std::sync::LazyLock;

use gpureel::internals::{ChunkInput, ChunkRunner, Merge, Promises, Split};
use gpureel::{Array, Backend, Engine, ErrorKind, Job, JobArguments, Result};
use gpureel_tests::build_on;

static CPU: LazyLock<Engine> = LazyLock::new(|| build_on(Backend::Cpu, Engine::builder()));

const BUFFERS: &str = r#"
    [sizes]
    radius = 2
    triple = "3*n"
    blocks = "n/4"
    [buffers]
    x = { type = "u32", shape = ["n"] }
    y = { type = "u32", shape = ["n"] }
    z = { type = "u32", shape = ["n"] }
    m = { type = "f32", shape = ["n", 3] }
    flat = { type = "f32", shape = ["triple"] }
    pairs = { type = "f32", shape = ["n", 2] }
    f = { type = "f32", shape = ["n"] }
    halves = { type = "f16", shape = ["n"] }
    bytes = { type = "u8", shape = ["n"] }
    stack = { type = "f32", shape = ["n", 1, 3] }
    products = { type = "f32", shape = ["n", 1, 2] }
    w = { type = "f32", shape = [3, 2] }
    one = { type = "u32", shape = [1] }
    other = { type = "u32", shape = [1] }
    real = { type = "f32", shape = [1] }
    half = { type = "f16", shape = [1] }
    three = { type = "f32", shape = [3] }
    bins = { type = "u32", shape = [4] }
    all = { type = "u32", shape = ["n.total"] }
    columns = { type = "f32", shape = [3, "n"] }
    shorter = { type = "u32", shape = ["n-1"] }
    blocked = { type = "u32", shape = ["blocks"] }
"#;

/// Every shader has these, and uses those that it needs.
const VARIABLES: &str = "
    struct Params { count: u32, by: u32 }
    @group(0) @binding(0) var<storage, read> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @group(0) @binding(2) var<storage, read_write> acc: array<atomic<u32>>;
    @group(0) @binding(3) var<storage, read> table: array<u32>;
    @group(0) @binding(4) var<uniform> p: Params;
    @group(0) @binding(5) var<storage, read> quad: array<u32, 4>;
    var<workgroup> tile: array<u32, 4>;
    fn twice(a: u32) -> u32 { return 2 * a; }
    fn first() -> u32 { return src[0]; }";

const GUARD: &str = "let i = id.x; let len = arrayLength(&src); if i >= len { return; }";
const NEXT: &str = "dst[i] = src[i] + 1;";
/// It reaches `p.by` rows each way, and has a rule of its own at the ends.
const STENCIL: &str = "dst[i] = src[max(i, p.by) - p.by] + 3 * src[min(i + p.by, len - 1)];";

/// The commands of a job, after the uploads of `x`, `m`, `bytes` and `w`.
#[derive(Clone, Debug, Default)]
struct Case {
    commands: Vec<String>,
    shaders: Vec<String>,
    promises: Promises,
}

fn case() -> Case {
    Case::default()
}

impl Case {
    fn op(mut self, op: &str, keys: &str) -> Self {
        self.commands.push(format!("{{ op = '{op}', {keys} }}"));
        self
    }

    /// The inputs are called `a` and `b`.
    fn map(self, inputs: &[&str], expr: &str, output: &str) -> Self {
        let named =
            inputs.iter().zip(["a", "b"]).map(|(input, name)| format!("{name} = '{input}'"));
        let inputs = Vec::from_iter(named).join(", ");
        self.op("map", &format!("inputs = {{ {inputs} }}, expr = '{expr}', output = '{output}'"))
    }

    fn reduce(self, kind: &str, input: &str, output: &str) -> Self {
        self.op("reduce", &format!("kind = '{kind}', input = '{input}', output = '{output}'"))
    }

    fn reduce_axis(self, kind: &str, axis: i32, input: &str, output: &str) -> Self {
        let keys =
            format!("kind = '{kind}', axis = {axis}, input = '{input}', output = '{output}'");
        self.op("reduce", &keys)
    }

    fn unguarded(mut self, body: &str, keys: &str) -> Self {
        let name = format!("s{}", self.shaders.len());
        self.shaders.push(format!(
            "[shaders.{name}]\nwgsl = '''{VARIABLES}\n@compute @workgroup_size(4) \
             fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}'''\n"
        ));
        self.op("dispatch", &format!("shader = '{name}', {keys}"))
    }

    /// Runs `body` for each index `i` of `src`.
    fn shader(self, body: &str, bind: &str, promises: &str) -> Self {
        self.unguarded(
            &format!("{GUARD} {body}"),
            &format!("threads = ['n'], bind = {{ {bind} }}, {promises}"),
        )
    }

    fn stencil(self, src: &str, dst: &str, reach: u64, promises: &str) -> Self {
        let bind = format!("src = '{src}', dst = '{dst}', p = {{ count = 0, by = {reach} }}");
        self.shader(STENCIL, &bind, promises)
    }

    fn get(self, buffer: &str) -> Self {
        let name = format!("{buffer} at {}", self.commands.len());
        self.op("download", &format!("buffer = '{buffer}', name = '{name}'"))
    }

    fn promising(self, promises: Promises) -> Self {
        Self { promises, ..self }
    }

    fn job(&self) -> Job {
        let uploads =
            ["x", "m", "bytes", "w"].map(|name| format!("{{ op = 'upload', buffer = '{name}' }}"));
        let commands = [&uploads[..], &self.commands].concat().join(",\n");
        // Only a job that uses it should need a row.
        let is_unused = |line: &str| line.contains("shorter") && !commands.contains("shorter");
        let buffers = Vec::from_iter(BUFFERS.lines().filter(|line| !is_unused(line))).join("\n");
        let text =
            format!("format = 1\ncommands = [{commands}]\n{buffers}\n{}", self.shaders.concat());
        Job::parse(&text, "job.toml").unwrap()
    }

    fn split(&self, rows: u64) -> Result<Split> {
        let shapes =
            [("x", vec![rows]), ("m", vec![rows, 3]), ("bytes", vec![rows]), ("w", vec![3, 2])];
        let arguments = shapes
            .iter()
            .fold(JobArguments::new(), |all, (name, shape)| all.input_shape(name, shape));
        Split::new(&self.job(), &arguments, &self.promises)
    }

    #[track_caller]
    fn assert_equals_whole(&self, engine: &Engine, rows: u64, chunk_sizes: &[u64]) {
        let (data, split) = (
            Data::new(rows),
            self.split(rows).unwrap_or_else(|e| panic!("{e}\n{:#?}", self.commands)),
        );
        let (whole, runner) =
            (data.whole(engine, &self.job()).unwrap(), data.runner(engine, &split).unwrap());
        for &size in chunk_sizes {
            let chunked = data.chunked(&runner, size).unwrap();
            assert_eq!(chunked, whole, "{rows} rows by {size}: {:#?}", self.commands);
        }
    }
}

/// The shape and the bytes of each output.
type Answer = Vec<(Vec<u64>, Vec<u8>)>;

/// The inputs, in the order of their uploads.
struct Data(Vec<(&'static str, Array)>);

impl Data {
    fn new(rows: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(rows);
        let mut numbers = |len| Vec::from_iter((0..len).map(|_| random.u8(1..40)));
        let floats = |numbers: Vec<u8>| Vec::from_iter(numbers.into_iter().map(f32::from));
        let x = Vec::from_iter(numbers(rows).into_iter().map(u32::from));
        Self(vec![
            ("x", Array::new(&[rows], x).unwrap()),
            ("m", Array::new(&[rows, 3], floats(numbers(3 * rows))).unwrap()),
            ("bytes", Array::new(&[rows], numbers(rows)).unwrap()),
            ("w", Array::new(&[3, 2], floats(numbers(6))).unwrap()),
        ])
    }

    fn whole(&self, engine: &Engine, job: &Job) -> Result<Answer> {
        let arguments = self
            .0
            .iter()
            .fold(JobArguments::new(), |all, (name, array)| all.input(name, array.clone()));
        let instance = job.record(&arguments)?;
        let downloads = engine.run_recording(instance.recording())?;
        let outputs = instance.outputs().iter();
        outputs
            .map(|output| Ok((output.shape().to_vec(), downloads.read(output.download())?)))
            .collect()
    }

    fn rows(&self, split: &Split, input: usize, rows: Range<u64>) -> Option<&[u8]> {
        let row_bytes = split.inputs()[input].row_bytes?;
        Some(
            &self.0[input].1.bytes()
                [(rows.start * row_bytes) as usize..(rows.end * row_bytes) as usize],
        )
    }

    fn window(&self, split: &Split, own: &Range<u64>) -> Vec<ChunkInput<'_>> {
        let inputs = 0..split.inputs().len();
        inputs
            .filter_map(|input| self.rows(split, input, split.window(own)))
            .map(ChunkInput::Bytes)
            .collect()
    }

    /// One whose promises have passed the probe.
    fn runner(&self, engine: &Engine, split: &Split) -> Result<ChunkRunner> {
        let runner = ChunkRunner::new(engine, split, &self.0)?;
        runner.probe(|input, rows, bytes| {
            bytes.copy_from_slice(self.rows(split, input, rows).unwrap());
            Ok(())
        })?;
        Ok(runner)
    }

    fn chunked(&self, runner: &ChunkRunner, size: u64) -> Result<Answer> {
        let split = runner.split();
        let mut answer = Answer::from_iter(
            split.outputs().iter().map(|output| (output.shape.clone(), Vec::new())),
        );
        let mut totals = split.totals();
        for start in (0..split.rows()).step_by(size as usize) {
            let own = start..(start + size).min(split.rows());
            let chunk = runner.start(own.clone(), self.window(split, &own))?;
            chunk.add_to(&mut totals)?;
            for (index, output) in split.outputs().iter().enumerate() {
                if matches!(output.merge, Merge::Concatenated { .. }) {
                    answer[index].1.extend_from_slice(&chunk.output(index)?);
                }
            }
        }
        for ((_, bytes), finished) in answer.iter_mut().zip(runner.finish(&totals)?) {
            bytes.extend(finished.iter().flat_map(Array::bytes));
        }
        Ok(answer)
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) -> gpureel::Error {
    let Err(error) = result else { panic!("accepted, though it should say: {words}") };
    assert!(matches!(error.kind(), ErrorKind::NotSplittable { .. }), "{error}");
    assert!(error.to_string().contains(words), "`{error}` lacks `{words}`");
    error
}
