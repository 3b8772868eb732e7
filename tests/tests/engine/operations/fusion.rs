//! Which maps fuse, what that saves, and that the results are those of the commands as written.

use gpureel::Reduction::{ArgMax, Max, Sum};
use gpureel::internals::{Summary, plan};
use gpureel::{BufProxy, Inputs, Recording};

use super::devices::{BINDING_LEN, CRAMPED, FULL, PLAIN};
use super::number::{Number, random};
use super::reduce::expect_reduction;
use super::reference::lines;
use super::trial::Trial;

fn summary(rec: &Recording) -> Summary {
    plan(rec, Default::default()).unwrap().summary()
}

/// A trial, and a buffer in it that holds 1, 2, 3.
fn start() -> (Trial, BufProxy<i32>) {
    let mut trial = Trial::new();
    let x = trial.rec.upload(&[1, 2, 3]);
    (trial, x)
}

/// Maps buffers named `a`, `b` and so on into a new one as long as the first.
fn map(trial: &mut Trial, expression: &str, inputs: &[BufProxy<i32>]) -> BufProxy<i32> {
    let output = trial.rec.buffer(inputs[0].len());
    let named = Vec::from_iter(["a", "b", "c"].into_iter().zip(inputs.iter().copied()));
    trial.rec.map(expression, named, output);
    output
}

#[track_caller]
fn finish(mut trial: Trial, result: BufProxy<i32>, expected: &[i32], fused: u64) {
    trial.expect("the result", result, expected);
    assert_eq!(summary(&trial.rec).fused, fused);
    trial.run(&FULL);
}

#[test]
fn ten_maps_and_a_sum_cost_what_the_sum_does() {
    let record = |maps| {
        let mut trial = Trial::new();
        let x = trial.rec.upload(vec![1; 1 << 18]);
        let last = (0..maps).fold(x, |from, _| map(&mut trial, "a + 1", &[from]));
        let sum = trial.rec.buffer(1);
        trial.rec.reduce(Sum, last, sum);
        trial.expect("the sum", sum, &[(1 + maps) << 18]);
        trial
    };
    let (bare, mapped) = (record(0), record(10));
    let [alone, fused] = [&bare, &mapped].map(|trial| summary(&trial.rec));
    assert_eq!((fused.fused, fused.dispatches), (10, alone.dispatches));
    assert!(fused.unaliased_bytes < alone.unaliased_bytes + 4096, "{fused:?}");
    mapped.run(&FULL);
}

#[test]
fn a_diamond_is_one_dispatch() {
    let (mut trial, x) = start();
    let top = map(&mut trial, "a * 2", &[x]);
    let left = map(&mut trial, "a + i32(index)", &[top]);
    let right = map(&mut trial, "a * a", &[top]);
    let bottom = map(&mut trial, "a - b + c", &[right, left, x]);
    trial.rec.download(bottom);
    assert_eq!(summary(&trial.rec).dispatches, 1);
    finish(trial, bottom, &[3, 13, 31], 3);
}

#[test]
fn a_chain_in_place_is_one_dispatch_over_one_buffer() {
    let mut trial = Trial::new();
    let x = trial.rec.upload(vec![1; 10_000]);
    for expression in ["a + 1", "a * 5", "a - 3"] {
        trial.rec.map(expression, ("a", x), x);
    }
    trial.rec.download(x);
    let figures = summary(&trial.rec);
    assert!(figures.dispatches == 1 && figures.unaliased_bytes < 41_000, "{figures:?}");
    finish(trial, x, &[7; 10_000], 2);
}

#[test]
fn the_last_map_may_write_over_the_first_one_s_input() {
    let (mut trial, x) = start();
    trial.rec.map("a * 2", ("a", x), x);
    trial.expect("before", x, &[2, 4, 6]);
    let early = map(&mut trial, "a + 1", &[x.slice(..2)]);
    trial.rec.map("a * 10", ("a", early), x.slice(1..));
    finish(trial, x, &[2, 30, 50], 1);
}

#[test]
fn a_buffer_used_twice_over_gives_each_reader_its_own_contents() {
    let (mut trial, x) = start();
    let first = map(&mut trial, "a * 10", &[x]);
    trial.rec.map("a + 1", ("a", x), x);
    let second = map(&mut trial, "a * 100", &[x]);
    trial.rec.map("a + 1", ("a", x), x);
    let sum = map(&mut trial, "a + b + c", &[first, second, x]);
    finish(trial, sum, &[213, 324, 435], 4);
}

#[test]
fn a_fused_narrow_intermediate_still_wraps() {
    let (mut trial, x) = start();
    let (signed, unsigned) = (trial.rec.buffer::<i8>(3), trial.rec.buffer::<u16>(3));
    trial.rec.map("a * 100", ("a", x), signed);
    trial.rec.map("u32(a)", ("a", signed), unsigned);
    trial.rec.map("i32(a)", ("a", unsigned), x);
    finish(trial, x, &[100, 65_480, 44], 2);
}

#[test]
fn a_map_fuses_into_a_reduction_along_any_axis_past_the_binding_limit() {
    let mut trial = Trial::new();
    let shape = [2, 7, BINDING_LEN / 4 + 1];
    let bytes = random(&mut trial.rng, shape.iter().product(), i8::any);
    let mapped = bytes.iter().zip(0..).map(|(&byte, index)| i32::from(byte) * 3 + index % 11);
    let mapped = Vec::from_iter(mapped);
    let (input, factor) = (trial.rec.upload(bytes), trial.rec.upload(&[3]));
    for (axis, kind) in [(0, Sum), (1, Sum), (1, ArgMax), (2, ArgMax)] {
        let between = trial.rec.buffer::<i32>(shape);
        trial.rec.map("a * k + i32(index % 11)", (("a", input), ("k", factor)), between);
        let lines = lines(&mapped, &shape, axis);
        expect_reduction(&mut trial, kind, (between, Some(axis as i32)), &lines);
    }
    assert_eq!(summary(&trial.rec).fused, 4);
    trial.run(&CRAMPED);
}

