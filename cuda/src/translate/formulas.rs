//! Numbers and values as the formulas that backends share take them. What a formula repeats, the
//! compiler computes once.

use std::ops::Neg;

use gpureel_recording::formulas::{Arithmetic, Tree};

use super::number::Number;
use super::value::Value;

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        self.negated()
    }
}

impl Arithmetic for Number {
    fn constant(&self, value: f64) -> Self {
        Number::constant(self, value)
    }

    fn converted_like(self, other: &Self) -> Self {
        self.convert(other.scalar)
    }

    fn abs(self) -> Self {
        Number::abs(&self)
    }

    fn sqrt(self) -> Self {
        self.call("sqrt", &[])
    }

    fn min(self, other: Self) -> Self {
        Number::min(&self, &other)
    }

    fn max(self, other: Self) -> Self {
        Number::max(&self, &other)
    }

    fn is_below(&self, other: &Self) -> Self {
        self.compare("<", other)
    }

    fn is_at_most(&self, other: &Self) -> Self {
        self.compare("<=", other)
    }

    fn select(self, if_true: Self, if_false: Self) -> Self {
        Number::select(&self, &if_true, &if_false)
    }
}

impl Tree for Value {
    type Number = Number;

    fn rank(&self) -> usize {
        Value::rank(self)
    }

    fn parts(&self) -> &[Self] {
        Value::parts(self)
    }

    fn numbers(&self) -> Vec<Number> {
        Value::numbers(self)
    }

    fn zip<const N: usize>(
        trees: [&Self; N],
        mut combine: impl FnMut([Number; N]) -> Number,
    ) -> Self {
        Value::zip(trees, |numbers| combine(numbers.map(Number::clone)))
    }
}
