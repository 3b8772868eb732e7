//! Scans, inclusive and exclusive.

use gpureel::Engine;
use gpureel::Reduction::{self, Max, Min, Product, Sum};
use half::f16;

use super::devices::{CRAMPED, FULL, LENGTHS, PLAIN};
use super::number::Number;
use super::reference::{SCANS, data, prefixes, special_floats};
use super::trial::Trial;

#[derive(Clone, Copy, Debug)]
enum Form {
    Inclusive,
    Exclusive,
    InPlace,
}

fn expect_scan<T: Number>(trial: &mut Trial, kind: Reduction, form: Form, values: &[T]) {
    let (len, totals) = (values.len(), prefixes(kind, values));
    let input = trial.rec.upload(values);
    let output = if let Form::InPlace = form { input } else { trial.rec.scratch(len) };
    let expected = if let Form::Exclusive = form {
        trial.rec.scan_exclusive(kind, input, output);
        &totals[..len]
    } else {
        trial.rec.scan(kind, input, output);
        &totals[1..]
    };
    trial.expect(format!("{form:?} {kind:?} of {len}"), output, expected);
}

fn check<T: Number>(engine: &Engine, kinds: &[Reduction], form: Form, lengths: &[usize]) {
    let mut trial = Trial::new();
    for &kind in kinds {
        for &len in lengths {
            let values = data::<T>(&mut trial.rng, kind, len);
            expect_scan(&mut trial, kind, form, &values);
        }
    }
    trial.run(engine);
}

#[test]
fn each_kind_and_each_type() {
    // Scans combine as reductions do, which have every pairing; a scan's kernels are slow to compile.
    for_types!([u32, i32, f32, u64, i64, f64, f16], check(&FULL, &[Sum], Form::Inclusive, &[9001]));
    for_types!([i32, f32], check(&FULL, &[Product, Min, Max], Form::Inclusive, &[9001]));
    check::<u64>(&FULL, &[Max], Form::Inclusive, &[9001]);
}

#[test]
fn an_exclusive_scan_starts_with_the_identity() {
    for_types!([i32, f32], check(&FULL, &SCANS, Form::Exclusive, &[1, 300]));
    for_types!([u64, f16], check(&FULL, &[Min], Form::Exclusive, &[1, 300]));
}

#[test]
fn with_default_limits_and_no_features() {
    check::<u32>(&PLAIN, &[Sum], Form::InPlace, &LENGTHS);
    check::<f32>(&PLAIN, &[Min], Form::Exclusive, &LENGTHS);
}

#[test]
fn past_the_grid_and_binding_limits() {
    for_types!([i32, f16], check(&CRAMPED, &[Sum], Form::InPlace, &LENGTHS));
    for_types!([f64], check(&CRAMPED, &[Sum], Form::Exclusive, &LENGTHS));
}

#[test]
fn a_nan_wins_from_its_place_on() {
    fn check<T: Number>(kinds: &[Reduction], tiny: f64) {
        let mut trial = Trial::new();
        for values in special_floats::<T>(9000, tiny) {
            for &kind in kinds {
                expect_scan(&mut trial, kind, Form::Inclusive, &values);
            }
        }
        trial.run(&FULL);
    }
    check::<f16>(&[Min], 1e-7);
    check::<f32>(&[Min, Max], 1e-44);
    check::<f64>(&[Max], 1e-320);
}
