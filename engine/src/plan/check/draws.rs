//! Whether a draw's targets, vertices and state suit its shader.

use gpureel_recording::{
    Aspect, BufRange, Dimension, DrawCall, DrawParts, DrawShader, ErrorKind, Geometry, ImageRange,
    Role, Scalar, Space, Value, VertexLayoutParts,
};

use super::images::{describe_view, unsupported};
use super::limits::{check_kernel, within};
use super::{Checker, Outcome, overlap};
use crate::plan::Capabilities;

#[cold]
fn invalid(shader: &DrawShader, problem: impl ToString) -> Outcome {
    let (shader, problem) = (shader.name().to_owned(), problem.to_string());
    Err(Box::new(ErrorKind::InvalidDraw { shader, problem }))
}

/// Whether the device can run it on any targets.
pub(crate) fn check_draw_shader(shader: &DrawShader, device: &Capabilities) -> Outcome {
    device.must_render(|| format!("draw with shader `{}`", shader.name()))?;
    check_kernel(shader.shader().kernel(), device)?;
    let what = || format!("shader `{}`", shader.name());
    let layouts = &shader.state().vertex_layouts;
    within(what, layouts.len() as u64, "max_vertex_buffers", device.max_vertex_buffers)?;
    for layout in layouts {
        let limit = device.max_vertex_buffer_array_stride;
        within(
            what,
            layout.0.stride().max(layout.0.used_bytes()),
            "max_vertex_buffer_array_stride",
            limit,
        )?;
        for attribute in &layout.0.attributes {
            let count = u64::from(attribute.location) + 1;
            within(what, count, "max_vertex_attributes", device.max_vertex_attributes)?;
        }
    }
    Ok(())
}

