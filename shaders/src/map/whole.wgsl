fn stored(i: u32) -> Value {
    return source(i);
}
