alias Partial = u32;
alias Final = u32;

fn identity() -> Partial {
    return 0u;
}

fn lift(value: u32, position: u32) -> Partial {
    return u32(value != 0u);
}

fn combine(a: Partial, b: Partial) -> Partial {
    return a + b;
}

fn finish(partial: Partial) -> Final {
    return partial;
}
