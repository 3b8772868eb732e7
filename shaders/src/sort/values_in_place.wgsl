@group(0) @binding(2) var<storage, read_write> values: array<StoredValue>;

fn load_value(i: u32) -> vec2u {
    return unpack_value(values[i]);
}

fn store_value(i: u32, value: vec2u) {
    values[i] = pack_value(value);
}
