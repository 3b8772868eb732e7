//! Records a plan's waves into a [`Bake`].

mod dispatches;
mod parameters;
mod texels;
mod transfers;

use std::ffi::CString;

use ash::vk;
use foldhash::HashSet;

use super::bake::{Bake, Piece};
use super::barriers::{Barrier, Scope};
use super::vulkan::buffer_handle;
use super::{BakedProgram, Baker};
use crate::Result;
use crate::backend::wgpu::device::Gpu;
use crate::backend::wgpu::object::Object;
use crate::backend::wgpu::store::Objects;
use crate::plan::graph::{Action, Node, Usage};
use crate::plan::schedule::{Step, Wave};
use crate::plan::work::{Span, Upload, Work};
use crate::plan::{Capabilities, Plan};
use dispatches::DispatchSets;
use parameters::Gathered;

/// What a bake is recorded from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) capabilities: &'a Capabilities,
    pub(super) baker: &'a Baker,
    pub(super) plan: &'a Plan,
    pub(super) program: &'a BakedProgram,
    pub(super) objects: &'a Objects,
}

struct Recorder<'a> {
    source: Source<'a>,
    work: &'a Work,
    device: &'a ash::Device,
    bake: &'a mut Bake,
    immediates: Vec<u8>,
    /// By node.
    dispatch_sets: Vec<DispatchSets>,
    sets: Vec<vk::DescriptorSet>,
    checked_counts: vk::Buffer,
    gathered: Option<Gathered>,

    /// The command buffer being recorded, and the pipeline bound in it.
    open: Option<(vk::CommandBuffer, vk::Pipeline)>,
    /// What the commands since the last barrier do.
    done: Scope,
    /// The objects written since the last barrier that covered uniforms.
    stale_as_uniforms: HashSet<u64>,
}

/// Call it guarded.
pub(super) fn record(source: Source<'_>, bake: &mut Bake) -> Result<()> {
    let (program, work) = (source.program, &*source.plan.work);
    let vulkan = &program.vulkan;
    bake.kept.pipelines = program.pipelines.iter().chain(&program.guard).cloned().collect();
    bake.kept.constants = Some(program.constants.clone());
    bake.kept.samplers = work
        .samplers
        .iter()
        .map(|parts| source.baker.samplers.get(vulkan, parts))
        .collect::<Result<_>>()?;
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.queue_family);
    // SAFETY: the queue family is that of wgpu's queue.
    let create = || unsafe { vulkan.device.create_command_pool(&info, None) };
    bake.command_pool = vulkan.call(create)?;

    let mut recorder = Recorder {
        source,
        work,
        device: &vulkan.device,
        bake,
        immediates: work.immediates.filled(|_| &[]),
        dispatch_sets: Vec::new(),
        sets: Vec::new(),
        checked_counts: vk::Buffer::null(),
        gathered: None,
        open: None,
        done: Scope::ALL,
        stale_as_uniforms: HashSet::default(),
    };
    recorder.create_sets()?;
    recorder.gather_parameters()?;

    source.plan.schedule.waves.iter().try_for_each(|wave| recorder.wave(wave))?;
    recorder.close()?;
    let last =
        Barrier { after: recorder.done.and(Scope::TRANSFERS), before: Scope::ALL.and(Scope::HOST) };
    bake.pieces.extend([Piece::Serial, Piece::Barrier(last)]);
    Ok(())
}

