//! A device outside a browser: it raises errors at once, and runs callbacks only when polled.
//!
//! wgpu reports errors to scopes, but reports a lost device only to a callback that may be the
//! host's, and its `poll` panics then. So submitting, polling and asking after the device go
//! through wgpu-core, which returns what happened.

mod waiting;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpureel_recording::Kernel;
use smallvec::SmallVec;
use wgpu::{ErrorScopeGuard, ShaderSource, wgc, wgt};

use super::device::{Gpu, Submission, caught, if_ready};
use crate::backend::injection::Point;
use crate::{Error, Result};
pub(super) use waiting::Waiter;

/// A wait holds a lock that the host's `present` and `destroy` need, so none is longer than this.
const WAIT_SLICE: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(super) struct Platform {
    core: Option<Arc<wgc::device::Device>>,
}

impl Platform {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self { core: device.as_core() }
    }
}

impl Gpu {
    pub(super) fn is_lost(&self) -> bool {
        self.platform.core.as_ref().is_some_and(|core| !core.is_valid())
    }

    pub(super) fn first_raised(&self, scopes: [ErrorScopeGuard; 3]) -> Option<Error> {
        let raised = scopes.map(|scope| if_ready(scope.pop()).flatten());
        raised.into_iter().flatten().next().map(|error| caught(&error, causes(&error)))
    }

    /// Tells `then` of errors raised late, which here there never are.
    pub(super) fn on_verdict(&self, then: impl FnOnce(Result<()>) + 'static) {
        then(Ok(()));
    }

    /// How many verdicts have been errors.
    pub(super) fn late_refusals(&self) -> u64 {
        0
    }

    /// Call it [`guarded`](Self::guarded).
    pub(super) fn submit<const N: usize>(
        &self,
        commands: [wgpu::CommandBuffer; N],
    ) -> Result<Submission> {
        let cores: Option<SmallVec<[_; 2]>> =
            commands.iter().map(wgpu::CommandBuffer::as_core).collect();
        let Some((queue, mut cores)) = self.queue.as_core().zip(cores) else {
            self.queue.submit(commands);
            return Ok(Submission(None));
        };
        if self.refuses(Point::Submit) {
            // wgpu refuses the whole of a submit that has an invalid command buffer.
            let mut invalid = self.device.create_command_encoder(&Default::default());
            invalid.pop_debug_group();
            cores.extend(invalid.finish().as_core());
        }
        let index = queue.submit(&cores).ok_or_else(|| self.failure("nothing was submitted"))?;
        Ok(Submission(Some(index)))
    }

    /// Runs the callbacks of finished work.
    pub(super) fn poll(&self) {
        self.poll_with(wgt::PollType::Poll);
    }

    /// Has wgpu free what is dropped, waiting a second at most. It holds every new vertex or index buffer
    /// until a submit has zeroed its padding, even one that nothing used.
    pub(super) fn release_dropped(&self) {
        let Ok(submission) = self.guarded(|| self.submit([])) else { return };
        let deadline = Instant::now() + Duration::from_secs(1);
        while !self.wait_slice(submission, WAIT_SLICE)
            && !self.is_lost()
            && Instant::now() < deadline
        {}
    }

    /// [`poll`](Self::poll), after a wait of one slice at most. Tells whether `submission` is done.
    fn wait_slice(&self, submission: Submission, timeout: Duration) -> bool {
        let timeout = Some(timeout.min(WAIT_SLICE));
        self.poll_with(wgt::PollType::Wait { submission_index: submission.0, timeout })
    }

    /// Any error but a timeout loses the device, which callers check for themselves.
    fn poll_with(&self, poll: wgt::PollType<u64>) -> bool {
        match &self.platform.core {
            Some(core) => core.poll(poll).is_ok(),
            None => self.device.poll(wgpu::PollType::Poll).is_ok(),
        }
    }
}

pub(super) fn shader_source(_: &Gpu, kernel: &Kernel) -> Result<ShaderSource<'static>> {
    Ok(ShaderSource::Naga(Cow::Owned(kernel.module().clone())))
}

fn causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    let causes: Vec<String> = causes.map(ToString::to_string).collect();
    if causes.is_empty() { error.to_string() } else { causes.join(": ") }
}
