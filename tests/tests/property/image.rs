//! Images, views and rectangles as the test describes them, and where the model keeps their texels.

use std::fmt;
use std::ops::Range;

use gpureel::{Format, ImageDesc};

use crate::case::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: Kind,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub format: Format,
    pub dimensions: u32,
    pub size: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
}

/// A part of a depth-stencil image, or the other way to see an `rgba8unorm` one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    Plain,
    Depth,
    Stencil,
    Srgb,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    pub image: usize,
    /// The first and the count, as for `layers`.
    pub mips: [u32; 2],
    pub layers: [u32; 2],
    pub facet: Facet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub view: View,
    /// An origin and a size, in blocks.
    pub rect: Option<[[u32; 3]; 2]>,
}

pub fn is_color(format: Format) -> bool {
    !gpureel::format_to_wgpu(format).is_depth_stencil_format()
}

pub fn channels(format: Format) -> u32 {
    if matches!(format, Format::Rgba8Unorm | Format::Rgba32Uint) { 4 } else { 1 }
}

pub fn can_download(format: Format) -> bool {
    !matches!(format, Format::Depth24Plus | Format::Depth24PlusStencil8)
}

pub fn can_upload(format: Format) -> bool {
    can_download(format) && format != Format::Depth32Float
}

impl Shape {
    pub fn desc(self) -> ImageDesc {
        let [width, height, _] = self.size;
        let desc = match self.dimensions {
            1 => ImageDesc::new_1d(self.format, width),
            2 => ImageDesc::new(self.format, [width, height]),
            _ => ImageDesc::new_3d(self.format, self.size),
        };
        desc.with_mips(self.mips).with_layers(self.layers).with_samples(self.samples)
    }

    pub fn max_mips(self) -> u32 {
        let is_single = self.dimensions == 1 || self.samples > 1;
        if is_single { 1 } else { self.size.into_iter().fold(1, u32::max).ilog2() + 1 }
    }

    pub fn mip_size(self, level: u32) -> [u32; 3] {
        self.size.map(|size| (size >> level).max(1))
    }

    pub fn mip_blocks(self, level: u32) -> [u32; 3] {
        let ([width, height, depth], [across, down]) =
            (self.mip_size(level), self.format.block_size());
        [width.div_ceil(across), height.div_ceil(down), depth]
    }

    /// Whether data can fill all of it at once.
    pub fn takes_data(self) -> bool {
        self.samples == 1 && can_upload(self.format)
    }

    /// Whether a clear can set anything but zeros.
    pub fn takes_colors(self) -> bool {
        self.dimensions > 1 && !matches!(self.format, Format::Rgb9e5Ufloat | Format::Bc1RgbaUnorm)
    }

    /// The parts that have texels of their own. The model keeps one sample, as all are equal.
    pub fn planes(self) -> &'static [Facet] {
        match self.format {
            Format::Depth24PlusStencil8 => &[Facet::Depth, Facet::Stencil],
            _ => &[Facet::Plain],
        }
    }

    pub fn whole(self, image: usize) -> View {
        View { image, mips: [0, self.mips], layers: [0, self.layers], facet: Facet::Plain }
    }
}

fn span([first, count]: [u32; 2]) -> Range<u32> {
    first..first + count
}

impl View {
    pub fn mip_range(self) -> Range<u32> {
        span(self.mips)
    }

    pub fn layer_range(self) -> Range<u32> {
        span(self.layers)
    }

    pub fn with(self, facet: Facet) -> Self {
        Self { facet, ..self }
    }

    pub fn area(self) -> Area {
        Area { view: self, rect: None }
    }

    pub fn shape(self, images: &[Image]) -> Shape {
        images[self.image].shape
    }

    /// The format of its bytes. The model keeps a `depth24plus` as an `f32`.
    pub fn format(self, images: &[Image]) -> Format {
        match self.facet {
            Facet::Depth => Format::Depth24Plus,
            Facet::Stencil => Format::Stencil8,
            Facet::Plain | Facet::Srgb => self.shape(images).format,
        }
    }

    pub fn size(self, images: &[Image]) -> [u32; 3] {
        self.shape(images).mip_size(self.mips[0])
    }

    pub fn overlaps(self, other: Self) -> bool {
        let meet = |a: Range<u32>, b: Range<u32>| a.start.max(b.start) < a.end.min(b.end);
        self.image == other.image
            && meet(self.mip_range(), other.mip_range())
            && meet(self.layer_range(), other.layer_range())
    }
}

impl Area {
    fn rect_at(self, shape: Shape, level: u32) -> [[u32; 3]; 2] {
        self.rect.unwrap_or([[0; 3], shape.mip_blocks(level)])
    }

    /// Its size in each mip level, in blocks.
    pub fn sizes(self, images: &[Image]) -> Vec<[u32; 3]> {
        self.view.mip_range().map(|level| self.rect_at(self.view.shape(images), level)[1]).collect()
    }

    pub fn fills_view(self, images: &[Image]) -> bool {
        let whole = [[0; 3], self.view.shape(images).mip_blocks(self.view.mips[0])];
        self.rect.is_none_or(|rect| rect == whole)
    }

    /// Its origin and size in texels. A block may reach past the edge of a small mip level.
    pub fn texel_rect(self, images: &[Image]) -> Option<[[u32; 3]; 2]> {
        let ([origin, size], whole) = (self.rect?, self.view.size(images));
        let [across, down] = self.view.format(images).block_size();
        let at = |axis: usize, blocks: u32| (blocks * [across, down, 1][axis]).min(whole[axis]);
        let start = [0, 1, 2].map(|axis| at(axis, origin[axis]));
        Some([start, [0, 1, 2].map(|axis| at(axis, origin[axis] + size[axis]) - start[axis])])
    }

    pub fn size_bytes(self, images: &[Image]) -> usize {
        let blocks: u32 = self.sizes(images).iter().map(|size| size.iter().product::<u32>()).sum();
        (blocks * self.view.layers[1] * self.view.format(images).block_bytes()) as usize
    }

    /// Where each of its rows lies in the data of its whole plane.
    pub fn rows(self, images: &[Image]) -> Vec<Range<usize>> {
        let (shape, block_bytes) =
            (self.view.shape(images), self.view.format(images).block_bytes());
        let mip_len = |level| shape.mip_blocks(level).iter().product::<u32>() * shape.layers;
        let mut rows = Vec::new();
        for level in self.view.mip_range() {
            let (before, [width, height, depth]) =
                ((0..level).map(mip_len).sum::<u32>(), shape.mip_blocks(level));
            let [origin, size] = self.rect_at(shape, level);
            for layer in self.view.layer_range() {
                for z in span([origin[2], size[2]]) {
                    for y in span([origin[1], size[1]]) {
                        let first = before + ((layer * depth + z) * height + y) * width + origin[0];
                        let [start, end] = [first, first + size[0]].map(|at| at * block_bytes);
                        rows.push(start as usize..end as usize);
                    }
                }
            }
        }
        rows
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p{}[mips {:?}, layers {:?}]", self.image, self.mip_range(), self.layer_range())?;
        if self.facet == Facet::Plain { Ok(()) } else { write!(f, ".{:?}", self.facet) }
    }
}

impl fmt::Debug for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)?;
        self.rect.map_or(Ok(()), |[origin, size]| write!(f, " {size:?} at {origin:?}"))
    }
}
