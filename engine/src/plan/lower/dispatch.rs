//! Dispatches: bindings that a device would refuse go through temporaries, and a grid past its
//! limit runs as tiles.

use gpureel_recording::{
    Argument, Kernel, Layout, Result, Shader, Slot, Space, Value, Variable, Variant, Workgroups,
};
use gpureel_shaders::{Bound, Inline, Place};
use smallvec::SmallVec;

use super::Lowering;
use crate::plan::WORD_BYTES;
use crate::plan::graph::Usage;
use crate::plan::work::Detail;

const INDIRECT_BYTES: u64 = 12;

/// A dispatch while its bindings are being resolved.
struct Call<'a> {
    kernel: &'a Kernel,
    /// The buffers that it can write. A device refuses a dispatch that also binds one for reading only.
    written: SmallVec<[u32; 8]>,
    /// In the order of the kernel's own variables, so a moved immediate is last.
    places: SmallVec<[(Place, Usage); 8]>,
    variant: Variant,
    detail: Detail,
    /// Temporaries that the shader writes, and where each belongs.
    write_backs: Vec<(Place, Place)>,
}

impl<'a> Call<'a> {
    #[inline]
    fn new(kernel: &'a Kernel) -> Self {
        Self {
            kernel,
            written: SmallVec::new(),
            places: SmallVec::new(),
            variant: Variant::default(),
            detail: Detail::default(),
            write_backs: Vec::new(),
        }
    }
}

fn usage(space: Space) -> Usage {
    match space {
        Space::Uniform | Space::Immediate => Usage::Uniform,
        Space::Read => Usage::Read,
        Space::ReadWrite => Usage::ReadWrite,
    }
}

