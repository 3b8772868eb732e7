//! Dispatches, their descriptor sets, and the guards of those that are indirect.

use ash::vk;
use wgpu::TextureUsages;

use super::{Recorder, Source};
use crate::Result;
use crate::backend::wgpu::baked::descriptors::{Descriptor, Descriptors, SetList};
use crate::backend::wgpu::baked::pipeline::Pipeline;
use crate::backend::wgpu::baked::vulkan::{buffer_handle, view_handle};
use crate::backend::wgpu::object::{Object, Raw};
use crate::plan::graph::{Action, Node, Resource, Usage};

const COUNTS_BYTES: u64 = 12;
const NO_SET: u32 = u32::MAX;

/// The numbers of a dispatch's descriptor set and of its guard's, and where its checked counts go.
#[derive(Clone, Copy)]
pub(super) struct DispatchSets {
    own: u32,
    guard: u32,
    counts_offset: u64,
}

impl Recorder<'_> {
    /// The access to the counts of an indirect dispatch.
    pub(super) fn counts_of(&self, node: &Node) -> Option<usize> {
        node.access_indices()
            .last()
            .filter(|&access| self.work.graph.accesses[access].usage == Usage::Indirect)
    }

    pub(super) fn create_sets(&mut self) -> Result<()> {
        let Source { gpu, capabilities, plan, program, .. } = self.source;
        let alignment = capabilities.min_storage_buffer_offset_alignment;
        let stride = COUNTS_BYTES.next_multiple_of(alignment);
        let indirect_count =
            |wave| self.nodes(wave).filter_map(|(_, node)| self.counts_of(node)).count();
        if program.guard.is_some() {
            let most = plan.schedule.waves.iter().map(indirect_count).max().unwrap_or(0);
            let checked =
                Object::create_buffer(gpu, "gpureel checked counts", most as u64 * stride, true)?;
            self.checked_counts = buffer_handle(checked.buffer())?;
            self.bake.kept.buffers.push(checked);
        }

        self.dispatch_sets = vec![
            DispatchSets { own: NO_SET, guard: NO_SET, counts_offset: 0 };
            self.work.graph.nodes.len()
        ];
        let mut list = SetList::default();
        for wave in &plan.schedule.waves {
            let mut counts_offset = 0;
            for (index, node) in self.nodes(wave) {
                let Action::Dispatch(kernel) = node.action else { continue };
                let pipeline = &program.pipelines[kernel as usize];
                let accesses = node.access_indices().take(pipeline.descriptors.len());
                let descriptors = accesses
                    .map(|access| self.descriptor(access))
                    .collect::<Result<Descriptors>>()?;
                if !descriptors.is_empty() {
                    self.dispatch_sets[index].own = list.add(pipeline, descriptors);
                }
                if let Some((access, guard)) = self.counts_of(node).zip(program.guard.as_ref()) {
                    // wgpu lets every buffer that allows `INDIRECT` be bound, for its own check.
                    let (buffer, span) = self.bytes(access)?;
                    let within = span.offset_bytes % alignment;
                    let counts = Descriptor::Buffer {
                        buffer,
                        offset: span.offset_bytes - within,
                        range: within + COUNTS_BYTES,
                    };
                    let checked = Descriptor::Buffer {
                        buffer: self.checked_counts,
                        offset: counts_offset,
                        range: COUNTS_BYTES,
                    };
                    self.dispatch_sets[index].guard =
                        list.add(guard, [counts, checked].into_iter().collect());
                    self.dispatch_sets[index].counts_offset = counts_offset;
                    counts_offset += stride;
                }
            }
        }
        self.sets = list.create(&program.vulkan, &mut self.bake.descriptor_pool)?;
        Ok(())
    }

    fn descriptor(&mut self, access: usize) -> Result<Descriptor> {
        let graph = &self.work.graph;
        let (resource, usage) = (graph.accesses[access].resource, graph.accesses[access].usage);
        if let Resource::Sampler(number) = graph.resources[resource as usize] {
            return Ok(Descriptor::Sampler(self.bake.kept.samplers[number as usize].raw));
        }
        let Raw::Image(image) = &self.object(access).raw else {
            let (buffer, span) = self.bytes(access)?;
            return Ok(Descriptor::Buffer {
                buffer,
                offset: span.offset_bytes,
                range: span.size_bytes,
            });
        };
        let usages = match usage {
            Usage::Sampled => TextureUsages::TEXTURE_BINDING,
            Usage::Atomic => TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC,
            _ => TextureUsages::STORAGE_BINDING,
        };
        let view = image.view(self.source.gpu, self.work.parts[access].view(), usages);
        let handle = view_handle(&view)?;
        self.bake.kept.views.push(view);
        Ok(Descriptor::Image(handle))
    }

    /// Binds all that a dispatch of `pipeline` needs.
    fn bind(
        &mut self,
        pipeline: &Pipeline,
        set: u32,
        immediate: &[u8],
    ) -> Result<vk::CommandBuffer> {
        let (commands, point) = (self.commands()?, vk::PipelineBindPoint::COMPUTE);
        let is_bound =
            self.open.replace((commands, pipeline.raw)) == Some((commands, pipeline.raw));
        // SAFETY: the set was made for this pipeline, and the immediate has the size of its range.
        unsafe {
            if !is_bound {
                self.device.cmd_bind_pipeline(commands, point, pipeline.raw);
            }
            if let Some(&set) = self.sets.get(set as usize) {
                self.device.cmd_bind_descriptor_sets(
                    commands,
                    point,
                    pipeline.layout,
                    0,
                    &[set],
                    &[],
                );
            }
            if !immediate.is_empty() {
                self.device.cmd_push_constants(
                    commands,
                    pipeline.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    immediate,
                );
            }
        }
        Ok(commands)
    }

    pub(super) fn check_counts(&mut self, node: usize, access: usize) -> Result<()> {
        let Source { capabilities, program, .. } = self.source;
        let guard =
            program.guard.as_ref().unwrap_or_else(|| unreachable!("the plan has indirect counts"));
        let first = self.work.parts[access].span().offset_bytes
            % capabilities.min_storage_buffer_offset_alignment
            / 4;
        let immediate = [first as u32, capabilities.max_compute_workgroups_per_dimension];
        let commands =
            self.bind(guard, self.dispatch_sets[node].guard, bytemuck::bytes_of(&immediate))?;
        // SAFETY: all is bound.
        unsafe { self.device.cmd_dispatch(commands, 1, 1, 1) };
        Ok(())
    }

    pub(super) fn dispatch(&mut self, node: usize, kernel: u32) -> Result<()> {
        let (pipeline, detail, sets) = (
            &self.source.program.pipelines[kernel as usize],
            &self.work.details[node],
            self.dispatch_sets[node],
        );
        let immediates = std::mem::take(&mut self.immediates);
        let immediate = immediates
            .get(detail.immediate_offset..)
            .map_or(&[][..], |rest| &rest[..pipeline.immediate_bytes]);
        let commands = self.bind(pipeline, sets.own, immediate)?;
        self.immediates = immediates;
        // SAFETY: all is bound. The planner keeps a direct grid within the limit, and the guard another.
        unsafe {
            match (sets.guard, detail.workgroups) {
                (NO_SET, [x, y, z]) => self.device.cmd_dispatch(commands, x, y, z),
                _ => self.device.cmd_dispatch_indirect(
                    commands,
                    self.checked_counts,
                    sets.counts_offset,
                ),
            }
        }
        Ok(())
    }
}
