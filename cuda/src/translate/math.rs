//! WGSL's numeric builtin functions. They are CUDA's accurate ones, and none of its fast ones.

use gpureel_recording::formulas;
use naga::{MathFunction, PredeclaredType, Scalar, VectorSize};

use super::number::{Number, formula};
use super::shape::Shape;
use super::value::Value;
use super::{Refusal, Translated, Translator, bits};

impl Translator<'_> {
    pub(super) fn math(
        &mut self,
        function: MathFunction,
        arguments: &[Value],
    ) -> Translated<Value> {
        use MathFunction as F;
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| arguments.get(index).unwrap_or(&arguments[0]));
        let library = |name| a.map(|x| x.call(name, &[]));
        let packed_dot =
            |scalar| formulas::dot(&bits::unpack(a, 4, scalar), &bits::unpack(b, 4, scalar)).into();
        Ok(match function {
            F::Fma => Value::zip([a, b, c], |[a, b, c]| match a.scalar {
                Scalar::F16 => formula(a.scalar, format_args!("fma_f16({a}, {b}, {c})")),
                _ => a.call("fma", &[b, c]),
            }),

            F::Ceil => library("ceil"),
            F::Floor => library("floor"),
            F::Round => library("rint"),
            F::Trunc => library("trunc"),
            F::QuantizeToF16 => a.map(|x| x.convert(Scalar::F16).convert(x.scalar)),
            F::Fract => a.map(|x| beyond(x, &x.call("floor", &[]))),
            F::Modf | F::Frexp => self.split(function, a)?,
            F::Ldexp => Value::zip([a, b], |[x, n]| x.call("ldexp", &[&n.convert(Scalar::I32)])),

            F::InverseSqrt => library("rsqrt"),
            F::Pow => Value::zip([a, b], |[x, y]| x.call("pow", &[y])),
            F::Atan2 => Value::zip([a, b], |[y, x]| y.call("atan2", &[x])),
            F::Sin => library("sin"),
            F::Cos => library("cos"),
            F::Tan => library("tan"),
            F::Asin => library("asin"),
            F::Acos => library("acos"),
            F::Atan => library("atan"),
            F::Sinh => library("sinh"),
            F::Cosh => library("cosh"),
            F::Tanh => library("tanh"),
            F::Asinh => library("asinh"),
            F::Acosh => library("acosh"),
            F::Atanh => library("atanh"),
            F::Exp => library("exp"),
            F::Exp2 => library("exp2"),
            F::Log => library("log"),
            F::Log2 => library("log2"),

            F::Dot4I8Packed => packed_dot(Scalar::I32),
            F::Dot4U8Packed => packed_dot(Scalar::U32),
            F::Normalize => {
                let length = self.pin(&formulas::length(a));
                a.map(|x| x / &length)
            }

            F::CountLeadingZeros => a.map(Number::leading_zeros),
            F::CountTrailingZeros => a.map(Number::trailing_zeros),
            F::CountOneBits => a.map(Number::one_bits),
            F::ReverseBits => a.map(Number::reverse_bits),
            F::FirstLeadingBit => a.map(Number::first_leading_bit),
            F::FirstTrailingBit => a.map(Number::first_trailing_bit),
            F::ExtractBits => a.map(|x| x.extract_bits(b.number(), c.number())),
            F::InsertBits => {
                Value::zip([a, b], |[x, field]| x.insert_bits(field, c.number(), d.number()))
            }

            F::Pack4x8snorm | F::Pack2x16snorm => bits::pack_norm(a, Scalar::I32).into(),
            F::Pack4x8unorm | F::Pack2x16unorm => bits::pack_norm(a, Scalar::U32).into(),
            F::Pack2x16float => bits::pack(&a.map(|x| x.convert(Scalar::F16).bits())).into(),
            F::Pack4xI8 | F::Pack4xU8 => bits::pack(a).into(),
            F::Pack4xI8Clamp => bits::pack(&a.map(|x| x.clamp(-128.0, 127.0))).into(),
            F::Pack4xU8Clamp => bits::pack(&a.map(|x| x.clamp(0.0, 255.0))).into(),
            F::Unpack4x8snorm => bits::unpack_norm(a, 4, Scalar::I32),
            F::Unpack4x8unorm => bits::unpack_norm(a, 4, Scalar::U32),
            F::Unpack2x16snorm => bits::unpack_norm(a, 2, Scalar::I32),
            F::Unpack2x16unorm => bits::unpack_norm(a, 2, Scalar::U32),
            F::Unpack2x16float => {
                bits::unpack(a, 2, Scalar::U32).map(|half| half.bits_as(Scalar::F16).widened())
            }
            F::Unpack4xI8 => bits::unpack(a, 4, Scalar::I32),
            F::Unpack4xU8 => bits::unpack(a, 4, Scalar::U32),
            _ => formulas::builtin(function, [a, b, c]),
        })
    }

    /// `modf` or `frexp`, each of which gives a struct.
    fn split(&mut self, function: MathFunction, argument: &Value) -> Translated<Value> {
        let sizes = [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad];
        let size = sizes.into_iter().find(|&size| size as usize == argument.parts().len());
        let (scalar, is_modf) = (argument.numbers()[0].scalar, function == MathFunction::Modf);
        let result = match is_modf {
            true => PredeclaredType::ModfResult { size, scalar },
            false => PredeclaredType::FrexpResult { size, scalar },
        };
        let ty = self.module.special_types.predeclared_types.get(&result);
        let ty = *ty.ok_or_else(|| Refusal::Unsupported(format!("{result:?}")))?;
        if is_modf {
            let whole = argument.map(|x| x.call("trunc", &[]));
            return self
                .compose(ty, vec![Value::zip([argument, &whole], |[x, w]| beyond(x, w)), whole]);
        }
        let fraction = argument.map(|x| {
            let wide = x.widened();
            formula(wide.scalar, format_args!("fraction_of({wide})")).convert(scalar)
        });
        let (Shape::Scalar(integer) | Shape::Vector { scalar: integer, .. }) =
            self.part_shape(self.shape(ty)?, 1)?.0
        else {
            unreachable!("an exponent is made of integers")
        };
        let exponent = argument.map(|x| {
            formula(Scalar::I32, format_args!("exponent_of({})", x.widened())).cast(integer)
        });
        self.compose(ty, vec![fraction, exponent])
    }
}

/// `x - whole`. Fused with a product that made `x`, it could have the wrong sign.
fn beyond(x: &Number, whole: &Number) -> Number {
    let (wide, whole) = (x.widened(), whole.widened());
    let name = if wide.scalar == Scalar::F32 { "__fsub_rn" } else { "__dsub_rn" };
    formula(wide.scalar, format_args!("{name}({wide}, {whole})")).convert(x.scalar)
}
