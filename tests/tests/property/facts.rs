//! What is true of a case: whether it is legal, and the structure that its plan may depend on.
//!
//! Two cases with the same structure must share a plan, whatever their numbers.

use gpureel::wgpu::Limits;

use crate::case::{ALLOWANCE_BYTES, Buffer, Case, Kind, Range, SMALL_BYTES};
use crate::image::{Area, Image, View, is_color};

pub struct Facts<'a> {
    pub limits: &'a Limits,
    buffers: &'a [Buffer],
    pub images: &'a [Image],
    pub is_legal: bool,
    /// The facts that hold, each after the number of what it is about and before its value.
    pub structure: Vec<(usize, &'static str, usize)>,
    pub ranges: Vec<Range>,
    pub grids: Vec<[u32; 3]>,
    /// Those of rectangles, scissors and viewports.
    pub origins: Vec<[u32; 3]>,
    pub downloaded: Vec<Range>,
    subject: usize,
}

impl<'a> Facts<'a> {
    pub fn new(buffers: &'a [Buffer], images: &'a [Image], limits: &'a Limits) -> Self {
        let (structure, ranges, grids, origins, downloaded) = Default::default();
        Self {
            limits,
            buffers,
            images,
            is_legal: true,
            structure,
            ranges,
            grids,
            origins,
            downloaded,
            subject: 0,
        }
    }

    pub fn of(case: &'a Case, limits: &'a Limits) -> Self {
        let mut facts = Self::new(&case.buffers, &case.images, limits);
        for &buffer in &case.buffers {
            facts.buffer(buffer);
        }
        for &image in &case.images {
            facts.image(image);
        }
        for command in &case.commands {
            facts.subject += 1;
            command.describe(&mut facts);
        }
        facts.note("joined recordings", !case.joins.is_empty());
        facts.note("compiled and run again", case.is_compiled && case.runs > 1);
        facts.note("encoded for the host", case.is_encoded);
        let has_external = case.buffers.iter().any(|buffer| buffer.kind.is_external());
        facts.note("external buffer over several runs", has_external && case.runs > 1);
        facts
    }

    pub fn require(&mut self, condition: bool) {
        self.is_legal &= condition;
    }

    pub fn note(&mut self, fact: &'static str, value: impl Into<usize>) {
        let value = value.into();
        if value > 0 {
            self.structure.push((self.subject, fact, value));
        }
    }

    pub fn is_whole(&self, range: Range) -> bool {
        range.size_bytes == self.buffers[range.buffer].size_bytes
    }

    pub fn range(&mut self, range: Range) {
        let (Range { offset_bytes, size_bytes, .. }, limits) = (range, self.limits);
        let buffer_bytes = self.buffers[range.buffer].size_bytes;
        self.subject += 1;
        self.ranges.push(range);
        self.require(range.bytes().end <= buffer_bytes);
        self.note("empty range", size_bytes == 0);
        self.note("whole range", self.is_whole(range));
        self.note("range to the end", range.bytes().end == buffer_bytes);
        self.note("range of an odd size", size_bytes % 4 != 0);
        self.note("offset within a word", offset_bytes % 4 != 0);
        let misses = |alignment: u32| offset_bytes % alignment as usize != 0;
        self.note("offset unfit for storage", misses(limits.min_storage_buffer_offset_alignment));
        self.note("offset unfit for a uniform", misses(limits.min_uniform_buffer_offset_alignment));
        self.note("range that is not small", size_bytes > SMALL_BYTES);
        self.note("range past the allowance", size_bytes > ALLOWANCE_BYTES);
        self.size(size_bytes);
    }

    /// A range that a command can change.
    pub fn written(&mut self, range: Range) {
        self.range(range);
        let was_downloaded = self.downloaded.iter().any(|earlier| earlier.buffer == range.buffer);
        self.note("download before a change", was_downloaded);
    }

    /// Which clears are owed, and so every later step, depends on just which parts are used.
    pub fn view(&mut self, view: View) {
        let shape = view.shape(self.images);
        self.subject += 1;
        self.require(view.mip_range().end <= shape.mips && view.layer_range().end <= shape.layers);
        self.note("later mip level", view.mips[0] as usize);
        self.note("later layer", view.layers[0] as usize);
    }

    pub fn area(&mut self, area: Area) {
        self.view(area.view);
        let (Some([origin, size]), shape) = (area.rect, area.view.shape(self.images)) else {
            return;
        };
        let (whole, fills_view) =
            (shape.mip_blocks(area.view.mips[0]), area.fills_view(self.images));
        self.require((0..3).all(|axis| origin[axis] + size[axis] <= whole[axis]));
        self.require(fills_view || (is_color(shape.format) && shape.samples == 1));
        self.note("part of a view", !fills_view);
        self.note("empty rectangle", size.contains(&0));
        self.origins.push(origin);
        self.extent(size);
    }

    fn image(&mut self, Image { kind, shape }: Image) {
        self.subject += 1;
        let name = match kind {
            Kind::Zeroed => "zeroed image",
            Kind::Scratch => "scratch image",
            Kind::Uploaded | Kind::Input => "uploaded image",
            Kind::Persistent => "persistent image",
            Kind::Imported => "imported image",
        };
        let blocks = shape.size.into_iter().zip(shape.format.block_size());
        self.require(!shape.size.contains(&0) && shape.mips <= shape.max_mips());
        self.require(blocks.into_iter().all(|(size, block)| size % block == 0));
        self.note(name, true);
        self.note(shape.format.name(), true);
        self.note(["1D", "2D", "3D"][shape.dimensions as usize - 1], true);
        self.note("multisampled", shape.samples > 1);
        self.extent(shape.size);
    }

    /// Sizes decide which images are alike, temporaries included, and which rows need padding.
    fn extent(&mut self, size: [u32; 3]) {
        for (fact, size) in ["width", "height", "depth"].into_iter().zip(size) {
            self.note(fact, size as usize);
        }
    }

    fn buffer(&mut self, Buffer { kind, size_bytes }: Buffer) {
        self.subject += 1;
        let name = match kind {
            Kind::Zeroed => "zeroed buffer",
            Kind::Scratch => "scratch buffer",
            Kind::Uploaded => "uploaded buffer",
            Kind::Input => "input port",
            Kind::Persistent => "persistent buffer",
            Kind::Imported => "imported buffer",
        };
        self.note(name, true);
        self.note("empty buffer", size_bytes == 0);
        self.note("buffer of an odd size", size_bytes % 4 != 0);
        self.note("buffer that is only just small", size_bytes == SMALL_BYTES);
        self.note("buffer that is not small", size_bytes > SMALL_BYTES);
        let is_bindable = size_bytes as u64 <= self.limits.max_storage_buffer_binding_size;
        self.note("buffer past the binding limit", !is_bindable);
        self.size(size_bytes);
    }

    fn size(&mut self, size_bytes: usize) {
        // A plan is kept only for sizes within a factor of two, and all tiny ones count as equal.
        self.note("doublings", (size_bytes / 4096).checked_ilog2().unwrap_or(0) as usize);
        // Where the engine cuts a transfer into pieces is its own affair, so any size that nears a
        // limit is a fact by itself.
        let grid_bytes = self.limits.max_compute_workgroups_per_dimension as usize * 1024;
        let binding_bytes = self.limits.max_storage_buffer_binding_size as usize;
        if size_bytes > grid_bytes.min(binding_bytes).min(ALLOWANCE_BYTES) / 2 {
            self.note("size near a limit", size_bytes);
        }
    }
}
