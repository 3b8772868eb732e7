//! A *frame*: a run in one command buffer, which the host submits or drops when it likes.
//!
//! The engine must know at once that the host has submitted, or a read could not tell a wait that
//! will end from one that may not. wgpu's callbacks come only after a poll, with one exception: a
//! map that is deferred to the submit fails inside `Queue::submit`, and raises no error, if its
//! buffer is mapped already. So each frame asks to map the *tripwire*, a buffer that always is.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wgpu::{BufferUsages, CommandBuffer, MapMode};

use super::WgpuBackend;
use super::claims::Delivery;
use super::device::Submission;
use super::encode::{MAX_PASSES_PER_SUBMIT, Passes};
use super::history::History;
use super::submit::Unsubmitted;
use super::timer::Stamping;
use crate::backend::Run;
use crate::inputs::Supplied;
use crate::plan::{Plan, WORD_BYTES};
use crate::{ErrorKind, Result};

/// Lives in the command buffer, and so is dropped with it.
struct Watch {
    unsubmitted: Option<Unsubmitted>,
    history: Weak<Mutex<History>>,
}

impl WgpuBackend {
    pub(crate) fn encode_frame(
        &self,
        plan: &Plan,
        supplied: &[Supplied<'_>],
        is_timed: bool,
        available_bytes: u64,
    ) -> Result<(CommandBuffer, Arc<dyn Run>)> {
        let stamping = Stamping::of(&self.gpu, is_timed)?;
        let needed = Passes::of(plan, stamping).total();
        if needed > MAX_PASSES_PER_SUBMIT {
            let (what, limit) = ("the recording".to_owned(), "passes in one command buffer");
            let allowed = MAX_PASSES_PER_SUBMIT;
            return Err(ErrorKind::LimitExceeded { what, limit, needed, allowed }.into());
        }
        drop(self.retire());
        let tripwire = self.tripwire()?;
        let (commands, run) = self.encode_run(
            plan,
            supplied,
            stamping,
            available_bytes,
            Delivery::Frame,
            |encoded, unsubmitted| {
                let (commands, run) = (encoded.last.finish(), unsubmitted.run.clone());
                let history = Arc::downgrade(&self.history);
                let watch = Watch { unsubmitted: Some(unsubmitted), history };
                commands.map_buffer_on_submit(tripwire, MapMode::Write, .., |_| watch.submitted());
                self.history.lock().count_passes(encoded.passes);
                Ok((commands, run))
            },
        )?;
        run.completion.expect_verdict(&self.gpu);
        Ok((commands, run))
    }

    /// Has the host's `submit` call `hook`, once the run of the frame `commands` can be waited for.
    /// wgpu holds no lock then.
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    pub(crate) fn after_submit(
        &self,
        commands: &CommandBuffer,
        hook: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        commands.map_buffer_on_submit(self.tripwire()?, MapMode::Write, .., |_| hook());
        Ok(())
    }

    fn tripwire(&self) -> Result<&wgpu::Buffer> {
        if let Some(buffer) = self.tripwire.get() {
            return Ok(buffer);
        }
        // Vulkan wants some usage beside mapping.
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let created = self.gpu.create_buffer("gpureel tripwire", WORD_BYTES, usage)?;
        Ok(self.tripwire.get_or_init(|| created))
    }
}

impl Watch {
    /// The submit may have failed, which the run's serial number will show.
    fn submitted(mut self) {
        let Some(unsubmitted) = self.unsubmitted.take() else { return };
        let gpu = unsubmitted.run.gpu.clone();
        // The scopes keep errors from the host's handler. The callbacks report them to the run.
        let _ = gpu.guarded(|| {
            let in_flight = unsubmitted.submitted(Submission(None));
            if let Some(history) = self.history.upgrade() {
                history.lock().add(in_flight, 0);
            }
            Ok(())
        });
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(unsubmitted) = &self.unsubmitted {
            unsubmitted.run.completion.fail(ErrorKind::Discarded.into());
        }
    }
}
