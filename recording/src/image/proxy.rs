//! The `Copy` values that stand for images and their parts while recording.

use std::ops::{Bound, Range, RangeBounds};

use super::{Aspect, Format, ImageDesc, ImageLayout};
use crate::Id;

/// Consecutive mip levels or layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Interval {
    pub first: u32,
    pub count: u32,
}

impl Interval {
    /// Just this one.
    pub fn only(first: u32) -> Self {
        Self { first, count: 1 }
    }

    /// Its members.
    #[inline]
    pub fn range(self) -> Range<u32> {
        self.first..self.first + self.count
    }

    fn overlaps(self, other: Self) -> bool {
        self.first.max(other.first) < self.range().end.min(other.range().end)
    }

    fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.range().end <= self.range().end
    }

    /// `Err` holds the start and the end asked for.
    fn slice(self, range: impl RangeBounds<u32>) -> Result<Self, [u32; 2]> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.count.max(start),
        };
        match start <= end && end <= self.count {
            true => Ok(Self { first: self.first + start, count: end - start }),
            false => Err([start, end]),
        }
    }
}

/// A mistake made in deriving a view, kept until the recording is planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFault {
    /// The start and end of mip levels that the view does not have.
    Mips([u32; 2]),
    /// The start and end of layers that the view does not have.
    Layers([u32; 2]),
    /// A part that the view does not have.
    Aspect(Aspect),
    /// A format that the image cannot be seen as.
    Format(Format),
}

/// The fields of an [`ImageProxy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageRange {
    /// The image.
    pub id: Id,
    /// What all of it is.
    pub image: ImageLayout,
    /// What it is seen as: its own format, or that one's sRGB twin.
    pub format: Format,
    /// Which part of a depth-stencil image.
    pub aspect: Aspect,
    /// Which mip levels.
    pub mips: Interval,
    /// Which layers.
    pub layers: Interval,
    /// Set if the view is not valid. It is then the view that it was taken from.
    pub fault: Option<ImageFault>,
}

impl ImageRange {
    /// All of an image.
    pub fn whole(id: Id, image: ImageLayout) -> Self {
        Self {
            id,
            image,
            format: image.format,
            aspect: Aspect::All,
            mips: Interval { first: 0, count: image.mips },
            layers: Interval { first: 0, count: image.layers },
            fault: None,
        }
    }

    /// Whether it has no texels.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.image.is_empty() || self.mips.count == 0 || self.layers.count == 0
    }

    /// Whether it is all of its image.
    #[inline]
    pub fn is_whole(&self) -> bool {
        (self.mips.count, self.layers.count, self.aspect)
            == (self.image.mips, self.image.layers, Aspect::All)
    }

    /// The format of its texels.
    #[inline]
    pub fn texel_format(&self) -> Format {
        self.format.of_aspect(self.aspect)
    }

    /// The size of its first mip level.
    #[inline]
    pub fn size(&self) -> [u32; 3] {
        self.image.mip_size(self.mips.first)
    }

    /// Whether the two share a layer of a mip level, in either aspect.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.id == other.id && self.mips.overlaps(other.mips) && self.layers.overlaps(other.layers)
    }

    /// Whether all of `other` lies within it.
    pub fn contains(&self, other: &Self) -> bool {
        self.id == other.id
            && self.mips.contains(other.mips)
            && self.layers.contains(other.layers)
            && (self.aspect == Aspect::All || self.aspect == other.aspect)
    }
}

/// An image, or a view of some of its mip levels and layers, in the [`Recording`](crate::Recording)
/// that declared it.
///
/// A view that the image does not have is reported when a recording that uses it is planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageProxy(#[doc(hidden)] pub ImageRange);

impl ImageProxy {
    fn derive(self, view: Result<ImageRange, ImageFault>) -> Self {
        match (self.0.fault, view) {
            (Some(_), _) => self,
            (None, Ok(view)) => Self(view),
            (None, Err(fault)) => Self(ImageRange { fault: Some(fault), ..self.0 }),
        }
    }

    /// One mip level, counted from the first of this view.
    #[must_use]
    pub fn mip(self, level: u32) -> Self {
        self.mips(level..=level)
    }

    /// A range of the mip levels.
    #[must_use]
    pub fn mips(self, levels: impl RangeBounds<u32>) -> Self {
        let mips = self.0.mips.slice(levels).map_err(ImageFault::Mips);
        self.derive(mips.map(|mips| ImageRange { mips, ..self.0 }))
    }

    /// One layer, counted from the first of this view.
    #[must_use]
    pub fn layer(self, index: u32) -> Self {
        self.layers(index..=index)
    }

    /// A range of the layers.
    #[must_use]
    pub fn layers(self, indices: impl RangeBounds<u32>) -> Self {
        let layers = self.0.layers.slice(indices).map_err(ImageFault::Layers);
        self.derive(layers.map(|layers| ImageRange { layers, ..self.0 }))
    }

    /// The depth of an image that may have a stencil too.
    #[must_use]
    pub fn depth(self) -> Self {
        self.aspect(Aspect::Depth, Format::has_depth)
    }

    /// The stencil of an image that may have a depth too.
    #[must_use]
    pub fn stencil(self) -> Self {
        self.aspect(Aspect::Stencil, Format::has_stencil)
    }

