//! Has `wesl` parse the modules, follow names through their scopes, and drop what is not reached.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use wesl::syntax::{
    AddressSpace, Attribute, ConstAssert, DeclarationKind, Expression, GlobalDeclaration, Ident,
    ImportContent, ImportItem, ImportStatement, PathOrigin, Span, Spanned, TranslationUnit,
    TypeExpression,
};
use wesl::{CompileOptions, Mangler, ModulePath, ResolveError, Resolver};

use super::load::{Module, Reference};
use super::scan::{Kind, Token, scan};
use super::splice::Spliced;
use super::{Place, Sources};
use crate::suggest;

/// `wesl` is told to rename declaration 7 to `__7`. No WGSL name can start like that.
const MARK: &str = "__";

/// A declaration at the top level of a module.
pub(super) struct Declaration {
    pub(super) place: Place,
    /// A `const_assert` has none.
    pub(super) name: Option<String>,
    /// Whether the host finds it by name: a binding, an override or an entry point.
    pub(super) is_interface: bool,
    pub(super) is_function: bool,
    /// Each name in its text, with the index of the declaration that it means, if it means one.
    /// `None` if the shader does not reach it.
    pub(super) names: Option<Vec<(Token, Option<usize>)>>,
}

/// The modules as `wesl` sees them: `package::m0`, `package::m1` and so on.
#[derive(Default)]
struct Package {
    /// The span of each declaration here is its index in `declarations`.
    units: Vec<TranslationUnit>,
    declarations: Vec<Declaration>,
    by_name: HashMap<(usize, String), usize>,
}

fn path_of(module: usize) -> ModulePath {
    ModulePath::new(PathOrigin::Absolute, vec![format!("m{module}")])
}

fn module_at(path: &ModulePath) -> Option<usize> {
    path.last()?.strip_prefix('m')?.parse().ok()
}

impl Resolver for Package {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        self.resolve_module(path).map(|unit| unit.to_string().into())
    }

    fn resolve_module(&self, path: &ModulePath) -> Result<TranslationUnit, ResolveError> {
        let unit = module_at(path).and_then(|module| self.units.get(module)).cloned();
        unit.ok_or_else(|| ResolveError::ModuleNotFound(path.clone(), "not loaded".to_owned()))
    }
}

impl Mangler for Package {
    fn mangle(&self, path: &ModulePath, name: &str) -> String {
        let index = module_at(path).and_then(|module| self.by_name.get(&(module, name.to_owned())));
        index.map_or_else(|| name.to_owned(), |index| format!("{MARK}{index}"))
    }
}

/// Every declaration of every module, in order.
pub(super) fn resolve(sources: &Sources) -> Result<Vec<Declaration>, String> {
    let mut package = Package::default();
    for module in 0..sources.modules.len() {
        package.parse(sources, module)?;
    }
    for module in 0..sources.modules.len() {
        package.check_references(sources, module)?;
    }
    // What the shader imports is kept even if unused, since it may be an entry point.
    let imported = sources.modules[0].imports.iter().map(|(name, _)| mention(name));
    package.units[0].global_declarations.extend(imported);

    // wesl does not know all of wgpu's builtins, so validation is left to naga.
    let options = CompileOptions {
        validate: false,
        condcomp: false,
        keep_root: true,
        mangle_root: true,
        ..CompileOptions::default()
    };
    let linked = wesl::compile(&path_of(0), &package, &package, &options)
        .map_err(|error| format!("its imports cannot be linked: {error}"))?;
    let mut declarations = package.declarations;
    for reached in &linked.syntax.global_declarations {
        if let Some(declaration) = declarations.get_mut(reached.span().start) {
            let (place, marked) = (&declaration.place, reached.to_string());
            let names = meanings(&sources.modules[place.module], &place.range, &marked)
                .ok_or_else(|| sources.report_at(place, "this is not a valid declaration"))?;
            declaration.names = Some(names);
        }
    }
    Ok(declarations)
}

impl Package {
    fn parse(&mut self, sources: &Sources, index: usize) -> Result<(), String> {
        let module = &sources.modules[index];
        let masked = mask(module, index);
        let mut unit = masked.text.parse::<TranslationUnit>().map_err(|error| {
            let (range, message) = syntax_error(error.into(), &masked.text);
            sources.report_at(&masked.origin(range), &message)
        })?;
        if !unit.imports.is_empty() || !unit.global_directives.is_empty() {
            let problem = "an import or a directive cannot have attributes";
            let start = masked.text.find('@').unwrap_or_default();
            return Err(sources.report_at(&masked.origin(start..start + 1), problem));
        }
        unit.imports = module.imports.iter().map(import).collect();
        unit.remove_voids();
        for parsed in &mut unit.global_declarations {
            let (id, declaration) =
                (self.declarations.len(), describe(parsed, masked.origin(parsed.span().range())));
            if let Some(name) = &declaration.name
                && let Some(first) = self.by_name.insert((index, name.clone()), id)
            {
                let places = [self.declarations[first].place.clone(), declaration.place];
                let problem = format!("`{name}` is declared twice");
                return Err(sources.report(&problem, places.map(|at| (at, "")), Vec::new()));
            }
            self.declarations.push(declaration);
            let node = std::mem::replace(parsed.node_mut(), GlobalDeclaration::Void);
            *parsed = Spanned::new(node, Span::new(id..id));
        }
        self.units.push(unit);
        Ok(())
    }

