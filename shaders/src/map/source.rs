//! Elements that a kernel computes as it reads them: one array as it is, or maps over several.

use std::fmt::Write as _;

use gpureel_recording::{Checks, Formula, Scalar, ValueType};

use crate::{Array, Bound, Inline};

/// A row of maps, each over arrays, scalars and the maps before it. Its elements are those of the
/// operand that was made last, and none of the others is ever stored.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    len: u64,
    inputs: Vec<Array>,
    values: Vec<(ValueType, Inline<'a>)>,
    stages: Vec<Stage<'a>>,
}

/// Something that a map of a [`Source`] can take as an argument.
#[derive(Clone, Copy, Debug)]
pub struct SourceOperand(Operand);

#[derive(Clone, Copy, Debug)]
enum Operand {
    Input(usize),
    Value(usize),
    Stage(usize),
}

#[derive(Clone, Debug)]
struct Stage<'a> {
    formula: &'a Formula,
    arguments: Vec<SourceOperand>,
    scalar: Scalar,
}

impl From<Array> for Source<'_> {
    fn from(array: Array) -> Self {
        let mut source = Self::new(array.len());
        source.input(array);
        source
    }
}

impl<'a> Source<'a> {
    /// One of `len` elements, with no operand yet.
    pub fn new(len: u64) -> Self {
        Self { len, inputs: Vec::new(), values: Vec::new(), stages: Vec::new() }
    }

    /// An array of the source's length, or of one element for every index.
    pub fn input(&mut self, array: Array) -> SourceOperand {
        let index = self.inputs.iter().position(|&known| known == array).unwrap_or_else(|| {
            self.inputs.push(array);
            self.inputs.len() - 1
        });
        SourceOperand(Operand::Input(index))
    }

    /// A scalar.
    pub fn value(&mut self, ty: ValueType, value: Inline<'a>) -> SourceOperand {
        self.values.push((ty, value));
        SourceOperand(Operand::Value(self.values.len() - 1))
    }

    /// A map whose results are what an array of `scalar` would keep of them.
    pub fn stage(
        &mut self,
        formula: &'a Formula,
        arguments: Vec<SourceOperand>,
        scalar: Scalar,
    ) -> SourceOperand {
        self.stages.push(Stage { formula, arguments, scalar });
        SourceOperand(Operand::Stage(self.stages.len() - 1))
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// The type of its elements, of which a kernel sees the widened form.
    pub(crate) fn scalar(&self) -> Scalar {
        self.stages.last().map_or_else(|| self.inputs[0].scalar, |stage| stage.scalar)
    }

    /// The arrays that it reads.
    pub fn inputs(&self) -> &[Array] {
        &self.inputs
    }

    pub(crate) fn inputs_mut(&mut self) -> &mut [Array] {
        &mut self.inputs
    }

    pub(crate) fn widest_input_bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.element_bytes()).max().unwrap_or(1)
    }

    /// What a kernel that reads it needs.
    pub(crate) fn checks(&self) -> Checks {
        if self.stages.is_empty() { Checks::None } else { Checks::Expressions }
    }

    /// Defines `Value` and `source(i)`, with bindings from `first_binding` on. An input that is
    /// `in_place` is read from the kernel's own `output` instead.
    pub(crate) fn wgsl(&self, first_binding: usize, in_place: Option<Array>) -> String {
        let mut wgsl = format!("alias Value = {};\nstruct Values {{\n", self.scalar().widened());
        let member = |wgsl: &mut String, name: &str, scalar| {
            let _ = writeln!(wgsl, "    @size({}) {name}: {scalar},", Bound::MEMBER_BYTES);
        };
        member(&mut wgsl, "first_index", Scalar::U32);
        for (index, (ty, _)) in self.values.iter().enumerate() {
            member(
                &mut wgsl,
                &format!("value{index}"),
                if let ValueType::Number(scalar) = *ty { scalar } else { Scalar::U32 },
            );
        }
        let _ =
            writeln!(wgsl, "}}\n@group(0) @binding({first_binding}) var<uniform> values: Values;");

        let mut body = String::new();
        for (index, &input) in self.inputs.iter().enumerate() {
            let array =
                if in_place == Some(input) { "output".to_owned() } else { format!("array{index}") };
            if in_place != Some(input) {
                let (binding, stored) = (first_binding + 1 + index, input.scalar.widened());
                let _ = writeln!(
                    wgsl,
                    "@group(0) @binding({binding}) var<storage, read> {array}: array<{stored}>;"
                );
            }
            let position = if self.broadcasts(input) { "0u" } else { "i" };
            let _ =
                writeln!(body, "    let input{index} = {};", load(&array, input.scalar, position));
        }
        for (index, stage) in self.stages.iter().enumerate() {
            stage.formula.write(&format!("formula{index}"), &mut wgsl);
            let mut call = format!(
                "formula{index}({}",
                if stage.formula.uses_index() { "values.first_index + i" } else { "0u" }
            );
            for argument in &stage.arguments {
                let _ = match argument.0 {
                    Operand::Input(index) => write!(call, ", input{index}"),
                    Operand::Stage(index) => write!(call, ", stage{index}"),
                    Operand::Value(index) if self.values[index].0 == ValueType::Bool => {
                        write!(call, ", values.value{index} != 0u")
                    }
                    Operand::Value(index) => write!(call, ", values.value{index}"),
                };
            }
            let _ =
                writeln!(body, "    let stage{index} = {};", wrapped(&(call + ")"), stage.scalar));
        }
        let result = self
            .stages
            .len()
            .checked_sub(1)
            .map_or("input0".to_owned(), |last| format!("stage{last}"));
        wgsl + &format!("fn source(i: u32) -> Value {{\n{body}    return {result};\n}}\n")
    }

    /// The bindings of [`wgsl`](Self::wgsl), for `count` elements from the one that `first` numbers.
    pub(crate) fn bindings<'b>(
        &'b self,
        first: &'b u32,
        count: u64,
    ) -> impl Iterator<Item = Bound<'b>> {
        let members = [Inline::Bytes(bytemuck::bytes_of(first))]
            .into_iter()
            .chain(self.values.iter().map(|&(_, value)| value));
        let inputs = self.inputs.iter().map(move |&input| match self.broadcasts(input) {
            true => Bound::Buffer(input.place),
            false => Bound::Buffer(input.slice((*first).into(), count)),
        });
        [Bound::Members(members.collect())].into_iter().chain(inputs)
    }

    fn broadcasts(&self, input: Array) -> bool {
        input.len() != self.len
    }
}

/// An element of 8 or 16 bits lies in a word, from which `extractBits` also extends its sign.
fn load(array: &str, scalar: Scalar, position: &str) -> String {
    if scalar == scalar.widened() {
        return format!("{array}[{position}]");
    }
    let (bits, per_word) = (8 * scalar.size_bytes(), 4 / scalar.size_bytes());
    format!(
        "extractBits({array}[{position} / {per_word}u], {position} % {per_word}u * {bits}u, {bits}u)"
    )
}

fn wrapped(value: &str, scalar: Scalar) -> String {
    if scalar == scalar.widened() {
        return value.to_owned();
    }
    format!("extractBits({value}, 0u, {}u)", 8 * scalar.size_bytes())
}