impl Lowering<'_> {
    pub(super) fn dispatch(
        &mut self,
        shader: &Shader,
        workgroups: &Workgroups,
        arguments: &[Argument],
    ) -> Result<()> {
        let mut call = Call::new(shader.kernel());
        let variable_of = |argument: &Argument| &shader.variables()[argument.variable as usize];
        let used = || arguments.iter().map(|a| (variable_of(a), &a.value)).filter(|(v, _)| v.used);
        for (variable, value) in used() {
            if let Value::Buffer(range) = value {
                let buffer = self.place(range).buffer;
                call.written.extend((variable.space == Space::ReadWrite).then_some(buffer));
            }
        }
        for (variable, value) in used() {
            self.bind(&mut call, variable, value)?;
        }
        match *workgroups {
            Workgroups::Direct(groups) => self.launch_grid(&mut call, groups)?,
            Workgroups::Indirect(range) => {
                let mut counts = Place { size_bytes: INDIRECT_BYTES, ..self.place(&range) };
                if call.written.contains(&counts.buffer) {
                    let copy = self.temporary(INDIRECT_BYTES, false);
                    self.copy_beside_dispatch(counts, copy)?;
                    counts = copy;
                }
                self.launch(&call, None, Some(counts))?;
            }
        }
        self.write_back(&call)
    }

    /// A kernel of a standard operation. `bindings` go by `@binding`.
    pub(super) fn dispatch_builtin(
        &mut self,
        kernel: &Kernel,
        groups: [u32; 3],
        bindings: &[Bound<'_>],
    ) -> Result<()> {
        let mut call = Call::new(kernel);
        let bound = || {
            kernel.variables().iter().filter_map(|v| Some((v, &bindings[v.slot?.binding as usize])))
        };
        for (variable, binding) in bound() {
            if let (Space::ReadWrite, Bound::Buffer(place)) = (variable.space, binding) {
                call.written.push(place.buffer);
            }
        }
        for (variable, binding) in bound() {
            let size_bytes = variable.layout.size_bytes;
            let place = match binding {
                Bound::Buffer(place) => self.bind_place(&mut call, variable, *place, false)?,
                Bound::Uniform(bytes) => self.uniform(Inline::Bytes(bytes), size_bytes),
                Bound::Members(members) => self.uniform_of(members, size_bytes),
            };
            call.places.push((place, usage(variable.space)));
        }
        self.launch_grid(&mut call, groups)?;
        self.write_back(&call)
    }

    #[inline]
    fn write_back(&mut self, call: &Call<'_>) -> Result<()> {
        call.write_backs.iter().try_for_each(|&(from, to)| self.copy_beside_dispatch(from, to))
    }

    #[inline]
    fn bind(&mut self, call: &mut Call<'_>, variable: &Variable, value: &Value) -> Result<()> {
        let size_bytes = variable.layout.size_bytes;
        let inline = match *value {
            Value::Buffer(ref range) => Err(range),
            Value::Param(id) => Ok(Inline::Port(self.work.port_indices[&id])),
            Value::Inline(element, offset) => Ok(Inline::Bytes(
                &self.checked.contents.inline_bytes[offset..][..element.size_bytes as usize],
            )),
        };
        let is_immediate = variable.space == Space::Immediate;
        let place = match inline {
            Ok(value) if is_immediate && size_bytes <= self.capabilities.max_immediate_size => {
                call.detail.immediate_offset = self.immediate(value, size_bytes);
                return Ok(());
            }
            Ok(value) => self.uniform(value, size_bytes),
            Err(range) => {
                let is_raw =
                    range.element.is_raw() && range.element.scalar != variable.layout.scalar;
                let given = self.place(range);
                self.bind_place(call, variable, given, is_raw)?
            }
        };
        if is_immediate {
            call.variant.immediate_at = Some(call.kernel.free_slots()[0]);
        }
        call.places.push((place, usage(variable.space)));
        Ok(())
    }

    /// Where the variable is bound: at `given` if the device allows it, else at a copy. The padding of
    /// bytes that are `raw` is part of what the shader is meant to see.
    #[inline]
    fn bind_place(
        &mut self,
        call: &mut Call<'_>,
        variable: &Variable,
        mut given: Place,
        is_raw: bool,
    ) -> Result<Place> {
        let layout = &variable.layout;
        if !layout.is_runtime_sized {
            given.size_bytes = given.size_bytes.min(layout.size_bytes.into());
        }
        let bound_bytes =
            given.size_bytes.max(layout.size_bytes.into()).next_multiple_of(WORD_BYTES);
        let is_padded = bound_bytes > given.size_bytes;
        if is_padded && variable.asks_length {
            let seen_bytes = given.size_bytes.next_multiple_of(if is_raw { WORD_BYTES } else { 1 });
            let padding = padding_elements(layout, seen_bytes, bound_bytes);
            call.variant.padded_lengths.extend(variable.slot.zip(padding));
        }

        let alignment = match variable.space {
            Space::Uniform => self.capabilities.min_uniform_buffer_offset_alignment,
            Space::Read | Space::ReadWrite => self.capabilities.min_storage_buffer_offset_alignment,
            Space::Immediate => self.capabilities.any_binding_alignment(),
        };
        let writes = variable.space == Space::ReadWrite;
        let has_room = !is_padded
            || (self.ends_transient(given) && bound_bytes - given.size_bytes < WORD_BYTES);
        // Alignments are powers of two.
        let is_aligned = given.offset_bytes & (alignment - 1) == 0;
        if is_aligned && has_room && (writes || !call.written.contains(&given.buffer)) {
            if is_padded {
                self.zero_tail(given, bound_bytes, writes)?;
            }
            return Ok(Place { size_bytes: bound_bytes, ..given });
        }

        let bound = self.temporary(bound_bytes, is_padded);
        let copy = Place { size_bytes: given.size_bytes, ..bound };
        self.copy_beside_dispatch(given, copy)?;
        if writes {
            call.write_backs.push((copy, given));
        }
        Ok(bound)
    }

    /// Makes the rest of a buffer's last word read as zeros.
    fn zero_tail(&mut self, given: Place, bound_bytes: u64, shader_writes: bool) -> Result<()> {
        if std::mem::replace(&mut self.state(given).has_zero_tail, !shader_writes) {
            return Ok(());
        }
        let size_bytes = bound_bytes - given.size_bytes;
        self.run_byte_kernel(None, Place { offset_bytes: given.end_bytes(), size_bytes, ..given })
    }

    #[inline]
    fn launch_grid(&mut self, call: &mut Call<'_>, groups: [u32; 3]) -> Result<()> {
        if !self.capabilities.grid_fits(groups) {
            return self.launch_tiles(call, groups);
        }
        call.detail.workgroups = groups;
        self.launch(call, None, None)
    }

    fn launch_tiles(&mut self, call: &mut Call<'_>, groups: [u32; 3]) -> Result<()> {
        call.variant.tile_at = Some(call.kernel.free_slots()[1]);
        let uniforms = call.places.iter().filter(|&&(_, usage)| usage == Usage::Uniform).count();
        call.variant.tile_is_storage =
            uniforms >= self.capabilities.max_uniform_buffers_per_shader_stage as usize;
        let limit = self.capabilities.max_compute_workgroups_per_dimension;
        let [columns, rows, layers] = self.capabilities.tiles(groups);
        for index in 0..columns * rows * layers {
            let tile = [index % columns, index / columns % rows, index / columns / rows];
            let first = tile.map(|position| position * limit);
            call.detail.workgroups = [0, 1, 2].map(|axis| limit.min(groups[axis] - first[axis]));
            let value = [first, groups].map(|[x, y, z]| [x, y, z, 0]);
            let uniform =
                self.uniform(Inline::Bytes(bytemuck::bytes_of(&value)), size_of_val(&value) as u32);
            self.launch(call, Some(uniform), None)?;
        }
        Ok(())
    }

    #[inline]
    fn launch(
        &mut self,
        call: &Call<'_>,
        tile: Option<Place>,
        counts: Option<Place>,
    ) -> Result<()> {
        let kernel = call.kernel;
        if counts.is_none() && call.variant == Variant::default() {
            let action = self.kernel_action(kernel);
            self.push(action, call.detail, &call.places);
            return Ok(());
        }
        let kernel = if call.variant == Variant::default() {
            kernel.clone()
        } else {
            kernel.variant(&call.variant)?
        };
        let mut places = in_variable_order(call, &kernel, tile);
        places.extend(counts.map(|counts| (counts, Usage::Indirect)));
        let action = self.kernel_action(&kernel);
        self.push(action, call.detail, &places);
        Ok(())
    }
}

