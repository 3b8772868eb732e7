//! Joins the declarations that a shader reaches into one text, where each has a name of its own.
//!
//! What the host finds by name always keeps it. Anything else keeps its name too, unless that word
//! has another meaning somewhere in the shader.

use std::error::Error;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use naga::Module;
use naga::valid::Capabilities;

use super::resolve::{Declaration, resolve};
use super::scan::{Kind, Token};
use super::splice::Spliced;
use super::{Place, Sources};
use crate::shader::validate;

/// Self-contained WGSL, and the modules that it was cut from.
#[derive(Debug)]
pub(crate) struct Linked {
    sources: Arc<Sources>,
    spliced: Spliced,
}

impl Linked {
    pub(super) fn new(sources: Arc<Sources>) -> Result<Self, String> {
        let mut spliced = Spliced::default();
        let root = &sources.modules[0];
        if root.tokens.is_empty() {
            let whole = Place { module: 0, range: 0..root.text.len() };
            spliced.append::<&str>(&root.text, &whole, []);
        } else {
            Linker::new(&sources, &resolve(&sources)?)?.write(&mut spliced)?;
        }
        Ok(Self { sources, spliced })
    }

    pub(crate) fn text(&self) -> &str {
        &self.spliced.text
    }

    /// The label and the text of the module that `span` came from, its place there, and whether that is
    /// the shader's own module.
    pub(crate) fn trace(&self, span: Range<usize>) -> (&str, &str, Range<usize>, bool) {
        let Place { module: index, range } = self.spliced.origin(span);
        let module = &self.sources.modules[index];
        (&module.label, &module.text, range, index == 0)
    }

    /// Parses and validates it.
    pub(crate) fn parse(&self) -> Result<Module, String> {
        let module = naga::front::wgsl::parse_str(self.text()).map_err(|error| {
            let notes = error.notes().map(|note| format!("note: {note}")).collect();
            self.report(error.message(), error.labels(), notes)
        })?;
        validate(&module, Capabilities::all()).map_err(|error| {
            let causes = std::iter::successors(error.source(), |&cause| cause.source());
            let labels = error.spans().map(|(span, label)| (*span, label.as_str()));
            let plainly = crate::shader::mismatched_operands(error.as_inner(), &module);
            self.report(
                &plainly.unwrap_or_else(|| error.to_string()),
                labels,
                causes.map(ToString::to_string).collect(),
            )
        })?;
        Ok(module)
    }

    /// An error of naga's about [`text`](Self::text), pointed at the modules.
    fn report<'a>(
        &self,
        message: &str,
        labels: impl Iterator<Item = (naga::Span, &'a str)>,
        notes: Vec<String>,
    ) -> String {
        let trace = |(span, label): (naga::Span, _)| {
            let range = span.to_range().filter(|_| !self.text().is_empty())?;
            Some((self.spliced.origin(range), label))
        };
        self.sources.report(message, labels.filter_map(trace), notes)
    }
}

struct Linker<'a> {
    sources: &'a Sources,
    declarations: &'a [Declaration],
    /// The bindings, overrides and entry points.
    interface: HashMap<&'a str, &'a Declaration>,
    /// What each declaration is called in the result.
    names: Vec<String>,
    /// Every word of the shader, and those made up so far.
    taken: HashSet<String>,
}

impl<'a> Linker<'a> {
    fn new(sources: &'a Sources, declarations: &'a [Declaration]) -> Result<Self, String> {
        let (interface, names, taken) = Default::default();
        let mut linker = Self { sources, declarations, interface, names, taken };
        // Locals and builtins at first.
        let mut in_use = HashSet::default();
        for declaration in declarations {
            for (token, meaning) in declaration.names.iter().flatten() {
                let word = linker.spelling(declaration, token);
                linker.taken.insert(word.to_owned());
                in_use.extend(meaning.is_none().then_some(word));
            }
            if let (Some(name), Some(_), true) =
                (&declaration.name, &declaration.names, declaration.is_interface)
                && let Some(other) = linker.interface.insert(name, declaration)
            {
                let problem = format!(
                    "two modules declare `{name}`, and bindings, overrides and entry points must \
                     have different names"
                );
                let places = [other, declaration].map(|d| (d.place.clone(), ""));
                return Err(sources.report(&problem, places, Vec::new()));
            }
        }
        in_use.extend(linker.interface.keys());
        for declaration in declarations {
            let name = declaration.name.as_deref().unwrap_or_default();
            let keeps = declaration.names.is_none() || declaration.is_interface;
            let name = match keeps || in_use.insert(name) {
                true => name.to_owned(),
                false => linker.fresh(name),
            };
            linker.names.push(name);
        }
        Ok(linker)
    }

    fn spelling(&self, declaration: &Declaration, token: &Token) -> &'a str {
        &self.sources.modules[declaration.place.module].text[token.range.clone()]
    }

    fn fresh(&mut self, name: &str) -> String {
        let mut candidates = (1..=usize::MAX).map(|number| format!("{name}_{number}"));
        candidates.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or_default()
    }

    fn write(mut self, spliced: &mut Spliced) -> Result<(), String> {
        let sources = self.sources;
        let mut append = |place: &Place, mut edits: Vec<_>| {
            edits.push((place.range.end..place.range.end, "\n".to_owned()));
            spliced.append(&sources.modules[place.module].text, place, edits);
        };
        let reached = || self.declarations.iter().filter(|d| d.names.is_some());
        let reached_modules: HashSet<usize> = reached().map(|d| d.place.module).collect();
        for (module, source) in sources.modules.iter().enumerate() {
            let counts = module == 0 || reached_modules.contains(&module);
            for token in source.tokens.iter().filter(|t| counts && t.kind == Kind::Directive) {
                append(&Place { module, range: token.range.clone() }, Vec::new());
            }
        }
        for declaration in reached() {
            let locals = self.rename_locals(declaration)?;
            let edits = declaration.names.iter().flatten().filter_map(|(token, meaning)| {
                let name = match meaning {
                    Some(index) => &self.names[*index],
                    None => locals.get(self.spelling(declaration, token))?,
                };
                Some((token.range.clone(), name.clone()))
            });
            append(&declaration.place, edits.collect());
        }
        Ok(())
    }

    /// The interface cannot give way, so a local that would hide part of it does.
    fn rename_locals(&mut self, within: &Declaration) -> Result<HashMap<&'a str, String>, String> {
        let names = || within.names.iter().flatten();
        let mut renamed = HashMap::default();
        for (token, _) in names().filter(|(_, meaning)| meaning.is_none()) {
            let word = self.spelling(within, token);
            let Some(&other) = self.interface.get(word) else { continue };
            let introduces = |(token, _): &(Token, _)| {
                token.kind == Kind::NewName && self.spelling(within, token) == word
            };
            if other.place.module != within.place.module && !names().any(introduces) {
                let here = Place { module: within.place.module, range: token.range.clone() };
                let problem = format!(
                    "`{word}` is a binding, override or entry point of another module; import it, \
                     or rename it if a builtin is meant here"
                );
                let labels = [(here, "not imported here"), (other.place.clone(), "")];
                return Err(self.sources.report(&problem, labels, Vec::new()));
            }
            // A use by its own name is already where no local hides it.
            let could_be_hidden = |(token, meaning): &(Token, Option<usize>)| {
                meaning.is_some_and(|index| self.names[index] == word)
                    && self.spelling(within, token) != word
            };
            if within.is_function && !renamed.contains_key(word) && names().any(could_be_hidden) {
                renamed.insert(word, self.fresh(word));
            }
        }
        Ok(renamed)
    }
}
