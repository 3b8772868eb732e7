//! The one thread that rebuilds every watched shader of the process.
//!
//! An event only wakes it. What changed is then decided by comparing each file with what the last
//! build read, so it does not matter how an editor saves or which events a system sends.
//!
//! There is one, because Linux allows a user about 128 watchers. It never ends, because NVIDIA's
//! driver can deadlock when a thread that has used it exits.

use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gpureel_recording::Reading;
use parking_lot::Mutex;

use super::folders::Folders;
use crate::{ErrorKind, Result, parallel};

/// A save is over when no event has come for this long.
const QUIET: Duration = Duration::from_millis(50);

/// A folder with a log in it is never quiet.
const MAX_DELAY: Duration = Duration::from_millis(500);

static SERVICE: Mutex<Option<Service>> = Mutex::new(None);

type Rebuild = Box<dyn FnMut() -> Basis + Send>;

/// What the last build read.
pub(super) struct Basis {
    pub(super) readings: Vec<Reading>,
    /// If not, its result was thrown away, and it must be repeated whatever the files hold now.
    pub(super) is_settled: bool,
}

struct Service {
    folders: Folders,
    entries: Vec<Weak<Entry>>,
    bell: SyncSender<()>,
}

struct Entry {
    basis: Mutex<Basis>,
    /// Locked for as long as it runs.
    rebuild: Mutex<Option<Rebuild>>,
}

pub(super) struct Subscription(Arc<Entry>);

impl Subscription {
    pub(super) fn new(readings: Vec<Reading>, rebuild: Rebuild) -> Result<Self> {
        let basis = Mutex::new(Basis { readings, is_settled: true });
        let entry = Entry { basis, rebuild: Mutex::new(Some(rebuild)) };
        let subscription = Self(Arc::new(entry));
        subscribe(&subscription.0).map_err(|error| {
            let message = format!("cannot watch a shader's files: {error}");
            ErrorKind::Io { kind: error.kind(), message }
        })?;
        Ok(subscription)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // It holds an engine, whose device must not be left for another thread to destroy while the
        // process exits.
        let rebuild = self.0.rebuild.lock().take();
        drop(rebuild);
        if let Some(service) = &*SERVICE.lock() {
            service.wake();
        }
    }
}

fn subscribe(entry: &Arc<Entry>) -> io::Result<()> {
    let mut service = SERVICE.lock();
    let service = match &mut *service {
        Some(service) => service,
        None => service.insert(Service::start()?),
    };
    entry
        .basis
        .lock()
        .readings
        .iter()
        .try_for_each(|reading| service.folders.cover(reading.path()))?;
    service.entries.push(Arc::downgrade(entry));
    // A file may have changed before its folder was watched.
    service.wake();
    Ok(())
}

impl Service {
    fn start() -> io::Result<Self> {
        let (bell, rings) = sync_channel(1);
        let folders = Folders::new(bell.clone())?;
        std::thread::Builder::new()
            .name("gpureel reload".to_owned())
            .spawn(move || serve(&rings))?;
        Ok(Self { folders, entries: Vec::new(), bell })
    }

    fn wake(&self) {
        // If the channel is full, the thread will wake anyway.
        let _ = self.bell.try_send(());
    }

    /// Watches anew the folders of all entries, since any of them may have been replaced.
    fn refresh(&mut self) -> Vec<Arc<Entry>> {
        self.entries.retain(|entry| entry.strong_count() > 0);
        let entries: Vec<_> = self.entries.iter().filter_map(Weak::upgrade).collect();
        self.folders.clear();
        for entry in &entries {
            for reading in &entry.basis.lock().readings {
                if let Err(error) = self.folders.cover(reading.path()) {
                    tracing::warn!(file = %reading.path().display(), %error, "cannot watch a file");
                }
            }
        }
        entries
    }
}

fn serve(rings: &Receiver<()>) {
    while rings.recv().is_ok() {
        let start = Instant::now();
        while start.elapsed() < MAX_DELAY && rings.recv_timeout(QUIET).is_ok() {}
        let mut entries = SERVICE.lock().as_mut().map(Service::refresh).unwrap_or_default();
        entries.retain(|entry| entry.is_stale());
        if entries.is_empty() {
            continue;
        }
        parallel::for_each(entries, |entry| entry.rebuild());
        // A build may have read files in folders that are not watched yet.
        SERVICE.lock().iter().for_each(Service::wake);
    }
}

impl Entry {
    fn is_stale(&self) -> bool {
        let basis = self.basis.lock();
        !basis.is_settled || !basis.readings.iter().all(Reading::is_current)
    }

    fn rebuild(&self) {
        let mut rebuild = self.rebuild.lock();
        let Some(rebuild) = &mut *rebuild else { return };
        // For a build that fails before it reads anything.
        let before = self.basis.lock().readings.iter().map(|old| Reading::of(old.path())).collect();
        let mut basis = rebuild();
        if basis.readings.is_empty() {
            basis.readings = before;
        }
        *self.basis.lock() = basis;
    }
}
