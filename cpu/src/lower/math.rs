//! WGSL's numeric builtin functions.

use gpureel_recording::formulas;
use naga::{MathFunction, Scalar};

use super::bits;
use super::data::Data;
use super::number::Number;
use crate::ir::{Binary, Unary};

pub(super) fn call<'a>(function: MathFunction, arguments: &[Data<'a>]) -> Data<'a> {
    use MathFunction as F;
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| arguments.get(index).unwrap_or(&arguments[0]));
    let each = |change: fn(Number<'a>) -> Number<'a>| a.map(change);
    let exact = |op| a.map(|x| x.unary(op));
    let packed_dot = |scalar| {
        let [a, b] = [a, b].map(|word| bits::unpack(word.number(), 4, scalar));
        formulas::dot(&a, &b).into()
    };
    match function {
        F::Fma => Data::zip([a, b, c], |[a, b, c]| a.fma(b, c)),

        F::Ceil => exact(Unary::Ceil),
        F::Floor => exact(Unary::Floor),
        F::Round => exact(Unary::Round),
        F::Trunc => exact(Unary::Trunc),
        F::QuantizeToF16 => exact(Unary::RoundToF16),
        F::Fract => each(|x| x - x.unary(Unary::Floor)),
        F::Modf => [each(|x| x - x.unary(Unary::Trunc)), exact(Unary::Trunc)].into_iter().collect(),
        F::Frexp => {
            let part = |x: Number<'a>, op| x.convert(Scalar::F64).unary(op);
            let fraction = a.map(|x| part(x, Unary::Fraction).convert(x.scalar));
            let exponent = a.map(|x| part(x, Unary::Exponent).convert(Scalar::I32));
            [fraction, exponent].into_iter().collect()
        }
        F::Ldexp => Data::zip([a, b], |[x, exponent]| {
            let exponent = exponent.convert(Scalar::F64);
            x.convert(Scalar::F64).binary(Binary::Ldexp, exponent).convert(x.scalar)
        }),

        F::InverseSqrt => each(|x| x.constant(1.0) / x.unary(Unary::Sqrt)),
        F::Pow => Data::zip([a, b], |[a, b]| a.binary(Binary::Pow, b).narrowed()),
        F::Atan2 => Data::zip([a, b], |[y, x]| y.binary(Binary::Atan2, x).narrowed()),
        F::Sin | F::Cos | F::Tan | F::Asin | F::Acos | F::Atan => inexact(a, function),
        F::Sinh | F::Cosh | F::Tanh | F::Asinh | F::Acosh | F::Atanh => inexact(a, function),
        F::Exp | F::Exp2 | F::Log | F::Log2 => inexact(a, function),

        F::Dot4I8Packed => packed_dot(Scalar::I32),
        F::Dot4U8Packed => packed_dot(Scalar::U32),
        F::Normalize => Data::zip([a, &formulas::length(a).into()], |[x, length]| x / length),

        F::CountLeadingZeros => each(Number::leading_zeros),
        F::CountTrailingZeros => each(Number::trailing_zeros),
        F::CountOneBits => each(Number::one_bits),
        F::ReverseBits => each(Number::reverse_bits),
        F::FirstLeadingBit => each(Number::first_leading_bit),
        F::FirstTrailingBit => each(Number::first_trailing_bit),
        F::ExtractBits => a.map(|x| x.extract_bits(b.number(), c.number())),
        F::InsertBits => Data::zip([a, b], |[x, new]| x.insert_bits(new, c.number(), d.number())),

        F::Pack4x8snorm | F::Pack2x16snorm => bits::pack_norm(a, Scalar::I32).into(),
        F::Pack4x8unorm | F::Pack2x16unorm => bits::pack_norm(a, Scalar::U32).into(),
        F::Pack2x16float => bits::pack(&each(|x| x.convert(Scalar::F16).to_stored())).into(),
        F::Pack4xI8 | F::Pack4xU8 => bits::pack(a).into(),
        F::Pack4xI8Clamp => bits::pack(&each(|x| x.clamp(-128.0, 127.0))).into(),
        F::Pack4xU8Clamp => bits::pack(&each(|x| x.clamp(0.0, 255.0))).into(),
        F::Unpack4x8snorm => bits::unpack_norm(a.number(), 4, Scalar::I32),
        F::Unpack4x8unorm => bits::unpack_norm(a.number(), 4, Scalar::U32),
        F::Unpack2x16snorm => bits::unpack_norm(a.number(), 2, Scalar::I32),
        F::Unpack2x16unorm => bits::unpack_norm(a.number(), 2, Scalar::U32),
        F::Unpack2x16float => bits::unpack(a.number(), 2, Scalar::U32)
            .map(|bits| bits.stored_as(Scalar::F16).convert(Scalar::F32)),
        F::Unpack4xI8 => bits::unpack(a.number(), 4, Scalar::I32),
        F::Unpack4xU8 => bits::unpack(a.number(), 4, Scalar::U32),
        _ => formulas::builtin(function, [a, b, c]),
    }
}

fn inexact<'a>(argument: &Data<'a>, function: MathFunction) -> Data<'a> {
    argument.map(|x| x.unary(Unary::Function(function)).narrowed())
}
