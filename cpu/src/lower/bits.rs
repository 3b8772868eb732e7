//! The builtin functions that count, move and pack bits.

use gpureel_recording::formulas::norm_range;
use naga::Scalar;

use super::data::Data;
use super::number::Number;
use crate::ir::Unary;

impl Number<'_> {
    /// The bits of its register that are past its own.
    fn spare_bits(self) -> Self {
        self.register().integer(self.register_bit_count() - self.bit_count())
    }

    pub(super) fn leading_zeros(self) -> Self {
        (self.to_stored().unary(Unary::LeadingZeros) - self.spare_bits()).seen_as(self.scalar)
    }

    pub(super) fn trailing_zeros(self) -> Self {
        let count = self.register().unary(Unary::TrailingZeros).seen_as(self.scalar);
        count.min(self.integer(self.bit_count()))
    }

    pub(super) fn one_bits(self) -> Self {
        self.to_stored().unary(Unary::OneBits).seen_as(self.scalar)
    }

    pub(super) fn reverse_bits(self) -> Self {
        (self.register().unary(Unary::ReverseBits) >> self.spare_bits()).stored_as(self.scalar)
    }

    pub(super) fn first_trailing_bit(self) -> Self {
        self.equals(self.integer(0)).select(!self.integer(0), self.trailing_zeros())
    }

    pub(super) fn first_leading_bit(self) -> Self {
        let last = self.integer(self.bit_count() - 1);
        let unlike_sign = if self.is_signed() { self ^ self >> last } else { self };
        last - unlike_sign.leading_zeros()
    }

    /// The offset and the count of a field, cut to fit, and how many bits of the register it leaves.
    fn field(self, offset: Self, count: Self) -> [Self; 3] {
        let width = offset.integer(self.bit_count());
        let offset = offset.min(width);
        let count = count.min(width - offset);
        [offset, count, offset.integer(self.register_bit_count()) - count]
    }

    pub(super) fn extract_bits(self, offset: Self, count: Self) -> Self {
        let [offset, count, rest] = self.field(offset, count);
        let whole = self.seen_as(Scalar { width: self.scalar.width.max(4), ..self.scalar });
        let field = (whole << (rest - offset) >> rest).seen_as(self.scalar);
        count.differs_from(count.integer(0)).select(field, self.integer(0))
    }

    pub(super) fn insert_bits(self, new: Self, offset: Self, count: Self) -> Self {
        let ([offset, count, rest], old) = (self.field(offset, count), self.register());
        let ones = old.integer(-1) >> rest << offset;
        let mask = count.differs_from(count.integer(0)).select(ones, old.integer(0));
        (old & !mask | new.register() << offset & mask).stored_as(self.scalar)
    }
}

/// One `u32` from the low bits of each integer.
pub(super) fn pack<'a>(integers: &Data<'a>) -> Number<'a> {
    let bits = 32 / integers.parts().len() as i64;
    let place = |(index, part): (i64, Number<'a>)| {
        let part = part.register();
        (part & part.integer((1 << bits) - 1)) << part.integer(index * bits)
    };
    Data::from_iter((0..).zip(integers.numbers()).map(place)).fold(|all, part| all | part)
}

/// So many integers of type `scalar` from the fields of a `u32`.
pub(super) fn unpack(word: Number<'_>, count: i64, scalar: Scalar) -> Data<'_> {
    let (bits, word) = (32 / count, word.seen_as(scalar));
    let field = |index| word << word.integer(32 - bits * (index + 1)) >> word.integer(32 - bits);
    (0..count).map(field).collect()
}

pub(super) fn pack_norm<'a>(floats: &Data<'a>, scalar: Scalar) -> Number<'a> {
    let (least, scale) = norm_range(floats.parts().len() as u32, scalar);
    pack(&floats.map(|x| {
        let scaled = x.constant(0.5) + x.constant(scale) * x.clamp(least, 1.0);
        scaled.unary(Unary::Floor).convert(Scalar::I32)
    }))
}

pub(super) fn unpack_norm(word: Number<'_>, count: i64, scalar: Scalar) -> Data<'_> {
    let (least, scale) = norm_range(count as u32, scalar);
    unpack(word, count, scalar).map(|field| {
        let x = field.seen_as(Scalar::I32).convert(Scalar::F32);
        let x = x / x.constant(scale);
        if least < 0.0 { x.max(x.constant(least)) } else { x }
    })
}
