//! Reused buffers that the host can map, for uploads and downloads.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wgpu::{BufferUsages, MapMode};

use super::completion::Completion;
use super::device::Gpu;
use crate::backend::injection::{Injector, Point};
use crate::backend::pool::{Class, Pool, size_class};
use crate::plan::WORD_BYTES;
use crate::{Result, parallel};

/// Pieces start on a cache line, which also suits any scalar read in place.
const PIECE_ALIGNMENT: u64 = 64;

/// Pieces share a buffer up to this size. A larger one gets a buffer to itself.
const SHARED_BYTES: u64 = 64 << 20;

/// Small runs differ in size a lot, and would otherwise spread over many classes.
const MIN_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Up,
    Down,
}

/// In the pool, upload buffers are mapped and download buffers are not: both are ready for a run.
pub(super) struct StagingPool {
    idle: Mutex<Pool<Direction, Reusable>>,
    leased_bytes: AtomicU64,
    /// Upload buffers of runs that were never submitted, on their way back.
    remapping: AtomicU64,
    injector: Injector,
}

struct Reusable {
    raw: wgpu::Buffer,
    /// How much of it has ever been mapped. wgpu zeroes the rest at the next map, unless it has seen
    /// that written.
    seen_bytes: u64,
}

/// Where one upload or download lies among a [`Staging`]'s buffers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    lease: usize,
    pub(super) offset_bytes: u64,
}

impl Piece {
    /// Which of [`Staging::buffers`] it is in.
    pub(super) fn buffer_index(self) -> usize {
        self.lease
    }
}

struct Lease {
    raw: wgpu::Buffer,
    seen_bytes: u64,
    class: Class<Direction>,
    used_bytes: u64,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Copy)]
enum State {
    Mapped,
    Unmapped,
    /// Its map is pending or has failed, so it is not reused.
    Unknown,
}

/// The staging memory of one run, in one direction. It returns to the pool when dropped.
pub(super) struct Staging {
    pool: Weak<StagingPool>,
    leases: Vec<Lease>,
    pub(super) pieces: Vec<Piece>,
}

impl StagingPool {
    pub(super) fn new(injector: Injector) -> Self {
        let [leased_bytes, remapping] = Default::default();
        Self { idle: Mutex::default(), leased_bytes, remapping, injector }
    }

    pub(super) fn begin_run(&self, demand_bytes: u64) {
        let mut idle = self.idle.lock();
        // Runs that overlap each need their own, and will again in the next burst.
        idle.begin_run(demand_bytes + self.leased_bytes.load(Ordering::Relaxed));
        let evicted = idle.tidy(0, u64::MAX);
        drop(idle);
        drop(evicted);
    }

