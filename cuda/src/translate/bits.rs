//! The builtin functions that count, move and pack bits.

use gpureel_recording::formulas::norm_range;
use naga::Scalar;

use super::number::{Number, formula, scalar_name, word};
use super::value::Value;

impl Number {
    /// An intrinsic on the bits of its register, by its name for 32 of them.
    fn intrinsic(&self, name: &str) -> Self {
        let (bits, suffix) = (self.bits(), if self.scalar.width == 8 { "ll" } else { "" });
        // Their results are signed or not, depending on the version of CUDA.
        formula(bits.scalar, format_args!("(({}){name}{suffix}({bits}))", scalar_name(bits.scalar)))
    }

    /// The bits of its register that are past its own.
    fn spare_bits(&self) -> Self {
        self.register().constant(32_u32.saturating_sub(self.bit_count()).into())
    }

    pub(super) fn leading_zeros(&self) -> Self {
        (self.intrinsic("__clz") - self.spare_bits()).cast(self.scalar)
    }

    pub(super) fn trailing_zeros(&self) -> Self {
        self.reverse_bits().leading_zeros()
    }

    pub(super) fn one_bits(&self) -> Self {
        self.intrinsic("__popc").cast(self.scalar)
    }

    pub(super) fn reverse_bits(&self) -> Self {
        (self.intrinsic("__brev") >> self.spare_bits()).cast(self.scalar)
    }

    pub(super) fn first_trailing_bit(&self) -> Self {
        self.intrinsic("__ffs").cast(self.scalar) - self.constant(1.0)
    }

    pub(super) fn first_leading_bit(&self) -> Self {
        let last = self.constant((self.bit_count() - 1).into());
        let unlike_sign = if self.is_signed() { self ^ (self >> &last) } else { self.clone() };
        last - unlike_sign.leading_zeros()
    }

    pub(super) fn extract_bits(&self, offset: &Self, count: &Self) -> Self {
        formula(self.scalar, format_args!("extract_bits({self}, {offset}, {count})"))
    }

    pub(super) fn insert_bits(&self, field: &Self, offset: &Self, count: &Self) -> Self {
        formula(self.scalar, format_args!("insert_bits({self}, {field}, {offset}, {count})"))
    }
}

/// One `u32` from the low bits of each integer.
pub(super) fn pack(integers: &Value) -> Number {
    let bits = 32 / integers.parts().len() as u32;
    let place = |(index, part): (u32, Number)| {
        (part.register() & word((1 << bits) - 1)) << word(index * bits)
    };
    Value::from_iter((0..).zip(integers.numbers()).map(place)).fold(|all, part| all | part)
}

/// So many integers of type `scalar` from the fields of a `u32`.
pub(super) fn unpack(packed: &Value, count: u32, scalar: Scalar) -> Value {
    let (bits, packed) = (32 / count, packed.number().cast(scalar));
    (0..count).map(|index| packed.extract_bits(&word(index * bits), &word(bits))).collect()
}

pub(super) fn pack_norm(floats: &Value, scalar: Scalar) -> Number {
    let (least, scale) = norm_range(floats.parts().len() as u32, scalar);
    pack(&floats.map(|x| {
        // Fused with the sum, the product could round a tie the other way than on other backends.
        let (x, scale) = (x.clamp(least, 1.0), x.constant(scale));
        let scaled = formula(Scalar::F32, format_args!("__fmul_rn({x}, {scale})"));
        (scaled + x.constant(0.5)).call("floor", &[]).cast(Scalar::I32)
    }))
}

pub(super) fn unpack_norm(packed: &Value, count: u32, scalar: Scalar) -> Value {
    let (least, scale) = norm_range(count, scalar);
    unpack(packed, count, scalar).map(|field| {
        let x = field.convert(Scalar::F32);
        (&x / x.constant(scale)).max(&x.constant(least))
    })
}
