//! Compaction.

use fastrand::Rng;
use gpureel::Engine;
use half::f16;

use super::devices::{CRAMPED, FULL, LENGTHS, PLAIN};
use super::number::{Number, random};
use super::trial::Trial;

/// Keeps none, all, half and few.
const MASKS: [fn(&mut Rng) -> u32; 4] = [
    |_| 0,
    |_| u32::MAX,
    |rng| u32::from(rng.bool()) << rng.u32(..32),
    |rng| u32::from(rng.u32(..500) == 0),
];

/// Writes the elements that `mask` keeps over the start of `output`, and counts them.
pub fn compact<T: Copy>(values: &[T], mask: &[u32], output: &mut [T]) -> u32 {
    let kept = Vec::from_iter((0..values.len()).filter(|&i| mask[i] != 0).map(|i| values[i]));
    output[..kept.len()].copy_from_slice(&kept);
    kept.len() as u32
}

fn check<T: Number>(engine: &Engine) {
    let mut trial = Trial::new();
    for len in LENGTHS {
        let [values, before] = [len, len + len % 3].map(|len| random(&mut trial.rng, len, T::any));
        let input = trial.rec.upload(&values[..]);
        for (index, draw) in MASKS.into_iter().enumerate() {
            let (flags, mut expected) = (random(&mut trial.rng, len, draw), before.clone());
            let kept = compact(&values, &flags, &mut expected);
            let (mask, count) = (trial.rec.upload(flags), trial.rec.upload(&[77]));
            let output = trial.rec.upload(&before[..]);
            trial.rec.compact(input, mask, output, count);
            trial.expect(format!("what mask {index} keeps of {len}"), output, &expected);
            trial.expect(format!("how many mask {index} keeps of {len}"), count, &[kept]);
        }
    }
    trial.run(engine);
}

#[test]
fn every_type() {
    for_types!([u32, i32, f32, u64, i64, f64, f16], check(&FULL));
}

#[test]
fn with_default_limits_and_no_features() {
    check::<f32>(&PLAIN);
}

#[test]
fn past_the_grid_and_binding_limits() {
    for_types!([i32, f64, f16], check(&CRAMPED));
}

#[test]
fn floats_move_bit_for_bit() {
    let mut trial = Trial::new();
    let bits = [0x7fc0_1234u32, 0x8000_0000, 1, 0xff80_0000];
    let (input, mask) = (trial.rec.upload(&bits).cast::<f32>(), trial.rec.upload(&[1; 4]));
    let (output, count) = (trial.rec.buffer(4), trial.rec.buffer(1));
    trial.rec.compact(input, mask, output, count);
    trial.expect("bits", output.cast(), &bits);
    trial.run(&FULL);
}
