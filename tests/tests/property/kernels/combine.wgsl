@group(0) @binding(1) var<storage, read> left: array<u32>;
@group(2) @binding(0) var<storage, read> right: array<u32>;
@group(2) @binding(1) var<storage, read_write> unused: array<u32>;

fn visit(thread: u32, at: u32, stamp: u32) {
    let both = blend(left[spot(thread, arrayLength(&left))], right[spot(thread, arrayLength(&right))]);
    dst[at] = blend(both, stamp);
}
