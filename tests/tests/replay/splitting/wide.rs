//! Shaders on a grid of rows and columns.

use gpureel::internals::split_job;

use super::*;

const COPY: &str = "if id.x < d.x && id.y < d.y { z[id.y * d.x + id.x] = x[id.y * d.x + id.x]; }";

fn job(grid: &str, body: &str) -> String {
    format!(
        "format = 1
        buffers.x = {{ type = 'u32', shape = ['n', 'w'] }}
        buffers.z = {{ type = 'u32', shape = ['n', 'w'] }}
        buffers.s = {{ type = 'u32', shape = ['n', 1] }}
        commands = [
            {{ op = 'upload', buffer = 'x' }},
            {{ op = 'dispatch', shader = 's', {grid}, bind = {{ x = 'x', z = 'z', d = ['w', 'n'] }}, halo = 1 }},
            {{ op = 'download', buffer = 'z' }},
        ]
        shaders.s.wgsl = '''
        @group(0) @binding(0) var<storage> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> z: array<u32>;
        @group(0) @binding(2) var<uniform> d: vec2u;
        @compute @workgroup_size(64, 4) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}'''"
    )
}

fn split(text: &str, shape: [u64; 2]) -> Result<Split> {
    let arguments = JobArguments::new().input_shape("x", &shape);
    split_job(&Job::parse(text, "job.toml")?, &arguments, &Promises::default())
}

/// Only the samples of the data are ever made.
fn probe(grid: &str, body: &str, shape: [u64; 2]) -> Result<()> {
    ChunkRunner::new(&CPU, &split(&job(grid, body), shape)?, &[])?.probe(|_, _, bytes| {
        bytes.fill(1);
        Ok(())
    })
}

#[test]
fn swapped_axes_are_refused_at_any_width() {
    for width in [3, 50, 500, 5000, 100_000] {
        for grid in ["threads = ['n', 'w']", "groups = ['n/64', 'w/4']"] {
            assert_refused(probe(grid, COPY, [1 << 20, width]), "the axis that it takes for rows");
        }
    }
}

#[test]
fn a_fixed_grid_needs_a_loop_or_must_keep_to_the_ends() {
    assert_refused(probe("threads = ['w', 5000]", COPY, [9000, 500]), "does not grow with `n`");
    assert_refused(probe("groups = [8, 120]", COPY, [9000, 500]), "does not grow with `n`");
    assert_refused(probe("groups = [1, 8]", COPY, [9000, 50]), "does not hold");
}

#[test]
fn right_grids_give_the_whole_answer() {
    let strided = "if id.x >= d.x { return; } \
        for (var row = id.y; row < d.y; row += 8) { z[row * d.x + id.x] = x[row * d.x + id.x]; }";
    let strided_by_groups = "if id.x >= d.x { return; } \
        for (var row = id.y; row < d.y; row += (d.y + 15) / 16 * 4) { z[row * d.x + id.x] += x[row * d.x + id.x]; }";
    let first_row = "if id.x < d.x && id.y == 0 { z[id.x] = x[id.x]; }";
    let data = Data(vec![("x", Array::new(&[1100, 5], Vec::from_iter(1..=5500u32)).unwrap())]);
    for (grid, body) in [
        ("threads = ['w', 'n']", COPY),
        ("threads = ['w', 'n.total']", COPY),
        ("groups = ['w/64', 'n/4']", COPY),
        ("threads = ['w', 8]", strided),
        ("groups = ['w/64', 'n/16']", strided_by_groups),
        ("threads = ['w']", first_row),
        ("groups = ['w/64']", first_row),
    ] {
        let text = job(grid, body);
        let runner = data.runner(&CPU, &split(&text, [1100, 5]).unwrap()).unwrap();
        let whole = data.whole(&CPU, &Job::parse(&text, "job.toml").unwrap());
        assert_eq!(data.chunked(&runner, 300), whole, "{grid}");
    }
}

#[test]
fn a_job_that_cannot_run_whole_says_so_first() {
    let right = job("threads = ['w', 'n']", COPY);
    let before_download = |text: &str, command: &str| {
        text.replace("{ op = 'download'", &format!("{{ {command} }}, {{ op = 'download'"))
    };
    let mistyped = right.replace("'u32'", "'f16'").replace("array<u32>", "array<f32>");
    let map = "op = 'map', inputs = { a = 'x', b = 's' }, expr = 'a / b', output = 'z'";
    // By shape, an upload into a buffer that is in use takes two commands.
    let late = right.replace("{ op = 'upload'", "{ op = 'clear', buffer = 'x' }, { op = 'upload'");
    let data = Data(vec![("x", Array::new(&[7, 3], vec![1u8; 21]).unwrap())]);
    for text in [&mistyped, &before_download(&right, map), &before_download(&late, map)] {
        let whole = data.whole(&CPU, &Job::parse(text, "job.toml").unwrap()).unwrap_err();
        assert_eq!(split(text, [7, 3]).unwrap_err().to_string(), whole.to_string());
    }
    let huge = split(&mistyped, [1 << 31, 3]).unwrap_err();
    assert!(matches!(huge.kind(), ErrorKind::ScalarMismatch { .. }), "{huge}");
    // Its size alone is no mistake.
    let sorted = before_download(&right, "op = 'sort', keys = 'z'");
    for rows in [7, 1 << 31, 1 << 40] {
        assert_refused(split(&sorted, [rows, 3]), "a `sort` carries");
    }
}
