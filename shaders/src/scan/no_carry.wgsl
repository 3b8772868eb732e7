fn carry_into(tile_index: u32) -> Partial {
    return identity();
}
