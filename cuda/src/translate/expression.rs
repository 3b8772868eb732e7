//! naga's expressions.

use gpureel_recording::formulas;
use naga::{BinaryOperator, Expression, Handle, RelationalFunction, Scalar, UnaryOperator};

use super::number::{Number, word};
use super::pointer::Pointer;
use super::value::Value;
use super::{Refusal, Translated, Translator, convert};

impl Translator<'_> {
    /// Evaluates an expression here, for all that follows.
    pub(super) fn emit(&mut self, handle: Handle<Expression>) -> Translated {
        let value = self.evaluate(handle)?;
        self.define(handle, value);
        Ok(())
    }

    pub(super) fn define(&mut self, handle: Handle<Expression>, value: Value) {
        self.frame.values[handle.index()] = Some(self.pin_all(value));
    }

    /// An expression that has no `Emit` is evaluated at each use, since no use need follow another.
    pub(super) fn get(&mut self, handle: Handle<Expression>) -> Translated<Value> {
        self.frame.values[handle.index()].clone().map_or_else(|| self.evaluate(handle), Ok)
    }

    pub(super) fn get_number(&mut self, handle: Handle<Expression>) -> Translated<Number> {
        Ok(self.get(handle)?.number().clone())
    }

    pub(super) fn get_pointer(&mut self, handle: Handle<Expression>) -> Translated<Pointer> {
        match self.get(handle)? {
            Value::Pointer(pointer) => Ok(pointer),
            _ => unreachable!("this is a pointer"),
        }
    }

    fn get_all(
        &mut self,
        handles: impl IntoIterator<Item = Handle<Expression>>,
    ) -> Translated<Vec<Value>> {
        handles.into_iter().map(|handle| self.get(handle)).collect()
    }

    fn evaluate(&mut self, handle: Handle<Expression>) -> Translated<Value> {
        self.check_size(0)?;
        let expressions = self.frame.expressions;
        Ok(match expressions[handle] {
            Expression::FunctionArgument(index) => self.frame.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => Value::Pointer(self.global(global)?),
            Expression::LocalVariable(local) => self.frame.locals[local.index()].clone(),
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.get(vector)?;
                let part = |&part| vector.parts()[part as usize].clone();
                pattern[..size as usize].iter().map(part).collect()
            }
            Expression::Access { base, index } => {
                let (base, index) = (self.get(base)?, self.get_number(index)?);
                self.element(base, &index)?
            }
            Expression::AccessIndex { base, index } => match self.get(base)? {
                Value::Pointer(pointer) if pointer.shape.len().is_some_and(|len| index < len) => {
                    Value::Pointer(self.pointer_to_part(&pointer, index)?)
                }
                pointer @ Value::Pointer(_) => self.element(pointer, &word(index))?,
                value => self.part(&value, index)?,
            },
            Expression::Load { pointer } => {
                let pointer = self.get_pointer(pointer)?;
                self.load(&pointer)?
            }
            Expression::ArrayLength(array) => self.get_pointer(array)?.len().into(),
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                self.get(expr)?.map(Number::negated)
            }
            Expression::Unary { expr, .. } => self.get(expr)?.map(Number::inverted),
            Expression::Binary { op, left, right } => {
                binary(op, &self.get(left)?, &self.get(right)?)
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments =
                    self.get_all([Some(arg), arg1, arg2, arg3].into_iter().flatten())?;
                self.math(fun, &arguments)?
            }
            Expression::As { expr, target } => self.get(expr)?.map(|x| x.convert(target)),
            Expression::Bitcast { expr, ty } => {
                let to = self.module.types[ty].inner.scalar().unwrap_or(Scalar::U32);
                match &convert::bitcast(&self.get(expr)?.numbers(), to)[..] {
                    [only] => only.clone().into(),
                    several => several.iter().cloned().collect(),
                }
            }
            Expression::Select { condition, accept, reject } => {
                let all = self.get_all([condition, accept, reject])?;
                Value::zip([&all[0], &all[1], &all[2]], |[condition, a, b]| condition.select(a, b))
            }
            Expression::Relational { fun, argument } => relational(fun, &self.get(argument)?),
            ref other => self.construct(other, Self::get)?,
        })
    }

    /// The expressions that a module has outside its functions too.
    fn construct(
        &mut self,
        expression: &Expression,
        get: fn(&mut Self, Handle<Expression>) -> Translated<Value>,
    ) -> Translated<Value> {
        Ok(match *expression {
            Expression::Literal(literal) => Number::literal(literal).into(),
            Expression::Constant(constant) => {
                self.constant(self.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => Value::zero(self.shape(ty)?),
            Expression::Splat { size, value } => {
                std::iter::repeat_n(get(self, value)?, size as usize).collect()
            }
            Expression::Compose { ty, ref components } => {
                let parts = components.iter().map(|&part| get(self, part));
                let parts = parts.collect::<Translated<_>>()?;
                self.compose(ty, parts)?
            }
            _ => return Err(Refusal::Unsupported(format!("the expression {expression:?}"))),
        })
    }

    /// One of the module's own expressions.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Translated<Value> {
        if let Some(known) = self.constants.get(&handle) {
            return Ok(known.clone());
        }
        self.check_size(0)?;
        let value = self.construct(&self.module.global_expressions[handle], Self::constant)?;
        // One with an infinity or a NaN is built where it is used.
        if value.is_constant() {
            self.constants.insert(handle, value.clone());
        }
        Ok(value)
    }

    /// `base[index]`, or zero.
    fn element(&mut self, base: Value, index: &Number) -> Translated<Value> {
        Ok(match &base {
            Value::Pointer(pointer) => Value::Pointer(self.pointer_to_element(pointer, index)?),
            Value::Whole(_) if base.is_zero_whole() => self.part(&base, 0)?,
            Value::Whole(whole) => {
                let array = Pointer::to_variable(whole.text.clone(), whole.shape);
                let element = self.pointer_to_element(&array, index)?;
                self.load(&element)?
            }
            _ => {
                let index = self.pin(&index.register());
                let zero = base.parts()[0].map(|number| number.constant(0.0));
                (0..).zip(base.parts()).fold(zero, |rest, (k, part)| {
                    let is_it = index.compare("==", &word(k));
                    Value::zip([part, &rest], |[part, rest]| is_it.select(part, rest))
                })
            }
        })
    }
}

