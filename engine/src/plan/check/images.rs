//! Whether images, their views and the commands on them are valid.

use gpureel_recording::{
    Aspect, BufRange, ClearValue, Declaration, Dimension, Element, ErrorKind, Format, ImageArea,
    ImageFault, ImageLayout, ImageOp, ImageRange, TexelKind,
};

use super::limits::within;
use super::{Checker, Outcome};
use crate::plan::{Capabilities, WORD_BYTES};

#[cold]
pub(super) fn unsupported(image: String, format: Format, ability: impl ToString) -> Outcome {
    Err(Box::new(ErrorKind::UnsupportedFormat { image, format, ability: ability.to_string() }))
}

#[cold]
fn invalid<T>(operation: &'static str, problem: String) -> Outcome<T> {
    Err(Box::new(ErrorKind::InvalidOperation { operation, problem }))
}

/// Whether the device can make such an image.
pub(crate) fn check_image(
    image: &ImageLayout,
    describe: impl Fn() -> String,
    device: &Capabilities,
) -> Outcome {
    if !device.has_images {
        let action = format!("use {}, or any other image", describe());
        return Err(Box::new(ErrorKind::Unsupported { backend: device.backend, action }));
    }
    let abilities = device.format(image.format);
    if let Some(feature) = abilities.missing_feature {
        return unsupported(describe(), image.format, format!("use without the feature {feature}"));
    }
    if abilities.sample_counts & image.samples == 0 {
        return unsupported(describe(), image.format, format!("give {} samples", image.samples));
    }
    let (limit, allowed) = match image.dimension {
        Dimension::D1 => ("max_texture_dimension_1d", device.max_texture_dimension_1d),
        Dimension::D2 => ("max_texture_dimension_2d", device.max_texture_dimension_2d),
        Dimension::D3 if !abilities.has_3d => {
            return unsupported(describe(), image.format, "use in 3D");
        }
        Dimension::D3 => ("max_texture_dimension_3d", device.max_texture_dimension_3d),
    };
    within(&describe, image.size.into_iter().fold(0, u32::max), limit, allowed)?;
    within(&describe, image.layers, "max_texture_array_layers", device.max_texture_array_layers)
}

/// Such as `640x480, 6 layers`.
pub(super) fn describe_view(view: &ImageRange) -> String {
    let (size, mips, layers) = (view.size(), view.mips.count, view.layers.count);
    ImageLayout { format: view.texel_format(), size, mips, layers, ..view.image }.to_string()
}

fn describe_area(area: &ImageArea) -> String {
    let ImageArea { view, rect } = *area;
    let (size, mips, layers) =
        (rect.map_or(view.size(), |r| r[1]), view.mips.count, view.layers.count);
    ImageLayout { format: view.texel_format(), size, mips, layers, ..view.image }.to_string()
}

#[cold]
fn describe_fault(fault: ImageFault, view: &ImageRange) -> String {
    let format = view.texel_format();
    match fault {
        ImageFault::Mips([start, end]) => {
            format!("it asks for mip levels {start}..{end} of {}", view.mips.count)
        }
        ImageFault::Layers([start, end]) => {
            format!("it asks for layers {start}..{end} of {}", view.layers.count)
        }
        ImageFault::Aspect(Aspect::Stencil) => format!("{format} has no stencil"),
        ImageFault::Aspect(_) => format!("{format} has no depth"),
        ImageFault::Format(other) => {
            format!("{format} cannot be seen as {other}; only the sRGB curve can change")
        }
    }
}

/// Which way texels cross between an image and a buffer or the host.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    In,
    Out,
}

