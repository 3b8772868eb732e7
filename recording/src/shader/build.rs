//! From source text to a module with only the chosen entry points, and no overrides left.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::Capabilities;
use naga::{Module, ScalarKind, ShaderStage};

use super::entries::entry_points;
use super::features::validate;
#[cfg(feature = "imports")]
use super::imports::{Imports, Linked};
use super::origin::Origin;
use super::{Checks, Kernel, Shader, ShaderId};
use crate::{DrawShader, DrawState, DrawStateParts, Error, ErrorKind, Result, suggest};

#[derive(Clone, Debug)]
pub(super) enum Source {
    Wgsl(String),
    /// Never that of a [`ShaderBuilder`].
    Ptx(super::Ptx),
    #[cfg(feature = "spirv")]
    Spirv(Vec<u8>),
    /// Building replaces it by `Linked`.
    #[cfg(feature = "imports")]
    File(std::path::PathBuf),
    #[cfg(feature = "imports")]
    Linked(std::sync::Arc<Linked>),
}

impl Source {
    pub(super) fn wgsl(&self) -> Option<&str> {
        match self {
            Self::Wgsl(text) => Some(text),
            Self::Ptx(_) => None,
            #[cfg(feature = "spirv")]
            Self::Spirv(_) => None,
            #[cfg(feature = "imports")]
            Self::File(_) => None,
            #[cfg(feature = "imports")]
            Self::Linked(linked) => Some(linked.text()),
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        #[cfg(feature = "spirv")]
        if let Self::Spirv(binary) = self {
            return binary;
        }
        self.wgsl().unwrap_or_default().as_bytes()
    }
}

/// naga recurses once for each term of `a + b + ...`, and running out of stack aborts the process. So
/// it gets a thread whose stack grows with the source. Only the pages that it touches take memory.
const STACK_BYTES_PER_SOURCE_BYTE: usize = 8 << 10;
const MIN_STACK_BYTES: usize = 8 << 20;
const MAX_STACK_BYTES: usize = 1 << 30;

/// A [`Shader`] or [`DrawShader`] whose entry points and constants can still be chosen.
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the shader"]
pub struct ShaderBuilder {
    pub(super) name: String,
    pub(super) source: Source,
    #[cfg(feature = "imports")]
    pub(super) imports: Imports,
    pub(crate) embedding: Option<(String, u32)>,
    entry: Option<String>,
    constants: BTreeMap<String, f64>,
    checks: Checks,
}

pub(super) fn invalid(shader: &str, message: String) -> Error {
    let shader = shader.to_owned();
    ErrorKind::InvalidShader { shader, message }.into()
}

/// The name of the threads whose panics become a shader's error, so that a panic hook need not print them.
pub const COMPILER_THREAD: &str = "gpureel shader compiler";

/// Also catches a panic: naga trusts parts of a SPIR-V binary, and panics where they are damaged.
pub(super) fn on_large_stack<T: Send>(
    shader: &str,
    source_bytes: usize,
    compile: impl Fn() -> Result<T> + Sync,
) -> Result<T> {
    let compile = || catch_unwind(AssertUnwindSafe(&compile));
    let stack_bytes = source_bytes.saturating_mul(STACK_BYTES_PER_SOURCE_BYTE);
    let compiled = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name(COMPILER_THREAD.to_owned())
            .stack_size(stack_bytes.clamp(MIN_STACK_BYTES, MAX_STACK_BYTES))
            .spawn_scoped(scope, compile);
        thread.map_or_else(|_| compile(), |thread| thread.join().flatten())
    });
    compiled.unwrap_or_else(|_| {
        Err(invalid(shader, "it crashed the compiler, and may be damaged".to_owned()))
    })
}

/// An error with all its causes, since naga's outermost message rarely says what is wrong.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let _ = write!(text, ": {cause}");
    }
    text
}

/// Whether a SPIR-V binary ends within an instruction. The rest is for naga to judge.
#[cfg(feature = "spirv")]
fn is_cut_short(binary: &[u8]) -> bool {
    const MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();
    const HEADER_WORDS: usize = 5;
    let (words, _) = binary.as_chunks::<4>();
    let mut position = HEADER_WORDS;
    while let Some(&word) = words.get(position) {
        position += (u32::from_le_bytes(word) >> 16).max(1) as usize;
    }
    binary.starts_with(&MAGIC) && position * 4 != binary.len()
}

