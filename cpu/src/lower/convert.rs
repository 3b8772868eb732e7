//! From one scalar type to another, by value or by bits.

use gpureel_recording::formulas::exact_range;
use naga::Scalar;

use super::number::{Number, register_type};
use crate::ir::{Type, Unary};

impl<'a> Number<'a> {
    /// As WGSL's `T(e)`.
    pub(super) fn convert(self, to: Scalar) -> Self {
        let like_target = self.seen_as(to);
        if self.scalar == to {
            return self;
        } else if to == Scalar::BOOL {
            return self.differs_from(self.constant(0.0));
        } else if self.scalar == Scalar::BOOL {
            return self.select(like_target.constant(1.0), like_target.constant(0.0));
        }
        let target = register_type(to);
        let saturates = self.scalar == Scalar::F32 && to.width == 4;
        let source = if self.is_float() && !like_target.is_float() && !saturates {
            let (least, greatest) = exact_range(self.scalar, to);
            self.clamp(least, greatest)
        } else {
            self
        };
        let keeps_bits = match (source.ty(), target) {
            (Type::F32 | Type::F64, _) | (_, Type::F32 | Type::F64) => source.ty() == target,
            (from, to) => from.is_wide() == to.is_wide(),
        };
        let converted = if keeps_bits { source } else { source.unary(Unary::Convert(target)) };
        converted.seen_as(to).narrowed()
    }

    /// What memory holds of it, as an unsigned integer of its register's width.
    pub(super) fn to_stored(self) -> Self {
        match self.scalar {
            Scalar::F16 => self.unary(Unary::ToF16Bits).register(),
            Scalar::I16 => self.seen_as(Scalar::U16).narrowed().register(),
            Scalar::BOOL => self.convert(Scalar::U32),
            _ => self.register(),
        }
    }

    /// The reverse of [`to_stored`](Self::to_stored). Bits past the width of `scalar` are ignored.
    pub(super) fn stored_as(self, scalar: Scalar) -> Self {
        match scalar {
            Scalar::F16 => self.unary(Unary::FromF16Bits).seen_as(scalar),
            Scalar::BOOL => self.convert(scalar),
            _ => self.seen_as(scalar).narrowed(),
        }
    }

    /// Its low and its high word.
    pub(super) fn halves(self) -> [Self; 2] {
        let bits = self.register();
        [bits, bits >> bits.integer(32)].map(|half| half.convert(Scalar::U32))
    }

    pub(super) fn joined([low, high]: [Self; 2], scalar: Scalar) -> Self {
        let [low, high] = [low, high].map(|half| half.register().convert(Scalar::U64));
        (low | high << high.integer(32)).seen_as(scalar)
    }
}

/// The numbers of type `to` that have the bytes of `from`.
pub(super) fn bitcast<'a>(from: &[Number<'a>], to: Scalar) -> Vec<Number<'a>> {
    let (from_bytes, to_bytes) = (from[0].scalar.width, to.width);
    let carrier = if from_bytes.max(to_bytes) == 8 { Scalar::U64 } else { Scalar::U32 };
    let bits = |number: &Number<'a>| number.to_stored().convert(carrier);
    let finish = |bits: Number<'a>| bits.convert(bits.seen_as(to).register().scalar).stored_as(to);
    let shift = |index: usize, bytes: u8| {
        from[0].seen_as(carrier).integer(index as i64 * i64::from(bytes) * 8)
    };
    if from_bytes >= to_bytes {
        let parts = |number| {
            (0..usize::from(from_bytes / to_bytes))
                .map(move |index| finish(bits(number) >> shift(index, to_bytes)))
        };
        return from.iter().flat_map(parts).collect();
    }
    let whole = |parts: &[Number<'a>]| {
        let placed = parts.iter().enumerate().map(|(i, part)| bits(part) << shift(i, from_bytes));
        placed.reduce(|all, part| all | part).map(finish)
    };
    from.chunks(usize::from(to_bytes / from_bytes)).filter_map(whole).collect()
}
