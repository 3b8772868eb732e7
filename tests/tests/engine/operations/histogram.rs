//! Histograms. The counts that are written out are those of `numpy.histogram` 2.4.

use std::ops::RangeInclusive;

use gpureel::Engine;
use half::f16;

use super::devices::{BINDING_LEN, CRAMPED, FULL, PLAIN};
use super::number::{Number, random};
use super::trial::Trial;
use crate::support::with_limits;

fn expect_counts<T: Number>(
    trial: &mut Trial,
    values: &[T],
    range: RangeInclusive<f64>,
    counts: &[u32],
) {
    let (input, output) = (trial.rec.upload(values), trial.rec.upload(vec![77; counts.len()]));
    trial.rec.histogram(range.clone(), input, output);
    let what = format!("{} {} in {} bins over {range:?}", values.len(), T::NAME, counts.len());
    trial.expect(what, output, counts);
}

/// Whole numbers in bins of width four, so that every edge is exact and is hit.
fn seeded<T: Number>(engine: &Engine, lengths: &[usize], bins: usize) {
    let mut trial = Trial::new();
    let (low, high) = (8.0, 8.0 + 4.0 * bins as f64);
    for &len in lengths {
        let values =
            random(&mut trial.rng, len, |rng| T::from_f64((rng.f64() * (high + 9.0)).floor()));
        let mut counts = vec![0; bins];
        for value in values.iter().map(|value| value.to_f64()) {
            if (low..=high).contains(&value) {
                counts[(((value - low) / 4.0) as usize).min(bins - 1)] += 1;
            }
        }
        expect_counts(&mut trial, &values, low..=high, &counts);
    }
    trial.run(engine);
}

#[test]
fn every_type() {
    let lengths = [0, 1, 1023, 40_001];
    for_types!([u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64], seeded(&FULL, &lengths, 25));
}

#[test]
fn with_more_bins_than_workgroup_memory_holds() {
    for bins in [1, 256, 257, 4097, 10_000] {
        for_types!([i32, f32], seeded(&PLAIN, &[40_001], bins));
    }
}

#[test]
fn past_the_grid_and_binding_limits() {
    for_types!([u8, f16, f32, i64], seeded(&CRAMPED, &[4 * BINDING_LEN + 3], 25));
    let narrow = with_limits(|limits| limits.max_compute_workgroups_per_dimension = 2);
    seeded::<f32>(&narrow, &[150_001], 25);
}

#[test]
fn floats_at_edges_that_are_not_exact_fall_as_in_numpy() {
    fn check<T: Number>(tenths: &[u32], from_a_tenth: &[u32], twelfths: &[u32]) {
        let mut trial = Trial::new();
        let values = Vec::from_iter((-20..=120).map(|i| T::from_f64(f64::from(i) * 0.01)));
        expect_counts(&mut trial, &values, 0.0..=1.0, tenths);
        expect_counts(&mut trial, &values, 0.1..=0.8, from_a_tenth);
        expect_counts(&mut trial, &values, -0.15..=0.93, twelfths);
        expect_counts(&mut trial, &values, 0.5..=0.5, &[25, 25, 25, 26]);
        trial.run(&FULL);
    }
    for_types!(
        [f16, f32],
        check(
            &[10, 10, 10, 10, 10, 10, 10, 10, 10, 11],
            &[10, 10, 10, 10, 10, 10, 11],
            &[9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 10],
        )
    );
    check::<f64>(
        &[10, 10, 11, 9, 10, 11, 9, 10, 10, 11],
        &[10, 11, 9, 10, 10, 10, 11],
        &[10, 9, 9, 9, 9, 8, 10, 8, 9, 10, 9, 9],
    );
}

#[test]
fn an_f16_edge_is_rounded_once() {
    let mut trial = Trial::new();
    let (step, values) = (2f64.powi(-10), [f16::ONE, f16::ONE + f16::EPSILON]);
    expect_counts(&mut trial, &values, 1.0 + step / 2.0 + 1e-12..=2.0, &[1]);
    trial.run(&FULL);
}

#[test]
fn integers_between_fractional_edges_fall_as_in_numpy() {
    fn check<T: Number>(first: i32, sixths: &[u32], quarters: &[u32]) {
        let mut trial = Trial::new();
        let values = Vec::from_iter((first..=120).map(|i| T::from_f64(i.into())));
        expect_counts(&mut trial, &values, -7.5..=20.25, sixths);
        expect_counts(&mut trial, &values, -1e10..=1e10, quarters);
        expect_counts(&mut trial, &values, 3.0..=6.0, &[1, 0, 1, 0, 1, 0, 1]);
        expect_counts(&mut trial, &values, 5.0..=5.0, &[0, 1, 0]);
        expect_counts(&mut trial, &values, 0.25..=0.75, &[0, 0]);
        trial.run(&FULL);
    }
    for_types!([i8, i32, i64], check(-20, &[5, 4, 5, 4, 5, 5], &[0, 20, 121, 0]));
    for_types!([u8, u32, u64], check(0, &[0, 2, 5, 4, 5, 5], &[0, 0, 121, 0]));
}

#[test]
fn nans_and_infinities_are_dropped_and_both_zeros_are_one() {
    fn check<T: Number>() {
        let mut trial = Trial::new();
        let (nan, inf) = (f64::NAN, f64::INFINITY);
        let values = [nan, -nan, inf, -inf, -0.0, 0.0, 1.0, -1.0].map(T::from_f64);
        expect_counts(&mut trial, &values, -1.0..=1.0, &[1, 3]);
        expect_counts(&mut trial, &values, 0.0..=1.0, &[2, 1]);
        expect_counts(&mut trial, &values, -1.0..=-0.0, &[1, 2]);
        trial.run(&FULL);
    }
    for_types!([f16, f32, f64], check());
}