/// What an override of this type must be, if `value` is not. naga would truncate in silence, or
/// refuse without naming the override.
fn unmet_requirement(scalar: naga::Scalar, value: f64) -> Option<String> {
    let bits = u32::from(scalar.width) * 8;
    let integer = |min: i128, max: i128| {
        let fits = value.fract() == 0.0 && (min..=max).contains(&(value as i128));
        (!fits).then(|| format!("an integer from {min} to {max}"))
    };
    match scalar.kind {
        ScalarKind::Bool => (value != 0.0 && value != 1.0).then(|| "0 or 1".to_owned()),
        ScalarKind::Uint => integer(0, (1 << bits) - 1),
        ScalarKind::Sint => integer(-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        _ => {
            let fits = match bits {
                16 => half::f16::from_f64(value).is_finite(),
                32 => (value as f32).is_finite(),
                _ => value.is_finite(),
            };
            (!fits).then(|| format!("a finite f{bits}"))
        }
    }
}

fn describe_override_error(error: &PipelineConstantError, module: &Module) -> String {
    match error {
        // naga gives the `@id` where there is one.
        PipelineConstantError::MissingValue(key) => {
            let mut overrides = module.overrides.iter().map(|(_, declared)| declared);
            let by_id = key.parse().ok().and_then(|id| overrides.find(|o| o.id == Some(id)));
            let name = by_id.and_then(|declared| declared.name.as_ref()).unwrap_or(key);
            format!("the override `{name}` has no default, so it must be given a value")
        }
        other => with_causes(other),
    }
}

impl ShaderBuilder {
    pub(super) fn new(name: &str, source: Source) -> Self {
        Self {
            name: name.to_owned(),
            source,
            embedding: None,
            entry: None,
            constants: BTreeMap::new(),
            #[cfg(feature = "imports")]
            imports: Imports::default(),
            checks: Checks::All,
        }
    }

    /// Chooses the entry point. It is needed only where the module has several compute entry points.
    pub fn entry(mut self, name: &str) -> Self {
        self.entry = Some(name.to_owned());
        self
    }

    /// Sets an `override`, by its name or its `@id`. An integer or `bool` must be given exactly.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.insert(name.to_owned(), value.into());
        self
    }

    /// Leaves out the checks that a device adds to a shader: of bounds, of integer division and of
    /// endless loops. Workgroup memory is then not zeroed either. A browser keeps them all.
    ///
    /// # Safety
    ///
    /// Whatever data it is run on, the shader must stay within its arrays and images, divide no
    /// integer by zero or with overflow, end every loop, and write workgroup memory before it uses
    /// what it reads there. Otherwise it can corrupt any memory of the device, or hang it.
    #[allow(unsafe_code, reason = "the caller takes over the device's checks")]
    pub unsafe fn unchecked(mut self) -> Self {
        self.checks = Checks::None;
        self
    }

    /// Parses, validates and reflects a compute shader.
    pub fn build(mut self) -> Result<Shader> {
        let shader = self.build_safely(None)?;
        #[cfg(feature = "imports")]
        self.imports.note(|trace| trace.shaders.push(shader.clone()));
        Ok(shader)
    }

    /// Parses, validates and reflects the vertex and fragment entry points that `state` chooses.
    pub fn build_draw(mut self, state: &DrawState) -> Result<DrawShader> {
        let shader = DrawShader::new(self.build_safely(Some(&state.0))?, state)?;
        #[cfg(feature = "imports")]
        self.imports.note(|trace| trace.draw_shaders.push(shader.clone()));
        Ok(shader)
    }

    fn build_safely(&mut self, draw: Option<&DrawStateParts>) -> Result<Shader> {
        #[cfg(feature = "imports")]
        self.link()?;
        let build = || self.build_with(self.checks, draw);
        on_large_stack(&self.name, self.source.bytes().len(), build)
    }

    pub(super) fn build_with(
        &self,
        checks: Checks,
        draw: Option<&DrawStateParts>,
    ) -> Result<Shader> {
        let in_shader = |message| invalid(&self.name, message);
        let module = self.parse().map_err(in_shader)?;
        super::nesting::check(&module).map_err(in_shader)?;
        let entries = entry_points(&module, self.entry.as_deref(), draw).map_err(in_shader)?;
        let constants = self.pipeline_constants(&module).map_err(in_shader)?;
        let mut chosen = module.clone();
        chosen.entry_points.retain(|entry| entries.contains(&(entry.stage, &entry.name)));
        let info = validate(&chosen, Capabilities::all())
            .map_err(|error| in_shader(with_causes(error.as_inner())))?;
        let mut specialised = process_overrides(&chosen, &info, None, &constants)
            .map_err(|error| in_shader(describe_override_error(&error, &module)))?
            .0
            .into_owned();
        // What the entry points do not reach must not count toward the features they need.
        naga::compact::compact(&mut specialised, naga::compact::KeepUnused::No);
        let id = self.id(&entries, &constants, checks);
        let origin = Origin {
            source: self.source.clone(),
            embedding: self.embedding.clone(),
            constants: self.constants.clone(),
        };
        Shader::new(module, Kernel::new(&self.name, id, origin.into(), specialised, checks, &[])?)
    }

    fn parse(&self) -> Result<Module, String> {
        match &self.source {
            Source::Wgsl(text) => {
                let text = text.trim_start_matches('\u{feff}');
                let tidy =
                    |report: String| report.trim_start_matches("error: ").trim_end().to_owned();
                let module = naga::front::wgsl::parse_str(text)
                    .map_err(|error| tidy(error.emit_to_string_with_path(text, &self.name)))?;
                validate(&module, Capabilities::all()).map_err(|error| {
                    let report = tidy(error.emit_to_string_with_path(text, &self.name));
                    match super::mismatched_operands(error.as_inner(), &module) {
                        Some(plainly) => format!("{plainly}\n{report}"),
                        None => report,
                    }
                })?;
                Ok(module)
            }
            Source::Ptx(_) => Err("naga cannot read PTX".to_owned()),
            #[cfg(feature = "imports")]
            Source::File(_) => Err("its file was not read".to_owned()),
            #[cfg(feature = "imports")]
            Source::Linked(linked) => linked.parse(),
            #[cfg(feature = "spirv")]
            Source::Spirv(binary) => {
                if is_cut_short(binary) {
                    return Err("cannot read the SPIR-V: it is cut short".to_owned());
                }
                let options = naga::front::spv::Options {
                    adjust_coordinate_space: false,
                    ..Default::default()
                };
                let module = naga::front::spv::parse_u8_slice(binary, &options)
                    .map_err(|error| format!("cannot read the SPIR-V: {}", with_causes(&error)))?;
                validate(&module, Capabilities::all())
                    .map_err(|error| with_causes(error.as_inner()))?;
                Ok(module)
            }
        }
    }

    /// Keys the constants as naga wants them: by `@id` where there is one.
    fn pipeline_constants(&self, module: &Module) -> Result<PipelineConstants, String> {
        let overrides = || module.overrides.iter().map(|(_, declared)| declared);
        let mut constants = PipelineConstants::default();
        for (name, &value) in &self.constants {
            let id = name.parse::<u16>().ok();
            let declared = overrides()
                .find(|o| o.name.as_ref() == Some(name) || (id.is_some() && o.id == id))
                .ok_or_else(|| {
                    let hint = suggest::hint(name, overrides().filter_map(|o| o.name.as_deref()));
                    format!("it has no override `{name}`; {hint}")
                })?;
            let scalar = module.types[declared.ty].inner.scalar();
            if let Some(expected) = scalar.and_then(|scalar| unmet_requirement(scalar, value)) {
                return Err(format!("the override `{name}` must be {expected}, not {value}"));
            }
            let key = declared.id.map_or_else(|| name.clone(), |id| id.to_string());
            if constants.insert(key, value).is_some() {
                return Err(format!("the override `{name}` is set by both name and id"));
            }
        }
        Ok(constants)
    }

    fn id(
        &self,
        entries: &[(ShaderStage, &str)],
        constants: &PipelineConstants,
        checks: Checks,
    ) -> ShaderId {
        let constants: BTreeMap<_, _> = constants.iter().map(|(k, v)| (k, v.to_bits())).collect();
        ShaderId::of(&(self.source.bytes(), entries, constants, checks))
    }
}
