//! Numbers and data as the formulas that backends share take them.

use gpureel_recording::formulas::{Arithmetic, Tree};

use super::data::Data;
use super::number::Number;
use crate::ir::Unary;

impl Arithmetic for Number<'_> {
    fn constant(&self, value: f64) -> Self {
        Number::constant(*self, value)
    }

    fn converted_like(self, other: &Self) -> Self {
        self.convert(other.scalar)
    }

    fn abs(self) -> Self {
        Number::abs(self)
    }

    fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt).narrowed()
    }

    fn min(self, other: Self) -> Self {
        Number::min(self, other)
    }

    fn max(self, other: Self) -> Self {
        Number::max(self, other)
    }

    fn is_below(&self, other: &Self) -> Self {
        Number::is_below(*self, *other)
    }

    fn is_at_most(&self, other: &Self) -> Self {
        Number::is_at_most(*self, *other)
    }

    fn select(self, if_true: Self, if_false: Self) -> Self {
        Number::select(self, if_true, if_false)
    }
}

impl<'a> Tree for Data<'a> {
    type Number = Number<'a>;

    fn rank(&self) -> usize {
        Data::rank(self)
    }

    fn parts(&self) -> &[Self] {
        Data::parts(self)
    }

    fn numbers(&self) -> Vec<Number<'a>> {
        Data::numbers(self)
    }

    fn zip<const N: usize>(
        trees: [&Self; N],
        combine: impl FnMut([Number<'a>; N]) -> Number<'a>,
    ) -> Self {
        Data::zip(trees, combine)
    }
}