/// The bindings of `call` in the order of `kernel`, a variant that may have gained variables.
fn in_variable_order(call: &Call<'_>, kernel: &Kernel, tile: Option<Place>) -> Vec<(Place, Usage)> {
    let own_slots = call.kernel.variables().iter().filter_map(|variable| variable.slot);
    let slots = own_slots.chain(call.variant.immediate_at).chain(call.variant.tile_at);
    let places = call.places.iter().map(|&(place, _)| place).chain(tile);
    let mut by_slot: Vec<(Slot, Place)> = slots.zip(places).collect();
    by_slot.sort_unstable_by_key(|&(slot, _)| slot);
    let variables = kernel.variables().iter();
    by_slot.into_iter().zip(variables).map(|((_, place), v)| (place, usage(v.space))).collect()
}

/// How many elements too many a runtime array has once its binding is padded, if any.
fn padding_elements(layout: &Layout, seen_bytes: u64, bound_bytes: u64) -> Option<u32> {
    let stride_bytes = u64::from(layout.stride_bytes?);
    let elements =
        |size_bytes: u64| size_bytes.saturating_sub(layout.fixed_bytes.into()) / stride_bytes;
    Some((elements(bound_bytes) - elements(seen_bytes)) as u32).filter(|&padding| padding > 0)
}