impl Checker<'_> {
    pub(super) fn draw(&mut self, call: &DrawCall) -> Outcome {
        let DrawCall { shader, draw, .. } = call;
        let targets = self.contents.images_in(&call.targets);
        let key = Some((shader.id(), call.targets.clone()));
        if self.last_draw != key {
            self.capabilities.must_render(|| format!("draw with shader `{}`", shader.name()))?;
            self.targets(shader, targets)?;
            self.outputs(shader, targets)?;
            if self.checked_draw_shaders.insert(shader.id()) {
                check_draw_shader(shader, self.capabilities)?;
            }
            self.last_draw = key;
        }
        let is_empty = draw.is_empty(&targets[0]);
        self.bindings(shader.shader(), self.contents.arguments_in(&call.arguments), is_empty)?;
        self.geometry(shader, draw)?;
        self.vertex_buffers(shader, draw, is_empty)?;
        self.feedback(call, targets)?;
        dynamic_problem(draw, self.capabilities).map_or(Ok(()), |problem| invalid(shader, problem))
    }

    fn targets(&mut self, shader: &DrawShader, targets: &[ImageRange]) -> Outcome {
        let Some(first) = targets.first() else { return invalid(shader, "it has no target") };
        for (index, target) in targets.iter().enumerate() {
            let image = self.view(target)?;
            let refuse = |problem: &str| {
                invalid(
                    shader,
                    format!(
                        "its target, {} ({}), {problem}",
                        image.describe(),
                        describe_view(target)
                    ),
                )
            };
            let earlier = &targets[..index];
            if target.image.dimension != Dimension::D2
                || (target.mips.count, target.layers.count) != (1, 1)
            {
                return refuse("is not one layer of one mip level of a 2D image");
            } else if target.aspect != Aspect::All {
                return refuse("is only a part of a depth-stencil image");
            } else if (target.size(), target.image.samples) != (first.size(), first.image.samples) {
                return refuse(&format!(
                    "differs in size or samples from the first ({})",
                    describe_view(first)
                ));
            } else if earlier.iter().any(|other| other.overlaps(target)) {
                return refuse("is given twice");
            } else if !target.format.is_color() && earlier.iter().any(|t| !t.format.is_color()) {
                return refuse("is a second depth or stencil target");
            } else if !self.capabilities.format(target.format).draws {
                return unsupported(image.describe(), target.format, "draw to");
            }
        }
        let device = self.capabilities;
        let colors = || targets.iter().filter(|target| target.format.is_color());
        let what = || format!("the draw with shader `{}`", shader.name());
        within(
            what,
            colors().count() as u64,
            "max_color_attachments",
            device.max_color_attachments,
        )?;
        let sample_bytes = colors().fold(0u32, |total, target| {
            let [size_bytes, alignment] = device.format(target.format).target_bytes;
            total.next_multiple_of(alignment) + size_bytes
        });
        let limit = device.max_color_attachment_bytes_per_sample;
        within(what, sample_bytes, "max_color_attachment_bytes_per_sample", limit)
    }

    /// Whether the targets suit what the shader gives and what its state does.
    fn outputs(&self, shader: &DrawShader, targets: &[ImageRange]) -> Outcome {
        let state = shader.state();
        let has =
            |test: fn(gpureel_recording::Format) -> bool| targets.iter().any(|t| test(t.format));
        if !shader.has_fragment() && has(|format| format.is_color()) {
            return invalid(shader, "it has a colour target, but no fragment entry point");
        } else if shader.sets_depth() && !has(|format| format.has_depth()) {
            return invalid(shader, "it writes `frag_depth`, but has no depth target");
        } else if state.uses_stencil() && !has(|format| format.has_stencil()) {
            return invalid(shader, "it has a stencil test, but no stencil target");
        } else if state.alpha_to_coverage && targets[0].image.samples == 1 {
            return invalid(
                shader,
                "it turns alpha to coverage, but its targets are not multisampled",
            );
        }
        for (location, target) in (0..).zip(targets.iter().filter(|t| t.format.is_color())) {
            let Some(output) = shader.outputs().iter().find(|o| o.location == location) else {
                continue;
            };
            let (format, (_, image)) = (target.format, self.declared(target.id, "image")?);
            if output.kind() != format.kind() || output.components < format.channels() {
                return Err(Box::new(ErrorKind::FormatMismatch {
                    image: image.describe(),
                    given: format,
                    user: format!("`@location({location})` of shader `{}`", shader.name()),
                    expected: format!("a format that {output} fills"),
                }));
            }
            if state.color_at(location).blend.is_some() && !self.capabilities.format(format).blends
            {
                return unsupported(image.describe(), format, "blend");
            }
        }
        Ok(())
    }

    fn geometry(&self, shader: &DrawShader, draw: &DrawParts) -> Outcome {
        if let Some(indices) = &draw.indices {
            let (_, buffer) = self.range(indices)?;
            let (element, len) = (indices.element, indices.len());
            if !matches!(element.scalar, Some(Scalar::U16 | Scalar::U32)) || len > u32::MAX.into() {
                let buffer = buffer.describe();
                return invalid(
                    shader,
                    format!(
                        "its indices must be u16 or u32, and fewer than 2^32, but {buffer} gives {len} of {element}"
                    ),
                );
            }
        }
        let is_reversed = |range: &std::ops::Range<u32>| range.start > range.end;
        match &draw.geometry {
            _ if is_reversed(&draw.instance_range()) => {
                invalid(shader, format!("its instances {:?} run backwards", draw.instance_range()))
            }
            Geometry::Vertices(vertices) if is_reversed(vertices) => {
                invalid(shader, format!("its vertices {vertices:?} run backwards"))
            }
            Geometry::Vertices(_) if draw.base_vertex.is_some() => {
                invalid(shader, "it has a base vertex, but no indices")
            }
            Geometry::Indirect(_) if draw.instances.is_some() || draw.base_vertex.is_some() => {
                invalid(
                    shader,
                    "it is indirect, so its instances and base vertex come from its arguments",
                )
            }
            Geometry::Indirect(arguments) => {
                let (_, buffer) = self.range(arguments)?;
                let (element, len, words) =
                    (arguments.element, arguments.len(), draw.words_per_draw());
                if element.scalar == Some(Scalar::U32)
                    && len.is_multiple_of(words)
                    && len <= u32::MAX.into()
                {
                    return Ok(());
                }
                let buffer = buffer.describe();
                invalid(
                    shader,
                    format!(
                        "it needs {words} u32 arguments for each draw, but {buffer} gives {len} of {element}"
                    ),
                )
            }
            Geometry::Vertices(_) | Geometry::Indexed => Ok(()),
        }
    }

    fn vertex_buffers(&self, shader: &DrawShader, draw: &DrawParts, is_empty: bool) -> Outcome {
        let layouts = &shader.state().vertex_layouts;
        if layouts.len() != draw.vertex_buffers.len() {
            let (given, needed) = (draw.vertex_buffers.len(), layouts.len());
            return invalid(
                shader,
                format!("it has {given} vertex buffers, but the shader takes {needed}"),
            );
        }
        for (index, (layout, range)) in layouts.iter().zip(&draw.vertex_buffers).enumerate() {
            let (layout, (_, buffer)) = (&layout.0, self.range(range)?);
            let refuse = |problem| {
                invalid(
                    shader,
                    format!("its vertex buffer {index}, {}, {problem}", buffer.describe()),
                )
            };
            if let Some(problem) = element_problem(layout, range) {
                return refuse(problem);
            }
            let (needed, what) = match &draw.geometry {
                Geometry::Indirect(_) => continue,
                _ if layout.is_per_instance => (draw.instance_range().end, "instances"),
                Geometry::Vertices(vertices) => (vertices.end, "vertices"),
                Geometry::Indexed => (1, "vertices"),
            };
            let capacity = layout.capacity(range.size_bytes);
            if !is_empty && capacity < needed.into() {
                return refuse(format!("holds {capacity} {what}, but {needed} are needed"));
            }
        }
        Ok(())
    }

    /// A draw may not read or write, through a binding, what it also draws to or draws from.
    fn feedback(&self, call: &DrawCall, targets: &[ImageRange]) -> Outcome {
        let DrawCall { shader, draw, .. } = call;
        for argument in self.contents.arguments_in(&call.arguments) {
            let variable = &shader.shader().variables()[argument.variable as usize];
            let role = if variable.space.writes() { Role::Modify } else { Role::Read };
            let (id, clash) = match &argument.value {
                _ if !variable.used => continue,
                Value::Image(index) => {
                    let view = &self.contents.images[*index as usize];
                    let is_written = |target: &ImageRange| {
                        target.format.is_color()
                            || shader.state().writes_depth_or_stencil(target.format)
                    };
                    let clashes = |target| {
                        view.overlaps(target) && (role != Role::Read || is_written(target))
                    };
                    (view.id, targets.iter().any(clashes).then_some("a target that it writes"))
                }
                Value::Buffer(range) if variable.space == Space::ReadWrite => {
                    let mut geometry = draw.vertex_buffers.iter().chain(&draw.indices);
                    let clashes = geometry.any(|other| overlap(range, other));
                    (range.id, clashes.then_some("its vertices or indices, and can be written"))
                }
                _ => continue,
            };
            if let Some(clash) = clash {
                let bound = self.declared(id, "image")?.1.describe();
                return invalid(
                    shader,
                    format!("{bound}, bound to `{}`, overlaps {clash}", variable.name),
                );
            }
        }
        Ok(())
    }
}

