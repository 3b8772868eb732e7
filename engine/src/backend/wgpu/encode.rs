//! Writes a plan's waves into a command encoder.

use std::sync::Arc;

use gpureel_shaders::bytes::zero_workgroups;
use wgpu::{BufferUses, CommandEncoder, ComputePass};

use super::bind_groups::BindGroups;
use super::buffers::Numbered;
use super::device::Gpu;
use super::pipelines::Pipeline;
use super::staging::Staging;
use crate::plan::graph::{Action, Usage};
use crate::plan::schedule::{Step, Wave, WaveKind};
use crate::plan::work::Span;
use crate::plan::{Capabilities, Plan};

/// Metal loses the device past 4,096 unsubmitted command buffers, and wgpu makes three for each pass
/// with the transfers after it. A run with more passes than this is split into several submits.
pub(super) const MAX_PASSES_PER_SUBMIT: u64 = 1024;

/// A plan with everything that it refers to.
pub(super) struct Resolved<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) capabilities: &'a Capabilities,
    pub(super) plan: &'a Plan,
    pub(super) buffers: Vec<Option<&'a Numbered>>,
    /// One for each of the plan's kernels, then the one that zeroes if the plan needs it.
    pub(super) pipelines: &'a [Arc<Pipeline>],
    pub(super) immediates: &'a [u8],
    pub(super) uploads: &'a Staging,
    pub(super) downloads: &'a Staging,
}

pub(super) struct Encoded {
    /// To submit before `last`, each by itself. Only a very long run has any.
    pub(super) earlier: Vec<CommandEncoder>,
    pub(super) last: CommandEncoder,
    pub(super) passes: u64,
}

