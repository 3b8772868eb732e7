// A word of 8- or 16-bit elements. Past the last element it is padding.
fn stored(i: u32) -> Value {
    const BITS = 32u / PER_STORE;
    var word = Value(0);
    for (var part = 0u; part < PER_STORE; part++) {
        if i * PER_STORE + part < len {
            word = insertBits(word, source(i * PER_STORE + part), part * BITS, BITS);
        }
    }
    return word;
}
