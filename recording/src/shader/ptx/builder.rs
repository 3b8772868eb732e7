//! Takes what the user declares of a kernel, and holds it against the PTX.

use std::collections::HashSet;
use std::sync::Arc;

use bytemuck::Pod;
use naga::valid::MAX_TYPE_SIZE;

use super::header::{self, Declared, Header};
use super::{Description, Parameter, Passing};
use crate::shader::build::invalid;
use crate::{Element, Result, Scalar, Shader};

/// What every card takes.
const MAX_PARAMETER_BYTES: u64 = 4096;

/// A [`Shader`] of PTX, whose parameters are yet to be declared: each of them, in the kernel's order.
///
/// That is also the order of positional bindings.
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the shader"]
pub struct PtxBuilder {
    name: String,
    text: String,
    entry: Option<String>,
    workgroup_size: Option<[u32; 3]>,
    shared_bytes: u32,
    parameters: Vec<Parameter>,
}

impl Shader {
    /// Starts a shader from PTX, which only the CUDA backend runs.
    pub fn ptx(name: &str, text: &str) -> PtxBuilder {
        // NVRTC counts the NUL at the end as part of its output.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        PtxBuilder {
            name: name.to_owned(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
            entry: None,
            workgroup_size: None,
            shared_bytes: 0,
            parameters: Vec::new(),
        }
    }
}

impl PtxBuilder {
    /// Chooses the `.entry`. It is needed only where there are several.
    pub fn entry(mut self, name: &str) -> Self {
        self.entry = Some(name.to_owned());
        self
    }

