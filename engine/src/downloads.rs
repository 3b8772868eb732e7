//! The results of one run.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;
use foldhash::HashMap;
use gpureel_recording::Id;

use crate::backend::{Mapped, Run};
use crate::plan::Plan;
use crate::{Download, ErrorKind, Result, Times, parallel};

/// One run and its downloads.
///
/// A download can be read twice, late or never, and nobody has to poll the device for it. If the run
/// fails, every download gives that error. Dropping this frees the downloads and cancels nothing.
pub struct Downloads {
    run: Arc<dyn Run>,
    indices: HashMap<Id, u32>,
    /// The plan of a run that is timed.
    timed: Option<Plan>,
    /// The caller's commands, if a capture put others around them.
    own_commands: Option<Range<usize>>,
}

impl Downloads {
    pub(crate) fn new(run: Arc<dyn Run>, indices: HashMap<Id, u32>) -> Self {
        Self { run, indices, timed: None, own_commands: None }
    }

    pub(crate) fn of(run: Arc<dyn Run>, plan: &Plan, is_timed: bool) -> Self {
        let timed = is_timed.then(|| plan.clone());
        Self { timed, ..Self::new(run, plan.work.download_indices.clone()) }
    }

    /// Waits for the run to finish.
    ///
    /// If the run came from [`encode`](crate::Engine::encode) and is not yet submitted, this and every
    /// other wait without a deadline give [`ErrorKind::NotSubmitted`] at once. In a browser, every
    /// call that would block gives [`ErrorKind::WouldBlock`]. Neither error harms the run.
    pub fn wait(&self) -> Result<()> {
        self.run.wait(None)?;
        self.run.outcome()
    }

    /// [`wait`](Self::wait), or [`ErrorKind::Timeout`] after `timeout`. The run then goes on, and can
    /// be waited for again.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.run.wait(Some(timeout))?;
        self.run.outcome()
    }

    /// [`wait`](Self::wait), without blocking, on any executor. After it no other call here blocks.
    pub async fn wait_async(&self) -> Result<()> {
        self.run.ended().await;
        self.run.outcome()
    }

    /// Whether the run has finished or failed, so that no call here would block.
    pub fn is_ready(&self) -> bool {
        self.run.has_ended()
    }

    /// Waits for the run, and copies a download out.
    pub fn read<T: Pod>(&self, download: Download<T>) -> Result<Vec<T>> {
        let bytes = self.bytes(download)?;
        let len = bytes.as_ref().as_ref().len() / size_of::<T>();
        let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| ErrorKind::OutOfMemory {
            message: format!("the host has no room for a download of {len} elements"),
        })?;
        parallel::copy(bytes.as_ref().as_ref(), bytemuck::cast_slice_mut(&mut values));
        Ok(values)
    }

    /// [`read`](Self::read), into a slice of the download's length.
    pub fn read_into<T: Pod>(&self, download: Download<T>, values: &mut [T]) -> Result<()> {
        let bytes = self.bytes(download)?;
        let bytes = bytes.as_ref().as_ref();
        if bytes.len() != size_of_val(values) {
            let (given, expected) = (values.len() as u64, (bytes.len() / size_of::<T>()) as u64);
            let buffer = "the download".to_owned();
            return Err(
                ErrorKind::LengthMismatch { what: "the slice", buffer, given, expected }.into()
            );
        }
        parallel::copy(bytes, bytemuck::cast_slice_mut(values));
        Ok(())
    }

    /// [`read`](Self::read), with the deadline of [`wait_timeout`](Self::wait_timeout).
    pub fn read_timeout<T: Pod>(&self, download: Download<T>, timeout: Duration) -> Result<Vec<T>> {
        self.index(download)?;
        self.wait_timeout(timeout)?;
        self.read(download)
    }

    /// [`read`](Self::read), or `None` at once if the run has not finished.
    pub fn try_read<T: Pod>(&self, download: Download<T>) -> Result<Option<Vec<T>>> {
        self.index(download)?;
        self.is_ready().then(|| self.read(download)).transpose()
    }

    /// [`read`](Self::read), without blocking, on any executor.
    pub async fn read_async<T: Pod>(&self, download: Download<T>) -> Result<Vec<T>> {
        self.index(download)?;
        self.wait_async().await?;
        self.read(download)
    }

    /// Waits for the run, and lends a download where the device left it, with no copy.
    ///
    /// Drop the view before destroying the wgpu device: wgpu panics if a view is alive then.
    pub fn view<T: Pod>(&self, download: Download<T>) -> Result<DownloadView<'_, T>> {
        let bytes = self.bytes(download)?;
        let is_aligned = bytemuck::try_cast_slice::<u8, T>(bytes.as_ref().as_ref()).is_ok();
        Ok(DownloadView {
            // Mapped memory may lack the alignment of a type that asks for more than any scalar.
            values: if is_aligned {
                Values::Mapped(bytes)
            } else {
                Values::Copied(self.read(download)?)
            },
            downloads: PhantomData,
        })
    }

    /// Waits for a [timed](crate::Inputs::timed) run, and gives the time of each command.
    pub fn times(&self) -> Result<Times> {
        let plan = self.timed_plan()?;
        self.wait()?;
        let times = Times::new(plan, self.run.stamps(plan)?);
        Ok(self.own_commands.clone().into_iter().fold(times, Times::of_only))
    }

    /// [`times`](Self::times), or `None` at once if the run has not finished.
    pub fn try_times(&self) -> Result<Option<Times>> {
        self.timed_plan()?;
        self.is_ready().then(|| self.times()).transpose()
    }

    /// [`times`](Self::times), without blocking, on any executor.
    pub async fn times_async(&self) -> Result<Times> {
        self.timed_plan()?;
        self.wait_async().await?;
        self.times()
    }

    fn timed_plan(&self) -> Result<&Plan> {
        self.timed.as_ref().ok_or_else(|| ErrorKind::NotTimed.into())
    }

    fn index<T>(&self, download: Download<T>) -> Result<u32> {
        let index = self.indices.get(&download.untyped());
        index.copied().ok_or_else(|| ErrorKind::ForeignProxy { what: "download" }.into())
    }

    fn bytes<T>(&self, download: Download<T>) -> Result<Mapped> {
        let index = self.index(download)?;
        self.wait()?;
        self.run.download(index)
    }
}

