//! Dispatches that load from images or store to them.

use std::rc::Rc;

use gpureel::Grid;

use super::Command;
use super::operands::{Operand, Operands};
use crate::case::Range;
use crate::facts::Facts;
use crate::generator::Generator;
use crate::image::View;
use crate::kernels::{IMAGE_KERNELS, ImageKernel, THREADS_PER_GROUP, Variable};
use crate::model::Model;
use crate::mutation::Change;
use crate::recorder::Recorder;
use crate::rig::Scope;

#[derive(Debug)]
pub struct Shade {
    kernel: &'static ImageKernel,
    groups: u32,
    operands: Operands,
}

impl Shade {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let is_allowed = |kernel: &&ImageKernel| {
            generator.scope == Scope::Draws || kernel.variables[0] != Variable::FromSamples
        };
        let kernels = Vec::from_iter(IMAGE_KERNELS.iter().filter(is_allowed));
        let kernel = generator.rng.choice(kernels).unwrap();
        // Five are tiled on a weak device, which takes another pipeline.
        let may_tile = kernel.variables == [Variable::FromUints, Variable::ToUints];
        let groups = generator.rng.u32(2..=4 + u32::from(may_tile));
        Rc::new(Self {
            kernel,
            groups,
            operands: Operands::propose(generator, kernel.variables, &[]),
        })
    }

    /// Shows in `to` the floats of a view that cannot be downloaded.
    pub fn probe(generator: &mut Generator<'_>, view: View, to: Range) -> Self {
        let is_multisampled = view.shape(&generator.images).samples > 1;
        let source = if is_multisampled { Variable::FromSamples } else { Variable::FromFloats };
        let kernel = IMAGE_KERNELS.iter().find(|k| k.variables == [source, Variable::ToWords]);
        let bound = vec![(source, Operand::Texels(view)), (Variable::ToWords, Operand::Words(to))];
        Self {
            kernel: kernel.unwrap(),
            groups: 4,
            operands: Operands { bound, seed: generator.data() },
        }
    }
}

impl Command for Shade {
    fn describe(&self, facts: &mut Facts<'_>) {
        self.operands.describe(facts);
        let is_tiled = self.groups > facts.limits.max_compute_workgroups_per_dimension;
        facts.note("tiled grid over images", is_tiled);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let bindings = self.operands.record(recorder, [0; 2]);
        recorder.recording.dispatch(self.kernel.shader(), Grid::groups(self.groups), bindings);
    }

    fn model(&self, model: &mut Model<'_>) {
        self.operands.model(model, &Vec::from_iter(0..self.groups * THREADS_PER_GROUP));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self { operands: self.operands.changed(change), ..*self })
    }
}
