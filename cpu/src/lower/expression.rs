//! naga's expressions.

use gpureel_recording::formulas;
use naga::{
    BinaryOperator, Expression, Handle, Literal, RelationalFunction, Scalar, Span, TypeInner,
    UnaryOperator,
};

use super::data::Data;
use super::number::Number;
use super::pointer::as_index;
use super::{Frame, Lowered, Lowering, Refusal, convert, math};
use crate::ir::{Access, Op};

/// Up to this many constants are quicker to choose among than to look up.
const MAX_CHOSEN_CONSTANTS: usize = 4;

impl<'a> Lowering<'a> {
    /// The value of an expression. One that has no `Emit` is evaluated on first use.
    pub(super) fn get(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Lowered<Data<'a>> {
        match &frame.values[handle.index()] {
            Some(data) => Ok(data.clone()),
            None => self.evaluate(frame, handle),
        }
    }

    pub(super) fn get_number(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Lowered<Number<'a>> {
        Ok(self.get(frame, handle)?.number())
    }

    pub(super) fn evaluate(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Lowered<Data<'a>> {
        self.spend(1)?;
        let (expression, span) = (&frame.expressions[handle], frame.expressions.get_span(handle));
        let data = match *expression {
            Expression::Literal(literal) => self.literal(literal).into(),
            Expression::Constant(constant) => {
                self.constant(self.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => self.zeros_of(ty)?,
            Expression::FunctionArgument(index) => frame.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => self.globals[global.index()].clone(),
            Expression::LocalVariable(local) => frame.locals[local.index()].clone(),
            Expression::Compose { ty, ref components } => {
                let parts = self.get_all(frame, components.iter().copied())?;
                match self.module.types[ty].inner {
                    TypeInner::Vector { .. } => parts.iter().flat_map(Data::numbers).collect(),
                    _ => parts.into_iter().collect(),
                }
            }
            Expression::Splat { size, value } => {
                std::iter::repeat_n(self.get(frame, value)?, size as usize).collect()
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.get(frame, vector)?.numbers();
                pattern[..size as usize].iter().map(|&part| vector[part as usize]).collect()
            }
            Expression::Access { base, index } => {
                let index = self.get_number(frame, index)?;
                self.part(frame, base, index, span)?
            }
            Expression::AccessIndex { base, index } => {
                self.part(frame, base, self.word(index), span)?
            }
            Expression::Load { pointer } => {
                let pointer = self.get(frame, pointer)?.pointer();
                self.load(&pointer, span)?
            }
            Expression::ArrayLength(array) => {
                let array = self.get(frame, array)?.pointer();
                self.length_of(&array).into()
            }
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                self.get(frame, expr)?.map(|x| -x)
            }
            Expression::Unary { expr, .. } => self.get(frame, expr)?.map(|x| !x),
            Expression::Binary { op, left, right } => {
                self.computed(frame, [left, right], span, |both| binary(op, &both[0], &both[1]))?
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                self.computed(frame, arguments, span, |arguments| math::call(fun, arguments))?
            }
            Expression::As { expr, target } => {
                self.computed(frame, [expr], span, |only| only[0].map(|x| x.convert(target)))?
            }
            Expression::Bitcast { expr, ty } => {
                let to = self.module.types[ty].inner.scalar().unwrap_or(Scalar::U32);
                Data::of(convert::bitcast(&self.get(frame, expr)?.numbers(), to))
            }
            Expression::Select { condition, accept, reject } => {
                let all = self.get_all(frame, [condition, accept, reject])?;
                Data::zip([&all[0], &all[1], &all[2]], |[condition, a, b]| condition.select(a, b))
            }
            Expression::Relational { fun, argument } => {
                relational(fun, &self.get(frame, argument)?)
            }
            Expression::ImageLoad { .. }
            | Expression::ImageSample { .. }
            | Expression::ImageQuery { .. } => self.image_expression(frame, expression, span)?,
            _ => return Err(Refusal::Unsupported(format!("the expression {expression:?}"))),
        };
        frame.values[handle.index()] = Some(data.clone());
        Ok(data)
    }

    fn get_all(
        &mut self,
        frame: &mut Frame<'a>,
        handles: impl IntoIterator<Item = Handle<Expression>>,
    ) -> Lowered<Vec<Data<'a>>> {
        handles.into_iter().map(|handle| self.get(frame, handle)).collect()
    }

    /// An expression that can make a NaN or an infinity.
    fn computed(
        &mut self,
        frame: &mut Frame<'a>,
        arguments: impl IntoIterator<Item = Handle<Expression>>,
        span: Span,
        compute: impl FnOnce(&[Data<'a>]) -> Data<'a>,
    ) -> Lowered<Data<'a>> {
        let arguments = self.get_all(frame, arguments)?;
        let result = compute(&arguments);
        self.watch_finite(&result, &arguments, span);
        Ok(result)
    }

    /// One of the module's own expressions.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Lowered<Data<'a>> {
        let mut frame = Frame::new(&self.module.global_expressions);
        if !self.constants.is_empty() {
            frame.values = std::mem::take(&mut self.constants);
        }
        let data = self.get(&mut frame, handle);
        self.constants = frame.values;
        data
    }

