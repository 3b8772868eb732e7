// Writes the bytes of a span and keeps their neighbours. The file after this defines `new_word`.

struct Span { from_bytes: u32, to_bytes: u32, size_bytes: u32 }

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let end = span.to_bytes + span.size_bytes;
    let first = span.to_bytes / 4u + group.x * 256u + lane;
    for (var step = 0u; step < 256u; step += 64u) {
        let index = first + step;
        let start = index * 4u;
        if start >= end {
            return;
        }
        let bytes_before = max(span.to_bytes, start) - start;
        let bytes_after = start + 4u - min(end, start + 4u);
        let mask = (0xffffffffu << (8u * bytes_before)) & (0xffffffffu >> (8u * bytes_after));
        var word = new_word(start);
        if mask != 0xffffffffu {
            word = (word & mask) | (destination[index] & ~mask);
        }
        destination[index] = word;
    }
}
