const VALUE_BYTES = 0u;

fn load_value(i: u32) -> vec2u {
    return vec2u();
}

fn store_value(i: u32, value: vec2u) {}