impl<'a> Checker<'a> {
    pub(super) fn view(&mut self, view: &ImageRange) -> Outcome<&'a Declaration> {
        let (_, image) = self.declared(view.id, "image")?;
        if let Some(fault) = view.fault {
            let (image, problem) =
                (format!("the view of {}", image.describe()), describe_fault(fault, view));
            return Err(Box::new(ErrorKind::InvalidImage { image, problem }));
        }
        check_image(&view.image, || image.describe(), self.capabilities)?;
        if view.format != view.image.format {
            self.cast_images.insert(view.id);
        }
        Ok(image)
    }

    fn area(&mut self, area: &ImageArea) -> Outcome<&'a Declaration> {
        let image = self.view(&area.view)?;
        let Some(problem) = area.rect.and_then(|rect| rect_problem(area, rect)) else {
            return Ok(image);
        };
        let image = format!("the rectangle of {}", image.describe());
        Err(Box::new(ErrorKind::InvalidImage { image, problem }))
    }

    pub(super) fn image_op(&mut self, op: &ImageOp) -> Outcome {
        match op {
            ImageOp::Upload { to, bytes, element } => {
                let given = ("the data", bytes.size_bytes());
                self.texels("upload", to, Direction::In, *element, Some(given))
            }
            ImageOp::Download { from, element, .. } => {
                self.texels("download", from, Direction::Out, *element, None)
            }
            ImageOp::FromBuffer { from, to } => self.buffer_copy(from, to, Direction::In),
            ImageOp::ToBuffer { from, to } => self.buffer_copy(to, from, Direction::Out),
            ImageOp::Clear { image, value } => self.clear(image, *value),
            ImageOp::Copy { from, to } => self.copy(from, to),
            ImageOp::Resolve { from, to } => self.resolve(from, to),
        }
    }

    fn buffer_copy(&mut self, range: &BufRange, area: &ImageArea, direction: Direction) -> Outcome {
        self.range(range)?;
        self.texels("copy", area, direction, range.element, Some(("the buffer", range.size_bytes)))
    }

    /// `given` describes the other side and gives its size, where that is fixed.
    fn texels(
        &mut self,
        operation: &'static str,
        area: &ImageArea,
        direction: Direction,
        element: Element,
        given: Option<(&'static str, u64)>,
    ) -> Outcome {
        let image = self.area(area)?;
        let format = area.view.texel_format();
        let obstacle = match format {
            _ if area.view.image.samples > 1 => Some("is multisampled; resolve it first"),
            _ if format.kind() == TexelKind::DepthStencil => {
                Some("has a depth and a stencil; take `depth()` or `stencil()` of it")
            }
            Format::Depth24Plus => Some("has a depth24plus, whose bytes are the device's own"),
            Format::Depth32Float if direction == Direction::In => Some(
                "has a depth32float, which only a clear, a draw or a copy of an image can write",
            ),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return invalid(operation, format!("{} {obstacle}", image.describe()));
        }
        let (size_bytes, element_bytes) = (area.size_bytes(), u64::from(element.size_bytes));
        if !format.holds(element) || !size_bytes.is_multiple_of(element_bytes) {
            return Err(Box::new(ErrorKind::FormatMismatch {
                image: image.describe(),
                given: format,
                user: format!("the {operation}"),
                expected: format!("a format of {element}"),
            }));
        }
        if let Some((what, given_bytes)) = given.filter(|&(_, bytes)| bytes != size_bytes) {
            return Err(Box::new(ErrorKind::LengthMismatch {
                what,
                buffer: format!("{} ({})", image.describe(), describe_area(area)),
                given: given_bytes / element_bytes,
                expected: size_bytes / element_bytes,
            }));
        }
        let what = || format!("the {operation} of {}", image.describe());
        let needed = size_bytes.next_multiple_of(WORD_BYTES);
        within(what, needed, "max_buffer_size", self.capabilities.max_buffer_size)
    }

    fn clear(&mut self, view: &ImageRange, value: ClearValue) -> Outcome {
        let image = self.view(view)?;
        let format = view.texel_format();
        let refuse = |problem| invalid("clear", problem);
        let color = match value {
            ClearValue::Depth(depth) if !(0.0..=1.0).contains(&depth) => {
                return refuse(format!("a depth of {depth} is outside 0 to 1"));
            }
            ClearValue::Depth(_) | ClearValue::Stencil(_) => return Ok(()),
            ClearValue::Color(_) if !format.is_color() => {
                return refuse(format!("{} is {format}, which has no colour", image.describe()));
            }
            ClearValue::Color(color) => color,
        };
        let mut channels = (0..).zip(color).take(format.channels() as usize);
        if let Some((_, number)) = channels.find(|&(index, n)| !fits_channel(format, index, n)) {
            return refuse(format!("{} is {format}, which cannot hold {number}", image.describe()));
        }
        if color.iter().any(|number| !number.is_finite()) {
            return refuse(format!("the colour {color:?} is not finite"));
        }
        if value.is_zero() {
            Ok(())
        } else if view.image.dimension == Dimension::D1 {
            refuse(format!("{} is 1D, so it can be cleared only to zeros", image.describe()))
        } else if !self.capabilities.format(format).draws {
            unsupported(image.describe(), format, "clear to anything but zeros")
        } else {
            Ok(())
        }
    }

    fn copy(&mut self, from: &ImageArea, to: &ImageArea) -> Outcome {
        let (source, destination) = (self.area(from)?, self.area(to)?);
        let (given, expected) = (to.view.format, from.view.format);
        if given != expected && given.srgb_twin() != Some(expected) {
            return Err(Box::new(ErrorKind::FormatMismatch {
                image: destination.describe(),
                given,
                user: format!("a copy of {}", source.describe()),
                expected: format!("{expected}; only a shader can convert"),
            }));
        }
        if from.view.aspect != Aspect::All || to.view.aspect != Aspect::All {
            return invalid(
                "copy",
                "a depth and its stencil can be copied only together".to_owned(),
            );
        }
        let shape = |area: &ImageArea| (area.view.image.dimension, area.view.image.samples);
        let sizes = |area: &ImageArea| area.mips().map(|mip| mip.size);
        if shape(from) == shape(to) && sizes(from).eq(sizes(to)) {
            return Ok(());
        }
        let sides = [(source, from), (destination, to)];
        let [from, to] =
            sides.map(|(image, area)| format!("{} ({})", image.describe(), describe_area(area)));
        invalid("copy", format!("{from} and {to} differ in size"))
    }

    fn resolve(&mut self, from: &ImageRange, to: &ImageRange) -> Outcome {
        let (source, destination) = (self.view(from)?, self.view(to)?);
        let side =
            |image: &Declaration, view| format!("{} ({})", image.describe(), describe_view(view));
        let is_one_target =
            to.image.dimension == Dimension::D2 && (to.mips.count, to.layers.count) == (1, 1);
        if from.image.samples == 1 || !from.format.is_color() || !from.is_whole() {
            let from = side(source, from);
            return invalid("resolve", format!("{from} is not a multisampled colour image"));
        }
        if to.image.samples > 1 || !is_one_target || to.size() != from.size() {
            let (from, to) = (side(source, from), side(destination, to));
            return invalid(
                "resolve",
                format!("{to} is not one layer and sample of the size of {from}"),
            );
        }
        if to.format != from.format {
            return Err(Box::new(ErrorKind::FormatMismatch {
                image: destination.describe(),
                given: to.format,
                user: format!("a resolve of {}", source.describe()),
                expected: from.format.to_string(),
            }));
        }
        match self.capabilities.format(from.format).resolves {
            true => Ok(()),
            false => unsupported(source.describe(), from.format, "resolve"),
        }
    }
}

