//! Text put together from parts of modules, which remembers where each part came from.

use std::ops::Range;

use super::Place;

#[derive(Debug, Default)]
pub(super) struct Spliced {
    pub(super) text: String,
    pieces: Vec<Piece>,
}

#[derive(Debug)]
struct Piece {
    start: usize,
    from: Place,
    is_verbatim: bool,
}

impl Spliced {
    /// Appends `place` of `source`, with `edits` made. They must be in order and within it.
    pub(super) fn append<T: AsRef<str>>(
        &mut self,
        source: &str,
        place: &Place,
        edits: impl IntoIterator<Item = (Range<usize>, T)>,
    ) {
        let mut push = |range: Range<usize>, edit: Option<&str>| {
            let start = self.text.len();
            self.text.push_str(edit.unwrap_or(&source[range.clone()]));
            let from = Place { module: place.module, range };
            self.pieces.push(Piece { start, from, is_verbatim: edit.is_none() });
        };
        let mut position = place.range.start;
        for (range, edit) in edits {
            push(position..range.start, None);
            position = range.end;
            push(range, Some(edit.as_ref()));
        }
        push(position..place.range.end, None);
    }

    /// Where the bytes at `range` came from.
    pub(super) fn origin(&self, range: Range<usize>) -> Place {
        let piece_at = |offset: usize| {
            &self.pieces[self.pieces.partition_point(|piece| piece.start <= offset) - 1]
        };
        let trace = |piece: &Piece, offset: usize, otherwise: usize| match piece.is_verbatim {
            true => piece.from.range.end.min(piece.from.range.start + offset - piece.start),
            false => otherwise,
        };
        let (first, last) = (piece_at(range.start), piece_at(range.end.saturating_sub(1)));
        let start = trace(first, range.start, first.from.range.start);
        let end = match last.from.module == first.from.module {
            true => trace(last, range.end, last.from.range.end).max(start),
            false => start,
        };
        Place { module: first.from.module, range: start..end }
    }
}
