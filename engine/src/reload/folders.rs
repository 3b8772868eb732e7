//! The folders that the system watches. A watch on a file would end when an editor replaces it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use foldhash::HashSet;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

pub(super) struct Folders {
    watcher: RecommendedWatcher,
    watched: HashSet<PathBuf>,
}

impl Folders {
    /// Rings `bell` when anything changes in them, or the system may have lost an event.
    pub(super) fn new(bell: SyncSender<()>) -> io::Result<Self> {
        let ring = move |_| {
            let _ = bell.try_send(());
        };
        // Not reads, which are mostly our own.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(ring, config).map_err(io::Error::other)?;
        Ok(Self { watcher, watched: HashSet::default() })
    }

    /// Watches where `file` is or would appear and, if it is a link, where its target is.
    pub(super) fn cover(&mut self, file: &Path) -> io::Result<()> {
        self.watch_nearest_folder(file)?;
        match (file.read_link(), file.parent()) {
            (Ok(target), Some(folder)) => {
                self.watch_nearest_folder(&file.canonicalize().unwrap_or(folder.join(target)))
            }
            _ => Ok(()),
        }
    }

    fn watch_nearest_folder(&mut self, file: &Path) -> io::Result<()> {
        for folder in file.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok()) {
            if self.watched.contains(&folder) {
                break;
            }
            match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(folder);
                    // A folder on the way may have appeared before the watch began.
                    return self.watch_nearest_folder(file);
                }
                Err(error) if matches!(error.kind, notify::ErrorKind::PathNotFound) => {}
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        for folder in self.watched.drain() {
            // This fails if the folder is gone, and its watch with it.
            let _ = self.watcher.unwatch(&folder);
        }
    }
}
