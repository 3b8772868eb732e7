//! Gives a case other sizes, offsets, grids and data, and leaves its commands as they are.

use fastrand::Rng;
use gpureel::wgpu::Limits;

use crate::case::{Buffer, Case, Range};
use crate::facts::Facts;
use crate::image::{Area, View};

const ATTEMPTS: usize = 12;

/// One step of a mutation, which each command that it concerns applies to itself.
pub struct Change<'a> {
    rng: &'a mut Rng,
    buffers: &'a [Buffer],
    /// Buffers of the first size take the second, and ranges that reach their end follow.
    /// Without it, the change is at random.
    resize: Option<(usize, usize)>,
}

impl Change<'_> {
    pub fn range(&mut self, range: Range) -> Range {
        let Range { offset_bytes, size_bytes, .. } = range;
        let buffer_bytes = self.buffers[range.buffer].size_bytes;
        let (offset_bytes, size_bytes) = match (self.resize, self.rng.u32(..8)) {
            (Some((old, new)), _) if buffer_bytes == old && range.bytes().end == old => {
                (offset_bytes, new.saturating_sub(offset_bytes))
            }
            (None, 0..=1) => (nudged(self.rng, offset_bytes), size_bytes),
            (None, 2..=3) => (offset_bytes, nudged(self.rng, size_bytes)),
            (None, 4) => {
                let start = nudged(self.rng, offset_bytes);
                (start, range.bytes().end.saturating_sub(start))
            }
            (None, 5) => (0, if self.rng.bool() { buffer_bytes } else { 0 }),
            _ => return range,
        };
        Range { offset_bytes, size_bytes, ..range }
    }

    /// A grid, or an origin or a size in texels.
    pub fn numbers<const N: usize>(&mut self, mut numbers: [u32; N]) -> [u32; N] {
        if self.resize.is_none() {
            let axis = self.rng.usize(..N);
            numbers[axis] = numbers[axis].saturating_add_signed(self.rng.i32(-2..=4));
        }
        numbers
    }

    pub fn view(&mut self, mut view: View) -> View {
        match (self.resize, self.rng.u32(..6)) {
            (None, 0) => view.mips[0] = self.rng.u32(..2),
            (None, 1..=2) => view.layers[0] = self.rng.u32(..3),
            _ => {}
        }
        view
    }

    pub fn area(&mut self, Area { view, rect }: Area) -> Area {
        let view = self.view(view);
        let rect = rect.map(|[origin, size]| match self.rng.u32(..3) {
            0 => [origin, self.numbers(size)],
            _ => [self.numbers(origin), size],
        });
        Area { view, rect }
    }
}

fn nudged(rng: &mut Rng, bytes: usize) -> usize {
    let step = [1, 2, 4, 8, 256][rng.usize(..5)];
    if rng.bool() { bytes + step } else { bytes.saturating_sub(step) }
}

/// A legal mutation with the same structure.
pub fn keeping_structure(case: &Case, limits: &Limits, rng: &mut Rng) -> Case {
    let structure = Facts::of(case, limits).structure;
    mutate(case, rng, |mutant| {
        let facts = Facts::of(mutant, limits);
        facts.is_legal && facts.structure == structure
    })
}

/// Any legal mutation.
pub fn arbitrary(case: &Case, limits: &Limits, rng: &mut Rng) -> Case {
    mutate(case, rng, |mutant| Facts::of(mutant, limits).is_legal)
}

fn mutate(case: &Case, rng: &mut Rng, accepts: impl Fn(&Case) -> bool) -> Case {
    let mut mutant = Case { salt: rng.u64(..), ..case.clone() };
    for _ in 0..ATTEMPTS {
        let next = match rng.u32(..3) {
            0 if !case.images.is_empty() && rng.bool() => resize_images(&mutant, rng),
            0 => resize(&mutant, rng),
            _ => change_one(&mutant, rng),
        };
        if accepts(&next) {
            mutant = next;
        }
    }
    mutant
}

fn resize(case: &Case, rng: &mut Rng) -> Case {
    let old = case.buffers[rng.usize(..case.buffers.len())].size_bytes;
    let new = nudged(rng, old);
    let mut change = Change { rng, buffers: &case.buffers, resize: Some((old, new)) };
    let mut next = case.clone();
    next.commands.iter_mut().for_each(|command| *command = command.changed(&mut change));
    next.buffers.iter_mut().filter(|b| b.size_bytes == old).for_each(|b| b.size_bytes = new);
    next
}

/// All those of one width or height, and those of twice that, so that targets still match.
fn resize_images(case: &Case, rng: &mut Rng) -> Case {
    let axis = rng.usize(..2);
    let old = rng.choice(&case.images).unwrap().shape.size[axis];
    let new = old.saturating_add_signed(rng.i32(-1..=2));
    let mut next = case.clone();
    for image in next.images.iter_mut().filter(|image| image.shape.dimensions as usize > axis) {
        let size = &mut image.shape.size[axis];
        if *size == old || *size == 2 * old {
            *size = *size / old * new;
        }
    }
    next
}

fn change_one(case: &Case, rng: &mut Rng) -> Case {
    let mut next = case.clone();
    if let Some(command) = rng.choice(&mut next.commands) {
        *command = command.changed(&mut Change { rng, buffers: &case.buffers, resize: None });
    }
    next
}