/// A Rust struct must be one element of the layout or an even part of one, and numbers must be those
/// of some attribute.
fn element_problem(layout: &VertexLayoutParts, range: &BufRange) -> Option<String> {
    let (element, stride) = (range.element, layout.stride());
    if element.scalar.is_none() && !stride.is_multiple_of(element.size_bytes) {
        return Some(format!("has {element}, but the stride of its layout is {stride}"));
    }
    let scalar = element.binding_scalar()?;
    let holds = |own: Scalar| own == scalar || (scalar == Scalar::U32 && own.size_bytes() < 4);
    let fits = layout.attributes.iter().any(|a| holds(a.format.facts().2));
    (!fits).then(|| {
        format!("holds {scalar}, but its first attribute is {}", layout.attributes[0].format)
    })
}

fn dynamic_problem(draw: &DrawParts, device: &Capabilities) -> Option<String> {
    let [min_depth, max_depth] = draw.depth_range;
    let max_size = device.max_texture_dimension_2d as f32;
    let fits = |start: f32, size: f32| {
        (0.0..=max_size).contains(&size)
            && start >= -2.0 * max_size
            && start + size < 2.0 * max_size - 1.0
    };
    Some(match draw.viewport {
        Some([x, y, width, height]) if !(fits(x, width) && fits(y, height)) => format!(
            "its viewport of {width} by {height} at {x}, {y} is negative, or far past the largest \
             image, which is {max_size} wide"
        ),
        _ if !(0.0 <= min_depth && min_depth <= max_depth && max_depth <= 1.0) => {
            format!("its depth range {min_depth} to {max_depth} does not rise within 0 to 1")
        }
        _ if !draw.blend_constant.iter().all(|number| number.is_finite()) => {
            format!("its blend constant {:?} is not finite", draw.blend_constant)
        }
        _ => return None,
    })
}
