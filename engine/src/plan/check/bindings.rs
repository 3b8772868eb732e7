//! Whether what a dispatch or a draw binds suits its shader's variables.

use gpureel_recording::{
    Argument, BufRange, Declaration, Element, ErrorKind, Scalar, Shader, Space, Value, Variable,
};

use super::{Checker, Outcome, limits, overlap};
use crate::plan::WORD_BYTES;

/// One variable and what is bound to it, for wording an error.
pub(super) struct Site<'a> {
    pub(super) shader: &'a Shader,
    pub(super) variable: &'a Variable,
    /// `None` for an inline value or a sampler.
    pub(super) bound: Option<&'a Declaration>,
}

impl Site<'_> {
    /// Builds an error from the shader's name, the variable's, and a description of what is bound.
    #[cold]
    pub(super) fn refuse(
        &self,
        error: impl FnOnce(String, String, String) -> ErrorKind,
    ) -> Outcome {
        let bound = self.bound.map_or_else(|| "the inline value".to_owned(), Declaration::describe);
        Err(Box::new(error(self.shader.name().to_owned(), self.variable.name.clone(), bound)))
    }

    /// Two bindings that overlap may only be read.
    pub(super) fn check_sharing(&self, other: &Argument) -> Outcome {
        let other = &self.shader.variables()[other.variable as usize];
        let (written, other) = match (self.variable.space.writes(), other.space.writes()) {
            (true, _) if other.used => (self.variable, other),
            (_, true) if other.used => (other, self.variable),
            _ => return Ok(()),
        };
        self.refuse(|shader, _, buffer| ErrorKind::OverlappingBindings {
            shader,
            written: written.name.clone(),
            other: other.name.clone(),
            buffer,
        })
    }

    #[inline]
    fn is_of_ptx(&self) -> bool {
        self.shader.kernel().ptx().is_some()
    }

    /// Refuses a buffer or an inline value where an image or a sampler belongs.
    #[inline]
    fn check_takes_memory(&self, given: &str) -> Outcome {
        match self.variable.space {
            Space::Image(_) | Space::Sampler(_) => self.refuse_kind(given),
            _ => Ok(()),
        }
    }

    #[cold]
    pub(super) fn refuse_kind(&self, given: &str) -> Outcome {
        self.mismatch(
            given,
            match self.variable.space {
                Space::Image(_) => "an image",
                Space::Sampler(_) => "a sampler",
                Space::Read | Space::ReadWrite => "a buffer",
                Space::Immediate if self.is_of_ptx() => "an inline value",
                Space::Uniform | Space::Immediate => "a buffer or an inline value",
            },
        )
    }

    #[cold]
    pub(super) fn mismatch(&self, given: impl ToString, expected: impl ToString) -> Outcome {
        let is_described = self.bound.is_some();
        self.refuse(|shader, variable, bound| ErrorKind::BindingMismatch {
            shader,
            variable,
            bound: if is_described { bound } else { "what is bound".to_owned() },
            given: given.to_string(),
            expected: expected.to_string(),
        })
    }

    #[inline]
    fn check_scalar(&self, element: Element) -> Outcome {
        let (Some(given), expected) = (element.binding_scalar(), self.variable.layout.scalar)
        else {
            return Ok(());
        };
        // PTX declares an array by its size alone.
        let is_by_size = expected.is_none() && element.scalar.is_none() && self.is_of_ptx();
        if given == expected.unwrap_or(Scalar::U32) || is_by_size {
            return Ok(());
        }
        self.refuse(|shader, variable, bound| ErrorKind::ScalarMismatch {
            shader,
            variable,
            bound,
            given: given.to_string(),
            expected: expected
                .map_or("mixed scalars, which take u32 or bytes", Scalar::name)
                .to_owned(),
        })
    }

    fn refuse_size(&self, given_bytes: u64, needed_bytes: u32) -> Outcome {
        let needed_bytes = needed_bytes.into();
        self.refuse(|shader, variable, bound| ErrorKind::BindingSize {
            shader,
            variable,
            bound,
            given_bytes,
            needed_bytes,
        })
    }

    fn refuse_stride(&self, given_bytes: u32, stride_bytes: u32) -> Outcome {
        self.refuse(|shader, variable, bound| ErrorKind::StrideMismatch {
            shader,
            variable,
            bound,
            given_bytes: given_bytes.into(),
            stride_bytes: stride_bytes.into(),
        })
    }

    fn check_inline(&self, element: Element) -> Outcome {
        let layout = &self.variable.layout;
        if matches!(self.variable.space, Space::Read | Space::ReadWrite) {
            return self
                .refuse(|shader, variable, _| ErrorKind::InlineStorage { shader, variable });
        }
        self.check_takes_memory("an inline value")?;
        self.check_scalar(element)?;
        if !(layout.fixed_bytes..=layout.size_bytes).contains(&element.size_bytes) {
            return self.refuse_size(element.size_bytes.into(), layout.size_bytes);
        }
        Ok(())
    }

    /// Elements that are Rust structs must be the variable's elements, and rows of three must not
    /// be taken for `vec3`s.
    #[inline]
    fn check_elements(&self, element: Element, shape: Option<&[u64]>) -> Outcome {
        let layout = &self.variable.layout;
        let size = element.size_bytes;
        match (element.scalar, layout.stride_bytes) {
            (Some(_), _) if layout.has_vec3_elements && !element.is_raw() => {
                let has_rows_of_three = shape.and_then(<[u64]>::last) == Some(&3);
                if has_rows_of_three { self.refuse_stride(3 * size, 4 * size) } else { Ok(()) }
            }
            (Some(_), _) => Ok(()),
            (None, stride) => {
                let is_whole_variable = !layout.is_runtime_sized
                    && (layout.fixed_bytes..=layout.size_bytes).contains(&size);
                if is_whole_variable || stride == Some(size) {
                    return Ok(());
                }
                self.refuse_stride(size, stride.unwrap_or(layout.size_bytes))
            }
        }
    }

    #[inline]
    fn check_extent(&self, range: &BufRange, grid_is_empty: bool) -> Outcome {
        let layout = &self.variable.layout;
        let given_bytes = range.size_bytes;
        if given_bytes == 0 {
            if grid_is_empty {
                return Ok(());
            }
            return self.refuse(|shader, variable, bound| ErrorKind::EmptyBinding {
                shader,
                variable,
                bound,
            });
        }
        let is_raw = range.element.is_raw();
        let seen_bytes =
            if is_raw { given_bytes.next_multiple_of(WORD_BYTES) } else { given_bytes };
        let Some(array_bytes) = seen_bytes.checked_sub(layout.fixed_bytes.into()) else {
            return self.refuse_size(given_bytes, layout.fixed_bytes);
        };
        match layout.stride_bytes.map(u64::from) {
            Some(stride_bytes)
                if layout.is_runtime_sized
                    && !is_raw
                    && !array_bytes.is_multiple_of(stride_bytes) =>
            {
                self.refuse(|shader, variable, bound| ErrorKind::PartialElement {
                    shader,
                    variable,
                    bound,
                    given_bytes,
                    array_offset_bytes: layout.fixed_bytes.into(),
                    stride_bytes,
                })
            }
            _ => Ok(()),
        }
    }
}

