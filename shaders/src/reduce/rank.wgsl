// The highest rank wins, whether the largest or the smallest value is sought. A NaN outranks all.
fn rank(key: Key) -> Key {
    return select(select(~key, key, LARGEST), MAX_KEY, is_nan_key(key));
}
