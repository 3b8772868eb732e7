//! Reductions and scans, one element at a time, and data that suits each kind.

use fastrand::Rng;
use gpureel::Reduction::{self, ArgMax, ArgMin, Max, Min, Product, Sum};

use super::number::{Number, is_nan, random};

pub const SCANS: [Reduction; 4] = [Sum, Product, Min, Max];
pub const REDUCTIONS: [Reduction; 6] = [Sum, Product, Min, Max, ArgMin, ArgMax];

/// Values whose result is exact, whatever the order of combining.
pub fn data<T: Number>(rng: &mut Rng, kind: Reduction, len: usize) -> Vec<T> {
    match kind {
        Sum => random(rng, len, T::term),
        Product => {
            let mut factors = random(rng, len, T::factor);
            for _ in 0..len.min(6) {
                factors[rng.usize(..len)] = T::from_f64(3.0);
            }
            factors
        }
        // Each value comes about twice, so that extremes tie.
        _ => {
            let pool = random(rng, len.div_ceil(2), T::any);
            random(rng, len, |rng| pool[rng.usize(..pool.len())])
        }
    }
}

fn identity<T: Number>(kind: Reduction) -> T {
    match kind {
        Sum => T::from_f64(0.0),
        Product => T::from_f64(1.0),
        Min => T::HIGHEST,
        _ => T::LOWEST,
    }
}

fn beats<T: Number>(kind: Reduction, later: T, best: T) -> bool {
    let is_better = if matches!(kind, Min | ArgMin) { later < best } else { later > best };
    is_better || (is_nan(&later) && !is_nan(&best))
}

fn combine<T: Number>(kind: Reduction, total: T, value: T) -> T {
    match kind {
        Sum => total.plus(value),
        Product => total.times(value),
        _ if beats(kind, value, total) => value,
        _ => total,
    }
}

pub fn total<T: Number>(kind: Reduction, values: &[T]) -> T {
    values.iter().fold(identity(kind), |total, &value| combine(kind, total, value))
}

pub fn extreme_index<T: Number>(kind: Reduction, values: &[T]) -> u32 {
    let better =
        |best: usize, i: usize| if beats(kind, values[i], values[best]) { i } else { best };
    (0..values.len()).reduce(better).unwrap() as u32
}

/// The totals of the first 0, 1, ... `len` values: an exclusive scan, and one later an inclusive one.
pub fn prefixes<T: Number>(kind: Reduction, values: &[T]) -> Vec<T> {
    let mut totals = vec![identity(kind); values.len() + 1];
    for (index, &value) in values.iter().enumerate() {
        totals[index + 1] = combine(kind, totals[index], value);
    }
    totals
}

/// The values along `axis`, for each result in order.
pub fn lines<T: Copy>(values: &[T], shape: &[usize], axis: usize) -> Vec<Vec<T>> {
    let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|s| s.iter().product::<usize>());
    let len = shape[axis];
    let line = |result: usize| {
        (0..len).map(|i| values[(result / inner * len + i) * inner + result % inner]).collect()
    };
    (0..outer * inner).map(line).collect()
}

/// Arrays of this length with NaNs, infinities, zeros of both signs and values too small to be
/// normal, placed far apart.
pub fn special_floats<T: Number>(len: usize, tiny: f64) -> Vec<Vec<T>> {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let rows = [
        (1.0, [-inf, nan, -nan]),
        (1.0, [inf, -nan, nan]),
        (1.0, [inf, -inf, inf]),
        (inf, [inf; 3]),
        (-inf, [-inf; 3]),
        (nan, [1.0, -inf, inf]),
        (-1.0, [-0.0, 0.0, -0.0]),
        (1.0, [0.0, -0.0, 0.0]),
        (0.0, [tiny, -tiny, 2.0 * tiny]),
    ];
    let row = |(rest, specials): (f64, [f64; 3])| {
        let mut values = vec![T::from_f64(rest); len];
        for (position, special) in [len / 4, len / 2, len - 1].into_iter().zip(specials) {
            values[position] = T::from_f64(special);
        }
        values
    };
    rows.map(row).into()
}
