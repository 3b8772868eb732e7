//! The parts of WGSL that are formulas over scalars, for the backends that take vectors apart.
//!
//! The CPU backend's numbers append statements as they are used, and CUDA's are expressions of C++.

use std::f64::consts::PI;
use std::ops::{Add, Div, Mul, Neg, Sub};

use naga::{MathFunction, Scalar, ScalarKind};

/// A scalar of a shader. Each operation means what it does in WGSL.
#[allow(missing_docs, reason = "the names say it")]
pub trait Arithmetic:
    Clone
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A constant of this type.
    fn constant(&self, value: f64) -> Self;
    fn converted_like(self, other: &Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn is_below(&self, other: &Self) -> Self;
    fn is_at_most(&self, other: &Self) -> Self;
    /// Chooses by this condition.
    fn select(self, if_true: Self, if_false: Self) -> Self;
}

/// A scalar, the components of a vector or the columns of a matrix.
pub trait Tree: Clone + From<Self::Number> + FromIterator<Self> {
    /// Its scalars.
    type Number: Arithmetic;

    /// 0 for a scalar, 1 for a vector and 2 for a matrix.
    fn rank(&self) -> usize;
    /// Those of a vector or a matrix.
    fn parts(&self) -> &[Self];
    /// Its scalars, in order.
    fn numbers(&self) -> Vec<Self::Number>;
    /// Combines the numbers at each position. A scalar stands at all of them.
    fn zip<const N: usize>(
        trees: [&Self; N],
        combine: impl FnMut([Self::Number; N]) -> Self::Number,
    ) -> Self;
}

/// A builtin function that is no primitive of a backend's.
pub fn builtin<T: Tree>(function: MathFunction, [a, b, c]: [&T; 3]) -> T {
    use MathFunction as F;
    let each = |change: fn(T::Number) -> T::Number| T::zip([a], |[x]| change(x));
    match function {
        F::Abs => each(Arithmetic::abs),
        F::Min => T::zip([a, b], |[a, b]| a.min(b)),
        F::Max => T::zip([a, b], |[a, b]| a.max(b)),
        F::Clamp => T::zip([a, b, c], |[x, low, high]| x.max(low).min(high)),
        F::Saturate => each(saturate),
        F::Sign => each(sign),
        F::Step => T::zip([a, b], |[edge, x]| edge.is_at_most(&x).converted_like(&x)),
        F::SmoothStep => T::zip([a, b, c], smooth_step),
        F::Mix => T::zip([a, b, c], |[a, b, t]| a * (t.constant(1.0) - t.clone()) + b * t),
        F::Radians => each(|x| x.clone() * x.constant(PI / 180.0)),
        F::Degrees => each(|x| x.clone() * x.constant(180.0 / PI)),
        F::Sqrt => each(Arithmetic::sqrt),

        F::Dot => dot(a, b).into(),
        F::Outer => b.parts().iter().map(|factor| multiply(a, factor)).collect(),
        F::Cross => cross(a, b),
        F::Length => length(a).into(),
        F::Distance => length(&T::zip([a, b], |[a, b]| a - b)).into(),
        F::FaceForward => {
            let faces_away = is_negative(&dot(b, c));
            T::zip([a], |[x]| faces_away.clone().select(x.clone(), -x))
        }
        F::Reflect => reflect(a, b),
        F::Refract => refract(a, b, only(c)),
        F::Transpose => transpose(a),
        F::Determinant => determinant(a).into(),
        F::Inverse => inverse(a),
        _ => unreachable!("each backend computes {function:?} itself"),
    }
}

fn only<T: Tree>(scalar: &T) -> T::Number {
    scalar.numbers().swap_remove(0)
}

fn vector<T: Tree>(numbers: impl Iterator<Item = T::Number>) -> T {
    numbers.map(T::from).collect()
}

fn is_negative<N: Arithmetic>(x: &N) -> N {
    x.is_below(&x.constant(0.0))
}

fn saturate<N: Arithmetic>(x: N) -> N {
    let (zero, one) = (x.constant(0.0), x.constant(1.0));
    x.max(zero).min(one)
}

fn sign<N: Arithmetic>(x: N) -> N {
    let unless_positive = is_negative(&x).select(x.constant(-1.0), x.clone());
    x.constant(0.0).is_below(&x).select(x.constant(1.0), unless_positive)
}

fn smooth_step<N: Arithmetic>([low, high, x]: [N; 3]) -> N {
    let t = saturate((x - low.clone()) / (high - low));
    t.clone() * t.clone() * (t.constant(3.0) - t.constant(2.0) * t)
}

