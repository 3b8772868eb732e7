//! The commonest mistake in WGSL mixes types, which naga reports in terms of its own structures.

use naga::common::wgsl::TypeContext;
use naga::proc::TypeResolution;
use naga::valid::{EntryPointError, ExpressionError, FunctionError, ValidationError};
use naga::{Module, TypeInner};

/// That mistake in WGSL's terms, if it is the one that was made.
pub(crate) fn mismatched_operands(error: &ValidationError, module: &Module) -> Option<String> {
    let (ValidationError::Function { source, .. }
    | ValidationError::EntryPoint { source: EntryPointError::Function(source), .. }) = error
    else {
        return None;
    };
    let FunctionError::Expression {
        source: ExpressionError::InvalidBinaryOperandTypes { lhs_type, rhs_type, .. },
        ..
    } = source
    else {
        return None;
    };
    let name = |ty: &TypeInner| match ty {
        TypeInner::Struct { .. } => "struct".to_owned(),
        _ => module.to_ctx().type_resolution_to_string(&TypeResolution::Value(ty.clone())),
    };
    Some(format!(
        "an operator here cannot take `{}` and `{}`; WGSL converts only when told to, as in `f32(x)`",
        name(lhs_type),
        name(rhs_type)
    ))
}
