//! The keys of an entry of `[shaders]` whose file is PTX.

use super::bundle::NamedFile;
use super::document::{Node, Table};
use crate::shader::{Passing, ShaderFiles};
use crate::text::decode;
use crate::{Element, Result, Scalar, Shader};

/// Those that no other shader has.
pub(super) const KEYS: &[&str] = &["workgroup_size", "shared_bytes", "parameters"];

pub(super) const PASSINGS: [(&str, Passing); 3] =
    [("value", Passing::Value), ("reads", Passing::Reads), ("writes", Passing::Writes)];

/// Follows the size of a struct, as in `"12 bytes"`.
pub(super) const BYTES_SUFFIX: &str = " bytes";

pub(super) fn parse(table: Table, file: &NamedFile) -> Result<Shader> {
    table.allow_only(&[&["file", "entry"], KEYS].concat())?;
    let bytes = table.node.document.shader_files.read(file.path()).map_err(|e| file.error(&e))?;
    let mut builder = Shader::ptx(table.node.key, &decode(file.path(), bytes)?)
        .shared_bytes(table.number_or("shared_bytes", 0)?);
    if let Some(entry) = table.get("entry") {
        builder = builder.entry(entry.string()?);
    }
    if let Some(size) = table.optional("workgroup_size", workgroup_size)? {
        builder = builder.workgroup_size(size);
    }
    for node in table.items_of("parameters")? {
        let (parameter, keys) = (node.table()?, PASSINGS.map(|(key, _)| key));
        parameter.allow_only(&[&["name"][..], &keys].concat())?;
        let (name, ty) = (parameter.require("name")?.string()?, parameter.one_of(&keys)?);
        for (_, passing) in PASSINGS.into_iter().filter(|&(key, _)| key == ty.key) {
            builder = builder.parameter(name, passing, element(ty)?);
        }
    }
    builder.build_untrusted()
}

fn workgroup_size(node: Node) -> Result<[u32; 3]> {
    let items = node.list().ok().filter(|items| (1..=3).contains(&items.len()));
    let items = items.ok_or_else(|| node.must_be("a list of 1 to 3 integers"))?;
    let mut size = [1; 3];
    for (threads, item) in size.iter_mut().zip(items) {
        *threads = item.typed()?;
    }
    Ok(size)
}

fn element(node: Node) -> Result<Element> {
    let text = node.string()?;
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return node.choice("type", Scalar::ALL.map(|scalar| (scalar.name(), scalar.into())));
    }
    match text.strip_suffix(BYTES_SUFFIX).and_then(|digits| digits.parse().ok()) {
        Some(size_bytes @ 1..) => Ok(Element::opaque(size_bytes)),
        _ => Err(node.must_be(r#"a type such as "f32", or a size such as "12 bytes""#)),
    }
}
