//! Rewrites that let a kernel run where a device could not run it as written.

mod length;
mod tile;

use naga::valid::Capabilities;
use naga::{AddressSpace, Module, ResourceBinding, StorageAccess};

use super::features::validate;
use super::{Kernel, Slot, reflect};

/// The rewrites to apply. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Turns the `var<immediate>` into a read-only buffer at this slot.
    pub immediate_at: Option<Slot>,
    /// Adds a uniform at this slot that holds two `vec4u`: the first workgroup of one tile of a
    /// grid, and the size of the whole grid. The builtins then describe the whole grid.
    pub tile_at: Option<Slot>,
    /// Makes that variable read-only storage, for a kernel that has no uniform to spare.
    pub tile_is_storage: bool,
    /// Makes `arrayLength` on these variables report so many elements fewer than are bound.
    pub padded_lengths: Vec<(Slot, u32)>,
    /// Declares that these images are not filterable, nor the samplers that sample them filtering.
    pub unfilterable: Vec<Slot>,
}

impl Kernel {
    /// Slots that a [`Variant`] can add variables at. They are in group 0, which always exists.
    pub fn free_slots(&self) -> [Slot; 2] {
        let is_taken = |slot| self.variables().iter().any(|v| v.slot == Some(slot));
        let mut next = Slot { group: 0, binding: 0 };
        [(); 2].map(|()| {
            while is_taken(next) {
                next.binding += 1;
            }
            let free = next;
            next.binding += 1;
            free
        })
    }
}

pub(super) fn apply(kernel: &Kernel, variant: &Variant) -> Result<Module, String> {
    let mut module = kernel.module().clone();
    for &(slot, padding) in &variant.padded_lengths {
        length::hide_padding(&mut module, slot, padding)?;
    }
    if let Some(slot) = variant.immediate_at {
        // Uniforms have stricter layout rules than immediates; storage does not.
        let access = StorageAccess::LOAD;
        let mut uniform = module.clone();
        move_immediate(&mut uniform, slot, AddressSpace::Uniform);
        match validate(&uniform, Capabilities::all()) {
            Ok(_) => module = uniform,
            Err(_) => move_immediate(&mut module, slot, AddressSpace::Storage { access }),
        }
    }
    if let Some(slot) = variant.tile_at {
        let storage = AddressSpace::Storage { access: StorageAccess::LOAD };
        let space = if variant.tile_is_storage { storage } else { AddressSpace::Uniform };
        tile::offset_builtins(&mut module, slot, space);
    }
    Ok(module)
}

fn move_immediate(module: &mut Module, slot: Slot, space: AddressSpace) {
    for (_, global) in module.global_variables.iter_mut() {
        if global.space == AddressSpace::Immediate {
            global.space = space;
            global.binding = Some(resource_binding(slot));
        }
    }
}

fn resource_binding(Slot { group, binding }: Slot) -> ResourceBinding {
    ResourceBinding { group, binding }
}

/// Appends `expression` to a function under construction, and emits it if it needs that.
fn emit(
    function: &mut naga::Function,
    expression: naga::Expression,
) -> naga::Handle<naga::Expression> {
    let needs_emit = !expression.needs_pre_emit();
    let handle = function.expressions.append(expression, naga::Span::UNDEFINED);
    if needs_emit {
        let range = naga::Range::new_from_bounds(handle, handle);
        function.body.push(naga::Statement::Emit(range), naga::Span::UNDEFINED);
    }
    handle
}

fn add_type(module: &mut Module, inner: naga::TypeInner) -> naga::Handle<naga::Type> {
    module.types.insert(naga::Type { name: None, inner }, naga::Span::UNDEFINED)
}
