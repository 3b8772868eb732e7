//! The images of a case, and the views and rectangles that commands take of them.
//!
//! Most have the case's one size, or twice that with a second mip level. So most can be targets
//! together, be copied to each other and share memory.

use std::rc::Rc;

use gpureel::Format;
use gpureel::wgpu::Features;

use super::Generator;
use crate::case::{Buffer, Kind, Range};
use crate::commands::{Download, DownloadImage, Shade};
use crate::image::{Area, Facet, Image, Shape, View, can_download, is_color};

/// What a command needs of an image.
#[derive(Clone, Copy)]
pub struct Need {
    pub formats: &'static [Format],
    pub dimensions: u32,
    pub samples: u32,
    /// That one of its mip levels has the case's size.
    pub is_target: bool,
}

impl Need {
    pub const fn flat(formats: &'static [Format]) -> Self {
        Self { formats, dimensions: 2, samples: 1, is_target: false }
    }

    /// Apart from its size.
    pub fn is_met_by(self, shape: Shape) -> bool {
        self.formats.contains(&shape.format)
            && (shape.dimensions, shape.samples) == (self.dimensions, self.samples)
    }
}

const ANY_IMAGE: &[Need] = {
    use Format::*;
    &[
        Need::flat(&[Rgba8Unorm]),
        Need::flat(&[R32Uint]),
        Need::flat(&[R8Uint, R16Uint]),
        Need::flat(&[R16Uint, Rgba32Uint]),
        Need::flat(&[Rgb9e5Ufloat, Bc1RgbaUnorm]),
        Need::flat(&[Depth16Unorm, Stencil8]),
        Need::flat(&[Depth32Float, Depth24PlusStencil8]),
        Need { dimensions: 1, ..Need::flat(&[R32Uint, R8Uint]) },
        Need { dimensions: 3, ..Need::flat(&[R32Uint, R8Uint]) },
    ]
};

pub(super) fn usual_size(rng: &mut fastrand::Rng) -> [u32; 2] {
    match rng.u32(..12) {
        // Rows that need no padding on any device.
        0 => [64, rng.u32(1..=3)],
        // So many rows that their padding is not small.
        1 => [rng.u32(1..=2), rng.u32(400..=600)],
        _ => [rng.u32(1..=7), rng.u32(1..=5)],
    }
}

