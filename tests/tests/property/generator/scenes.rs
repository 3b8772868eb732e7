//! The shape of a case with images. A *scene* is a run of draws to the same targets, with other
//! commands among them that a render pass has to be merged across, or must not be.

use std::rc::Rc;

use super::Generator;
use crate::commands::{ClearImage, DRAW_KINDS, Draw, IMAGE_KINDS, KINDS, Resolve, WriteImage};
use crate::image::{View, is_color};
use crate::kernels::{STAGES, Stage};
use crate::rig::Scope;

impl Generator<'_> {
    pub(super) fn add_commands_with_images(&mut self) {
        let (max_images, max_buffers) = (self.rng.usize(1..=5), self.rng.usize(1..=3));
        let has_draws = self.scope == Scope::Draws;
        let mut stage = self.rng.choice(STAGES).unwrap();
        for _ in 0..self.rng.usize(3..=if has_draws { 8 } else { 24 }) {
            while self.live.len() < max_buffers {
                let buffer = self.any_buffer();
                self.add_buffer(buffer);
            }
            if has_draws && !self.one_in(3) {
                self.add_scene(stage);
                if self.rng.bool() {
                    stage = self.rng.choice(STAGES).unwrap();
                }
            } else {
                self.add_any_image_command();
            }
            while self.live_images.len() > max_images {
                self.retire_image();
            }
            while self.live.len() > max_buffers {
                self.retire_buffer();
            }
        }
        while !self.live_images.is_empty() {
            self.retire_image();
        }
    }

    fn add_any_image_command(&mut self) {
        match self.rng.u32(..8) {
            0 if self.has_operations => self.add_chain_of_maps(),
            0..=1 => self.add_one_of(KINDS),
            2..=3 if self.scope == Scope::Draws => self.add_one_of(DRAW_KINDS),
            _ => self.add_one_of(IMAGE_KINDS),
        }
    }

    fn add_scene(&mut self, stage: &'static Stage) {
        let targets = stage.targets(self);
        for &target in &targets {
            // Against a new image's zeros, no depth is less.
            let is_depth = !is_color(target.format(&self.images));
            for _ in 0..self.rng.u32(..2) + 2 * u32::from(is_depth) {
                self.add_clear_around(target);
            }
        }
        for _ in 0..self.rng.usize(1..=5) {
            self.add_legal(|generator| Rc::new(Draw::on(generator, stage, targets.clone())));
            let target = *self.rng.choice(&targets).unwrap();
            match self.rng.u32(..13) {
                0..=3 => self.add_any_image_command(),
                4 => self.add_clear_around(target),
                5..=6 => self.add_resolve(target),
                // With only one target, the draws so far would just be culled.
                7..=8 if targets.len() > 1 => self.add_write_over(target),
                _ => {}
            }
        }
        for _ in 0..self.rng.u32(1..=2) {
            targets.iter().for_each(|&target| self.add_resolve(target));
        }
    }

    fn add_clear_around(&mut self, target: View) {
        let view = if self.one_in(3) { self.view(target.image) } else { target };
        self.add_legal(|generator| Rc::new(ClearImage::of(generator, view)));
    }

    /// All of its image, which then continues as a new one while the pass is still open.
    fn add_write_over(&mut self, target: View) {
        let area = target.shape(&self.images).whole(target.image).area();
        self.add_legal(|generator| Rc::new(WriteImage(area, generator.data())));
    }

    fn add_resolve(&mut self, from: View) {
        let shape = from.shape(&self.images);
        if shape.samples > 1 && is_color(shape.format) && !self.one_in(5) {
            self.add_legal(|generator| Rc::new(Resolve::of(generator, from)));
        }
    }
}