    fn aspect(self, aspect: Aspect, has_aspect: fn(Format) -> bool) -> Self {
        let format = self.0.format;
        let is_combined = format.has_depth() && format.has_stencil();
        self.derive(match has_aspect(self.0.texel_format()) {
            true if is_combined => Ok(ImageRange { aspect, ..self.0 }),
            true => Ok(self.0),
            false => Err(ImageFault::Aspect(aspect)),
        })
    }

    /// The same bytes, seen with or without the sRGB curve. No other change of format is possible.
    #[must_use]
    pub fn cast(self, format: Format) -> Self {
        let own = self.0.image.format;
        self.derive(match format == own || Some(format) == own.srgb_twin() {
            true => Ok(ImageRange { format, ..self.0 }),
            false => Err(ImageFault::Format(format)),
        })
    }

    /// Some texels of a view of one mip level, in each of its layers, for a write, copy or download.
    ///
    /// `origin` and `size` give x, y and z. A coordinate that is left out is taken whole.
    pub fn rect<const N: usize>(self, origin: [u32; N], size: [u32; N]) -> ImageRect {
        const { assert!(N >= 1 && N <= 3, "a texel has one to three coordinates") };
        let mut rect = [[0; 3], self.size()];
        rect[0][..N].copy_from_slice(&origin);
        rect[1][..N].copy_from_slice(&size);
        ImageRect(ImageArea { view: self.0, rect: Some(rect) })
    }

    /// The width, height and depth of the view's first mip level.
    pub fn size(&self) -> [u32; 3] {
        self.0.size()
    }

    /// The format that the view shows.
    pub fn format(&self) -> Format {
        self.0.texel_format()
    }

    /// The number of mip levels in the view.
    pub fn mip_count(&self) -> u32 {
        self.0.mips.count
    }

    /// The number of layers in the view.
    pub fn layer_count(&self) -> u32 {
        self.0.layers.count
    }

    /// The description of the whole image.
    pub fn desc(&self) -> ImageDesc {
        ImageDesc(self.0.image)
    }
}

/// The texels that a write, copy or download covers: an [`ImageProxy`] whole, or a
/// [`rect`](ImageProxy::rect) of one.
///
/// As data they have no padding: mip level after mip level, in each of those layer after layer, and
/// in each of those row after row from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageRect(#[doc(hidden)] pub ImageArea);

impl From<ImageProxy> for ImageRect {
    fn from(image: ImageProxy) -> Self {
        Self(ImageArea { view: image.0, rect: None })
    }
}

impl ImageRect {
    /// The size of its texels as data.
    pub fn size_bytes(&self) -> u64 {
        self.0.size_bytes()
    }
}

/// The fields of an [`ImageRect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageArea {
    /// The mip levels and layers.
    pub view: ImageRange,
    /// An origin and a size, unless all texels are meant.
    pub rect: Option<[[u32; 3]; 2]>,
}

/// What an [`ImageArea`] covers of one mip level, in whole blocks. The third coordinate counts
/// layers, or the slices of a 3D image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct MipArea {
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
    pub row_bytes: u64,
    /// The rows of blocks in one layer or slice.
    pub rows: u32,
}

impl MipArea {
    /// The rows of all its layers or slices.
    pub fn total_rows(&self) -> u64 {
        u64::from(self.rows) * u64::from(self.size[2])
    }

    /// The size of its texels as data.
    pub fn size_bytes(&self) -> u64 {
        self.row_bytes.saturating_mul(self.total_rows())
    }
}

impl ImageArea {
    /// Whether it has no texels.
    pub fn is_empty(&self) -> bool {
        self.view.is_empty() || self.rect.is_some_and(|[_, size]| size.contains(&0))
    }

    /// Whether it holds every texel of its view.
    pub fn fills_view(&self) -> bool {
        self.rect.is_none_or(|[origin, size]| origin == [0; 3] && size == self.view.size())
    }

    /// Its mip levels.
    pub fn mips(&self) -> impl Iterator<Item = MipArea> + use<> {
        let Self { view, rect } = *self;
        let format = view.texel_format();
        let [block_width, block_height] = format.block_size();
        // More levels than this are refused, but only once the recording is planned.
        view.mips.range().take(32).map(move |level| {
            let [[x, y, z], [width, height, depth]] =
                rect.unwrap_or([[0; 3], view.image.mip_size(level)]);
            let (columns, rows) = (width.div_ceil(block_width), height.div_ceil(block_height));
            MipArea {
                level,
                origin: [x, y, z.saturating_add(view.layers.first)],
                size: [
                    columns.saturating_mul(block_width),
                    rows.saturating_mul(block_height),
                    depth.saturating_mul(view.layers.count),
                ],
                row_bytes: u64::from(columns) * u64::from(format.block_bytes()),
                rows,
            }
        })
    }

    /// The size of its texels as data.
    pub fn size_bytes(&self) -> u64 {
        self.mips().map(|mip| mip.size_bytes()).fold(0, u64::saturating_add)
    }
}

/// A port that each run fills with a persistent image or a texture of the caller's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternalImage(pub(crate) ImageRange);

impl ExternalImage {
    /// The image that a run supplies. What is written to it outlasts the run.
    pub fn image(self) -> ImageProxy {
        ImageProxy(self.0)
    }
}