    /// Finds room for pieces of these sizes.
    pub(super) fn lease(
        self: &Arc<Self>,
        gpu: &Gpu,
        direction: Direction,
        sizes: impl Iterator<Item = u64>,
        max_buffer_bytes: u64,
    ) -> Result<Staging> {
        let (pieces, buffer_sizes) = pack(sizes, SHARED_BYTES.min(max_buffer_bytes));
        let mut staging = Staging { pool: Arc::downgrade(self), leases: Vec::new(), pieces };
        let usage = match direction {
            Direction::Up => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            Direction::Down => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        for used_bytes in buffer_sizes {
            let max_bytes = max_buffer_bytes - max_buffer_bytes % WORD_BYTES;
            let class = Class {
                size_bytes: size_class(used_bytes.max(MIN_BYTES.min(max_bytes)), max_bytes),
                kind: direction,
            };
            let reused = self.idle.lock().take(class);
            let Reusable { raw, seen_bytes } = match reused {
                Some(reused) => reused,
                None => Reusable {
                    raw: gpu.create_buffer("gpureel staging", class.size_bytes, usage)?,
                    seen_bytes: 0,
                },
            };
            self.leased_bytes.fetch_add(class.size_bytes, Ordering::Relaxed);
            let state = Arc::new(Mutex::new(match direction {
                Direction::Up => State::Mapped,
                Direction::Down => State::Unmapped,
            }));
            staging.leases.push(Lease { raw, seen_bytes, class, used_bytes, state });
        }
        Ok(staging)
    }

    /// Whether a poll would bring buffers back.
    pub(super) fn is_remapping(&self) -> bool {
        self.remapping.load(Ordering::Relaxed) > 0
    }

    fn take_back(self: &Arc<Self>, Lease { raw, seen_bytes, class, used_bytes, state }: Lease) {
        let state = *state.lock();
        match (class.kind, state) {
            (_, State::Unknown) => self.end_lease(class, None),
            (Direction::Up, State::Unmapped) => {
                self.remapping.fetch_add(1, Ordering::Relaxed);
                let (pool, buffer) = (Arc::downgrade(self), raw.clone());
                buffer.map_async(MapMode::Write, .., move |result| {
                    if let Some(pool) = pool.upgrade() {
                        pool.end_lease(
                            class,
                            result.is_ok().then_some(Reusable { raw, seen_bytes }),
                        );
                        pool.remapping.fetch_sub(1, Ordering::Relaxed);
                    }
                });
                if self.injector.at(Point::Remap).is_some() {
                    buffer.unmap();
                }
            }
            (Direction::Down, State::Mapped) => {
                raw.unmap();
                self.end_lease(
                    class,
                    Some(Reusable { raw, seen_bytes: seen_bytes.max(used_bytes) }),
                );
            }
            _ => self.end_lease(class, Some(Reusable { raw, seen_bytes })),
        }
    }

    fn end_lease(&self, class: Class<Direction>, reusable: Option<Reusable>) {
        self.leased_bytes.fetch_sub(class.size_bytes, Ordering::Relaxed);
        if let Some(reusable) = reusable {
            self.idle.lock().put(class, reusable);
        }
    }

    pub(super) fn trim(&self) {
        self.idle.lock().shrink(0);
    }

    pub(super) fn held_bytes(&self) -> u64 {
        self.idle.lock().held_bytes() + self.leased_bytes.load(Ordering::Relaxed)
    }
}

/// The pieces, and the size of each buffer that they need.
fn pack(sizes: impl Iterator<Item = u64>, shared_bytes: u64) -> (Vec<Piece>, Vec<u64>) {
    let mut buffer_sizes: Vec<u64> = Vec::new();
    let mut open = None;
    let place = |size_bytes: u64| {
        let size_bytes = size_bytes.next_multiple_of(WORD_BYTES);
        let after_last = open.map(|lease| Piece {
            lease,
            offset_bytes: u64::next_multiple_of(buffer_sizes[lease], PIECE_ALIGNMENT),
        });
        let piece = after_last
            .filter(|piece| piece.offset_bytes + size_bytes <= shared_bytes)
            .unwrap_or_else(|| {
                buffer_sizes.push(0);
                Piece { lease: buffer_sizes.len() - 1, offset_bytes: 0 }
            });
        buffer_sizes[piece.lease] = piece.offset_bytes + size_bytes;
        if size_bytes < shared_bytes {
            open = Some(piece.lease);
        }
        piece
    };
    (sizes.map(place).collect(), buffer_sizes)
}

impl Staging {
    pub(super) fn buffer(&self, piece: Piece) -> &wgpu::Buffer {
        &self.leases[piece.lease].raw
    }

    pub(super) fn buffers(&self) -> impl Iterator<Item = &wgpu::Buffer> {
        self.leases.iter().map(|lease| &lease.raw)
    }

    /// Has wgpu zero now what it would otherwise zero when it maps the downloads.
    pub(super) fn zero_unseen(&self, encoder: &mut wgpu::CommandEncoder) {
        for lease in self.leases.iter().filter(|lease| lease.seen_bytes < lease.used_bytes) {
            encoder.clear_buffer(
                &lease.raw,
                lease.seen_bytes,
                Some(lease.used_bytes - lease.seen_bytes),
            );
        }
    }

