fn new_word(destination_byte: u32) -> u32 {
    return 0u;
}
