//! From one scalar type to another, by value or by bits.

use gpureel_recording::formulas::exact_range;
use naga::{Scalar, ScalarKind};

use super::number::{Number, formula, word};

fn unsigned(width: u8) -> Scalar {
    Scalar { kind: ScalarKind::Uint, width }
}

impl Number {
    /// As WGSL's `T(e)`.
    pub(super) fn convert(&self, to: Scalar) -> Self {
        match (self.scalar, to) {
            (from, to) if from == to => self.clone(),
            (_, Scalar::BOOL) => self.compare("!=", &self.constant(0.0)),
            (Scalar::BOOL, _) => self.select(&Self::of(to, 1.0), &Self::of(to, 0.0)),
            (_, Scalar::F16) => formula(to, format_args!("to_f16({})", self.cast(Scalar::F32))),
            (Scalar::F16, Scalar::F32) => formula(to, format_args!("from_f16({self})")),
            _ if self.is_float() && to.kind != ScalarKind::Float => self.saturated(to),
            _ => self.widened().cast(to),
        }
    }

    fn saturated(&self, to: Scalar) -> Self {
        let (least, greatest) = exact_range(self.scalar, to);
        // These saturate too, and make zero of a NaN as the CPU backend does.
        let instruction = match (self.scalar, to) {
            (Scalar::F32, Scalar::I32) => "__float2int_rz",
            (Scalar::F32, Scalar::U32) => "__float2uint_rz",
            _ => return self.widened().clamp(least, greatest).cast(to),
        };
        formula(to, format_args!("{instruction}({self})")).min(&Self::of(to, greatest))
    }

    /// Its bits, with zeros above, as the unsigned type of its register.
    pub(super) fn bits(&self) -> Self {
        let bits = match self.scalar {
            Scalar::F16 => formula(Scalar::U16, format_args!("{self}.bits")),
            Scalar::F32 => formula(Scalar::U32, format_args!("__float_as_uint({self})")),
            Scalar::F64 => formula(Scalar::I64, format_args!("__double_as_longlong({self})")),
            Scalar::BOOL => self.clone(),
            _ => self.cast(unsigned(self.scalar.width)),
        };
        bits.register()
    }

    /// The number of type `to` that has the low bits of this integer.
    pub(super) fn bits_as(&self, to: Scalar) -> Self {
        let from = |scalar| self.cast(scalar);
        match to {
            Scalar::F16 => formula(to, format_args!("f16{{{}}}", from(Scalar::U16))),
            Scalar::F32 => formula(to, format_args!("__uint_as_float({})", from(Scalar::U32))),
            Scalar::F64 => formula(to, format_args!("__longlong_as_double({})", from(Scalar::I64))),
            _ => from(to),
        }
    }
}

/// The numbers of type `to` that have the bytes of `from`.
pub(super) fn bitcast(from: &[Number], to: Scalar) -> Vec<Number> {
    let (from_bits, to_bits) = (from[0].bit_count(), u32::from(to.width) * 8);
    if from_bits == to_bits {
        return from.iter().map(|number| number.bits().bits_as(to)).collect();
    }
    if from_bits > to_bits {
        let part = |number: &Number, index| (number.bits() >> word(index * to_bits)).bits_as(to);
        return from.iter().flat_map(|n| (0..from_bits / to_bits).map(|i| part(n, i))).collect();
    }
    let place = |(index, part): (u32, &Number)| {
        part.bits().cast(unsigned(to.width)) << word(index * from_bits)
    };
    let whole = |parts: &[Number]| (0..).zip(parts).map(place).reduce(|all, part| all | part);
    let wholes = from.chunks((to_bits / from_bits) as usize).filter_map(whole);
    wholes.map(|bits| bits.bits_as(to)).collect()
}
