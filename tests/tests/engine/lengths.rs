//! A shader sees the length that was asked for, whatever had to be bound.

use bytemuck::Pod;
use gpureel::{Engine, Grid, Recording, Shader};
use gpureel_tests::{TestEngine, shader};
use half::f16;

use crate::support::run;

fn measure(types: &str, array: &str) -> Shader {
    let wgsl = format!(
        "{types}
         @group(0) @binding(0) var<storage, read> data: Data;
         @group(0) @binding(1) var<storage, read_write> len: u32;
         fn measured() -> u32 {{ return arrayLength(&{array}); }}
         @compute @workgroup_size(1) fn main() {{ len = measured(); }}"
    );
    shader("measure", &wgsl)
}

/// What `measure` reports for a buffer of `len` elements, and for such a range inside a longer one.
fn lengths<T: Pod>(engine: &Engine, measure: &Shader, len: usize) -> Vec<u32> {
    let mut rec = Recording::new();
    let (whole, longer) = (rec.buffer::<T>(len), rec.buffer::<T>(len + 9));
    let lengths = rec.buffer::<u32>(3);
    for (index, data) in [whole, longer.slice(..len), longer.slice(1..=len)].into_iter().enumerate()
    {
        rec.dispatch(measure, Grid::groups(1), (data, lengths.slice(index..=index)));
    }
    run(engine, rec, lengths)
}

#[test]
fn lengths_that_share_a_pooled_buffer_stay_apart() {
    let (engine, measure) = (TestEngine::start(), measure("alias Data = array<u32>;", "data"));
    for len in [50, 1, 49] {
        assert_eq!(lengths::<u32>(&engine, &measure, len), [len as u32; 3]);
    }
}

#[test]
fn an_odd_number_of_f16_is_not_rounded_up() {
    let engine = TestEngine::start();
    let measure = measure("enable f16; alias Data = array<f16>;", "data");
    for len in [1, 2, 3, 4, 7] {
        assert_eq!(lengths::<f16>(&engine, &measure, len), [len as u32; 3]);
    }
}

#[test]
fn writing_an_odd_number_of_f16_spares_the_next() {
    let double = shader(
        "double",
        "enable f16;
         @group(0) @binding(0) var<storage, read_write> data: array<f16>;
         @compute @workgroup_size(1)
         fn main() { for (var i = 0u; i < arrayLength(&data); i++) { data[i] *= 2.0h; } }",
    );
    let mut rec = Recording::new();
    let data = rec.upload(&[f16::ONE; 5]);
    rec.dispatch(&double, Grid::groups(1), data.slice(..3));
    rec.dispatch(&double, Grid::groups(1), data.slice(1..2));
    rec.dispatch(&double, Grid::groups(1), data);
    let expected = [4.0, 8.0, 4.0, 2.0, 2.0].map(f16::from_f32);
    assert_eq!(run(&TestEngine::start(), rec, data), expected);
}

#[test]
fn an_array_after_a_header_can_be_empty_or_shorter_than_the_struct_s_padding() {
    // The array starts at byte 20, and the struct's alignment rounds its size up to 32.
    let types = "struct Data { bounds: vec4u, count: u32, items: array<u32> }";
    let (engine, measure) = (TestEngine::start(), measure(types, "data.items"));
    for items in 0..5 {
        assert_eq!(lengths::<u32>(&engine, &measure, 5 + items), [items as u32; 3]);
    }
}
