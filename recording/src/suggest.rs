//! Hints for misspelt names.

/// More than any list of the format's own names.
const MAX_LISTED: usize = 128;
/// Comparing two names takes memory for the product of their lengths.
const MAX_COMPARED_BYTES: usize = 128;

/// A hint to append to an "unknown name" message: the nearest known name, or else all of them.
pub fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > MAX_LISTED => {
            let (first, more) = (known[..MAX_LISTED].join("`, `"), known.len() - MAX_LISTED);
            format!("expected one of `{first}` or {more} more")
        }
        None => format!("expected one of `{}`", known.join("`, `")),
    }
}

/// [`hint`] for a choice. A short list is given whole, since the nearest word may mean something else,
/// as `min` does beside `mean`.
#[cfg(feature = "files")]
pub(crate) fn choices<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_SHORT: usize = 24;
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(candidate) if (2..=MAX_SHORT).contains(&known.len()) => {
            format!("expected one of `{}`; did you mean `{candidate}`?", known.join("`, `"))
        }
        _ => hint(name, known),
    }
}

/// The known name that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known
        .filter(|candidate| name.len().max(candidate.len()) <= MAX_COMPARED_BYTES)
        .map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate))
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= name.chars().count().div_ceil(3))
        .map(|(_, candidate)| candidate)
}