    /// `wesl` would not say on which line these mistakes are.
    fn check_references(&self, sources: &Sources, module: usize) -> Result<(), String> {
        let Module { imports, paths, .. } = &sources.modules[module];
        let refuse = |reference: &Reference, problem: String| {
            Err(sources.report_at(&Place { module, range: reference.range.clone() }, &problem))
        };
        for (position, (name, reference)) in imports.iter().enumerate() {
            if imports[..position].iter().any(|(earlier, _)| earlier == name) {
                return refuse(reference, format!("`{name}` is imported twice"));
            }
            if self.by_name.contains_key(&(module, name.clone())) {
                return refuse(reference, format!("`{name}` is both imported and declared"));
            }
        }
        for reference in imports.iter().map(|(_, reference)| reference).chain(paths) {
            let Reference { module: other, name, .. } = reference;
            if !self.by_name.contains_key(&(*other, name.clone())) {
                let declared = self.declarations.iter().filter(|d| d.place.module == *other);
                let hint = suggest::hint(name, declared.filter_map(|d| d.name.as_deref()));
                let label = &sources.modules[*other].label;
                return refuse(reference, format!("`{label}` declares no `{name}`; {hint}"));
            }
        }
        Ok(())
    }
}

/// The module without what `wesl` need not see. Its lexer drops literals that it cannot read, such
/// as `0x1p-3f`, and its parser refuses builtins that are newer than it is.
fn mask(module: &Module, index: usize) -> Spliced {
    let mut paths = module.paths.iter().peekable();
    let edits = module.tokens.iter().filter_map(|token| {
        let edit = match token.kind {
            Kind::Number => "0".to_owned(),
            Kind::Bitwise => " + ".to_owned(),
            Kind::Logical => " && ".to_owned(),
            Kind::FixedAttribute => "@invariant ".to_owned(),
            Kind::Import | Kind::Directive => " ".to_owned(),
            _ => {
                let path = paths.next_if(|path| path.range == token.range)?;
                format!("{}::{}", path_of(path.module), path.name)
            }
        };
        Some((token.range.clone(), edit))
    });
    let mut masked = Spliced::default();
    masked.append(&module.text, &Place { module: index, range: 0..module.text.len() }, edits);
    masked
}

fn import((name, reference): &(String, Reference)) -> ImportStatement {
    let (ident, rename) = (Ident::new(reference.name.clone()), Some(Ident::new(name.clone())));
    ImportStatement {
        attributes: Vec::new(),
        path: Some(path_of(reference.module)),
        content: ImportContent::Item(ImportItem { ident, rename }),
    }
}

/// A `const_assert` of `name`, whose span is that of no declaration.
fn mention(name: &str) -> Spanned<GlobalDeclaration> {
    let ident = Ident::new(name.to_owned());
    let expression = Expression::from(TypeExpression { path: None, ident, template_args: None });
    let assertion = ConstAssert { attributes: Vec::new(), expression: expression.into() };
    Spanned::new(assertion.into(), Span::new(usize::MAX..usize::MAX))
}

fn describe(parsed: &GlobalDeclaration, place: Place) -> Declaration {
    use AddressSpace::{Private, Workgroup};
    use Attribute::{Compute, Fragment, Vertex};
    let (ident, is_interface) = match parsed {
        GlobalDeclaration::Declaration(value) => match value.kind {
            DeclarationKind::Var(Some((Private | Workgroup, _))) => (Some(&value.ident), false),
            kind => (Some(&value.ident), kind.is_var() || kind.is_override()),
        },
        GlobalDeclaration::Function(function) => {
            let is_stage = |a: &Spanned<Attribute>| matches!(a.node(), Compute | Vertex | Fragment);
            (Some(&function.ident), function.attributes.iter().any(is_stage))
        }
        GlobalDeclaration::TypeAlias(alias) => (Some(&alias.ident), false),
        GlobalDeclaration::Struct(structure) => (Some(&structure.ident), false),
        GlobalDeclaration::ConstAssert(_) | GlobalDeclaration::Void => (None, false),
    };
    let (name, is_function) = (ident.map(Ident::to_string), parsed.is_function());
    Declaration { place, name, is_interface, is_function, names: None }
}

/// Pairs the names of a declaration as written with those of the same one as `wesl` `marked` it.
fn meanings(
    module: &Module,
    range: &Range<usize>,
    marked: &str,
) -> Option<Vec<(Token, Option<usize>)>> {
    let first = module.tokens.partition_point(|token| token.range.start < range.start);
    let within = module.tokens[first..].iter().take_while(|token| token.range.end <= range.end);
    let mut printed = scan(marked).into_iter().filter(Token::is_name).map(|t| &marked[t.range]);
    let pair = |token: &Token| {
        let name = printed.next()?;
        let meaning = match name == &module.text[token.range.clone()] {
            true => None,
            false => Some(name.strip_prefix(MARK)?.parse().ok()?),
        };
        Some((token.clone(), meaning))
    };
    let names = within.filter(|token| token.is_name()).map(pair).collect();
    printed.next().is_none().then_some(names)?
}

/// Where in `text` a parser's error is, and its message.
pub(super) fn syntax_error(error: wesl::Error, text: &str) -> (Range<usize>, String) {
    let wesl::Error::ParseError(error) = error else { return (0..0, error.to_string()) };
    let range = text.floor_char_boundary(error.span.start)..text.ceil_char_boundary(error.span.end);
    let message = error.error.to_string();
    // The parser goes on to list, by their internal names, all the tokens that could have come.
    let message = match message.split_once(", expected `") {
        Some((found, expected)) => {
            let is_few = expected.matches(", ").count() < 3 && !expected.contains("Tok");
            let expected = expected.trim_end_matches('`').replace(", ", " or ").replace('"', "`");
            let found = if found.contains("end of file") { found } else { "unexpected token" };
            if is_few { format!("{found}; expected {expected}") } else { found.to_owned() }
        }
        None => message,
    };
    (range, message)
}
