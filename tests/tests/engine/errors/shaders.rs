//! Shaders that are not valid, or that ask more than the device has.

use gpureel::{Grid, Recording, Shader, ShaderBuilder};
use gpureel_tests::{TestEngine, shader};
use insta::assert_snapshot;

use super::{failure, next_line, refusal, unplaced};
use crate::support::plain;

fn invalid(builder: ShaderBuilder) -> String {
    message!(InvalidShader, unplaced(builder.build()))
}

#[test]
fn a_typo_in_wgsl() {
    let engine = TestEngine::start();
    let result = engine.add_shader("typo", "@compute @workgroup_size(1)\nfn main() { let x = y; }");
    assert_snapshot!(message!(InvalidShader, failure(&engine, result)), @r"
    shader `typo` is not valid: no definition in scope for identifier: `y`
      ┌─ typo:2:21
      │
    2 │ fn main() { let x = y; }
      │                     ^ unknown identifier
    ");
}

#[test]
fn an_operator_on_two_types() {
    let source = "@compute @workgroup_size(1) fn main() { var v = vec4f(); var n = 2; v = v / n; }";
    let imported = Shader::wgsl("mix", "import package::lib::main;").module("package::lib", source);
    for message in [Shader::wgsl("mix", source), imported].map(invalid) {
        assert!(
            message.contains("an operator here cannot take `vec4<f32>` and `vec4<i32>`"),
            "{message}"
        );
        assert!(message.contains(":1:"), "{message}");
    }
}

#[test]
fn a_draw_shader_built_for_a_dispatch() {
    let source = "@vertex fn cover() -> @builtin(position) vec4f { return vec4f(); }";
    assert_snapshot!(invalid(Shader::wgsl("sky", source)), @"shader `sky` is not valid: it is a draw shader (`build_draw` in Rust), with no compute entry point");
}

#[test]
fn an_entry_point_that_is_unknown_or_not_chosen() {
    let source = "@compute @workgroup_size(1) fn blur() {} @compute @workgroup_size(1) fn sum() {}";
    assert_snapshot!(invalid(Shader::wgsl("two", source)), @"shader `two` is not valid: it has several compute entry points, so `entry` must name one of `blur`, `sum`");
    assert_snapshot!(invalid(Shader::wgsl("two", source).entry("blurr")), @"shader `two` is not valid: it has no compute entry point `blurr`; did you mean `blur`?");
}

#[test]
fn an_override_that_is_unknown_unset_or_out_of_range() {
    let start = || {
        Shader::wgsl("wide", "override width: u32; @compute @workgroup_size(width) fn main() {}")
    };
    assert_snapshot!(invalid(start()), @"shader `wide` is not valid: the override `width` has no default, so it must be given a value");
    assert_snapshot!(invalid(start().constant("widht", 1)), @"shader `wide` is not valid: it has no override `widht`; did you mean `width`?");
    assert_snapshot!(invalid(start().constant("width", 1.5)), @"shader `wide` is not valid: the override `width` must be an integer from 0 to 4294967295, not 1.5");
    assert_snapshot!(invalid(start().constant("width", 0)), @"shader `wide` is not valid: workgroup_size override isn't strictly positive");
}

#[test]
fn an_override_takes_its_whole_range_and_is_named_past_it() {
    let start = |ty: &str| {
        let source = format!(
            "enable f16; @id(7) override k: {ty};
             @group(0) @binding(0) var<storage, read_write> x: {ty};
             @compute @workgroup_size(1) fn main() {{ x = k; }}"
        );
        Shader::wgsl("s", &source)
    };
    assert_snapshot!(invalid(start("u32")), @"shader `s` is not valid: the override `k` has no default, so it must be given a value");
    for (ty, edge, past, expected) in [
        ("u32", 4294967295.0, 4294967296.0, "an integer from 0 to 4294967295, not 4294967296"),
        ("u32", 0.0, -1.0, "an integer from 0 to 4294967295, not -1"),
        ("i32", -2147483648.0, -2147483649.0, "an integer from -2147483648 to 2147483647"),
        ("f16", 65504.0, 70000.0, "a finite f16, not 70000"),
        ("f32", f32::MAX.into(), f64::INFINITY, "a finite f32, not inf"),
    ] {
        start(ty).constant("k", edge).build().unwrap();
        let message = invalid(start(ty).constant("k", past));
        assert!(message.contains(&format!("the override `k` must be {expected}")), "{message}");
    }
}

#[test]
fn a_shader_that_wgpu_refuses_gives_the_reason() {
    let source = "enable wgpu_ray_query;
        @group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() { var q: ray_query; x = u32(rayQueryProceed(&q)); }";
    let engine = plain();
    let mut rec = Recording::new();
    let x = rec.buffer::<u32>(1);
    rec.dispatch(&shader("rays", source), Grid::groups(1), x);
    rec.download(x);
    let message = message!(Rejected, failure(&engine, engine.run_recording(&rec)));
    assert!(message.contains("shader `rays`") && message.contains("RAY_QUERY"), "{message}");
}

#[test]
fn spirv_that_is_cut_short_anywhere() {
    let binary = include_bytes!("../spirv/scale.spv");
    for len in 0..binary.len() {
        let message = invalid(Shader::spirv("cut", &binary[..len]));
        assert!(!message.contains("crashed"), "at {len} bytes: {message}");
    }
    assert_snapshot!(invalid(Shader::spirv("cut", &binary[..100])), @"shader `cut` is not valid: cannot read the SPIR-V: it is cut short");
}

#[test]
fn spirv_with_any_one_word_damaged_is_an_error_or_another_shader() {
    let binary = include_bytes!("../spirv/scale.spv");
    let mut refused = 0;
    for (position, value) in
        (0..binary.len()).step_by(4).flat_map(|at| [(at, 0), (at, 7), (at, !0u32)])
    {
        let mut damaged = *binary;
        damaged[position..][..4].copy_from_slice(&value.to_le_bytes());
        if let Err(error) = Shader::spirv("damaged", &damaged).build() {
            message!(InvalidShader, unplaced::<()>(Err(error)));
            refused += 1;
        }
    }
    assert!(refused > 0);
}

const F64: &str = "enable wgpu_f64;
    @group(0) @binding(0) var<storage, read_write> x: f64;
    @compute @workgroup_size(1) fn main() { x *= 2.0; }";

#[test]
fn f64_on_a_device_without_it() {
    let engine = plain();
    let registered = message!(MissingFeature, failure(&engine, engine.add_shader("exact", F64)));
    assert_snapshot!(registered, @"`exact` needs the feature SHADER_F64, which the device lacks");

    let mut rec = Recording::new();
    let x = rec.upload(&[1.0f64]);
    let line = next_line();
    rec.label("step").dispatch(&shader("exact", F64), Grid::groups(1), x);
    let planned = message!(MissingFeature, refusal(&engine, &rec, line));
    assert_eq!(planned, format!("command 1 (`step`): {registered}"));
}

#[test]
fn one_storage_binding_too_many() {
    let source = |count: u32| {
        let declare = |i| format!("@group(0) @binding({i}) var<storage, read_write> v{i}: u32;");
        let variables: String = (0..count).map(declare).collect();
        let body: String = (0..count).map(|i| format!("v{i} = 1u;")).collect();
        format!("{variables} @compute @workgroup_size(1) fn main() {{ {body} }}")
    };
    let engine = plain();
    engine.add_shader("greedy", &source(8)).unwrap();
    let result = engine.add_shader("greedy", &source(9));
    assert_snapshot!(message!(LimitExceeded, failure(&engine, result)), @"shader `greedy` is over the device's limit `max_storage_buffers_per_shader_stage`: it needs 9, and the limit is 8");
}

#[test]
fn too_large_a_workgroup() {
    let engine = plain();
    let refused = |wgsl| message!(LimitExceeded, failure(&engine, engine.add_shader("big", wgsl)));
    assert_snapshot!(refused("@compute @workgroup_size(257) fn main() {}"), @"shader `big` is over the device's limit `max_compute_workgroup_size_x`: it needs 257, and the limit is 256");
    assert_snapshot!(refused("@compute @workgroup_size(16, 17) fn main() {}"), @"shader `big` is over the device's limit `max_compute_invocations_per_workgroup`: it needs 272, and the limit is 256");
    let memory = "var<workgroup> tile: array<u32, 4097>;
        @compute @workgroup_size(1) fn main() { tile[0] = 1u; }";
    assert_snapshot!(refused(memory), @"shader `big` is over the device's limit `max_compute_workgroup_storage_size`: it needs 16400, and the limit is 16384");
}

#[test]
fn a_pointer_to_part_of_a_variable_runs_on_the_cpu_and_is_refused_on_vulkan() {
    for part in ["values[data[0]]", "values[1]", "pair.second"] {
        let wgsl = format!(
            "struct Pair {{ first: u32, second: u32 }}
             @group(0) @binding(0) var<storage, read_write> data: array<u32>;
             fn raise(value: ptr<function, u32>) {{ *value += 5u; }}
             @compute @workgroup_size(1) fn main() {{
                 var values = array(1u, 2u);
                 var pair = Pair(1u, 2u);
                 if data[0] == 1u {{ raise(&{part}); }}
                 data[0] = values[1] + pair.second;
             }}"
        );
        let mut rec = Recording::new();
        let data = rec.upload(&[1u32]);
        rec.dispatch(&shader("raise", &wgsl), Grid::groups(1), data);
        let out = rec.download(data);
        assert_eq!(TestEngine::cpu().run_recording(&rec).unwrap().read(out).unwrap(), [9]);
        let engine = TestEngine::start();
        let message = message!(Unsupported, failure(&engine, engine.run_recording(&rec)));
        assert!(message.contains("a call at raise:7 passes a pointer to part"), "{message}");
    }
}
