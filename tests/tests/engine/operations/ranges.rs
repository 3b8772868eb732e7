//! Operands that are ranges: misaligned, in one buffer, overlapping, or in the host's own buffers.

use std::ops::Range;

use gpureel::Reduction::Sum;
use gpureel::wgpu::BufferUsages;
use gpureel::{BufProxy, Engine, Inputs};
use half::f16;

use super::compact::compact;
use super::devices::{BINDING_LEN, CRAMPED, FULL};
use super::number::{Number, random};
use super::reference::{lines, prefixes, total};
use super::trial::Trial;
use crate::support::host_buffer;

/// An input and an output of `len`: apart, touching, overlapping each way, and equal.
fn placements(len: usize) -> [[Range<usize>; 2]; 7] {
    let starts = [[1, len + 6], [len + 3, 3], [0, len], [0, 1], [257, 256], [3, 3], [256, 256]];
    starts.map(|starts| starts.map(|start| start..start + len))
}

/// Runs `operation` between ranges of one buffer, all of which must then be as `model` says.
fn within_one_buffer<T: Number>(
    engine: &Engine,
    len: usize,
    operation: impl Fn(&mut Trial, BufProxy<T>, BufProxy<T>),
    model: impl Fn(&[T]) -> Vec<T>,
) {
    let mut trial = Trial::new();
    for [from, to] in placements(len) {
        let mut values = random(&mut trial.rng, 2 * len + 300, T::term);
        let buffer = trial.rec.upload(&values[..]);
        operation(&mut trial, buffer.slice(from.clone()), buffer.slice(to.clone()));
        let results = model(&values[from.clone()]);
        values[to.clone()].copy_from_slice(&results);
        trial.expect(format!("from {from:?} to {to:?}"), buffer, &values);
    }
    trial.run(engine);
}

#[test]
fn a_map_reads_its_input_before_it_writes_over_it() {
    fn check<T: Number>(engine: &Engine, len: usize) {
        let double = |trial: &mut Trial, from, to| trial.rec.map("a + a", ("a", from), to);
        within_one_buffer(engine, len, double, |a: &[T]| a.iter().map(|&a| a.plus(a)).collect());
    }
    for_types!([u8, i16, f16, u32, f64], check(&FULL, 1027));
    for_types!([u16, u32], check(&CRAMPED, 2 * BINDING_LEN + 1));
}

#[test]
fn a_scan_reads_its_input_before_it_writes_over_it() {
    fn check<T: Number>(engine: &Engine, len: usize) {
        let scan = |trial: &mut Trial, from, to| trial.rec.scan(Sum, from, to);
        within_one_buffer(engine, len, scan, |values: &[T]| prefixes(Sum, values).split_off(1));
    }
    for_types!([f16, u32], check(&FULL, 9001));
    for_types!([i32], check(&CRAMPED, BINDING_LEN + 5001));
}

#[test]
fn a_broadcast_element_may_lie_in_the_output() {
    let mut trial = Trial::new();
    let values = random(&mut trial.rng, BINDING_LEN + 9, i32::any);
    let buffer = trial.rec.upload(&values[..]);
    trial.rec.map("a - first", [("a", buffer), ("first", buffer.slice(..1))], buffer);
    let expected = Vec::from_iter(values.iter().map(|value| value.wrapping_sub(values[0])));
    trial.expect("differences", buffer, &expected);
    trial.run(&CRAMPED);
}

#[test]
fn a_map_in_place_may_change_the_type() {
    let mut trial = Trial::new();
    let buffer = trial.rec.upload(&[1i32, -2, 3]);
    trial.rec.map("f32(a) * 0.5", ("a", buffer), buffer.cast::<f32>());
    trial.expect("halves", buffer.cast(), &[0.5f32, -1.0, 1.5]);
    let bytes = trial.rec.upload(&[1u8, 2, 3, 4, 5, 6, 7, 8]);
    trial.rec.map("a", ("a", bytes.slice(..2)), bytes.cast::<u32>());
    trial.expect("widened", bytes.cast(), &[1u32, 2]);
    trial.run(&FULL);
}