    /// Writes each piece, padded with zeros to a whole word, and unmaps the buffers for the device.
    pub(super) fn fill(&self, gpu: &Gpu, contents: &[&[u8]]) -> Result<()> {
        self.leases.iter().for_each(|lease| *lease.state.lock() = State::Unknown);
        let mapped =
            self.leases.iter().map(|lease| lease.raw.get_mapped_range_mut(..lease.used_bytes));
        let mut views =
            mapped.collect::<Result<Vec<_>, _>>().map_err(|error| gpu.failure(error))?;
        let mut rests: Vec<_> = views.iter_mut().map(|view| (0, view.slice(..))).collect();
        let mut large_copies = Vec::new();
        for (piece, bytes) in self.pieces.iter().zip(contents) {
            let (position, rest) = &mut rests[piece.lease];
            let padding = bytes.len().next_multiple_of(WORD_BYTES as usize) - bytes.len();
            rest.split_off(..piece.offset_bytes as usize - *position);
            *position = piece.offset_bytes as usize + bytes.len() + padding;
            for chunk in bytes.chunks(parallel::COPY_CHUNK_BYTES) {
                match rest.split_off(..chunk.len()) {
                    Some(to) if chunk.len() > parallel::COPY_CHUNK_BYTES / 4 => {
                        large_copies.push((chunk, to))
                    }
                    Some(mut to) => to.copy_from_slice(chunk),
                    None => unreachable!("the pieces were packed for these sizes"),
                }
            }
            rest.split_off(..padding).into_iter().for_each(|mut to| to.fill(0));
        }
        parallel::for_each(large_copies, |(from, mut to)| to.copy_from_slice(from));
        drop(views);
        for lease in &self.leases {
            lease.raw.unmap();
            *lease.state.lock() = State::Unmapped;
        }
        Ok(())
    }

    /// Maps each buffer once the submitted work is done with it, which `completion` then expects.
    pub(super) fn map_after_submit(&self, gpu: &Gpu, completion: &Arc<Completion>) {
        for lease in &self.leases {
            // The next run to take an upload buffer may fill more of it.
            let (mode, size_bytes) = match lease.class.kind {
                Direction::Up => (MapMode::Write, lease.class.size_bytes),
                Direction::Down => (MapMode::Read, lease.used_bytes),
            };
            let (state, done) = (lease.state.clone(), completion.expect());
            *state.lock() = State::Unknown;
            lease.raw.map_async(mode, ..size_bytes, move |result| {
                if result.is_ok() {
                    *state.lock() = State::Mapped;
                }
                done(result.is_ok());
            });
            // Unmapping fails a map that is pending.
            if gpu.refuses(Point::Map) {
                lease.raw.unmap();
            }
        }
    }

    /// The first `size_bytes` of a piece, in whole words, once it is mapped.
    pub(super) fn view(
        &self,
        gpu: &Gpu,
        piece: Piece,
        size_bytes: u64,
    ) -> Result<wgpu::BufferView> {
        let range =
            piece.offset_bytes..piece.offset_bytes + size_bytes.next_multiple_of(WORD_BYTES);
        self.buffer(piece).get_mapped_range(range).map_err(|error| gpu.failure(error))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            self.leases.drain(..).for_each(|lease| pool.take_back(lease));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_pieces_share_a_buffer_around_a_large_one() {
        let (pieces, sizes) = pack([5, 1000, 8, 200].into_iter(), 256);
        let places: Vec<_> = pieces.iter().map(|piece| (piece.lease, piece.offset_bytes)).collect();
        assert_eq!(places, [(0, 0), (1, 0), (0, 64), (2, 0)]);
        assert_eq!(sizes, [72, 1000, 200]);
    }
}
