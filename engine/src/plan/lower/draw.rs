//! Draws: their bindings, buffers and pipelines.

use gpureel_recording::{
    DrawCall, DrawParts, DrawShader, Geometry, ImageRange, Kernel, Result, ShaderId, Value,
};

use super::bindings::Call;
use super::pass::DepthUse;
use super::{Lowering, Use};
use crate::plan::WORD_BYTES;
use crate::plan::graph::Usage;
use crate::plan::render::{DrawCounts, DrawPipeline, DrawStep, DynamicState, TargetFormats};

impl Lowering<'_> {
    pub(super) fn draw(&mut self, recorded: &DrawCall) -> Result<()> {
        let DrawCall { shader, draw, .. } = recorded;
        let contents = self.checked.contents;
        let targets = contents.images_in(&recorded.targets);
        let mut call = Call::new(shader.shader().kernel());
        self.bind_all(&mut call, shader.shader(), contents.arguments_in(&recorded.arguments))?;
        let (kernel, mut uses) = call.finished(None)?;

        let index_bytes = draw.indices.map(|indices| indices.element.size_bytes);
        let arguments =
            if let Geometry::Indirect(range) = &draw.geometry { Some(range) } else { None };
        let index_alignment = match index_bytes {
            // Only zero is a multiple of this.
            _ if arguments.is_some() && self.capabilities.ignores_indirect_index_offset => u64::MAX,
            bytes => bytes.map_or(WORD_BYTES, u64::from),
        };
        let buffers = (draw.vertex_buffers.iter().map(|range| (range, Usage::Vertex, WORD_BYTES)))
            .chain(draw.indices.iter().map(|range| (range, Usage::Index, index_alignment)))
            .chain(arguments.map(|range| (range, Usage::Indirect, WORD_BYTES)));
        for (range, usage, alignment) in buffers {
            let place = self.place(range);
            uses.push(Use::of(self.readable_beside(&call, place, alignment)?, usage));
        }

        let step = DrawStep {
            command: self.command,
            pipeline: self.pipeline(shader, kernel, targets, index_bytes),
            accesses: 0..0,
            immediate_offset: call.detail.immediate_offset,
            index_bytes,
            counts: counts(draw),
            dynamic: dynamic_state(draw, targets[0].size()),
        };
        self.add_draw(targets, self.depth_use(recorded, targets), &uses, step)?;
        self.write_back(&call)
    }

    fn depth_use(&self, recorded: &DrawCall, targets: &[ImageRange]) -> DepthUse {
        let Some(depth) = targets.iter().find(|target| !target.format.is_color()) else {
            return DepthUse::Tests;
        };
        if recorded.shader.state().writes_depth_or_stencil(depth.format) {
            return DepthUse::Writes;
        }
        let contents = self.checked.contents;
        let is_bound = contents.arguments_in(&recorded.arguments).iter().any(|argument| {
            matches!(argument.value, Value::Image(index) if contents.images[index as usize].overlaps(depth))
        });
        if is_bound { DepthUse::Binds } else { DepthUse::Tests }
    }

    fn pipeline(
        &mut self,
        shader: &DrawShader,
        kernel: Kernel,
        targets: &[ImageRange],
        index_bytes: Option<u32>,
    ) -> u32 {
        let formats = || targets.iter().map(|target| target.format);
        let targets = TargetFormats {
            colors: formats().filter(|format| format.is_color()).collect(),
            depth: formats().find(|format| !format.is_color()),
            samples: targets[0].image.samples,
            strip_index_bytes: index_bytes.filter(|_| shader.state().is_strip()),
        };
        let pipelines = &mut self.work.draw_pipelines;
        // Most draws repeat the one before, and comparing is cheaper than hashing.
        if let Some(last) = self.work.draws.last() {
            let known = &pipelines[last.pipeline as usize];
            if known.shader == *shader
                && known.kernel.id() == kernel.id()
                && known.targets == targets
            {
                return last.pipeline;
            }
        }
        let id = ShaderId::of(&(shader.id(), kernel.id(), &targets));
        *self.pipeline_indices.entry(id).or_insert_with(|| {
            pipelines.push(DrawPipeline { id, shader: shader.clone(), kernel, targets });
            pipelines.len() as u32 - 1
        })
    }
}

fn counts(draw: &DrawParts) -> DrawCounts {
    let elements = match &draw.geometry {
        Geometry::Indirect(arguments) => {
            return DrawCounts::Indirect((arguments.len() / draw.words_per_draw()) as u32);
        }
        Geometry::Vertices(vertices) => vertices.clone(),
        Geometry::Indexed => 0..draw.indices.map_or(0, |indices| indices.len() as u32),
    };
    let base_vertex = draw.base_vertex.unwrap_or(0);
    DrawCounts::Direct { elements, base_vertex, instances: draw.instance_range() }
}

fn dynamic_state(draw: &DrawParts, size: [u32; 3]) -> DynamicState {
    let [x, y, width, height] = draw.viewport.unwrap_or([0.0, 0.0, size[0] as f32, size[1] as f32]);
    let [min_depth, max_depth] = draw.depth_range;
    DynamicState {
        viewport: [x, y, width, height, min_depth, max_depth],
        scissor: draw.scissor_within(size),
        blend_constant: draw.blend_constant,
        stencil_reference: draw.stencil_reference,
    }
}
