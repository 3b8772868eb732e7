//! The types that operations compute in.

use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;
use half::f16;

pub trait Element: Pod + Debug + PartialOrd + Send + Sync {}

impl<T: Pod + Debug + PartialOrd + Send + Sync> Element for T {}

pub trait Number: Element {
    /// Its name in WGSL.
    const NAME: &str;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    /// Any value but a NaN.
    fn any(rng: &mut Rng) -> Self;
    /// A value whose sums are exact, and so the same in any order.
    fn term(rng: &mut Rng) -> Self;
    /// A value whose products are exact and never zero.
    fn factor(rng: &mut Rng) -> Self;
}

pub fn is_nan<T: PartialOrd>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}

pub fn random<T>(rng: &mut Rng, len: usize, draw: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..len).map(|_| draw(rng)).collect()
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        impl Number for $ty {
            const NAME: &str = stringify!($ty);
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn any(rng: &mut Rng) -> Self {
                rng.u64(..) as Self
            }

            fn term(rng: &mut Rng) -> Self {
                Self::any(rng)
            }

            fn factor(rng: &mut Rng) -> Self {
                Self::any(rng) | 1
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($ty:ident: $from_f64:expr, terms up to $largest:expr;)*) => {$(
        impl Number for $ty {
            const NAME: &str = stringify!($ty);
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            fn from_f64(value: f64) -> Self {
                $from_f64(value)
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn times(self, other: Self) -> Self {
                self * other
            }

            fn any(rng: &mut Rng) -> Self {
                Number::from_f64(sign(rng) * (1.0 + rng.f64()) * f64::from(1 << rng.u32(..14)) / 64.0)
            }

            fn term(rng: &mut Rng) -> Self {
                Number::from_f64(sign(rng) * rng.u64(1..=$largest) as f64)
            }

            fn factor(rng: &mut Rng) -> Self {
                Number::from_f64(sign(rng))
            }
        }
    )*};
}

floats! {
    f16: f16::from_f64, terms up to 1;
    f32: |value| value as f32, terms up to 1000;
    f64: |value| value, terms up to 1 << 36;
}

fn sign(rng: &mut Rng) -> f64 {
    if rng.bool() { 1.0 } else { -1.0 }
}
