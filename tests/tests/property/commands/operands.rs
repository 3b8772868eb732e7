//! What a dispatch or a draw binds to the sources and the sink of `images.wgsl`.

use gpureel::{Binding, Format, Sampler};

use crate::case::{Data, Range};
use crate::facts::Facts;
use crate::generator::{Generator, Need};
use crate::image::{Facet, View, channels};
use crate::kernels::{Seed, Source, Variable};
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

/// More would go untouched.
const MAX_WORDS_BYTES: usize = 1200;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Words(Range),
    Texels(View),
}

#[derive(Clone, Debug)]
pub struct Operands {
    pub bound: Vec<(Variable, Operand)>,
    pub seed: Data,
}

fn any_view(generator: &mut Generator<'_>, variable: Variable, need: Need, near: &[View]) -> View {
    let suits = |view: &&View| need.is_met_by(view.shape(&generator.images));
    let mut view = match (near.iter().rfind(suits), generator.rng.u32(..4)) {
        (Some(&view), 0) => view,
        (Some(view), 1..=2) => generator.view(view.image),
        _ => {
            let image = generator.image(need);
            generator.view(image)
        }
    };
    view.facet = match view.shape(&generator.images).format {
        Format::Depth24PlusStencil8 if variable == Variable::FromUints => Facet::Stencil,
        Format::Depth24PlusStencil8 => Facet::Depth,
        _ => Facet::Plain,
    };
    view.mips[1] = if variable.takes_one_mip() { 1 } else { view.mips[1] };
    view.layers[1] = if variable == Variable::FromSampled { 1 } else { view.layers[1] };
    view
}

impl Operands {
    /// Often other parts, or the same ones, of the images in `near` and of each other's.
    pub fn propose(generator: &mut Generator<'_>, variables: &[Variable], near: &[View]) -> Self {
        let (mut near, mut bound) = (near.to_vec(), Vec::new());
        for &variable in variables {
            let Some(need) = variable.facts().1 else {
                let last = generator.last_words.filter(|_| generator.rng.bool());
                let range = last.unwrap_or_else(|| generator.range());
                generator.last_words = Some(range);
                let size_bytes = range.size_bytes.min(MAX_WORDS_BYTES);
                bound.push((variable, Operand::Words(generator.either_end(range, size_bytes))));
                continue;
            };
            let is_apart =
                |view: &View| !variable.is_sink() || !near.iter().any(|v| v.overlaps(*view));
            let mut offers = std::iter::repeat_with(|| any_view(generator, variable, need, &near));
            let view = offers.find(is_apart).unwrap();
            near.push(view);
            generator.last_view = Some(view);
            bound.push((variable, Operand::Texels(view)));
        }
        Self { bound, seed: generator.data() }
    }

    pub fn views(&self) -> impl Iterator<Item = (Variable, View)> {
        self.bound.iter().filter_map(|&(variable, operand)| match operand {
            Operand::Texels(view) => Some((variable, view)),
            Operand::Words(_) => None,
        })
    }

    pub fn written_words(&self) -> Option<Range> {
        self.bound.iter().find_map(|bound| match *bound {
            (Variable::ToWords, Operand::Words(range)) => Some(range),
            _ => None,
        })
    }

    pub fn describe(&self, facts: &mut Facts<'_>) {
        for &(variable, operand) in &self.bound {
            match operand {
                Operand::Words(range) => {
                    facts.range(range);
                    facts.require((1..=2 * MAX_WORDS_BYTES).contains(&range.size_bytes));
                }
                Operand::Texels(view) => {
                    facts.view(view);
                    facts.require(view.mips[1] == 1 || !variable.takes_one_mip());
                }
            }
            facts.note(variable.facts().0, true);
        }
        for (index, (variable, view)) in self.views().enumerate() {
            for (_, earlier) in self.views().take(index) {
                facts.require(!variable.is_sink() || !view.overlaps(earlier));
                facts.note("one view sampled and loaded as storage", view.overlaps(earlier));
                let shares_image = variable.is_sink() && view.image == earlier.image;
                facts.note("one image read and written", shares_image);
            }
        }
    }

    /// `depth` and `mask` are for a draw.
    pub fn record(
        &self,
        recorder: &mut Recorder<'_>,
        [depth, mask]: [u32; 2],
    ) -> Vec<Binding<'static>> {
        let case = recorder.case;
        let mut counts = [1; 4];
        for (variable, view) in self.views() {
            match variable {
                Variable::FromStored => counts[1] = view.layers[1] as u8,
                _ if variable.is_sink() => counts[2] = view.layers[1] as u8,
                _ => counts[0] = channels(view.format(&case.images)) as u8,
            }
        }
        let key = Binding::inline([case.word(self.seed), depth, mask, u32::from_le_bytes(counts)]);
        let mut bindings = vec![("key", key).into()];
        for &(variable, operand) in &self.bound {
            let name = variable.facts().0;
            bindings.push(match operand {
                Operand::Words(range) => (name, recorder.proxy(range)).into(),
                Operand::Texels(view) => (name, recorder.view(view)).into(),
            });
            if variable == Variable::FromSampled {
                bindings.push(("nearest", Sampler::NEAREST).into());
            }
        }
        bindings
    }

    /// Runs the invocations with these numbers, and gives what each one loads.
    pub fn model(&self, model: &mut Model<'_>, numbers: &[u32]) -> Vec<Option<u32>> {
        let (seed, images) = (Seed(model.case.word(self.seed)), &model.case.images);
        let sources = self.bound.iter().filter(|(variable, _)| !variable.is_sink());
        let source = |&(_, operand): &(Variable, Operand)| match operand {
            Operand::Words(range) => Source::of_words(&model.read(range).padded()),
            Operand::Texels(view) => Source::of_view(view, images, |v| model.read_area(v.area())),
        };
        let sources: Vec<Source> = sources.map(source).collect();
        let values: Vec<_> = numbers.iter().map(|&number| seed.load(&sources, number)).collect();
        for &(sink, operand) in self.bound.iter().filter(|(variable, _)| variable.is_sink()) {
            let stored = |mut words: Memory| {
                for (&number, &value) in numbers.iter().zip(&values) {
                    seed.store(sink, &mut words, number, value);
                }
                words
            };
            match operand {
                Operand::Words(range) => model.write(range, &stored(model.read(range).padded())),
                Operand::Texels(view) => {
                    model.write_area(view.area(), &stored(model.read_area(view.area())))
                }
            }
        }
        values
    }

    pub fn changed(&self, change: &mut Change<'_>) -> Self {
        let changed = |&(variable, operand): &(Variable, Operand)| match operand {
            Operand::Words(range) => (variable, Operand::Words(change.range(range))),
            Operand::Texels(view) => (variable, Operand::Texels(change.view(view))),
        };
        Self { bound: self.bound.iter().map(changed).collect(), seed: self.seed }
    }
}
