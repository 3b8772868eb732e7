//! Where shaders come from, what tells them apart, and when their pipelines are built.

use gpureel::{Binding, Engine, Grid, Recording, Shader};
use gpureel_tests::{TestEngine, increment, shader};

use crate::support::run;

/// A shader that stores `value`.
pub fn constant_source(value: u32) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> out: u32;
         @compute @workgroup_size(1) fn main() {{ out = {value}u; }}"
    )
}

/// What one workgroup of `shader` leaves in a new buffer.
pub fn output(engine: &Engine, shader: &Shader, len: usize) -> Vec<u32> {
    let mut rec = Recording::new();
    let out = rec.buffer::<u32>(len);
    rec.dispatch(shader, Grid::groups(1), out);
    run(engine, rec, out)
}

#[test]
fn two_shaders_with_one_name_each_run_their_own_code() {
    let engine = TestEngine::start();
    let [a, b] = [1, 2].map(|value| engine.add_shader("same", &constant_source(value)).unwrap());
    assert_ne!(a, b);
    assert_eq!([&a, &b, &a].map(|shader| output(&engine, shader, 1)), [[1], [2], [1]]);
}

#[test]
fn one_source_under_two_names_is_one_pipeline() {
    let engine = TestEngine::start();
    let [a, b] = ["a", "b"].map(|name| shader(name, &constant_source(5)));
    assert_eq!(a, b);
    assert_eq!([a, b].map(|shader| output(&engine, &shader, 1)), [[5], [5]]);
    assert_eq!(engine.statistics().pipelines_created, 1);
}

#[test]
fn of_thirty_registered_shaders_only_the_one_used_is_built() {
    let engine = TestEngine::start();
    let add = |value| engine.add_shader("constant", &constant_source(value)).unwrap();
    let shaders: Vec<Shader> = (0..30).map(add).collect();
    assert_eq!(output(&engine, &shaders[17], 1), [17]);
    assert_eq!(engine.statistics().pipelines_created, 1);
}

#[test]
fn shaders_with_equal_layouts_share_bind_groups() {
    let engine = TestEngine::start();
    for value in 1..4 {
        assert_eq!(output(&engine, &shader("constant", &constant_source(value)), 1), [value]);
    }
    assert_eq!(engine.statistics().bind_groups_created, 1);
}

#[test]
fn a_counter_on_a_new_buffer_counts_the_same_in_every_run() {
    let engine = TestEngine::start();
    assert_eq!([(); 2].map(|()| output(&engine, &increment(), 2)), [[1, 1], [1, 1]]);
}

#[test]
fn each_entry_point_has_its_own_bindings_and_features() {
    let source = "enable f16;
        @group(0) @binding(0) var<storage, read_write> halves: array<f16>;
        @group(0) @binding(1) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn halve() { halves[0] *= 0.5h; }
        @compute @workgroup_size(1) fn one() { out = 1u; }
        @compute @workgroup_size(1) fn two() { out = 2u; }";
    let entry = |name| Shader::wgsl("several", source).entry(name).build().unwrap();
    let engine = crate::support::plain();
    assert_eq!(["one", "two"].map(|name| output(&engine, &entry(name), 1)), [[1], [2]]);
    assert!(engine.register(&entry("halve")).is_err());
}

#[test]
fn overrides_are_set_by_name_or_id_and_otherwise_keep_their_defaults() {
    let source = "override base: u32 = 1;
        @id(7) override shift: i32 = 0;
        override is_on: bool = false;
        override scale: f32 = 1.0;
        override derived = base * 2u;
        @group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;
        @compute @workgroup_size(1)
        fn main() { out = array(derived, u32(shift + 10), u32(is_on), u32(scale * 4.0)); }";
    let start = || Shader::wgsl("tunable", source);
    let by_id = start().constant("7", -3).build().unwrap();
    assert_eq!(by_id, start().constant("shift", -3).build().unwrap());
    let others = start().constant("base", 21).constant("is_on", true).constant("scale", 0.5);

    let engine = TestEngine::start();
    assert_eq!(output(&engine, &start().build().unwrap(), 4), [2, 10, 0, 4]);
    assert_eq!(output(&engine, &by_id, 4), [2, 7, 0, 4]);
    assert_eq!(output(&engine, &others.build().unwrap(), 4), [42, 10, 1, 2]);
}

#[test]
fn an_override_sizes_the_workgroup_and_its_memory() {
    let source = "override width: u32;
        var<workgroup> shared_values: array<u32, width>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(width)
        fn main(@builtin(local_invocation_index) lane: u32, @builtin(global_invocation_id) id: vec3u) {
            shared_values[lane] = id.x;
            workgroupBarrier();
            out[id.x] = shared_values[width - 1u - lane];
        }";
    let engine = TestEngine::start();
    for (width, expected) in [(2, [1, 0, 3, 2, 5, 4]), (3, [2, 1, 0, 5, 4, 3])] {
        let reverse = Shader::wgsl("reverse", source).constant("width", width).build().unwrap();
        assert_eq!(reverse.workgroup_size(), [width, 1, 1]);
        let mut rec = Recording::new();
        let out = rec.buffer::<u32>(6);
        rec.dispatch(&reverse, Grid::threads(6), out);
        assert_eq!(run(&engine, rec, out), expected);
    }
}

#[test]
fn spirv_from_glsl_runs_with_names_push_constants_and_specialisation() {
    let binary = include_bytes!("spirv/scale.spv");
    let scale = Shader::spirv("scale", binary).constant("3", 100).build().unwrap();
    // With immediates, without them, and over a grid that needs tiles.
    let tiled = crate::support::with_limits(|l| l.max_compute_workgroups_per_dimension = 1);
    for engine in [TestEngine::start(), crate::support::plain(), tiled] {
        let mut rec = Recording::new();
        let (src, dst) = (rec.upload(&[1u32, 2, 3]), rec.buffer::<u32>(3));
        let factor = ("factor", Binding::inline(2u32));
        rec.dispatch(&scale, Grid::threads(3), (("dst", dst), ("src", src), factor));
        assert_eq!(run(&engine, rec, dst), [102, 104, 106]);
    }
}

#[test]
fn a_sum_of_twenty_thousand_terms_does_not_overflow_the_stack() {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> x: u32;
         @compute @workgroup_size(1) fn main() {{ let a = x; x = a{}; }}",
        "+a".repeat(19_999)
    );
    let mut rec = Recording::new();
    let x = rec.upload(&[3u32]);
    rec.dispatch(&shader("long", &source), Grid::groups(1), x);
    let out = rec.download(x);
    assert_eq!(TestEngine::start().run_recording(&rec).unwrap().read(out).unwrap(), [60_000]);
}
