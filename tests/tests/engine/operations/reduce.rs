//! Reductions, whole and along each axis.

use gpureel::Reduction::{self, ArgMax, ArgMin, Max, Min, Sum};
use gpureel::{BufProxy, Engine};
use half::f16;

use super::devices::{BINDING_LEN, CRAMPED, FULL, LENGTHS, PLAIN};
use super::number::{Element, Number};
use super::reference::{REDUCTIONS, data, extreme_index, lines, special_floats, total};
use super::trial::Trial;

/// Expects one result for each of `lines`, which are the values of `input` along `axis`.
pub fn expect_reduction<T: Number>(
    trial: &mut Trial,
    kind: Reduction,
    (input, axis): (BufProxy<T>, Option<i32>),
    lines: &[Vec<T>],
) {
    fn expect<T: Number, U: Element>(
        trial: &mut Trial,
        kind: Reduction,
        (input, axis): (BufProxy<T>, Option<i32>),
        results: Vec<U>,
    ) {
        let output = trial.rec.scratch::<U>(results.len());
        match axis {
            Some(axis) => trial.rec.reduce_axis(kind, axis, input, output),
            None => trial.rec.reduce(kind, input, output),
        }
        let (len, count) = (input.len(), results.len());
        let what = format!("{kind:?} of {len} {} to {count}, axis {axis:?}", T::NAME);
        trial.expect(what, output, &results);
    }
    if !matches!(kind, ArgMin | ArgMax) {
        expect(trial, kind, (input, axis), lines.iter().map(|line| total(kind, line)).collect());
    } else if lines.first().is_some_and(|line| !line.is_empty()) {
        let indices = lines.iter().map(|line| extreme_index(kind, line));
        expect(trial, kind, (input, axis), indices.collect());
    }
}

fn expect_whole<T: Number>(trial: &mut Trial, kind: Reduction, values: Vec<T>) {
    let input = trial.rec.upload(&values[..]);
    expect_reduction(trial, kind, (input, None), &[values]);
}

fn whole<T: Number>(engine: &Engine, kinds: &[Reduction]) {
    let mut trial = Trial::new();
    for &kind in kinds {
        for len in LENGTHS {
            let values = data::<T>(&mut trial.rng, kind, len);
            expect_whole(&mut trial, kind, values);
        }
    }
    trial.run(engine);
}

fn each_axis<T: Number>(engine: &Engine, kinds: &[Reduction], shapes: &[&[usize]]) {
    let mut trial = Trial::new();
    for &kind in kinds {
        for &shape in shapes {
            let values = data::<T>(&mut trial.rng, kind, shape.iter().product());
            let input = trial.shaped(shape, &values);
            for axis in 0..shape.len() {
                let written = axis as i32 - if trial.rng.bool() { shape.len() as i32 } else { 0 };
                let lines = lines(&values, shape, axis);
                expect_reduction(&mut trial, kind, (input, Some(written)), &lines);
            }
        }
    }
    trial.run(engine);
}

#[test]
fn every_kind_and_type() {
    for_types!([u32, i32, f32, u64, i64, f64, f16], whole(&FULL, &REDUCTIONS));
}

#[test]
fn with_default_limits_and_no_features() {
    for_types!([u32, i32, f32], whole(&PLAIN, &REDUCTIONS));
}

#[test]
fn past_the_grid_and_binding_limits() {
    for_types!([i32, f64, f16], whole(&CRAMPED, &[Sum, Min, ArgMax]));
}

#[test]
fn along_each_axis() {
    let shapes: &[&[usize]] = &[&[5], &[1, 1], &[3, 0], &[17, 33], &[3, 300, 5], &[2, 3, 1, 4]];
    for_types!([u32, i32, f32, u64, i64, f64, f16], each_axis(&FULL, &REDUCTIONS, shapes));
    for_types!([f32], each_axis(&PLAIN, &[Sum, ArgMin], &[&[5000, 3], &[3, 5000], &[130, 257]]));
}

#[test]
fn along_each_axis_past_the_binding_limit() {
    // Slabs that fit a binding and slabs that do not; rows that are short, long, and longer than a
    // binding; and more results of nothing than a binding holds.
    let long = 2 * BINDING_LEN + 5;
    let shapes: &[&[usize]] = &[&[41, 9, 101], &[2, 6001, 3], &[35, 1031], &[2, long], &[long, 0]];
    for_types!([i32, f64, f16], each_axis(&CRAMPED, &[Sum, ArgMax], shapes));
}

#[test]
fn nans_win_ties_go_first_and_nothing_is_flushed() {
    fn check<T: Number>(tiny: f64) {
        let mut trial = Trial::new();
        for values in [4, 9000].into_iter().flat_map(|len| special_floats::<T>(len, tiny)) {
            for kind in [Min, Max, ArgMin, ArgMax] {
                expect_whole(&mut trial, kind, values.clone());
            }
        }
        trial.run(&FULL);
    }
    check::<f16>(1e-7);
    check::<f32>(1e-44);
    check::<f64>(1e-320);
}

#[test]
fn a_nan_or_an_infinity_reaches_the_sum() {
    let mut trial = Trial::new();
    for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut values = vec![1.0; 9000];
        values[5000] = special;
        expect_whole(&mut trial, Sum, values);
    }
    trial.run(&FULL);
}

#[test]
fn an_integer_type_s_limits_are_ordinary_values() {
    fn check<T: Number>() {
        let mut trial = Trial::new();
        let (low, high) = (T::LOWEST, T::HIGHEST);
        for values in [[low; 3], [high; 3], [high, low, low], [low, high, high]] {
            for kind in [Min, Max, ArgMin, ArgMax] {
                expect_whole(&mut trial, kind, values.into());
            }
        }
        trial.run(&FULL);
    }
    for_types!([u32, i32, u64, i64], check());
}
