//! Writes a plan's waves into a command encoder.

mod callback;
mod compute;
mod render;
mod transfer;

use std::sync::Arc;

use parking_lot::MutexGuard;
use wgpu::CommandEncoder;

use super::Resources;
use super::bind_groups::{BindGroups, Bound};
use super::device::Gpu;
use super::object::Object;
use super::pipelines::Pipeline;
use super::staging::Staging;
use super::store::Objects;
use crate::Result;
use crate::inputs::Supplied;
use crate::plan::graph::Action;
use crate::plan::schedule::{Step, WaveKind};
use crate::plan::work::{Span, Work};
use crate::plan::{Capabilities, Plan};
pub use callback::CallbackPass;

/// Metal loses the device past 4,096 unsubmitted command buffers, and wgpu makes three for each pass
/// with the transfers after it. A run with more passes than this is split into several submits.
pub(super) const MAX_PASSES_PER_SUBMIT: u64 = 1024;

/// A plan with everything that it refers to.
pub(super) struct Resolved<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) capabilities: &'a Capabilities,
    pub(super) plan: &'a Plan,
    pub(super) objects: &'a Objects,
    pub(super) supplied: &'a [Supplied<'a>],
    /// One for each of the plan's kernels, then for each of its draw pipelines, then the one that
    /// zeroes if the plan needs it.
    pub(super) pipelines: &'a [Arc<Pipeline>],
    pub(super) immediates: &'a [u8],
    pub(super) uploads: &'a Staging,
    pub(super) downloads: &'a Staging,
}

pub(super) struct Encoded {
    /// To submit before `last`, each by itself. Only a very long run has any.
    pub(super) earlier: Vec<CommandEncoder>,
    pub(super) last: CommandEncoder,
    pub(super) passes: Passes,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Passes {
    pub(super) compute: u64,
    pub(super) render: u64,
    /// Each may hold any number of passes, and counts as one.
    callbacks: u64,
}

impl Passes {
    /// Those that encoding will make.
    pub(super) fn of(plan: &Plan) -> Self {
        let starts = plan.schedule.waves.iter().filter(|wave| wave.kind == WaveKind::StartsPass);
        Self {
            compute: starts.count() as u64,
            render: plan.work.render_passes.len() as u64,
            callbacks: plan.work.callbacks.len() as u64,
        }
    }

    pub(super) fn total(self) -> u64 {
        self.compute + self.render + self.callbacks
    }
}

/// The debug group that is open in an encoder or a pass. Each labelled command has one around all
/// that it became.
#[derive(Default)]
struct DebugGroup(Option<u32>);

impl DebugGroup {
    /// Calls `mark` with `None` to close the group, and with a label to open the next.
    #[inline]
    fn switch(&mut self, work: &Work, command: Option<u32>, mut mark: impl FnMut(Option<&str>)) {
        if work.command_labels.is_empty() || self.0 == command {
            return;
        }
        if self.0.take().is_some() {
            mark(None);
        }
        if let Some(label) = command.and_then(|command| work.label(command)) {
            self.0 = command;
            mark(Some(label));
        }
    }
}

/// `DebugGroup::switch` for any of wgpu's encoders and passes, which share no trait.
macro_rules! switch_group {
    ($group:expr, $work:expr, $command:expr, $target:expr) => {
        $group.switch($work, $command, |label| match label {
            Some(label) => $target.push_debug_group(label),
            None => $target.pop_debug_group(),
        })
    };
}
use switch_group;

impl Resolved<'_> {
    /// `resources` are unlocked while a callback runs, so that it can use the engine too.
    pub(super) fn encode(&self, resources: &mut MutexGuard<'_, Resources>) -> Result<Encoded> {
        let (work, schedule) = (&*self.plan.work, &self.plan.schedule);
        let new_encoder = || {
            self.gpu
                .device
                .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("gpureel") })
        };
        let mut encoded =
            Encoded { earlier: Vec::new(), last: new_encoder(), passes: Passes::of(self.plan) };
        let mut passes = 0u64;
        let mut begin_pass = |encoded: &mut Encoded| {
            if passes > 0 && passes.is_multiple_of(MAX_PASSES_PER_SUBMIT) {
                encoded.earlier.push(std::mem::replace(&mut encoded.last, new_encoder()));
            }
            passes += 1;
        };
        let mut group = DebugGroup::default();
        for waves in schedule.waves.chunk_by(|_, next| next.kind == WaveKind::ContinuesPass) {
            if waves[0].kind != WaveKind::Transfers {
                switch_group!(group, work, None, encoded.last);
                begin_pass(&mut encoded);
                self.compute_pass(&mut encoded.last, &mut resources.bind_groups, waves);
                continue;
            }
            for &step in schedule.steps_of(&waves[0]) {
                let Step::Node(index) = step else {
                    switch_group!(group, work, None, encoded.last);
                    self.transfer(&mut encoded.last, step);
                    continue;
                };
                let (node, detail) =
                    (&work.graph.nodes[index as usize], &work.details[index as usize]);
                let (first, command) = (node.accesses.start, detail.command);
                // wgpu starts a new Vulkan command buffer for a pass, and Mesa 22 crashes if a debug
                // group that began in one ends in another. So none is open around a callback.
                let has_passes = matches!(node.action, Action::Render(_) | Action::Callback(_));
                let grouped = (!has_passes && !detail.is_helper).then_some(command);
                switch_group!(group, work, grouped, encoded.last);
                if has_passes {
                    begin_pass(&mut encoded);
                }
                let encoder = &mut encoded.last;
                match node.action {
                    Action::Render(pass) => {
                        self.render_pass(encoder, &mut resources.bind_groups, pass, first, command)
                    }
                    Action::Callback(callback) => {
                        encoder.insert_debug_marker(work.label(command).unwrap_or("callback"));
                        MutexGuard::unlocked(resources, || self.callback(encoder, callback))?;
                    }
                    _ => self.transfer(encoder, step),
                }
            }
        }
        switch_group!(group, work, None, encoded.last);
        Ok(encoded)
    }

    #[inline]
    fn bound(&self, access: usize) -> Bound<'_> {
        let work = &self.plan.work;
        Bound {
            object: self.objects.get(work.graph.accesses[access].resource),
            part: work.parts[access],
        }
    }

    #[inline]
    fn bytes(&self, access: usize) -> (&wgpu::Buffer, Span) {
        let Bound { object, part } = self.bound(access);
        (object.buffer(), part.span())
    }

    fn whole(&self, resource: u32) -> (&Object, Span) {
        let size_bytes = self.plan.work.resource_sizes[resource as usize];
        (self.objects.get(resource), Span { offset_bytes: 0, size_bytes })
    }

    /// Calls `set` with each of the pipeline's bind groups, which take the accesses from `first` on,
    /// and gives the access after theirs.
    #[inline]
    fn bind(
        &self,
        bind_groups: &mut BindGroups,
        pipeline: &Pipeline,
        mut first: usize,
        mut set: impl FnMut(u32, &wgpu::BindGroup),
    ) -> usize {
        for (number, layout) in &pipeline.groups {
            let accesses = first..first + layout.entries.len();
            first = accesses.end;
            bind_groups.with(
                self.gpu,
                layout,
                accesses.map(|access| self.bound(access)),
                |group| set(*number, group),
            );
        }
        first
    }

    #[inline]
    fn immediate(&self, pipeline: &Pipeline, offset: usize) -> Option<&[u8]> {
        (pipeline.immediate_bytes > 0)
            .then(|| &self.immediates[offset..][..pipeline.immediate_bytes])
    }
}