/// For captures.
#[cfg(feature = "files")]
impl Downloads {
    pub(crate) fn timing_only(self, own_commands: Range<usize>) -> Self {
        Self { own_commands: Some(own_commands), ..self }
    }

    /// Another handle to the same run.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn share(&self) -> Self {
        let (timed, own_commands) = (self.timed.clone(), self.own_commands.clone());
        Self { timed, own_commands, ..Self::new(self.run.clone(), self.indices.clone()) }
    }

    /// A download where the device left it, which keeps the run alive.
    pub(crate) fn shared(&self, download: Id) -> Result<gpureel_recording::Bytes> {
        /// The view is dropped first.
        struct Held {
            view: Mapped,
            _run: Arc<dyn Run>,
        }

        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                (*self.view).as_ref()
            }
        }

        let view = self.bytes(Download::<u8>::new(download))?;
        Ok(gpureel_recording::Bytes::new(Held { view, _run: self.run.clone() }))
    }
}

impl fmt::Debug for Downloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Downloads").field("len", &self.indices.len()).finish_non_exhaustive()
    }
}

/// A download that was not copied, from [`Downloads::view`]. It dereferences to a slice.
pub struct DownloadView<'a, T> {
    values: Values<T>,
    downloads: PhantomData<&'a Downloads>,
}

enum Values<T> {
    Mapped(Mapped),
    Copied(Vec<T>),
}

impl<T: Pod> Deref for DownloadView<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.values {
            Values::Mapped(bytes) => bytemuck::cast_slice(bytes.as_ref().as_ref()),
            Values::Copied(values) => values,
        }
    }
}

/// With no destructor of its own, a view could be dropped after the downloads that it borrows.
impl<T> Drop for DownloadView<'_, T> {
    fn drop(&mut self) {}
}

impl<T: Pod + fmt::Debug> fmt::Debug for DownloadView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
