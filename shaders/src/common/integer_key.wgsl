const LOWEST_KEY = Key(0);

fn to_key(value: Value) -> Key {
    return bitcast<Key>(value) ^ FLIP;
}

fn from_key(key: Key) -> Value {
    return bitcast<Value>(key ^ FLIP);
}

fn is_nan_key(key: Key) -> bool {
    return false;
}

fn equate_zeros(key: Key) -> Key {
    return key;
}
