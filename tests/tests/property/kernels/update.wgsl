fn visit(thread: u32, at: u32, stamp: u32) {
    dst[at] = blend(dst[at], stamp);
}
