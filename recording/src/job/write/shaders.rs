//! The `[shaders]` table. A shader is saved with its imports linked in, and always with its checks.

use foldhash::HashMap;
use naga::ShaderStage;

use super::draws;
use super::resources::Names;
use super::value::{Key, Table, Value};
use crate::job::Bundle;
use crate::job::ptx::{BYTES_SUFFIX, PASSINGS};
use crate::{DrawShader, Element, Ptx, Shader, ShaderId};

/// Longer WGSL goes to a file of its own.
const MAX_EMBEDDED_BYTES: usize = 2048;

#[derive(Default)]
pub(super) struct Shaders {
    /// In the order of first use.
    entries: Vec<(String, Table)>,
    names: Names,
    /// The entry of each shader, by its id and its own name.
    by_id: HashMap<(ShaderId, String), String>,
    /// The same by what is written, since shaders that differ only in their checks are saved alike.
    by_keys: HashMap<(Table, Source, String), String>,
    /// The key that gives each source.
    sources: HashMap<Source, Table>,
}

impl Shaders {
    /// The name of its entry.
    pub fn compute(&mut self, shader: &Shader, bundle: &mut Bundle) -> String {
        self.entry(shader.kernel().id(), shader, bundle, || {
            if let Some(ptx) = shader.kernel().ptx() {
                return ptx_keys(ptx);
            }
            let entry = entry_point(shader, ShaderStage::Compute);
            Table::default()
                .with_some("entry", entry.filter(|_| count(shader, ShaderStage::Compute) > 1))
        })
    }

    pub fn draw(&mut self, draw: &DrawShader, bundle: &mut Bundle) -> String {
        let shader = draw.shader();
        self.entry(draw.id(), shader, bundle, || {
            let keys =
                Table::default().with_some("vertex", entry_point(shader, ShaderStage::Vertex));
            let keys = match entry_point(shader, ShaderStage::Fragment) {
                Some(fragment) => keys.with("fragment", fragment),
                None => keys.with_if(count(shader, ShaderStage::Fragment) > 0, "fragment", false),
            };
            keys.with_all(draws::state(draw.state()))
        })
    }

    pub fn write(&self, text: &mut String) {
        for (name, keys) in &self.entries {
            keys.write_section(&format!("[shaders.{}]", Key(name)), text);
        }
    }

    fn entry(
        &mut self,
        id: ShaderId,
        shader: &Shader,
        bundle: &mut Bundle,
        keys: impl FnOnce() -> Table,
    ) -> String {
        let identity = (id, shader.name().to_owned());
        if let Some(name) = self.by_id.get(&identity) {
            return name.clone();
        }
        let constants = shader.kernel().constants().iter();
        let constants = Table::from_iter(constants.map(|(name, &value)| (name, constant(value))));
        let keys = keys().with_unless("constants", constants, Table::default());
        let written = (keys, Source::of(shader), identity.1.clone());
        let name = self.by_keys.entry(written).or_insert_with_key(|(keys, source, own)| {
            let name = self.names.unique(own);
            let source =
                self.sources.entry(source.clone()).or_insert_with(|| source.key(&name, bundle));
            self.entries.push((name.clone(), keys.clone().with_all(source.clone())));
            name
        });
        self.by_id.insert(identity, name.clone());
        name.clone()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    Wgsl(String),
    Spirv(Vec<u8>),
    Ptx(String),
}

impl Source {
    /// Loading drops a byte-order mark and changes line ends, which mean nothing in WGSL.
    fn of(shader: &Shader) -> Self {
        if let Some(ptx) = shader.kernel().ptx() {
            return Self::Ptx(ptx.description.text.clone());
        }
        match shader.linked_wgsl().map(|text| text.trim_start_matches('\u{feff}')) {
            Some(text) => Self::Wgsl(text.replace("\r\n", "\n").replace('\r', "\n")),
            None => Self::Spirv(shader.kernel().source_bytes().to_vec()),
        }
    }

    /// Its `wgsl`, or a `file` that is named after `stem`.
    fn key(&self, stem: &str, bundle: &mut Bundle) -> Table {
        let (extension, bytes) = match self {
            Self::Wgsl(text) => {
                match Value::verbatim(text).filter(|_| text.len() <= MAX_EMBEDDED_BYTES) {
                    Some(embedded) => return Table::default().with("wgsl", embedded),
                    None => ("wgsl", text.as_bytes()),
                }
            }
            Self::Spirv(binary) => ("spv", binary.as_slice()),
            Self::Ptx(text) => ("ptx", text.as_bytes()),
        };
        Table::default().with("file", bundle.add_file(stem, extension, bytes.to_vec()))
    }
}

fn ptx_keys(Ptx { description, .. }: &Ptx) -> Table {
    let parameters = description.parameters.iter().map(|parameter| {
        let Element { scalar, size_bytes, .. } = parameter.element;
        let ty = scalar.map_or_else(|| format!("{size_bytes}{BYTES_SUFFIX}"), |s| s.to_string());
        let named = Table::default().with("name", parameter.name.as_str());
        PASSINGS.iter().fold(named, |table, &(key, passing)| {
            table.with_if(passing == parameter.passing, key, ty.as_str())
        })
    });
    Table::default()
        .with("entry", description.entry.as_str())
        .with("workgroup_size", Value::list(description.workgroup_size))
        .with_unless("shared_bytes", description.shared_bytes, 0)
        .with("parameters", Value::list(parameters))
}

fn entry_point(shader: &Shader, stage: ShaderStage) -> Option<&str> {
    let mut chosen = shader.kernel().module().entry_points.iter();
    chosen.find(|entry| entry.stage == stage).map(|entry| entry.name.as_str())
}

/// The entry points that the source offers for `stage`.
fn count(shader: &Shader, stage: ShaderStage) -> usize {
    shader.0.module.entry_points.iter().filter(|entry| entry.stage == stage).count()
}

fn constant(value: f64) -> Value {
    let whole = value as i64;
    if (whole as f64).to_bits() == value.to_bits() { whole.into() } else { value.into() }
}
