// `flip` has the bits to invert for the key's sign and the order, so neither needs another kernel.
// A kernel for one tile uses only that and `len`.
struct Pass { flip: vec2u, len: u32, place: u32, tiles: u32, tiles_per_block: u32, blocks: u32 }

@group(0) @binding(0) var<uniform> this_pass: Pass;
