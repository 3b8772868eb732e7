//! Downloads as text.

use std::io::{self, Write};

use gpureel::JobOutput;

/// How many elements are shown at each end of a long download.
const SHOWN_PER_END: usize = 8;

pub fn shortened(out: &mut impl Write, downloads: &[(&JobOutput, &[u8])]) -> io::Result<()> {
    for (output, bytes) in downloads {
        let show = |bytes| output.elements(bytes).map(|element| element.to_string());
        let end_bytes = SHOWN_PER_END * output.scalar().size_bytes() as usize;
        let shown: Vec<String> = if bytes.len() <= 2 * end_bytes {
            show(bytes).collect()
        } else {
            let (head, tail) = (&bytes[..end_bytes], &bytes[bytes.len() - end_bytes..]);
            show(head).chain(["...".to_owned()]).chain(show(tail)).collect()
        };
        let (name, scalar, shape) = (output.name(), output.scalar(), output.shape());
        writeln!(out, "{name}: {scalar}{shape:?} = [{}]", shown.join(", "))?;
    }
    Ok(())
}

/// Streams the elements, since a tree of JSON values would be many times their size.
pub fn json(out: &mut impl Write, downloads: &[(&JobOutput, &[u8])]) -> io::Result<()> {
    let separator = |index| if index == 0 { "" } else { ", " };
    write!(out, "{{\"downloads\": {{")?;
    for (index, (output, bytes)) in downloads.iter().enumerate() {
        write!(out, "{}{}: [", separator(index), serde_json::Value::from(output.name()))?;
        for (index, element) in output.elements(bytes).enumerate() {
            let quote = if element.is_finite() { "" } else { "\"" };
            write!(out, "{}{quote}{element}{quote}", separator(index))?;
        }
        write!(out, "]")?;
    }
    writeln!(out, "}}}}")
}
