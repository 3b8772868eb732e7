//! Finds the few things in WGSL text that linking must know the exact place of.

use std::ops::Range;

use super::operators::Operators;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A word, or a path such as `a::b`, that is not a member access or an attribute's name.
    Name,
    /// A name that a `let`, `var`, `const`, parameter or member introduces.
    NewName,
    Number,
    /// A shift, or a binary `&`, `|` or `^`.
    Bitwise,
    /// `&&`, `||`, `==` or `!=`.
    Logical,
    /// An attribute whose arguments are fixed words, such as `@builtin(position)`.
    FixedAttribute,
    /// A whole `import` statement.
    Import,
    /// A whole `enable`, `requires` or `diagnostic` directive.
    Directive,
    /// A character that WGSL has no use for.
    Stray,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) range: Range<usize>,
}

impl Token {
    pub(super) fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::NewName)
    }
}

/// Whether `text` has an `import` or a path outside its comments.
pub(super) fn may_import(text: &str) -> bool {
    (text.contains("import") || text.contains("::"))
        && lexemes(text).any(|range| matches!(&text[range], "import" | "::"))
}

pub(super) fn scan(text: &str) -> Vec<Token> {
    let ranges: Vec<Range<usize>> = lexemes(text).collect();
    let at = |index: usize| ranges.get(index).map_or("", |range| &text[range.clone()]);
    let next = |from: usize, end: &str| (from..ranges.len()).find(|&index| at(index) == end);
    let mut tokens = Vec::new();
    let (mut first, mut depth, mut operators) = (0, 0, Operators::default());
    while first < ranges.len() {
        let (lexeme, before) = (at(first), at(first.wrapping_sub(1)));
        let starts_statement = depth == 0 && matches!(before, "" | ";" | "}");
        let through = |end| next(first, end).unwrap_or(ranges.len() - 1);
        let (kind, last) = match lexeme {
            "import" if starts_statement => (Some(Kind::Import), through(";")),
            "enable" | "requires" | "diagnostic" if starts_statement => {
                (Some(Kind::Directive), through(";"))
            }
            "@" if matches!(at(first + 1), "builtin" | "interpolate" | "diagnostic") => {
                (Some(Kind::FixedAttribute), through(")"))
            }
            // `wesl` prints `default` as `case default`.
            "case" => (None, first),
            _ if is_number(lexeme) => (Some(Kind::Number), first),
            _ if is_word(lexeme) && !matches!(before, "." | "@") => {
                let mut last = first;
                while at(last + 1) == "::" && is_word(at(last + 2)) {
                    last += 2;
                }
                let is_new = matches!(before, "let" | "var" | "const")
                    || at(last + 1) == ":"
                    || (before == ">" && at(last + 1) == "=");
                (Some(if is_new { Kind::NewName } else { Kind::Name }), last)
            }
            _ if lexeme.starts_with(is_stray) => (Some(Kind::Stray), first),
            _ if lexeme.len() > 1 => (None, first),
            _ => {
                depth += i32::from(lexeme == "{") - i32::from(lexeme == "}");
                let follows_operand =
                    is_word(before) || is_number(before) || matches!(before, ")" | "]");
                // Each character of a symbol is a lexeme.
                let (kind, len) = operators.read(&text[ranges[first].start..], follows_operand);
                (kind, first + len - 1)
            }
        };
        let range = ranges[first].start..ranges[last].end;
        tokens.extend(kind.map(|kind| Token { kind, range }));
        first = last + 1;
    }
    tokens
}

/// The words of a path such as `a::b`.
pub(super) fn segments(path: &str) -> Vec<String> {
    let words = lexemes(path).map(|range| &path[range]).filter(|lexeme| is_word(lexeme));
    words.map(str::to_owned).collect()
}

/// Words, numbers, `::` and single characters, without blanks and comments.
fn lexemes(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (position, &text[position..]);
            let first = rest.chars().next()?;
            let until = |ends: fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
            let (len, counts) = match first {
                _ if is_blank(first) => (first.len_utf8(), false),
                _ if rest.starts_with("//") => (until(is_line_break), false),
                _ if rest.starts_with("/*") => (block_comment_len(rest), false),
                _ if rest.starts_with("::") => (2, true),
                _ if is_number(rest) => (number_len(rest), true),
                _ if is_in_word(first) => (until(|c| !is_in_word(c)), true),
                _ => (first.len_utf8(), true),
            };
            position += len;
            if counts {
                return Some(start..position);
            }
        }
    })
}

fn block_comment_len(text: &str) -> usize {
    let (mut position, mut depth) = (0, 0);
    while let Some(pair) = text.as_bytes().get(position..position + 2) {
        let change = match pair {
            b"/*" => 1,
            b"*/" => -1,
            _ => 0,
        };
        position += if change == 0 { 1 } else { 2 };
        depth += change;
        if depth == 0 {
            return position;
        }
    }
    text.len()
}

fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let continues = |index: usize| match bytes[index] {
        b'+' | b'-' => bytes[index - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&index| !continues(index)).unwrap_or(bytes.len())
}

fn is_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && !is_number(text) && text.chars().all(is_in_word)
}

/// naga judges the characters outside ASCII.
fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c))
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

fn is_stray(c: char) -> bool {
    c.is_ascii_control() || "\"#$'?\\`".contains(c)
}
