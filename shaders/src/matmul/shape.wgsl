// Every kernel cuts `k` into `parts`, and writes sums of shape [batch, m, parts, n].

struct Shape {
    m: u32,
    k: u32,
    n: u32,
    parts: u32,
    part_len: u32,
    // Elements from one matrix of the batch to the next: zero for an operand that is broadcast.
    a_stride: u32,
    b_stride: u32,
    // All of the sums.
    results: u32,
    groups: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read_write> output: array<OutputUnit>;
@group(0) @binding(2) var<storage, read> a: array<InputUnit>;
@group(0) @binding(3) var<storage, read> b: array<InputUnit>;
