//! naga's errors about an expression, in words that its author can act on.

use naga::common::wgsl::TypeContext;
use naga::front::wgsl::ParseError;
use naga::proc::TypeResolution;
use naga::valid::{ExpressionError, FunctionError, LiteralError, ValidationError, WidthError};
use naga::{Module, TypeInner};

pub(super) fn of_parsing(error: &ParseError) -> String {
    std::iter::once(error.message()).chain(error.notes()).collect::<Vec<_>>().join("; ")
}

/// The commonest mistakes mix types, which naga reports in terms of its own structures.
pub(super) fn of_validation(error: &ValidationError, module: &Module) -> String {
    let ValidationError::Function { source: FunctionError::Expression { source, .. }, .. } = error
    else {
        return innermost_cause(error);
    };
    let name = |ty: &TypeInner| match ty {
        TypeInner::Struct { .. } => "struct".to_owned(),
        _ => module.to_ctx().type_resolution_to_string(&TypeResolution::Value(ty.clone())),
    };
    match source {
        ExpressionError::InvalidBinaryOperandTypes { lhs_type, rhs_type, .. } => format!(
            "an operator here cannot take `{}` and `{}`; WGSL converts only when told to, as in `f32(x)`",
            name(lhs_type),
            name(rhs_type)
        ),
        ExpressionError::Literal(LiteralError::Width(WidthError::Abstract)) => {
            "a number cannot have the type of what it is combined with; a float cannot become an integer"
                .to_owned()
        }
        _ => innermost_cause(error),
    }
}

fn innermost_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(error.source(), |cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
