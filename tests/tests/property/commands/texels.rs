//! Writes, clears, copies, resolves and downloads of images.

use std::rc::Rc;

use gpureel::Format;

use super::Command;
use crate::case::{Case, Data, Range};
use crate::facts::Facts;
use crate::generator::{Generator, Need};
use crate::image::{Area, Facet, Image, View, can_download, can_upload, channels};
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

fn any_area(generator: &mut Generator<'_>) -> Area {
    let image = generator.any_image();
    let view = generator.plane(image);
    generator.area(view)
}

/// An area whose texels become data, or come from it, if their format `allows` that.
fn describe_data(facts: &mut Facts<'_>, area: Area, allows: fn(Format) -> bool) {
    facts.area(area);
    let (view, images) = (area.view, facts.images);
    facts.require(view.shape(images).samples == 1 && allows(view.format(images)));
}

#[derive(Debug)]
pub struct WriteImage(pub Area, pub Data);

impl WriteImage {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        Rc::new(Self(any_area(generator), generator.data()))
    }
}

impl Command for WriteImage {
    fn describe(&self, facts: &mut Facts<'_>) {
        describe_data(facts, self.0, can_upload);
        facts.note("image written", true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let (to, case) = (recorder.area(self.0), recorder.case);
        recorder.recording.write_image(to, case.bytes(self.1, self.0.size_bytes(&case.images)));
    }

    fn model(&self, model: &mut Model<'_>) {
        let bytes = model.case.bytes(self.1, self.0.size_bytes(&model.case.images));
        model.write_area(self.0, &Memory::known(bytes));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.area(self.0), self.1))
    }
}

#[derive(Debug)]
pub struct DownloadImage(pub Area);

impl DownloadImage {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        Rc::new(Self(any_area(generator)))
    }
}

impl Command for DownloadImage {
    fn describe(&self, facts: &mut Facts<'_>) {
        describe_data(facts, self.0, can_download);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let from = recorder.area(self.0);
        let download = recorder.recording.download_image(from);
        recorder.downloads.push((format!("{:?}", self.0), download));
    }

    fn model(&self, model: &mut Model<'_>) {
        model.downloads.push(model.read_area(self.0));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.area(self.0)))
    }
}

/// A copy to or from a buffer. The size of its range is always that of the area.
#[derive(Debug)]
pub struct Exchange {
    area: Area,
    at: Range,
    is_to_image: bool,
}

impl Exchange {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let area = any_area(generator);
        let at = generator.room(area.size_bytes(&generator.images), 1);
        Rc::new(Self { area, at, is_to_image: generator.rng.bool() })
    }

    fn range(&self, images: &[Image]) -> Range {
        Range { size_bytes: self.area.size_bytes(images), ..self.at }
    }
}

impl Command for Exchange {
    fn describe(&self, facts: &mut Facts<'_>) {
        describe_data(facts, self.area, if self.is_to_image { can_upload } else { can_download });
        facts.range(self.range(facts.images));
        facts.note(if self.is_to_image { "buffer to image" } else { "image to buffer" }, true);
        facts.note("texels at an odd offset", self.at.offset_bytes % 16);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let buffer = recorder.proxy(self.range(&recorder.case.images));
        let area = recorder.area(self.area);
        match self.is_to_image {
            true => recorder.recording.copy_to_image(buffer, area),
            false => recorder.recording.copy_from_image(area, buffer),
        }
    }

    fn model(&self, model: &mut Model<'_>) {
        let range = self.range(&model.case.images);
        match self.is_to_image {
            true => model.write_area(self.area, &model.read(range)),
            false => model.write(range, &model.read_area(self.area)),
        }
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self { area: change.area(self.area), at: change.range(self.at), ..*self })
    }
}

/// With no data, to zeros.
#[derive(Debug)]
pub struct ClearImage(View, Option<Data>);

impl ClearImage {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let image = generator.any_image();
        let view = generator.view(image);
        Rc::new(Self::of(generator, view))
    }

    pub fn of(generator: &mut Generator<'_>, view: View) -> Self {
        let shape = view.shape(&generator.images);
        let facet = match shape.format {
            Format::Rgba8Unorm if generator.one_in(5) => Facet::Srgb,
            _ => *generator.rng.choice(shape.planes()).unwrap(),
        };
        let has_color = shape.takes_colors() && !generator.one_in(5);
        Self(view.with(facet), has_color.then(|| generator.data()))
    }

    /// What the clear is given for each channel, and the bytes that this must leave.
    fn values(&self, case: &Case) -> [(f64, u32); 4] {
        // Never all zeros by chance, since a plan may depend on that.
        let bytes = self.1.map_or(0, |data| case.word(data) | 1 << 24).to_le_bytes().map(u32::from);
        bytes.map(|byte| match self.0.format(&case.images) {
            // Only the ends of these scales are exact.
            Format::Rgba8Unorm if self.0.facet == Facet::Srgb => {
                ((byte % 2).into(), byte % 2 * 255)
            }
            Format::Depth16Unorm => ((byte % 2).into(), byte % 2 * 0xffff),
            // Draws take odd sixteenths, so that none ties with a clear.
            Format::Depth32Float | Format::Depth24Plus => {
                let depth = self.1.map_or(0, |_| 3 + byte % 6) as f32 / 8.0;
                (depth.into(), depth.to_bits())
            }
            Format::Stencil8 => ((byte % 3).into(), byte % 3),
            Format::Rgba8Unorm => (f64::from(byte) / 255.0, byte),
            _ => (byte.into(), byte),
        })
    }
}

