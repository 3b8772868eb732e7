//! Binding buffers and inline values to a shader's variables.

use bytemuck::{Pod, Zeroable};
use gpureel::{Binding, Engine, Grid, Inputs, Recording, Shader, wgpu};
use gpureel_tests::{TestEngine, shader};

use crate::support::{plain, run, with_limits};

/// Declared out of order, over groups with a gap, and with one variable that is never used.
fn digits() -> Shader {
    shader(
        "digits",
        "@group(2) @binding(0) var<storage, read_write> number: u32;
         @group(0) @binding(7) var<storage, read> ones: u32;
         @group(0) @binding(3) var<storage, read> spare: u32;
         @group(0) @binding(1) var<uniform> tens: u32;
         @compute @workgroup_size(1) fn main() { number = 10u * tens + ones; }",
    )
}

#[test]
fn bindings_go_by_position_or_by_name() {
    let (digits, once) = (digits(), Grid::groups(1));
    let mut rec = Recording::new();
    let [a, b] = [1u32, 2].map(|value| rec.upload(&[value]));
    let numbers = rec.buffer::<u32>(5);
    let number = |index: usize| numbers.slice(index..=index);
    rec.dispatch(&digits, once, (a, b, number(0)));
    rec.dispatch(&digits, once, [b, b, a, number(1)]);
    rec.dispatch(&digits, once, [("number", number(2)), ("ones", a), ("tens", a)]);
    rec.dispatch(&digits, once, (Binding::inline(7u32), ("number", number(3)), ("ones", b)));
    rec.dispatch(&digits, once, vec![b, b, number(4)]);
    assert_eq!(run(&TestEngine::start(), rec, numbers), [12, 21, 11, 72, 22]);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    factor: u32,
    term: u32,
}

fn affine(declaration: &str) -> Shader {
    let wgsl = format!(
        "struct Step {{ factor: u32, term: u32 }}
         @group(0) @binding(0) var<storage, read_write> value: u32;
         {declaration} given: Step;
         @compute @workgroup_size(1) fn main() {{ value = value * given.factor + given.term; }}"
    );
    shader("affine", &wgsl)
}

fn assert_each_dispatch_has_its_own_value(engine: &Engine, affine: &Shader) {
    let mut rec = Recording::new();
    let value = rec.buffer::<u32>(1);
    let param = rec.param::<Step>("step");
    let buffer = rec.upload(&[0u32, 10, 3]);
    rec.dispatch(affine, Grid::groups(1), (value, Binding::inline(Step { factor: 10, term: 1 })));
    rec.dispatch(affine, Grid::groups(1), (value, param));
    rec.dispatch(affine, Grid::groups(1), (value, buffer.slice(1..)));
    rec.dispatch(affine, Grid::groups(1), (value, Binding::inline([10u32, 4])));
    rec.dispatch(affine, Grid::groups(1), (value, param));
    let out = rec.download(value);
    let program = engine.compile(&rec).unwrap();
    let runs =
        [2, 9].map(|term| program.run(&Inputs::new().with(param, Step { factor: 10, term })));
    assert_eq!(runs.map(|downloads| downloads.unwrap().read(out).unwrap()), [[12342], [19349]]);
}

fn with_immediates(size_bytes: u32) -> TestEngine {
    let engine = with_limits(|limits| limits.max_immediate_size = size_bytes);
    assert!(engine.device().unwrap().features().contains(wgpu::Features::IMMEDIATES));
    engine
}

#[test]
fn a_uniform_takes_inline_values_parameters_and_buffers() {
    let affine = affine("@group(0) @binding(1) var<uniform>");
    assert_each_dispatch_has_its_own_value(&TestEngine::start(), &affine);
}

#[test]
fn an_immediate_takes_inline_values_parameters_and_buffers() {
    assert_each_dispatch_has_its_own_value(&with_immediates(8), &affine("var<immediate>"));
}

#[test]
fn an_immediate_works_on_a_device_that_has_none_or_too_few() {
    for engine in [plain(), with_immediates(4)] {
        assert_each_dispatch_has_its_own_value(&engine, &affine("var<immediate>"));
    }
}

#[test]
fn immediates_of_different_sizes_take_turns_in_one_pass() {
    let add = shader(
        "add",
        "@group(0) @binding(0) var<storage, read_write> value: u32;
         var<immediate> term: u32;
         @compute @workgroup_size(1) fn main() { value += term; }",
    );
    let affine = affine("var<immediate>");
    let mut rec = Recording::new();
    let value = rec.buffer::<u32>(1);
    for term in 1..=3u32 {
        rec.dispatch(&affine, Grid::groups(1), (value, Binding::inline([100, 10 * term])));
        rec.dispatch(&add, Grid::groups(1), (value, Binding::inline(term)));
    }
    assert_eq!(run(&with_immediates(8), rec, value), [112_233]);
}

#[test]
fn more_inline_uniforms_than_one_binding_holds_stay_apart() {
    let affine = affine("@group(0) @binding(1) var<uniform>");
    let mut rec = Recording::new();
    let value = rec.buffer::<u32>(1);
    let mut expected = 0u32;
    for term in 0..1100 {
        rec.dispatch(&affine, Grid::groups(1), (value, Binding::inline(Step { factor: 3, term })));
        expected = expected.wrapping_mul(3).wrapping_add(term);
    }
    assert_eq!(run(&plain(), rec, value), [expected]);
}