impl<'a> Recorder<'a> {
    fn object(&self, access: usize) -> &'a Object {
        self.source.objects.get(self.work.graph.accesses[access].resource)
    }

    fn bytes(&self, access: usize) -> Result<(vk::Buffer, Span)> {
        Ok((buffer_handle(self.object(access).buffer())?, self.work.parts[access].span()))
    }

    /// The nodes of a wave, with their numbers.
    fn nodes(&self, wave: &Wave) -> impl Iterator<Item = (usize, &'a Node)> + Clone + use<'a> {
        let nodes = &self.work.graph.nodes;
        self.source.plan.schedule.steps_of(wave).iter().filter_map(|step| match *step {
            Step::Node(index) => Some((index as usize, &nodes[index as usize])),
            Step::Zero(_) => None,
        })
    }

    /// The command buffer to record into, which is begun if none is open.
    fn commands(&mut self) -> Result<vk::CommandBuffer> {
        if let Some((commands, _)) = self.open {
            return Ok(commands);
        }
        let allocate = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.bake.command_pool)
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1);
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inheritance);
        let vulkan = &self.source.program.vulkan;
        // SAFETY: no other thread has the pool yet.
        let commands = unsafe {
            let commands = vulkan.call(|| self.device.allocate_command_buffers(&allocate))?[0];
            vulkan.call(|| self.device.begin_command_buffer(commands, &begin))?;
            commands
        };
        self.open = Some((commands, vk::Pipeline::null()));
        Ok(commands)
    }

    fn close(&mut self) -> Result<()> {
        if let Some((commands, _)) = self.open.take() {
            // SAFETY: it is recording.
            let end = || unsafe { self.device.end_command_buffer(commands) };
            self.source.program.vulkan.call(end)?;
            self.bake.pieces.push(Piece::Baked(commands));
        }
        Ok(())
    }

    /// Orders what `next` does after all before it.
    fn barrier(&mut self, next: Scope) {
        // The first makes the queue's earlier writes visible to every later wave.
        let before = if self.done == Scope::ALL { Scope::ALL } else { next };
        let barrier = Barrier { after: std::mem::replace(&mut self.done, next), before };
        match self.open {
            // SAFETY: it is recording.
            Some((commands, _)) => unsafe { barrier.record(self.device, commands) },
            None => self.bake.pieces.push(Piece::Barrier(barrier)),
        }
    }

    fn wave(&mut self, wave: &Wave) -> Result<()> {
        let nodes = self.nodes(wave);
        let scope = match nodes.clone().next() {
            Some((_, node)) if node.is_dispatch() => {
                self.scope_of_dispatches(nodes.clone().map(|(_, node)| node))
            }
            _ => Scope::TRANSFERS,
        };
        self.barrier(scope);
        let indirect: Vec<_> = nodes
            .clone()
            .filter_map(|(index, node)| Some((index, self.counts_of(node)?)))
            .collect();
        if !indirect.is_empty() {
            indirect.iter().try_for_each(|&(index, access)| self.check_counts(index, access))?;
            self.barrier(scope.and(Scope::INDIRECT));
        }

        // The steps have no hazard among them, so those that cannot be baked can go first, together.
        nodes.clone().try_for_each(|(_, node)| self.stage(node))?;
        for &step in self.source.plan.schedule.steps_of(wave) {
            match step {
                Step::Node(index) => self.node(index as usize)?,
                Step::Zero(resource) => {
                    let object = self.source.objects.get(resource);
                    let size_bytes = self.work.resource_sizes[resource as usize];
                    self.stale_as_uniforms.insert(object.id);
                    self.zero(
                        buffer_handle(object.buffer())?,
                        Span { offset_bytes: 0, size_bytes },
                    )?;
                }
            }
        }
        for access in nodes.flat_map(|(_, node)| node.access_indices()) {
            if self.work.graph.accesses[access].usage.writes() {
                self.stale_as_uniforms.insert(self.object(access).id);
            }
        }
        Ok(())
    }

    fn scope_of_dispatches(&mut self, nodes: impl Iterator<Item = &'a Node>) -> Scope {
        let reads_stale_uniform = nodes.flat_map(Node::access_indices).any(|access| {
            self.work.graph.accesses[access].usage == Usage::Uniform
                && self.stale_as_uniforms.contains(&self.object(access).id)
        });
        if !reads_stale_uniform {
            return Scope::SHADERS;
        }
        self.stale_as_uniforms.clear();
        Scope::SHADERS.and(Scope::UNIFORMS)
    }

    /// Records what can be baked of a node, under its command's label.
    fn node(&mut self, index: usize) -> Result<()> {
        let (node, detail) = (&self.work.graph.nodes[index], &self.work.details[index]);
        match node.action {
            Action::Download(_) => return Ok(()),
            Action::Upload(upload)
                if matches!(self.work.uploads[upload as usize], Upload::Port(_)) =>
            {
                return Ok(());
            }
            _ => {}
        }
        let (commands, first) = (self.commands()?, node.access_indices().start);
        let debug = self.source.program.vulkan.debug.as_ref();
        let label = debug.zip(
            debug.and(self.work.label(detail.command)).and_then(|label| CString::new(label).ok()),
        );
        if let Some((debug, name)) = &label {
            // SAFETY: the instance has the extension, and the command buffer is recording.
            unsafe {
                debug.cmd_begin_debug_utils_label(
                    commands,
                    &vk::DebugUtilsLabelEXT::default().label_name(name),
                )
            };
        }
        match node.action {
            Action::Dispatch(kernel) => self.dispatch(index, kernel)?,
            Action::Upload(upload) => self.upload_constant(commands, first, upload as usize)?,
            Action::Clear => {
                self.bytes(first).and_then(|(buffer, span)| self.zero(buffer, span))?
            }
            Action::Copy => self.copy(commands, first)?,
            Action::CopyTexels(copy) => self.copy_texels(commands, first, copy as usize)?,
            Action::Render(pass) => self.clear_image(commands, first, pass as usize)?,
            Action::Download(_) | Action::Callback(_) | Action::Native(_) => {
                unreachable!("these are never baked")
            }
        }
        if let Some((debug, _)) = label {
            // SAFETY: the label was begun in this command buffer.
            unsafe { debug.cmd_end_debug_utils_label(commands) };
        }
        Ok(())
    }
}