impl Command for ClearImage {
    fn describe(&self, facts: &mut Facts<'_>) {
        facts.view(self.0);
        facts.note(if self.1.is_some() { "clear to a value" } else { "clear to zeros" }, true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let (view, values) = (recorder.view(self.0), self.values(recorder.case).map(|v| v.0));
        match view.format() {
            Format::Stencil8 => recorder.recording.clear_stencil(view, values[0] as u8),
            Format::Depth16Unorm | Format::Depth24Plus | Format::Depth32Float => {
                recorder.recording.clear_depth(view, values[0] as f32)
            }
            _ => recorder.recording.clear_image(view, values),
        }
    }

    fn model(&self, model: &mut Model<'_>) {
        let (area, images) = (self.0.area(), &model.case.images);
        let (format, size_bytes) = (self.0.format(images), area.size_bytes(images));
        let number_bytes = (format.block_bytes() / channels(format)).min(4) as usize;
        let texel = self.values(model.case).into_iter().take(channels(format) as usize);
        let numbers = texel.map(|(_, bits)| Some(bits)).cycle().take(size_bytes / number_bytes);
        model.write_area(area, &Memory::of_elements(numbers, number_bytes));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.view(self.0), self.1))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CopyImage {
    pub from: Area,
    pub to: Area,
}

impl CopyImage {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let copy = Self::any(generator);
        let (view, layers) = (copy.from.view, copy.from.view.shape(&generator.images).layers);
        if layers < 3 || generator.rng.bool() {
            return Rc::new(copy);
        }
        // Layer by layer, one of these would read what it has just written.
        let first = generator.rng.u32(..2);
        let [from, to] = [first, 1 - first]
            .map(|first| Area { view: View { layers: [first, layers - 1], ..view }, ..copy.from });
        Rc::new(Self { from, to })
    }

    pub fn any(generator: &mut Generator<'_>) -> Self {
        let source = generator.any_image();
        let destination = generator.image_like(source);
        let (mut from, mut to) = (generator.view(source), generator.view(destination));
        let (mips, layers) = (from.mips[1].min(to.mips[1]), from.layers[1].min(to.layers[1]));
        for view in [&mut from, &mut to] {
            (view.mips[1], view.layers[1]) = (mips, layers);
        }
        let [from_size, to_size] = [from, to].map(|view| view.area().sizes(&generator.images));
        if from_size == to_size && !generator.one_in(3) {
            return Self { from: from.area(), to: to.area() };
        }
        let size =
            [0, 1, 2].map(|axis| generator.interval(from_size[0][axis].min(to_size[0][axis]))[1]);
        Self { from: generator.rect(from, size), to: generator.rect(to, size) }
    }

    pub fn with_changes(self, change: &mut Change<'_>) -> Self {
        Self { from: change.area(self.from), to: change.area(self.to) }
    }
}

impl Command for CopyImage {
    fn describe(&self, facts: &mut Facts<'_>) {
        let (Self { from, to }, images) = (*self, facts.images);
        facts.area(from);
        facts.area(to);
        facts.require(from.sizes(images) == to.sizes(images));
        facts.note("image copied", true);
        facts.note("image copied over itself", from.view.overlaps(to.view));
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let (from, to) = (recorder.area(self.from), recorder.area(self.to));
        recorder.recording.copy_image(from, to);
    }

    fn model(&self, model: &mut Model<'_>) {
        for &facet in self.from.view.shape(&model.case.images).planes() {
            let [from, to] = [self.from, self.to].map(|a| Area { view: a.view.with(facet), ..a });
            model.write_area(to, &model.read_area(from));
        }
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(self.with_changes(change))
    }
}

/// All the samples of a texel are equal, so their average is exact.
#[derive(Debug)]
pub struct Resolve {
    from: View,
    to: View,
}

impl Resolve {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let from = generator.target(&[Format::Rgba8Unorm], 4);
        Rc::new(Self::of(generator, from))
    }

    pub fn of(generator: &mut Generator<'_>, from: View) -> Self {
        let need = Need { is_target: true, ..Need::flat(&[Format::Rgba8Unorm]) };
        let last = generator.last_view.take();
        let image = match last.filter(|view| generator.suits(view.shape(&generator.images), need)) {
            Some(view) => view.image,
            // A resolve into a live image often overwrites the one before, which is then culled.
            None if generator.rng.bool() => generator.add_image(need),
            None => generator.image(need),
        };
        Self { from, to: generator.target_in(image) }
    }
}

impl Command for Resolve {
    fn describe(&self, facts: &mut Facts<'_>) {
        facts.view(self.from);
        facts.view(self.to);
        facts.require(self.from.size(facts.images) == self.to.size(facts.images));
        facts.note("resolve past the first layer", self.to.mips[0] + self.to.layers[0] > 0);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let (from, to) = (recorder.view(self.from), recorder.view(self.to));
        recorder.recording.resolve(from, to);
    }

    fn model(&self, model: &mut Model<'_>) {
        model.write_area(self.to.area(), &model.read_area(self.from.area()));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self { from: self.from, to: change.view(self.to) })
    }
}
