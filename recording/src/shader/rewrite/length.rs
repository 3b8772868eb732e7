//! Keeps `arrayLength` true where a binding had to be padded, as an odd number of `f16`s must be.
//!
//! An expression can only refer to earlier ones, so a subtraction cannot be inserted after it. Each
//! `arrayLength` becomes the result of a call instead, which needs no operands.

use naga::{
    BinaryOperator, Block, Expression, Function, FunctionResult, GlobalVariable, Handle, Literal,
    Module, Scalar, Span, Statement, TypeInner,
};

use super::{Slot, add_type, emit, reflect};

pub(super) fn hide_padding(module: &mut Module, slot: Slot, padding: u32) -> Result<(), String> {
    let Some(global) = (module.global_variables).fetch_if(|g| reflect::slot(g) == Some(slot))
    else {
        return Ok(());
    };
    let true_length = true_length_function(module, global, padding);

    // A function must precede its callers, so the others all move up by one.
    let mut earlier = module.functions.take();
    let true_length = module.functions.append(true_length, Span::UNDEFINED);
    let moved: Vec<Handle<Function>> = (earlier.drain())
        .map(|(_, function, span)| module.functions.append(function, span))
        .collect();

    let functions = module.functions.iter_mut().skip(1).map(|(_, function)| function);
    for function in functions.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function))
    {
        let mut replaced = Vec::new();
        for (handle, expression) in function.expressions.iter() {
            if let Expression::ArrayLength(pointer) = *expression
                && root(function, pointer)? == global
            {
                replaced.push(handle);
            }
        }
        for (handle, expression) in function.expressions.iter_mut() {
            if let Expression::CallResult(callee) = expression {
                *callee = moved[callee.index()];
            } else if replaced.contains(&handle) {
                *expression = Expression::CallResult(true_length);
            }
        }
        let calls = Calls { moved: &moved, true_length, replaced: &replaced };
        calls.update(&mut function.body);
    }
    Ok(())
}

fn true_length_function(
    module: &mut Module,
    global: Handle<GlobalVariable>,
    padding: u32,
) -> Function {
    let ty = add_type(module, TypeInner::Scalar(Scalar::U32));
    let mut function = Function {
        name: Some("true_length".to_owned()),
        result: Some(FunctionResult { ty, binding: None }),
        ..Function::default()
    };
    let mut base = emit(&mut function, Expression::GlobalVariable(global));
    if let TypeInner::Struct { members, .. } =
        &module.types[module.global_variables[global].ty].inner
    {
        let index = members.len() as u32 - 1;
        base = emit(&mut function, Expression::AccessIndex { base, index });
    }
    let left = emit(&mut function, Expression::ArrayLength(base));
    let right = emit(&mut function, Expression::Literal(Literal::U32(padding)));
    let op = BinaryOperator::Subtract;
    let value = Some(emit(&mut function, Expression::Binary { op, left, right }));
    function.body.push(Statement::Return { value }, Span::UNDEFINED);
    function
}

/// The variable that `pointer` points into.
fn root(
    function: &Function,
    pointer: Handle<Expression>,
) -> Result<Handle<GlobalVariable>, String> {
    match function.expressions[pointer] {
        Expression::GlobalVariable(global) => Ok(global),
        Expression::AccessIndex { base, .. } | Expression::Access { base, .. } => {
            root(function, base)
        }
        _ => Err(
            "it calls `arrayLength` through a pointer parameter, so its arrays must fill whole \
                  4-byte words and the size of their struct"
                .to_owned(),
        ),
    }
}

/// Brings a function's statements in line with its rewritten expressions.
struct Calls<'a> {
    moved: &'a [Handle<Function>],
    true_length: Handle<Function>,
    replaced: &'a [Handle<Expression>],
}

impl Calls<'_> {
    fn update(&self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            match &mut statement {
                Statement::Emit(range) => {
                    block.extend_block(Block::from_vec(
                        range.clone().map(|h| self.evaluate(h)).collect(),
                    ));
                    continue;
                }
                Statement::Call { function, .. } => *function = self.moved[function.index()],
                Statement::Block(inner) => self.update(inner),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    self.update(first);
                    self.update(second);
                }
                Statement::Switch { cases, .. } => {
                    cases.iter_mut().for_each(|case| self.update(&mut case.body));
                }
                _ => {}
            }
            block.push(statement, span);
        }
    }

    fn evaluate(&self, expression: Handle<Expression>) -> Statement {
        if self.replaced.contains(&expression) {
            Statement::Call {
                function: self.true_length,
                arguments: Vec::new(),
                result: Some(expression),
            }
        } else {
            Statement::Emit(naga::Range::new_from_bounds(expression, expression))
        }
    }
}
