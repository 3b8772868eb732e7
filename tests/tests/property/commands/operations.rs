//! Maps, sums and scans of integers, whose results are exact.

use std::rc::Rc;

use bytemuck::Pod;
use gpureel::{Binding, Reduction};

use super::Command;
use crate::case::{Data, Range};
use crate::facts::Facts;
use crate::generator::Generator;
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

const WORD_BYTES: usize = 4;

/// Ranges of one length.
fn alike<const N: usize>(generator: &mut Generator<'_>, element_bytes: usize) -> [Range; N] {
    let ranges = [(); N].map(|()| generator.elements(element_bytes));
    let size_bytes = ranges.iter().map(|range| range.size_bytes).min().unwrap();
    ranges.map(|range| generator.either_end(range, size_bytes))
}

/// One element, unless the range that it is taken from is empty.
fn single(generator: &mut Generator<'_>, element_bytes: usize) -> Range {
    let range = generator.elements(element_bytes);
    generator.either_end(range, element_bytes.min(range.size_bytes))
}

/// An operation picks its kernels by length, and fusion compares the ranges of different commands,
/// so each number of an operand is a fact.
fn describe_operands(facts: &mut Facts<'_>, inputs: &[Range], output: Range, element_bytes: usize) {
    inputs.iter().for_each(|&input| facts.range(input));
    facts.written(output);
    for &Range { offset_bytes, size_bytes, .. } in inputs.iter().chain([&output]) {
        facts.require(offset_bytes % element_bytes == 0 && size_bytes % element_bytes == 0);
        facts.note("offset of an operand", offset_bytes + 1);
        facts.note("size of an operand", size_bytes + 1);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Map {
    a: Range,
    b: Range,
    key: Data,
    output: Range,
    element_bytes: usize,
}

impl Map {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let element_bytes = if generator.one_in(4) { 1 } else { WORD_BYTES };
        let [a, b, output] = alike(generator, element_bytes);
        let b = match generator.rng.u32(..3) {
            0 => single(generator, element_bytes),
            1 => a,
            _ => b,
        };
        Rc::new(Self { a, b, key: generator.data(), output, element_bytes })
    }

    pub fn between(generator: &mut Generator<'_>, [a, b]: [Range; 2], output: Range) -> Self {
        Self { a, b, key: generator.data(), output, element_bytes: WORD_BYTES }
    }

    fn record_as<T: Pod>(&self, recorder: &mut Recorder<'_>) {
        let [a, b, output] = [self.a, self.b, self.output].map(|r| recorder.proxy(r).cast::<T>());
        let key: u32 = bytemuck::pod_read_unaligned(&recorder.case.bytes(self.key, WORD_BYTES));
        let arguments = (("a", a), ("b", b), ("key", Binding::inline(key)));
        recorder.recording.map("(a ^ key) * 5 + (b >> 1) + index", arguments, output);
    }
}

impl Command for Map {
    fn describe(&self, facts: &mut Facts<'_>) {
        let Self { a, b, output, element_bytes, .. } = *self;
        describe_operands(facts, &[a, b], output, element_bytes);
        facts.require(a.size_bytes == output.size_bytes);
        facts.require([output.size_bytes, element_bytes].contains(&b.size_bytes));
        facts.note("map of bytes", element_bytes == 1);
        facts.note("map in place", a == output);
        facts.note(
            "map over part of an input",
            [a, b].iter().any(|&input| input != output && input.overlaps(output)),
        );
        facts.note("broadcast", b.size_bytes < output.size_bytes);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        match self.element_bytes {
            1 => self.record_as::<u8>(recorder),
            _ => self.record_as::<u32>(recorder),
        }
    }

    fn model(&self, model: &mut Model<'_>) {
        let [a, b] = [self.a, self.b].map(|input| model.read(input).elements(self.element_bytes));
        let key: u32 = bytemuck::pod_read_unaligned(&model.case.bytes(self.key, WORD_BYTES));
        let result = |i: usize| {
            let (a, b) = (a[i]?, b[i % b.len()]?);
            Some((a ^ key).wrapping_mul(5).wrapping_add(b >> 1).wrapping_add(i as u32))
        };
        model
            .write(self.output, &Memory::of_elements((0..a.len()).map(result), self.element_bytes));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        let [a, b, output] = [self.a, self.b, self.output].map(|range| change.range(range));
        Rc::new(Self { a, b, output, ..*self })
    }
}

/// The sums of the first 0, 1, 2, ... words of `range`.
fn running_sums(model: &Model<'_>, range: Range) -> Vec<Option<u32>> {
    let mut sums = vec![Some(0u32)];
    for word in model.read(range).elements(WORD_BYTES) {
        sums.push(sums[sums.len() - 1].zip(word).map(|(sum, word)| sum.wrapping_add(word)));
    }
    sums
}

#[derive(Debug)]
pub struct Sum {
    input: Range,
    output: Range,
}

impl Sum {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let input = generator.elements(WORD_BYTES);
        Rc::new(Self::of(generator, input))
    }

    pub fn of(generator: &mut Generator<'_>, input: Range) -> Self {
        Self { input, output: single(generator, WORD_BYTES) }
    }
}

impl Command for Sum {
    fn describe(&self, facts: &mut Facts<'_>) {
        describe_operands(facts, &[self.input], self.output, WORD_BYTES);
        facts.require(self.output.size_bytes == WORD_BYTES && !self.input.overlaps(self.output));
        facts.note("sum", true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let [input, output] = [self.input, self.output].map(|r| recorder.proxy(r).cast::<u32>());
        recorder.recording.reduce(Reduction::Sum, input, output);
    }

    fn model(&self, model: &mut Model<'_>) {
        let total = running_sums(model, self.input).pop();
        model.write(self.output, &Memory::of_elements(total.into_iter(), WORD_BYTES));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self { input: change.range(self.input), output: change.range(self.output) })
    }
}

#[derive(Debug)]
pub struct Scan {
    input: Range,
    output: Range,
}

impl Scan {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let [input, output] = alike(generator, WORD_BYTES);
        Rc::new(Self { input, output })
    }
}

impl Command for Scan {
    fn describe(&self, facts: &mut Facts<'_>) {
        describe_operands(facts, &[self.input], self.output, WORD_BYTES);
        facts.require(self.input.size_bytes == self.output.size_bytes);
        facts.note("scan", true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let [input, output] = [self.input, self.output].map(|r| recorder.proxy(r).cast::<u32>());
        recorder.recording.scan(Reduction::Sum, input, output);
    }

    fn model(&self, model: &mut Model<'_>) {
        let sums = running_sums(model, self.input).into_iter().skip(1);
        model.write(self.output, &Memory::of_elements(sums, WORD_BYTES));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self { input: change.range(self.input), output: change.range(self.output) })
    }
}
