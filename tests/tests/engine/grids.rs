//! Grids past the device's limit, and grids that the device reads from a buffer.

use gpureel::{Engine, Grid, Recording, Shader};
use gpureel_tests::{TestEngine, increment, shader};

use crate::support::{plain, run, with_limits};

const LIMIT: u32 = 3;
const WORKGROUP_SIZE: [u32; 3] = [2, 1, 2];

fn narrow() -> TestEngine {
    with_limits(|limits| limits.max_compute_workgroups_per_dimension = LIMIT)
}

/// Each thread adds its builtins to its own row, so one that runs twice shows.
fn report(types: &str, parameters: &str, prelude: &str) -> Shader {
    let wgsl = format!(
        "{types}
         @group(0) @binding(0) var<storage, read_write> rows: array<array<vec4u, 3>>;
         @compute @workgroup_size(2, 1, 2) fn main({parameters}) {{
             {prelude}
             let size = groups * vec3u(2, 1, 2);
             let row = id.x + size.x * (id.y + size.y * id.z);
             rows[row][0] += vec4u(id, 1u);
             rows[row][1] += vec4u(group, lane);
             rows[row][2] += vec4u(groups, 0u);
         }}"
    );
    shader("report", &wgsl)
}

fn assert_builtins_describe_the_whole_grid(engine: &Engine, report: &Shader) {
    for groups in [[3, 3, 3], [4, 1, 1], [1, 7, 1], [1, 1, 6], [5, 4, 1], [4, 7, 5]] {
        let [width, height, depth] = [0, 1, 2].map(|axis| groups[axis] * WORKGROUP_SIZE[axis]);
        let row = |index: u32| {
            let [x, y, z] = [index % width, index / width % height, index / width / height];
            let lane = x % 2 + 2 * (z % 2);
            [[x, y, z, 1], [x / 2, y, z / 2, lane], [groups[0], groups[1], groups[2], 0]]
        };
        let expected: Vec<_> = (0..width * height * depth).map(row).collect();
        let mut rec = Recording::new();
        let rows = rec.buffer::<[[u32; 4]; 3]>(expected.len());
        rec.dispatch(report, Grid::groups(groups), rows);
        assert_eq!(run(engine, rec, rows), expected, "{groups:?}");
    }
}

const BUILTINS: &str =
    "@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u";
const LANE: &str = "@builtin(local_invocation_index) lane: u32";

#[test]
fn builtins_as_parameters_describe_a_grid_past_the_limit() {
    let report = report("", &format!("{BUILTINS}, {LANE}"), "");
    assert_builtins_describe_the_whole_grid(&narrow(), &report);
}

#[test]
fn builtins_in_a_struct_describe_a_grid_past_the_limit() {
    let report = report(
        &format!("struct Place {{ {LANE}, {BUILTINS} }}"),
        "at: Place",
        "let id = at.id; let group = at.group; let groups = at.groups; let lane = at.lane;",
    );
    assert_builtins_describe_the_whole_grid(&narrow(), &report);
}

#[test]
fn a_grid_past_webgpu_s_default_limit_covers_every_element_once() {
    let len = 64 * 65_535 + 65;
    let mut rec = Recording::new();
    let data = rec.buffer::<u32>(len);
    rec.dispatch(&increment(), Grid::threads(len), data);
    assert!(run(&plain(), rec, data) == vec![1; len]);
}

#[test]
fn indirect_counts_run_up_to_the_limit_and_past_it_do_nothing() {
    let engine = narrow();
    for (groups, touched) in [(0, 0), (LIMIT, 64 * LIMIT), (LIMIT + 1, 0)] {
        let mut rec = Recording::new();
        let (counts, data) = (rec.upload(&[9, groups, 1, 1]), rec.buffer::<u32>(1000));
        rec.dispatch(&increment(), Grid::indirect(counts.slice(1..)), data);
        assert_eq!(run(&engine, rec, data).iter().sum::<u32>(), touched);
    }
}

#[test]
fn a_dispatch_can_overwrite_its_own_indirect_counts() {
    let grow = shader(
        "grow",
        "@group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
         @compute @workgroup_size(1) fn main() { atomicAdd(&counts[0], 1u); }",
    );
    let mut rec = Recording::new();
    let counts = rec.upload(&[3u32, 1, 1]);
    for _ in 0..2 {
        rec.dispatch(&grow, Grid::indirect(counts), counts);
    }
    assert_eq!(run(&TestEngine::start(), rec, counts), [12, 1, 1]);
}

#[test]
fn a_grid_past_the_limit_runs_with_no_uniform_to_spare() {
    let engine = crate::support::plain();
    let count = engine.device().unwrap().limits().max_uniform_buffers_per_shader_stage;
    let declare = |i| format!("@group(1) @binding({i}) var<uniform> u{i}: u32;");
    let variables: String = (0..count).map(declare).collect();
    let terms: String = (0..count).map(|i| format!(" + u{i}")).collect();
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> last: atomic<u32>; {variables}
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
             atomicMax(&last, id.x{terms});
         }}"
    );
    let mut rec = Recording::new();
    let last = rec.buffer::<u32>(1);
    let mut bindings = vec![gpureel::Binding::from(last)];
    bindings.extend((0..count).map(|_| gpureel::Binding::inline(1u32)));
    rec.dispatch(&shader("full", &source), Grid::groups(70_000), bindings);
    let out = rec.download(last);
    assert_eq!(engine.run_recording(&rec).unwrap().read(out).unwrap(), [69_999 + count]);
}
