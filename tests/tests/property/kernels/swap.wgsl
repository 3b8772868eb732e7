@group(1) @binding(0) var<storage, read_write> other: array<u32>;

fn visit(thread: u32, at: u32, stamp: u32) {
    if thread < arrayLength(&other) {
        let other_at = spot(thread, arrayLength(&other));
        let held = dst[at];
        dst[at] = blend(other[other_at], stamp);
        other[other_at] = blend(held, stamp);
    }
}
