//! Maps over each type.

use gpureel::{Binding, Engine, Inputs, Recording};
use half::f16;

use super::devices::{BINDING_LEN, CRAMPED, FULL, LENGTHS, PLAIN};
use super::number::{Number, random};
use super::trial::Trial;

/// Two arrays and a broadcast element, into a new buffer and then over an input.
fn arithmetic<T: Number>(engine: &Engine, lengths: &[usize]) {
    let mut trial = Trial::new();
    for &len in lengths {
        let [a, b, c] = [len, len, 1].map(|len| random(&mut trial.rng, len, T::term));
        let expected =
            Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| a.plus(a).plus(b).plus(c[0])));
        let [a, b, c] = [a, b, c].map(|values| trial.rec.upload(values));
        for output in [trial.rec.scratch(len), a] {
            trial.rec.map("2 * a + b + c", [("a", a), ("b", b), ("c", c)], output);
            trial.expect(format!("a map of {len}"), output, &expected);
        }
    }
    trial.run(engine);
}

#[test]
fn every_type() {
    for_types!([u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64], arithmetic(&FULL, &LENGTHS));
}

#[test]
fn with_default_limits_and_no_features() {
    for_types!([u8, i16, u32, i32, f32], arithmetic(&PLAIN, &LENGTHS));
}

#[test]
fn past_the_grid_and_binding_limits() {
    let lengths = [1, 3 * BINDING_LEN / 4, 4 * BINDING_LEN + 3];
    for_types!([i8, u16, f16, f32, u64], arithmetic(&CRAMPED, &lengths));
}

#[test]
fn inputs_and_output_differ_in_type_and_the_index_runs_on() {
    for engine in [&FULL, &CRAMPED] {
        let mut trial = Trial::new();
        let len = 4 * BINDING_LEN + 3;
        let bytes = random(&mut trial.rng, len, i8::any);
        let wide = random(&mut trial.rng, len, f64::term);
        let (a, b) = (trial.rec.upload(&bytes[..]), trial.rec.upload(&wide[..]));

        let sums = trial.rec.scratch::<f64>(len);
        trial.rec.map("f64(a) + b + f64(index)", (("a", a), ("b", b)), sums);
        let expected = (0..len).map(|i| f64::from(bytes[i]) + wide[i] + i as f64);
        trial.expect("sums", sums, &Vec::from_iter(expected));

        let narrow = trial.rec.scratch::<u16>(len);
        trial.rec.map("index * 3 + u32(b > 0)", ("b", b), narrow);
        let expected = (0..len).map(|i| (i * 3 + usize::from(wide[i] > 0.0)) as u16);
        trial.expect("wrapped indices", narrow, &Vec::from_iter(expected));
        trial.run(engine);
    }
}

#[test]
fn narrow_integers_widen_with_their_sign() {
    fn check<T: Number>() {
        let mut trial = Trial::new();
        let values = [T::LOWEST, T::HIGHEST, T::from_f64(-1.0), T::from_f64(5.0), T::LOWEST];
        let (input, output) = (trial.rec.upload(&values), trial.rec.scratch::<f32>(5));
        trial.rec.map("f32(a)", ("a", input), output);
        trial.expect(T::NAME, output, &values.map(|value| value.to_f64() as f32));
        trial.run(&FULL);
    }
    for_types!([u8, i8, u16, i16], check());
}

#[test]
fn a_map_needs_no_input() {
    let mut trial = Trial::new();
    let squares = trial.rec.scratch::<u32>(5);
    trial.rec.map("index * index", (), squares);
    trial.expect("squares", squares, &[0, 1, 4, 9, 16]);
    trial.rec.map("7", (), squares.slice(1..3));
    trial.expect("a constant", squares, &[0, 7, 7, 9, 16]);
    trial.run(&FULL);
}

#[test]
fn scalars_of_every_width_come_inline_or_with_each_run() {
    let mut rec = Recording::new();
    let (half, wide) = (rec.param::<f16>("half"), rec.param::<f64>("wide"));
    let output = rec.scratch::<f64>(2);
    let (small, large) = (Binding::inline(-3i32), Binding::inline(1u64 << 40));
    rec.map(
        "f64(h) + f64(s) + w * f64(index) + f64(l)",
        (("h", half), ("s", small), ("w", wide), ("l", large)),
        output,
    );
    let download = rec.download(output);
    let program = FULL.compile(&rec).unwrap();
    for (h, w) in [(0.5, 0.125), (-8.0, 1e12)] {
        let inputs = Inputs::new().with(half, f16::from_f64(h)).with(wide, w);
        let first = h - 3.0 + (1u64 << 40) as f64;
        assert_eq!(program.run(&inputs).unwrap().read(download).unwrap(), [first, first + w]);
    }
}
