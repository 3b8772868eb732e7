//! Chooses a module's entry points.

use naga::{Module, ShaderStage};

use crate::{DrawStateParts, suggest};

/// The compute entry point or, for a `draw`, the vertex one and any fragment one.
pub(super) fn entry_points<'m>(
    module: &'m Module,
    compute: Option<&str>,
    draw: Option<&DrawStateParts>,
) -> Result<Vec<(ShaderStage, &'m str)>, String> {
    let Some(state) = draw else {
        return Ok(vec![choose(module, ShaderStage::Compute, compute)?]);
    };
    if let Some(entry) = compute {
        return Err(format!(
            "`entry` names `{entry}`, but a draw's state chooses its entry points"
        ));
    }
    let mut entries = vec![choose(module, ShaderStage::Vertex, state.vertex_entry.as_deref())?];
    let has_fragment = module.entry_points.iter().any(|entry| entry.stage == ShaderStage::Fragment);
    if state.fragment_entry.is_some() || (has_fragment && !state.has_no_fragment) {
        entries.push(choose(module, ShaderStage::Fragment, state.fragment_entry.as_deref())?);
    }
    Ok(entries)
}

fn choose<'m>(
    module: &'m Module,
    stage: ShaderStage,
    wanted: Option<&str>,
) -> Result<(ShaderStage, &'m str), String> {
    let (kind, setting) = match stage {
        ShaderStage::Vertex => ("vertex", "vertex"),
        ShaderStage::Fragment => ("fragment", "fragment"),
        _ => ("compute", "entry"),
    };
    let of_stage = module.entry_points.iter().filter(|entry| entry.stage == stage);
    let names: Vec<&str> = of_stage.map(|entry| entry.name.as_str()).collect();
    let name = match (wanted, names.as_slice()) {
        (Some(wanted), _) => names.iter().copied().find(|&name| name == wanted).ok_or_else(|| {
            let hint = suggest::hint(wanted, names.iter().copied());
            format!("it has no {kind} entry point `{wanted}`; {hint}")
        }),
        (None, [only]) => Ok(*only),
        (None, []) if stage == ShaderStage::Compute && !module.entry_points.is_empty() => {
            Err("it is a draw shader (`build_draw` in Rust), with no compute entry point"
                .to_owned())
        }
        (None, []) => Err(format!("it has no {kind} entry point")),
        (None, _) => Err(format!(
            "it has several {kind} entry points, so `{setting}` must name one of `{}`",
            names.join("`, `")
        )),
    };
    Ok((stage, name?))
}