/// Runs each operation between misaligned ranges of `buffer`, and gives what it must then hold.
fn record_each_operation(trial: &mut Trial, buffer: BufProxy<u32>, start: &[u32]) -> Vec<u32> {
    let (rec, mut model) = (&mut trial.rec, start.to_vec());
    let at = |range: Range<usize>| buffer.slice(range);

    rec.map("a % 3", ("a", at(1..1002)), at(2..1003));
    (1..1002).rev().for_each(|i| model[i + 1] = model[i] % 3);

    rec.reduce(Sum, at(1005..2006), at(1003..1004));
    model[1003] = total(Sum, &model[1005..2006]);

    rec.histogram(0.0..=3.0, at(3..1000), at(2007..2010));
    for bin in 0..3 {
        model[2007 + bin] = model[3..1000].iter().filter(|&&a| a == bin as u32).count() as u32;
    }

    rec.compact(at(1005..2006), at(2..1003), at(2013..3015), at(2011..2012));
    let (inputs, output) = model.split_at_mut(2013);
    inputs[2011] = compact(&inputs[1005..2006], &inputs[2..1003], output);

    rec.scan(Sum, at(1005..2006), at(1005..2006));
    let sums = prefixes(Sum, &model[1005..2006]);
    model[1005..2006].copy_from_slice(&sums[1..]);

    // With an empty input, only the counts are written.
    rec.histogram(0.0..=1.0, at(5..5), at(3017..3020));
    rec.compact(at(5..5), at(5..5), at(3021..3023), at(3023..3024));
    model[3017..3020].fill(0);
    model[3023] = 0;
    model
}

const SHARED_LEN: usize = 3030;

#[test]
fn operands_share_a_buffer_and_leave_their_neighbours_alone() {
    let mut trial = Trial::new();
    let values = random(&mut trial.rng, SHARED_LEN, u32::any);
    let buffer = trial.rec.upload(&values[..]);
    let expected = record_each_operation(&mut trial, buffer, &values);
    trial.expect("the buffer", buffer, &expected);
    trial.run(&FULL);
}

#[test]
fn an_import_needs_no_usage_but_storage() {
    let mut trial = Trial::new();
    let values = random(&mut trial.rng, SHARED_LEN, u32::any);
    let (own, port) = (trial.rec.upload(&values[..]), trial.rec.external("host", SHARED_LEN));
    trial.rec.map("a", ("a", own), port.buffer());
    let expected = record_each_operation(&mut trial, port.buffer(), &values);
    trial.rec.map("a", ("a", port.buffer()), own);
    trial.expect("the import", own, &expected);
    let import = host_buffer(&FULL, 4 * SHARED_LEN as u64, BufferUsages::STORAGE);
    trial.run_with(&FULL, &Inputs::new().with(port, &import));
}

#[test]
fn f16_results_leave_the_other_half_of_their_word_alone() {
    let mut trial = Trial::new();
    let [values, mut model] = [15, 21].map(|len| random(&mut trial.rng, len, f16::term));
    let (input, buffer) = (trial.shaped([3, 5], &values), trial.rec.upload(&model[..]));

    trial.rec.reduce(Sum, input, buffer.slice(..1));
    model[0] = total(Sum, &values);
    trial.rec.reduce_axis(Sum, 1, input, buffer.slice(3..6));
    for (row, line) in lines(&values, &[3, 5], 1).iter().enumerate() {
        model[3 + row] = total(Sum, line);
    }
    let flags = [1, 0, 1, 1, 0];
    let (mask, count) = (trial.rec.upload(&flags), trial.rec.scratch(1));
    trial.rec.compact(input.slice(3..8), mask, buffer.slice(9..14), count);
    compact(&values[3..8], &flags, &mut model[9..]);
    trial.expect("the buffer", buffer, &model);
    trial.run(&FULL);
}
