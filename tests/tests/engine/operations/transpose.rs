//! Transposition.

use gpureel::Engine;
use half::f16;

use super::devices::{CRAMPED, FULL, PLAIN};
use super::number::{Number, random};
use super::reference::lines;
use super::trial::Trial;

const SHAPES: [[usize; 2]; 9] =
    [[0, 3], [1, 1], [1, 777], [777, 1], [3, 5], [64, 64], [65, 31], [68, 100], [3, 2500]];

fn check<T: Number>(engine: &Engine, shapes: &[[usize; 2]]) {
    let mut trial = Trial::new();
    for &[rows, columns] in shapes {
        let values = random(&mut trial.rng, rows * columns, T::any);
        let (input, output) =
            (trial.shaped([rows, columns], &values), trial.rec.scratch([columns, rows]));
        trial.rec.transpose(input, output);
        let expected = lines(&values, &[rows, columns], 0).concat();
        trial.expect(format!("{rows} by {columns}"), output, &expected);
    }
    trial.run(engine);
}

#[test]
fn every_type() {
    let shapes = [&SHAPES[..], &[[128, 256], [257, 130]]].concat();
    for_types!([u32, i32, f32, u64, i64, f64, f16], check(&FULL, &shapes));
}

#[test]
fn with_default_limits_and_no_features() {
    check::<f32>(&PLAIN, &SHAPES);
}

#[test]
fn past_the_grid_limit() {
    for_types!([i32, f64, f16], check(&CRAMPED, &SHAPES));
}
