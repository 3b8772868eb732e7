//! Scalars as expressions of C++, with WGSL's operators. Each has exactly the type of its scalar.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops;

use gpureel_recording::nearest_f16;
use naga::{Literal, Scalar, ScalarKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// It can initialise a table.
    Literal,
    /// It keeps its value while it is in scope.
    Name,
    /// It must be evaluated where naga says.
    Formula,
}

#[derive(Clone)]
pub(super) struct Number {
    text: String,
    pub(super) scalar: Scalar,
    pub(super) form: Form,
}

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I16 => "i16",
        Scalar::U16 => "u16",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        Scalar::I64 | Scalar::ABSTRACT_INT => "i64",
        Scalar::U64 => "u64",
        Scalar::F16 => "f16",
        Scalar::F32 => "f32",
        Scalar::F64 | Scalar::ABSTRACT_FLOAT => "f64",
        _ => "bool",
    }
}

pub(super) fn formula(scalar: Scalar, text: impl Display) -> Number {
    Number::new(scalar, Form::Formula, text)
}

pub(super) fn word(value: u32) -> Number {
    Number::literal(Literal::U32(value))
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Number {
    /// `text` must bind as tightly as a call.
    pub(super) fn new(scalar: Scalar, form: Form, text: impl Display) -> Self {
        Self { text: text.to_string(), scalar, form }
    }

    pub(super) fn literal(literal: Literal) -> Self {
        let (scalar, mut form) = (literal.scalar(), Form::Literal);
        let text = match literal {
            // Printed as an `f64`, it is exact however the compiler rounds what it reads.
            Literal::F32(x) if x.is_finite() => format!("({:?}f)", f64::from(x)),
            Literal::F64(x) | Literal::AbstractFloat(x) if x.is_finite() => format!("({x:?})"),
            Literal::F32(x) => {
                form = Form::Formula;
                format!("__uint_as_float({:#x}u)", x.to_bits())
            }
            Literal::F64(x) | Literal::AbstractFloat(x) => {
                form = Form::Formula;
                format!("__longlong_as_double(i64({:#x}ull))", x.to_bits())
            }
            Literal::F16(x) => format!("f16{{{:#x}}}", x.to_bits()),
            Literal::U16(x) => format!("u16({x})"),
            Literal::I16(x) => format!("i16({x})"),
            Literal::U32(x) => format!("{x}u"),
            Literal::I32(x) => format!("i32({x})"),
            Literal::U64(x) => format!("{x}ull"),
            Literal::I64(x) | Literal::AbstractInt(x) => format!("i64({x:#x}ull)"),
            Literal::Bool(x) => x.to_string(),
        };
        Self { text, scalar, form }
    }

    pub(super) fn of(scalar: Scalar, value: f64) -> Self {
        Self::literal(match scalar {
            Scalar::I16 => Literal::I16(value as i16),
            Scalar::U16 => Literal::U16(value as u16),
            Scalar::I32 => Literal::I32(value as i32),
            Scalar::U32 => Literal::U32(value as u32),
            Scalar::I64 => Literal::I64(value as i64),
            Scalar::U64 => Literal::U64(value as u64),
            Scalar::F16 => Literal::F16(nearest_f16(value)),
            Scalar::F32 => Literal::F32(value as f32),
            Scalar::F64 => Literal::F64(value),
            _ => Literal::Bool(value != 0.0),
        })
    }

    /// A constant of this type.
    pub(super) fn constant(&self, value: f64) -> Self {
        Self::of(self.scalar, value)
    }

    pub(super) fn is_float(&self) -> bool {
        self.scalar.kind == ScalarKind::Float
    }

    pub(super) fn is_signed(&self) -> bool {
        self.scalar.kind == ScalarKind::Sint
    }

    pub(super) fn bit_count(&self) -> u32 {
        u32::from(self.scalar.width) * 8
    }

    /// As C++ converts it.
    pub(super) fn cast(&self, to: Scalar) -> Self {
        if self.scalar == to {
            self.clone()
        } else {
            formula(to, format_args!("(({}){self})", scalar_name(to)))
        }
    }

    /// An integer as the unsigned type of its register, in which C++ wraps and promotes nothing.
    pub(super) fn register(&self) -> Self {
        self.cast(if self.scalar.width == 8 { Scalar::U64 } else { Scalar::U32 })
    }

    /// An `f16` as an `f32`, and anything else as it is.
    pub(super) fn widened(&self) -> Self {
        if self.scalar == Scalar::F16 { self.convert(Scalar::F32) } else { self.clone() }
    }

    /// A function of C's mathematics, by its name for doubles.
    pub(super) fn call(&self, name: &str, others: &[&Self]) -> Self {
        let first = self.widened();
        let suffix = if first.scalar == Scalar::F32 { "f" } else { "" };
        let others: String = others.iter().map(|other| format!(", {}", other.widened())).collect();
        formula(first.scalar, format_args!("{name}{suffix}({first}{others})")).convert(self.scalar)
    }

    fn infix(&self, operator: &str, right: &Self) -> Self {
        // C++ computes with narrow integers as `int`s.
        let is_promoted = self.scalar.width < 4 && !self.is_float();
        let scalar = if is_promoted { Scalar::I32 } else { self.scalar };
        formula(scalar, format_args!("({self} {operator} {right})")).cast(self.scalar)
    }

    fn wrapping(&self, operator: &str, right: &Self) -> Self {
        match self.is_float() {
            true => self.infix(operator, right),
            false => self.register().infix(operator, &right.register()).cast(self.scalar),
        }
    }

    fn integer_division(&self, operator: &str, right: &Self) -> Self {
        self.infix(operator, &formula(self.scalar, format_args!("safe_divisor({self}, {right})")))
    }

    fn shift_amount(&self, amount: &Self) -> Self {
        amount.cast(Scalar::U32) & word(self.bit_count() - 1)
    }

    pub(super) fn compare(&self, operator: &str, right: &Self) -> Self {
        formula(Scalar::BOOL, format_args!("({} {operator} {})", self.widened(), right.widened()))
    }

    /// Chooses by this condition.
    pub(super) fn select(&self, if_true: &Self, if_false: &Self) -> Self {
        formula(if_true.scalar, format_args!("({self} ? {if_true} : {if_false})"))
    }

    pub(super) fn min(&self, other: &Self) -> Self {
        match self.is_float() {
            true => self.call("fmin", &[other]),
            false => formula(self.scalar, format_args!("lesser({self}, {other})")),
        }
    }

    pub(super) fn max(&self, other: &Self) -> Self {
        match self.is_float() {
            true => self.call("fmax", &[other]),
            false => formula(self.scalar, format_args!("greater({self}, {other})")),
        }
    }

    pub(super) fn clamp(&self, low: f64, high: f64) -> Self {
        self.max(&self.constant(low)).min(&self.constant(high))
    }

    pub(super) fn abs(&self) -> Self {
        match self.scalar.kind {
            ScalarKind::Float => self.call("fabs", &[]),
            ScalarKind::Sint => self.max(&self.negated()),
            _ => self.clone(),
        }
    }

    pub(super) fn negated(&self) -> Self {
        match self.is_float() {
            true => formula(self.scalar, format_args!("(-{self})")),
            false => self.constant(0.0) - self,
        }
    }

    pub(super) fn inverted(&self) -> Self {
        match self.scalar {
            Scalar::BOOL => formula(self.scalar, format_args!("(!{self})")),
            _ => formula(self.register().scalar, format_args!("(~{})", self.register()))
                .cast(self.scalar),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$left:ident, $right:ident| $body:expr;)*) => {$(
        impl<R: Borrow<Number>> ops::$name<R> for &Number {
            type Output = Number;

            fn $method(self, right: R) -> Number {
                let ($left, $right): (&Number, &Number) = (self, right.borrow());
                $body
            }
        }

        impl<R: Borrow<Number>> ops::$name<R> for Number {
            type Output = Number;

            fn $method(self, right: R) -> Number {
                ops::$name::$method(&self, right)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.wrapping("+", b);
    Sub sub |a, b| a.wrapping("-", b);
    Mul mul |a, b| a.wrapping("*", b);
    Div div |a, b| match a.is_float() {
        true => a.widened().infix("/", &b.widened()).convert(a.scalar),
        false => a.integer_division("/", b),
    };
    Rem rem |a, b| match (a.is_float(), a.widened(), b.widened()) {
        (true, x, y) => (&x - &y * (&x / &y).call("trunc", &[])).convert(a.scalar),
        _ => a.integer_division("%", b),
    };
    BitAnd bitand |a, b| a.infix("&", b);
    BitOr bitor |a, b| a.infix("|", b);
    BitXor bitxor |a, b| a.infix("^", b);
    Shl shl |a, b| a.register().infix("<<", &a.shift_amount(b)).cast(a.scalar);
    Shr shr |a, b| a.infix(">>", &a.shift_amount(b));
}
