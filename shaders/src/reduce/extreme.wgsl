alias Partial = Key;
alias Final = Value;

fn identity() -> Partial {
    return LOWEST_KEY;
}

fn lift(value: Value, position: u32) -> Partial {
    return rank(to_key(value));
}

fn combine(a: Partial, b: Partial) -> Partial {
    return max(a, b);
}

fn finish(partial: Partial) -> Final {
    return from_key(select(~partial, partial, LARGEST));
}
