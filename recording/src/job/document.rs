//! TOML values that know their line, with the checks that every part of a file needs.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xxhash_rust::xxh3::xxh3_128;

use super::bundle::{Files, NamedFile, ShaderReader};
use super::data::{self, Number};
use super::limits::Limit;
use super::{Array, invalid, survey};
use crate::text::normalise;
use crate::{Error, Location, Result, Scalar, suggest};

pub(super) struct Document {
    pub files: Files,
    pub shader_files: Arc<ShaderReader>,
    path: Arc<Path>,
    text: String,
    /// Found only once the text is known to be within its limits.
    newline_offsets: OnceLock<Vec<u32>>,
}

impl Document {
    pub fn new(text: &str, path: &Path) -> Self {
        Self::with_files(text, path, Files::beside(path))
    }

    pub fn with_files(text: &str, path: &Path, files: Files) -> Self {
        Self::verbatim(normalise(text), path, files)
    }

    /// Spans count the bytes of `text`, with any byte-order mark and carriage returns.
    pub fn verbatim(text: impl Into<String>, path: &Path, files: Files) -> Self {
        let (shader_files, text) = (Arc::new(ShaderReader::new(files.clone())), text.into());
        Self { files, shader_files, path: path.into(), text, newline_offsets: OnceLock::new() }
    }

    /// As much of the file as could be parsed, and its first syntax error or the limit that it passes.
    pub fn parse(&self) -> (Spanned<DeValue<'_>>, Option<Error>) {
        /// Every error is kept on the way, and a long text can have millions.
        const MAX_RECOVERED_BYTES: usize = 256 << 10;
        let value = |root: Spanned<_>| Spanned::new(root.span(), DeValue::Table(root.into_inner()));
        let start = &self.text[..self.text.floor_char_boundary(MAX_RECOVERED_BYTES)];
        let in_start = || DeTable::parse_recoverable(start);
        if let Err(error) = survey::check(&self.text) {
            return (value(in_start().0), Some(error.at(self.location(None))));
        }
        let (root, errors) = match DeTable::parse(&self.text) {
            Ok(root) => (root, Vec::new()),
            Err(_) if start.len() == self.text.len() => in_start(),
            Err(error) => (in_start().0, vec![error]),
        };
        let first = errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |s| s.start));
        let error = first.map(|error| {
            let line = error.span().map(|span| self.line_at(span.start));
            let hint = syntax_hint(&self.text, error).map(|hint| format!("; {hint}"));
            let message =
                format!("this is not valid TOML: {}{}", error.message(), hint.unwrap_or_default());
            invalid(message).at(self.location(line))
        });
        (value(root), error)
    }

    /// Of its text, and of the shader files that have been read for it.
    pub fn hashes(&self) -> Vec<(String, u128)> {
        let text = ("the recording file".to_owned(), xxh3_128(self.text.as_bytes()));
        [vec![text], self.shader_files.hashes()].concat()
    }

    pub fn root<'a>(&'a self, value: &'a Spanned<DeValue<'a>>) -> Node<'a> {
        Node { document: self, key: "", is_item: false, value }
    }

    pub fn location(&self, line: Option<u32>) -> Location {
        Location::in_file(self.path.clone(), line)
    }

    fn line_at(&self, offset: usize) -> u32 {
        let find = || self.text.match_indices('\n').map(|(offset, _)| offset as u32).collect();
        let offsets = self.newline_offsets.get_or_init(find);
        offsets.partition_point(|&newline| (newline as usize) < offset) as u32 + 1
    }

    fn location_of(&self, span: Range<usize>) -> Location {
        self.location(Some(self.line_at(span.start)))
    }
}

