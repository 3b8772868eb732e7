@group(0) @binding(2) var<storage, read> carries: array<Partial>;

fn carry_into(tile_index: u32) -> Partial {
    return carries[tile_index];
}