    fn literal(&self, literal: Literal) -> Number<'a> {
        let bits = match literal {
            Literal::F64(x) | Literal::AbstractFloat(x) => x.to_bits(),
            Literal::F32(x) => x.to_bits().into(),
            Literal::F16(x) => x.to_f32().to_bits().into(),
            Literal::U16(x) => x.into(),
            Literal::I16(x) => x as u64,
            Literal::U32(x) => x.into(),
            Literal::I32(x) => x as u64,
            Literal::U64(x) => x,
            Literal::I64(x) | Literal::AbstractInt(x) => x as u64,
            Literal::Bool(x) => -i64::from(x) as u64,
        };
        Number::from_bits(self.builder, literal.scalar(), bits)
    }

    fn part(
        &mut self,
        frame: &mut Frame<'a>,
        base: Handle<Expression>,
        index: Number<'a>,
        span: Span,
    ) -> Lowered<Data<'a>> {
        let parts = match self.get(frame, base)? {
            Data::Pointer(pointer) => return Ok(self.step_into(&pointer, index)),
            Data::Parts(parts) => parts,
            _ => unreachable!("only composites have parts"),
        };
        let known = as_index(index).as_constant();
        if let Some(part) = known.and_then(|index| parts.get(index as usize)) {
            return Ok(part.clone());
        }
        if let Some(mut trail) = self.trail(self.name_of(frame, base)) {
            trail.add_index(index, self.word(parts.len() as u32));
            self.watch_indices(&trail, span, false);
        }
        self.spend(parts.len())?;
        let parts: Vec<_> = parts.iter().collect();
        Ok(Data::zip_all(&parts, &mut |choices| self.choose(choices, as_index(index))))
    }

    fn name_of(&self, frame: &Frame<'a>, handle: Handle<Expression>) -> Option<&'a str> {
        let named = || frame.function?.named_expressions.get(&handle);
        let name = match frame.expressions[handle] {
            Expression::Constant(constant) => self.module.constants[constant].name.as_ref(),
            _ => named(),
        };
        name.map(String::as_str)
    }

    /// `choices[index]`, or zero.
    fn choose(&mut self, choices: &[Number<'a>], index: Number<'a>) -> Number<'a> {
        let like = choices[0];
        let constants: Option<Vec<u64>> = choices.iter().map(|c| c.as_constant()).collect();
        let Some(constants) = constants.filter(|_| choices.len() > MAX_CHOSEN_CONSTANTS) else {
            return (0..).zip(choices).fold(self.zero(like.scalar), |rest, (k, &choice)| {
                index.equals(self.word(k)).select(choice, rest)
            });
        };
        let tables = &mut self.tables;
        let first = *self.table_starts.entry(constants).or_insert_with_key(|constants| {
            tables.extend(constants);
            tables.len() - constants.len()
        });
        let access = Access {
            memory: self.memories.len(),
            offset_bytes: 8 * first as u32,
            stride_bytes: 8,
            size_bytes: like.register().scalar.width,
            is_atomic: false,
            site: None,
        };
        let operands = [index.value, self.word(choices.len() as u32).value];
        like.with_value(self.builder.borrow_mut().pure(Op::Load(access), &operands, like.is_wide()))
    }
}

fn binary<'a>(op: BinaryOperator, left: &Data<'a>, right: &Data<'a>) -> Data<'a> {
    use BinaryOperator as B;
    let combine: fn(Number<'a>, Number<'a>) -> Number<'a> = match op {
        B::Multiply => return formulas::multiply(left, right),
        B::Add => |a, b| a + b,
        B::Subtract => |a, b| a - b,
        B::Divide => |a, b| a / b,
        B::Modulo => |a, b| a % b,
        B::Equal => Number::equals,
        B::NotEqual => Number::differs_from,
        B::Less => Number::is_below,
        B::LessEqual => Number::is_at_most,
        B::Greater => |a, b| b.is_below(a),
        B::GreaterEqual => |a, b| b.is_at_most(a),
        B::And | B::LogicalAnd => |a, b| a & b,
        B::InclusiveOr | B::LogicalOr => |a, b| a | b,
        B::ExclusiveOr => |a, b| a ^ b,
        B::ShiftLeft => |a, b| a << b,
        B::ShiftRight => |a, b| a >> b,
    };
    Data::zip([left, right], |[a, b]| combine(a, b))
}

fn relational<'a>(function: RelationalFunction, argument: &Data<'a>) -> Data<'a> {
    match function {
        RelationalFunction::All => argument.fold(|a, b| a & b).into(),
        RelationalFunction::Any => argument.fold(|a, b| a | b).into(),
        RelationalFunction::IsNan => argument.map(|x| x.differs_from(x)),
        RelationalFunction::IsInf => argument.map(|x| x.abs().equals(x.constant(f64::INFINITY))),
    }
}
