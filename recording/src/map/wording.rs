//! naga's errors about an expression, in words that its author can act on.

use naga::Module;
use naga::front::wgsl::ParseError;
use naga::valid::{ExpressionError, FunctionError, LiteralError, ValidationError, WidthError};

use crate::shader::mismatched_operands;

pub(super) fn of_parsing(error: &ParseError) -> String {
    std::iter::once(error.message()).chain(error.notes()).collect::<Vec<_>>().join("; ")
}

pub(super) fn of_validation(error: &ValidationError, module: &Module) -> String {
    if let ValidationError::Function { source: FunctionError::Expression { source, .. }, .. } =
        error
        && let ExpressionError::Literal(LiteralError::Width(WidthError::Abstract)) = source
    {
        let rule = "a float cannot become an integer";
        return format!("a number cannot have the type of what it is combined with; {rule}");
    }
    mismatched_operands(error, module).unwrap_or_else(|| innermost_cause(error))
}

fn innermost_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(error.source(), |cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
