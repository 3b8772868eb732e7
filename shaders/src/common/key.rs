//! Unsigned integers that order as the numbers they stand for.
//!
//! Comparing keys is exact on every device. Comparing floats is not: WGSL lets a compiler assume
//! that there are no NaNs or infinities, and flush small values to zero.

use gpureel_recording::{Scalar, nearest_f16};

/// The size of the key of a `scalar`.
pub(crate) fn key_bytes(scalar: Scalar) -> u64 {
    scalar.size_bytes().max(4).into()
}

/// Defines, for an existing `Value` that is `scalar`: `Key`, `MAX_KEY`, `LOWEST_KEY` (of minus
/// infinity or the smallest integer), `to_key`, `from_key`, `is_nan_key` and `equate_zeros`.
pub(crate) fn key_wgsl(scalar: Scalar) -> String {
    let (key, suffix, bits) =
        if key_bytes(scalar) == 8 { ("u64", "lu", 64) } else { ("u32", "u", 32) };
    let (max, sign) = (u64::MAX >> (64 - bits), 1u64 << (bits - 1));
    let common = format!(
        "alias Key = {key};\nconst MAX_KEY = {max}{suffix};\nconst SIGN = {sign}{suffix};\n"
    );
    let specific = match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => {
            let lowest = key_of_float(f64::NEG_INFINITY, scalar);
            let float = include_str!("float_key.wgsl");
            format!("alias Float = f{bits};\nconst LOWEST_KEY = {lowest}{suffix};\n{float}")
        }
        _ => {
            let flip = if matches!(scalar.widened(), Scalar::I32 | Scalar::I64) {
                "SIGN"
            } else {
                "Key(0)"
            };
            format!("const FLIP = {flip};\n{}", include_str!("integer_key.wgsl"))
        }
    };
    common + &specific
}

/// The key of the `scalar` nearest to `value`, with -0 as +0.
pub(crate) fn key_of_float(value: f64, scalar: Scalar) -> u64 {
    let (bits, sign) = match scalar {
        Scalar::F64 => (value.to_bits(), 1 << 63),
        Scalar::F16 => (nearest_f16(value).to_f32().to_bits().into(), 1 << 31),
        _ => ((value as f32).to_bits().into(), 1 << 31),
    };
    if bits > sign { !bits & (sign - 1) } else { bits | sign }
}
