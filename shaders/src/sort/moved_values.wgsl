@group(0) @binding(5) var<storage, read> values: array<StoredValue>;
@group(0) @binding(6) var<storage, read_write> moved_values: array<StoredValue>;

fn load_value(i: u32) -> vec2u {
    return unpack_value(values[i]);
}

fn store_value(i: u32, value: vec2u) {
    moved_values[i] = pack_value(value);
}
