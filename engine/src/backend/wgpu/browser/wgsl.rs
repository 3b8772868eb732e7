//! Writes a kernel as WGSL, the only form that a browser takes.
//!
//! wgpu would do so, but it panics if that fails, and naga's writer leaves out what follows from
//! `@size`, `@align`, `diagnostic` and `enable subgroups`. The first two silently move data.

use std::fmt::Write as _;

use gpureel_recording::{Feature, Kernel};
use wgpu::ShaderSource;
use wgpu::naga::back::wgsl;
use wgpu::naga::proc::Layouter;
use wgpu::naga::valid::{Capabilities, ModuleInfo, TypeFlags, ValidationFlags, Validator};
use wgpu::naga::{Module, TypeInner};

use crate::backend::wgpu::device::Gpu;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) fn shader_source(gpu: &Gpu, kernel: &Kernel) -> crate::Result<ShaderSource<'static>> {
    write(kernel).map(|text| ShaderSource::Wgsl(text.into())).map_err(|error| {
        gpu.failure(format!("shader `{}` cannot be written as WGSL: {error}", kernel.name()))
    })
}

fn write(kernel: &Kernel) -> Result<String> {
    let module = kernel.module();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module)?;
    let body = wgsl::write_string(module, &info, wgsl::WriterFlags::empty())?;

    // A shader's own `diagnostic`s are gone, so the rules that it may have turned off are off.
    let mut text = "diagnostic(off, derivative_uniformity);\n".to_owned();
    if kernel.features().contains(Feature::Subgroup) {
        text += "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";
    }
    // The writer puts structs first, in the order of the types, with a line for each member.
    let mut lines = body.lines();
    for sizes in member_sizes(module, &info)? {
        let mut copy_line = |size_bytes: Option<u32>| -> Result<&str> {
            let line = lines.next().ok_or("naga wrote its structs in an unknown form")?;
            size_bytes.map(|size_bytes| write!(text, "@size({size_bytes})")).transpose()?;
            writeln!(text, "{line}")?;
            Ok(line)
        };
        while !copy_line(None)?.starts_with("struct ") {}
        sizes.into_iter().try_for_each(|size_bytes| copy_line(size_bytes).map(drop))?;
        if copy_line(None)? != "}" {
            return Err("naga wrote a struct in an unknown form".into());
        }
    }
    text.extend(lines.flat_map(|line| [line, "\n"]));
    Ok(text)
}

/// For each struct that is written out, the `@size` of each member that padding follows.
fn member_sizes(module: &Module, info: &ModuleInfo) -> Result<Vec<Vec<Option<u32>>>> {
    let mut layouts = Layouter::default();
    layouts.update(module.to_ctx())?;
    let is_predeclared = |ty| module.special_types.predeclared_types.values().any(|&t| t == ty);
    let mut structs = Vec::new();
    for (handle, ty) in module.types.iter() {
        let has_layout = info[handle].contains(TypeFlags::HOST_SHAREABLE);
        match &ty.inner {
            TypeInner::Array { base, stride, .. } if *stride != layouts[*base].to_stride() => {
                return Err(format!("an array has padding in its stride of {stride} bytes").into());
            }
            TypeInner::Struct { members, span } if !is_predeclared(handle) => {
                if has_layout && members.first().is_some_and(|first| first.offset > 0) {
                    return Err("a struct has padding before its first member".into());
                }
                let ends = members.iter().skip(1).map(|next| next.offset).chain([*span]);
                let sizes = members.iter().zip(ends).map(|(member, end)| {
                    let size_bytes = end.saturating_sub(member.offset);
                    let is_sized = info[member.ty].contains(TypeFlags::SIZED);
                    (has_layout && is_sized && size_bytes > layouts[member.ty].size)
                        .then_some(size_bytes)
                });
                structs.push(sizes.collect());
            }
            _ => {}
        }
    }
    Ok(structs)
}
