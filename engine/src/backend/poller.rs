//! The thread that polls a device on behalf of futures. It starts with the first that has to wait.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

/// In the completion `C` of a run. It is alive while a future waits.
pub(super) type Interest<C> = Weak<Arc<C>>;

pub(super) struct Poller<C>(Mutex<Option<Running<C>>>);

struct Running<C> {
    interests: Sender<Interest<C>>,
    thread: JoinHandle<()>,
}

impl<C: Send + Sync + 'static> Poller<C> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Has the thread watch `completion` for as long as the result lives. A new thread runs `poll`,
    /// which must return once its receiver is closed.
    #[allow(clippy::redundant_allocation, reason = "the outer one counts the futures that wait")]
    pub(super) fn watch(
        &self,
        completion: &Arc<C>,
        poll: impl FnOnce(&Receiver<Interest<C>>) + Send + 'static,
    ) -> io::Result<Arc<Arc<C>>> {
        let mut running = self.0.lock();
        let Running { interests, .. } = match &mut *running {
            Some(running) => running,
            None => {
                let (interests, receiver) = channel();
                let builder = thread::Builder::new().name("gpureel poller".to_owned());
                running
                    .insert(Running { interests, thread: builder.spawn(move || poll(&receiver))? })
            }
        };
        let interest = Arc::new(completion.clone());
        let sent = interests.send(Arc::downgrade(&interest));
        sent.map(|()| interest).map_err(|_| io::Error::other("the thread has stopped"))
    }
}

/// Joins the thread, so that it is never the one tearing the device down while the process exits.
impl<C> Drop for Poller<C> {
    fn drop(&mut self) {
        if let Some(Running { interests, thread }) = self.0.get_mut().take() {
            drop(interests);
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}
