//! Draws.

use std::rc::Rc;

use gpureel::{Binding, Format};

use super::Command;
use super::geometry::Geometry;
use super::operands::Operands;
use crate::facts::Facts;
use crate::generator::Generator;
use crate::image::{Facet, Image, View, is_color};
use crate::kernels::{Painter, STAGES, Seed, Stage, StencilUse, blend};
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

const TINT: u32 = 0x5eed;

#[derive(Clone, Debug)]
pub struct Draw {
    painter: &'static Painter,
    targets: Vec<View>,
    geometry: Geometry,
    operands: Operands,
    /// An origin and a size.
    window: Option<[[u32; 2]; 2]>,
    is_window_a_viewport: bool,
    /// In sixteenths.
    depth: u32,
    reference: u8,
}

/// One kind of number in each texel of a target.
struct Plane {
    view: View,
    number_bytes: usize,
    texels: Vec<Option<u32>>,
}

impl Draw {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let stage = generator.rng.choice(STAGES).unwrap();
        let targets = stage.targets(generator);
        Rc::new(Self::on(generator, stage, targets))
    }

    pub fn on(generator: &mut Generator<'_>, stage: &Stage, mut targets: Vec<View>) -> Self {
        let painter = *generator.rng.choice(stage.painters).unwrap();
        if stage.allows_srgb(painter) && generator.rng.bool() {
            targets[0].facet = Facet::Srgb;
        }
        let operands = Operands::propose(generator, painter.variables, &targets);
        let geometry =
            Geometry::propose(generator, painter.fetches_vertices, operands.written_words());
        // Mesa 22 misplaces the edges of a scissor or a viewport on a multisampled target.
        let has_window = targets[0].shape(&generator.images).samples == 1 && generator.rng.bool();
        let [width, height, _] = targets[0].size(&generator.images);
        let rng = &mut generator.rng;
        let window = has_window.then(|| {
            let origin = [width, height].map(|size| rng.u32(..=size) * rng.u32(..2) * 3 / 4);
            [origin, [width, height].map(|size| rng.u32(..8).min(1) * rng.u32(1..=size + 1))]
        });
        let (depth, reference) = (2 * rng.u32(..8) + 1, rng.u8(..3));
        let is_window_a_viewport = rng.u32(..4) == 0;
        Self {
            painter,
            targets,
            geometry,
            operands,
            window,
            is_window_a_viewport,
            depth,
            reference,
        }
    }

    /// Small sums seldom saturate, which would hide what they were made of.
    fn mask(&self) -> u32 {
        match self.targets[0].facet {
            Facet::Srgb => 0x0101_0101,
            _ if self.painter.adds => 0x0f0f_0f0f,
            _ => u32::MAX,
        }
    }

    /// The index in a target, and the number in the shader, of each pixel in the window.
    fn pixels(&self, images: &[Image]) -> (Vec<usize>, Vec<u32>) {
        let [width, height, _] = self.targets[0].size(images);
        let [[left, top], size] = self.window.unwrap_or([[0; 2], [width, height]]);
        let rows = top..height.min(top + size[1]);
        let pixels = rows.flat_map(|y| (left..width.min(left + size[0])).map(move |x| (x, y)));
        pixels.map(|(x, y)| ((y * width + x) as usize, (x + y) * (x + y + 1) / 2 + y)).unzip()
    }

    /// Updates one texel of depth and stencil, and tells whether the fragment passes.
    fn test(
        &self,
        depth: Option<&mut Option<u32>>,
        stencil: Option<&mut Option<u32>>,
    ) -> Option<bool> {
        let Some(depth) = depth else { return Some(true) };
        let (own, reference) = (self.depth as f32 / 16.0, u32::from(self.reference));
        let (painter, mut unused) = (self.painter, Some(0));
        let stencil =
            stencil.filter(|_| painter.stencil != StencilUse::None).unwrap_or(&mut unused);
        let (Some(held), Some(count)) = (depth.map(f32::from_bits), *stencil) else {
            *depth = depth.filter(|_| !painter.writes_depth);
            *stencil = stencil.filter(|_| painter.stencil == StencilUse::Tests);
            return None;
        };
        let is_let_through = match painter.stencil {
            StencilUse::None | StencilUse::Marks => true,
            StencilUse::Tests => count != reference,
            StencilUse::Counts => count == reference,
        };
        let passes = is_let_through && if painter.writes_depth { own < held } else { own > held };
        match painter.stencil {
            StencilUse::Marks if passes => *stencil = Some(reference),
            StencilUse::Counts if passes => *stencil = Some(count + 1),
            StencilUse::Counts if !is_let_through => *stencil = Some(count ^ 0xff),
            _ => {}
        }
        if passes && painter.writes_depth {
            *depth = Some(own.to_bits());
        }
        Some(passes)
    }

    /// What the first target holds after a fragment with this word.
    fn first_color(&self, held: Option<u32>, word: Option<u32>) -> Option<u32> {
        let color = word? & self.mask();
        if self.painter.adds {
            let (held, added) = (held?.to_le_bytes(), color.to_le_bytes());
            return Some(u32::from_le_bytes(
                [0, 1, 2, 3].map(|i| held[i].saturating_add(added[i])),
            ));
        }
        Some(if self.targets[0].facet == Facet::Srgb { color * 255 } else { color })
    }
}