fn rect_problem(area: &ImageArea, [origin, size]: [[u32; 3]; 2]) -> Option<String> {
    let view = &area.view;
    let (format, whole) = (view.texel_format(), view.size());
    let shown = |numbers: [u32; 3]| format!("{numbers:?}");
    let [block_width, block_height] = format.block_size();
    let block = [block_width, block_height, 1];
    let end = |axis: usize| u64::from(origin[axis]) + u64::from(size[axis]);
    let splits_block = |axis: usize| {
        !origin[axis].is_multiple_of(block[axis])
            || (!size[axis].is_multiple_of(block[axis]) && end(axis) != whole[axis].into())
    };
    Some(if view.mips.count != 1 {
        format!("its view has {} mip levels; take one with `mip`", view.mips.count)
    } else if (0..3).any(|axis| end(axis) > whole[axis].into()) {
        format!("{} from {} reaches outside {}", shown(size), shown(origin), shown(whole))
    } else if area.is_empty() {
        return None;
    } else if (0..3).any(splits_block) {
        format!("it cuts through the {block_width}x{block_height} blocks of {format}")
    } else if (!format.is_color() || view.image.samples > 1) && !area.fills_view() {
        "depth, stencil and multisampled images are copied only in whole layers".to_owned()
    } else {
        return None;
    })
}

/// Floats round and saturate, as when they are drawn. Integers must be exact.
fn fits_channel(format: Format, channel: u32, number: f64) -> bool {
    let bits = match format {
        Format::Rgb10a2Uint => {
            if channel == 3 {
                2
            } else {
                10
            }
        }
        // Devices take 32 bits for each channel.
        _ => (format.scalar().size_bytes() * 8).min(32),
    };
    let count = f64::from(1u32 << (bits - 1)) * 2.0;
    match format.kind() {
        TexelKind::Uint => number.fract() == 0.0 && (0.0..count).contains(&number),
        TexelKind::Sint => number.fract() == 0.0 && (-count / 2.0..count / 2.0).contains(&number),
        _ => true,
    }
}
