// Changes the distance between rows. Padding in the destination repeats the end of its row.

struct Rows { from_pitch_bytes: u32, to_pitch_bytes: u32, row_bytes: u32 }

@group(0) @binding(2) var<storage, read> source: array<u32>;
@group(0) @binding(3) var<uniform> rows: Rows;

fn source_byte(destination_byte: u32) -> u32 {
    let within = destination_byte - span.to_bytes;
    let column = min(within % rows.to_pitch_bytes, rows.row_bytes - 1u);
    return span.from_bytes + within / rows.to_pitch_bytes * rows.from_pitch_bytes + column;
}

// Bytes from a clamped index lie outside the span, and the caller masks them.
fn word_around(byte: u32) -> u32 {
    return source[min(byte / 4u, arrayLength(&source) - 1u)];
}

fn new_word(destination_byte: u32) -> u32 {
    if (span.from_bytes | span.to_bytes | rows.row_bytes) % 4u == 0u {
        return word_around(source_byte(destination_byte));
    }
    var word = 0u;
    for (var index = 0u; index < 4u; index++) {
        let byte = source_byte(destination_byte + index);
        word |= ((word_around(byte) >> (8u * (byte % 4u))) & 0xffu) << (8u * index);
    }
    return word;
}
