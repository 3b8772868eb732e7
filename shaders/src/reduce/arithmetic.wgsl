alias Final = Value;

fn identity() -> Partial {
    return Partial(MULTIPLIES);
}

fn lift(value: Value, position: u32) -> Partial {
    return Partial(value);
}

fn combine(a: Partial, b: Partial) -> Partial {
    if MULTIPLIES {
        return a * b;
    }
    return a + b;
}

fn finish(partial: Partial) -> Final {
    return Final(partial);
}