fn binary(op: BinaryOperator, left: &Value, right: &Value) -> Value {
    use BinaryOperator as B;
    let combine: fn(&Number, &Number) -> Number = match op {
        B::Multiply => return formulas::multiply(left, right),
        B::Add => |a, b| a + b,
        B::Subtract => |a, b| a - b,
        B::Divide => |a, b| a / b,
        B::Modulo => |a, b| a % b,
        B::Equal => |a, b| a.compare("==", b),
        B::NotEqual => |a, b| a.compare("!=", b),
        B::Less => |a, b| a.compare("<", b),
        B::LessEqual => |a, b| a.compare("<=", b),
        B::Greater => |a, b| a.compare(">", b),
        B::GreaterEqual => |a, b| a.compare(">=", b),
        B::And | B::LogicalAnd => |a, b| a & b,
        B::InclusiveOr | B::LogicalOr => |a, b| a | b,
        B::ExclusiveOr => |a, b| a ^ b,
        B::ShiftLeft => |a, b| a << b,
        B::ShiftRight => |a, b| a >> b,
    };
    Value::zip([left, right], |[a, b]| combine(a, b))
}

fn relational(function: RelationalFunction, argument: &Value) -> Value {
    match function {
        RelationalFunction::All => argument.fold(|a, b| a & b).into(),
        RelationalFunction::Any => argument.fold(|a, b| a | b).into(),
        RelationalFunction::IsNan => argument.map(|x| x.compare("!=", x)),
        RelationalFunction::IsInf => {
            argument.map(|x| x.abs().compare("==", &x.constant(f64::INFINITY)))
        }
    }
}
