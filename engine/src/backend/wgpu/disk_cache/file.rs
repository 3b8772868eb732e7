//! The cache's file: a line for the format, a line for the driver, the data, and a checksum of all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

const FORMAT: &str = "gpureel pipeline cache 1\n";

/// A driver's cache only grows. One that passes this starts again from nothing.
const MAX_FILE_BYTES: usize = 128 << 20;

type Checksum = [u8; 16];

pub(super) struct CacheFile {
    path: PathBuf,
    header: String,
    max_bytes: usize,
    /// Of what was last loaded or stored. Storing that again could only undo another process's work.
    checksum: Option<Checksum>,
}

impl CacheFile {
    pub(super) fn new(folder: &Path, name: &str, identity: &str) -> Self {
        let path = folder.join(name);
        Self {
            // The working directory may change before it is stored.
            path: std::path::absolute(&path).unwrap_or(path),
            header: format!("{FORMAT}{}\n", identity.escape_debug()),
            max_bytes: MAX_FILE_BYTES,
            checksum: None,
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Exactly what `store` was given under the same identity, or `None` if there is no file.
    pub(super) fn load(&mut self) -> io::Result<Option<Vec<u8>>> {
        let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        match fs::metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
            Ok(found) if !found.is_file() => return refuse("it is not a file"),
            Ok(found) if found.len() > self.max_bytes as u64 => return refuse("it is too large"),
            Ok(_) => {}
        }
        let mut bytes = Vec::new();
        File::open(&self.path)?.take(self.max_bytes as u64).read_to_end(&mut bytes)?;
        if !bytes.starts_with(FORMAT.as_bytes()) {
            return refuse("it is not a pipeline cache of this version of gpureel");
        }
        let intact = bytes.split_last_chunk().filter(|(body, sum)| checksum(&[body]) == **sum);
        let Some((body, sum)) = intact else { return refuse("it is damaged or cut short") };
        let Some(data) = body.strip_prefix(self.header.as_bytes()) else {
            return refuse("it is from another device or driver");
        };
        self.checksum = Some(*sum);
        Ok(Some(data.to_vec()))
    }

    /// Replaces the file in one step, so that a reader sees the old one or the new.
    pub(super) fn store(&mut self, data: &[u8]) -> io::Result<()> {
        let sum = checksum(&[self.header.as_bytes(), data]);
        if self.checksum == Some(sum) {
            return Ok(());
        }
        let parts = [self.header.as_bytes(), data, &sum];
        if parts.iter().map(|part| part.len()).sum::<usize>() > self.max_bytes {
            let _ = fs::remove_file(&self.path);
            return Err(io::Error::other("it has grown too large, and will start again"));
        }
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Under a lock one temporary name is enough, so crashes cannot pile files up.
        let lock =
            File::options().create(true).append(true).read(true).open(self.sibling("lock"))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(io::Error::other("another engine is saving it"));
        }
        // Where there are no locks, or the power fails, the checksum refuses a mixed or short file.
        let temporary = self.sibling("new");
        let write = || {
            let mut file = File::create(&temporary)?;
            parts.iter().try_for_each(|part| file.write_all(part))
        };
        let written = write().and_then(|()| fs::rename(&temporary, &self.path));
        written.inspect_err(|_| drop(fs::remove_file(&temporary)))?;
        self.checksum = Some(sum);
        Ok(())
    }

    fn sibling(&self, extension: &str) -> PathBuf {
        self.path.with_extension(extension)
    }
}

fn checksum(parts: &[&[u8]]) -> Checksum {
    let mut hasher = Xxh3::new();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.digest128().to_le_bytes()
}

/// These need data of their own choosing, which no driver gives.
#[cfg(test)]
mod tests {
    use super::*;

    fn open(folder: &tempfile::TempDir, identity: &str) -> CacheFile {
        CacheFile::new(folder.path(), "cache", identity)
    }

    #[test]
    fn data_comes_back_only_to_the_driver_that_made_it() {
        let folder = tempfile::tempdir().unwrap();
        open(&folder, "driver 1.10").store(b"\nmachine code").unwrap();
        assert_eq!(open(&folder, "driver 1.10").load().unwrap().unwrap(), b"\nmachine code");
        for other in ["driver 1.11", "driver 1.1", "driver 1.10\n"] {
            let refusal = open(&folder, other).load().unwrap_err();
            assert_eq!(refusal.to_string(), "it is from another device or driver");
        }
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = open(&folder, "driver");
        file.store(b"machine code").unwrap();
        let good = fs::read(file.path()).unwrap();
        for position in 0..good.len() {
            let mut changed = good.clone();
            changed[position] ^= 1;
            for bad in [&good[..position], &changed] {
                fs::write(file.path(), bad).unwrap();
                assert_eq!(file.load().unwrap_err().kind(), io::ErrorKind::InvalidData);
            }
        }
    }

    #[test]
    fn a_cache_that_outgrows_the_bound_starts_again() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = CacheFile { max_bytes: 1000, ..open(&folder, "driver") };
        file.store(&[1; 900]).unwrap();
        assert!(file.store(&[1; 1000]).unwrap_err().to_string().contains("too large"));
        assert_eq!(file.load().unwrap(), None);
        open(&folder, "driver").store(&[1; 1000]).unwrap();
        assert_eq!(file.load().unwrap_err().to_string(), "it is too large");
    }

    #[test]
    fn an_engine_that_added_nothing_leaves_what_another_saved() {
        let folder = tempfile::tempdir().unwrap();
        open(&folder, "driver").store(b"old").unwrap();
        let mut idle = open(&folder, "driver");
        idle.load().unwrap();
        open(&folder, "driver").store(b"old and new").unwrap();
        idle.store(b"old").unwrap();
        assert_eq!(idle.load().unwrap().unwrap(), b"old and new");
    }

    /// Each opens the lock for itself, as a process would.
    #[test]
    fn readers_among_many_writers_see_only_whole_files() {
        let folder = tempfile::tempdir().unwrap();
        open(&folder, "driver").store(&[0; 50_000]).unwrap();
        std::thread::scope(|scope| {
            for writer in 1..=4u8 {
                let folder = &folder;
                scope.spawn(move || {
                    for _ in 0..50 {
                        if let Err(error) = open(folder, "driver").store(&[writer; 50_000]) {
                            assert_eq!(error.to_string(), "another engine is saving it");
                        }
                        let data = open(folder, "driver").load().unwrap().unwrap();
                        assert!(data == [data[0]; 50_000]);
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