/// For a line that looks right: one with a path from Windows, or pasted from a page.
fn syntax_hint(text: &str, error: &toml::de::Error) -> Option<String> {
    if ["escaped value", "unicode value"].iter().any(|words| error.message().contains(words)) {
        return Some("a backslash in a string starts an escape, so write `/` in a path".to_owned());
    }
    let span = error.span()?;
    let end = text.ceil_char_boundary(span.end.max(span.start + 1));
    text.get(text.floor_char_boundary(span.start)..end)?.chars().find_map(|character| {
        match character {
            '“' | '”' | '‘' | '’' => Some(format!("`{character}` is a curly quote")),
            '\0' | '\u{a0}' | '\u{2000}'..='\u{200f}' | '\u{202f}' | '\u{3000}' | '\u{feff}' => {
                Some(format!("it has the invisible character U+{:04X}", u32::from(character)))
            }
            _ => None,
        }
    })
}

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub document: &'a Document,
    pub key: &'a str,
    is_item: bool,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub fn location(self) -> Location {
        self.document.location_of(self.value.span())
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        invalid(message).at(self.location())
    }

    pub fn unknown<'k>(
        self,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Error {
        self.error(format!("unknown {what} `{name}`; {}", suggest::choices(name, known)))
    }

    /// Refuses this value if it has more than `limit` of something.
    pub fn admit(self, limit: Limit, count: usize) -> Result<()> {
        limit.admit(count as u64).map_err(|problem| self.error(format!("`{}` {problem}", self.key)))
    }

    pub fn must_be(self, expected: impl Display) -> Error {
        let found = match self.value.get_ref() {
            DeValue::Array(items) => format!("a list of {}", items.len()),
            DeValue::Table(_) => "a table".to_owned(),
            _ => self.source().lines().next().unwrap_or_default().to_owned(),
        };
        let subject = if self.is_item { "each item of " } else { "" };
        self.error(format!("{subject}`{}` must be {expected}, not {found}", self.key))
    }

    fn source(self) -> &'a str {
        self.document.text.get(self.value.span()).unwrap_or_default()
    }

    /// The line on which the contents of a string start.
    pub fn first_line_of_string(self) -> u32 {
        let skips_newline =
            ["'''\n", "\"\"\"\n"].iter().any(|open| self.source().starts_with(open));
        self.document.line_at(self.value.span().start) + u32::from(skips_newline)
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    /// The digits of a string such as `"0x7fc00001"`, which gives the bits of a number.
    pub fn as_bits(self) -> Option<&'a str> {
        self.as_str()?.strip_prefix("0x").filter(|rest| !rest.starts_with('+'))
    }

    pub fn as_bool(self) -> Option<bool> {
        self.value.get_ref().as_bool()
    }

    pub fn as_integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn string(self) -> Result<&'a str> {
        self.as_str().ok_or_else(|| self.must_be("a string"))
    }

    pub fn boolean(self) -> Result<bool> {
        self.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    /// The file at this path, which is taken from the folder of the text. It need not exist.
    pub fn path(self) -> Result<NamedFile> {
        let written = self.string()?;
        let refuse = |problem| self.error(format!("the path `{written}` is refused: {problem}"));
        self.document.files.named(written).map_err(refuse)
    }

    pub fn span(self) -> Range<usize> {
        self.value.span()
    }

    pub fn number(self) -> Result<Number> {
        let number = match self.value.get_ref() {
            DeValue::Float(float) => (float.as_str().parse::<f64>().ok())
                .filter(|value| !value.is_infinite() || float.as_str().ends_with("inf"))
                .map(Number::Float),
            // TOML's integers end at `i64::MAX`.
            DeValue::String(digits) => digits.parse().ok().map(Number::Integer),
            _ => self.as_integer().map(Number::Integer),
        };
        number.ok_or_else(|| self.must_be("a number"))
    }

    /// Writes this number as a `scalar` at the start of `bytes`.
    pub fn store(self, scalar: Scalar, bytes: &mut [u8]) -> Result<()> {
        if let Some(digits) = self.as_bits() {
            let size = scalar.size_bytes() as usize;
            let bits = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 2 * size);
            let expected = || format!("`0x` and {} digits, as the bits of {scalar}", 2 * size);
            let bits = bits.ok_or_else(|| self.must_be(expected()))?;
            bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            return Ok(());
        }
        match self.number()?.store(scalar, bytes) {
            Some(_) => Ok(()),
            None => Err(self.must_be(data::describe_values(scalar))),
        }
    }

    /// This number as a `T`, which is one of the [`Scalar`] types.
    pub fn typed<T: Pod>(self) -> Result<T> {
        let mut value = T::zeroed();
        self.store(self.scalar::<T>()?, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn scalar<T: Pod>(self) -> Result<Scalar> {
        Scalar::of::<T>().ok_or_else(|| self.error(format!("`{}` takes no number", self.key)))
    }

    /// The value that this string names. `what` says what kind of name it is.
    pub fn choice<T>(
        self,
        what: &str,
        choices: impl IntoIterator<Item = (&'static str, T)> + Clone,
    ) -> Result<T> {
        let name = self.string()?;
        let found = choices.clone().into_iter().find(|(known, _)| *known == name);
        let names = || choices.into_iter().map(|(known, _)| known);
        found.map(|(_, value)| value).ok_or_else(|| self.unknown(what, name, names()))
    }

    /// A flat list of numbers.
    pub fn values(self, scalar: Scalar) -> Result<Array> {
        let items = self.list()?;
        let stride = scalar.size_bytes() as usize;
        let mut bytes = vec![0; items.len() * stride];
        let shape = [items.len() as u64];
        for (item, element) in items.zip(bytes.chunks_exact_mut(stride)) {
            item.store(scalar, element)?;
        }
        Array::from_bytes(scalar, &shape, bytes)
    }

    pub fn list(self) -> Result<impl ExactSizeIterator<Item = Node<'a>>> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.must_be("a list"))?;
        Ok(items.iter().map(move |value| Node { value, is_item: true, ..self }))
    }

    pub fn table(self) -> Result<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        Ok(Table { node: self, entries })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub node: Node<'a>,
    entries: &'a DeTable<'a>,
}

impl<'a> Table<'a> {
    pub fn entries(self) -> impl Iterator<Item = Node<'a>> {
        let document = self.node.document;
        (self.entries.iter()).map(move |(key, value)| Node {
            document,
            key: key.get_ref(),
            is_item: false,
            value,
        })
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries().find(|entry| entry.key == key)
    }

    pub fn key_span(self, key: &str) -> Option<Range<usize>> {
        self.entries.keys().find(|own| own.get_ref() == key).map(Spanned::span)
    }

    /// The entries of the table under `key`, which may be left out.
    pub fn entries_of(self, key: &str) -> Result<impl Iterator<Item = Node<'a>>> {
        Ok(self.get(key).map(Node::table).transpose()?.into_iter().flat_map(Table::entries))
    }

    /// The items of the list under `key`, which may be left out.
    pub fn items_of(self, key: &str) -> Result<impl Iterator<Item = Node<'a>>> {
        Ok(self.optional(key, Node::list)?.into_iter().flatten())
    }

    pub fn optional<T>(
        self,
        key: &str,
        parse: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(parse).transpose()
    }

    pub fn number_or<T: Pod>(self, key: &str, default: T) -> Result<T> {
        self.get(key).map_or(Ok(default), Node::typed)
    }

    pub fn choice_or<T>(
        self,
        key: &str,
        what: &str,
        choices: impl IntoIterator<Item = (&'static str, T)> + Clone,
        default: T,
    ) -> Result<T> {
        self.get(key).map_or(Ok(default), |node| node.choice(what, choices))
    }

    /// False if it is left out.
    pub fn flag(self, key: &str) -> Result<bool> {
        self.get(key).map_or(Ok(false), Node::boolean)
    }

    pub fn require(self, key: &str) -> Result<Node<'a>> {
        self.get(key).ok_or_else(|| self.node.error(format!("`{key}` is missing{}", self.place())))
    }

    pub fn allow_only(self, known: &[&str]) -> Result<()> {
        self.entries().find(|entry| !known.contains(&entry.key)).map_or(Ok(()), |entry| {
            let hint = suggest::choices(entry.key, known.iter().copied());
            Err(entry.error(format!("unknown key `{}`{}; {hint}", entry.key, self.place())))
        })
    }

    pub fn at_most_one_of(self, keys: &[&str]) -> Result<Option<Node<'a>>> {
        let mut given = self.entries().filter(|entry| keys.contains(&entry.key));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => Err(second.error(format!(
                "`{}` and `{}` cannot both be given{}",
                first.key,
                second.key,
                self.place()
            ))),
            (only, _) => Ok(only),
        }
    }

    pub fn one_of(self, keys: &[&str]) -> Result<Node<'a>> {
        self.at_most_one_of(keys)?.ok_or_else(|| {
            self.node.error(format!("one of `{}` is needed{}", keys.join("`, `"), self.place()))
        })
    }

    fn place(self) -> String {
        match self.node {
            Node { key: "", .. } | Node { is_item: true, .. } => String::new(),
            Node { key, .. } => format!(" in `{key}`"),
        }
    }
}