    /// Sets the threads in one block. It is needed unless the entry point has `.reqntid`.
    pub fn workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.workgroup_size = Some(size);
        self
    }

    /// Gives each block dynamic shared memory, which is not zeroed.
    pub fn shared_bytes(mut self, size_bytes: u32) -> Self {
        self.shared_bytes = size_bytes;
        self
    }

    /// The next parameter is a `T`. It takes an inline value or a [`Param`](crate::Param).
    pub fn value<T: Pod>(self, name: &str) -> Self {
        self.parameter(name, Passing::Value, Element::of::<T>())
    }

    /// The next parameter is the address of a buffer of `T` that the kernel only reads.
    pub fn reads<T: Pod>(self, name: &str) -> Self {
        self.parameter(name, Passing::Reads, Element::of::<T>())
    }

    /// The next parameter is the address of a buffer of `T` that the kernel may read and write.
    pub fn writes<T: Pod>(self, name: &str) -> Self {
        self.parameter(name, Passing::Writes, Element::of::<T>())
    }

    pub(crate) fn parameter(mut self, name: &str, passing: Passing, element: Element) -> Self {
        // A file declares an array by its size alone, and must give the same shader.
        let element = Element { made_of: element.scalar, ..element };
        self.parameters.push(Parameter { name: name.to_owned(), passing, element });
        self
    }

    /// Compares the declarations with the header of the entry point. The driver compiles the rest
    /// when the shader is first used.
    ///
    /// # Safety
    ///
    /// Nothing checks what the kernel does. In every dispatch of the shader, with that grid and those
    /// values and data, it must:
    ///
    /// - reach no memory but its own local and shared memory, its module's constants and the ranges
    ///   that are bound, whose addresses are multiples of 16;
    /// - write to no range but those declared with [`writes`](Self::writes), and to no `.global`
    ///   variable.
    ///
    /// Otherwise it can corrupt any memory that CUDA reaches, the host's included.
    #[allow(unsafe_code, reason = "the caller vouches for the kernel")]
    pub unsafe fn build(self) -> Result<Shader> {
        self.finish(true)
    }

    /// A shader that can be planned and saved, but that no engine loads.
    #[cfg(feature = "files")]
    pub(crate) fn build_untrusted(self) -> Result<Shader> {
        self.finish(false)
    }

    fn finish(self, is_trusted: bool) -> Result<Shader> {
        let (entry, workgroup_size) =
            self.check().map_err(|message| invalid(&self.name, message))?;
        let Self { name, text, shared_bytes, parameters, .. } = self;
        let description = Description { text, entry, workgroup_size, shared_bytes, parameters };
        Ok(super::shader(&name, Arc::new(description), is_trusted))
    }

    /// Gives the entry point and the workgroup size.
    fn check(&self) -> Result<(String, [u32; 3]), String> {
        if let Some((before, _)) = self.text.split_once('\0') {
            return Err(format!("line {} has a NUL character", before.split('\n').count()));
        }
        let header = header::find(&self.text, self.entry.as_deref())?;
        self.check_parameters(&header)?;
        if i32::try_from(self.shared_bytes).is_err() {
            return Err(format!("no card has {} bytes of shared memory", self.shared_bytes));
        }
        Ok((header.name.to_owned(), self.checked_size(&header)?))
    }

    fn check_parameters(&self, header: &Header<'_>) -> Result<(), String> {
        let (entry, count) = (header.name, header.parameters.len());
        if self.parameters.len() != count {
            let given = self.parameters.len();
            return Err(format!(
                "the parameters of `{entry}` number {count}, not {given} as declared"
            ));
        }
        let (mut names, mut total_bytes) = (HashSet::new(), 0);
        for (index, (own, declared)) in self.parameters.iter().zip(&header.parameters).enumerate() {
            if !names.insert(&own.name) {
                return Err(format!("two parameters are named `{}`", own.name));
            }
            if own.passing != Passing::Value && own.element.size_bytes > MAX_TYPE_SIZE {
                return Err(format!(
                    "an element of `{}` may have {MAX_TYPE_SIZE} bytes at most",
                    own.name
                ));
            }
            if !own.suits(declared) {
                let given = match (own.passing, own.element.scalar) {
                    (Passing::Value, Some(scalar)) => format!("a value of {scalar}"),
                    (Passing::Value, None) => format!("a value of {} bytes", own.size_bytes()),
                    _ => "the 64-bit address of a buffer".to_owned(),
                };
                let len =
                    if declared.len == 1 { String::new() } else { format!("[{}]", declared.len) };
                return Err(format!(
                    "`{}` is declared as {given}, but parameter {index} of `{entry}` is `{}{len}`",
                    own.name, declared.ty
                ));
            }
            total_bytes += own.size_bytes();
        }
        if total_bytes > MAX_PARAMETER_BYTES {
            return Err(format!(
                "the parameters of `{entry}` have {total_bytes} bytes, and the limit is \
                 {MAX_PARAMETER_BYTES}"
            ));
        }
        Ok(())
    }

    fn checked_size(&self, header: &Header<'_>) -> Result<[u32; 3], String> {
        let entry = header.name;
        let size = self.workgroup_size.or(header.required_size).ok_or_else(|| {
            format!("`{entry}` has no `.reqntid`, so `workgroup_size` must be given")
        })?;
        let threads = |size: [u32; 3]| size.map(u128::from).iter().product::<u128>();
        let problem = match (header.required_size, header.max_size.map(threads)) {
            _ if size.contains(&0) => "a workgroup needs at least one thread".to_owned(),
            (Some(required), _) if required != size => {
                format!("the `.reqntid` of `{entry}` is {required:?}")
            }
            (_, Some(most)) if threads(size) > most => {
                format!("the `.maxntid` of `{entry}` allows {most} threads")
            }
            _ => return Ok(size),
        };
        Err(format!("its workgroup size is {size:?}, but {problem}"))
    }
}

impl Parameter {
    fn size_bytes(&self) -> u64 {
        if self.passing == Passing::Value { self.element.size_bytes.into() } else { 8 }
    }

    /// Bits (`.b32`), arrays, structs and `f16`, which compilers pass in several ways, go by size alone.
    fn suits(&self, declared: &Declared<'_>) -> bool {
        let scalar =
            if self.passing == Passing::Value { self.element.scalar } else { Some(Scalar::U64) };
        let is_of_its_kind = match scalar {
            _ if declared.len != 1 || declared.ty.starts_with(".b") => true,
            None | Some(Scalar::F16) => true,
            Some(Scalar::F32 | Scalar::F64) => declared.ty.starts_with(".f"),
            Some(_) => !declared.ty.starts_with(".f"),
        };
        is_of_its_kind && self.size_bytes() == declared.size_bytes
    }
}
