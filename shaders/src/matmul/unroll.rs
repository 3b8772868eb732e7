//! Loop unrolling, for which WGSL has no attribute.

/// Defines each of `counts`, and writes out every `for (var i = 0u; i < COUNT; i++) {` over one of
/// them. Such a loop ends at the next `}` that is indented as it is.
pub(super) fn unrolled(wgsl: &str, counts: &[(&str, u64)]) -> String {
    let mut text = constants(counts);
    write_out(&wgsl.lines().collect::<Vec<_>>(), counts, &mut text);
    text
}

pub(super) fn constants(values: &[(&str, u64)]) -> String {
    values.iter().map(|(name, value)| format!("const {name} = {value}u;\n")).collect()
}

fn write_out(mut lines: &[&str], counts: &[(&str, u64)], text: &mut String) {
    while let [line, rest @ ..] = lines {
        lines = rest;
        let Some((variable, count, body_len)) = counted_loop(line, rest, counts) else {
            text.extend([line.trim_start(), "\n"]);
            continue;
        };
        for value in 0..count {
            text.extend(["{\n", &constants(&[(variable, value)])]);
            write_out(&rest[..body_len], counts, text);
            text.push_str("}\n");
        }
        lines = &rest[body_len + 1..];
    }
}

/// The variable, the count and the number of lines in the body, if `line` starts such a loop.
fn counted_loop<'a>(
    line: &'a str,
    rest: &[&str],
    counts: &[(&str, u64)],
) -> Option<(&'a str, u64, usize)> {
    let (indent, header) = line.split_once("for (var ")?;
    let (variable, condition) = header.split_once(" = 0u; ")?;
    let is_bound = |name| condition == format!("{variable} < {name}; {variable}++) {{");
    let &(_, count) = counts.iter().find(|(name, _)| is_bound(name))?;
    let body_len = rest.iter().position(|line| line.strip_prefix(indent) == Some("}"))?;
    Some((variable, count, body_len))
}