#[test]
fn a_very_long_chain_becomes_a_few_dispatches() {
    let (mut trial, x) = start();
    let last = (0..300).fold(x, |from, _| map(&mut trial, "a + 1", &[from]));
    trial.expect("the result", last, &[301, 302, 303]);
    assert!((2..10).contains(&summary(&trial.rec).dispatches));
    trial.run(&FULL);
}

#[test]
fn an_output_that_is_wholly_overwritten_is_not_cleared() {
    let record = |output_len| {
        let mut rec = Recording::new();
        let (matrix, row) = (rec.scratch::<u32>([2, 2]), rec.scratch::<u32>([1, 4]));
        let [mapped, scanned, sums] = [(); 3].map(|()| rec.buffer::<u32>(output_len));
        let turned = rec.buffer::<u32>([2, 2]);
        rec.map("a", ("a", matrix), mapped.slice(..4));
        rec.scan(Sum, matrix, scanned.slice(..4));
        rec.reduce_axis(Sum, 0, row, sums.slice(..4));
        rec.transpose(matrix, turned);
        for output in [mapped, scanned, sums, turned] {
            rec.download(output);
        }
        plan(&rec, Default::default()).unwrap().to_string().matches("zero").count()
    };
    assert_eq!([record(4), record(5)], [0, 3]);
}

#[test]
fn not_if_an_input_changes_in_between() {
    let changes: [fn(&mut Recording, BufProxy<i32>); 4] = [
        |rec, x| rec.clear(x),
        |rec, x| rec.write(x.slice(1..2), &[50]),
        |rec, x| rec.copy(x.slice(..1), x.slice(2..)),
        |rec, x| rec.scan(Sum, x, x),
    ];
    for (change, expected) in
        changes.into_iter().zip([[10, 20, 30], [11, 70, 33], [11, 22, 31], [11, 23, 36]])
    {
        let (mut trial, x) = start();
        let early = map(&mut trial, "a * 10", &[x]);
        change(&mut trial.rec, x);
        let sum = map(&mut trial, "a + b", &[early, x]);
        finish(trial, sum, &expected, 0);
    }
}

#[test]
fn not_if_the_reduction_writes_into_the_map_s_input() {
    let (mut trial, x) = start();
    let between = map(&mut trial, "a * 10", &[x]);
    trial.rec.reduce(Sum, between, x.slice(..1));
    finish(trial, x, &[60, 2, 3], 0);
}

#[test]
fn not_if_the_intermediate_is_also_downloaded_or_read_elsewhere() {
    for is_downloaded in [true, false] {
        let (mut trial, x) = start();
        let between = map(&mut trial, "a * 10", &[x]);
        let sum = map(&mut trial, "a + b", &[between, x]);
        let other = if is_downloaded { between } else { map(&mut trial, "a", &[between]) };
        trial.expect("the other reader", other, &[10, 20, 30]);
        finish(trial, sum, &[11, 22, 33], 0);
    }
}

#[test]
fn not_if_the_intermediate_outlasts_the_run() {
    let kept = FULL.persistent::<i32>(3).unwrap();
    let (mut trial, x) = start();
    let port = trial.rec.external("kept", 3);
    trial.rec.map("a * 10", ("a", x), port.buffer());
    let sum = map(&mut trial, "a + b", &[port.buffer(), x]);
    trial.expect("the sum", sum, &[11, 22, 33]);
    assert_eq!(summary(&trial.rec).fused, 0);
    trial.run_with(&FULL, &Inputs::new().with(port, &kept));

    let mut later = Trial::new();
    let port = later.rec.external("kept", 3);
    later.expect("what was kept", port.buffer(), &[10, 20, 30]);
    later.run_with(&FULL, &Inputs::new().with(port, &kept));
}

#[test]
fn not_if_the_intermediate_is_broadcast() {
    let (mut trial, x) = start();
    let single = map(&mut trial, "a * 10 + i32(index)", &[x.slice(..1)]);
    let sum = map(&mut trial, "a + b", &[x, single]);
    finish(trial, sum, &[11, 12, 13], 0);
}

#[test]
fn not_if_the_intermediate_is_written_or_read_in_part_or_as_another_type() {
    let (mut trial, x) = start();
    let written_in_part = trial.rec.buffer(3);
    trial.rec.map("a * 10", ("a", x.slice(1..)), written_in_part.slice(..2));
    let read_in_part = map(&mut trial, "a + b", &[written_in_part, x]);
    let recast = map(&mut trial, "-a", &[read_in_part.slice(1..)]);
    trial.rec.map("i32(a >> 28)", ("a", recast.cast::<u32>()), x.slice(1..));
    finish(trial, x, &[1, 15, 15], 0);
}

#[test]
fn not_past_the_buffers_that_a_device_can_bind() {
    let mut trial = Trial::new();
    let inputs = Vec::from_iter((1..=20).map(|value| trial.rec.upload(&[value, -value])));
    let total = inputs.into_iter().reduce(|a, b| map(&mut trial, "a + b", &[a, b])).unwrap();
    let largest = trial.rec.buffer(1);
    trial.rec.reduce(Max, total, largest);
    trial.expect("the largest", largest, &[210]);
    assert_eq!(summary(&trial.rec).fused, 19);
    trial.run(&PLAIN);
}