impl Command for Draw {
    fn describe(&self, facts: &mut Facts<'_>) {
        let images = facts.images;
        self.operands.describe(facts);
        self.geometry.describe(facts, self.operands.written_words());
        for (index, &target) in self.targets.iter().enumerate() {
            facts.view(target);
            facts.require(target.size(images) == self.targets[0].size(images));
            facts.require(!self.targets[..index].iter().any(|other| other.overlaps(target)));
            let is_written =
                is_color(target.format(images)) || self.painter.changes_depth_or_stencil();
            for (_, view) in self.operands.views() {
                facts.require(!is_written || !view.overlaps(target));
                facts.note("target also bound", view.overlaps(target));
                facts.note(
                    "another part of a target bound",
                    is_written && view.image == target.image,
                );
            }
            facts.note("sRGB target", target.facet == Facet::Srgb);
        }
        facts.origins.extend(self.window.map(|[[x, y], _]| [x, y, 0]));
        facts.note("empty draw", self.pixels(images).0.is_empty());
        facts.note("empty window", self.window.is_some_and(|[_, size]| size.contains(&0)));
        facts.note("additive blend", self.painter.adds);
        facts.note("stencil test", self.painter.stencil != StencilUse::None);
        facts.note("several targets", self.targets.len() > 1);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let mut draw = self.geometry.record(recorder).stencil_reference(self.reference);
        if let Some([origin, size]) = self.window {
            draw = match self.is_window_a_viewport {
                true => draw.viewport(origin.map(|x| x as f32), size.map(|x| x as f32)),
                false => draw.scissor(origin, size),
            };
        }
        let mut bindings = self.operands.record(recorder, [self.depth, self.mask()]);
        if self.painter.is_tinted() {
            bindings.push(("tint", Binding::inline([TINT + self.depth; 4])).into());
        }
        let targets: Vec<_> = self.targets.iter().map(|&target| recorder.view(target)).collect();
        recorder.recording.draw(self.painter.shader(), targets, draw, bindings);
    }

    fn model(&self, model: &mut Model<'_>) {
        let (seed, images) = (Seed(model.case.word(self.operands.seed)), &model.case.images);
        let (tag, instances) = self.geometry.model(model);
        let (indices, numbers) = self.pixels(images);
        let mut values = self.operands.model(model, &numbers);
        if self.painter.is_tinted() {
            values.fill(Some(TINT + self.depth));
        }

        let (mut colors, mut depth, mut stencil) = (Vec::new(), None, None);
        for &target in &self.targets {
            for view in target.shape(images).planes().iter().map(|&facet| target.with(facet)) {
                let format = view.format(images);
                let number_bytes = format.block_bytes() as usize;
                let texels = model.read_area(view.area()).elements(number_bytes);
                let plane = Plane { view, number_bytes, texels };
                match format {
                    Format::Stencil8 => stencil = Some(plane),
                    _ if is_color(format) => colors.push(plane),
                    _ => depth = Some(plane),
                }
            }
        }
        for ((index, number), value) in indices.into_iter().zip(numbers).zip(values) {
            if self.painter.fragment.is_some() && seed.keeps(number) {
                continue;
            }
            for &instance in &instances {
                let [depth, stencil] =
                    [&mut depth, &mut stencil].map(|p| p.as_mut().map(|p| &mut p.texels[index]));
                let passes = self.test(depth, stencil);
                let word = (value.zip(tag)).map(|(value, tag)| {
                    blend(blend(value, seed.noise(number)), blend(tag, instance))
                });
                for (location, plane) in colors.iter_mut().enumerate() {
                    let texel = &mut plane.texels[index];
                    *texel = match passes {
                        Some(true) if location == 0 => self.first_color(*texel, word),
                        Some(true) => word,
                        Some(false) => *texel,
                        None => None,
                    };
                }
            }
        }
        for Plane { view, number_bytes, texels } in colors.into_iter().chain(depth).chain(stencil) {
            model.write_area(view.area(), &Memory::of_elements(texels.into_iter(), number_bytes));
        }
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self {
            targets: self.targets.iter().map(|&target| change.view(target)).collect(),
            geometry: self.geometry.changed(change),
            operands: self.operands.changed(change),
            window: self.window.map(|window| window.map(|pair| change.numbers(pair))),
            ..self.clone()
        })
    }
}
