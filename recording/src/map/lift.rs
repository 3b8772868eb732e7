//! Turns the numbers of a recording file into arguments, so that changing one compiles nothing.
//!
//! Such a number is typed as a WGSL literal would be in its place. To get exactly that, naga is given
//! it as a constant: it folds what it can and gives each remaining literal a type. The literals that
//! came from a number then become arguments. One that is missed stays in the code, which costs a
//! compile when it changes and is never wrong.

use std::ops::Range;

use naga::{Expression, FunctionArgument, Handle, Literal, Module, Span, Type, TypeInner};
use smallvec::SmallVec;

use super::{MAX_ARGUMENTS, ValueType};
use crate::Scalar;

pub(super) type Lifted = (ValueType, SmallVec<[u8; 8]>);

/// Appends an argument to `function` for each of its literals whose source meets one of `sources`.
pub(super) fn literals(
    module: &mut Module,
    function: Handle<naga::Function>,
    sources: &[Range<usize>],
) -> Vec<Lifted> {
    let function = module.functions.get_mut(function);
    let mut values = Vec::new();
    for (_, expression, span) in function.expressions.iter_mut_span() {
        if function.arguments.len() == MAX_ARGUMENTS {
            break;
        }
        let Expression::Literal(literal) = *expression else { continue };
        let span = span.to_range().unwrap_or_default();
        let came_from_number =
            sources.iter().any(|source| source.start < span.end && span.start < source.end);
        if let Some(value) = value_of(literal).filter(|_| came_from_number) {
            let inner = TypeInner::Scalar(literal.scalar());
            let ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
            *expression = Expression::FunctionArgument(function.arguments.len() as u32);
            function.arguments.push(FunctionArgument { name: None, ty, binding: None });
            values.push(value);
        }
    }
    values
}

fn value_of(literal: Literal) -> Option<Lifted> {
    let number =
        |scalar, bytes: &[u8]| Some((ValueType::Number(scalar), SmallVec::from_slice(bytes)));
    match literal {
        Literal::F16(value) => number(Scalar::F16, &value.to_le_bytes()),
        Literal::F32(value) => number(Scalar::F32, &value.to_le_bytes()),
        Literal::F64(value) => number(Scalar::F64, &value.to_le_bytes()),
        Literal::U32(value) => number(Scalar::U32, &value.to_le_bytes()),
        Literal::I32(value) => number(Scalar::I32, &value.to_le_bytes()),
        Literal::U64(value) => number(Scalar::U64, &value.to_le_bytes()),
        Literal::I64(value) => number(Scalar::I64, &value.to_le_bytes()),
        Literal::Bool(value) => {
            Some((ValueType::Bool, SmallVec::from_slice(&u32::from(value).to_le_bytes())))
        }
        _ => None,
    }
}
