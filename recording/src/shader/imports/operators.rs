//! Finds the operators that WGSL allows to be mixed only with parentheses.
//!
//! naga takes `a << 8 | b`, and `wesl` does not. A shader must not stop compiling when it gains an
//! import, so `wesl` is shown operators that mix freely in their place.

use super::scan::Kind;

/// Longest first, with what each is. Those of no kind are here so as not to be taken for shorter ones.
const SYMBOLS: [(&str, Option<Kind>); 15] = [
    ("<<=", None),
    (">>=", None),
    ("<<", Some(Kind::Bitwise)),
    (">>", Some(Kind::Bitwise)),
    ("||", Some(Kind::Logical)),
    ("&&", Some(Kind::Logical)),
    ("==", Some(Kind::Logical)),
    ("!=", Some(Kind::Logical)),
    ("<=", None),
    ("|=", None),
    ("&=", None),
    ("^=", None),
    ("|", Some(Kind::Bitwise)),
    ("^", Some(Kind::Bitwise)),
    ("&", Some(Kind::Bitwise)),
];

/// Follows WGSL's discovery of template lists, to tell a shift from the end of `array<vec2<f32>>`.
#[derive(Default)]
pub(super) struct Operators {
    depth: usize,
    /// The depth of each `<` that may have begun a template list.
    open: Vec<usize>,
}

impl Operators {
    /// The kind and the length of the symbol that `rest` starts with. It must be given every symbol.
    pub(super) fn read(&mut self, rest: &str, follows_operand: bool) -> (Option<Kind>, usize) {
        if rest.starts_with('>') && self.open.pop_if(|open| *open == self.depth).is_some() {
            return (None, 1);
        }
        let found = SYMBOLS.into_iter().find(|(symbol, _)| rest.starts_with(symbol));
        let (symbol, kind) = found.unwrap_or((rest.get(..1).unwrap_or_default(), None));
        match symbol {
            "<" => self.open.push(self.depth),
            "(" | "[" => self.depth += 1,
            ")" | "]" | "&&" | "||" => {
                self.open.retain(|&open| open < self.depth);
                self.depth = self.depth.saturating_sub(usize::from(kind.is_none()));
            }
            "=" | ";" | "{" | ":" => *self = Self::default(),
            _ => {}
        }
        // `&` also takes an address.
        (kind.filter(|_| follows_operand), symbol.len().max(1))
    }
}
