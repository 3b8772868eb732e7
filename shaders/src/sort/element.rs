//! How the kernels see keys and values: as two words of bits, whatever their type.

use gpureel_recording::{Order, Scalar};

use crate::common::bits_type;

/// Defines `StoredKey`, `KEY_BYTES`, `unpack_key`, `pack_key`, and all of `pass.wgsl` and
/// `digit.wgsl`.
pub(super) fn keys_wgsl(scalar: Scalar) -> String {
    // The top word of each.
    let infinity: Option<u32> = match scalar {
        Scalar::F16 => Some(0x7c00_0000),
        Scalar::F32 => Some(0x7f80_0000),
        Scalar::F64 => Some(0x7ff0_0000),
        _ => None,
    };
    format!(
        "const IS_FLOAT = {};\nconst INFINITY = {}u;\n{}{}{}",
        infinity.is_some(),
        infinity.unwrap_or(0),
        words_wgsl("Key", scalar),
        include_str!("pass.wgsl"),
        include_str!("digit.wgsl"),
    )
}

/// The `flip` of `pass.wgsl`.
pub(super) fn flip(scalar: Scalar, order: Order) -> [u32; 2] {
    let sign = if matches!(scalar, Scalar::I32 | Scalar::I64) { 1 << 31 } else { 0 };
    if order == Order::Descending { [!sign, !0] } else { [sign, 0] }
}

/// Defines `VALUE_BYTES`, `load_value` and `store_value`: by `accessors`, if there are values.
pub(super) fn values_wgsl(scalar: Option<Scalar>, accessors: &str) -> String {
    match scalar {
        Some(scalar) => words_wgsl("Value", scalar) + accessors,
        None => include_str!("no_values.wgsl").to_owned(),
    }
}

/// Converts between an element in a buffer and its bits, held from the top of a `vec2u`'s `x` down.
fn words_wgsl(name: &str, scalar: Scalar) -> String {
    let (unpacked, packed) = match scalar.size_bytes() {
        2 => ("vec2(bitcast<u32>(vec2(0h, stored)), 0u)", "bitcast<vec2<f16>>(words.x).y"),
        4 => ("vec2(stored, 0u)", "words.x"),
        _ => ("stored.yx", "words.yx"),
    };
    let (lower, upper) = (name.to_lowercase(), name.to_uppercase());
    format!(
        "alias Stored{name} = {};\nconst {upper}_BYTES = {}u;\n\
         fn unpack_{lower}(stored: Stored{name}) -> vec2u {{ return {unpacked}; }}\n\
         fn pack_{lower}(words: vec2u) -> Stored{name} {{ return {packed}; }}\n",
        bits_type(scalar),
        scalar.size_bytes(),
    )
}
