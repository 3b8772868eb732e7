// Sorts at most one tile in place, by every digit in turn.

@group(0) @binding(1) var<storage, read_write> keys: array<StoredKey>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let first = first_held_by(thread);
    var own_keys: Items;
    var own_values: Items;
    // A thread writes only the indices that it has read, so storage needs no barrier.
    for (var k = 0u; k < PER_THREAD; k++) {
        let i = first + k * TEAM;
        own_keys[k] = last_key();
        if i < this_pass.len {
            own_keys[k] = unpack_key(keys[i]);
            own_values[k] = load_value(i);
        }
    }
    for (var place = 0u; place < KEY_BYTES; place++) {
        var slots: Slots;
        rank(thread, &own_keys, place, &slots);
        exchange(&own_keys, KEY_BYTES, &slots, first, TEAM);
        exchange(&own_values, VALUE_BYTES, &slots, first, TEAM);
    }
    for (var k = 0u; k < PER_THREAD; k++) {
        let i = first + k * TEAM;
        if i < this_pass.len {
            keys[i] = pack_key(own_keys[k]);
            store_value(i, own_values[k]);
        }
    }
}
