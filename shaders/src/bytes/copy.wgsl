@group(0) @binding(2) var<storage, read> source: array<u32>;

fn new_word(destination_byte: u32) -> u32 {
    // One word ahead, because the first word can start up to three bytes before the source does.
    let ahead = destination_byte + 4u + span.from_bytes - span.to_bytes;
    let shift = 8u * (ahead % 4u);
    // Bytes from a clamped index lie outside the span, and the caller masks them.
    let low = source[max(ahead / 4u, 1u) - 1u];
    if shift == 0u {
        return low;
    }
    let high = source[min(ahead / 4u, arrayLength(&source) - 1u)];
    return (low >> shift) | (high << (32u - shift));
}
