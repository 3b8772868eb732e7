//! Lets a grid past the device's limit run as several tiles.
//!
//! The entry point becomes an ordinary function, and a new one calls it with builtins moved to
//! where the tile lies in the whole grid.

use naga::{
    AddressSpace, BinaryOperator, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle,
    Literal, Module, Scalar, Span, Statement, StructMember, Type, TypeInner, VectorSize,
};

use super::{Slot, add_type, emit, resource_binding};

pub(super) fn offset_builtins(module: &mut Module, slot: Slot, space: AddressSpace) {
    let size = VectorSize::Tri;
    let vec3u = add_type(module, TypeInner::Vector { size, scalar: Scalar::U32 });
    let tile = add_tile_variable(module, slot, space, vec3u);

    let mut body = std::mem::take(&mut module.entry_points[0].function);
    let arguments = body.arguments.clone();
    let mut entry = Function {
        name: body.name.replace("untiled_main".to_owned()),
        arguments: arguments.clone(),
        ..Function::default()
    };
    for argument in &mut body.arguments {
        argument.binding = None;
    }
    let function = module.functions.append(body, Span::UNDEFINED);

    let tile = emit(&mut entry, Expression::GlobalVariable(tile));
    let [first_group, group_count] = [0, 1].map(|index| {
        let pointer = emit(&mut entry, Expression::AccessIndex { base: tile, index });
        emit(&mut entry, Expression::Load { pointer })
    });
    let components = (module.entry_points[0].workgroup_size.iter())
        .map(|&size| emit(&mut entry, Expression::Literal(Literal::U32(size))))
        .collect();
    let group_size = emit(&mut entry, Expression::Compose { ty: vec3u, components });
    let first_thread = binary(&mut entry, BinaryOperator::Multiply, first_group, group_size);

    let moved = |entry: &mut Function, value, binding: &Option<Binding>| match binding {
        Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)) => {
            binary(entry, BinaryOperator::Add, value, first_thread)
        }
        Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => {
            binary(entry, BinaryOperator::Add, value, first_group)
        }
        Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)) => group_count,
        _ => value,
    };
    let mut values = Vec::new();
    for (index, argument) in (0..).zip(&arguments) {
        let base = emit(&mut entry, Expression::FunctionArgument(index));
        values.push(match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => {
                let components = ((0..).zip(members))
                    .map(|(index, member)| {
                        let value = emit(&mut entry, Expression::AccessIndex { base, index });
                        moved(&mut entry, value, &member.binding)
                    })
                    .collect();
                emit(&mut entry, Expression::Compose { ty: argument.ty, components })
            }
            _ => moved(&mut entry, base, &argument.binding),
        });
    }
    let call = Statement::Call { function, arguments: values, result: None };
    entry.body.push(call, Span::UNDEFINED);
    entry.body.push(Statement::Return { value: None }, Span::UNDEFINED);
    module.entry_points[0].function = entry;
}

fn add_tile_variable(
    module: &mut Module,
    slot: Slot,
    space: AddressSpace,
    vec3u: Handle<Type>,
) -> Handle<GlobalVariable> {
    let member = |name: &str, offset| StructMember {
        name: Some(name.to_owned()),
        ty: vec3u,
        binding: None,
        offset,
    };
    let members = vec![member("first_group", 0), member("group_count", 16)];
    let global = GlobalVariable {
        name: Some("tile".to_owned()),
        space,
        binding: Some(resource_binding(slot)),
        ty: add_type(module, TypeInner::Struct { members, span: 32 }),
        init: None,
        memory_decorations: naga::MemoryDecorations::empty(),
    };
    module.global_variables.append(global, Span::UNDEFINED)
}

fn binary(
    function: &mut Function,
    op: BinaryOperator,
    left: Handle<Expression>,
    right: Handle<Expression>,
) -> Handle<Expression> {
    emit(function, Expression::Binary { op, left, right })
}