impl Checker<'_> {
    pub(super) fn bindings(
        &mut self,
        shader: &Shader,
        arguments: &[Argument],
        grid_is_empty: bool,
    ) -> Outcome {
        let variables = shader.variables();
        let mut used_count = 0;
        for (index, argument) in arguments.iter().enumerate() {
            let variable = &variables[argument.variable as usize];
            let mut site = Site { shader, variable, bound: None };
            if index > 0 && arguments[index - 1].variable == argument.variable {
                return site.refuse(|shader, variable, _| ErrorKind::DuplicateBinding {
                    shader,
                    variable,
                });
            }
            used_count += usize::from(variable.used);
            match &argument.value {
                Value::Buffer(range) => {
                    let (position, buffer) = self.range(range)?;
                    if variable.used {
                        site.bound = Some(buffer);
                        self.buffer_binding(&site, range, buffer, grid_is_empty)?;
                        check_overlaps(&site, range, &arguments[..index])?;
                        self.bound_as_storage[position] |=
                            matches!(variable.space, Space::Read | Space::ReadWrite);
                    }
                }
                Value::Inline(element, _) if variable.used => site.check_inline(*element)?,
                Value::Image(view) => {
                    let view = &self.contents.images[*view as usize];
                    site.bound = Some(self.view(view)?);
                    if variable.used {
                        self.image_binding(&site, view, &arguments[..index], grid_is_empty)?;
                    }
                }
                Value::Sampler(sampler) if variable.used => {
                    self.sampler_binding(&site, sampler, arguments)?
                }
                Value::Inline(..) | Value::Sampler(_) => {}
                Value::Param(id) => {
                    let (_, port) = self.declared(*id, "parameter")?;
                    if variable.used {
                        site.bound = Some(port);
                        site.check_inline(port.element)?;
                    }
                }
            }
        }
        if used_count == shader.kernel().variables().len() {
            return Ok(());
        }
        let is_bound = |index| arguments.iter().any(|argument| argument.variable == index);
        (0..).zip(variables).filter(|&(index, v)| v.used && !is_bound(index)).try_for_each(
            |(_, variable)| {
                Site { shader, variable, bound: None }
                    .refuse(|shader, variable, _| ErrorKind::MissingBinding { shader, variable })
            },
        )
    }

    #[inline]
    fn buffer_binding(
        &self,
        site: &Site<'_>,
        range: &BufRange,
        buffer: &Declaration,
        grid_is_empty: bool,
    ) -> Outcome {
        site.check_takes_memory("a buffer")?;
        if site.variable.space == Space::Immediate && site.is_of_ptx() {
            return site.refuse_kind("a buffer");
        }
        site.check_scalar(range.element)?;
        let shape = buffer.shape.as_deref().filter(|_| range.element == buffer.element);
        site.check_elements(range.element, shape)?;
        site.check_extent(range, grid_is_empty)?;
        // Other variables bind only their own size, which was checked with the kernel. PTX gets no size.
        if !site.variable.layout.is_runtime_sized || grid_is_empty || site.is_of_ptx() {
            return Ok(());
        }
        limits::within(
            || format!("binding {} to `{}`", buffer.describe(), site.variable.name),
            range.size_bytes.next_multiple_of(WORD_BYTES),
            "max_storage_buffer_binding_size",
            self.capabilities.max_storage_buffer_binding_size,
        )
    }
}

#[inline]
fn check_overlaps(site: &Site<'_>, range: &BufRange, earlier: &[Argument]) -> Outcome {
    for argument in earlier {
        let Value::Buffer(other_range) = &argument.value else { continue };
        if overlap(range, other_range) {
            site.check_sharing(argument)?;
        }
    }
    Ok(())
}