impl Generator<'_> {
    /// Usually a live image.
    pub fn image(&mut self, need: Need) -> usize {
        let suits = |&image: &usize| self.suits(self.images[image].shape, need);
        let suitable: Vec<usize> = self.live_images.iter().copied().filter(suits).collect();
        match self.rng.choice(suitable) {
            Some(image) if !self.one_in(5) => image,
            _ => self.add_image(need),
        }
    }

    pub fn any_image(&mut self) -> usize {
        match self.rng.choice(&self.live_images).copied() {
            Some(image) if !self.one_in(4) => image,
            _ => {
                let need = *self.rng.choice(ANY_IMAGE).unwrap();
                self.add_image(need)
            }
        }
    }

    /// One that `image` can be copied to, which may be itself.
    pub fn image_like(&mut self, image: usize) -> usize {
        let Shape { format, dimensions, samples, .. } = self.images[image].shape;
        let formats = std::slice::from_ref(&Format::ALL[format as usize]);
        self.image(Need { formats, dimensions, samples, is_target: false })
    }

    pub fn view(&mut self, image: usize) -> View {
        let shape = self.images[image].shape;
        if self.one_in(3) {
            return shape.whole(image);
        }
        let (mips, layers) = (self.interval(shape.mips), self.interval(shape.layers));
        View { mips, layers, ..shape.whole(image) }
    }

    /// A view with texels of one kind.
    pub fn plane(&mut self, image: usize) -> View {
        let facet = *self.rng.choice(self.images[image].shape.planes()).unwrap();
        self.view(image).with(facet)
    }

    /// One layer, of the case's size.
    pub fn target(&mut self, formats: &'static [Format], samples: u32) -> View {
        let image = self.image(Need { samples, is_target: true, ..Need::flat(formats) });
        self.target_in(image)
    }

    pub fn target_in(&mut self, image: usize) -> View {
        let shape = self.images[image].shape;
        let (level, layer) = (self.target_level(shape).unwrap(), self.rng.u32(..shape.layers));
        View { image, mips: [level, 1], layers: [layer, 1], facet: Facet::Plain }
    }

    /// `view`, or a rectangle in its first mip level.
    pub fn area(&mut self, view: View) -> Area {
        let shape = view.shape(&self.images);
        if self.rng.bool() || !is_color(shape.format) || shape.samples > 1 {
            return view.area();
        }
        let mut size = shape.mip_blocks(view.mips[0]).map(|blocks| self.interval(blocks)[1]);
        if self.one_in(10) {
            size[self.rng.usize(..3)] = 0;
        }
        self.rect(view, size)
    }

    /// At most `size` blocks, anywhere in the first mip level of `view`.
    pub fn rect(&mut self, view: View, size: [u32; 3]) -> Area {
        let whole = view.shape(&self.images).mip_blocks(view.mips[0]);
        let size = [0, 1, 2].map(|axis| size[axis].min(whole[axis]));
        let origin = [0, 1, 2].map(|axis| self.rng.u32(..=whole[axis] - size[axis]));
        Area { view: View { mips: [view.mips[0], 1], ..view }, rect: Some([origin, size]) }
    }

    /// The first and the count of some of `len` things.
    pub fn interval(&mut self, len: u32) -> [u32; 2] {
        let count = if self.one_in(3) { len } else { self.rng.u32(1..=len) };
        [self.rng.u32(..=len - count), count]
    }

    /// So many bytes at a multiple of `alignment`, in a live buffer or a new one.
    pub fn room(&mut self, size_bytes: usize, alignment: usize) -> Range {
        let fits = |&buffer: &usize| self.buffers[buffer].size_bytes >= size_bytes;
        let roomy: Vec<usize> = self.live.iter().copied().filter(fits).collect();
        let whole = match self.rng.choice(roomy) {
            Some(buffer) if !self.one_in(3) => self.whole(buffer),
            _ => {
                let spare_bytes = if self.rng.bool() { 0 } else { self.rng.usize(..300) };
                let Buffer { kind, .. } = self.any_buffer();
                self.add_buffer(Buffer { kind, size_bytes: size_bytes + spare_bytes })
            }
        };
        let offset_bytes = self.position(whole.size_bytes - size_bytes) / alignment * alignment;
        Range { offset_bytes, size_bytes, ..whole }
    }

    /// A new buffer, which is downloaded only if the caller does that.
    pub(super) fn lone_buffer(&mut self, size_bytes: usize) -> Range {
        let range = self.add_buffer(Buffer { kind: Kind::Zeroed, size_bytes });
        self.live.pop();
        range
    }

    pub fn suits(&self, shape: Shape, need: Need) -> bool {
        need.is_met_by(shape) && (!need.is_target || self.target_level(shape).is_some())
    }

    fn target_level(&self, shape: Shape) -> Option<u32> {
        (0..shape.mips).find(|&level| shape.mip_size(level)[..2] == self.usual_size)
    }

    pub fn add_image(&mut self, need: Need) -> usize {
        use Kind::{Imported, Persistent, Scratch, Uploaded, Zeroed};
        let has_bc = self.rig.features.contains(Features::TEXTURE_COMPRESSION_BC);
        let formats = need.formats.iter().filter(|&&f| has_bc || f != Format::Bc1RgbaUnorm);
        let format = *self.rng.choice(Vec::from_iter(formats)).unwrap();
        let is_twin = |shape: &Shape| shape.format == format && self.suits(*shape, need);
        let shape = match self.images.iter().map(|image| image.shape).rfind(is_twin) {
            Some(twin) if !self.one_in(3) => twin,
            _ => self.new_shape(format, need),
        };
        let kinds = [Zeroed, Zeroed, Zeroed, Scratch, Uploaded, Uploaded, Persistent, Imported];
        let kind = self.rng.choice(kinds).unwrap();
        let kind = if kind == Uploaded && !shape.takes_data() { Zeroed } else { kind };
        self.live_images.push(self.images.len());
        self.images.push(Image { kind, shape });
        self.images.len() - 1
    }

    fn new_shape(&mut self, format: Format, need: Need) -> Shape {
        let Need { dimensions, samples, .. } = need;
        let is_simple = samples > 1 || dimensions == 1 || self.one_in(3);
        let doublings = if is_simple { 0 } else { self.rng.u32(..2) };
        let [width, height] = match self.usual_size.map(|size| size << doublings) {
            _ if !need.is_target && samples == 1 && self.one_in(4) => {
                [self.rng.u32(1..=9), self.rng.u32(1..=5)]
            }
            usual => usual,
        };
        let [across, down] = format.block_size();
        let size = match dimensions {
            1 => [width, 1, 1],
            2 => [width.next_multiple_of(across), height.next_multiple_of(down), 1],
            _ => [width, height.min(6), self.rng.u32(1..=4)],
        };
        let mut shape = Shape { format, dimensions, size, mips: 1, layers: 1, samples };
        if !is_simple {
            shape.mips = (doublings + self.rng.u32(1..=2)).min(shape.max_mips());
            if dimensions == 2 {
                shape.layers = self.rng.choice([1, 1, 2, 2, 3, 5]).unwrap();
            }
        }
        shape
    }

    /// Usually looks at it. Otherwise the last work on it is dead, and need not be stored.
    pub(super) fn retire_image(&mut self) {
        let image = self.live_images.swap_remove(self.rng.usize(..self.live_images.len()));
        let shape = self.images[image].shape;
        if self.one_in(if is_color(shape.format) && shape.samples == 1 { 6 } else { 2 }) {
            return;
        }
        for &facet in shape.planes() {
            let view = shape.whole(image).with(facet);
            if shape.samples == 1 && can_download(view.format(&self.images)) {
                self.commands.push(Rc::new(DownloadImage(view.area())));
            } else {
                let to = self.lone_buffer(view.area().size_bytes(&self.images).min(1200));
                let probe = Shade::probe(self, view, to);
                self.commands.push(Rc::new(probe));
                self.commands.push(Rc::new(Download(to)));
            }
        }
    }
}
