fn to_key(value: Value) -> Key {
    let bits = bitcast<Key>(Float(value));
    return bits ^ select(SIGN, MAX_KEY, bits >= SIGN);
}

fn from_key(key: Key) -> Value {
    return Value(bitcast<Float>(key ^ select(MAX_KEY, SIGN, key >= SIGN)));
}

fn is_nan_key(key: Key) -> bool {
    return key - LOWEST_KEY > ~LOWEST_KEY - LOWEST_KEY;
}

fn equate_zeros(key: Key) -> Key {
    return select(key, SIGN, key == ~SIGN);
}