/// WGSL's `dot`.
pub fn dot<T: Tree>(a: &T, b: &T) -> T::Number {
    let mut terms = T::zip([a, b], |[a, b]| a * b).numbers();
    let first = terms.remove(0);
    terms.into_iter().fold(first, Add::add)
}

/// WGSL's `length`.
pub fn length<T: Tree>(vector: &T) -> T::Number {
    if vector.rank() == 0 { only(vector).abs() } else { dot(vector, vector).sqrt() }
}

fn cross<T: Tree>(a: &T, b: &T) -> T {
    let (a, b) = (a.numbers(), b.numbers());
    let product = |i: usize, j: usize| a[i].clone() * b[j].clone();
    vector([(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| product(i, j) - product(j, i)))
}

fn reflect<T: Tree>(incident: &T, normal: &T) -> T {
    let along = dot(normal, incident);
    let twice = along.constant(2.0) * along;
    T::zip([incident, normal], |[i, n]| i - twice.clone() * n)
}

fn refract<T: Tree>(incident: &T, normal: &T, ratio: T::Number) -> T {
    let along = dot(normal, incident);
    // SPIR-V lets it have another width.
    let ratio = ratio.converted_like(&along);
    let (one, square) = (along.constant(1.0), |x: &T::Number| x.clone() * x.clone());
    let k = one.clone() - square(&ratio) * (one - square(&along));
    let bend = ratio.clone() * along + k.clone().sqrt();
    T::zip([incident, normal], |[i, n]| {
        is_negative(&k).select(k.constant(0.0), ratio.clone() * i - bend.clone() * n)
    })
}

fn transpose<T: Tree>(matrix: &T) -> T {
    let columns = matrix.parts();
    let row = |row: usize| T::from_iter(columns.iter().map(|column| column.parts()[row].clone()));
    (0..columns[0].parts().len()).map(row).collect()
}

/// WGSL's `*`.
pub fn multiply<T: Tree>(left: &T, right: &T) -> T {
    match (left.rank(), right.rank()) {
        (2, 2) => right.parts().iter().map(|column| multiply(left, column)).collect(),
        (2, 1) => vector(transpose(left).parts().iter().map(|row| dot(row, right))),
        (1, 2) => vector(right.parts().iter().map(|column| dot(left, column))),
        _ => T::zip([left, right], |[a, b]| a * b),
    }
}

/// The signed determinant of what is left without one column and one row.
fn cofactor<T: Tree>(matrix: &T, column: usize, row: usize) -> T::Number {
    let without = |tree: &T, index| {
        let mut parts = tree.parts().to_vec();
        parts.remove(index);
        parts.into_iter()
    };
    let minor = without(matrix, column).map(|column| T::from_iter(without(&column, row)));
    let determinant = determinant(&T::from_iter(minor));
    if (column + row).is_multiple_of(2) { determinant } else { -determinant }
}

fn determinant<T: Tree>(matrix: &T) -> T::Number {
    let first = &matrix.parts()[0];
    match first.parts().len() {
        1 => only(first),
        rows => dot(first, &vector((0..rows).map(|row| cofactor(matrix, 0, row)))),
    }
}

fn inverse<T: Tree>(matrix: &T) -> T {
    let (size, determinant) = (matrix.parts().len(), determinant(matrix));
    let column = |c| vector::<T>((0..size).map(|r| cofactor(matrix, r, c) / determinant.clone()));
    (0..size).map(column).collect()
}

/// The least and the greatest integer of type `to` that a float of type `from` can be exactly.
pub fn exact_range(from: Scalar, to: Scalar) -> (f64, f64) {
    let (digits, largest) = match from.width {
        2 => (half::f16::MANTISSA_DIGITS, half::f16::MAX.to_f64()),
        4 => (f32::MANTISSA_DIGITS, f32::MAX.into()),
        _ => (f64::MANTISSA_DIGITS, f64::MAX),
    };
    let is_signed = to.kind == ScalarKind::Sint;
    let bits = u32::from(to.width) * 8 - u32::from(is_signed);
    let (end, step) = (1u128 << bits, 1u128 << bits.saturating_sub(digits));
    let least = if is_signed { -(end as f64) } else { 0.0 };
    (least.max(-largest), ((end - step) as f64).min(largest))
}

/// The least float that one of `count` fields of a packed norm stands for, and the integer for 1.
pub fn norm_range(count: u32, scalar: Scalar) -> (f64, f64) {
    let is_signed = scalar == Scalar::I32;
    let scale = (1 << (32 / count - u32::from(is_signed))) - 1;
    (if is_signed { -1.0 } else { 0.0 }, f64::from(scale))
}
