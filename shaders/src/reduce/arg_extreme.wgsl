struct Partial { rank: Key, position: u32 }
alias Final = u32;

fn identity() -> Partial {
    return Partial(Key(0), 0xffffffffu);
}

fn lift(value: Value, position: u32) -> Partial {
    return Partial(rank(equate_zeros(to_key(value))), position);
}

fn combine(a: Partial, b: Partial) -> Partial {
    let b_wins = (b.rank > a.rank) | ((b.rank == a.rank) & (b.position < a.position));
    return Partial(select(a.rank, b.rank, b_wins), select(a.position, b.position, b_wins));
}

fn finish(partial: Partial) -> Final {
    return partial.position;
}
