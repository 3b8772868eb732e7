// The digits of a key: the bytes of an unsigned number that grows in the order asked for.
//
// A key's bits are held from the top of `x` down, with zeros after them.

const RADIX = 256u;
const SIGN = 0x80000000u;
const ALL = vec2(0xffffffffu);

// What stands for a key past the end. None comes after it.
fn last_key() -> vec2u {
    return select(~this_pass.flip, ALL, IS_FLOAT);
}

// The middle of the range, plus or minus the magnitude. That makes the two zeros equal. A NaN is last.
fn float_ordinal(key: vec2u) -> vec2u {
    let magnitude = vec2(key.x & ~SIGN, select(0u, key.y, KEY_BYTES == 8u));
    let borrow = u32(magnitude.y != 0u);
    let below = vec2(SIGN - magnitude.x - borrow, 0u - magnitude.y);
    let above = vec2(SIGN + magnitude.x, magnitude.y);
    let ordinal = select(above, below, (key.x ^ this_pass.flip.x) >= SIGN);
    return select(ordinal, ALL, magnitude.x + borrow > INFINITY);
}

// `place` counts bytes from the least significant.
fn digit_of(key: vec2u, place: u32) -> u32 {
    let ordinal = select(key ^ this_pass.flip, float_ordinal(key), IS_FLOAT);
    let word = select(ordinal.x, ordinal.y, KEY_BYTES == 8u && place < 4u);
    return (word >> ((place - KEY_BYTES) % 4u * 8u)) % RADIX;
}