impl Resolved<'_> {
    pub(super) fn encode(&self, bind_groups: &mut BindGroups) -> Encoded {
        let new_encoder = || {
            self.gpu
                .device
                .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("gpureel") })
        };
        let mut encoded = Encoded { earlier: Vec::new(), last: new_encoder(), passes: 0 };
        let schedule = &self.plan.schedule;
        for waves in schedule.waves.chunk_by(|_, next| next.kind == WaveKind::ContinuesPass) {
            if waves[0].kind == WaveKind::Transfers {
                schedule
                    .steps_of(&waves[0])
                    .iter()
                    .for_each(|&step| self.transfer(&mut encoded.last, step));
                continue;
            }
            if encoded.passes > 0 && encoded.passes.is_multiple_of(MAX_PASSES_PER_SUBMIT) {
                encoded.earlier.push(std::mem::replace(&mut encoded.last, new_encoder()));
            }
            encoded.passes += 1;
            let mut pass = encoded.last.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
            let mut current_kernel = None;
            for wave in waves {
                self.batch_barriers(&mut pass, wave);
                for &step in schedule.steps_of(wave) {
                    self.dispatch(&mut pass, bind_groups, &mut current_kernel, step);
                }
            }
        }
        encoded
    }

    #[inline]
    fn buffer(&self, buffer: u32) -> &Numbered {
        self.buffers[buffer as usize].unwrap_or_else(|| unreachable!("what a step uses has memory"))
    }

    #[inline]
    fn accessed(&self, index: usize) -> (&Numbered, Span) {
        let work = &self.plan.work;
        (self.buffer(work.graph.accesses[index].buffer), work.spans[index])
    }

    fn whole(&self, buffer: u32) -> (&Numbered, Span) {
        let size_bytes = self.plan.work.buffer_sizes[buffer as usize];
        (self.buffer(buffer), Span { offset_bytes: 0, size_bytes })
    }

    fn transfer(&self, encoder: &mut CommandEncoder, step: Step) {
        let (action, (buffer, span), next_access) = match step {
            Step::Zero(buffer) => (Action::Clear, self.whole(buffer), 0),
            Step::Node(node) => {
                let node = &self.plan.work.graph.nodes[node as usize];
                let first = node.access_indices().start;
                (node.action, self.accessed(first), first + 1)
            }
        };
        let (buffer, Span { offset_bytes, size_bytes }) = (&buffer.raw, span);
        match action {
            Action::Clear => encoder.clear_buffer(buffer, offset_bytes, Some(size_bytes)),
            Action::Upload(index) => {
                let from = self.uploads.pieces[index as usize];
                encoder.copy_buffer_to_buffer(
                    self.uploads.buffer(from),
                    from.offset_bytes,
                    buffer,
                    offset_bytes,
                    size_bytes,
                );
            }
            Action::Download(index) => {
                let to = self.downloads.pieces[index as usize];
                encoder.copy_buffer_to_buffer(
                    buffer,
                    offset_bytes,
                    self.downloads.buffer(to),
                    to.offset_bytes,
                    size_bytes,
                );
            }
            Action::Copy => {
                let (to, to_span) = self.accessed(next_access);
                encoder.copy_buffer_to_buffer(
                    buffer,
                    offset_bytes,
                    &to.raw,
                    to_span.offset_bytes,
                    size_bytes,
                );
            }
            Action::Dispatch(_) => unreachable!("a wave of transfers holds no dispatch"),
        }
    }

    #[inline]
    fn batch_barriers(&self, pass: &mut ComputePass<'_>, wave: &Wave) {
        let reads = self.plan.schedule.batched_reads_of(wave);
        if reads.is_empty() {
            return;
        }
        let transitions = reads.iter().map(|&index| wgpu::BufferTransition {
            buffer: &self.accessed(index as usize).0.raw,
            state: match self.plan.work.graph.accesses[index as usize].usage {
                Usage::Uniform => BufferUses::UNIFORM,
                _ => BufferUses::STORAGE_READ_ONLY,
            },
        });
        pass.transition_resources(transitions, std::iter::empty());
    }

    #[inline]
    fn dispatch(
        &self,
        pass: &mut ComputePass<'_>,
        bind_groups: &mut BindGroups,
        current_kernel: &mut Option<usize>,
        step: Step,
    ) {
        let work = &self.plan.work;
        let mut select = |pass: &mut ComputePass<'_>, kernel: usize| {
            if current_kernel.replace(kernel) != Some(kernel) {
                pass.set_pipeline(&self.pipelines[kernel].raw);
            }
            &self.pipelines[kernel]
        };
        let index = match step {
            Step::Node(index) => index as usize,
            Step::Zero(buffer) => {
                let (_, layout) = &select(pass, work.kernels.len()).groups[0];
                let binding = self.whole(buffer);
                bind_groups.with(self.gpu, layout, std::iter::once(binding), |group| {
                    pass.set_bind_group(0, group, &[])
                });
                let [x, y, z] = zero_workgroups(
                    binding.1.size_bytes,
                    self.capabilities.max_compute_workgroups_per_dimension,
                );
                return pass.dispatch_workgroups(x, y, z);
            }
        };
        let (node, detail) = (&work.graph.nodes[index], &work.details[index]);
        let Action::Dispatch(kernel) = node.action else {
            unreachable!("a wave of dispatches holds no transfer");
        };
        let pipeline = select(pass, kernel as usize);
        let mut accesses = node.access_indices();
        for (number, layout) in &pipeline.groups {
            let first = accesses.start;
            accesses.start += layout.entries.len();
            let bindings = (first..accesses.start).map(|index| self.accessed(index));
            bind_groups
                .with(self.gpu, layout, bindings, |group| pass.set_bind_group(*number, group, &[]));
        }
        if pipeline.immediate_bytes > 0 {
            pass.set_immediates(
                0,
                &self.immediates[detail.immediate_offset..][..pipeline.immediate_bytes],
            );
        }
        match (accesses.next().map(|index| self.accessed(index)), detail.workgroups) {
            (Some((counts, span)), _) => {
                pass.dispatch_workgroups_indirect(&counts.raw, span.offset_bytes)
            }
            (None, [x, y, z]) => pass.dispatch_workgroups(x, y, z),
        }
    }
}
