//! One thing for the device to do, with every address settled. A stream or a graph takes it.

use std::ffi::c_void;
use std::ptr;

use cudarc::driver::sys;
use gpureel_recording::Result;
use smallvec::SmallVec;

use super::{Attempt, Blas, Function, Product, Stream};

/// See the module.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Command<'a> {
    Launch {
        function: &'a Function,
        grid: [u32; 3],
        arguments: Arguments,
    },
    /// By a copy engine, which works beside the multiprocessors.
    Transfer {
        from: u64,
        to: u64,
        size_bytes: u64,
    },
    Multiply(Product),
}

/// The values of a kernel's parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    words: SmallVec<[u64; 12]>,
    starts: SmallVec<[u16; 12]>,
}

impl Arguments {
    /// Adds an integer or an address. A narrower parameter takes its low bytes.
    #[inline]
    pub fn push(&mut self, value: u64) {
        self.starts.push(self.words.len() as u16);
        self.words.push(value);
    }

    /// Adds any value, padded with zeros to a multiple of 16 bytes.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        let start = self.words.len();
        self.starts.push(start as u16);
        self.words.resize(start + bytes.len().next_multiple_of(16) / 8, 0);
        bytemuck::cast_slice_mut(&mut self.words[start..])[..bytes.len()].copy_from_slice(bytes);
    }

    /// Calls `give` with the launch as the driver takes it. Its pointers last for the call.
    pub(super) fn describe<T>(
        &self,
        function: &Function,
        grid: [u32; 3],
        give: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> T,
    ) -> T {
        let pointer = |&start: &u16| ptr::from_ref(&self.words[start as usize..]).cast_mut().cast();
        let mut pointers: SmallVec<[*mut c_void; 12]> = self.starts.iter().map(pointer).collect();
        give(&sys::CUDA_KERNEL_NODE_PARAMS {
            func: function.handle.0,
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: function.block[0],
            blockDimY: function.block[1],
            blockDimZ: function.block[2],
            sharedMemBytes: function.shared_bytes,
            kernelParams: pointers.as_mut_ptr(),
            extra: ptr::null_mut(),
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        })
    }
}

impl Stream {
    /// Adds `command` to the stream.
    ///
    /// # Safety
    ///
    /// A kernel's arguments are those of its parameters. All that the command reaches is allocated,
    /// and stays so with its function until it ends. Until then the host writes no pinned memory that
    /// it uses, and reads none that it writes.
    pub unsafe fn enqueue(&self, command: &Command<'_>, blas: &mut Blas) -> Result<()> {
        let stream = self.handle.0;
        match *command {
            Command::Launch { function, grid, ref arguments } => {
                // SAFETY: the caller vouches for the arguments.
                let launch = |launch: &sys::CUDA_KERNEL_NODE_PARAMS| unsafe {
                    sys::cuLaunchKernel(
                        launch.func,
                        launch.gridDimX,
                        launch.gridDimY,
                        launch.gridDimZ,
                        launch.blockDimX,
                        launch.blockDimY,
                        launch.blockDimZ,
                        launch.sharedMemBytes,
                        stream,
                        launch.kernelParams,
                        launch.extra,
                    )
                };
                self.context.attempt(Attempt::Enqueue, "launch a kernel", || {
                    arguments.describe(function, grid, launch)
                })
            }
            Command::Transfer { from, to, size_bytes } => {
                // SAFETY: the caller vouches for the addresses, and they tell the direction.
                let copy = || unsafe { sys::cuMemcpyAsync(to, from, size_bytes as usize, stream) };
                self.context.attempt(Attempt::Enqueue, "start a transfer", copy)
            }
            // SAFETY: the caller vouches for the addresses.
            Command::Multiply(ref product) => unsafe { blas.multiply(self, product) },
        }
    }
}
