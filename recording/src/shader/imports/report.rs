//! Messages that quote the user's own files, laid out as naga's are.

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term;

use super::{Place, Sources};

impl Sources {
    pub(super) fn report_at(&self, place: &Place, message: &str) -> String {
        self.report(message, [(place.clone(), "")], Vec::new())
    }

    pub(super) fn report<'a>(
        &self,
        message: &str,
        labels: impl IntoIterator<Item = (Place, &'a str)>,
        notes: Vec<String>,
    ) -> String {
        let mut files = SimpleFiles::new();
        for module in &self.modules {
            // A message may end up on a terminal.
            let is_unsafe = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace();
            files.add(&module.label, module.text.replace(is_unsafe, " "));
        }
        let label = |(at, text): (Place, _)| Label::primary(at.module, at.range).with_message(text);
        let diagnostic = Diagnostic::error()
            .with_message(message)
            .with_labels_iter(labels.into_iter().map(label))
            .with_notes(notes);
        match term::emit_into_string(&term::Config::default(), &files, &diagnostic) {
            Ok(report) => report.trim_start_matches("error: ").trim_end().to_owned(),
            Err(_) => message.to_owned(),
        }
    }
}
